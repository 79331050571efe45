"""The bounds, kinds and origins that lineage gives an expression."""

from math import inf

import pytest

from pipeline.terraform.lineage.files import line_of
from tests.support.lineage import shape, traced
from tests.support.plans import block, call, resource


@pytest.mark.parametrize(
    ("expression", "low", "high"),
    [
        ("3", 3, 3),
        ('"3"', 3, 3),
        ("var.n", 0, inf),
        ("var.on ? 1 : 0", 0, 1),
        ("true ? 1 : 0", 0, 1),
        ("(var.on ? 1 : 0) * 3 + 1", 1, 4),
        ("2 - (var.on ? 5 : 1)", -3, 1),
        ("min(var.n, 2)", 0, 2),
        ("max(var.n, 2)", 2, inf),
        ("var.n % 3", 0, 2),
        ("(var.on ? -5 : 5) % 3", -2, 2),
        ("(var.on ? -4 : 4) / 2", -2, 2),
        ("ceil(3 / 2)", 1, 2),
        ("floor(-3 / 2)", -2, -1),
        ("ceil(var.n / 2)", 0, inf),
        ("signum(var.n)", 0, 1),
        ("signum(-3)", -1, -1),
        ("length(local.pair)", 2, 2),
        ("length(var.names)", 0, inf),
        ("toset(local.pair)", 1, 2),
        ("concat(local.pair, local.pair)", 2, 4),
        ("[for x in local.pair : x]", 2, 2),
        ("[for x in local.pair : x if var.on]", 0, 2),
        ("setproduct(local.pair, [1, 2, 3])", 0, 6),
        ("flatten([local.pair, [[1], 2]])", 1, 4),
        ("slice(var.names, 0, 1)", 0, 1),
        ("range(3)", 0, 3),
        ("range(var.on ? 5 : 0, 1)", 0, 4),
        ('coalescelist(slice(local.pair, 0, 0), [""])', 0, 1),
        ('formatlist("%s", "a")', 1, 1),
        ('zipmap(["a", "a"], [1, 2])', 1, 2),
        ('{ (var.secret) = 1, "s" = 2 }', 1, 2),
    ],
)
def test_bounds(expression, low, high):
    found = shape(expression)
    assert (found.low, found.high) == (low, high)


@pytest.mark.parametrize(
    ("expression", "growable"),
    [
        ('["a"]', True),
        ("var.on ? local.pair : []", True),
        ('var.on ? ["a"] : []', False),
        ("slice(local.pair, 0, 1)", False),
        ("var.on ? 1 : 0", False),
    ],
)
def test_whether_adding_an_element_would_lift_the_bound(expression, growable):
    assert shape(expression).growable is growable


@pytest.mark.parametrize(
    ("expression", "kind", "exact"),
    [
        ("var.names", "list", True),
        ("toset(var.names)", "set", True),
        ("keys(var.tags)", "list", True),
        ("{ for x in var.names : x => x }", "map", True),
        ("var.users[*].name", "list", True),
        ("var.users[0].name", "string", True),
        ("var.n > 1", "bool", True),
        ("var.untyped", "list", False),
        ("var.on ? toset(var.names) : []", "set", False),
        ('var.on ? 1 : "2"', "string", False),
    ],
)
def test_kinds(expression, kind, exact):
    found = shape(expression)
    assert (found.kind, found.exact) == (kind, exact)


def origins(found):
    return [(at.kind, at.name, at.path, line_of(at), via) for at, via in found.routes()]


def test_a_list_is_traced_through_locals_and_functions_to_where_it_is_written():
    text = block("locals", 'a = ["x"]; b = ["y"]; both = sort(concat(local.a, local.b))')
    found = traced(text + resource("x", "for_each = toset(local.both)"))["terraform_data.x"]
    assert origins(found.shape) == [
        ("literal", "local.a", "main.tf", 2, ("local.both", "local.a")),
        ("literal", "local.b", "main.tf", 3, ("local.both", "local.b")),
    ]


def test_a_variable_is_traced_to_every_caller():
    files = {
        "main.tf": call("one", 'names = ["a"]') + call("two", 'names = ["b"]'),
        "m/main.tf": block('variable "names"') + resource("x", "for_each = toset(var.names)"),
    }
    assert origins(traced(files)["terraform_data.x"].shape) == [
        ("input", "var.names", "m/main.tf", 1, ("var.names",)),
        ("literal", "module.one.names", "main.tf", 3, ("var.names", "module.one.names")),
        ("literal", "module.two.names", "main.tf", 7, ("var.names", "module.two.names")),
    ]


def test_an_output_carries_only_the_arguments_of_its_own_call():
    files = {
        "main.tf": call("one", 'names = ["a"]')
        + call("two", 'names = ["b"]')
        + resource("x", "for_each = toset(module.two.names)"),
        "m/main.tf": block('variable "names"') + block('output "names"', "value = var.names"),
    }
    found = traced(files)["terraform_data.x"].shape
    assert [name for _, name, *_ in origins(found)] == ["var.names", "module.two.names"]


def test_a_list_in_a_data_file_is_traced_to_its_line():
    files = {
        "main.tf": resource("x", 'for_each = yamldecode(file("${path.module}/a.yaml")).names'),
        "a.yaml": "other: 1\nnames:\n- a\n- b\n",
    }
    found = traced(files)["terraform_data.x"].shape
    assert origins(found) == [("file", "a.yaml.names", "a.yaml", 2, ())]
    assert (found.kind, found.low, found.high) == ("list", 2, 2)
