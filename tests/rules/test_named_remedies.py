"""A finding's words fit the block: its advice can be followed, and its claims hold there."""

import pytest

from tests.support.cli import audit_of


def findings_of(tmp_path_factory, files):
    rows = audit_of(tmp_path_factory, files, "--no-history").objects("SELECT * FROM findings")
    return {(row["module_dir"], row["address"]): row for row in rows}


def test_stray_brackets_are_named_only_around_one_collection(tmp_path_factory):
    sets = {
        "list": "toset([var.names])",
        "gated": 'toset(var.on ? [concat(var.names, ["a"])] : [])',
        "map": "toset(var.on ? [var.sizes] : [])",
        "number": "toset([var.size])",
        "two": "toset([var.names, var.names])",
        "object": 'toset([{ name = "a" }])',
        "loop": 'toset([for name in ["a"] : { name = name }])',
    }
    text = """
variable "on" { type = bool }
variable "size" { type = number }
variable "names" { type = list(string) }
variable "sizes" { type = map(number) }
"""
    for name, value in sets.items():
        text += f'resource "terraform_data" "{name}" {{ for_each = {value} }}\n'
    found = findings_of(tmp_path_factory, {"main.tf": text})
    advice = {name: found[".", f"terraform_data.{name}"]["advice"] for name in sets}
    for name in ("list", "gated"):
        assert advice[name] == "The only element is a whole list. Drop the brackets around it."
    assert "drop toset() and the brackets" in advice["map"]
    for name in ("number", "two", "object", "loop"):
        assert advice[name].endswith("or build a map keyed by each element's name.")


def test_the_block_to_pin_is_not_one_that_needs_no_change(tmp_path_factory):
    chain = """
variable "ranges" { type = list(string) }
data "aws_availability_zones" "all" {}
resource "aws_subnet" "it" {
  count             = 2
  cidr_block        = var.ranges[count.index]
  availability_zone = data.aws_availability_zones.all.names[count.index]
}
resource "aws_network_interface" "it" {
  count     = SIZE
  subnet_id = element(aws_subnet.it.*.id, count.index)
}
resource "aws_eip" "it" {
  count             = SIZE
  network_interface = element(aws_network_interface.it.*.id, count.index)
}
"""
    files = {
        "alike/main.tf": chain.replace("SIZE", "2"),
        "more/main.tf": chain.replace("SIZE", "5"),
    }
    found = findings_of(tmp_path_factory, files)
    for address in ("aws_network_interface.it", "aws_eip.it"):
        row = found["alike", address]
        assert row["advice"] == "Pin the assignment in aws_subnet.it; nothing needs to change here."
        assert "round-robin" not in row["message"]
    assert (
        "Pin the assignment in aws_network_interface.it;" in found["more", "aws_eip.it"]["advice"]
    )


@pytest.mark.parametrize("others", [{}, {"a": '["x"]'}, {"prod": '["x"]'}])
def test_the_reason_for_unknown_figures_is_about_the_named_list(tmp_path_factory, others):
    files = {
        "net/main.tf": """
variable "ranges" { type = list(string) }
variable "wanted" { type = number }
resource "aws_subnet" "it" {
  count      = length(var.ranges)
  cidr_block = var.ranges[count.index]
}
resource "aws_nat_gateway" "it" { subnet_id = aws_subnet.it[var.wanted].id }
"""
    }
    for root, ranges in {"b": '["x", "y"]', **others}.items():
        files[f"{root}/main.tf"] = f"""
module "net" {{
  source = "../net"
  ranges = {ranges}
  wanted = {ranges.count(",")}
}}
"""
    message = findings_of(tmp_path_factory, files)["net", "aws_subnet.it"]["message"]
    root, reason = ("prod", "shows nothing") if "prod" in others else ("b", "makes the plan fail")
    assert f"module.net ({root}/main.tf:4)" in message
    assert f"the ranges argument of module.net {reason}" in message


def test_an_insertion_runs_a_provisioner_only_if_it_raises_the_count(tmp_path_factory):
    block = """
variable "hosts" { default = ["a", "b"] }
resource "null_resource" "it" {
  count = SIZE
  provisioner "local-exec" { command = "ping ${var.hosts[count.index]}" }
}
"""
    sizes = {"fixed": "2", "sized": "length(var.hosts)"}
    files = {f"{name}/main.tf": block.replace("SIZE", size) for name, size in sizes.items()}
    found = findings_of(tmp_path_factory, files)
    fixed, sized = (found[name, "null_resource.it"]["message"] for name in sizes)
    assert "does not run for the element that an instance then has. If the count is" in fixed
    assert "after an insertion it runs again for the last one" in sized


def test_rekeying_names_what_uses_the_keys_as_indexes(tmp_path_factory):
    text = """
variable "disks" { type = list(object({ device = string, size = number })) }
locals { disks = { for at, disk in var.disks : at => disk } }
resource "aws_ebs_volume" "it" {
  for_each = local.disks
  size     = each.value.size
}
output "indexed" { value = { for k, v in aws_ebs_volume.it : var.disks[k].device => v.id } }
output "converted" { value = [for k, v in aws_ebs_volume.it : var.disks[tonumber(k)].device] }
output "same_map" { value = { for k, v in aws_ebs_volume.it : local.disks[k].device => v.id } }
output "keyed" { value = { for k, v in aws_ebs_volume.it : k => v.id } }
"""
    advice = findings_of(tmp_path_factory, {"main.tf": text})[".", "aws_ebs_volume.it"]["advice"]
    assert "Update output.converted and output.indexed, which read" in advice


def test_a_gate_that_compares_unlike_types_is_always_off(tmp_path_factory):
    counts = {
        '!var.on == "" && var.on && var.on ? SIZE : 0': "low",
        'var.on == "true" ? SIZE : 0': "low",
        'var.on != "true" ? 0 : SIZE': "low",
        "var.mode == true ? SIZE : 0": "low",
        'var.on != "true" ? SIZE : 0': "medium",
        'var.on == "true" || var.on ? SIZE : 0': "medium",
        'var.mode == "true" ? SIZE : 0': "medium",
        'var.untyped == "true" ? SIZE : 0': "medium",
        "var.mode == null ? SIZE : 0": "medium",
        "var.mode == var.on ? SIZE : 0": "medium",
        "local.circle ? SIZE : 0": "medium",
    }
    text = """
variable "on" { type = bool }
variable "mode" { type = string }
variable "untyped" {}
variable "ranges" { type = list(string) }
locals { circle = var.on && local.circle }
"""
    for at, count in enumerate(counts):
        text += f"""
resource "aws_subnet" "s{at}" {{
  count      = {count.replace("SIZE", "length(var.ranges)")}
  cidr_block = var.ranges[count.index]
}}
"""
    audit = audit_of(tmp_path_factory, {"main.tf": text}, "--no-history")
    rows = audit.objects("SELECT * FROM findings WHERE rule = 'index-drift'")
    severities = {row["address"]: row["severity"] for row in rows}
    assert {count: severities[f"aws_subnet.s{at}"] for at, count in enumerate(counts)} == counts


@pytest.mark.parametrize("default", ["", "default = false", 'default = "false"'])
def test_a_gate_of_terraform_0_11_converts_what_it_compares(tmp_path_factory, default):
    text = """
variable "off" { DEFAULT }
variable "ranges" { type = "list" }
resource "aws_subnet" "it" {
  count      = "${!var.off == "true" ? length(var.ranges) : 0}"
  cidr_block = "${var.ranges[count.index]}"
}
"""
    files = {"main.tf": text.replace("DEFAULT", default)}
    found = findings_of(tmp_path_factory, files)[".", "aws_subnet.it"]
    assert found["severity"] == "medium"
    assert "no instances" not in found["message"]


def test_several_values_that_an_order_decides_are_plural(tmp_path_factory):
    text = """
data "aws_availability_zones" "all" {}
resource "aws_subnet" "it" {
  availability_zone    = data.aws_availability_zones.all.names[0]
  availability_zone_id = data.aws_availability_zones.all.names[0]
}
"""
    found = findings_of(tmp_path_factory, {"main.tf": text})[".", "aws_subnet.it"]
    assert "The values of availability_zone and availability_zone_id depend on" in found["message"]


def test_the_first_key_of_a_sole_instance_is_no_pinned_index(tmp_path_factory):
    text = """
variable "ranges" { default = ["x", "y"] }
resource "aws_subnet" "it" {
  for_each   = { for at, range in var.ranges : at => range }
  cidr_block = each.value
}
resource "aws_nat_gateway" "sole" { subnet_id = length(var.ranges) > 1 ? "" : aws_subnet.it[0].id }
resource "aws_nat_gateway" "first" { subnet_id = aws_subnet.it[0].id }
"""
    found = findings_of(tmp_path_factory, {"main.tf": text})
    assert found[".", "aws_nat_gateway.sole"]["severity"] == "info"
    assert found[".", "aws_nat_gateway.first"]["severity"] == "low"
