"""What stops a repetition from being planned, and how it depends on positions in lists."""

import pytest

from tests.support.lineage import DECLARATIONS, repetition, traced
from tests.support.plans import block, call, resource

COUNTED = "count = length(var.names); input = "
DRIVER = ("driver", "var.names", "", None, None)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("for_each = toset([terraform_data.made.id])", {("after_apply", "id")}),
        ("for_each = { (terraform_data.made.id) = 1 }", {("after_apply", "id")}),
        ("for_each = { a = terraform_data.made.id }", set()),
        ("count = length([terraform_data.made.id])", set()),
        ('count = terraform_data.made.id == "" ? 0 : 1', {("after_apply", "id")}),
        ("for_each = toset([uuid()])", {("impure", "uuid")}),
        ("for_each = toset([var.secret])", {("sensitive", "var.secret")}),
        ("for_each = toset([nonsensitive(var.secret)])", set()),
        ("count = length(local.lost)", {("gap", "local.lost is not declared")}),
    ],
)
def test_marks_that_reach_the_keys(body, expected):
    assert {(taint.kind, taint.subject) for taint in repetition(body).taints} == expected


def test_a_local_that_refers_to_itself_is_a_gap():
    found = repetition("count = local.a", block("locals", "a = local.b; b = local.a"))
    assert [(taint.kind, taint.subject) for taint in found.taints] == [
        ("gap", "it refers to itself")
    ]


def dependences(found):
    return {
        (each.role, each.source.routes()[0].origin.name, each.how, each.argument, each.path)
        for each in found.dependences
    }


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("count = var.on ? 1 : 0", set()),
        (COUNTED + "count.index", {DRIVER}),
        (COUNTED + "var.names[0]", {DRIVER}),
        (COUNTED + "var.names[count.index]", {DRIVER, ("pick", "var.names", "index", "input", ())}),
        (
            COUNTED + "element(var.zones, count.index)",
            {DRIVER, ("pick", "var.zones", "wrapped", "input", ())},
        ),
        (
            COUNTED + "var.zones[count.index % 2]",
            {DRIVER, ("pick", "var.zones", "wrapped", "input", ())},
        ),
        (
            COUNTED + "var.users[count.index].role",
            {DRIVER, ("pick", "var.users", "index", "input", ("role",))},
        ),
        ("for_each = toset(var.names); input = each.value", {DRIVER}),
        (
            "for_each = { for i, name in var.names : i => name }",
            {DRIVER, ("key", "var.names", "index", None, None)},
        ),
        (
            "for_each = { for i, name in var.names : name => i }; input = each.value",
            {DRIVER, ("value", "var.names", "index", "input", None)},
        ),
        (
            "for_each = { for i, n in var.names : n => var.zones[i] }; input = each.value",
            {DRIVER, ("value", "var.names", "paired", "input", None)},
        ),
    ],
)
def test_dependences(body, expected):
    assert dependences(repetition(body)) == expected


def test_an_index_handed_to_a_module_is_followed_to_the_list_that_it_selects_from():
    files = {
        "main.tf": call("m", "count = 2; at = count.index"),
        "m/main.tf": block('variable "at"')
        + block("locals", 'zones = ["x", "y"]')
        + resource("x", "input = local.zones[var.at]"),
    }
    assert dependences(traced(files)["module.m"]) == {("pick", "local.zones", "index", None, ())}


def test_a_dynamic_block_that_hides_an_outer_iterator_names_the_fields_it_cannot_reach():
    inner = block('dynamic "rule"', "for_each = [{ port = 1 }]; content { a = rule.value.role }")
    outer = block('dynamic "rule"', "for_each = var.users; " + block("content", inner))
    found = traced(DECLARATIONS + resource("x", outer))
    assert found["rule"].shadows is None
    assert (found["rule.rule"].shadows, found["rule.rule"].hidden_fields) == ("rule", ("role",))
