"""`fix --state` takes lists from what exists, and declines where that is not the source."""

import json

import pytest

from tests.support.cli import tfaudit
from tests.support.fixes import USERS, block, counted
from tests.support.git import write_files

REMOTE = block('data "terraform_remote_state" "up"', 'backend = "local"')
FROM_REMOTE = REMOTE + counted("data.terraform_remote_state.up.outputs.names")
DEFAULTED = block('variable "names"', 'default = ["a", "b"]') + counted("var.names")


def typed(value):
    return {"value": value, "type": "string" if isinstance(value, str) else ["list", "string"]}


def state(users, listed=None, secret=None):
    def resource(mode, type_, name, instances):
        return {"mode": mode, "type": type_, "name": name, "provider": "", "instances": instances}

    instances = [
        {"index_key": at, "attributes": {"id": f"id-{at}", "input": typed(each)}}
        for at, each in enumerate(users)
    ]
    resources = [resource("managed", "terraform_data", "user", instances)]
    if listed:
        outputs = {"value": {"names": listed}, "type": ["object", {"names": ["list", "string"]}]}
        read = [{"attributes": {"backend": "local", "outputs": outputs}}]
        resources.append(resource("data", "terraform_remote_state", "up", read))
    outputs = {"o": typed(secret) | {"sensitive": True}} if secret else {}
    return {"version": 4, "serial": 1, "lineage": "x", "outputs": outputs, "resources": resources}


@pytest.fixture
def fix(tmp_path):
    def run(files, stored, *options):
        write_files(tmp_path / "repo", {"main.tf": files} if isinstance(files, str) else files)
        (tmp_path / "s.json").write_text(json.dumps(stored))
        return tfaudit("fix", "repo", "--state", "s.json", *options, cwd=tmp_path)

    return run


def test_a_list_from_another_state(fix):
    result = fix(FROM_REMOTE, state("yx", ["y", "x"]))
    assert 'user[0]\n+  to   = terraform_data.user["y"]' in result.stdout


@pytest.mark.parametrize("users", [["ada", "cy", "bo"], ["cy", "ada"], ["cy", "ada", "bo", "di"]])
def test_a_state_that_lags_declines(fix, users):
    result = fix(USERS, state(users))
    assert (result.stdout, "does not match the source" in result.stderr) == ("", True)


def test_a_stored_list_that_was_refreshed_and_not_applied_declines(fix):
    assert fix(FROM_REMOTE, state("yx", ["x", "y"])).stdout == ""


def test_a_matching_state_vouches_for_a_default(fix):
    assert "1 of 1 in the patch" in fix(DEFAULTED, state("ab")).stderr


def test_an_overridden_default_is_named_and_can_be_given(fix):
    assert "another var.names, give --var" in fix(DEFAULTED, state("xy")).stderr
    typed_names = DEFAULTED.replace("default", "type = list(string)\n  default")
    assert 'user["x"]' in fix(typed_names, state("xy"), "--var", 'names=["x","y"]').stdout


def test_another_environment_of_the_code_must_be_proved_too(fix):
    files = {"main.tf": FROM_REMOTE + 'variable "e" {}', "a.tfvars": "e = 1", "b.tfvars": "e = 2"}
    result = fix(files, state("x", ["x"]), "--var-file", "repo/a.tfvars")
    assert (result.stdout, "not known in the top folder (b)" in result.stderr) == ("", True)


def test_a_query_that_differs_by_workspace_needs_the_flag(fix):
    text = FROM_REMOTE.replace('"local"', '"local"\n  workspace = terraform.workspace')
    stored = state("x", ["x"])
    stored["resources"][1]["instances"][0]["attributes"]["workspace"] = "default"
    assert "Needs --assume-defaults" in fix(text, stored).stderr


def test_an_id_in_the_state_is_no_key(fix):
    text = block('resource "terraform_data" "n"', "count = 1")
    text += block("locals", "ids = concat(terraform_data.n[*].id, [])") + counted("local.ids")
    stored = state(["id-n"])
    made = {"name": "n", "instances": [{"index_key": 0, "attributes": {"id": "id-n"}}]}
    stored["resources"].append(stored["resources"][0] | made)
    assert "id-n" not in fix(text, stored).stdout


@pytest.mark.parametrize("secret", ["CANARY-SECRET", "other,CANARY-SECRET"])
def test_a_secret_in_the_state_is_no_key(fix, secret):
    names = ["other", "CANARY-SECRET"]
    stored = state(names, names, secret)
    result = fix(FROM_REMOTE + block('output "o"', "value = 1"), stored)
    assert "secret in the state" in result.stderr
    assert "CANARY" not in result.stdout + result.stderr


def test_a_list_that_may_grow_by_itself_is_not_zipped(fix):
    second = "data.terraform_remote_state.up.outputs.names[count.index]"
    text = USERS.replace(
        "local.names[count.index]", f'"${{local.names[count.index]}}${{{second}}}"'
    )
    users, listed = ["cynorth", "adasouth", "bowest"], ["north", "south", "west"]
    result = fix(REMOTE + text, state(users, listed))
    assert ('cy  = "north"' in result.stdout, "zipmap" in result.stdout) == (True, False)
    assert fix(REMOTE + text, state(users, listed, secret="north")).stdout == ""
