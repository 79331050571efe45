"""The check must catch a faulty rewrite, so these tests make the rewriter produce some."""

import pytest

from pipeline.fix import editing, statements
from pipeline.fix.strategies.for_each.expressions import ForEachExpressions
from tests.support.fixes import NAMES, USERS, block, fixed, output, resource


def test_moves_to_the_wrong_instances_are_caught(monkeypatch):
    def crossed(moves, renames):
        keys = [move.key for move in reversed(moves)]
        wrong = [move._replace(key=key) for move, key in zip(moves, keys, strict=True)]
        return statements.moved_blocks(wrong, renames)

    monkeypatch.setattr(editing, "moved_blocks", crossed)
    assert "is not empty: it would update terraform_data.user" in fixed(USERS).note()


def test_missing_moves_are_caught(monkeypatch):
    monkeypatch.setattr(editing, "moved_blocks", lambda *_: ())
    assert "is not empty" in fixed(USERS).note()


@pytest.mark.parametrize("reader", [output("{}"), "locals {\n  a = {}\n}\n"])
def test_a_changed_order_is_caught(monkeypatch, reader):
    monkeypatch.setattr(ForEachExpressions, "as_it_was", lambda *_: "values(terraform_data.user)")
    result = fixed(USERS + reader.replace("{}", "terraform_data.user"))
    assert "keeps its value" in result.note() and not result.fixes.files


@pytest.mark.parametrize(
    ("fed", "reason"), [("terraform_data.first.id", "plan-fails"), ("1", None)]
)
def test_a_computed_key_waits_for_the_whole_call(fed, reason):
    given = ("count = length(local.names)", "name = local.names[count.index]", f"peer = {fed}")
    child = block('variable "name"') + block('variable "peer"') + output("terraform_data.a.id")
    files = {
        "main.tf": NAMES
        + block('module "m"', 'source = "./m"', *given)
        + resource("first", "input = module.m[0].o"),
        "m/main.tf": child + resource("a", "input = var.name"),
    }
    assert fixed(files).reason("module.m") == reason
