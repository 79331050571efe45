"""A follower that reads only what no shift changes has no finding."""

import pytest

from tests.support.cli import audit_of

POOL = """
variable "size" { type = number }
variable "numbered" { type = bool }
variable "addresses" { type = list(string) }
variable "labels" { type = list(string) }
variable "roles" { type = map(string) }
locals {
  names = {
    for role, stem in var.roles : role => (
      var.numbered ? [for n in range(var.size) : "${stem}${n}"] : %(single)s
    )
  }
}
resource "azurerm_network_interface" "pool" {
  count = var.size
  name  = element(local.names["web"], count.index)
  ip_configuration {
    name               = %(name)s
    private_ip_address = var.addresses[count.index]
  }
}
resource "azurerm_network_interface_backend_address_pool_association" "it" {
  count                 = var.size
  network_interface_id  = azurerm_network_interface.pool[count.index].id
  ip_configuration_name = azurerm_network_interface.pool[count.index].ip_configuration[0].%(read)s
}
"""
STEADY = {"single": "[stem]", "name": '"main"', "read": "name"}
CASES = {
    "steady": {},
    "numbered": {"name": 'element(local.names["ip"], count.index)'},
    "listed": {"name": "var.labels[count.index]"},
    "shifted": {"read": "private_ip_address"},
    "unwritten": {"read": "primary"},
    "replaced": {"single": "var.labels"},
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    files = {f"{name}/main.tf": POOL % (STEADY | case) for name, case in CASES.items()}
    rows = audit_of(tmp_path_factory, files).objects("FROM findings WHERE rule = 'index-drift'")
    return {(row["module_dir"], row["address"].partition(".")[2]) for row in rows}


@pytest.mark.parametrize("name", CASES)
def test_the_follower_is_reported_only_if_what_it_reads_may_shift(found, name):
    assert (name, "pool") in found
    assert ((name, "it") in found) == (name not in ("steady", "numbered"))
