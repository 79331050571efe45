"""A finding claims no harmless removal or switch that the code does not have."""

import pytest

from tests.support.cli import audit_of

ZONED = """
provider "aws" {}
data "aws_availability_zones" "all" {}
locals { ranges = ["10.1.0.0/24", "10.1.1.0/24"] }
resource "aws_subnet" "it" {
  for_each          = toset(local.ranges)
  vpc_id            = "vpc-1"
  cidr_block        = each.value
  availability_zone = data.aws_availability_zones.all.names[index(local.ranges, each.value)]
  tags              = { made = timestamp() }
}
"""
MIRRORS = """
variable "zones" { type = list(string) }
variable "mirrors" {
  %s
  default = 1
}
resource "aws_ebs_volume" "it" {
  count             = %s
  availability_zone = var.zones[count.index]
}
"""
FILES = {
    "zoned/main.tf": ZONED,
    "typed/main.tf": MIRRORS % ("type = number", "var.mirrors"),
    "untyped/main.tf": MIRRORS % ("", "var.mirrors"),
    "factor/main.tf": MIRRORS % ("", "var.mirrors * length(var.zones)"),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    audit = audit_of(tmp_path_factory, FILES)
    rows = audit.objects("SELECT * FROM findings WHERE rule IN ('index-drift', 'positional-value')")
    return {row["module_dir"]: row for row in rows}


def test_an_update_that_every_plan_has_does_not_hide_an_unknown_change(found):
    assert "puts 1 instance at risk of a change" in found["zoned"]["message"]
    assert found["zoned"]["severity"] != "low"


@pytest.mark.parametrize("module", ["typed", "untyped"])
def test_a_number_of_instances_is_no_switch(found, module):
    assert "switch" not in found[module]["advice"]


def test_a_factor_of_one_without_a_type_multiplies_the_list(found):
    assert "a multiple of the length of var.zones" in found["factor"]["advice"]
    assert "switch" not in found["factor"]["advice"]
