"""The report's sections, in order."""

from __future__ import annotations

from pipeline.report.quarterly import assurance, exposure, movement
from pipeline.report.quarterly.document import Paragraph, Report, ReportPart, Section
from pipeline.report.quarterly.figures import Figures
from pipeline.report.quarterly.summary import summary
from pipeline.report.quarterly.wording import long_day

_TITLE = "Infrastructure change risk"
_SECTIONS = (
    ("Top ten risks", exposure.top_risks),
    ("Risk trend", movement.trend),
    ("Against the quarter before", movement.comparison),
    ("Opened, fixed and waived", movement.account),
    ("Time to fix", movement.time_to_fix),
    ("Owners and repositories", exposure.owners),
    ("Pattern mix and for_each adoption", exposure.patterns),
    ("Incidents", exposure.incidents),
    ("Waivers about to lapse", assurance.waivers),
    ("What could not be scanned", assurance.gaps),
    ("Changes in what is audited", assurance.scope),
    ("Method", assurance.method),
    ("Runs behind this report", assurance.runs),
)


def outline(figures: Figures) -> Report:
    quarter = figures.quarter
    period = f"{quarter.first_day.day} {quarter.first_day:%B} to {long_day(quarter.last_day)}"
    if not figures.now["runs"]:
        return Report(_TITLE, str(quarter), period, quarter.last_day, _no_runs(figures))
    sections = [Section(title, list(blocks(figures))) for title, blocks in _SECTIONS]
    dated = figures.now["closing_day"]
    return Report(_TITLE, str(quarter), period, dated, list(summary(figures)), sections)


def _no_runs(figures: Figures) -> list[ReportPart]:
    quarter = figures.quarter
    text = "This does not mean that there was no risk: nothing was measured."
    if earlier := [row["closing_day"] for row in figures.quarter_totals if row["runs"]]:
        text += f" The last run before it was on {long_day(earlier[-1])}."
    return [
        Paragraph(f"There were no runs in {quarter}, so there are no figures to report.", "lead"),
        Paragraph(text),
        Paragraph(
            "A quarter that is over can be filled in from the history of the code, with: "
            f"tfaudit run --as-of {quarter.last_day}"
        ),
    ]
