"""Advice names only the arguments that need it."""

import pytest

from tests.support.cli import audit_of

RULES = """
variable "size" {}
variable "groups" {}
variable "kinds" {}
variable "peers" {}
resource "aws_security_group_rule" "it" {
  count                    = var.size
  security_group_id        = element(var.groups, count.index)
  type                     = element(var.kinds, count.index)
  source_security_group_id = element(var.peers, count.index)
}
"""
CALL = """
module "%s" {
  source = "./rules"
  size   = 3
  groups = %s
  kinds  = ["ingress"]
  peers  = ["sg-a", "sg-b", "sg-c"]
}
"""
FILES = {
    "pool/rules/main.tf": RULES,
    "pool/main.tf": CALL % ("one", '["sg-x"]') + CALL % ("two", '["sg-x", "sg-y"]'),
    "zipped/main.tf": """
variable "zones" { default = ["eu-west-1a", "eu-west-1b"] }
variable "public" { default = ["10.0.0.0/24", "10.0.1.0/24"] }
variable "private" { default = ["10.0.2.0/24", "10.0.3.0/24"] }
resource "aws_subnet" "private" {
  count             = length(var.public)
  cidr_block        = var.private[count.index]
  availability_zone = var.zones[count.index]
}
""",
}


@pytest.fixture(scope="module")
def advice(tmp_path_factory):
    audit = audit_of(tmp_path_factory, FILES)
    return dict(audit.rows("SELECT module_dir, advice FROM findings WHERE rule = 'index-drift'"))


def test_a_list_that_has_one_element_in_every_call_needs_no_pin(advice):
    assert "Do so for security_group_id and source_security_group_id." in advice["pool/rules"]


def test_what_a_zipmap_carries_is_not_to_be_stored_again(advice):
    assert "zipmap(" in advice["zipped"]
    assert "The index also decides" not in advice["zipped"]
