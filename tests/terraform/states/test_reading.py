import gzip
import json

import pytest

from pipeline.terraform.configs.addresses import Step, spell
from pipeline.terraform.states import reading
from pipeline.terraform.states.plan_file import plan_from, read_plan
from pipeline.terraform.states.reading import UnusableFile, parse_state, read_state
from pipeline.terraform.values.model import Seq
from tests.support.states import change, counted, instance, plan, resource, state

WHOLE = state(counted("terraform_data.a", ["CANARY"] * 3)).encode()


def test_keys_modules_and_deposed_objects():
    keys = [instance(0), instance("0"), instance("0", deposed="1951e70f"), instance('a"${b}')]
    text = state(resource("terraform_data.a", *keys, module='module.m["k.1"].module.n[0]'))
    found = parse_state(text.encode(), "s")
    within = 'module.m["k.1"].module.n[0].terraform_data.a'
    assert [*map(spell, found.objects)] == [
        f"{within}[0]",
        f'{within}["0"]',
        within + '["a\\"$${b}"]',
    ]
    assert [each.deposed for each in found.deposed] == ["1951e70f"]
    assert found.keys_of((Step("module.m"),)) == ["k.1"]


def test_a_raw_state_keeps_the_types_of_untyped_values():
    stored = instance(id="i", input={"value": ["b", "a"], "type": ["set", "string"]})
    (found,) = parse_state(state(resource("terraform_data.a", stored)).encode(), "s").managed()
    value = found.value("input")
    assert isinstance(value, Seq)
    assert (value.kind, value.items) == ("set", ("a", "b"))


def test_the_output_of_show():
    entry = {"mode": "managed", "type": "t", "name": "a", "index": 1, "tainted": True}
    entry["values"] = {"input": {"value": 1, "type": "string"}}
    module = {"child_modules": [{"address": "module.m", "resources": [entry]}]}
    text = json.dumps({"format_version": "1.0", "values": {"root_module": module}})
    (found,) = parse_state(text.encode("utf-16"), "s").managed()
    assert (spell(found.address), found.is_tainted) == ("module.m.t.a[1]", True)
    assert found.value("input").items == {"value": 1, "type": "string"}
    assert parse_state(b'{"format_version": "1.0"}', "s").managed() == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (WHOLE[:100], "truncated"),
        (WHOLE[:-1], "truncated"),
        (WHOLE + WHOLE, "invalid on line 1"),
        (gzip.compress(WHOLE), "gzip"),
        (b"PK\x03\x04CANARY", "terraform show -json PLAN"),
        (bytes(range(256)) * 9, "binary"),
        (b'{"meta": {}, "encrypted_data": "CANARY", "encryption_version": "v0"}', "by OpenTofu"),
        (b'{"data": "ENC[CANARY]", "sops": {}}', "SOPS"),
        (b'{"version": 3, "serial": 1, "modules": []}', "too old"),
        (b'{"version": 3, "backend": {"type": "s3"}}', "terraform state pull"),
        (b'{"version": 5, "serial": 1}', "newer than 4"),
        (b'{"name": "CANARY", "version": "1.0"}', "not a Terraform state"),
        (b'["CANARY"]', "neither a state nor a plan"),
        (b"# terraform_data.a:\nCANARY", "not JSON"),
        (b'{"@level": "info"}\n{"@level": "info"}', "the log"),
        (plan().encode(), "give it to --plan"),
        (b'{"a":' * 100_000, "nested too deeply"),
        (WHOLE.replace(b'"index_key": 1', b'"index_key": 0'), "damaged"),
        (WHOLE.replace(b'"mode"', b'"module": "CANARY[", "mode"'), "damaged"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_unusable_file_names_the_cause_and_quotes_nothing(content, cause):
    with pytest.raises(UnusableFile, match=cause) as refused:
        parse_state(content, "prod.tfstate")
    assert str(refused.value).startswith("prod.tfstate: ")
    assert "CANARY" not in str(refused.value)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(reading.MAX_BYTES + 1)
    with pytest.raises(UnusableFile, match="larger than the limit of 256 MiB"):
        read_state(tmp_path / "huge")


def test_a_state_is_no_plan(tmp_path):
    (tmp_path / "s").write_bytes(WHOLE)
    with pytest.raises(UnusableFile, match="give it to --state"):
        read_plan(tmp_path / "s")


def test_a_plans_prior_state_gets_its_addresses_back():
    moved = change("t.b", "no-op", {}, {}, key="x", previous_address="t.a[0]")
    entry = {"mode": "managed", "type": "t", "name": "b", "index": "x", "values": {}}
    prior = {"values": {"root_module": {"resources": [entry]}}}
    found = plan_from(json.loads(plan(moved, prior_state=prior)), "p")
    assert [*map(spell, found.prior.objects)] == ["t.a[0]"]
