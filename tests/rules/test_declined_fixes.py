"""Advice heeds what the fixer found when it declined."""

import pytest

from tests.support.cli import audit_of

USERS = """
locals { names = %s }
resource "terraform_data" "user" {
  count = length(local.names)
  input = local.names[count.index]
}
"""
NAMED = USERS % '["ada", "bo"]'
OLD = """variable "size" {
  type    = "string"
  default = "s"
}
locals { all = [for n in [1] : n] }
"""
CALL = 'module "it" { source = "../../modules/team" }\n'
FILES = {
    "old team/main.tf": NAMED + OLD,
    "modules/team/main.tf": NAMED,
    "examples/old team/main.tf": CALL + OLD,
    "late/main.tf": 'resource "aws_vpc" "it" {}\n' + USERS % '[aws_vpc.it.id, "bo"]',
    "unprobed/main.tf": 'resource "acme_net" "it" {}\n' + USERS % '[acme_net.it.label, "bo"]',
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects(
        "SELECT * FROM findings WHERE rule = 'index-drift'"
    )
    return {row["module_dir"]: row for row in rows}


def test_the_file_that_needs_an_old_terraform_is_named(found):
    assert found["old team"]["advice"].endswith(
        " old team/main.tf:8 has a type in quotes, which no Terraform with moved blocks accepts:"
        " if that file is in use, upgrade first, or use terraform state mv."
    )


def test_an_outdated_example_holds_nobody_back(found):
    assert "upgrade first" not in found["modules/team"]["advice"]


@pytest.mark.parametrize("folder", ["late", "unprobed"])
def test_an_element_from_a_resource_is_no_key(found, folder):
    assert found[folder]["fix_reason"] == "unknown-key"
    assert "known only after apply" in found[folder]["advice"]
