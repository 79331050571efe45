"""A position that changes nothing is not reported, and its nearest harmful neighbour is."""

import pytest

from tests.support.cli import audit_of

NAMES = 'variable "names" { default = ["a", "b", "c"] }\n'
RUN = """
locals { now = timestamp() }
resource "%s" "it" {
  count = length(var.names)
  %s
  provisioner "local-exec" { command = "echo ${var.names[count.index]}" }
}
"""
FIRST = 'output "first" { value = terraform_data.it[0].output }\n'
PREPARED = """
resource "aws_instance" "node" {
  count = length(var.names)
  %s
}
resource "null_resource" "it" {
  count = length(aws_instance.node)
  connection { host = aws_instance.node[count.index].%s }
  provisioner "remote-exec" { inline = ["true"] }
}
"""
TAGGED = "tags = { Name = var.names[count.index] }"
SIZED = """
variable "nodes" { type = number }
variable "spare" { type = number }
variable "zones" { type = list(string) }
resource "ionoscloud_ipblock" "all" {
  %s
}
resource "terraform_data" "it" {
  count            = var.nodes - 1
  triggers_replace = ionoscloud_ipblock.all.ips[count.index + 1]
}
"""
MOUNTED = """
resource "aws_efs_mount_target" "all" {
  count          = length(var.names)
  subnet_id      = var.names[count.index]
  file_system_id = %s
}
output "it" { value = aws_efs_mount_target.all[0].%s }
"""
SELECTED = """
variable "apps" { type = map(string) }
variable "shared" { type = string }
locals { certificates = var.shared != null ? %s : [for app in var.apps : "${app}-tls"] }
resource "terraform_data" "certificate" {
  count            = length(local.certificates)
  triggers_replace = local.certificates[count.index]
}
resource "terraform_data" "it" {
  for_each         = var.apps
  triggers_replace = terraform_data.certificate[index(keys(var.apps), each.key)].id
}
"""


def triggered(value):
    return RUN % ("terraform_data", f"triggers_replace = {value}")


SILENT = {
    "time": triggered("[timestamp()]"),
    "plan_time": triggered("plantimestamp()"),
    "local_time": triggered("[local.now, var.names[count.index]]"),
    "random": RUN % ("null_resource", 'triggers = { run = "run-${uuid()}" }'),
    "retagged": PREPARED % (TAGGED, "public_ip"),
    "sized_alike": SIZED % "size = var.nodes",
    "file_system": MOUNTED % ('"fs-1"', "dns_name"),
}
REPORTED = {
    "yearly": triggered('formatdate("YYYY", timestamp())'),
    "on_demand": triggered('terraform.workspace == "forced" ? timestamp() : ""'),
    "ignored": triggered("timestamp()\n  lifecycle { ignore_changes = [triggers_replace] }"),
    "pinned": triggered("timestamp()\n  input = var.names[count.index]") + FIRST,
    "replaced": PREPARED % (f"{TAGGED}\n  subnet_id = var.names[count.index]", "public_ip"),
    "restarted": PREPARED % ("instance_type = var.names[count.index]", "public_ip"),
    "by_tag": PREPARED % (TAGGED, "tags_all.Name"),
    "sized_apart": SIZED % "size = var.spare",
    "placed": SIZED % "size = var.nodes\n  zones = var.zones",
    "target": MOUNTED % ('"fs-1"', "mount_target_dns_name"),
    "file_systems": MOUNTED % ("var.names[count.index]", "dns_name"),
}
ADVISED = {"lone": SELECTED % "[var.shared]"}


@pytest.fixture(scope="module")
def advice(tmp_path_factory):
    roots = SILENT | REPORTED | ADVISED
    audit = audit_of(tmp_path_factory, {f"{k}/main.tf": NAMES + text for k, text in roots.items()})
    return dict(audit.rows("SELECT module_dir, advice FROM findings WHERE address LIKE '%.it'"))


@pytest.mark.parametrize("root", SILENT)
def test_silent(advice, root):
    assert root not in advice


@pytest.mark.parametrize("root", REPORTED)
def test_reported(advice, root):
    assert root in advice


def test_a_position_in_a_block_that_shifts_alike_is_not_to_be_stored(advice):
    assert advice["lone"].startswith("Give terraform_data.certificate stable keys")
