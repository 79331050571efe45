"""Advice quotes the `for_each` that the fixer checked, and promises no more than a count shows."""

import pytest

from tests.support.cli import audit_of

FILES = {
    "filtered/main.tf": """
variable "on" { default = true }
variable "names" { default = ["a", "b", ""] }
locals { size = length(compact(var.names)) }
resource "aws_sqs_queue" "it" {
  count = var.on ? local.size : 0
  name  = var.names[count.index]
}
provider "aws" {}
""",
    "unchecked/main.tf": """
data "external" "all" { program = ["list"] }
locals { names = split(",", data.external.all.result.names) }
resource "aws_sqs_queue" "it" {
  count = length(compact(local.names))
  name  = local.names[count.index]
}
""",
    "overridden/main.tf": """
variable "size" { default = 1 }
variable "names" { default = [] }
resource "aws_sqs_queue" "it" {
  count = var.size
  name  = length(var.names) > count.index ? var.names[count.index] : "queue-${count.index}"
}
""",
    "grants/main.tf": """
variable "grants" { default = [] }
module "it" {
  for_each             = { for at, grant in var.grants : at => grant }
  source               = "../grant"
  role_definition_name = each.value.role_definition_name
  principal_id         = each.value.principal_id
}
""",
    "grant/main.tf": """
variable "role_definition_name" {}
variable "principal_id" {}
resource "azurerm_role_assignment" "it" {
  scope                = "scope"
  role_definition_name = var.role_definition_name
  principal_id         = var.principal_id
}
""",
    "pair/main.tf": """
variable "site" { default = "shop" }
locals { hosts = [lower("${var.site}-eu"), lower("${var.site}-eu.admin")] }
resource "aws_sqs_queue" "it" {
  count = length(local.hosts)
  name  = local.hosts[count.index]
}
""",
    "two/main.tf": """
variable "site" { default = "shop" }
locals { names = ["${var.site}-in", "${var.site}-out"] }
resource "aws_sqs_queue" "it" {
  count = length(local.names)
  name  = local.names[count.index]
}
""",
    "ranges/main.tf": """
locals { names = ["web", "app", "db"] }
resource "azurerm_subnet" "it" {
  for_each         = { for at, name in local.names : name => at }
  name             = each.key
  address_prefixes = [cidrsubnet("10.0.0.0/16", 8, each.value)]
}
""",
    "listed/main.tf": """
data "aws_route_tables" "all" {}
resource "aws_route" "it" {
  for_each       = data.aws_route_tables.all.ids
  route_table_id = each.value
}
""",
    "site/main.tf": """
module "logs" { source = "../bucket" }
module "pages" {
  source = "../bucket"
  target = module.logs.name
}
provider "aws" {}
""",
    "bucket/main.tf": """
variable "target" { default = "" }
resource "aws_s3_bucket" "it" { bucket = "b" }
resource "aws_s3_bucket_logging" "it" {
  count         = var.target == "" ? 0 : 1
  bucket        = aws_s3_bucket.it.id
  target_bucket = var.target
}
output "name" { value = aws_s3_bucket.it.id }
""",
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return audit_of(tmp_path_factory, FILES).objects("SELECT * FROM findings")


def only(found, folder):
    [finding] = [each for each in found if each["module_dir"] == folder]
    return finding


def test_the_expression_of_the_fix_keeps_the_filter_and_the_gate(found):
    assert (
        "for_each = toset(var.on ? compact(var.names) : [])." in only(found, "filtered")["advice"]
    )


def test_without_a_fix_the_counted_list_is_named_and_nothing_is_quoted(found):
    advice = only(found, "unchecked")["advice"]
    assert "compact(local.names)" in advice
    assert "for_each =" not in advice


def test_a_list_that_does_not_set_the_count_gives_no_keys(found):
    advice = only(found, "overridden")["advice"]
    assert "a map from name to what each has today" in advice
    assert "var.names" not in advice


def test_a_role_is_no_key_without_its_principal(found):
    advice = only(found, "grants")["advice"]
    assert "role_definition_name" not in advice
    assert "a unique name for each element that it loops over" in advice


def test_a_name_and_a_host_under_it_are_a_fixed_choice(found):
    assert "fixed choice" in only(found, "pair")["message"]
    assert "fixed choice" not in only(found, "two")["message"]


def test_changing_the_range_of_a_subnet_is_no_minor_update(found):
    assert only(found, "ranges")["severity"] == "medium"


def test_a_list_from_a_data_source_names_the_provider_version(found):
    finding = only(found, "listed")
    assert "is a list in aws " in finding["message"]
    assert finding["advice"].startswith("Wrap it in toset()")


def test_an_own_read_of_id_is_not_blamed_for_what_a_caller_passes(found):
    assert {each["severity"] for each in found if each["rule"] == "redundant-id"} == {"info"}
