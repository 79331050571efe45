"""What the command line needs to know of a build, to choose its exit status."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from pipeline.warehouse.database import Database, execute


@dataclass(frozen=True)
class RunOutcome:
    """What a run found, for its messages and exit status.

    `findings` holds counts by severity and status, and `raised` by severity and the one that an
    edit raised it from. What was unread is `where: why`. `as_of` is the day it is recorded under.
    `states` has the status of each row of that table, and says where and why.
    """

    findings: Sequence[tuple[str, str, int]]
    raised: Sequence[tuple[str, str, int]]
    stale: int
    withheld: int
    as_of: date
    unread_repos: Sequence[str]
    unread_files: Sequence[str]
    waiver_warnings: Sequence[str]
    states: Sequence[tuple[str, str]] = ()

    def count(self, severities: Sequence[str], statuses: Sequence[str]) -> int:
        return sum(
            number
            for severity, status, number in self.findings
            if severity in severities and status in statuses
        )

    def count_raised_to(self, severities: Sequence[str]) -> int:
        """Return how many open findings an edit has brought up to these severities from below."""
        return sum(
            number
            for severity, before, number in self.raised
            if severity in severities and before not in severities
        )


def read_outcome(database: Database) -> RunOutcome:
    repos = "SELECT repo || ': ' || error FROM repos WHERE status = 'failed' ORDER BY repo"
    files = """
        SELECT concat(repo, '/', path, ':' || line, ': ', regexp_replace(error, '^line \\d+: ', ''))
        FROM files WHERE status = 'failed' ORDER BY repo, path
    """
    others = """
        SELECT DISTINCT concat(
            if(kind <> 'file', name, concat(input_repo, '/', name, ':' || line)),
            ', which ', repo, '/', module_dir, ' uses: ', error
        )
        FROM stale_causes
        WHERE (input_repo, name) NOT IN (SELECT repo, path FROM files WHERE status = 'failed')
        ORDER BY 1
    """
    raised = """
        SELECT severity, raised_from, count(*) FROM findings
        WHERE status = 'open' AND raised_from IS NOT NULL GROUP BY ALL
    """
    totals = """
        SELECT
            (SELECT count(*) FROM findings WHERE stale AND severity <> 'info'),
            (SELECT count(*) FROM withheld_findings WHERE severity <> 'info'),
            as_of
        FROM this_run
    """
    [(stale, withheld, as_of)] = execute(database, totals)
    states = """
        SELECT status, coalesce(
            concat(repo, '/' || nullif(root, '.'), ' (' || nullif(environment, 'default') || ')')
            || ': ' || if(repo IS NULL, NULL, reason), path, ''
        ) FROM states
    """
    waivers = "SELECT warning FROM waiver_warnings ORDER BY warning"
    return RunOutcome(
        execute(database, "SELECT severity, status, count(*) FROM findings GROUP BY ALL"),
        execute(database, raised),
        stale,
        withheld,
        as_of,
        [text for (text,) in execute(database, repos)],
        [text for (text,) in execute(database, files) + execute(database, others)],
        [text for (text,) in execute(database, waivers)],
        execute(database, states),
    )
