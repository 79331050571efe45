"""A Terragrunt unit whose source is remote is evaluated with the module that the resolver finds."""

import json

import pytest

from tests.support.fixes import block
from tests.support.git import GitRepo

URL = "https://github.com/acme/terraform-aws-users.git"
GIT = f"git::{URL}//modules/users?ref=v1.0.0"
REGISTRY = "tfr:///acme/users/aws//modules/users?version=1.0.0"
USERS = block('variable "names"', "type = list(string)") + block(
    'resource "terraform_data" "user"',
    "count = length(var.names)",
    'triggers_replace = "${file("prefix.txt")}${var.names[count.index]}"',
)


def unit(names, source=GIT):
    text = (
        block("terraform", f'source = "{source}"')
        + f"inputs = {{ names = {json.dumps(list(names))} }}"
    )
    return {"live/terragrunt.hcl": text}


@pytest.fixture
def library(tmp_path):
    own = block('module "users"', 'source = "../modules/users"', 'names = ["x", "y"]')
    files = {"modules/users/main.tf": USERS, "modules/users/prefix.txt": "u", "own/main.tf": own}
    repo = GitRepo(tmp_path / "mirror/users", files)
    repo.git("remote", "add", "origin", URL)
    repo.tag("v1.0.0")
    return repo


def diff(audit, tmp_path, before, after, status=1):
    app = GitRepo(tmp_path / "app", before)
    app.commit(after)
    options = ["--repo", app, "--module-mirror", tmp_path / "mirror", "--format", "json"]
    options += ["--strict", "--fail-on", "collateral"]
    result = audit.call("diff", "HEAD^", "HEAD", *options, status=status)
    changes = json.loads(result.stdout)["changes"]
    return {change["address"]: change["action"] for change in changes}, result


@pytest.mark.parametrize("source", [GIT, REGISTRY])
def test_diff_plans_the_module_with_the_units_inputs(audit, tmp_path, library, source):
    changes, _ = diff(audit, tmp_path, unit("abc", source), unit("ac", source))
    assert changes == {"terraform_data.user[1]": "replace", "terraform_data.user[2]": "delete"}


def test_an_upgrade_is_planned(audit, tmp_path, library):
    library.commit({"modules/users/prefix.txt": "v"})
    library.tag("v2.0.0")
    changes, _ = diff(audit, tmp_path, unit("a"), unit("a", GIT.replace("v1", "v2")), 0)
    assert changes == {"terraform_data.user[0]": "replace"}


def test_a_release_out_of_reach_is_unknown_and_destroys_nothing(audit, tmp_path, library):
    changes, result = diff(audit, tmp_path, unit("a"), unit("a", GIT.replace("v1", "v9")))
    assert "delete" not in changes.values()
    assert "source is not evaluated" in result.stdout


def test_a_unit_counts_as_a_caller_of_an_audited_library(audit, tmp_path, library):
    audit.run(library, GitRepo(tmp_path / "app", unit("abcde")), "--no-history", "--jobs", "1")
    assert audit.rows("SELECT fix_status FROM findings") == [("needs flag",)]
    assert ("live", 5) in audit.rows("SELECT root, elements FROM impacts")


def test_an_audit_evaluates_a_unit_whose_module_is_only_mirrored(audit, tmp_path, library):
    app = GitRepo(tmp_path / "app", unit("abc"))
    audit.run(app, "--module-mirror", tmp_path / "mirror", "--no-history", "--strict")
    assert audit.rows("SELECT root FROM environments") == [("live",)]
