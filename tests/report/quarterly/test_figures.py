"""The figures against what the fixture did, against each other, and against independent SQL."""

from datetime import date
from functools import cache

import pytest

from pipeline.errors import UserError
from pipeline.report.grouping import group_findings
from pipeline.report.quarterly.figures import read_figures
from pipeline.report.quarterly.quarter import parse_quarter
from pipeline.report.reading import read_audit

QUARTERS = ["2025Q4", "2026Q2", "2026Q3", "2026Q4"]
SIGNS = {
    "open_at_start": 1,
    "opened": 1,
    "reopened": 1,
    "waivers_lapsed": 1,
    "fixed": -1,
    "waived": -1,
    "first_run": 1,
    "repos_added": 1,
    "repos_dropped": -1,
    "rules_added": 1,
    "rules_removed": -1,
    "regraded": 1,
}


@cache
def figures(year, quarter):
    return read_figures(year.audit.warehouse, parse_quarter(quarter))


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


@pytest.mark.parametrize(
    ("quarter", "lines", "open_at_end"),
    [
        ("2025Q4", {"first_run": 10, "waived": 1}, 9),
        ("2026Q2", {"open_at_start": 9, "opened": 1, "fixed": 2, "waived": 2, "repos_added": 1}, 7),
        (
            "2026Q3",
            {"open_at_start": 7, "opened": 2, "reopened": 1, "waivers_lapsed": 1, "fixed": 1}
            | {"waived": 2, "repos_dropped": 1, "rules_added": 1, "regraded": -1},
            7,
        ),
        (
            "2026Q4",
            {"open_at_start": 7, "fixed": 2, "waived": 1, "repos_added": 2, "repos_dropped": 4},
            2,
        ),
    ],
)
def test_each_change_is_on_its_own_line(year, quarter, lines, open_at_end):
    now = figures(year, quarter).now
    assert {key: now[key] for key in SIGNS if now[key]} == lines
    assert now["open_at_end"] == open_at_end


@pytest.mark.parametrize("quarter", QUARTERS)
def test_the_lines_add_up_for_every_severity_rule_and_repository(year, quarter):
    for cut in ("all", "severity", "rule", "repo"):
        rows = figures(year, quarter).by(cut)
        assert rows
        for row in rows:
            assert sum(sign * row[key] for key, sign in SIGNS.items()) == row["open_at_end"], row


@pytest.mark.parametrize("quarter", QUARTERS)
def test_every_breakdown_adds_up_to_the_total(year, quarter):
    report = figures(year, quarter)
    for cut in ("severity", "rule", "repo", "owner"):
        for key in [*SIGNS, "open_at_end", "other_change", "serious"]:
            assert sum(row[key] for row in report.by(cut)) == report.now[key], (cut, key)


@pytest.mark.parametrize("quarter", QUARTERS)
def test_the_lines_equal_a_comparison_of_the_runs_that_ignores_recorded_events(year, quarter):
    [independent] = year.audit.objects(f"""
        WITH pairs AS (
            SELECT
                runs.as_of, was.status AS was, found.status AS now,
                coalesce(found.severity, was.severity) <> 'info' AS counts,
                (SELECT count(*) = 2 FROM run_repos r
                 WHERE r.repo_key = every.repo_key AND r.run_id IN (runs.run_id, previous_run_id))
                AND (SELECT count(*) = 2 FROM run_rules r
                 WHERE r.rule = every.rule AND r.run_id IN (runs.run_id, previous_run_id)) AS same,
                EXISTS (SELECT 1 FROM run_findings f JOIN runs r USING (run_id)
                 WHERE f.fingerprint = every.fingerprint AND r.as_of < runs.as_of) AS seen_before
            FROM runs
            CROSS JOIN (SELECT DISTINCT fingerprint, repo_key, rule FROM run_findings) every
            LEFT JOIN run_findings was
                ON was.run_id = previous_run_id AND was.fingerprint = every.fingerprint
            LEFT JOIN run_findings found
                ON found.run_id = runs.run_id AND found.fingerprint = every.fingerprint
            WHERE runs.quarter = '{quarter}'
        )
        SELECT
            count(*) FILTER (same AND was IS NULL AND now NOTNULL AND NOT seen_before) AS opened,
            count(*) FILTER (same AND was IS NULL AND now NOTNULL AND seen_before) AS reopened,
            count(*) FILTER (same AND was = 'open' AND now IS NULL) AS fixed,
            count(*) FILTER (was = 'waived' AND now = 'open') AS waivers_lapsed,
            count(*) FILTER (was IS DISTINCT FROM 'waived' AND now = 'waived') AS waived,
            count(*) FILTER (now = 'open' AND as_of = (SELECT max(as_of) FROM pairs)) AS open_at_end
        FROM pairs WHERE counts
    """)
    assert {key: figures(year, quarter).now[key] for key in independent} == independent


def test_the_closing_figures_equal_the_current_tables_of_that_day(year):
    [current] = year.in_september.objects("""
        SELECT
            count(*) FILTER (counts) AS open_at_end,
            count(*) FILTER (counts AND severity IN ('critical', 'high')) AS serious,
            round(sum(score::DECIMAL) FILTER (counts)) AS risk_score,
            count(*) FILTER (severity = 'info') AS notes,
            count(*) FILTER (status = 'waived') AS under_waiver,
            (SELECT count(*) FROM files) AS files,
            (SELECT count(*) FROM repetitions) AS repetitions,
            (SELECT avg((pattern = 'keyed')::INT) FROM repetitions WHERE pattern <> 'toggle')
                AS adoption
        FROM (SELECT *, status <> 'waived' AND severity <> 'info' AS counts FROM findings)
    """)
    assert current["notes"] > 0
    assert {key: figures(year, "2026Q3").now[key] for key in current} == current


def test_the_trend_repeats_each_quarters_own_report_and_shows_the_gap(year):
    trend = {row["quarter"]: row for row in figures(year, "2026Q4").quarter_totals}
    assert list(trend) == ["2025Q4", "2026Q1", "2026Q2", "2026Q3", "2026Q4"]
    assert trend["2026Q1"]["open_at_end"] is None
    for quarter in QUARTERS:
        assert {**trend[quarter], "quarters_ago": 0} == figures(year, quarter).now


def test_after_a_gap_the_start_is_the_last_run_and_nothing_is_compared(year):
    report = figures(year, "2026Q2")
    assert report.before is None
    assert pick(report.quarter_runs, "run_id", "is_opening", "backdated", "open_findings") == [
        (1, True, True, 9),
        (2, False, False, 9),
        (3, False, False, 7),
    ]


def test_time_to_fix_runs_from_the_run_that_found_it(year):
    # routes: 31 December to 10 April, 100 days. dns: 10 April to 30 June, 81 days.
    now = figures(year, "2026Q2").now
    assert (now["median_days_to_fix"], now["longest_days_to_fix"]) == (91, 100)


def test_waivers_that_come_with_a_repository_are_no_progress(year):
    assert figures(year, "2026Q4").now["like_for_like"] == -2


def test_a_renamed_repository_is_one_row_and_no_change_of_scope(year):
    report = figures(year, "2026Q3")
    assert sorted(pick(report.by("repo"), "name", "open_at_start", "open_at_end")) == [
        ("apps", 1, 1),
        ("core", 2, 4),
        ("legacy", 1, 0),
        ("storage", 3, 2),
    ]
    assert pick(report.scope_changes, "kind", "name", "change") == [
        ("repository", "legacy", "dropped"),
        ("rule", "vague-name", "added"),
    ]


def test_findings_that_one_list_sets_off_are_one_risk(year):
    report = figures(year, "2026Q3")
    assert pick(report.top_risks[:1], "address", "findings", "in_production", "known_since") == [
        ("aws_s3_bucket.store", 2, True, date(2025, 12, 31))
    ]
    assert sum(risk["findings"] for risk in report.top_risks) == report.now["open_at_end"]


def test_groups_and_repositories_are_in_the_order_of_that_days_index_html(year):
    report, audit = figures(year, "2026Q3"), read_audit(year.in_september.warehouse)
    groups = group_findings(found for found in audit.findings if found.counts)
    assert pick(report.top_risks, "fingerprint", "rank", "findings") == [
        (group.first.fingerprint, group.first.rank, len(group.findings)) for group in groups
    ]
    repos = [(risk.repo, risk.score) for risk in audit.repo_risks]
    assert pick(report.by("repo"), "name", "risk_score")[: len(repos)] == repos
    assert pick(report.decisions, "kind", "number") == [
        (decision.kind, decision.number) for decision in audit.decisions.values()
    ]


def test_a_quarter_counts_each_of_its_own_commits_once(year):
    # Two in network and one in storage. That in apps came after the last run.
    assert figures(year, "2026Q3").now["commits"] == 3


def test_waivers_about_to_lapse_end_within_the_next_quarter(year):
    assert pick(figures(year, "2026Q3").lapsing_waivers, "address", "waiver_expires") == [
        ("terraform_data.queues", date(2026, 12, 31))
    ]


def test_unread_code_is_listed_and_its_findings_stay_open(year):
    assert pick(figures(year, "2026Q3").unscanned, "repo", "status", "files_failed", "stale") == [
        ("apps", "failed", 0, 1),
        ("core", "ok", 1, 0),
    ]


def test_an_incident_found_after_its_quarter_is_reported_in_the_next(year):
    third, fourth = figures(year, "2026Q3"), figures(year, "2026Q4")
    assert ("aws_s3_bucket.store", False) in pick(third.quarter_incidents, "address", "is_earlier")
    assert "apps" not in {row["repo"] for row in third.quarter_incidents}
    assert pick(fourth.quarter_incidents, "repo", "day", "is_earlier") == [
        ("apps", date(2026, 9, 29), True)
    ]
    assert (fourth.now["incidents"], fourth.now["earlier_incidents"]) == (0, 1)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2026Q4", date(2026, 10, 1), date(2026, 12, 31)),
        ("2024-q1", date(2024, 1, 1), date(2024, 3, 31)),
    ],
)
def test_quarters_are_calendar_quarters(text, first, last):
    assert (parse_quarter(text).first_day, parse_quarter(text).last_day) == (first, last)


@pytest.mark.parametrize("text", ["", "Q4", "2026Q0", "2026Q5", "26Q4", "0000Q1", "2026Q4\n"])
def test_other_text_is_no_quarter(text):
    with pytest.raises(UserError, match="such as 2026Q4"):
        parse_quarter(text)
