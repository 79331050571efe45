"""Advice names all that has to change, and claims only what the code shows."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files

QUEUES = """
variable "names" { default = ["a", "b", "c"] }
resource "aws_sqs_queue" "it" {
  count = length(var.names)
  name  = var.names[count.index]
}
"""
READERS = {
    "keys": "for_each = toset(aws_sqs_queue.it[*].name)",
    "legacy": "count = length(aws_sqs_queue.it.*.name)",
    "command": 'provisioner "local-exec" { command = aws_sqs_queue.it[0].url }',
    "host": "connection { host = aws_sqs_queue.it[0].url }",
    "trigger": "lifecycle { replace_triggered_by = [aws_sqs_queue.it[0]] }",
    "loop": "for_each = { for at, queue in aws_sqs_queue.it : at => queue.name }",
}
UNHARMED = {
    "measured": "count = length(aws_sqs_queue.it)",
    "waiting": "depends_on = [aws_sqs_queue.it]",
    "whole": "lifecycle { replace_triggered_by = [aws_sqs_queue.it] }",
}
POD = """
variable "containers" { type = list(object({ name = string })) }
locals { main = var.containers[0] }
resource "azurerm_container_group" "it" {
  container { name = %s }
  dynamic "container" {
    for_each = slice(var.containers, 1, length(var.containers))
    content { name = container.value.name }
  }
}
"""
LATE = """
resource "aws_sns_topic" "up" {}
resource "aws_elasticache_replication_group" "up" {}
locals {
  is_on  = aws_sns_topic.up.arn != ""
  alarms = { cpu = 1, disk = 2 }
}
resource "terraform_data" "it" { %s }
"""
INLINE = """
resource "aws_subnet" "it" {
  count             = 2
  availability_zone = ["a", "b"][count.index]
}
"""
NICS = "".join(
    f"""
resource "aws_network_interface" "{name}" {{
  count     = length(var.names)
  subnet_id = var.names[count.index]
}}
"""
    for name in "fedcba"
)
JOINED = """
variable "names" { default = ["a", "b", "c"] }
resource "terraform_data" "it" {
  count            = length(var.names)
  triggers_replace = [%s]
}
"""
IDS = ", ".join(f"aws_network_interface.{name}[count.index].id" for name in "abcdef")
CALL = 'module "it" { source = "../.." }\n'
OLD = 'terraform { required_version = "~> 0.13.0" }\n'
QUOTED = 'variable "old" { type = "list" }\n'
MODULES = {
    "read": QUEUES
    + "".join(
        f'resource "terraform_data" "{name}" {{\n{line}\n}}\n'
        for name, line in (READERS | UNHARMED).items()
    ),
    "twin": POD % "var.containers[0].name",
    "local_twin": POD % "local.main.name",
    "sidecar": POD % '"agent"',
    "chosen": LATE % "for_each = local.is_on ? local.alarms : {}",
    "switched": LATE % "count = local.is_on ? 1 : 0",
    "sized": LATE % "count = length(aws_elasticache_replication_group.up.member_clusters)",
    "inline": INLINE,
    "joined": NICS + JOINED % IDS,
    "shown": QUEUES,
    "shown/examples/pinned": CALL + OLD,
    "shown/examples/quoted": CALL + QUOTED,
    "called": QUEUES,
    "called/envs/prod": CALL + QUOTED,
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    repo = tmp_path_factory.mktemp("repo")
    write_files(repo, {f"{folder}/main.tf": text for folder, text in MODULES.items()})
    audit = Audit(tmp_path_factory.mktemp("audit"))
    audit.run(repo)
    rows = audit.objects("SELECT * FROM findings WHERE address LIKE '%.it'")
    return {row["module_dir"]: f"{row['message']} {row['advice']}" for row in rows}


@pytest.mark.parametrize("name", READERS | UNHARMED)
def test_every_reader_that_new_keys_break_is_named(found, name):
    assert (f"terraform_data.{name}" in found["read"]) == (name in READERS)


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("twin", "A static container block reads that list too"),
        ("local_twin", "A static container block reads that list too"),
        ("chosen", "A condition that decides which keys there are"),
        ("joined", "Give aws_network_interface.f stable keys first"),
        ("switched", "such as a bool variable"),
        ("sized", "the number or list that sizes"),
        ("called", "called/envs/prod/main.tf:2 has a type in quotes"),
    ],
)
def test_what_the_code_shows_is_said(found, module, words):
    assert words in found[module]


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("sidecar", "static"),
        ("inline", "it.availability_zone"),
        ("shown", "upgrade"),
        ("called", "version in use"),
    ],
)
def test_what_it_does_not_show_is_not(found, module, words):
    assert words not in found[module]
