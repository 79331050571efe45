"""owners/: for each owner, a digest in Markdown and a message for a chat."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from pipeline.report.escaping import chat_code
from pipeline.report.exports import json_document
from pipeline.report.grouping import FindingGroup, group_findings
from pipeline.report.headline import headline
from pipeline.report.links import NO_OWNER, page_url, view
from pipeline.report.records import SEVERITIES, Audit, Event, Finding, editors_of, split_owners
from pipeline.report.templating import render
from pipeline.report.wording import counted, place

OPENING = "<!-- A tfaudit digest. Each run replaces or removes it. -->"
_INDEX_FORMAT = 1
_ROWS_SHOWN = 10
_RISKS_SHOWN = 5
_ROWS_POSTED = 3
# A waiver is listed from the first of these, in days before its last. Each is one reminder.
_REMINDERS = (30, 7, 0)
_HANDLE = re.compile(r"@[a-z0-9][a-z0-9_.-]{0,49}(/[a-z0-9_.-]{1,50}){0,3}")


@dataclass
class OwnerDigest:
    """All that concerns one owner, or nobody: their blocks, and the lists that they edit."""

    audit: Audit
    owner: str | None
    findings: list[Finding] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    @property
    def file(self) -> str:
        """A name that is safe on any file system, and does not depend on who else owns things."""
        if self.owner is None:
            return "unowned.md"
        name = self.owner.lower()
        if _HANDLE.fullmatch(name):
            return f"{name.replace('/', '+')}.md"
        digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:10]
        return "-".join([*re.findall("[a-z0-9]+", name[:48]), digest]) + ".md"

    @property
    def open(self) -> list[Finding]:
        return [found for found in self.findings if found.counts]

    @property
    def risks(self) -> list[FindingGroup]:
        return sorted(group_findings(self.open), key=lambda g: min(f.rank for f in g.findings))

    @property
    def ready(self) -> list[Finding]:
        return [found for found in self.open if found.fix_status == "available"]

    @property
    def new(self) -> list[Finding]:
        return self._open_after("opened", "reopened")

    @property
    def worse(self) -> list[Finding]:
        return [found for found in self.open if found.raised_from]

    @property
    def lapsed(self) -> list[Finding]:
        return self._open_after("waiver_lapsed")

    @property
    def inherited(self) -> list[Finding]:
        """Those that came with a repository, a rule or a change of owner, and not with an edit."""
        told = {found.fingerprint for found in (*self.new, *self.lapsed, *self.worse)}
        return [f for f in self.open if f.fingerprint not in told and not self._had(f)]

    @property
    def fixed(self) -> list[Event]:
        fixed = (e for e in self.events if e.event == "fixed" and e.severity != "info")
        return sorted(fixed, key=lambda event: SEVERITIES.index(event.severity))

    @property
    def lapsing(self) -> list[Finding]:
        due = (found for found in self.findings if _reminders(found, self.audit.run.as_of))
        return sorted(due, key=lambda found: found.waiver_expires or date.max)

    @property
    def has_news(self) -> bool:
        """Whether it is worth posting: it says something that the last one did not."""
        today, before = self.audit.run.as_of, self.audit.run.previous_as_of
        reminded = any(
            before is None or not self._had(f) or _reminders(f, today) > _reminders(f, before)
            for f in self.lapsing
        )
        return reminded or any((self.new, self.worse, self.lapsed, self.inherited, self.fixed))

    @property
    def verdict(self) -> str:
        found = self.open
        if not found:
            return "No open findings."
        severities = [each.severity for each in found]
        counts = (f"{severities.count(s):,} {s}" for s in SEVERITIES if s in severities)
        return f"{counted(len(found), 'open finding')}: {', '.join(counts)}."

    @property
    def news(self) -> str:
        counts: dict[str, Sequence[object]] = {
            "new": self.new,
            "worse": self.worse,
            "fixed": self.fixed,
            "no longer waived": self.lapsed,
            "with a waiver about to lapse": self.lapsing,
            "here for the first time": self.inherited if self.audit.run.previous_as_of else [],
        }
        return ", ".join(f"{len(rows):,} {label}" for label, rows in counts.items() if rows)

    def only_edits(self, found: Finding) -> bool:
        """Return whether the list is this owner's and the block is not."""
        return self.owner is not None and self.owner.lower() in map(str.lower, found.editors)

    def view(self, **filters: str) -> str:
        return view(owner=self.owner or NO_OWNER, **filters)

    def _open_after(self, *kinds: str) -> list[Finding]:
        changed = {event.fingerprint for event in self.events if event.event in kinds}
        return [found for found in self.open if found.fingerprint in changed]

    def _had(self, found: Finding) -> bool:
        earlier = self.audit.earlier_owners.get(found.fingerprint)
        names = _concerned(earlier.owner, earlier.collection_owners) if earlier else []
        return _key(self.owner) in map(_key, names)


def owner_digests(audit: Audit) -> list[OwnerDigest]:
    """Return the digest of the unowned, then one for each owner with a finding or a fix."""
    digests = {"": OwnerDigest(audit, None)}

    def of(owner: str | None, editors: Sequence[str] | None) -> list[OwnerDigest]:
        names = {_key(name): name for name in _concerned(owner, editors)}
        return [digests.setdefault(key, OwnerDigest(audit, name)) for key, name in names.items()]

    current = {found.fingerprint: found for found in audit.findings}
    for found in audit.findings:
        for digest in of(found.owner, found.collection_owners):
            digest.findings.append(found)
    for event in audit.events:
        if held := current.get(event.fingerprint):
            concerned = of(held.owner, held.collection_owners)
        elif event.event == "fixed":
            earlier = audit.earlier_owners.get(event.fingerprint)
            concerned = of(event.owner, earlier.collection_owners if earlier else None)
        else:
            continue
        for digest in concerned:
            digest.events.append(event)
    return [digests[key] for key in sorted(digests)]


def digest_files(audit: Audit, reports_url: str | None = None) -> dict[str, str]:
    """Return the text of each file in owners/, by name."""
    page = page_url(reports_url) if reports_url else None
    digests, figures = owner_digests(audit), headline(audit)
    files = {
        digest.file: render(
            "digest.md.j2",
            opening=OPENING,
            audit=audit,
            figures=figures,
            digest=digest,
            page=page or "../index.html",
            limit=_ROWS_SHOWN,
            risks_shown=_RISKS_SHOWN,
        )
        for digest in digests
    }
    entries = [
        {
            "owner": digest.owner,
            "file": digest.file,
            "open": len(digest.open),
            "has_news": digest.has_news,
            "message": "\n".join(_message(digest, page, is_partial=bool(figures.unseen))),
        }
        for digest in digests
    ]
    index = {"format_version": _INDEX_FORMAT, "as_of": audit.run.as_of, "digests": entries}
    return files | {"index.json": json_document(index)}


def _message(digest: OwnerDigest, page: str | None, *, is_partial: bool) -> Iterator[str]:
    who = chat_code(digest.owner) if digest.owner else "code with no owner"
    yield f"Terraform identity audit of {digest.audit.run.as_of}, for {who}"
    yield f"{digest.verdict} {digest.news}." if digest.news else digest.verdict
    sections: dict[str, Sequence[Finding | Event]] = {
        "New": digest.new,
        "Worse": digest.worse,
        "No longer waived": digest.lapsed,
        "Waiver about to lapse": digest.lapsing,
        "Fixed": digest.fixed,
        "Top risk": [group.first for group in digest.risks],
    }
    for label, rows in sections.items():
        for row in rows[:_ROWS_POSTED]:
            where = f"{chat_code(row.address or '')} in {chat_code(row.repo)}"
            where += f" {chat_code(place(row.path, row.line))}"
            yield f"• {label}: {where} ({row.severity})"
    if ready := len(digest.ready):
        yield f"A fix is ready for {counted(ready, 'finding')}."
    if is_partial:
        yield "The audit could not see everything, so findings may be missing."
    yield page + digest.view() if page else f"More is in the report {chat_code(digest.file)}."


def _concerned(owner: str | None, editors: Sequence[str] | None) -> list[str | None]:
    owners: Sequence[str | None] = split_owners(owner) or [None]
    return [*owners, *editors_of(owner, editors)]


def _key(owner: str | None) -> str:
    return (owner or "").lower()


def _reminders(found: Finding, day: date) -> int:
    """Return how many reminders of a waiver's end are due by a day."""
    if found.status != "waived" or found.severity == "info" or not found.waiver_expires:
        return 0
    return sum((found.waiver_expires - day).days <= days for days in _REMINDERS)
