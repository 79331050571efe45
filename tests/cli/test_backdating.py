from datetime import date

import pytest

from tests.support.cli import Audit
from tests.support.drift import drifting, keyed
from tests.support.git import GitRepo

TODAY = "2026-10-15"
EVENTS = """
    SELECT as_of::VARCHAR, address[-1], event FROM finding_events JOIN runs USING (run_id)
    WHERE rule = 'index-drift' AND repo = '{}' ORDER BY ALL
"""


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("past") / "net"
    repo = GitRepo(folder, {"a.tf": drifting("a")}, date="2026-02-01")
    repo.commit({"b.tf": drifting("b")}, date="2026-05-01")
    repo.commit({"a.tf": keyed("a"), "c.tf": drifting("c")}, date="2026-08-01")
    return repo


def present(audit):
    findings = "(SELECT * EXCLUDE first_seen FROM findings)"
    tables = ("repos", "files", "repetitions", "coverage", findings)
    rows = [audit.rows(f"FROM {table} ORDER BY ALL") for table in tables]
    return rows, {path: path.read_bytes() for path in audit.reports.glob("findings.*")}


@pytest.fixture(scope="module")
def in_order(repo, tmp_path_factory):
    audit = Audit(tmp_path_factory.mktemp("in_order"))
    for day in ("2026-03-31", "2026-06-30"):
        audit.run(repo, "--as-of", day, on=TODAY)
    audit.run(repo, on=TODAY)
    return audit


@pytest.fixture(scope="module")
def in_reverse(repo, tmp_path_factory):
    """The live run comes first, and cannot read `late`. `before` is the present that it left."""
    folder = tmp_path_factory.mktemp("in_reverse")
    audit = Audit(folder / "audit")
    audit.run(repo, folder / "late", on=TODAY, status=3)
    audit.before = present(audit)
    late = GitRepo(folder / "late", {"z.tf": drifting("z")}, date="2026-02-01")
    for day in ("2026-06-30", "2026-03-31"):
        audit.run(repo, late, "--as-of", day, on=TODAY)
    return audit


@pytest.mark.parametrize("order", ["in_order", "in_reverse"])
def test_runs_give_one_timeline_in_any_order(order, request):
    audit = request.getfixturevalue(order)
    assert audit.rows("SELECT quarter, backdated FROM runs ORDER BY sequence") == [
        ("2026Q1", True),
        ("2026Q2", True),
        ("2026Q4", False),
    ]
    assert audit.rows(EVENTS.format("net")) == [
        ("2026-03-31", "a", "repo_added"),
        ("2026-06-30", "b", "opened"),
        (TODAY, "a", "fixed"),
        (TODAY, "c", "opened"),
    ]
    query = "SELECT address[-1], first_seen FROM findings WHERE repo = 'net' ORDER BY 1"
    assert audit.rows(query) == [("b", date(2026, 6, 30)), ("c", date(2026, 10, 15))]


def test_a_later_run_that_could_not_read_the_repository_fixes_nothing(in_reverse):
    assert in_reverse.rows(EVENTS.format("late")) == [("2026-03-31", "z", "repo_added")]
    query = "SELECT run_id, stale FROM run_findings WHERE repo = 'late' ORDER BY 1"
    assert in_reverse.rows(query) == [(1, True), (2, False), (3, False)]


def test_the_present_is_left_alone(in_reverse, repo):
    assert present(in_reverse) == in_reverse.before
    in_reverse.call("model", "--fail-on", "low", on=TODAY, status=1)
    assert in_reverse.rows("SELECT commit_sha FROM repos WHERE repo = 'net'") == [(repo.head,)]
    assert in_reverse.rows("SELECT count(*) FROM runs") == [(3,)]


def test_a_quarter_with_live_runs_and_the_future_are_refused(in_order, repo):
    published = in_order.warehouse.read_bytes()
    refused = in_order.run(repo, "--as-of", "2026-10-01", on=TODAY, status=2)
    assert "2026Q4 already has live runs" in refused.stderr
    assert "future" in in_order.run(repo, "--as-of", "2027-01-01", on=TODAY, status=2).stderr
    assert in_order.warehouse.read_bytes() == published
