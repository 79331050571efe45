"""Advice along a chain agrees, and names a key or a block only where the source bears it out."""

import pytest

from tests.support.cli import audit_of

SLOTS = """
variable "slots" { type = number }
variable "ranges" { type = list(string) }
data "aws_availability_zones" "all" {}
resource "aws_subnet" "head" {
  count             = var.slots
  availability_zone = data.aws_availability_zones.all.names[count.index]
  cidr_block        = var.ranges[count.index]
}
data "aws_subnet" "read" {
  count = var.slots
  id    = aws_subnet.head[count.index].id
}
resource "aws_nat_gateway" "it" {
  count     = var.slots
  subnet_id = data.aws_subnet.read[count.index].id
}
"""
FILLED = """
variable "size" { type = number }
resource "aws_vpc_endpoint" "link" {}
resource "aws_cloudwatch_metric_alarm" "it" {
  count      = var.size
  alarm_name = element(tolist(aws_vpc_endpoint.link.network_interface_ids), count.index)
}
"""
APPENDED = """
variable "zones" { type = list(string) }
module "vpc" {
  source          = "example/vpc/aws"
  private_subnets = ["10.0.1.0/24", "10.0.2.0/24"]
}
resource "aws_network_interface" "head" {
  count     = length(var.zones)
  subnet_id = module.vpc.private_subnets[count.index]
}
resource "aws_eip" "it" {
  count             = length(var.zones)
  network_interface = aws_network_interface.head[count.index].id
  tags              = { Zone = var.zones[count.index] }
}
"""
CARDS = """
variable "cards" { type = any }
resource "google_compute_address" "it" {
  count = length(var.cards)
  name  = try(var.cards[count.index].address_name, "card-${count.index}")
}
"""
SUBNETS = """
variable "subnet_ids" { type = list(string) }
resource "aws_efs_mount_target" "it" {
  count     = length(var.subnet_ids)
  subnet_id = var.subnet_ids[count.index]
}
output "first" { value = var.subnet_ids[0] }
"""
PAIRS = """
variable "pairs" { type = list(object({ vault_name = string, shelf_name = string })) }
resource "null_resource" "it" {
  count = length(var.pairs)
  triggers = {
    vault = var.pairs[count.index].vault_name
    shelf = var.pairs[count.index].shelf_name
  }
  provisioner "local-exec" { command = "lock ${self.triggers.vault} ${self.triggers.shelf}" }
}
"""
PARALLEL = """
variable "total" { type = number }
variable "grantee_arns" { type = list(string) }
variable "labels" { type = list(string) }
resource "aws_kms_grant" "it" {
  count             = var.total
  name              = var.labels[count.index]
  grantee_principal = var.grantee_arns[count.index]
}
"""
NODES = """
variable "pools" { type = list(object({ name = string, size = number, rack = number })) }
locals {
  nodes = merge([for at, pool in var.pools : {
    for n in range(pool.size) :
    "${at}-${pool.name}-${n}" => { name = "${pool.name}-${n}", rack = pool.rack }
  }]...)
}
resource "aws_placement_group" "rack" { count = 3 }
resource "aws_instance" "it" {
  for_each        = local.nodes
  placement_group = aws_placement_group.rack[each.value.rack].id
  tags            = { Name = each.value.name }
}
"""
ALIASES = """
variable "teams" { type = list(object({ name = string })) }
resource "aws_iam_group" "head" {
  for_each = { for at, team in var.teams : at => team }
  name     = each.value.name
}
resource "aws_iam_group_policy" "it" {
  for_each = { for at, team in var.teams : at => team }
  name     = each.value.name
  group    = aws_iam_group.head[each.key].id
}
"""
MODULES = {
    "slots": SLOTS,
    "filled": FILLED,
    "appended": APPENDED,
    "cards": CARDS,
    "subnets": SUBNETS,
    "pairs": PAIRS,
    "parallel": PARALLEL,
    "nodes": NODES,
    "aliases": ALIASES,
}


@pytest.fixture(scope="module")
def advice(tmp_path_factory):
    audit = audit_of(
        tmp_path_factory, {f"{folder}/main.tf": text for folder, text in MODULES.items()}
    )
    rows = audit.objects("SELECT * FROM findings WHERE rule IN ('index-drift', 'positional-key')")
    return {f"{row['module_dir']}.{row['address'].split('.')[1]}": row["advice"] for row in rows}


@pytest.mark.parametrize(
    ("block", "words"),
    [
        ("slots.head", "Do so for availability_zone and cidr_block."),
        ("slots.it", "Pin the assignment in aws_subnet.head; nothing needs to change here."),
        ("filled.it", "Keep the count"),
        ("appended.it", "new keys here would not help"),
        ("cards.it", "keyed by a unique name for each element of var.cards"),
        ("subnets.it", "also read in output.first: change what takes it as a list"),
        ("pairs.it", "keyed by a unique name for each element of var.pairs"),
        ("parallel.it", "a map from name to what each has today"),
        ("nodes.it", "unless the key has that already."),
        ("nodes.it", "Keep reading the same instance of aws_placement_group.rack"),
        ("aliases.it", "Give aws_iam_group.head the same keys"),
    ],
)
def test_the_advice_says(advice, block, words):
    assert words in advice[block]


@pytest.mark.parametrize(
    ("block", "words"),
    [
        ("cards.it", "a map"),
        ("parallel.it", "var.grantee_arns"),
        ("nodes.it", "size"),
    ],
)
def test_the_advice_does_not_say(advice, block, words):
    assert words not in advice[block]
