"""The few elements that are tried, against removing each from the source and planning it all."""

import json
import random

import pytest

from pipeline.analysis.blast_radius import baseline
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.roots.environments import environments
from pipeline.terraform.states.inferred import InferredState
from tests.support.impacts import USERS, figures, impact, impacts, totals, tree_of

NAMES = ["mo", "zoe", "bo", "ada", "kit", "cy", "ed", "di"]
FOLLOWERS = """
resource "terraform_data" "key" {
  count = length(terraform_data.user)
  input = terraform_data.user[count.index].id
}
resource "terraform_data" "roster" {
  input = terraform_data.user[*].id
}
"""


def counted(expression):
    return f"locals {{\n all = {expression}\n}}\n{USERS}{FOLLOWERS}"


def keyed(for_each, value):
    block = f"for_each = {for_each}\n triggers_replace = {value}"
    return f'resource "terraform_data" "user" {{\n{block}\n}}'


# Each with whether an element added at the end can shift others.
SHAPES = {
    "plain": (counted("local.names"), False),
    "reversed": (counted("reverse(local.names)"), True),
    "sorted": (counted("sort(local.names)"), True),
    "set": (counted("tolist(toset(local.names))"), True),
    "keys": (counted("keys({ for n in local.names : n => 1 })"), True),
    "filtered": (counted("[for n in local.names : n if length(n) == 3]"), False),
    "decorated": (counted('[for n in local.names : "${upper(n)}-x" if length(n) == 3]'), False),
    "hashed": (counted("[for n in local.names : md5(n)]"), False),
    "before others": (counted('concat(local.names, split(":", "p:q"))'), True),
    "after others": (counted('concat(split(":", "p:q"), local.names)'), False),
    "outer of a product": (counted("setproduct(local.names, range(2))"), False),
    "inner of a product": (counted("setproduct(range(2), local.names)"), True),
    "flattened": (
        counted("flatten([for n in local.names : [for i in range(length(n) - 1) : [n, i]]])"),
        False,
    ),
    "objects": (counted('[for n in local.names : { name = n, role = "read" }]'), False),
    "keyed by position": (keyed("{ for i, n in local.names : i => n }", "each.value"), False),
    "position in the key": (
        keyed('{ for i, n in local.names : "${n}-${i}" => n }', "each.value"),
        False,
    ),
    "value from position": (keyed("toset(local.names)", "index(local.names, each.key)"), False),
    "value from sorted position": (
        keyed("toset(local.names)", "index(sort(local.names), each.key)"),
        True,
    ),
}


def source(shape, names):
    return f"locals {{\n names = {json.dumps(names)}\n}}\n{shape}"


def planned(before, after):
    old, new = Loader(tree_of(before)), Loader(tree_of(after))
    state = InferredState(old, environments(old, ".")[0], Catalogue())
    plan = Prediction(state, new, environments(new, ".")[0], Catalogue()).plan()
    return totals(change.action.value for change in plan.changes)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", SHAPES)
def test_no_other_removal_is_worse(shape, seed):
    text, append_shifts = SHAPES[shape]
    names = random.Random(seed).sample(NAMES, len(NAMES))
    before = source(text, names)
    plans = {n: planned(before, source(text, [m for m in names if m != n])) for n in names}

    (row,) = [
        each
        for each in impacts(before, "terraform_data.user")
        if each["collection"] == "local.names"
    ]

    assert figures(row) == plans[row["removed_element"]]
    assert row["replaced"] == max(replaced for _, replaced, _ in plans.values())
    assert row["append_shifts"] is append_shifts


@pytest.mark.parametrize(("count", "append_shifts"), [(2, False), (3, False), (4, True), (8, True)])
def test_a_spread_has_to_move_only_the_instances_that_used_the_element(count, append_shifts):
    zones = ["a", "b", "c"]
    text = f"""resource "terraform_data" "user" {{
      count            = {count}
      triggers_replace = element(local.names, count.index)
    }}"""
    needless = {
        gone: sum(
            zones[i % 3] not in (gone, [z for z in zones if z != gone][i % 2]) for i in range(count)
        )
        for gone in zones
    }

    row = impact(source(text, zones))

    assert row["replaced"] - row["keyed_replaced"] == max(needless.values())
    assert needless[row["removed_element"]] == max(needless.values())
    assert figures(row, "destroyed", "append_shifts") == (0, append_shifts)


@pytest.mark.parametrize("shape", ["plain", "inner of a product", "value from position", "hashed"])
def test_a_longer_list_takes_no_more_predictions(shape, monkeypatch):
    plans = []
    real = baseline.WhatIfPlan
    monkeypatch.setattr(baseline, "WhatIfPlan", lambda *given: plans.append(1) or real(*given))

    row = impact(source(SHAPES[shape][0], [f"n{i:03}" for i in range(120)]))

    assert row["replaced"] >= 119
    assert len(plans) <= 5


def test_environments_that_differ_in_other_inputs_share_one_prediction(monkeypatch):
    baselines = []
    real = baseline.prior_state
    monkeypatch.setattr(baseline, "prior_state", lambda *given: baselines.append(1) or real(*given))
    files = {
        "main.tf": 'variable "names" { default = ["a", "b", "c"] }\nvariable "tier" {}\n'
        + counted("var.names"),
        "dev.tfvars": 'tier = "small"',
        "test.tfvars": 'tier = "medium"',
        "prod.tfvars": 'tier = "large"\nnames = ["x", "y", "z"]',
    }

    rows = impacts(files, "terraform_data.user")

    assert {row["environment"]: row["removed_element"] for row in rows} == {
        "dev": "a",
        "prod": "x",
        "test": "a",
    }
    assert len(baselines) == 2
