"""Advice gives the condition of a key that no fix has verified, and names only true readers."""

import pytest

from tests.support.cli import audit_of

CONDITION = "Keys must be unique and known at plan time"
QUEUES = """
variable "names" { type = list(string) }
resource "aws_sqs_queue" "it" {
  count = length(var.names)
  name  = var.names[count.index]
}
"""
WRITTEN = """
provider "aws" {}
locals { names = ["in", "out"] }
resource "aws_sqs_queue" "it" {
  count = length(local.names)
  name  = local.names[count.index]
}
"""
PAIRS = """
variable "roles" { type = list(string) }
variable "grants" { type = list(string) }
resource "aws_iam_role_policy_attachment" "it" {
  count      = length(var.roles)
  role       = var.roles[count.index]
  policy_arn = var.grants[count.index]
}
"""
ATTACHED = """
variable "arns" { type = list(string) }
variable "role" { type = object({ name = string, arns = list(string) }) }
resource "aws_iam_role" "owner" { name = var.role.name }
resource "aws_iam_role_policy_attachment" "it" {
  count      = length(%(list)s)
  role       = "worker"
  policy_arn = %(list)s[count.index]
}
resource "aws_iam_user_policy_attachment" "twin" {
  count      = length(var.arns)
  user       = "worker"
  policy_arn = var.arns[count.index]
}
"""
NUMBERED = """
variable "rules" { type = list(map(string)) }
resource "aws_lb_listener_rule" "it" {
  count    = length(var.rules)
  priority = lookup(var.rules[count.index], "priority", count.index)
}
"""
FIRST = """
variable "names" { type = set(string) }
variable "others" { type = set(string) }
resource "aws_sqs_queue" "queue" {
  for_each = var.names
  name     = each.key
}
resource "aws_sqs_queue_policy" "it" {
  for_each  = %s
  queue_url = values(aws_sqs_queue.queue)[0].url
}
"""
MODULES = {
    "open": QUEUES,
    "written": WRITTEN,
    "fixed": QUEUES + 'output "main" { value = var.names[0] }',
    "pairs": PAIRS,
    "whole": ATTACHED % {"list": "var.arns"},
    "attribute": ATTACHED % {"list": "var.role.arns"},
    "numbered": NUMBERED,
    "alike": FIRST % "var.names",
    "over": FIRST % "aws_sqs_queue.queue",
    "unlike": FIRST % "var.others",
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
        ("open", CONDITION),
        ("fixed", "still read by a fixed index in output.main"),
        ("pairs", "Put policy_arn and role in each entry."),
        ("whole", "also read in aws_iam_user_policy_attachment.twin: change"),
        ("numbered", "The index also decides priority: store"),
        ("alike", "aws_sqs_queue.queue[each.key]"),
        ("over", "aws_sqs_queue.queue[each.key]"),
    ],
)
def test_advice_says(advice, module, words):
    assert words in advice[module]


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("written", CONDITION),
        ("open", "fixed index"),
        ("pairs", "item => item"),
        ("attribute", "also read in"),
        ("unlike", "each.key"),
    ],
)
def test_advice_does_not_say(advice, module, words):
    assert words not in advice[module]
