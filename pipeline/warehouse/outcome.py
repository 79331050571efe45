"""What the command line needs to know of a build, to choose its exit status."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.warehouse.database import Database, execute


@dataclass(frozen=True)
class RunOutcome:
    """What a run found, for its messages and exit status.

    `findings` holds counts by severity and status. What was unread is `where: why`.
    """

    findings: Sequence[tuple[str, str, int]]
    unread_repos: Sequence[str]
    unread_files: Sequence[str]
    waiver_warnings: Sequence[str]

    def count(self, severities: Sequence[str], statuses: Sequence[str]) -> int:
        return sum(
            number
            for severity, status, number in self.findings
            if severity in severities and status in statuses
        )


def read_outcome(database: Database) -> RunOutcome:
    repos = "SELECT repo || ': ' || error FROM repos WHERE status = 'failed' ORDER BY repo"
    files = """
        SELECT concat(repo, '/', path, ':' || line, ': ', regexp_replace(error, '^line \\d+: ', ''))
        FROM files WHERE status = 'failed' ORDER BY repo, path
    """
    waivers = "SELECT warning FROM waiver_warnings ORDER BY warning"
    return RunOutcome(
        execute(database, "SELECT severity, status, count(*) FROM findings GROUP BY ALL"),
        [text for (text,) in execute(database, repos)],
        [text for (text,) in execute(database, files)],
        [text for (text,) in execute(database, waivers)],
    )
