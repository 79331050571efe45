"""Findings that a maintainer would dispute: false alarms, and causes or advice that mislead."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files

TABLES = """
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "%s" }
  }
}
data "aws_route_tables" "all" {}
resource "aws_route" "out" {
  for_each       = data.aws_route_tables.all.ids
  route_table_id = each.key
}
"""
LEGACY = """
resource "aws_instance" "web" { count = 2 }
resource "aws_eip" "web" { count = "${aws_instance.web.count}" }
resource "aws_eip" "listed" { count = "${aws_instance.web.*.id}" }
"""
ZONES = """
data "aws_availability_zones" "all" {}
resource "aws_route_table_association" "app" {
  count     = 3
  subnet_id = aws_subnet.app[count.index].id
}
resource "aws_instance" "app" {
  count     = 5
  subnet_id = element(aws_subnet.app[*].id, count.index)
}
resource "aws_lb_target_group_attachment" "app" {
  count     = 5
  target_id = aws_instance.app[count.index].id
}
resource "aws_subnet" "app" {
  count             = 3
  availability_zone = data.aws_availability_zones.all.names[count.index]
}
"""
POLICIES = """
variable "grants" { type = list(list(string)) }
data "aws_iam_policy_document" "grant" {
  count = length(var.grants)
  statement { actions = var.grants[count.index] }
}
resource "aws_iam_policy" "grant" {
  count  = 1 * length(var.grants)
  name   = "grant-${count.index}"
  policy = data.aws_iam_policy_document.grant[count.index].json
}
resource "aws_iam_role_policy_attachment" "grant" {
  count      = length(var.grants)
  role       = "app"
  policy_arn = aws_iam_policy.grant[count.index].arn
}
"""
SECRETS = """
locals { names = ["a", "b", "c"] }
resource "azurerm_key_vault_secret" "copied" {
  count = length(local.names)
  name  = local.names[count.index]
  value = "for ${local.names[count.index]}"
}
resource "azurerm_key_vault_secret" "filled_by_hand" {
  count = length(local.names)
  name  = local.names[count.index]
  value = "placeholder"
}
data "aws_ssm_parameter" "readers" { name = "readers" }
locals { readers = split(",", data.aws_ssm_parameter.readers.value) }
resource "aws_sns_topic_subscription" "reader" {
  count    = length(local.readers)
  endpoint = local.readers[count.index]
}
resource "azurerm_network_security_rule" "allow" {
  for_each = { for i, name in local.names : name => i }
  name     = "allow-${each.value}"
  priority = 100 + each.value
}
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """The findings above `info` on a block of a module."""
    folder = tmp_path_factory.mktemp("disputed")
    modules = {
        "old": TABLES % "~> 3.0",
        "new": TABLES % ">= 4.0",
        "legacy": LEGACY,
        "zones": ZONES,
        "policies": POLICIES,
        "secrets": SECRETS,
    }
    write_files(folder / "repo", {f"{name}/main.tf": text for name, text in modules.items()})
    audit = Audit(folder)
    audit.run(folder / "repo", "--no-history", "--jobs", "1")
    rows = audit.objects("SELECT * FROM findings WHERE severity <> 'info'")
    return lambda *place: [row for row in rows if (row["module_dir"], row["address"]) == place]


def test_a_list_of_the_catalogue_may_be_a_set_in_an_older_provider(found):
    assert found("old", "aws_route.out") == []
    assert [row["rule"] for row in found("new", "aws_route.out")] == ["invalid-repetition"]


def test_a_resource_had_a_count_attribute_in_terraform_0_11(found):
    assert found("legacy", "aws_eip.web") == []
    assert [row["rule"] for row in found("legacy", "aws_eip.listed")] == ["invalid-repetition"]


@pytest.mark.parametrize("address", ["aws_subnet.app", "aws_route_table_association.app"])
def test_a_plain_index_is_not_called_round_robin(found, address):
    (row,) = found("zones", address)
    assert "round-robin" not in row["message"]


def test_a_pool_in_the_subnets_of_another_names_them_and_agrees_with_their_advice(found):
    (row,) = found("zones", "aws_instance.app")
    assert row["message"].startswith(
        "Instances are assigned their subnet_id round-robin from aws_subnet.app, which depends on "
        "positions in data.aws_availability_zones.all.names"
    )
    assert row["advice"].startswith("Pin the assignment in aws_subnet.app.")


def test_a_follower_is_sent_to_the_pool_that_reads_the_list(found):
    (row,) = found("zones", "aws_lb_target_group_attachment.app")
    assert row["advice"] == "Pin the assignment in aws_subnet.app; nothing needs to change here."


def test_nothing_is_passed_on_within_one_module(found):
    (row,) = found("policies", "aws_iam_policy.grant")
    assert "use for_each = data.aws_iam_policy_document.grant here" in row["advice"]


def test_an_update_keeps_the_arn_whatever_the_updated_block_follows(found):
    assert found("policies", "aws_iam_role_policy_attachment.grant") == []


def test_data_that_the_configuration_writes_is_not_lost(found):
    (copied,) = found("secrets", "azurerm_key_vault_secret.copied")
    (filled,) = found("secrets", "azurerm_key_vault_secret.filled_by_hand")
    assert ("losing the data" in copied["message"], copied["severity"]) == (False, "medium")
    assert ("losing the data" in filled["message"], filled["severity"]) == (True, "high")


def test_needless_changes_come_on_top_of_what_the_removal_destroys(found):
    (row,) = found("secrets", "azurerm_key_vault_secret.copied")
    assert row["message"].endswith(
        "replaces 2 instances (azurerm_key_vault_secret), on top of the 1 that it has to destroy."
    )


def test_a_sensitive_list_from_a_data_source_stays_where_it_is(found):
    (row,) = found("secrets", "aws_sns_topic_subscription.reader")
    assert "pass it through nonsensitive(), use for_each keyed by the element," in row["advice"]


def test_several_values_are_plural(found):
    (row,) = found("secrets", "azurerm_network_security_rule.allow")
    assert "the values of name and priority depend on a position" in row["message"]
