"""findings.md."""

from __future__ import annotations

from collections import Counter

from pipeline.report.grouping import group_findings
from pipeline.report.headline import headline
from pipeline.report.records import Audit
from pipeline.report.templating import render

# Forges stop rendering Markdown at about half a megabyte. The other formats hold everything.
GROUPS_IN_FULL = 100
ROWS_SHOWN = 500


def findings_markdown(audit: Audit) -> str:
    groups = group_findings(found for found in audit.findings if found.counts)
    info = [found for found in audit.findings if found.severity == "info"]
    return render(
        "findings.md.j2",
        audit=audit,
        figures=headline(audit),
        groups=groups[:GROUPS_IN_FULL],
        others=[found for group in groups[GROUPS_IN_FULL:] for found in group.findings],
        waived=[f for f in audit.findings if f.status == "waived" and f.severity != "info"],
        info=Counter(found.rule for found in info).most_common(),
        limit=ROWS_SHOWN,
    )
