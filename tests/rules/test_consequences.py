"""What a finding says that Terraform does to the instances that shift."""

import pytest

from tests.support.cli import audit_of

BLOCKS = """
variable "items" { type = list(any) }
resource "aws_cognito_user_pool_client" "it" {
  count           = length(var.items)
  name            = var.items[count.index].name
  generate_secret = var.items[count.index].confidential
  token_validity_units { id_token = var.items[count.index].unit }
}
resource "azurerm_managed_disk" "it" {
  count                = length(var.items)
  name                 = "disk-${count.index}"
  disk_iops_read_write = var.items[count.index].iops
}
resource "aws_cloudwatch_metric_alarm" "it" {
  count      = length(var.items)
  alarm_name = "alarm-${count.index}"
  threshold  = var.items[count.index].limit
}
"""
LAST = "a removal destroys the last instance, whichever element was removed"


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    audit = audit_of(tmp_path_factory, {"main.tf": BLOCKS})
    return dict(audit.rows("SELECT address, message FROM findings WHERE rule = 'index-drift'"))


def test_a_nested_block_that_only_updates_leaves_a_replacement_conditional(messages):
    said = "if that changes their generate_secret. Otherwise it updates each in place"

    assert said in messages["aws_cognito_user_pool_client.it"]


def test_data_that_is_only_updated_still_loses_its_last_instance(messages):
    assert f"in place with another's settings, and {LAST}." in messages["azurerm_managed_disk.it"]
    assert LAST not in messages["aws_cloudwatch_metric_alarm.it"]
