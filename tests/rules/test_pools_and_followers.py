"""What a shift does to pools, to the blocks that follow others, and to provisioners."""

import pytest

from tests.support.cli import Audit
from tests.support.git import GitRepo, write_files

SERVER = """
variable "size" {}
variable "ips" { default = ["10.0.0.1", "10.0.0.2"] }
resource "aws_instance" "node" {
  count      = var.size
  private_ip = element(var.ips, count.index)
}
resource "aws_eip_association" "node" {
  count       = length(aws_instance.node)
  instance_id = aws_instance.node[count.index].id
}
"""
CALLS = """
variable "on" { type = bool }
variable "size" { type = number }
variable "node_ips" { type = list(string) }
module "bastion" {
  source = "../switched"
  size   = var.on ? 1 : 0
  ips    = ["10.0.0.9"]
}
module "nodes" {
  source = "../sized"
  size   = var.size
  ips    = var.node_ips
}
"""
REMOTE_CALL = """
module "pool" {
  source = "git::https://example.com/org/library.git//switched"
  size   = 3
}
"""
PROVISIONERS = """
variable "names" { type = list(string) }
resource "aws_instance" "node" {
  count = length(var.names)
  ami   = var.names[count.index]
}
resource "null_resource" "follows" {
  count    = length(aws_instance.node)
  triggers = { ids = join(",", aws_instance.node[*].id) }
  provisioner "local-exec" { command = aws_instance.node[count.index].private_ip }
}
resource "null_resource" "stores" {
  count    = length(var.names)
  triggers = { names = join(",", var.names) }
  provisioner "local-exec" { command = element(split(",", self.triggers.names), count.index) }
}
resource "null_resource" "reads" {
  count    = length(var.names)
  triggers = { ids = join(",", aws_instance.node[*].id) }
  provisioner "local-exec" { command = element(var.names, count.index) }
}
"""
ZONES = """
variable "most" { type = number }
variable "on" { type = bool }
variable "size" { type = number }
variable "addresses" { type = list(string) }
variable "allocation_ids" { type = list(string) }
data "aws_availability_zones" "all" {}
locals {
  zones  = data.aws_availability_zones.all.names
  capped = length(local.zones) > var.most ? var.most : length(local.zones)
  nats   = var.on ? (var.size > 1 ? local.capped : 1) : 0
}
resource "aws_subnet" "app" {
  count             = local.capped
  availability_zone = local.zones[count.index]
  cidr_block        = cidrsubnet("10.0.0.0/16", 8, count.index)
  tags              = { Table = aws_route_table.app[count.index].id }
}
resource "aws_route_table" "app" { count = var.most }
resource "aws_route_table_association" "ignoring" {
  count     = local.capped
  subnet_id = aws_subnet.app[count.index].id
  lifecycle { ignore_changes = [subnet_id] }
}
resource "aws_nat_gateway" "out" {
  count         = local.nats
  subnet_id     = aws_subnet.app[count.index].id
  allocation_id = var.allocation_ids[count.index]
}
resource "aws_subnet" "keyed" {
  for_each   = toset(local.zones)
  cidr_block = cidrsubnet("10.0.0.0/16", 8, index(local.zones, each.key))
}
"""
UNKNOWN_LEADER = """
variable "names" { type = list(string) }
resource "acme_server" "node" {
  count = length(var.names)
  label = var.names[count.index]
}
resource "aws_eip_association" "node" {
  count       = length(var.names)
  instance_id = acme_server.node[count.index].id
}
"""
KEYS = """
variable "sizes" { type = list(number) }
variable "ports" { type = list(number) }
variable "others" { type = list(number) }
resource "aws_ebs_volume" "data" {
  count = length(var.sizes)
  size  = var.sizes[count.index]
}
resource "aws_security_group_rule" "miscounted" {
  count     = length(var.others)
  from_port = var.ports[count.index]
}
"""
LIBRARY = """
variable "ipv6_prefixes" { default = [] }
variable "ranges_of_the_subnets" { default = [] }
resource "aws_subnet" "this" {
  count           = max(length(var.ranges_of_the_subnets), length(var.ipv6_prefixes))
  cidr_block      = var.ranges_of_the_subnets[count.index]
  ipv6_cidr_block = try(var.ipv6_prefixes[count.index], null)
}
"""
EXAMPLE = """
module "network" {
  source                = "../../library"
  ranges_of_the_subnets = ["10.0.1.0/24", "10.0.2.0/24"]
}
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """The findings above `info` on a block of a module."""
    folder = tmp_path_factory.mktemp("followers")
    modules = {
        "calls": CALLS,
        "switched": SERVER,
        "sized": SERVER,
        "provisioners": PROVISIONERS,
        "zones": ZONES,
        "unknown": UNKNOWN_LEADER,
        "keys": KEYS,
        "library": LIBRARY,
        "examples/simple": EXAMPLE,
    }
    write_files(folder / "repo", {f"{name}/main.tf": text for name, text in modules.items()})
    audit = Audit(folder)
    audit.run(folder / "repo", "--no-history", "--jobs", "1")
    rows = audit.objects("SELECT * FROM findings WHERE severity <> 'info'")
    return lambda *place: [row for row in rows if (row["module_dir"], row["address"]) == place]


@pytest.mark.parametrize("address", ["aws_instance.node", "aws_eip_association.node"])
def test_a_count_that_every_call_switches_is_a_toggle(found, address):
    assert found("switched", address) == []
    assert len(found("sized", address)) == 1


def test_a_module_that_another_repository_calls_is_no_toggle(tmp_path):
    library = {"calls/main.tf": CALLS, "switched/main.tf": SERVER, "sized/main.tf": SERVER}
    repo = GitRepo(tmp_path / "library", library)
    repo.git("remote", "add", "origin", "https://example.com/org/library.git")
    write_files(tmp_path / "live", {"main.tf": REMOTE_CALL})
    audit = Audit(tmp_path)
    audit.run(tmp_path / "library", tmp_path / "live", "--no-history", "--jobs", "1")
    rows = audit.objects("SELECT address FROM findings WHERE module_dir = 'switched'")
    assert "aws_instance.node" in [row["address"] for row in rows]


def test_a_list_of_addresses_is_not_round_robin_and_is_the_callers(found):
    (row,) = found("sized", "aws_instance.node")
    assert row["message"].startswith(
        "Instances take private_ip by position from var.ips, which a call sets from var.node_ips "
    )
    assert row["severity"] == "medium"


@pytest.mark.parametrize("address", ["null_resource.follows", "null_resource.stores"])
def test_triggers_that_hold_all_that_is_read_leave_nothing_to_shift(found, address):
    assert found("provisioners", address) == []


def test_triggers_that_all_instances_share_run_every_provisioner_again(found):
    (row,) = found("provisioners", "null_resource.reads")
    assert row["message"].startswith("A provisioner reads var.names ")
    assert row["message"].endswith("which runs it again for every instance.")


def test_a_cap_on_the_count_is_no_condition(found):
    (row,) = found("zones", "aws_subnet.app")
    assert "condition" not in row["advice"]
    assert "a map from name to what each has today" in row["advice"]


def test_an_ignored_argument_replaces_nothing(found):
    (row,) = found("zones", "aws_route_table_association.ignoring")
    assert "ignore_changes hides that from the plan" in row["message"]
    assert row["severity"] == "low"


def test_a_list_that_is_reached_through_a_block_is_told_so(found):
    (row,) = found("zones", "aws_nat_gateway.out")
    assert row["message"].startswith(
        "Instances take subnet_id by index from aws_subnet.app, which depends on positions in data."
    )
    assert "allocation_id from var.allocation_ids" in row["message"]
    assert row["advice"].startswith("Give aws_subnet.app stable keys first")
    assert "Keep every condition of the count" in row["advice"]


def test_nothing_can_be_stored_in_the_list_of_a_data_source(found):
    (row,) = found("zones", "aws_subnet.keyed")
    assert row["advice"].startswith("Write a map from each key to the number or value")


def test_a_follower_is_not_surely_replaced_unless_its_leader_is(found):
    (row,) = found("unknown", "aws_eip_association.node")
    assert "destroys and recreates them if that changes what they read." in row["message"]


def test_a_size_is_no_key(found):
    (row,) = found("keys", "aws_ebs_volume.data")
    assert row["advice"].startswith("Key the instances by a name")


def test_the_argument_that_the_key_sets_needs_no_stored_value(found):
    (row,) = found("keys", "aws_security_group_rule.miscounted")
    assert "also decides" not in row["advice"]


def test_of_a_librarys_variables_the_one_that_examples_fill_is_named(found):
    (row,) = found("library", "aws_subnet.this")
    assert row["collection"] == "var.ranges_of_the_subnets"
