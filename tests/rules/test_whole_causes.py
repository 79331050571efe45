"""Findings name all that an index decides, and where a missing value or a list is to be found."""

import pytest

from tests.support.cli import audit_of

SUBNETS = """
variable "ranges" { default = ["10.0.0.0/24", "10.0.1.0/24", "10.0.2.0/24"] }
variable "zones" { default = ["a", "b", "c"] }
resource "aws_subnet" "it" {
  for_each          = { for i, range in var.ranges : %s }
  vpc_id            = "vpc-1"
  cidr_block        = %s
  availability_zone = %s
}
resource "aws_route_table_association" "it" {
  for_each       = aws_subnet.it
  subnet_id      = each.value.id
  route_table_id = "rtb-1"
}
"""
QUEUES = """
resource "aws_sqs_queue" "it" {
  count = length(%(list)s)
  name  = %(list)s[count.index]
}
"""
LIBRARY = 'variable "names" { type = list(string) }' + QUEUES % {"list": "var.names"}
JOINED = """
variable "on" { type = bool }
variable "first" { default = ["only"] }
variable "second" { type = list(string) }
resource "aws_sqs_queue" "first" {
  count = var.on ? length(var.first) : 0
  name  = var.first[count.index]
}
resource "aws_sqs_queue" "second" {
  count = var.on ? %s
  name  = var.second[count.index]
}
resource "aws_sqs_queue_policy" "it" {
  queue_url = concat(aws_sqs_queue.first[*].id, aws_sqs_queue.second[*].id)[%d]
  policy    = "{}"
}
"""
OLD = """
resource "aws_acm_certificate" "it" {
  domain_name               = "example.com"
  subject_alternative_names = ["www.example.com"]
}
resource "aws_route53_record" "it" {
  zone_id = "Z1"
  type    = "CNAME"
  name    = "${aws_acm_certificate.it.domain_validation_options.1.resource_record_name}"
}
variable "names" { default = ["a", "b"] }
resource "aws_sqs_queue" "it" {
  count = "${length(var.names)}"
  name  = "${var.names[count.index]}"
}
"""
POOL = """
variable "size" { type = number }
variable "front" { type = list(string) }
variable "back" { type = list(string) }
resource "aws_instance" "it" {
  count     = var.size
  subnet_id = element(var.front, count.index)
}
resource "aws_network_interface" "it" {
  count     = var.size
  subnet_id = var.back[count.index]
  attachment {
    instance     = element(aws_instance.it[*].id, count.index)
    device_index = 1
  }
}
"""
WRITER = """terraform {
  backend "s3" {
    bucket = "states"
    key    = "names"
  }
}
output "names" { value = ["a", "b"] }
"""
READER = """
data "terraform_remote_state" "it" {
  backend = "s3"
  config  = { bucket = "%s", key = "names" }
}
""" + QUEUES.replace("%(list)s", "data.terraform_remote_state.it.outputs.names")
CALL = """
variable "wanted" { type = list(string) }
module "queues" {
  source = "%s"
  names  = var.wanted
}
"""
SETUP = """
locals {
  extra = ["x", "y", "z"]
  all   = concat(["a", "b"], local.extra)
}
""" + QUEUES.replace("%(list)s", "local.all")
FIRST = "locals { first = var.names[0] }\n"
FILES = {
    "by_key/main.tf": SUBNETS % ("i => range", "each.value", "var.zones[tonumber(each.key)]"),
    "by_field/main.tf": SUBNETS
    % ('"net-${i}" => { cidr = range, az = var.zones[i % 3] }', "each.value.cidr", "each.value.az"),
    "covered/main.tf": JOINED % ("length(var.second) : 0", 0),
    "beyond/main.tf": JOINED % ("length(var.second) : 0", 1),
    "instead/main.tf": JOINED % ("0 : length(var.second)", 0),
    "old/main.tf": OLD,
    "pool/main.tf": POOL,
    "writer/main.tf": WRITER,
    "reader/main.tf": READER % "states",
    "stranger/main.tf": READER % "other-states",
    "modules/called/main.tf": LIBRARY,
    "caller/main.tf": CALL % "../modules/called",
    "modules/missed/main.tf": LIBRARY,
    "stray/main.tf": CALL % "../../modules/missed",
    "test/setup/main.tf": SETUP,
    "idle/main.tf": FIRST + LIBRARY,
    "read/main.tf": FIRST + 'output "first" { value = local.first }\n' + LIBRARY,
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects(
        "SELECT * FROM findings WHERE severity <> 'info'"
    )
    return {
        (row["module_dir"], row["address"].partition(".")[0]): f"{row['message']} {row['advice']}"
        for row in rows
    }


@pytest.mark.parametrize(
    ("module", "kind", "text"),
    [
        ("by_key", "aws_subnet", "The index also decides availability_zone:"),
        ("by_field", "aws_subnet", "The index also decides availability_zone:"),
        ("by_key", "aws_route_table_association", "Terraform destroys and recreates them"),
        ("beyond", "aws_sqs_queue_policy", "position 1 of a concat, where that falls among"),
        ("instead", "aws_sqs_queue_policy", "the instances of aws_sqs_queue.second"),
        ("old", "aws_route53_record", "the syntax of Terraform 0.11"),
        ("old", "aws_sqs_queue", "the syntax of Terraform 0.11"),
        ("pool", "aws_instance", "round-robin from var.front"),
        ("pool", "aws_network_interface", "by position from var.back"),
        ("reader", "aws_sqs_queue", "see output.names (writer/main.tf:7)."),
        ("modules/called", "aws_sqs_queue", "var.names, which a call sets from var.wanted"),
        ("modules/called", "aws_sqs_queue", "var.wanted of caller, which has no value"),
        ("modules/missed", "aws_sqs_queue", "module.queues (stray/main.tf:3) seems meant to call"),
        ("test/setup", "aws_sqs_queue", "by position from local.all ("),
        ("read", "aws_sqs_queue", "by a fixed index in local.first"),
    ],
)
def test_the_finding_says(found, module, kind, text):
    assert text in found[module, kind]


@pytest.mark.parametrize(("module", "text"), [("stranger", "writer/"), ("idle", "local.first")])
def test_the_finding_leaves_out_what_has_no_part_in_it(found, module, text):
    assert text not in found[module, "aws_sqs_queue"]


def test_a_fixed_index_does_not_reach_past_the_part_of_a_concat_that_fills_it(found):
    assert ("covered", "aws_sqs_queue_policy") not in found
