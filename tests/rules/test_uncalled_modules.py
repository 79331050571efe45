"""A module that nothing calls, beside modules that are applied, harms nobody today."""

import pytest

from tests.support.cli import audit_of

ROLES = """
variable "names" { default = ["a", "b", "c", "d", "e"] }
resource "aws_iam_role" "it" {
  count = length(var.names)
  name  = var.names[count.index]
}
"""
FILES = {
    "live/main.tf": """
terraform {
  backend "s3" { key = "live" }
}
module "used" { source = "../modules/used" }
# module "retired" { source = "../modules/retired" }
""",
    "modules/used/main.tf": ROLES,
    "modules/retired/main.tf": ROLES,
    "modules/unset/main.tf": """
variable "names" { type = list(string) }
resource "aws_s3_bucket" "it" {
  count  = length(var.names)
  bucket = var.names[count.index]
}
""",
    "modules/offered/main.tf": ROLES,
    "modules/offered/README.md": 'source = "git::https://example.com/estate//modules/offered"',
    "shared/modules/apart/main.tf": ROLES,
    "shared/modules/base/main.tf": ROLES,
    "shared/modules/cluster/main.tf": """
provider "kubernetes" {}
module "base" { source = "../base" }
""",
    "shared/modules/cluster/.terraform.lock.hcl": "",
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects("FROM findings WHERE rule = 'index-drift'")
    return {row["module_dir"]: row for row in rows}


@pytest.mark.parametrize("folder", ["modules/retired", "modules/unset"])
def test_it_is_medium_and_says_that_nothing_calls_it(found, folder):
    assert found[folder]["severity"] == "medium"
    assert f"Nothing that was found calls or applies {folder}." in found[folder]["message"]


@pytest.mark.parametrize("folder", ["modules/used", "modules/offered", "shared/modules/apart"])
def test_one_that_has_or_may_have_callers_keeps_its_severity(found, folder):
    assert found[folder]["severity"] == "high"
    assert "Nothing that was found" not in found[folder]["message"]
