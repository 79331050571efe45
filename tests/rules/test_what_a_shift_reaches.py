"""A finding names only the lists, arguments and blocks that a shift reaches."""

import pytest

from tests.support.cli import audit_of

APPENDS = "Even adding an element at the end"
LONE = "No known environment has a second instance"

RULES = """
variable "ranges" { default = ["10.0.3.0/24", "10.0.1.0/24", "10.0.2.0/24"] }
module "rules" {
  source = "../modules/NAME"
  rules  = [for at, range in LIST : { name = "rule-${at}", first = cidrhost(range, 0) }]
}
"""
RULES_MODULE = """
variable "rules" { type = list(object({ name = string, first = string })) }
resource "azurerm_mssql_firewall_rule" "it" {
  for_each         = { for rule in var.rules : rule.name => rule }
  name             = each.value.name
  start_ip_address = each.value.first
}
"""
GATEWAYS = """
variable "zones" { type = list(string) }
variable "single" { type = bool }
resource "aws_subnet" "it" {
  count             = length(var.zones)
  availability_zone = var.zones[count.index]
}
resource "aws_nat_gateway" "it" {
  count     = var.single ? 1 : length(var.zones)
  subnet_id = aws_subnet.it[count.index].id
}
resource "aws_route" "it" {
  count          = length(var.zones)
  nat_gateway_id = aws_nat_gateway.it[var.single ? 0 : count.index].id
}
resource "aws_route_table" "it" {
  count = length(var.zones)
  route { nat_gateway_id = element(aws_nat_gateway.it[*].id, count.index) }
}
"""
VOLUMES = """
variable "name" {}
variable "size" { default = 1 }
variable "zones" { default = ["a", "b"] }
variable "ranges" { default = ["10.0.1.0/24", "10.0.2.0/24"] }
resource "aws_subnet" "it" {
  count             = length(var.ranges)
  cidr_block        = var.ranges[count.index]
  availability_zone = element(var.zones, count.index)
}
resource "aws_ebs_volume" "it" {
  count             = var.size
  availability_zone = aws_subnet.it[count.index].availability_zone
}
resource "aws_network_interface" "it" {
  count     = var.size
  subnet_id = aws_subnet.it[count.index].id
}
"""
SERVER = """
resource "azurerm_linux_virtual_machine" "%s" {
  count                 = var.size
  zone                  = element(var.zones, count.index)
  network_interface_ids = [azurerm_network_interface.it[count.index].id]
  lifecycle { ignore_changes = [%s] }
}
"""
NETWORK = """
variable "private" { default = ["10.0.1.0/24", "10.0.2.0/24", "10.0.3.0/24", "10.0.4.0/24"] }
variable "public" {
  default = ["10.1.1.0/24", "10.1.2.0/24", "10.1.3.0/24", "10.1.4.0/24", "10.1.5.0/24"]
}
resource "aws_subnet" "private" {
  for_each   = { for at, range in var.private : at => range }
  cidr_block = each.value
}
resource "aws_subnet" "public" {
  for_each   = { for at, range in var.public : at => range }
  cidr_block = each.value
}
resource "aws_eip" "it" {
  for_each = { for at, range in var.private : at => { name = "eip-${at}" } }
  tags     = { Name = each.value.name }
}
resource "aws_eip" "filtered" {
  for_each = { for at, range in var.private : at => at if range != "10.0.2.0/24" }
}
resource "aws_sqs_queue" "indexed" {
  for_each = aws_eip.it
  name     = var.private[each.key]
}
resource "aws_nat_gateway" "it" {
  for_each      = { for at, eip in aws_eip.it : at => { at = at, eip = eip.id } }
  subnet_id     = aws_subnet.public[each.value.at].id
  allocation_id = each.value.eip
}
resource "aws_route_table" "it" {
  for_each = { for at, gateway in aws_nat_gateway.it : at => { gateway = gateway.id } }
  route { nat_gateway_id = each.value.gateway }
}
resource "aws_vpc_endpoint_route_table_association" "it" {
  for_each       = aws_route_table.it
  route_table_id = each.value.id
}
resource "aws_route" "it" {
  for_each       = aws_nat_gateway.it
  route_table_id = each.value.id
}
resource "aws_route_table_association" "it" {
  for_each       = { for at, subnet in aws_subnet.private : at => { at = at, subnet = subnet.id } }
  route_table_id = length(var.private) > 1 ? aws_route_table.it[each.value.at].id : null
  subnet_id      = each.value.subnet
}
resource "aws_network_acl_association" "it" {
  for_each  = aws_subnet.public
  subnet_id = aws_subnet.public[each.key].id
}
resource "aws_network_interface" "it" {
  for_each  = { for at, subnet in aws_subnet.public : at => { subnet = subnet.id } }
  subnet_id = each.value.subnet
}
output "first" { value = aws_route_table_association.it["0"].id }
"""
JOINED = """
variable "hosts" { type = list(string) }
locals {
  fixed = ["mail", "spf", "dkim"]
  all   = concat(%s)
}
resource "aws_iam_user" "it" {
  count = length(local.all)
  name  = local.all[count.index]
}
"""
LOOKUP = """
resource "aws_db_instance" "it" {}
data "dns_a_record_set" "it" { host = aws_db_instance.it.address }
data "aws_instances" "all" {}
resource "aws_lb_target_group_attachment" "resolved" {
  target_id = data.dns_a_record_set.it.addrs[0]
}
resource "aws_lb_target_group_attachment" "found" { target_id = data.aws_instances.all.ids[0] }
"""
CHUNKS = """
variable "ranges" { type = list(string) }
variable "groups" { type = list(list(string)) }
locals {
  cut = [
    for at in range(ceil(length(var.ranges) / 10)) :
    slice(var.ranges, at * 10, min((at + 1) * 10, length(var.ranges)))
  ]
  picked = [for at in range(length(var.groups)) : var.groups[at]]
}
""" + "".join(
    f"""
resource "google_compute_security_policy_rule" "{name}" {{
  for_each = {{ for at, ranges in local.{name} : at => ranges }}
  priority = 1000 + each.key
  match {{
    config {{ src_ip_ranges = each.value }}
  }}
}}
"""
    for name in ("cut", "picked")
)
ALARMS = """
variable "file" {}
resource "aws_s3_bucket" "it" {}
resource "aws_sns_topic" "it" {}
locals {
  decoded = tolist(yamldecode(templatefile(var.file, { bucket = aws_s3_bucket.it.arn })).alarms)
  renamed = [for alarm in local.decoded : { name = "${alarm.name}-${aws_sns_topic.it.arn}" }]
}
""" + "".join(
    f"""
resource "aws_cloudwatch_metric_alarm" "{name}" {{
  for_each   = {{ for at, alarm in local.{name} : at => alarm }}
  alarm_name = each.value.name
}}
"""
    for name in ("decoded", "renamed")
)
FILES = {
    "plain/main.tf": RULES.replace("NAME", "plain").replace("LIST", "var.ranges"),
    "sorted/main.tf": RULES.replace("NAME", "sorted").replace("LIST", "sort(var.ranges)"),
    "modules/plain/main.tf": RULES_MODULE,
    "modules/sorted/main.tf": RULES_MODULE,
    "gateways/main.tf": GATEWAYS,
    "gateways/examples/one/main.tf": """
module "it" {
  source = "../.."
  zones  = ["a", "b", "c"]
  single = true
}
""",
    "modules/volumes/main.tf": VOLUMES,
    "modules/servers/main.tf": """
variable "size" { type = number }
variable "zones" { type = list(string) }
variable "subnets" { type = list(string) }
resource "azurerm_network_interface" "it" {
  count = var.size
  ip_configuration { subnet_id = element(var.subnets, count.index) }
}
"""
    + SERVER % ("ignoring", "network_interface_ids")
    + SERVER % ("heeding", "tags"),
    "network/main.tf": NETWORK,
    "tail/main.tf": JOINED % '[for host in var.hosts : host if host != ""], local.fixed',
    "head/main.tf": JOINED % "local.fixed, var.hosts",
    "modules/schedule/main.tf": """
variable "choice" { type = string }
variable "custom" { default = {} }
locals {
  tables = { daily = { up = ["0 5"] }, weekly = { up = ["0 1", "0 2", "0 3"] } }
  chosen = (var.custom == {} ? local.tables : var.custom)[var.choice]
}
resource "aws_autoscaling_schedule" "it" {
  for_each              = toset(local.chosen.up)
  scheduled_action_name = "up-${index(local.chosen.up, each.key)}"
}
""",
    "modules/records/main.tf": """
variable "hosts" {}
variable "servers" {}
output "all" { value = concat(var.servers, var.hosts, ["mail", "spf"]) }
""",
    "records/main.tf": """
variable "hosts" { default = ["www", "api"] }
variable "servers" { type = list(string) }
module "records" {
  source  = "../modules/records"
  hosts   = var.hosts
  servers = var.servers
}
resource "aws_iam_user" "it" {
  count = length(module.records.all)
  name  = module.records.all[count.index]
}
""",
    "lookup/main.tf": LOOKUP,
    "chunks/main.tf": CHUNKS,
    "alarms/main.tf": ALARMS,
    "disks/main.tf": """
variable "volumes" {}
module "design" {
  source  = "../modules/design"
  volumes = var.volumes
}
resource "aws_volume_attachment" "it" {
  for_each    = toset(module.design.names)
  device_name = "/dev/sd${index(module.design.names, each.key)}"
}
""",
    "modules/design/main.tf": """
variable "volumes" {}
output "names" { value = flatten([for group in var.volumes : [for name, size in group : name]]) }
""",
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    audit = audit_of(tmp_path_factory, FILES, "--no-history", "--jobs", "1")
    return audit.objects("SELECT * FROM findings WHERE rule <> 'redundant-id'")


@pytest.fixture(scope="module")
def found(rows):
    return {(r["module_dir"], r["address"]): r for r in rows if r["rule"] != "pinned-index"}


@pytest.mark.parametrize(("module", "shifts"), [("plain", False), ("sorted", True)])
def test_appending_shifts_numbered_names_only_if_the_list_is_sorted(found, module, shifts):
    message = found[f"modules/{module}", "azurerm_mssql_firewall_rule.it"]["message"]
    assert "needlessly updates 2 instances" in message
    assert (APPENDS in message) is shifts


def test_a_block_does_not_borrow_the_updates_of_its_followers(found):
    row = found["gateways", "aws_nat_gateway.it"]
    # The only gateway goes with its subnet, so each route needs its update.
    assert "needlessly" not in row["message"]
    assert "destroys and recreates them" in row["message"]
    assert row["severity"] == "medium"
    assert "in place" in found["gateways", "aws_route_table.it"]["message"]


def test_a_follower_names_the_list_behind_what_it_reads(found):
    assert "positions in var.zones" in found["modules/volumes", "aws_ebs_volume.it"]["message"]
    assert "in var.ranges" in found["modules/volumes", "aws_network_interface.it"]["message"]


def test_the_only_instance_of_a_library_is_medium_if_it_holds_data(found):
    row = found["modules/volumes", "aws_ebs_volume.it"]
    assert (row["severity"], LONE in row["message"]) == ("medium", True)
    assert found["modules/volumes", "aws_network_interface.it"]["severity"] == "low"


@pytest.mark.parametrize(("name", "is_named"), [("ignoring", False), ("heeding", True)])
def test_an_ignored_argument_is_neither_named_nor_pinned(found, name, is_named):
    row = found["modules/servers", f"azurerm_linux_virtual_machine.{name}"]
    assert "zone round-robin from var.zones" in row["message"]
    assert ("network_interface_ids" in row["message"]) is is_named
    assert ("azurerm_network_interface.it" in row["advice"]) is is_named


def test_advice_names_what_indexes_another_block_by_the_keys(found):
    lookup = "aws_route_table_association.it no longer finds its instance of aws_route_table.it"
    assert lookup in found["network", "aws_subnet.private"]["advice"]
    assert "no longer finds" not in found["network", "aws_subnet.public"]["advice"]


def test_keys_that_only_count_a_list_do_not_shift(found):
    assert ("network", "aws_eip.it") not in found
    assert "in var.private" in found["network", "aws_eip.filtered"]["message"]
    assert "in var.private" in found["network", "aws_sqs_queue.indexed"]["message"]


def test_numbered_instances_shift_with_the_list_that_they_read(found):
    row = found["network", "aws_nat_gateway.it"]
    assert "their subnet_id by that number from var.public" in row["message"]
    assert row["advice"].startswith("Keep the keys")
    assert found["network", "aws_route_table.it"]["advice"].startswith(
        "Follow the advice for aws_nat_gateway.it"
    )


def test_the_id_of_a_numbered_instance_shifts_only_if_that_is_replaced(found):
    assert ("network", "aws_vpc_endpoint_route_table_association.it") not in found
    assert "destroys and recreates" in found["network", "aws_route.it"]["message"]


def test_a_keyed_follower_that_holds_nothing_is_below_its_head(found):
    row = found["network", "aws_route_table_association.it"]
    assert "needlessly replaces 3 instances" in row["message"]
    assert APPENDS not in row["message"]
    assert row["severity"] == "medium"
    assert found["network", "aws_subnet.private"]["severity"] == "high"


def test_an_id_that_a_loop_passes_on_replaces_its_reader(found):
    assert "destroys and recreates" in found["network", "aws_network_interface.it"]["message"]


def test_a_fixed_key_pins_the_block_that_is_read_and_not_its_leader(rows):
    (row,) = (r for r in rows if (r["rule"], r["address"]) == ("pinned-index", "output.first"))
    assert row["message"].startswith('This reads aws_route_table_association.it["0"]')


@pytest.mark.parametrize(("module", "named"), [("tail", "var.hosts"), ("head", "local.fixed")])
def test_a_literal_after_a_variable_is_not_the_list_to_point_at(found, module, named):
    assert f"by position from {named} (" in found[module, "aws_iam_user.it"]["message"]


def test_the_other_inputs_of_a_call_that_joins_them_are_named(found):
    message = found["records", "aws_iam_user.it"]["message"]
    assert "by position from var.hosts (records/main.tf:2)" in message
    assert "The positions also depend on var.servers." in message


def test_the_alternative_with_several_elements_is_named(found):
    message = found["modules/schedule", "aws_autoscaling_schedule.it"]["message"]
    assert "a position in local.tables.weekly.up" in message


def test_a_dns_lookup_is_neither_written_out_nor_ignored(found):
    advice = found["lookup", "aws_lb_target_group_attachment.resolved"]["advice"]
    assert advice.startswith("The lookup is there to follow the name")
    assert "ignore_changes" not in advice
    assert "ignore_changes" in found["lookup", "aws_lb_target_group_attachment.found"]["advice"]


def test_slices_that_a_loop_cuts_are_chunks(found):
    advice = found["chunks", "google_compute_security_policy_rule.cut"]["advice"]
    assert "from chunk to chunk" in advice
    assert "The index also decides priority" in advice
    assert "chunk" not in found["chunks", "google_compute_security_policy_rule.picked"]["advice"]


def test_a_field_of_a_document_is_known_as_soon_as_its_list(rows):
    advice = {r["address"]: r["advice"] for r in rows if r["rule"] == "positional-key"}
    assert "after apply" not in advice["aws_cloudwatch_metric_alarm.decoded"]
    assert "known only after apply" in advice["aws_cloudwatch_metric_alarm.renamed"]


def test_a_variable_is_not_said_to_be_set_from_itself(found):
    message = found["disks", "aws_volume_attachment.it"]["message"]
    assert "a position in var.volumes (disks/main.tf:2)." in message
