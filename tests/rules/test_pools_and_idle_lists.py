"""Severity and advice for pools that are not interchangeable, and lists that cannot shift yet."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files

UNSET = """
variable "size" { default = 2 }
variable "names" { %s }
locals { names = concat(var.names, [for n in range(var.size) : "store-${n}"]) }
resource "aws_s3_bucket" "it" {
  count  = var.size
  bucket = local.names[count.index]
}
"""
SWITCHED = """
variable "stage" {}
variable "ranges" { type = list(string) }
locals { wanted = { test = false, live = %s } }
resource "aws_route" "it" {
  count                  = local.wanted[var.stage] ? length(var.ranges) : 0
  destination_cidr_block = var.ranges[count.index]
}
"""
BY_HAND = """
resource "terraform_data" "it" {
  count            = 2
  triggers_replace = element(["red", "green"], count.index)
}
"""
POOLS = """
variable "zones" { default = ["north", "south", "west"] }
resource "aws_subnet" "it" {
  count             = 3
  cidr_block        = cidrsubnet("10.8.0.0/16", 8, count.index)
  availability_zone = element(var.zones, count.index)
}
resource "aws_instance" "it" {
  count             = 4
  availability_zone = element(var.zones, count.index)
}
resource "aws_ebs_volume" "it" {
  count             = 4
  availability_zone = element(var.zones, count.index)
}
resource "aws_volume_attachment" "it" {
  count       = 4
  instance_id = aws_instance.it[count.index].id
  volume_id   = aws_ebs_volume.it[count.index].id
}
"""
SLICES = """
variable "ranges" { type = list(string) }
resource "aws_security_group_rule" "it" {
  count       = ceil(length(var.ranges) / 9)
  cidr_blocks = slice(var.ranges, count.index * 9, min(count.index * 9 + 9, length(var.ranges)))
}
"""
COMMAND = """
variable "files" { type = list(string) }
resource "null_resource" "it" {
  count    = length(var.files)
  triggers = { file = var.files[count.index] }
  provisioner "local-exec" {
    command = "touch ${self.triggers.file}"
    %s
  }
}
"""
OLD = """
terraform { required_version = "~> 0.14.0" }
locals { names = ["ann", "bob"] }
resource "aws_iam_user" "it" {
  count = length(local.names)
  name  = local.names[count.index]
}
"""
DERIVED = """
variable "logs" { type = list(object({ name = string, days = number })) }
locals {
  names = [for log in var.logs : log.name]
  days  = %s
}
resource "aws_cloudwatch_log_group" "it" {
  count             = length(local.names)
  name              = local.names[count.index]
  retention_in_days = local.days[count.index]
}
"""
GENERATED = """
resource "aws_iam_policy" "a" {}
resource "aws_iam_policy" "b" {}
locals { policies = [aws_iam_policy.a.arn, aws_iam_policy.b.arn] }
resource "aws_iam_role_policy_attachment" "it" {
  count      = length(local.policies)
  policy_arn = local.policies[count.index]
}
"""
MODULES = {
    "unset": UNSET % "default = []",
    "required": UNSET % "type = list(string)",
    "off": SWITCHED % "false",
    "on": SWITCHED % "true",
    "by_hand": BY_HAND,
    "pools": POOLS,
    "slices": SLICES,
    "creates": COMMAND % "",
    "destroys": COMMAND % "when = destroy",
    "old": OLD,
    "derived": DERIVED % "[for log in var.logs : log.days]",
    "numbered": DERIVED % "[for n, log in var.logs : n + log.days]",
    "located": DERIVED % "[for name in local.names : index(local.names, name)]",
    "generated": GENERATED,
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """The drift finding on the block of a type in a module."""
    folder = tmp_path_factory.mktemp("pools")
    write_files(folder / "repo", {f"{name}/main.tf": text for name, text in MODULES.items()})
    audit = Audit(folder)
    audit.run(folder / "repo", "--no-history", "--jobs", "1")
    rows = audit.objects("SELECT * FROM findings WHERE rule = 'index-drift'")

    def one(module, type_=""):
        (row,) = (r for r in rows if r["module_dir"] == module and r["address"].startswith(type_))
        return row

    return one


@pytest.mark.parametrize(
    ("module", "type_", "severity"),
    [
        ("unset", "", "medium"),
        ("required", "", "high"),
        ("off", "", "low"),
        ("on", "", "medium"),
        ("creates", "", "low"),
        ("destroys", "", "medium"),
        ("pools", "aws_instance", "low"),
        ("pools", "aws_subnet", "medium"),
        ("pools", "aws_ebs_volume", "high"),
    ],
)
def test_severity(found, module, type_, severity):
    assert found(module, type_)["severity"] == severity


def test_a_count_that_mirrors_its_list_is_not_called_harmless(found):
    assert "not known: a count equals the length of the list" in found("by_hand")["message"]


@pytest.mark.parametrize(
    ("module", "type_", "advice"),
    [
        ("pools", "aws_volume", "Pin the assignment in aws_ebs_volume.it and aws_instance.it;"),
        ("slices", "", "Write today's groups out"),
        ("old", "", "upgrade first, or use terraform state mv"),
        ("derived", "", "Take retention_in_days from the same element"),
        ("numbered", "", "The index also decides retention_in_days"),
        ("located", "", "The index also decides retention_in_days"),
        ("generated", "", "Make local.policies a map"),
    ],
)
def test_advice(found, module, type_, advice):
    assert advice in found(module, type_)["advice"]
