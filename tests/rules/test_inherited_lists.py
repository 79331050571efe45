"""A finding names a list that reaches its block, and credits it only with what it does there."""

import json

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files

MODULES = {}
MODULES["subnets"] = """
variable "ranges" { type = list(string) }
resource "aws_subnet" "app" {
  count      = length(var.ranges)
  cidr_block = var.ranges[count.index]
}
output "ids" { value = aws_subnet.app[*].id }
"""
MODULES["site"] = """
variable "a" { type = list(string) }
variable "back_ranges" { type = list(string) }
module "front" {
  source = "../subnets"
  ranges = var.a
}
module "back" {
  source = "../subnets"
  ranges = var.back_ranges
}
resource "aws_route_table_association" "front" {
  count     = length(module.front.ids)
  subnet_id = module.front.ids[count.index]
}
resource "aws_route_table_association" "back" {
  count     = length(module.back.ids)
  subnet_id = module.back.ids[count.index]
}
module "gateways" {
  source  = "../gateways"
  subnets = module.back.ids
  size    = length(var.back_ranges)
}
"""
MODULES["site"] += """
resource "aws_route_table" "app" {
  count = length(var.a)
  tags  = { Name = var.a[count.index] }
}
module "routes" {
  source = "../routes"
  tables = aws_route_table.app[*].id
}
"""
MODULES["routes"] = """
variable "tables" { type = list(string) }
resource "aws_route" "out" {
  count          = length(var.tables)
  route_table_id = var.tables[count.index]
}
"""
MODULES["gateways"] = """
variable "subnets" { type = list(string) }
variable "size" { type = number }
resource "aws_nat_gateway" "app" {
  count     = var.size
  subnet_id = var.subnets[count.index]
}
"""
MODULES["servers"] = """
variable "profiles" { default = ["web", "batch"] }
variable "private_addresses" { type = list(string) }
variable "size" { type = number }
resource "aws_instance" "app" {
  count                = var.size
  iam_instance_profile = var.profiles[count.index]
  private_ip           = var.private_addresses[count.index]
}
resource "aws_volume_attachment" "by_id" {
  count       = var.size
  instance_id = aws_instance.app[count.index].id
}
resource "aws_iam_user" "by_profile" {
  count = var.size
  name  = aws_instance.app[count.index].iam_instance_profile
}
"""
MODULES["installed"] = """
variable "a" { type = list(string) }
variable "back_ranges" { type = list(string) }
module "front" {
  source = "example/subnets/aws"
  ranges = var.a
}
module "back" {
  source = "example/subnets/aws"
  ranges = var.back_ranges
}
resource "aws_nat_gateway" "back" {
  count     = length(module.back.ids)
  subnet_id = module.back.ids[count.index]
}
resource "aws_eip" "back" {
  count = length(module.back.ids)
  tags  = { Gateway = aws_nat_gateway.back[count.index].id }
}
"""
RECORDS = [
    {"Key": key, "Source": "example/subnets/aws", "Version": "1.0.0", "Dir": ".terraform/modules/s"}
    for key in ("front", "back")
]
INSTALLED = {
    "installed/.terraform/modules/modules.json": json.dumps({"Modules": RECORDS}),
    "installed/.terraform/modules/s/main.tf": MODULES["subnets"],
}
MODULES["zones"] = """
variable "ranges" { type = list(string) }
data "aws_availability_zones" "all" {}
locals { zones = slice(data.aws_availability_zones.all.names, 0, 3) }
resource "aws_subnet" "app" {
  count             = length(var.ranges)
  cidr_block        = var.ranges[count.index]
  availability_zone = local.zones[count.index]
}
"""
MODULES["one_table"] = """
variable "subnets" { type = list(string) }
resource "aws_route_table" "all" {}
resource "aws_route_table_association" "app" {
  count          = length(var.subnets)
  subnet_id      = var.subnets[count.index]
  route_table_id = element(aws_route_table.all[*].id, count.index)
}
"""
MODULES["pairs"] = """
variable "hosts" { type = list(string) }
variable "zones" { type = list(string) }
resource "aws_route53_record" "app" {
  for_each = { for at, host in var.hosts : host => var.zones[at] }
  name     = each.key
  zone_id  = each.value
}
"""
KEPT = """
variable "teams" { type = list(string) }
resource "random_id" "suffix" {
  byte_length = 2
  keepers     = { teams = %s }
}
resource "aws_sqs_queue" "app" {
  count = length(var.teams)
  name  = "${var.teams[count.index]}-${random_id.suffix.hex}"
}
"""
MODULES["kept_all"] = KEPT % 'join("/", var.teams)'
MODULES["kept_one"] = KEPT % "var.teams[0]"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """The one finding above `info` on a block of a module."""
    folder = tmp_path_factory.mktemp("inherited")
    files = {f"{name}/main.tf": text for name, text in MODULES.items()}
    write_files(folder / "repo", files | INSTALLED)
    audit = Audit(folder)
    audit.run(folder / "repo", "--no-history", "--jobs", "1")
    rows = audit.objects("SELECT * FROM findings WHERE severity <> 'info'")
    return {(row["module_dir"], row["address"]): row for row in rows}


@pytest.mark.parametrize(("name", "own"), [("front", "var.a"), ("back", "var.back_ranges")])
def test_a_follower_has_only_the_list_of_the_call_that_it_reads(found, name, own):
    assert found["site", f"aws_route_table_association.{name}"]["collection"] == own


@pytest.mark.parametrize("address", ["aws_nat_gateway.back", "aws_eip.back"])
def test_the_calls_of_a_third_party_module_are_kept_apart(found, address):
    assert found["installed", address]["collection"] == "var.back_ranges"


def test_a_local_value_that_only_relays_a_data_source_goes_by_that(found):
    message = found["zones", "aws_subnet.app"]["message"]
    assert "availability_zone from data.aws_availability_zones.all.names." in message


def test_instances_that_are_handed_on_keep_the_list_of_their_call(found):
    row = found["gateways", "aws_nat_gateway.app"]
    assert row["collection"] == "var.back_ranges"
    assert "to var.subnets, where a call passes aws_subnet.app, which" in row["message"]
    assert "The count depends" not in row["message"]


def test_a_list_that_only_updates_what_is_handed_on_is_not_the_cause(found):
    message = found["routes", "aws_route.out"]["message"]
    assert message.startswith("Instances take route_table_id by position from var.tables. ")


def test_a_module_s_own_variable_comes_first_where_calls_differ(found):
    message = found["subnets", "aws_subnet.app"]["message"]
    assert "by position from var.ranges, which one of several calls sets from var." in message


def test_the_list_that_replaces_leads_and_is_credited_with_it(found):
    row = found["servers", "aws_instance.app"]
    assert row["collection"] == "var.private_addresses"
    assert "recreates them if that changes their private_ip" in row["message"]


@pytest.mark.parametrize(
    ("address", "collection"),
    [
        ("aws_volume_attachment.by_id", "var.private_addresses"),
        ("aws_iam_user.by_profile", "var.profiles"),
    ],
)
def test_a_follower_names_the_list_that_changes_what_it_reads(found, address, collection):
    assert found["servers", address]["collection"] == collection


def test_the_splat_of_one_resource_is_no_list(found):
    assert "route_table_id" not in found["one_table", "aws_route_table_association.app"]["message"]


def test_a_parallel_list_is_named(found):
    assert "from that position in var.zones," in found["pairs", "aws_route53_record.app"]["message"]


def test_a_keeper_of_the_whole_list_replaces_every_instance(found):
    row = found["kept_all", "aws_sqs_queue.app"]
    assert "Any change to var.teams also replaces random_id.suffix" in row["message"]
    assert "take random_id.suffix out of name" in row["advice"]
    assert "random_id" not in found["kept_one", "aws_sqs_queue.app"]["message"]
