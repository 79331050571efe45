"""Nothing is off screen, or has to be scrolled to sideways, at 390 px."""

import json
from dataclasses import replace

import pytest

from tests.support.pages import AUDIT, COST, REMOVAL, SHIFTS
from tests.support.quarters import audited_year
from tests.support.reports import hostile_audit, impact

LONG = "arn:aws:iam::123456789012:policy/a_name_that_has_no_place_to_break_anywhere"
WIDE = [shift | {"address": f"module.{LONG}[0]", "before": LONG} for shift in SHIFTS]
WORDY = replace(AUDIT, impacts={"r1": [impact(**REMOVAL, **COST, shifts=json.dumps(WIDE))]})


@pytest.mark.parametrize("audit", [AUDIT, WORDY, hostile_audit()], ids=["plain", "long", "odd"])
def test_index_html_with_everything_open(visit, audit):
    page = visit(audit, width=390)
    page.run("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
    page.until(lambda: len(page.texts(".detail")) == len(page.texts(".address")))
    assert page.off_screen() == []
    assert page.find(".incidents td:last-child").size["width"] > 300


def test_the_quarterly_report(tab, tmp_path, tmp_path_factory):
    audit = audited_year(tmp_path_factory).audit
    audit.call("report", "--quarter", "2026Q3", "--reports", tmp_path)
    assert tab.load((tmp_path / "quarterly-2026Q3.html").as_uri(), 390).off_screen() == []
