"""Each expected value is what Terraform 0.11.14 gives."""

import pytest

from pipeline.terraform.values.model import Unknown
from tests.support.plans import evaluation

MODULE = """
variable "on" { default = true }
variable "seven" { default = 7 }
variable "names" { default = ["a", "b"] }
resource "acme_pool" "one" {
  count = "${var.on}"
  size  = 3
}
resource "acme_pool" "two" {
  count = 2
  size  = 3
}
locals {
  joined = ["${var.names}", "c"]
  v      = "${%s}"
}
"""


def value(text, more=""):
    return evaluation(MODULE % text + more).root.local("v")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("var.on == 1", True),
        ("var.on != 0", True),
        ('var.seven == "7"', True),
        ("var.on * 2", 2),
        ("var.seven / 2", 3),
        ("-7 / 2", -3),
        ("ceil(7 / 2)", 3),
        ("ceil(7 * 1.0 / 2)", 4),
        ("max(7, 1) / 2", 3.5),
        ("acme_pool.one.size", 3),
        ("acme_pool.two.count", 2),
        ("length(local.joined)", 3),
    ],
)
def test_a_module_in_the_old_syntax_has_the_old_meaning(text, expected):
    assert value(text) == expected


def test_several_instances_still_need_an_index():
    assert isinstance(value("acme_pool.two.size"), Unknown)


@pytest.mark.parametrize(
    "later",
    [
        'output "bare" { value = var.on }',
        'terraform { required_version = ">= 0.12" }',
        'resource "acme_user" "each" { for_each = "${toset(var.names)}" }',
    ],
)
def test_any_sign_of_a_later_terraform_brings_its_rules(later):
    assert value("var.seven / 2", later) == 3.5
    assert value("var.on == 1", later) is False


def test_a_later_caller_decides_for_an_old_module():
    root = 'module "old" {\n  source = "./old"\n  seven = 3 + 4\n}\nlocals { v = module.old.v }'
    old = MODULE % "var.seven / 2" + 'output "v" { value = "${local.v}" }'
    assert evaluation({"main.tf": root, "old/main.tf": old}).root.local("v") == 3.5
