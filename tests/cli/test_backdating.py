from datetime import date

import pytest

from tests.support.cli import Audit
from tests.support.drift import drifting, keyed
from tests.support.git import GitRepo

TODAY = "2026-10-15"
EVENTS = """
    SELECT as_of::VARCHAR, address[-1], event FROM finding_events JOIN runs USING (run_id)
    WHERE rule = 'index-drift' ORDER BY ALL
"""


@pytest.fixture
def repo(tmp_path):
    repo = GitRepo(tmp_path / "net", {"a.tf": drifting("a")}, date="2026-02-01")
    repo.commit({"b.tf": drifting("b")}, date="2026-05-01")
    repo.commit({"a.tf": keyed("a"), "c.tf": drifting("c")}, date="2026-08-01")
    return repo


@pytest.mark.parametrize(
    "days", [("2026-03-31", "2026-06-30", None), (None, "2026-06-30", "2026-03-31")]
)
def test_runs_give_one_timeline_in_any_order(audit, repo, days):
    for day in days:
        audit.run(repo, *(["--as-of", day] if day else []), on=TODAY)
    assert audit.rows("SELECT quarter, backdated FROM runs ORDER BY sequence") == [
        ("2026Q1", True),
        ("2026Q2", True),
        ("2026Q4", False),
    ]
    assert audit.rows(EVENTS) == [
        ("2026-03-31", "a", "repo_added"),
        ("2026-06-30", "b", "opened"),
        (TODAY, "a", "fixed"),
        (TODAY, "c", "opened"),
    ]
    assert audit.rows("SELECT address[-1], first_seen FROM findings ORDER BY 1") == [
        ("b", date(2026, 6, 30)),
        ("c", date(2026, 10, 15)),
    ]


def test_the_present_is_left_alone(audit, repo):
    def present():
        tables = (
            "repos",
            "files",
            "repetitions",
            "coverage",
            "(SELECT * EXCLUDE first_seen FROM findings)",
        )
        rows = [audit.rows(f"FROM {table} ORDER BY ALL") for table in tables]
        return rows, {path: path.read_bytes() for path in audit.reports.glob("findings.*")}

    audit.run(repo, on=TODAY)
    before = present()
    audit.run(repo, "--as-of", "2026-03-31", on=TODAY)
    assert present() == before
    audit.call("model", on=TODAY)
    assert audit.rows("SELECT commit_sha FROM repos") == [(repo.head,)]
    assert audit.rows("SELECT count(*) FROM runs") == [(2,)]


def test_a_quarter_with_live_runs_and_the_future_are_refused(audit, repo):
    audit.run(repo, on=TODAY)
    published = audit.warehouse.read_bytes()
    refused = audit.run(repo, "--as-of", "2026-10-01", on=TODAY, status=2)
    assert "2026Q4 already has live runs" in refused.stderr
    assert "future" in audit.run(repo, "--as-of", "2027-01-01", on=TODAY, status=2).stderr
    assert audit.warehouse.read_bytes() == published


def test_a_later_run_that_could_not_read_the_repository_fixes_nothing(tmp_path, repo):
    audit = Audit(tmp_path / "audit")
    audit.run(tmp_path / "missing" / "net", on=TODAY, status=3)
    audit.run(repo, "--as-of", "2026-03-31", on=TODAY)
    assert audit.rows(EVENTS) == [("2026-03-31", "a", "repo_added")]
    assert audit.rows("SELECT run_id, stale FROM run_findings ORDER BY 1") == [
        (1, True),
        (2, False),
    ]
