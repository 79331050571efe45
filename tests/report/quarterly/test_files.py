"""The three files, as `tfaudit report --quarter` writes them."""

import html
import re
import zipfile
from datetime import date
from xml.etree import ElementTree

import openpyxl
import pytest
from markdown_it import MarkdownIt

from pipeline.report.quarterly.document import Column, Table
from pipeline.report.quarterly.summary import incident_news
from pipeline.report.quarterly.wording import number_ranges, owner_name
from tests.support.drift import drifting, keyed
from tests.support.git import GitRepo, write_files
from tests.support.quarters import ODD_OWNER, ODD_REASON


class Report:
    def __init__(self, audit, quarter):
        printed = audit.call("report", "--quarter", quarter).stdout.split()
        self.html, self.markdown, self.workbook = (audit.folder / path for path in printed)
        self.pages = [
            self.html.read_text(),
            MarkdownIt().enable("table").render(self.markdown.read_text()),
        ]

    def says(self, words):
        """In both the HTML and the Markdown, as a reader sees them."""
        texts = [html.unescape(re.sub("<[^>]*>", " ", page)) for page in self.pages]
        return all(words in " ".join(text.split()) for text in texts)

    def sheet(self, name):
        return list(openpyxl.load_workbook(self.workbook)[name].values)


@pytest.fixture(scope="module")
def third(year):
    return Report(year.audit, "2026Q3")


def test_it_has_every_section(third):
    for title in [
        "For the board's attention",
        "Risk trend",
        "Against the quarter before",
        "Opened, fixed and waived",
        "Time to fix",
        "Top ten risks",
        "Owners and repositories",
        "Pattern mix and for_each adoption",
        "Incidents",
        "Waivers about to lapse",
        "What could not be scanned",
        "Method",
    ]:
        assert third.says(title), title


def test_the_summary_tells_progress_from_changes_in_the_audit(third):
    assert third.says("The number of open findings was unchanged at 7.")
    assert third.says("Leaving aside changes in what is audited, the total rose by 1.")
    assert third.says("The audit could not read 1 repository.")
    assert third.says("4 findings appeared or came back, 1 was fixed and 2 were waived")


def test_it_names_its_runs(third):
    assert third.says("rests on runs 4 and 5, and starts from run 3 of 30 June 2026")
    assert third.says("2025Q4* 31 Dec 2025")
    assert number_ranges([9, 1, 2, 3, 7, 10]) == "1 to 3, 7, 9 and 10"


def test_a_first_and_backdated_quarter_says_both(year):
    first = Report(year.audit, "2025Q4")
    assert first.says("The first quarter audited ends with 9 open findings.")
    assert first.says("The quarter's run is backdated")
    assert first.says("1 31 Dec 2025 backdated 9 Apr 2026")
    assert first.says("Found by the first run")
    assert first.says("The repositories and the rules stayed the same after the first run.")
    assert {row[0]: row[-1] for row in first.sheet("Movement")}["Found in added repositories"] == 0


def test_the_first_page_asks_for_decisions_and_each_risk_has_its_action(third):
    assert third.says("Name an owner for 1 finding.")
    assert third.says("Renew or end the waiver on 1 finding.")
    assert third.says("will lapse by the end of next quarter, on 31 December 2026.")
    assert third.says("Close a blind spot: 1 repository could not be read. apps.")
    assert third.says(f"Ask {ODD_OWNER} to merge the ready fix.")
    assert third.says("Name an owner, to make its code readable again")
    assert third.pages[0].count("<b>Action.</b>") == len(third.sheet("Top risks")) - 1
    ready = [row for row in third.sheet("Decisions") if row[0] == "Merge the fix"]
    assert third.says(f"Merge the ready fixes for {len(ready)} findings.")


def test_unowned_risk_is_not_passed_over_for_an_owner_with_less(year):
    assert Report(year.audit, "2026Q4").says("By owner, the largest share is nobody's: 100%.")


def test_the_workbook_holds_numbers_that_add_up(third):
    heading, *lines, end = third.sheet("Movement")
    assert heading == ("Findings", "Critical", "High", "Medium", "Low", "All")
    assert [sum(column) for column in list(zip(*lines, strict=True))[1:]] == list(end[1:])
    assert (end[0], end[-1]) == ("Open at end", 7)


def test_later_runs_change_no_byte(year, third):
    Report(year.in_september, "2026Q3")
    earlier = year.in_september.reports
    files = [path.relative_to(earlier) for path in earlier.rglob("*.*")]
    assert len(files) == 7
    for file in files:
        assert (earlier / file).read_bytes() == (third.html.parent / file).read_bytes(), file


def test_charts_are_in_the_html_and_beside_the_markdown(third):
    sources = re.findall(r'<img src="([^"]+)"', third.pages[1])
    assert len(sources) == third.pages[0].count("<svg") == 4
    svg = ElementTree.parse(third.markdown.parent / sources[0])
    assert {"2025Q4*", "no runs", "9", "7"} <= set(svg.getroot().itertext())
    assert not re.search(r'(src|href)="(?!#)', third.pages[0])


def test_text_from_repositories_stays_text(third):
    assert third.says(ODD_REASON)
    assert third.says(ODD_OWNER)
    assert not any(re.search("<script|<what|<r>", page) for page in third.pages)
    [row] = third.sheet("Waivers lapsing")[1:]
    assert {ODD_REASON, ODD_OWNER} <= {str(cell).strip() for cell in row}
    with zipfile.ZipFile(third.workbook) as book:
        sheets = [book.read(name) for name in book.namelist() if "worksheets/" in name]
    assert sheets
    assert not any(b"<f>" in sheet or b"<hyperlink" in sheet for sheet in sheets)


@pytest.mark.parametrize("quarter", ["2020Q1", "2026Q1", "2031Q2"])
def test_a_quarter_without_runs_says_so(year, quarter):
    report = Report(year.audit, quarter)
    assert report.says(f"There were no runs in {quarter}")
    assert report.says("The last run before it was on 31 December 2025") == (quarter == "2026Q1")
    assert not report.says("Open findings")
    assert any(f"no runs in {quarter}" in text for _, text in report.sheet("Summary"))


def test_an_estate_without_findings_has_an_account_of_zeros(audit, tmp_path):
    audit.run(write_files(tmp_path / "clean", {"main.tf": keyed("zones")}), on="2026-02-01")
    report = Report(audit, "2026Q1")
    assert report.says("ends with 0 open findings")
    assert report.says("Incidents were not looked for")
    assert report.says("58 days before the end of the quarter")
    assert report.sheet("Movement")[-1] == ("Open at end", 0, 0, 0, 0, 0)


def test_nothing_read_is_not_reported_as_clean(audit, tmp_path):
    audit.run(tmp_path / "gone", on="2026-02-01", status=3)
    report = Report(audit, "2026Q1")
    assert report.says("could read no repository, so the position at the end is not known")


def test_a_lone_first_run_is_not_compared_as_if_nothing_had_been_fixed(audit, tmp_path):
    folder = write_files(tmp_path / "code", {"main.tf": drifting("zones")})
    audit.run(folder, on="2026-02-01")
    audit.run(write_files(folder, {"main.tf": keyed("zones")}), on="2026-05-01")
    rows = {row[0]: row[1:] for row in Report(audit, "2026Q2").sheet("Quarter before")}
    assert rows["Open findings"] == (1, 0, -1, "better")
    assert rows["Fixed"] == (None, 1, None, None)
    assert rows["Incidents recorded"] == (None, None, None, None)


def test_a_quarter_before_any_repository_existed_says_so(audit, tmp_path):
    repo = GitRepo(tmp_path / "net", {"main.tf": drifting("a")}, date="2026-02-01")
    audit.run(repo, "--as-of", "2025-12-31", on="2026-03-01")
    assert Report(audit, "2025Q4").says("None of the audited repositories existed yet.")


def test_no_incidents_is_said_only_of_the_days_searched():
    now = {"incidents": 0, "earlier_incidents": 0, "commits": 41}
    now |= {"first_day": date(2026, 1, 1), "closing_day": date(2026, 3, 31)}
    whole = now | {"searched_from": now["first_day"], "searched_to": now["closing_day"]}
    assert incident_news(whole).endswith("none in the 41 code changes (commits) that it examined.")
    part = incident_news(now | {"searched_from": date(2026, 2, 1), "searched_to": date(2026, 3, 2)})
    assert "before 1 February 2026 were not examined" in part
    assert "after 2 March 2026 were not examined" in part


def test_joint_owners_are_shortened_and_a_name_with_spaces_is_not():
    assert owner_name("@example/a @example/b b@example.com") == "@example/a with 2 others"
    assert owner_name("Platform team") == "Platform team"


def test_a_long_table_is_cut_in_print_only():
    table = Table("T", [Column("n", "N")], [{"n": n} for n in range(5)], limit=2, total={"n": 10})
    assert [row["n"] for row in table.printed_rows] == [0, 1, 10]
    assert len(table.all_rows) == 6
    assert table.omission.startswith("2 of 5 rows are shown.")


def test_a_bad_quarter_or_no_warehouse_is_a_usage_error(audit):
    assert "is not a quarter" in audit.call("report", "--quarter", "last", status=2).stderr
    assert "no warehouse" in audit.call("report", "--quarter", "2026Q1", status=2).stderr
    assert not audit.reports.exists()
