"""A finding names the list in force, and no effect or lack of values that it cannot show."""

import pytest

from tests.support.cli import Audit, audit_of
from tests.support.git import GitRepo, write_files

DISKS = """
variable "disks" {
  type = list(object({ zone = string, gb = number, locked = optional(bool, true) }))
}
resource "aws_ebs_volume" "it" {
  for_each          = { for at, disk in var.disks : %s => disk }
  availability_zone = %s
  size              = each.value.gb
  encrypted         = each.value.locked
}
"""
ZONED = """
variable "zones" {
  type    = list(string)
  default = null
}
data "aws_availability_zones" "all" {}
locals { zones = var.zones != null ? var.zones : data.aws_availability_zones.all.names }
resource "aws_subnet" "it" {
  for_each          = { for at, zone in local.zones : zone => at }
  availability_zone = each.key
  cidr_block        = cidrsubnet("10.0.0.0/16", 8, each.value)
}
"""
CALL = 'provider "aws" {}\nmodule "it" {\n  source = "../%s"\n  %s\n}\n'
QUOTED_SUBNETS = """
variable "ranges" { default = ["10.0.1.0/24", "10.0.2.0/24"] }
resource "aws_subnet" "it" {
  count      = "${length(var.ranges)}"
  cidr_block = "${var.ranges[count.index]}"
}
output "ids" { value = ["${aws_subnet.it.*.id}"] }
"""
QUOTED_ROUTES = """
module "subnets" { source = "../subnets" }
resource "aws_route_table_association" "it" {
  count          = 2
  subnet_id      = "${module.subnets.ids[count.index]}"
  route_table_id = "rtb-1"
}
"""
FILES = {
    "optional/main.tf": DISKS % ("at", '"a"'),
    "required/main.tf": DISKS % ("at", "each.value.zone"),
    "rekeyed/main.tf": DISKS % ('"${at}-${disk.zone}"', '"a"'),
    "left/main.tf": ZONED,
    "leaves/main.tf": CALL % ("left", ""),
    "given/main.tf": ZONED,
    "gives/main.tf": CALL % ("given", 'zones = ["a", "b"]'),
    "subnets/main.tf": QUOTED_SUBNETS,
    "routes/main.tf": QUOTED_ROUTES,
}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects(
        "SELECT * FROM findings WHERE rule IN ('index-drift', 'positional-key', 'positional-value')"
    )
    return {row["module_dir"]: row["message"] for row in rows}


def test_an_optional_setting_replaces_only_where_elements_differ_in_it(messages):
    assert "recreates them if that changes their encrypted, losing" in messages["optional"]
    assert "a removal destroys the last instance" in messages["optional"]


@pytest.mark.parametrize("module", ["required", "rekeyed"])
def test_a_required_argument_or_a_new_key_replaces(messages, module):
    assert "recreates them, losing" in messages[module]


def test_a_data_source_is_named_where_the_caller_leaves_the_list_to_it(messages):
    assert "a position in data.aws_availability_zones.all.names " in messages["left"]
    assert "also depend on var.zones" in messages["left"]
    assert "a position in data." not in messages["given"]


def test_brackets_around_a_list_in_terraform_0_11_make_no_new_list(messages):
    assert "aws_subnet.it" in messages["routes"]
    assert "var.ranges" in messages["routes"]
    assert "output.ids" not in messages["routes"]


def test_a_variable_that_a_call_sets_is_not_said_to_have_no_value(tmp_path):
    module = 'provider "aws" {}\n' + FILES["required/main.tf"]
    library = GitRepo(tmp_path / "library", {"disks/main.tf": module})
    library.git("remote", "add", "origin", "https://example.com/org/library.git")
    call = 'module "it" {\n  source = "git::https://example.com/org/library.git//disks"\n'
    write_files(tmp_path / "live", {"main.tf": call + "  disks = []\n}\n"})
    audit = Audit(tmp_path)
    audit.run(tmp_path / "library", tmp_path / "live", "--no-history", "--jobs", "1")
    (row,) = audit.objects("SELECT message FROM findings WHERE rule = 'positional-key'")
    assert row["message"].endswith("it depends on what a call passes in var.disks.")
