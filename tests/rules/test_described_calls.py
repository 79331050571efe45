"""Of several calls of a module, a finding describes one in which the block has instances."""

import pytest

from tests.support.cli import audit_of
from tests.support.plans import block, call

GATED = "var.on ? length(var.ids) : 0"
WRITTEN = 'ids = ["a", "b", "c"]'
LOOKED_UP = "data.aws_instances.d.ids"
ROOT = block('data "aws_instances" "d"') + block('variable "off"', "default = false")
WRAPPER = block('variable "all"') + call("inner", "ids = var.all", "../m")
SERVERS = block("locals", 'images = ["a", "b", "c"]') + block(
    'resource "aws_instance" "s"', "count = length(local.images); ami = local.images[count.index]"
)


def case(first, second="", count=GATED):
    """The first call passes a written list, and the second one that is looked up."""
    attached = f"count = {count}; target_id = var.ids[count.index]"
    return ROOT + first + call("second", f"{second}; ids = {LOOKED_UP}"), (
        block('variable "on"', "default = true")
        + block('variable "ids"', "type = list(string)")
        + block('resource "aws_lb_target_group_attachment" "x"', attached)
    )


IDLE = {
    "constant": case(call("first", f"on = false; {WRITTEN}")),
    "variable": case(call("first", f"on = var.off; {WRITTEN}")),
    "no_call": case(call("first", f"count = 0; {WRITTEN}")),
    "no_keys": case(call("first", f"for_each = {{}}; {WRITTEN}")),
    "zero": case(call("first", f"on = 0; {WRITTEN}"), "on = 2", count="var.on"),
    "leader": case(SERVERS + call("first", "on = var.off; ids = aws_instance.s[*].id")),
    "outer": case(call("first", 'count = 0; all = ["a", "b", "c"]', "./wrapper")),
}
SHARED = block("locals", 'ids = ["a", "b", "c"]') + call("off", "on = var.off; ids = local.ids")
LIVE = {
    "both": case(call("first", WRITTEN)),
    "shared": case(SHARED + call("first", "ids = local.ids")),
    "neither": case(call("first", f"on = var.off; {WRITTEN}"), "on = var.off"),
}


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    files = {"outer/wrapper/main.tf": WRAPPER}
    for name, (root, module) in (IDLE | LIVE).items():
        files |= {f"{name}/main.tf": root, f"{name}/m/main.tf": module}
    audit = audit_of(tmp_path_factory, files, "--no-history", "--jobs", "1")
    rows = audit.objects("FROM findings WHERE rule = 'index-drift' AND address LIKE '%.x'")
    return {row["module_dir"].removesuffix("/m"): row for row in rows}


@pytest.mark.parametrize("name", IDLE)
def test_a_call_without_instances_is_passed_over(described, name):
    assert described[name]["collection"] == LOOKED_UP
    assert "module.first" not in described[name]["message"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("both", "the ids argument of module.first"),
        ("shared", "local.ids"),
        ("neither", "it has no instances to shift"),
    ],
)
def test_a_list_that_reaches_instances_keeps_its_place(described, name, words):
    assert words in described[name]["message"]
