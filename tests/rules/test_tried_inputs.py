"""A finding names the input from which its own example removes an element."""

import pytest

from tests.support.cli import audit_of

WRAPPER = """
variable "teams" { type = list(string) }
module "roles" {
  source = "../roles"
  names  = var.teams
}
"""
EXAMPLE = """
module "it" {
  source = "../../modules/%s"
  %s = %s
}
"""
FILES = {
    "modules/roles/main.tf": """
variable "names" { type = list(string) }
resource "aws_iam_role" "it" {
  count = length(var.names)
  name  = var.names[count.index]
}
""",
    "modules/east/main.tf": WRAPPER,
    "modules/west/main.tf": WRAPPER,
    "examples/east/main.tf": EXAMPLE % ("east", "teams", '["a"]'),
    "examples/west/main.tf": EXAMPLE % ("west", "teams", '["a", "b", "c"]'),
    "modules/users/main.tf": """
variable "enabled" { default = false }
variable "names" { default = [] }
variable "stock" { default = ["x", "y", "z"] }
resource "aws_iam_user" "it" {
  count = var.enabled ? (length(var.names) > 0 ? length(var.names) : length(var.stock)) : 0
  name  = length(var.names) > 0 ? var.names[count.index] : var.stock[count.index]
}
""",
    "examples/users/main.tf": EXAMPLE % ("users", "enabled = true\n  names", '["a", "b", "c"]'),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects("FROM findings WHERE rule = 'index-drift'")
    return {row["module_dir"]: row for row in rows}


def test_of_two_wrappers_with_the_same_names_it_is_the_one_that_the_example_calls(found):
    row = found["modules/roles"]

    assert "in examples/west" in row["message"]
    assert (row["collection"], row["collection_path"]) == ("var.teams", "modules/west/main.tf")


def test_a_list_that_stands_in_for_an_empty_input_is_not_named_first(found):
    assert found["modules/users"]["collection"] == "var.names"
