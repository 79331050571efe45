"""A position that only an example passes in says nothing of a library's keys."""

import pytest

from tests.support.cli import audit_of

GRANTS = """
variable "teams" { type = list(string) }
locals {
  grants = zipmap([for t in var.teams : "${t}-read"], [for t in var.teams : { name = t }])
}
resource "aws_iam_group" "it" {
  for_each = local.grants
  name     = each.value.name
}
"""
NUMBERED = """
variable "sites" { default = ["a", "b"] }
module "it" {
  source = "%s"
  teams  = [for i, site in var.sites : "team-${i}"]
}
"""
FILES = {
    "tried/grants/main.tf": GRANTS,
    "tried/examples/basic/main.tf": NUMBERED % "../../grants",
    "used/grants/main.tf": GRANTS,
    "used/live/main.tf": NUMBERED % "../grants",
}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    audit = audit_of(tmp_path_factory, FILES)
    rows = audit.objects("FROM findings WHERE rule IN ('index-drift', 'positional-key')")
    return {row["module_dir"]: row["message"] for row in rows}


def test_an_index_from_an_example_is_no_fault_of_the_library(messages):
    assert "tried/grants" not in messages
    assert "hold a position" in messages["used/grants"]
