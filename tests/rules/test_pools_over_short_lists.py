"""What a pool risks from the few zones or subnets that it is spread over."""

import pytest

from tests.support.cli import audit_of

DISKS = """
resource "azurerm_managed_disk" "it" {{
  count = {}
  name  = "disk-${{count.index}}"
  zone  = {}
}}
"""
ZONES = 'locals { zones = ["1", "2"] }'
OLD_TAGS = """
variable "zones" { default = ["north", "south"] }
resource "aws_instance" "it" {
  count             = 3
  availability_zone = "${element(var.zones, count.index)}"
  tags {
    Name = "node-${count.index}"
  }
}
resource "aws_cloudwatch_metric_alarm" "it" {
  count      = 3
  alarm_name = "${element(aws_instance.it.*.tags.Name, count.index)}"
}
"""
FILES = {
    "own/main.tf": ZONES + DISKS.format(2, "local.zones[count.index]"),
    "round/main.tf": ZONES + DISKS.format(5, "element(local.zones, count.index)"),
    "sized/main.tf": ZONES + DISKS.format("length(local.zones)", "local.zones[count.index]"),
    "input/main.tf": 'variable "zones" { default = ["1", "2"] }'
    + DISKS.format(2, "var.zones[count.index]"),
    "passed/main.tf": 'variable "zones" {}' + DISKS.format(2, "element(var.zones, count.index)"),
    "site/main.tf": 'module "disks" {\n source = "../passed"\n zones = [1, 2]\n}\n',
    "vendor/disks/main.tf": 'variable "zones" {}'
    + DISKS.format("length(var.zones)", "var.zones[count.index]"),
    "buyer/main.tf": 'module "disks" {\n source = "../vendor/disks"\n zones = [1, 2]\n}\n',
    "old/main.tf": OLD_TAGS,
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects("FROM findings WHERE rule = 'index-drift'")
    return {(row["module_dir"], row["address"].partition(".")[0]): row for row in rows}


@pytest.mark.parametrize("module", ["own", "passed"])
def test_a_private_list_that_only_numbers_the_instances_is_a_fixed_choice(found, module):
    row = found[module, "azurerm_managed_disk"]

    assert (row["severity"], "fixed choice" in row["message"]) == ("low", True)


@pytest.mark.parametrize("module", ["round", "sized", "input"])
def test_numbers_that_come_round_or_size_the_block_or_may_be_set_are_a_list(found, module):
    assert "fixed choice" not in found[module, "azurerm_managed_disk"]["message"]


def test_tags_that_are_written_as_a_block_put_no_reader_at_risk(found):
    assert "a removal changes only what it has to" in found["old", "aws_instance"]["message"]


def test_numbers_that_are_passed_to_a_third_party_are_a_list(found):
    assert "fixed choice" not in found["buyer", "module"]["message"]
