"""Each reason to decline has a code, which is documented and published."""

import re
from pathlib import Path

from pipeline.fix.reasons import FixReason
from tests.support.cli import Audit
from tests.support.fixes import USERS, resource

ROOT = Path(__file__).parents[2]


def test_the_page_lists_exactly_the_codes():
    page = (ROOT / "docs/fix-reasons.md").read_text()
    assert re.findall(r"(?m)^\| `([a-z-]+)` \|", page) == list(FixReason)


def test_the_code_that_sql_gives_is_one_of_them():
    sql = (ROOT / "sql/marts/fix_statuses.sql").read_text()
    assert f"'{FixReason.CALLER_IN_OTHER_REPOSITORY}'" in sql


def test_an_audit_publishes_the_code_of_a_declined_fix(tmp_path):
    numbered = "input = [local.names[count.index], slice(local.names, 0, count.index)]"
    (tmp_path / "repo").mkdir()
    (tmp_path / "repo/main.tf").write_text(
        USERS + resource("web", "count = length(local.names)", numbered)
    )
    audit = Audit(tmp_path / "audit")
    audit.run(tmp_path / "repo", "--no-history", "--jobs", "1")
    assert audit.rows("SELECT fix_status, fix_reason FROM findings ORDER BY address") == [
        ("available", None),
        ("declined", "index-as-value"),
    ]
