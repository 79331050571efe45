import pytest

from pipeline.terraform.plan.display import HIDDEN, show
from pipeline.terraform.values.model import Map
from pipeline.terraform.values.secrets import is_secret_name, looks_like_credential

TOKEN = "ghp_" + "a1B2c3D4" * 3


@pytest.mark.parametrize(
    "name",
    [
        "passwords",
        "db_pass",
        "dbPwd",
        "vpn.psk[0]",
        "shared_key",
        "secret_id",
        "secrets.db_name",
        "password_by_name",
    ],
)
def test_a_name_that_may_be_a_secrets_hides_its_value(name):
    assert is_secret_name(name)
    assert "hunter2" not in show(Map({name: "hunter2"}))


@pytest.mark.parametrize(
    "name",
    ["name", "key", "bypass", "passthrough", "pass_rate", "kms_key", "token_ttl", "secret_names"],
)
def test_other_names_do_not(name):
    assert "plain" in show(Map({name: "plain"}))


@pytest.mark.parametrize(
    "text", ["ada", "10.0.0.0/16", "subnet-0a1b2c3d4e5f60718", "a@b.example", "user:a@b.example"]
)
def test_ordinary_text_is_no_credential(text):
    assert not looks_like_credential(text)
    assert show(text) == f'"{text}"'


def test_a_plan_masks_only_the_word_that_looks_like_a_credential():
    assert show(TOKEN) == HIDDEN
    assert show(f"login {TOKEN} now") == f'"login {HIDDEN} now"'
