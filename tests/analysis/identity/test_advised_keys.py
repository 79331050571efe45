"""A finding's advice, its fix and the name of the removed element agree on the key."""

import pytest

from tests.support.cli import Audit
from tests.support.fixes import block, counted, resource
from tests.support.git import write_files


def user(name, items):
    reads = f"local.{name}[count.index]"
    return block("locals", f"{name} = {items}") + block(
        f'resource "aws_iam_user" "{name}"',
        f"count = length(local.{name})",
        f"name = {reads}.login",
        f"tags = {{ Name = {reads}.name }}",
    )


SOURCE = [
    user("login", '[{ name = "Ada", login = "al" }, { name = "Bo", login = "bd" }]'),
    block("locals", 'unread = [{ id = "x", size = "s" }, { id = "y", size = "s" }]'),
    resource("unread", "count = length(local.unread)", "input = local.unread[count.index].size"),
    resource("a") + resource("b"),
    block("locals", "ids = [terraform_data.b.id, terraform_data.a.id]"),
    counted("local.ids", "added"),
    block("locals", 'passwords = ["p", "q"]') + counted("local.passwords", "secret"),
]


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    audit = Audit(tmp_path_factory.mktemp("keys"))
    write_files(audit.folder / "app", {"main.tf": "".join(SOURCE)})
    audit.run(audit.folder / "app", "--no-history", "--jobs", "1")
    rows = audit.objects("""
        SELECT address, advice, fix_note, message FROM findings WHERE rule = 'index-drift'
    """)
    return {row["address"].partition(".")[2]: row for row in rows}


@pytest.mark.parametrize(("name", "field"), [("login", "login"), ("unread", "id")])
def test_the_advice_names_the_key_of_the_fix(findings, name, field):
    assert findings[name]["fix_note"].startswith(f"Keyed by element.{field},")
    assert f"for_each keyed by the element's {field}," in findings[name]["advice"]


def test_the_advice_says_when_the_key_must_be_written_first(findings):
    assert findings["added"]["fix_note"].startswith("Keyed by each element's name,")
    assert findings["added"]["advice"].startswith("Write a name for each element")
    assert "for_each keyed by that name," in findings["added"]["advice"]


def test_the_removed_element_goes_by_that_key(findings):
    assert "removing al " in findings["login"]["message"]


def test_a_secret_is_neither_advised_nor_used(findings):
    assert "as a key: it may be secret" in findings["secret"]["advice"]
    assert "may be secret" in findings["secret"]["fix_note"]
