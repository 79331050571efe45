"""Advice names a key only where one is shown to serve, and leaves no position behind."""

import pytest

from tests.support.cli import audit_of

RULES = """
variable "rules" { type = list(object({ port = number, ranges = list(string), peer = string })) }
resource "aws_security_group_rule" "it" {
  count                    = length(var.rules)
  from_port                = var.rules[count.index].port
  cidr_blocks              = var.rules[count.index].ranges
  source_security_group_id = var.rules[count.index].peer
}
"""
SLICED = """
variable "subnet_ids" { type = list(string) }
locals { first_two = slice(var.subnet_ids, 0, 2) }
resource "aws_efs_mount_target" "it" {
  count     = length(local.first_two)
  subnet_id = local.first_two[count.index]
}
"""
ADDRESSES = """
variable "hosts" {}
resource "aws_eip" "address" {
  for_each = { for i, host in var.hosts : i => host if host.public }
}
resource "aws_route53_record" "it" {
  count   = length(var.hosts)
  name    = var.hosts[count.index].name
  records = [try(aws_eip.address[count.index].public_ip, "192.0.2.1")]
}
"""
PASSWORDS = """
variable "logins" { type = list(string) }
resource "random_password" "each" {
  count  = length(var.logins)
  length = 20
}
resource "aws_mq_broker" "it" {
  count       = length(var.logins)
  broker_name = var.logins[count.index]
  user { password = random_password.each[count.index].result }
}
output "passwords" { value = random_password.each[*].result }
"""
TESTED = """
variable "ports" { type = map(number) }
resource "terraform_data" "gate" {}
resource "terraform_data" "it" {
  for_each = terraform_data.gate.id != "" ? var.ports : {}
}
"""
NESTED = """
variable "teams" { type = list(object({ members = list(object({ name = string })) })) }
locals { members = flatten([for team in var.teams : team.members]) }
resource "aws_iam_user" "it" {
  count = length(local.members)
  name  = local.members[count.index].name
}
"""
SENSITIVE = """
variable "users" {
  type      = list(object({ name = string }))
  sensitive = true
}
resource "aws_iam_user" "it" {
  count = length(var.users)
  name  = var.users[count.index].name
}
"""
MODULES = {
    "sensitive": SENSITIVE,
    "nested": NESTED,
    "rules": RULES,
    "sliced": SLICED,
    "addresses": ADDRESSES,
    "passwords": PASSWORDS,
    "tested": TESTED,
}


@pytest.fixture(scope="module")
def advice(tmp_path_factory):
    audit = audit_of(
        tmp_path_factory, {f"{folder}/main.tf": text for folder, text in MODULES.items()}
    )
    rows = audit.objects("SELECT * FROM findings WHERE address LIKE '%.it'")
    return {row["module_dir"]: row["advice"] for row in rows}


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("rules", "keyed by a unique name for each element of var.rules"),
        ("nested", "keyed by a unique name for each element of local.members"),
        ("sensitive", "pass only them through nonsensitive()"),
        ("sliced", "Take the names from where the elements are given, in var.subnet_ids"),
        ("addresses", "Give aws_eip.address the same keys"),
        ("passwords", "Update output.passwords"),
        ("tested", "If a condition or filter tests that value, decide it from configuration"),
    ],
)
def test_the_advice_says(advice, module, words):
    assert words in advice[module]


def test_an_index_that_only_selects_an_instance_is_not_stored(advice):
    assert "The index also decides" not in advice["addresses"]
