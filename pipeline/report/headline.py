"""The figures and caveats that every report opens with, so that they all agree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from pipeline.report.grouping import group_findings
from pipeline.report.records import SEVERITIES, Audit
from pipeline.report.wording import counted, listing, unfollowed_calls


@dataclass(frozen=True)
class Headline:
    """The figures that open a report.

    Counts of findings leave out those at info severity, except `info` itself.
    """

    open: int
    by_severity: Mapping[str, int]
    groups: int
    repos_affected: int
    new: int
    fixed: int
    fixable: int
    stale: int
    waived: int
    info: int
    incidents: int
    history_gaps: int
    repos: int
    repos_failed: int
    files: int
    files_failed: int
    resources: int
    repetitions: int
    unresolved: int
    calls: int
    calls_unfollowed: int
    calls_partly_followed: int

    @property
    def verdict(self) -> str:
        audited = counted(self.repos, "repository")
        if self.repos == self.repos_failed:
            return "No repository could be read."
        if not self.open:
            unfollowed = self.calls_unfollowed or self.calls_partly_followed
            partly = self.repos_failed or self.files_failed or unfollowed
            return f"No open findings in {'what could be read of ' if partly else ''}{audited}."
        where = audited if self.repos == 1 else f"{self.repos_affected:,} of {audited}"
        return f"{counted(self.open, 'open finding')} in {where}."

    @property
    def unseen(self) -> str:
        """Return in a few words what the audit could not see, if anything."""
        gaps = {
            "repository": self.repos_failed,
            "file": self.files_failed,
            "module call": self.calls_unfollowed + self.calls_partly_followed,
        }
        return listing([counted(number, noun) for noun, number in gaps.items() if number])

    @property
    def caveats(self) -> list[str]:
        """Return what keeps the figures from being the whole story."""
        unread = [
            counted(number, noun)
            for number, noun in ((self.repos_failed, "repository"), (self.files_failed, "file"))
            if number
        ]
        caveats = []
        if unread:
            caveats.append(f"{' and '.join(unread)} could not be read, so findings may be missing.")
        if gap := unfollowed_calls(self.calls, self.calls_unfollowed, self.calls_partly_followed):
            caveats.append(gap)
        if self.stale:
            caveats.append(
                f"{counted(self.stale, 'open finding')} could not be checked again and "
                f"{'is' if self.stale == 1 else 'are'} shown as last seen, marked stale."
            )
        if self.history_gaps:
            caveats.append(
                f"{counted(self.history_gaps, 'past commit')} could not be examined in full, so "
                "incidents may be missing; the table history_gaps says why."
            )
        return caveats


def headline(audit: Audit) -> Headline:
    counting = [found for found in audit.findings if found.counts]
    severities = Counter(found.severity for found in counting)
    info = sum(found.severity == "info" for found in audit.findings)
    repos = audit.repos.values()
    return Headline(
        open=len(counting),
        by_severity={severity: severities[severity] for severity in SEVERITIES[:-1]},
        groups=len(group_findings(counting)),
        repos_affected=len({found.repo for found in counting}),
        new=sum(found.status == "new" for found in counting),
        fixed=sum(event.event == "fixed" and event.severity != "info" for event in audit.events),
        fixable=sum(found.fix_status == "available" for found in counting),
        stale=sum(found.stale for found in counting),
        waived=len(audit.findings) - len(counting) - info,
        info=info,
        incidents=len(audit.incidents),
        history_gaps=sum(repo.history_gaps for repo in repos),
        repos=len(repos),
        repos_failed=sum(repo.status == "failed" for repo in repos),
        files=sum(repo.files for repo in repos),
        files_failed=sum(repo.files_failed for repo in repos),
        resources=sum(repo.resources for repo in repos),
        repetitions=sum(repo.repetitions for repo in repos),
        unresolved=sum(repo.unresolved for repo in repos),
        calls=sum(repo.calls for repo in repos),
        calls_unfollowed=sum(repo.calls_unfollowed for repo in repos),
        calls_partly_followed=sum(repo.calls_partly_followed for repo in repos),
    )
