"""Plans that Terraform 1.15.5 refuses, and similar ones that it makes."""

from pathlib import Path

import pytest

from pipeline.analysis.affected_roots import diff_projects
from pipeline.sources.folder import FolderTree
from tests.support.plans import block, call, moved, prediction, resource
from tests.support.projects import project_of

CASES = sorted((Path(__file__).parents[2] / "cases" / "refused").iterdir())
A, B, C = (f"terraform_data.{name}" for name in "abc")
NEW = resource("new", 'input = tolist(["a", "b"])')


def errors(main, child=""):
    return prediction("", {"main.tf": main, "m/main.tf": child}).plan().errors


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_recorded_refusal(case):
    before, after = (project_of(FolderTree(case / side, "case")) for side in ("before", "after"))
    assert any(each.plan.errors for each in diff_projects(before, after).plans)


@pytest.mark.parametrize(
    ("repetition", "is_refused"),
    [
        ('count = uuid() == "" ? 0 : 1', True),
        ("count = can(uuid()) ? 1 : 0", True),
        ("for_each = try({ a = uuid() }, {})", True),
        ("for_each = toset([timestamp()])", True),
        ("for_each = toset([var.lacking, terraform_data.new.id])", True),
        ("for_each = toset(compact([var.lacking, terraform_data.new.id]))", True),
        ("count = length(slice(terraform_data.new.output, 0, 1))", True),
        ("for_each = toset([plantimestamp()])", False),
        ("for_each = { a = uuid() }", False),
        ("count = length([uuid()])", False),
        ("count = uuid() != null ? 1 : 0", False),
        ('count = timestamp() == "" ? 1 : 1', False),
        ('count = length(uuid() == "" ? tolist([1]) : tolist([2]))', False),
        ("count = var.lacking ? length(terraform_data.new.id) : 0", False),
    ],
)
def test_keys_that_are_known_only_after_apply(repetition, is_refused):
    found = errors(block('variable "lacking"') + NEW + resource("a", repetition))
    assert ["until apply" in error for error in found] == [True] * is_refused


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (moved(A, B) + moved(A, C), "and another to"),
        (moved(A, C) + moved(B, C), "and another moves"),
        (moved(A, B) + moved(B, A), "cycle"),
        (moved("module.a", "module.b") + moved("module.b[0]", "module.a[0]"), "cycle"),
        (moved(A, B) + moved(f"{A}[0]", f"{B}[1]"), "cycle"),
        (moved(A, B) + moved(f"{B}[0]", A), "cycle"),
        (block("removed", f"from = {A}") + resource("a", "count = 0"), "still declared"),
        (moved(A, A), "same address"),
        (moved(A, B) + resource("a", "count = 0"), "still declared"),
    ],
)
def test_moved_blocks_in_any_module(text, words):
    for found in (errors(text), errors(call("m"), text)):
        assert len(found) == 1
        assert words in found[0]
    assert bool(errors(call("m", "count = 0"), text)) == (words == "cycle")


@pytest.mark.parametrize(
    "text",
    [
        moved(A, B) + moved(A, B) + moved(f"{A}[0]", f"{C}[0]") + resource("b"),
        moved(A, f"{A}[0]") + resource("a", "count = 1"),
        moved(A, B) + moved(B, C) + resource("c"),
        moved(A, B) + moved(f"{B}[0]", f"{B}[1]"),
    ],
)
def test_moved_blocks_that_only_look_wrong(text):
    assert not errors(text)
