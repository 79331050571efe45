import pytest

from pipeline.report.grouping import group_findings
from pipeline.report.headline import headline
from tests.support.reports import audit_of, behind, event, failed_repo, finding, repo


def shape(*findings):
    return [
        [(chain.head.rank, *(found.rank for found in chain.followers)) for chain in group.chains]
        for group in group_findings(findings)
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
        finding(1, head_fingerprint="f4", **behind("local.other")),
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
