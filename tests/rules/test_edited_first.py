"""A finding first names what a person edits, and its advice fits the whole count."""

import pytest

from tests.support.cli import audit_of

QUEUES = """
resource "aws_sqs_queue" "it" {
  count = length(%(list)s)
  name  = %(list)s[count.index]
}
"""
LOOPED = """
variable "teams" { type = list(string) }
locals { names = flatten([for team in var.teams : ["${team}-in", "${team}-out"]]) }
"""
BUILT_IN = """
variable "extra" { type = list(string) }
locals { names = concat(["audit", "alerts"], var.extra) }
"""
WRAPPER = """
variable "%(name)s" { %(body)s }
module "inner" {
  source = "../queues"
  names  = var.%(name)s
}
"""
LOCAL = """
locals { wanted = ["p", "q", "r"] }
module "inner" {
  source = "../queues"
  names  = local.wanted
}
"""
NETWORK = """
variable "zones" { type = list(string) }
variable "ranges" { type = list(string) }
variable "addresses" { type = list(string) }
variable "shared" { type = bool }
variable "per_zone" { type = bool }
locals {
  gateways  = var.shared ? 1 : var.per_zone ? length(var.zones) : length(var.ranges)
  addresses = compact(var.addresses)
}
resource "aws_subnet" "it" {
  count             = length(var.ranges)
  vpc_id            = "vpc-1"
  cidr_block        = var.ranges[count.index]
  availability_zone = element(var.zones, count.index)
}
resource "aws_nat_gateway" "it" {
  count         = local.gateways
  subnet_id     = element(aws_subnet.it[*].id, count.index)
  allocation_id = element(local.addresses, count.index)
  tags          = { zone = element(var.zones, count.index) }
}
resource "aws_eip" "it" {
  count = local.gateways
  tags  = { zone = element(var.zones, count.index) }
}
"""
POOL = """
variable "servers" { type = number }
variable "sizes" { type = list(number) }
resource "aws_instance" "it" { count = var.servers }
resource "aws_ebs_volume" "it" {
  count             = var.servers * length(var.sizes)
  size              = var.sizes[count.index % length(var.sizes)]
  availability_zone = aws_instance.it[floor(count.index / length(var.sizes))].availability_zone
}
"""
FORCED = """
variable "force" { type = bool }
locals { stamp = %s }
resource "terraform_data" "it" { count = local.stamp != "built" ? 1 : 0 }
"""
NAMES = 'variable "names" { type = list(string) }' + QUEUES % {"list": "var.names"}
FILES = {
    "looped/main.tf": LOOPED + QUEUES % {"list": "local.names"},
    "modules/built_in/main.tf": BUILT_IN + QUEUES % {"list": "local.names"},
    "passed/queues/main.tf": NAMES,
    "passed/a/main.tf": WRAPPER % {"name": "of_a", "body": "type = list(string)"},
    "passed/b/main.tf": WRAPPER % {"name": "of_b", "body": "type = list(string)"},
    "preset/queues/main.tf": NAMES,
    "preset/a/main.tf": WRAPPER % {"name": "of_a", "body": 'default = ["p", "q", "r"]'},
    "preset/b/main.tf": WRAPPER % {"name": "of_b", "body": 'default = ["s", "t"]'},
    "local/queues/main.tf": NAMES,
    "local/a/main.tf": LOCAL,
    "network/main.tf": NETWORK,
    "pool/main.tf": POOL,
    "on/main.tf": FORCED % 'var.force ? uuid() : "v1"',
    "off/main.tf": FORCED % 'var.force ? "v1" : uuid()',
    "both/main.tf": FORCED % 'var.force ? uuid() : "v${uuid()}"',
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects(
        "SELECT * FROM findings WHERE rule IN ('index-drift', 'impure-key')"
    )
    return {(row["module_dir"], row["address"].partition(".")[0]): row for row in rows}


@pytest.mark.parametrize(
    ("module", "kind", "text"),
    [
        ("looped", "aws_sqs_queue", "by position from var.teams ("),
        ("modules/built_in", "aws_sqs_queue", "by position from var.extra ("),
        ("passed/queues", "aws_sqs_queue", "by position from var.names"),
        ("preset/queues", "aws_sqs_queue", "var.names, which one of several calls sets from"),
        ("local/queues", "aws_sqs_queue", "var.names, which a call sets from local.wanted"),
        ("network", "aws_nat_gateway", "aws_subnet.it, which depends on positions in var.ranges"),
        ("network", "aws_nat_gateway", "from local.addresses (which reads var.addresses)"),
        ("on", "terraform_data", "uuid() in local.stamp, "),
        ("on", "terraform_data", "plans fail when var.force is true."),
        ("off", "terraform_data", "plans fail when var.force is false."),
        ("both", "terraform_data", "every plan"),
    ],
)
def test_the_message_names_what_decides(found, module, kind, text):
    assert text in found[module, kind]["message"]


@pytest.mark.parametrize(
    ("module", "kind", "text"),
    [
        ("network", "aws_eip", "a map from name to what each has today"),
        ("pool", "aws_ebs_volume", "Keep reading the same instance of aws_instance.it"),
        ("on", "terraform_data", "test whether var.force is true there"),
    ],
)
def test_the_advice_fits_the_count(found, module, kind, text):
    assert text in found[module, kind]["advice"]
