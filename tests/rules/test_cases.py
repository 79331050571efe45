import pytest

from tests.support.rule_cases import case_names, expected


@pytest.mark.parametrize("case", case_names())
def test_finds_what_is_marked_and_nothing_else(cases, case):
    wanted = expected(case)
    found = cases.rows(f"SELECT path, address, rule FROM findings WHERE repo = '{case}'")
    assert wanted.rules
    assert {row for row in found if row[2] in wanted.rules} == wanted.findings


@pytest.mark.parametrize("case", [name for name in case_names() if expected(name).patterns])
def test_assigns_the_marked_patterns(cases, case):
    wanted = expected(case).patterns
    rows = cases.rows(f"SELECT path, line, pattern FROM repetitions WHERE repo = '{case}'")
    assert {
        (path, line): pattern for path, line, pattern in rows if (path, line) in wanted
    } == wanted


def test_an_unresolved_repetition_says_why(cases):
    assert cases.rows("SELECT unresolved_reason FROM repetitions WHERE pattern = 'unresolved'") == [
        ("nothing says whether var.anything is a list, whose keys are positions, or a map",)
    ]


def test_the_score_is_the_weighted_sum_of_its_columns_and_decides_the_rank(cases):
    rows = cases.objects("SELECT * FROM findings ORDER BY rank")
    for row in rows:
        points = sum(v for k, v in row.items() if k.startswith("score_") and k != "score_weight")
        assert row["score"] == pytest.approx(row["score_weight"] * points, abs=0.051)
        assert row["score_history"] == 0
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)
