"""`diff` with a state, a plan, variables or a workspace."""

import io
import json
import sys
from pathlib import Path

import pytest

from tests.support.cli import tfaudit
from tests.support.states import change, counted, instance, plan, resource, state

CASES = sorted((Path(__file__).parents[1] / "cases" / "state").iterdir())
RUNS = [(c, run) for c in CASES for run in json.loads((c / "expected.json").read_text())["runs"]]
USER = """
resource "terraform_data" "user" {
  count            = length(NAMES)
  triggers_replace = NAMES[count.index]
}
"""
REMOTE = 'module "m" {\n  source = "acme/team/aws"\n  names  = %s\n}\n'


def users(names):
    return USER.replace("NAMES", names if isinstance(names, str) else json.dumps(names))


def by_default(names):
    return (
        f'variable "names" {{\n  type = list(string)\n  default = {json.dumps(names)}\n}}\n'
        + users("var.names")
    )


@pytest.fixture
def diff(tmp_path):
    def run(before, after, *options, **files):
        for side, source in (("before", before), ("after", after)):
            for path, text in (source if isinstance(source, dict) else {"main.tf": source}).items():
                (tmp_path / side / path).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / side / path).write_text(text)
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        given = [
            word for name in files if name in ("state", "plan") for word in (f"--{name}", name)
        ]
        return tfaudit(
            "diff", "before", "after", "--format", "json", *given, *options, cwd=tmp_path
        )

    return run


def changes(result):
    found = json.loads(result.stdout)["changes"]
    return {each["address"]: f"{each['action']} {each['cause']}" for each in found}


@pytest.mark.parametrize(("case", "run"), RUNS, ids=[f"{c.name}{r['options'][0]}" for c, r in RUNS])
def test_real_plans(case, run, tmp_path):
    expected = json.loads((case / "expected.json").read_text()) | run
    ((gate, status),) = expected["exits"].items()
    options = [*(word.replace("<case>", str(case)) for word in run["options"]), *gate.split()]
    sides = (str(case / side) for side in ("before", "after"))
    result = tfaudit("diff", *sides, "--format", "json", *options, cwd=tmp_path)
    actions = {address: text.split()[0] for address, text in changes(result).items()}
    if expected.get("may_be_unknown"):
        assert set(actions.values()) == {"unknown"}
    else:
        assert actions == expected["changes"]
    assert result.status == status


def test_what_only_the_state_has(diff):
    stored = resource(
        "terraform_data.user",
        instance(0, triggers_replace="a", status="tainted"),
        instance(0, triggers_replace="z", deposed="1951e70f"),
    )
    old = resource("terraform_data.old", instance(input="x"))
    result = diff(users(["a"]), users(["a"]), state=state(stored, old))
    found = json.loads(result.stdout)["changes"]
    assert [(c["address"], c["action"], c["deposed"], c["path"]) for c in found] == [
        ("terraform_data.old", "delete", None, None),
        ("terraform_data.user[0]", "replace", None, "main.tf"),
        ("terraform_data.user[0]", "delete", "1951e70f", "main.tf"),
    ]
    assert not any(each["collateral"] for each in found)


def test_a_state_on_stdin(diff, monkeypatch):
    text = state(counted("terraform_data.user", "ab"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    result = diff(users(["a"]), users(["a"]), "--state", "-")
    assert changes(result) == {"terraform_data.user[1]": "delete intended"}


def test_a_disagreement_that_a_default_could_explain_is_not_guessed_at(diff):
    source, stored = by_default(["a", "c"]), state(counted("terraform_data.user", "abc"))
    result = diff(source, source, "--fail-on", "collateral", state=stored)
    found = json.loads(result.stdout)["changes"]
    assert [each["action"] for each in found] == ["unknown", "unknown"]
    assert "another value for var.names" in found[0]["reason"]
    assert result.status == 0
    assert changes(diff(source, source, "--var", 'names=["a", "c"]', state=stored)) == {
        "terraform_data.user[1]": "replace shifted",
        "terraform_data.user[2]": "delete intended",
    }


def test_a_default_that_cannot_explain_a_lag_hides_nothing(diff):
    source = 'variable "env" {\n  default = "dev"\n}\n' + users(["ada", "cy"]).replace(
        '["ada", "cy"][count.index]', '"${var.env}-${["ada", "cy"][count.index]}"'
    )
    stored = state(counted("terraform_data.user", ["dev-ada", "dev-bo", "dev-cy"]))
    assert changes(diff(source, source, state=stored)) == {
        "terraform_data.user[1]": "replace shifted",
        "terraform_data.user[2]": "delete intended",
    }


def test_another_workspace_could_explain_it(diff):
    source, stored = users("[terraform.workspace]"), state(counted("terraform_data.user", ["prod"]))
    assert "give --workspace" in diff(source, source, state=stored).stdout
    assert changes(diff(source, source, "--workspace", "prod", state=stored)) == {}


def test_the_state_supplies_keys_that_the_source_lacks(diff):
    before = 'variable "names" {}\n' + users("var.names")
    after = before.replace("  count ", '  input = "new"\n  count ')
    assert changes(diff(before, after, state=state(counted("terraform_data.user", "ab")))) == {
        "terraform_data.user[0]": "update intended",
        "terraform_data.user[1]": "update intended",
    }


def test_a_conversion_that_was_never_applied_loses_addresses(diff):
    keyed = 'resource "terraform_data" "user" {\n  for_each = toset(["a"])\n'
    keyed += "  triggers_replace = each.key\n}\n"
    stored = state(counted("terraform_data.user", "a"))
    assert changes(diff(keyed, keyed, state=stored)) == {
        "terraform_data.user[0]": "delete lost-address",
        'terraform_data.user["a"]': "create lost-address",
    }
    keyed += 'moved {\n  from = terraform_data.user[0]\n  to = terraform_data.user["a"]\n}\n'
    assert changes(diff(keyed, keyed, state=stored)) == {}


def test_a_stored_result_holds_only_while_its_query_is_unchanged(diff):
    query = 'data "aws_availability_zones" "%s" {\n  %s\n}\n'
    stored = state(
        resource(
            "data.aws_availability_zones.a", instance(id="r", names=["x", "y"], exclude_names=None)
        ),
        counted("terraform_data.user", "xy"),
    )
    before = query % ("a", "") + users("data.aws_availability_zones.a.names")
    renamed = query % ("b", "") + users("reverse(data.aws_availability_zones.b.names)")
    assert set(changes(diff(before, renamed, state=stored)).values()) == {"replace shifted"}
    other = before.replace("{\n  \n}", '{\n  exclude_names = ["x"]\n}')
    assert set(changes(diff(before, other, state=stored)).values()) == {"unknown intended"}
    elsewhere = before + 'provider "aws" {\n  region = "eu-west-1"\n}\n'
    assert set(changes(diff(before, elsewhere, state=stored)).values()) == {"unknown intended"}


def test_a_module_that_is_not_followed_is_compared_by_its_inputs(diff):
    stored = state(counted("terraform_data.user", "ab", module="module.m"))
    before = REMOTE % '["a", "b"]'
    assert changes(diff(before, before, state=stored)) == {}
    assert changes(diff(before, REMOTE % '["b"]', state=stored)) == {"module.m": "unknown intended"}
    assert changes(diff(before, "locals {}", state=stored)) == {
        "module.m.terraform_data.user[0]": "delete intended",
        "module.m.terraform_data.user[1]": "delete intended",
    }
    renamed = before.replace('"m"', '"n"') + "moved {\n  from = module.m\n  to = module.n\n}\n"
    assert changes(diff(before, renamed, state=stored)) == {}


def test_a_plan_of_an_unknown_provider_within_a_module_that_is_not_followed(diff):
    def entry(name, actions, key, before, after, **more):
        return change(
            f"acme_thing.{name}", actions, before, after, key=key, module="module.m", **more
        )

    real = plan(
        entry("user", "no-op", 0, {"name": "ada", "id": "u-100"}, {"name": "ada", "id": "u-100"}),
        entry(
            "user",
            "delete create",
            1,
            {"name": "bo", "id": "u-101"},
            {"name": "cy"},
            after_unknown={"id": True},
            replace_paths=[["name"]],
        ),
        entry("user", "delete", 2, {"name": "cy", "id": "u-102"}, None),
        entry("key", "update", 1, {"user": "u-101"}, {}, after_unknown={"user": True}),
        entry("pool", "update", 0, {"size": "s"}, {"size": "m"}),
        entry("pool", "update", 1, {"size": "s"}, {"size": "m"}),
        entry("team", "delete", 0, {"name": "ops", "id": "t-1"}, None),
        entry("team", "create", "ops", None, {"name": "ops"}),
        entry("rule", "delete", "0-web", {"name": "0-web"}, None),
        entry("rule", "create", "0-db", None, {"name": "0-db"}),
        entry("rule", "create", "1-web", None, {"name": "1-web"}),
        entry("net", "delete", "a", {"cidr": "10.0.0.0/24"}, None),
        entry("net", "update", "b", {"cidr": "10.0.1.0/24"}, {"cidr": "10.0.0.0/24"}),
        entry("old", "forget", None, {"name": "x"}, None),
    )
    result = diff(REMOTE % '["ada", "bo", "cy"]', REMOTE % '["ada", "cy"]', "--strict", plan=real)
    assert {a.removeprefix("module.m.acme_thing."): c for a, c in changes(result).items()} == {
        "key[1]": "update downstream",
        'net["a"]': "delete intended",
        'net["b"]': "update shifted",
        'rule["0-db"]': "create intended",
        'rule["0-web"]': "delete shifted",
        'rule["1-web"]': "create shifted",
        "old": "forget intended",
        "pool[0]": "update intended",
        "pool[1]": "update intended",
        "team[0]": "delete lost-address",
        'team["ops"]': "create lost-address",
        "user[1]": "replace shifted",
        "user[2]": "delete intended",
    }
    assert result.status == 0


def test_a_plan_that_failed_is_not_clean(diff):
    result = diff(users(["a"]), users(["a"]), "--strict", plan=plan(errored=True))
    assert (result.status, changes(result)) == (1, {"*": "unknown intended"})


def test_a_plan_of_other_source(diff):
    own, other = (
        change(f"terraform_data.{n}", "create", None, {"id": None}) for n in ("user", "x")
    )
    result = diff(users(["a"]), users(["a"]), "--strict", plan=plan(own, other))
    assert result.status == 1
    assert "the plan is not of AFTER, which does not declare terraform_data.x" in result.stdout
    assert "unrelated" in diff(users(["a"]), users(["a"]), plan=plan(other)).stderr


def test_a_terragrunt_unit(diff):
    unit = 'terraform {\n  source = "%s"\n}\ninputs = {\n  names = %s\n}\n'
    module = {"m/main.tf": by_default([])}
    before, after = (
        module
        | {"a/terragrunt.hcl": unit % ("../m", names), "b/terragrunt.hcl": unit % ("../m", '["x"]')}
        for names in ('["a", "b"]', '["b"]')
    )
    result = diff(before, after, state=state(counted("terraform_data.user", "ab")))
    assert changes(result)["terraform_data.user[0]"] == "replace shifted"


def test_a_plan_of_a_unit_whose_source_is_out_of_reach(diff):
    unit = {
        "terragrunt.hcl": 'terraform {\n  source = "git::https://example.com/m.git?ref=v1"\n}\n'
    }
    real = plan(change("a_b.c", "delete", {"id": "i"}))
    assert changes(diff(unit, unit, plan=real)) == {"a_b.c": "delete intended"}
    result = diff(unit, unit, "--strict", state=state(resource("a_b.c", instance(id="i"))))
    assert (result.status, changes(result)) == (1, {"*": "unknown intended"})


def test_the_state_chooses_the_root_and_the_environment(diff):
    files = {
        "app/main.tf": 'variable "names" {}\n' + users("var.names"),
        "app/dev.tfvars": 'names = ["x"]',
        "app/prod.tfvars": 'names = ["a", "b"]',
        "other/main.tf": 'resource "terraform_data" "other" {}',
    }
    edited = files | {"app/prod.tfvars": 'names = ["b"]'}
    stored = state(counted("terraform_data.user", "ab"))
    for options in ((), ("--var-file", "prod.tfvars"), ("--var-file", "after/app/prod.tfvars")):
        result = diff(files, edited, *options, state=stored)
        (only,) = json.loads(result.stdout)["plans"]
        assert (only["root"], only["environment"]) == ("app", "prod")
        assert changes(result)["terraform_data.user[0]"] == "replace shifted"


def test_variables_need_no_state(diff):
    source = 'variable "names" {\n  type = list(string)\n}\n' + users("var.names")
    after = source.replace("= var.names[", "= reverse(var.names)[")
    result = diff(
        source, after, "--var-file", "outside.tfvars", **{"outside.tfvars": 'names = ["a", "b"]'}
    )
    assert set(changes(result).values()) == {"replace shifted"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--root c", "no such root module; there are a, b"),
        ("--workspace prod", "several root modules fit (a, b); choose one with --root"),
        ("--root a --var size=1", "declares no such variable"),
        ("--root a --var names", "NAME=VALUE"),
        ("--root a --var names=CANARY", "needs a constant expression"),
        ("--root a --var names=1", "does not fit its type"),
        ("--root a --var-file missing.tfvars", "no such file"),
        ("--state other", "unrelated to this source: none of its resources, such as t.x,"),
        ("--state other --root a", "is declared in the root module a"),
        ("--state missing", "missing: it cannot be read"),
        ("--state other --plan other", "not both"),
    ],
)
def test_a_selection_that_fits_nothing(diff, options, message):
    source = 'variable "names" {\n  type = list(string)\n}\n' + users("var.names")
    files = {"a/main.tf": source, "b/main.tf": source}
    result = diff(files, files, *options.split(), other=state(resource("t.x", instance(id="i"))))
    assert result.status == 2
    assert message in " ".join(result.stderr.split())
    assert "CANARY" not in result.stderr
