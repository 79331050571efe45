from datetime import date

import pytest

from pipeline.report.grouping import group_findings
from pipeline.report.headline import headline
from tests.support.reports import audit_of, behind, event, failed_repo, finding, repo


def shape(*findings):
    return [
        [(chain.head.rank, *(found.rank for found in chain.followers)) for chain in group.chains]
        for group in group_findings(audit_of(*findings).findings)
    ]


def test_findings_gather_under_their_collection_in_order_of_rank():
    assert shape(
        finding(1, **behind("var.zones")),
        finding(2),
        finding(3, **behind("var.zones", repo="example/other")),
        finding(4, **behind("var.zones")),
        finding(5),
    ) == [[(1,), (4,)], [(2,)], [(3,)], [(5,)]]


def test_a_chain_goes_under_its_head_even_if_it_outranks_it_or_names_another_collection():
    assert shape(
        finding(1, head_fingerprint="f3", **behind("local.other")),
        finding(2),
        finding(3, **behind("var.zones")),
        finding(4, head_fingerprint="f3"),
    ) == [[(3, 1, 4)], [(2,)]]


def test_no_finding_is_lost_to_an_absent_head_or_a_circle():
    assert shape(
        finding(1, head_fingerprint="waived"),
        finding(2, head_fingerprint="f3"),
        finding(3, head_fingerprint="f2"),
    ) == [[(1,)], [(2,)], [(3,)]]


def test_a_waived_head_frees_its_chain_and_what_does_not_count_comes_last():
    assert shape(
        finding(1, severity="info"),
        finding(2, head_fingerprint="f4", **behind("var.zones")),
        finding(3),
        finding(4, status="waived", **behind("var.zones")),
    ) == [[(2,), (4,)], [(3,)], [(1,)]]


def test_repositories_are_ranked_by_the_scores_of_their_open_findings():
    audit = audit_of(
        finding(1, repo="b", score=90.0),
        finding(2, repo="c", score=60.0, fix_status="available"),
        finding(3, repo="c", score=50.0, severity="low"),
        finding(4, repo="b", score=99.0, status="waived"),
        repos=[repo("a"), repo("b"), repo("c")],
    )
    assert [(r.repo, r.score, r.findings, r.ready, r.risk_share) for r in audit.repo_risks] == [
        ("c", 110, 2, 1, 0.55),
        ("b", 90, 1, 0, 0.45),
        ("a", 0, 0, 0, 0),
    ]


def test_decisions_follow_from_the_findings_and_name_one_blind_spot():
    waived = {"status": "waived", "owner": None}
    audit = audit_of(
        finding(1, score=50.0),
        finding(2, score=30.0, owner="@a", fix_status="available"),
        finding(3, score=20.0, owner="@a", fix_status="needs flag", severity="low"),
        finding(4, severity="info", fix_status="available"),
        finding(5, **waived, waiver_expires=date(2026, 6, 30)),
        finding(6, **waived, waiver_expires=date(2026, 7, 1)),
        finding(7, **waived),
        repos=[repo(files_failed=1, calls_unfollowed=4)],
    )
    assert [(d.kind, d.number, d.serious) for d in audit.decisions.values()] == [
        ("owners", 1, 1),
        ("merge", 1, 1),
        ("confirm", 1, 0),
        ("schedule", 1, 1),
        ("lapsing waivers", 1, 1),
        ("endless waivers", 1, 1),
        ("unfollowed calls", 4, 0),
    ]
    assert audit.decisions["owners"].risk_share == 0.5
    assert audit_of(finding(1, owner="@a", severity="low")).decisions == {}


def test_headline_leaves_out_info_and_waived():
    figures = headline(
        audit_of(
            finding(1, status="new", fix_status="available"),
            finding(2, severity="low", stale=True),
            finding(3, severity="info", status="new"),
            finding(4, status="waived", fix_status="available"),
            finding(5, severity="info", status="waived"),
            events=[event("fixed", "a.b", -1), event("fixed", "a.c", -1, severity="info")],
        )
    )
    assert figures.by_severity == {"critical": 0, "high": 1, "medium": 0, "low": 1}
    assert (figures.open, figures.waived, figures.info) == (2, 1, 2)
    assert (figures.new, figures.fixed, figures.fixable, figures.stale) == (1, 1, 1, 1)
    assert "1 open finding could not be checked again" in figures.caveats[0]


@pytest.mark.parametrize(
    ("repos", "verdict", "is_whole"),
    [
        ([repo("a"), repo("b")], "No open findings in 2 repositories.", True),
        ([repo(files_failed=1)], "No open findings in what could be read of 1 repository.", False),
        (
            [repo(), failed_repo("b")],
            "No open findings in what could be read of 2 repositories.",
            False,
        ),
        (
            [repo(calls=2, calls_unfollowed=1)],
            "No open findings in what could be read of 1 repository.",
            False,
        ),
        ([repo(calls=2)], "No open findings in 1 repository.", True),
        ([repo(history_gaps=2)], "No open findings in 1 repository.", False),
        ([failed_repo("a")], "No repository could be read.", False),
    ],
)
def test_unread_is_never_called_clean(repos, verdict, is_whole):
    figures = headline(audit_of(repos=repos))
    assert (figures.verdict, not figures.caveats) == (verdict, is_whole)
