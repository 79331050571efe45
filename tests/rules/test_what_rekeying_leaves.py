"""Findings name what still comes from a position after rekeying, and the place to edit."""

import pytest

from tests.support.cli import audit_of

PAIRED = """
variable "ranges" { type = list(string) }
variable "zones" { type = list(string) }
locals {
  nets = { for i, range in var.ranges : i => { range = range, zone = var.zones[i] } }
}
resource "aws_subnet" "it" {
  for_each          = local.nets
  vpc_id            = "vpc-1"
  cidr_block        = each.value.range
  availability_zone = each.value.zone
}
"""
PAIRED_CALL = """
variable "zones" { default = ["a", "b", "c"] }
module "nets" {
  source = "../modules/paired"
  zones  = var.zones
  ranges = [for i in range(length(var.zones)) : cidrsubnet("10.0.0.0/16", 8, i)]
}
"""
GATEWAYS = """
variable "nets" { type = list(string) }
variable "labels" { default = ["x", "y"] }
resource "aws_eip" "it" {
  count = length(var.labels)
  tags  = { Name = var.labels[count.index] }
}
resource "aws_nat_gateway" "it" {
  count         = length(var.labels)
  allocation_id = aws_eip.it[count.index].id
  subnet_id     = var.nets[count.index]
}
"""
GATEWAYS_CALL = """
variable "ranges" { default = ["10.0.0.0/24", "10.0.1.0/24"] }
resource "aws_subnet" "it" {
  count      = length(var.ranges)
  vpc_id     = "vpc-1"
  cidr_block = var.ranges[count.index]
}
module "gateways" {
  source = "../modules/gateways"
  nets   = aws_subnet.it[*].id
}
"""
STORE = """
variable "name" { type = string }
variable "logs" { default = { to = "", note = "" } }
resource "aws_s3_bucket" "it" { bucket = var.name }
resource "aws_s3_bucket_logging" "it" {
  count         = var.logs.to == "" ? 0 : 1
  bucket        = var.name
  target_bucket = var.logs.to
  target_prefix = var.logs.note
}
output "whole" { value = aws_s3_bucket.it }
"""
WRAPPER = """
variable "target" { type = string }
module "inner" {
  source = "../store"
  name   = "data"
  logs   = { to = var.target, note = "" }
}
"""
STORES = """module "first" {
  source = "../modules/store"
  name   = "logs"
}
module "noted" {
  source = "../modules/store"
  name   = "noted"
  logs   = { to = "", note = module.first.whole.id }
}
module "second" {
  source = "../modules/wrapper"
  target = module.first.whole.id
}
"""
LINKS = """
resource "aws_route_table_association" "it" {
  count          = length(var.subnet_ids)
  subnet_id      = var.subnet_ids[count.index]
  route_table_id = "rtb-1"
}
"""
HELPER = """
variable "given" { type = list(string) }
output "names" { value = [for name in var.given : upper(name)] }
"""
HELPED = """
variable "wanted" { type = list(string) }
variable "loud" { type = bool }
module "helper" {
  source = "../helper"
  given  = var.wanted
}
locals { names = var.loud ? module.helper.names : var.wanted }
resource "aws_sqs_queue" "it" {
  count = length(local.names)
  name  = local.names[count.index]
}
"""
TAGGED = """
variable "zones" { default = ["a", "b"] }
data "aws_availability_zone" "it" {
  count = length(var.zones)
  name  = var.zones[count.index]
}
resource "aws_eip" "it" {
  count = length(var.zones)
  tags  = { Name = data.aws_availability_zone.it[count.index].name_suffix }
}
"""
FILES = {
    "modules/paired/main.tf": PAIRED,
    "paired/main.tf": PAIRED_CALL,
    "modules/gateways/main.tf": GATEWAYS,
    "gateways/main.tf": GATEWAYS_CALL,
    "modules/store/main.tf": STORE,
    "modules/wrapper/main.tf": WRAPPER,
    "stores/main.tf": STORES,
    "modules/links/main.tf": LINKS,
    "modules/links/variables.tf": 'variable "subnet_ids" { type = = }\n',
    "modules/helper/main.tf": HELPER,
    "modules/helped/main.tf": HELPED,
    "tagged/main.tf": TAGGED,
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects(
        "SELECT * FROM findings WHERE rule IN ('index-drift', 'positional-key', 'unknown-key')"
    )
    return {
        (row["module_dir"], row["address"].partition(".")[0]): f"{row['message']} {row['advice']}"
        for row in rows
    }


@pytest.mark.parametrize(
    ("module", "kind", "text"),
    [
        ("modules/paired", "aws_subnet", "The index also decides cidr_block:"),
        ("modules/gateways", "aws_nat_gateway", "subnet_id by key too: have callers pass var.nets"),
        ("modules/store", "aws_s3_bucket_logging", "target of module.second (stores/main.tf:12),"),
        ("modules/links", "aws_route_table_association", "Do not use the element as a key"),
        ("modules/helped", "aws_sqs_queue", "by position from var.wanted (modules/helped/"),
        ("tagged", "aws_eip", "updates them in place if that changes their tags."),
    ],
)
def test_the_finding_says(found, module, kind, text):
    assert text in found[module, kind]
