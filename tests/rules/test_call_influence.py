"""What a call passes counts against a module's block only where it really reaches and shifts it."""

import pytest

from tests.support.cli import audit_of

QUEUES = """
variable "keyed" { default = false }
variable "names" { type = list(string) }
resource "aws_sqs_queue" "it" {
  count = var.keyed ? 0 : length(var.names)
  name  = var.names[count.index]
}
"""
QUEUE_CALL = """
variable "wanted" { type = list(string) }
module "it" {
  source = "../queues"
  keyed  = %s
  names  = var.wanted
}
"""
ROUTES = """
variable "tables" { type = list(string) }
variable "gateways" { type = list(string) }
resource "aws_route" "it" {
  count          = length(var.tables)
  route_table_id = var.tables[count.index]
  nat_gateway_id = var.gateways[count.index]
}
"""
NETWORK = """
variable "subnets" { type = list(string) }
resource "aws_nat_gateway" "it" {
  count     = length(var.subnets)
  subnet_id = var.subnets[count.index]
}
resource "aws_route_table" "it" {
  count = length(var.subnets)
  %s
}
module "it" {
  source   = "../routes"
  tables   = aws_route_table.it[*].id
  gateways = aws_nat_gateway.it[*].id
}
"""
FILES = {
    "off/queues/main.tf": QUEUES,
    "off/caller/main.tf": QUEUE_CALL % "true",
    "on/queues/main.tf": QUEUES,
    "on/caller/main.tf": QUEUE_CALL % "false",
    "tagged/routes/main.tf": ROUTES,
    "tagged/network/main.tf": NETWORK % "tags = { Name = var.subnets[count.index] }",
    "replaced/routes/main.tf": ROUTES,
    "replaced/network/main.tf": NETWORK % "vpc_id = var.subnets[count.index]",
}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    audit = audit_of(tmp_path_factory, FILES)
    rows = audit.objects("FROM findings WHERE rule IN ('index-drift', 'positional-key')")
    return {row["module_dir"]: row["message"] for row in rows}


def test_a_list_is_not_blamed_through_a_call_that_switches_the_block_off(messages):
    assert "var.wanted" not in messages["off/queues"]
    assert "var.names" in messages["off/queues"]
    assert "var.wanted" in messages["on/queues"]


def test_ids_passed_to_a_module_stay_while_their_block_is_only_updated(messages):
    assert "updates each in place" in messages["tagged/routes"]
    assert "destroys and recreates" in messages["replaced/routes"]
