"""A finding names the list that the block reads, and its advice works where the module is used."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files

MERGED = """
variable "stages" {
  type = map(object({ dns = string, queue_names = list(string) }))
}
locals {
  stages = { for stage, own in var.stages : stage => { for k in keys(own) : k => own[k] } }
  stage  = local.stages[terraform.workspace]
}
resource "aws_sqs_queue" "it" {
  count = length(local.stage.queue_names)
  name  = local.stage.queue_names[count.index]
}
"""
ACL = """
variable "rules" { type = list(object({ protocol = string, port = number, cidr = string })) }
resource "aws_network_acl_rule" "it" {
  count          = length(var.rules)
  network_acl_id = "acl"
  rule_number    = 100 + count.index
  protocol       = var.rules[count.index].protocol
  from_port      = var.rules[count.index].port
  cidr_block     = var.rules[count.index].cidr
}
"""
RECORDS = """
variable "records" {
  type = list(object({ name = string, type = string, variant = optional(string) }))
}
resource "aws_route53_record" "it" {
  count          = length(var.records)
  zone_id        = "zone"
  name           = var.records[count.index].name
  type           = var.records[count.index].type
  set_identifier = var.records[count.index].variant
}
"""
ZONES = """
data "aws_availability_zones" "all" {}
resource "aws_subnet" "it" {
  count             = length(data.aws_availability_zones.all.names)
  availability_zone = data.aws_availability_zones.all.names[count.index]
}
"""
FIRST = """
variable "names" { type = set(string) }
resource "aws_sqs_queue" "it" {
  for_each = %s
  name     = each.key
}
output "first" { value = values(aws_sqs_queue.it)[0].arn }
"""
QUEUES = """
variable "names" { type = list(string) }
resource "aws_sqs_queue" "it" {
  count = length(var.names)
  name  = var.names[count.index]
}
"""
OUTPUTS = """
output "waits" {
  value      = "done"
  depends_on = [aws_sqs_queue.it]
}
output "by_name" { value = { for queue in aws_sqs_queue.it : queue.name => queue.arn } }
output "in_order" { value = [for queue in aws_sqs_queue.it : queue.arn] }
"""
ROTATED = """
variable "zones" { default = ["a", "b", "c"] }
variable "teams" { default = [{ name = "red", size = 4 }, { name = "blue", size = 2 }] }
locals {
  disks = flatten([for team in var.teams : [
    for n in range(%s) : { id = "${team.name}-${n}", zone = var.zones[n %% length(var.zones)] }
  ]])
}
resource "aws_ebs_volume" "it" {
  for_each          = { for disk in local.disks : disk.id => disk }
  availability_zone = each.value.zone
}
"""
LOOKUP = """
data "aws_lb" "it" { name = "front" }
module "rules" {
  source    = "./rules"
  group_ids = data.aws_lb.it.security_groups
}
"""
RULES = """
variable "group_ids" { type = list(string) }
resource "aws_vpc_security_group_ingress_rule" "it" {
  count             = length(var.group_ids)
  security_group_id = var.group_ids[count.index]
}
"""
LOGS = """
locals { apps = ["a", "b", "c", "d", "e"] }
resource "aws_sns_topic" "it" {
  count = length(local.apps)
  name  = local.apps[count.index]
}
module "grants" {
  source = "./grants"
  names  = aws_sns_topic.it[*].name
}
"""
GRANTS = """
variable "names" { type = list(string) }
resource "aws_lambda_permission" "it" {
  count        = length(var.names)
  statement_id = var.names[count.index]
}
"""
PLACED = """
variable "stages" {
  type = map(object({ peer_ids = list(string), zones = list(string) }))
}
locals {
  stages = { for stage, own in var.stages : stage => { for k in keys(own) : k => own[k] } }
  stage  = local.stages[terraform.workspace]
}
resource "aws_subnet" "it" {
  count             = length(local.stage.zones)
  availability_zone = local.stage.zones[count.index]
}
"""
CALL = 'module "queues" {\n  source = "../held"\n  names = var.names\n}\nvariable "names" {}\n'
MODULES = {
    "merged": MERGED,
    "placed": PLACED,
    "acl": ACL,
    "records": RECORDS,
    "zones": ZONES,
    "given": FIRST % "var.names",
    "written": FIRST % 'toset(["a", "b"])',
    "outputs": QUEUES + OUTPUTS,
    "pinned": CALL,
    "held": QUEUES,
    "required": QUEUES + 'terraform { required_version = "~> 0.14.0" }\n',
    "rotated": ROTATED % "team.size",
    "sized": ROTATED % "length(var.zones)",
    "lookup": LOOKUP,
    "lookup/rules": RULES,
    "topics": LOGS,
    "topics/grants": GRANTS,
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    repo = tmp_path_factory.mktemp("repo")
    files = {f"{folder}/main.tf": text for folder, text in MODULES.items()}
    write_files(repo, files | {"pinned/.terraform-version": "1.0.4\n"})
    audit = Audit(tmp_path_factory.mktemp("audit"))
    audit.run(repo)
    return {row["module_dir"]: row for row in audit.objects("SELECT * FROM findings")}


@pytest.mark.parametrize(
    ("module", "column", "words"),
    [
        ("merged", "message", "from var.stages[*].queue_names"),
        ("placed", "advice", "Use for_each keyed by the element"),
        ("acl", "advice", "keyed by a unique name"),
        ("records", "advice", "keyed by a unique name"),
        ("zones", "advice", "take that list as an input"),
        ("given", "advice", "aws_sqs_queue.it[var.KEY]"),
        ("written", "advice", 'aws_sqs_queue.it["KEY"]'),
        ("held", "advice", "(1.0.4, in pinned/.terraform-version) cannot make these moves"),
        ("required", "advice", "upgrade first, or use terraform state mv."),
        ("rotated", "message", "The keys are stable"),
        ("rotated", "advice", "no moved block is needed"),
        ("sized", "message", "The keys hold a position"),
        ("lookup/rules", "advice", "Use for_each keyed by the element"),
        ("outputs", "advice", "Update output.in_order, which reads"),
        ("topics", "severity", "high"),
        ("topics/grants", "severity", "medium"),
    ],
)
def test_a_finding_says(found, module, column, words):
    assert words in found[module][column]


def test_no_upgrade_is_advised_where_nothing_holds_terraform_back(found):
    assert "upgrade" not in found["outputs"]["advice"]
