"""Phrases that several reports share."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from datetime import date

from pipeline.report.records import Audit, Finding, Run

_FIX_FLAGS = ("--assume-defaults", "--breaking", "--state-mv")


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun[:-1]}ies" if noun.endswith("ry") else f"{number:,} {noun}s"


def listing(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def previous_run(run: Run) -> str:
    """Return a name for the previous run: its time if the date would name this run as well."""
    if run.previous_as_of == run.as_of:
        return f"the earlier run at {run.previous_started_at:%H:%M} UTC"
    return f"the run of {run.previous_as_of}"


def incident_search(audit: Audit) -> str:
    """Return what the search for incidents came to, telling finding none from not looking."""
    if audit.run.history_since is None:
        return "Incidents were not looked for: no git history was read."
    found = counted(len(audit.incidents), "incident") if audit.incidents else "No incidents"
    commits = [repo.commits for repo in audit.repos.values() if repo.commits is not None]
    searched = f"the {counted(sum(commits), 'commit')} examined" if commits else "git history"
    text = f"{found} in {searched} since {audit.run.history_since}."
    if plain := sum(r.status == "ok" and not r.commit_sha for r in audit.repos.values()):
        text += f" {counted(plain, 'repository')} had no history to search."
    return text


def state_coverage(audit: Audit) -> str | None:
    """Return how many environments have a state, if the audit was given any."""
    statuses = Counter(state.status for state in audit.states)
    if not statuses:
        return None
    expected = statuses.total() - statuses["no backend"] - statuses["no root"]
    text = f"Read the state of {statuses['matched']:,} of {counted(expected, 'environment')}"
    text += " with a backend."
    if orphans := statuses["no root"]:
        text += f" No audited root module claims {counted(orphans, 'state')}."
    return text


def place(path: str | None, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path or ""


def unfollowed_calls(calls: int, unfollowed: int, partly: int) -> str | None:
    """Return how many module calls were not followed and how to follow them, if any were not."""
    if not (number := unfollowed or partly):
        return None
    what = "not followed" if unfollowed else "followed only in part"
    more = f", and {partly:,} more only in part" if unfollowed and partly else ""
    return (
        f"{number:,} of {counted(calls, 'module call')} {'was' if number == 1 else 'were'} {what}"
        f"{more}, so findings may be missing. To follow remote modules, run with --fetch-modules, "
        "or with --module-mirror and a folder of clones."
    )


def fix_command(finding: Finding) -> str | None:
    """Return the command that fixes this finding alone, from the top of its repository."""
    if finding.fix_status not in ("available", "needs flag"):
        return None
    # Only the folder may be written to, and callers, units and variables files may be anywhere.
    module = f"./{finding.module_dir}" if finding.module_dir[0] == "-" else finding.module_dir
    selection = ["--module", module, "--rule", finding.rule, "--address", finding.address]
    flags = [flag for flag in _FIX_FLAGS if f"Needs {flag}:" in (finding.fix_note or "")]
    return shlex.join(["tfaudit", "fix", ".", *selection, *flags])


def why_no_command(finding: Finding) -> str | None:
    """Return why `tfaudit fix` offers nothing for a finding, or None if it does."""
    if finding.fix_status in ("available", "needs flag"):
        return None
    if finding.stale:
        return "Its code could not be read in the latest run, so no fix could be checked."
    return finding.fix_note or "tfaudit fix has no rewrite for this kind of finding."


def share(fraction: float) -> str:
    """Return a percentage that rounds nothing to none, or to all."""
    if 0 < fraction < 0.005 or 0.995 <= fraction < 1:
        return "under 1%" if fraction < 0.5 else "over 99%"
    return f"{fraction:.0%}"
