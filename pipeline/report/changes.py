"""changes.md: what changed since the run before, short enough to post in a chat."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from pipeline.report.headline import headline
from pipeline.report.records import SEVERITIES, Audit, Event
from pipeline.report.templating import render

ROWS_SHOWN = 15


def changes_markdown(audit: Audit) -> str:
    events = sorted(
        (event for event in audit.events if event.severity != "info"),
        key=lambda event: SEVERITIES.index(event.severity),
    )

    def only(*kinds: str) -> list[Event]:
        return [event for event in events if event.event in kinds]

    raised = [event for event in events if event.raised_from]
    regraded = {event.fingerprint for event in only("regraded")}
    figures = headline(audit)
    # All of the history of a repository that has just joined is new to us, but is not news.
    known = {name for name, repo in audit.repos.items() if repo.previous_status}
    incidents = [incident for incident in audit.incidents if incident.is_new]
    return render(
        "changes.md.j2",
        audit=audit,
        figures=figures,
        open_before=figures.open - sum(event.open_change for event in events),
        new=only("opened", "reopened"),
        raised=raised,
        fixed=only("fixed"),
        lapsed=only("waiver_lapsed"),
        waived=only("waived"),
        incidents=[incident for incident in incidents if incident.repo in known],
        inherited_incidents=sum(incident.repo not in known for incident in incidents),
        readable_again=[
            repo.repo
            for repo in audit.repos.values()
            if (repo.previous_status, repo.status) == ("failed", "ok")
        ],
        rules_added=_tally(event.rule for event in only("rules_added")),
        rules_removed=_tally(event.rule for event in only("rules_removed")),
        repos_added=_tally(event.repo for event in only("repo_added")),
        repos_dropped=_tally(event.repo for event in only("repo_dropped")),
        regraded=len(regraded.difference(event.fingerprint for event in raised)),
        limit=ROWS_SHOWN,
    )


def _tally(names: Iterable[str]) -> list[tuple[str, int]]:
    return Counter(sorted(names)).most_common()
