"""What the reports know. A record's fields are named after the columns that fill them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

SEVERITIES = ("critical", "high", "medium", "low", "info")
DRIFT_RULES = ("index-drift", "positional-key", "positional-value", "pinned-index")


def split_owners(owner: str | None) -> list[str]:
    """Return each owner.

    Only CODEOWNERS gives several, each with an @. One from the config may hold spaces.
    """
    names = (owner or "").split()
    return names if all("@" in name for name in names) else [" ".join(names)]


def editors_of(owner: str | None, collection_owners: Sequence[str] | None) -> list[str]:
    """Return each owner of a collection who does not own the block. Forges ignore letter case."""
    own = {name.lower() for name in split_owners(owner)}
    names = {name.lower(): name for each in collection_owners or () for name in split_owners(each)}
    return [name for key, name in names.items() if key not in own]


@dataclass(frozen=True, slots=True)
class Run:
    run_id: int
    as_of: date
    started_at: datetime
    tool_version: str
    history_since: date | None
    previous_as_of: date | None
    previous_started_at: datetime | None


@dataclass(frozen=True, slots=True)
class Repo:
    repo: str
    status: str
    error: str | None
    commit_sha: str | None
    web_url: str | None
    forge: str | None
    path_prefix: str | None
    files: int
    files_failed: int
    resources: int
    repetitions: int
    unresolved: int
    history_gaps: int
    previous_status: str | None
    calls: int
    calls_unfollowed: int
    calls_partly_followed: int
    commits: int | None


@dataclass(frozen=True, slots=True)
class RepoRisk:
    repo: str
    findings: int
    critical: int
    high: int
    medium: int
    low: int
    ready: int
    score: int
    total_score: int
    risk_share: float


@dataclass(frozen=True, slots=True)
class PendingDecision:
    kind: str
    number: int
    serious: int
    risk_share: float


@dataclass(frozen=True, slots=True)
class CoverageGap:
    """Something that was read but could not be judged, such as a call that was not followed."""

    repo: str
    path: str | None
    line: int | None
    address: str | None
    subject: str | None
    reason: str


@dataclass(frozen=True, slots=True)
class UnreadFile:
    repo: str
    path: str
    line: int | None
    error: str | None

    @property
    def reason(self) -> str:
        """The error, to be shown beside the line."""
        return (self.error or "").removeprefix(f"line {self.line}: ")


@dataclass(frozen=True, slots=True)
class Finding:
    rank: int
    fingerprint: str
    rule: str
    severity: str
    confidence: str
    score: float
    repo: str
    module_dir: str
    path: str
    line: int
    address: str
    message: str
    advice: str
    expression: str | None
    owner: str | None
    status: str
    first_seen: date | None
    stale: bool
    low_priority: bool
    waiver_source: str | None
    waiver_reason: str | None
    waiver_expires: date | None
    repetition_id: str | None
    collection: str | None
    collection_repo: str | None
    collection_path: str | None
    collection_line: int | None
    head_fingerprint: str | None
    fix_status: str | None
    fix_note: str | None
    score_severity: float
    score_damage: float
    score_data: float
    score_chain: float
    score_production: float
    score_history: float
    score_weight: float
    fix_reason: str | None
    raised_from: str | None
    collection_owners: Sequence[str] | None
    argument: str | None
    group_rank: int
    position: int
    follows: str | None

    @property
    def counts(self) -> bool:
        """Whether headline figures include it."""
        return self.status != "waived" and self.severity != "info"

    @property
    def owners(self) -> list[str]:
        return split_owners(self.owner)

    @property
    def editors(self) -> list[str]:
        """Those who own its collection but not its block."""
        return editors_of(self.owner, self.collection_owners)

    @property
    def code(self) -> str | None:
        """The expression, with the argument that it is given to."""
        return f"{self.argument} = {self.expression}" if self.argument else self.expression


@dataclass(frozen=True, slots=True)
class EarlierOwners:
    """Whose a finding was in the run before."""

    fingerprint: str
    owner: str | None
    collection_owners: Sequence[str] | None


@dataclass(frozen=True, slots=True)
class Collection:
    repetition_id: str
    name: str
    repo: str
    path: str | None
    line: int | None
    via: str | None


@dataclass(frozen=True, slots=True)
class Caller:
    fingerprint: str
    repo: str
    path: str
    line: int
    address: str


@dataclass(frozen=True, slots=True)
class ImpactRecord:
    repetition_id: str
    root_repo: str
    root: str | None
    environment: str | None
    status: str
    unknown_reason: str | None
    collection: str | None
    elements: int | None
    removed_element: str | None
    updated: int | None
    replaced: int | None
    destroyed: int | None
    undetermined: int | None
    keyed_updated: int | None
    keyed_replaced: int | None
    keyed_destroyed: int | None
    append_shifts: bool | None
    shifts: str | None
    parallel_collections: str | None
    from_state: bool | None


@dataclass(frozen=True, slots=True)
class StateRecord:
    repo: str | None
    root: str | None
    environment: str | None
    path: str | None
    status: str
    reason: str | None


@dataclass(frozen=True, slots=True)
class Incident:
    repo: str
    commit_sha: str
    committed_at: datetime
    kind: str
    module_dir: str
    path: str
    address: str
    instances_affected: int | None
    message: str
    advice: str | None
    is_new: bool


@dataclass(frozen=True, slots=True)
class Event:
    fingerprint: str
    event: str
    open_change: int
    rule: str
    severity: str
    repo: str
    path: str | None
    line: int | None
    address: str | None
    owner: str | None
    open_since: date | None
    raised_from: str | None


@dataclass(frozen=True)
class Audit:
    """The latest live run. Findings are in order of rank; impacts and `repo_risks`, worst first."""

    run: Run
    repos: Mapping[str, Repo]
    unread_files: Sequence[UnreadFile]
    findings: Sequence[Finding]
    incidents: Sequence[Incident]
    events: Sequence[Event]
    collections: Mapping[str | None, Sequence[Collection]]
    impacts: Mapping[str | None, Sequence[ImpactRecord]]
    callers: Mapping[str, Sequence[Caller]]
    repo_risks: Sequence[RepoRisk]
    decisions: Mapping[str, PendingDecision]
    unfollowed: Sequence[CoverageGap] = ()
    unresolved: Sequence[CoverageGap] = ()
    unexamined: Sequence[CoverageGap] = ()
    states: Sequence[StateRecord] = ()
    earlier_owners: Mapping[str, EarlierOwners] = field(default_factory=dict)
    symlinks: Mapping[tuple[str, str], str] = field(default_factory=dict, kw_only=True)

    def real_path(self, repo: str, path: str) -> str:
        """Return the path with every symlink in it followed."""
        real = "."
        for name in path.split("/"):
            real = f"{real}/{name}".removeprefix("./")
            real = self.symlinks.get((repo, real), real)
        return real

    def way_back(self, finding: Finding) -> list[str]:
        """Return the named values between a finding's block and its collection, nearest first."""
        edited = (finding.collection, finding.collection_path, finding.collection_line)
        for found in self.collections.get(finding.repetition_id, ()):
            if (found.name, found.path, found.line) == edited and found.via:
                return found.via.split(" < ")
        return []

    def impacts_of(self, finding: Finding) -> Sequence[ImpactRecord]:
        """Return the predicted impacts of a finding.

        Another rule may fire on the same repetition, and a shift is not what it is about.
        """
        return self.impacts.get(finding.repetition_id, ()) if finding.rule in DRIFT_RULES else ()
