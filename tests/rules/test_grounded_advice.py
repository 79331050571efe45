"""Advice asks only for names that can be written, and says only what the source shows."""

import pytest

from tests.support.cli import audit_of

LETTERED = """
variable "size" { type = number }
resource "aws_db_instance" "lettered" {
  count      = var.size
  identifier = "db-${element(["a", "b", "c"], count.index)}"
}
resource "aws_db_instance" "numbered" {
  count      = var.size
  identifier = "db-${element(["01", "02", "03"], count.index)}"
}
resource "aws_db_instance" "chosen" {
  count      = var.size
  identifier = "db-${element(["a", "c", "d"], count.index)}"
}
resource "aws_db_instance" "placed" {
  count             = var.size
  availability_zone = "eu-west-1${element(["a", "b", "c"], count.index)}"
}
"""
QUEUES = """
variable "names" { default = [] }
resource "aws_sqs_queue" "it" {
  count = length(var.names)
  name  = var.names[count.index]
}
"""
CALL = 'module "it" {\n  source = "%s"\n  names = %s\n}\n'
DISCOVERED = """
variable "network" { type = string }
variable "tables" { default = [] }
data "aws_route_tables" "all" { vpc_id = var.network }
locals {
  tables = concat(data.aws_route_tables.all.ids, var.tables)
  routes = [for table in local.tables : { table = table }]
}
resource "aws_route" "it" {
  count                  = length(local.routes)
  route_table_id         = local.routes[count.index].table
  destination_cidr_block = "10.0.0.0/8"
}
"""
DISCOVERED_CALL = """
resource "aws_vpc" "it" {}
module "it" {
  source  = "../../modules/discovered"
  network = aws_vpc.it.id
  tables  = [aws_vpc.it.main_route_table_id]
}
"""
RULES = """
variable "rules" { type = list(map(string)) }
resource "aws_security_group_rule" "it" {
  count                    = length(var.rules)
  from_port                = var.rules[count.index].port
  source_security_group_id = var.rules[count.index].peer
}
"""
RULES_CALL = """
variable "peers" { type = list(string) }
module "it" {
  source = "../rules"
  rules  = flatten([for id in var.peers : [{ port = 22, peer = id }, { port = 25, peer = id }]])
}
"""
GUARDED = """
variable "arns" { type = list(string) }
resource "aws_wafv2_web_acl_association" "it" {
  count        = length(var.arns)
  resource_arn = var.arns[count.index]
}
"""
PROVIDER = 'provider "aws" {}\n'
PINNED = """
resource "aws_ssm_parameter" "paired" {
  name  = var.names[1]
  value = aws_sqs_queue.it[1].arn
}
resource "aws_ssm_parameter" "alone" {
  name  = "queue"
  value = aws_sqs_queue.it[1].arn
}
"""
LOOKED_UP = """
variable "users" { default = [{ name = "ada" }, { name = "bo" }] }
resource "aws_s3_bucket" "home" { for_each = toset(["ada", "bo"]) }
resource "aws_s3_bucket_policy" "it" {
  for_each = { for i, user in var.users : i => user }
  bucket   = aws_s3_bucket.home[each.value.name].id
}
"""
FILES = {
    "lettered/main.tf": LETTERED,
    "modules/one/main.tf": QUEUES,
    "modules/one_caller/main.tf": CALL % ("../one", '["in"]'),
    "examples/whole/main.tf": 'module "it" { source = "../../modules/one_caller" }\n',
    "examples/one/main.tf": CALL % ("../../modules/one", '["in", "out", "dead"]'),
    "modules/shown/main.tf": QUEUES,
    "examples/shown/main.tf": CALL % ("../../modules/shown", '["in", "out", "dead"]'),
    "modules/discovered/main.tf": DISCOVERED,
    "examples/discovered/main.tf": DISCOVERED_CALL,
    "modules/rules/main.tf": RULES,
    "modules/rules_caller/main.tf": RULES_CALL,
    "applied/main.tf": PROVIDER + GUARDED,
    "modules/guarded/main.tf": GUARDED,
    "called/main.tf": PROVIDER + GUARDED,
    "caller/main.tf": 'module "it" {\n  source = "../called"\n  arns = module.far.arns\n}\n'
    + 'module "far" { source = "acme/far/aws" }\n',
    "pinned/main.tf": QUEUES.replace("[]", '["in", "out", "dead"]') + PINNED,
    "looked_up/main.tf": LOOKED_UP,
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects("""
        SELECT * FROM findings WHERE rule IN ('index-drift', 'positional-key', 'pinned-index')
    """)
    return {(row["module_dir"], row["address"].partition(".")[2]): row for row in rows}


def test_a_list_that_spells_the_index_in_a_name_is_no_hazard(found):
    assert {name for folder, name in found if folder == "lettered"} == {"chosen", "placed"}


def test_a_real_call_with_one_element_overrules_an_example(found):
    called, shown = found["modules/one", "it"], found["modules/shown", "it"]
    assert (called["severity"], shown["severity"]) == ("low", "high")
    assert "Outside examples the list has at most one element" in called["message"]
    assert "Outside examples" not in shown["message"]


def test_what_a_data_source_lists_needs_no_written_names(found):
    advice = found["modules/discovered", "it"]["advice"]
    assert "Make that name from values that are always set" in advice
    assert "passed in var.tables needs a written name" in advice


def test_generated_elements_are_named_after_what_they_are_made_from(found):
    advice = found["modules/rules", "it"]["advice"]
    assert "A for expression makes elements at modules/rules_caller/main.tf:5." in advice


def test_the_variable_of_a_root_module_is_known_at_plan_time(found):
    assert found["applied", "it"]["advice"].startswith("Use for_each keyed by the element")
    for folder in ("modules/guarded", "called"):
        assert "may be known only after apply" in found[folder, "it"]["advice"]


def test_a_fixed_index_into_the_list_goes_with_the_reference(found):
    assert "also reads var.names by a fixed index" in found["pinned", "paired"]["advice"]
    assert "also reads" not in found["pinned", "alone"]["advice"]


def test_a_field_that_only_looks_a_value_up_does_not_set_it(found):
    assert "keyed by the element's name, and add" in found["looked_up", "it"]["advice"]
