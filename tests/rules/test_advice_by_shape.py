"""Advice fits the shape of the list: a map, a table by the index, or a list of names."""

import pytest

from tests.support.cli import audit_of

MAP = """
variable "settings" { type = map(string) }
variable "how_many" { type = number }
resource "aws_ssm_parameter" "it" {
  count = var.how_many
  name  = keys(var.settings)[count.index]
  value = values(var.settings)[count.index]
}
"""
NAMES = """
variable "logs" { type = list(object({ group = string, days = number })) }
locals {
  groups = distinct([for log in var.logs : log.group])
  days   = [for group in local.groups : [for log in var.logs : log.days if log.group == group][0]]
}
resource "aws_cloudwatch_log_group" "it" {
  count             = length(local.groups)
  name              = local.groups[count.index]
  retention_in_days = local.days[count.index]
}
"""
FIELD = """
variable "common" { type = map(string) }
variable "ranges" { type = list(string) }
resource "aws_subnet" "it" {
  count             = length(var.ranges)
  cidr_block        = var.ranges[count.index]
  availability_zone = element(split(",", var.common["zones"]), count.index)
}
"""
ZIPPED = """
variable "zones" { default = ["eu-west-1a", "eu-west-1b"] }
variable "ranges" { default = ["10.0.0.0/24", "10.0.1.0/24"] }
resource "aws_subnet" "it" {
  count             = length(var.ranges)
  vpc_id            = "vpc-1"
  cidr_block        = var.ranges[count.index]
  availability_zone = var.zones[count.index]
  tags              = { Name = var.zones[count.index] }
}
"""
TABLE = """
resource "aws_subnet" "left" {}
resource "aws_subnet" "right" {}
resource "aws_instance" "it" {
  count     = 2
  subnet_id = [aws_subnet.left.id, aws_subnet.right.id][count.index]
}
resource "aws_eip_association" "it" {
  count       = 2
  instance_id = aws_instance.it[count.index].id
}
"""
POOL = """
variable "size" { type = number }
variable "subnet_ids" { type = list(string) }
variable "group_ids" { type = list(string) }
resource "azurerm_network_interface" "it" {
  count = var.size
  ip_configuration {
    subnet_id = element(var.subnet_ids, count.index)
  }
}
resource "azurerm_network_interface_security_group_association" "it" {
  count                     = var.size
  network_interface_id      = azurerm_network_interface.it[count.index].id
  network_security_group_id = element(var.group_ids, count.index)
}
"""
SITE = """
variable "groups" { type = list(string) }
resource "azurerm_network_security_group" "it" {
  count = length(var.groups)
  name  = var.groups[count.index]
}
module "pool" {
  source     = "../pool"
  size       = 4
  subnet_ids = ["subnet-1", "subnet-2"]
  group_ids  = azurerm_network_security_group.it[*].id
}
"""
MODULES = {
    "map": MAP,
    "names": NAMES,
    "field": FIELD,
    "zipped": ZIPPED,
    "table": TABLE,
    "pool": POOL,
    "site": SITE,
}
FILES = {f"{name}/main.tf": text for name, text in MODULES.items()}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects("FROM findings WHERE rule = 'index-drift'")
    return {(row["module_dir"], row["address"].partition(".")[0]): row for row in rows}


@pytest.mark.parametrize(
    ("module", "kind", "text"),
    [
        ("map", "aws_ssm_parameter", "keyed by the keys of var.settings"),
        ("names", "aws_cloudwatch_log_group", "keyed by the element of local.groups"),
        ("zipped", "aws_subnet", "keyed by the element of var.ranges, and"),
        ("table", "aws_instance", "already has its own entry"),
        ("table", "aws_eip_association", "Follow the advice for aws_instance.it;"),
        ("pool", "azurerm_network_interface_security_group_association", "Keep the count here"),
    ],
)
def test_the_advice_fits(found, module, kind, text):
    assert text in found[module, kind]["advice"]


def test_a_second_list_is_named_down_to_its_field(found):
    assert "availability_zone from var.common.zones" in found["field", "aws_subnet"]["message"]
