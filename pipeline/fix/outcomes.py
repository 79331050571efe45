"""What a fix is asked for, and what became of each finding."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from pipeline.fix.reasons import Declined, FixReason, OutdatedFile
from pipeline.hcl.syntax import Document
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.overlay import RepoPath

INDEX_DRIFT, POSITIONAL_KEY = "index-drift", "positional-key"
POSITIONAL_VALUE = "positional-value"
MISSING_ID, IMPORT_ID_FORMAT = "missing-id", "import-id-format"
RULES = (INDEX_DRIFT, POSITIONAL_KEY, POSITIONAL_VALUE, MISSING_ID, IMPORT_ID_FORMAT)


class Flag(StrEnum):
    """What the user must vouch for before a fix is made."""

    ASSUME_DEFAULTS = "--assume-defaults"
    BREAKING = "--breaking"
    STATE_MV = "--state-mv"


class FixStatus(StrEnum):
    AVAILABLE = "available"
    NEEDS_FLAG = "needs flag"
    DECLINED = "declined"


class Target(NamedTuple):
    """A finding: a rule and a block. `line` is that of the source before any fix."""

    rule: str
    folder: str
    address: str
    path: str
    line: int


def target_of(rule: str, module: Module, block: Declaration) -> Target:
    return Target(rule, module.folder, block.address, block.file.path, block.line)


class ChosenKey(NamedTuple):
    """The key that a fix gives a block: some `fields` of the element, or with none all of it.

    It `is_added` if the fix first writes it into the collection. `for_each` is the block's new
    expression, if that needs nothing else that the fix adds.
    """

    fields: tuple[str, ...]
    is_map_key: bool
    is_added: bool = False
    for_each: str | None = None


class Outcome(NamedTuple):
    """What can be done about one finding. Only a declined one has a `reason`.

    `exposed` has the folders whose callers in other repositories would lack their moves.
    With `brings_siblings`, the other findings on its list are fixed along with it.
    `awaits_apply` and `outdated` are as in `Declined`.
    """

    target: Target
    status: FixStatus
    note: str
    reason: FixReason | None = None
    exposed: frozenset[str] = frozenset()
    key: ChosenKey | None = None
    brings_siblings: bool = False
    awaits_apply: bool = False
    outdated: OutdatedFile | None = None

    @staticmethod
    def declined(target: Target, why: Declined) -> Outcome:
        return Outcome(
            target,
            FixStatus.DECLINED,
            str(why),
            why.code,
            awaits_apply=why.awaits_apply,
            outdated=why.outdated,
        )

    def despite(self, retried: Outcome) -> Outcome:
        """Return this refusal, with what stood in the way once the elements were given keys."""
        if retried.reason in (None, self.reason):
            return self
        note = (
            f"{self.note} Giving the elements keys was tried, and is declined too. {retried.note}"
        )
        return self._replace(note=note, outdated=self.outdated or retried.outdated)


@dataclass(frozen=True)
class Fixes:
    """The new content of each changed file, the findings that it ends, and every outcome."""

    files: Mapping[RepoPath, Document] = field(default_factory=dict)
    outcomes: Sequence[Outcome] = ()
    applied: Sequence[Target] = ()
    scripts: Sequence[str] = ()


@dataclass(frozen=True)
class FixRequest:
    """The findings to fix and the flags given. Nothing is written outside `folder`.

    With `limits_checks`, a batch in which many rewrites fail is not checked to the end, and other
    module groups are not evaluated to see whether they read an edited file.
    `taken` has the files, past any symlink, that the fixes of other module groups change.
    """

    flags: frozenset[Flag] = frozenset()
    selects: Callable[[Target], bool] = lambda _: True
    folder: str = "."
    limits_checks: bool = False
    taken: frozenset[str] = frozenset()

    def covers(self, path: str) -> bool:
        return self.folder in (".", path) or path.startswith(f"{self.folder}/")

    def with_also(self, more: Set[Target]) -> FixRequest:
        return replace(self, selects=lambda target: target in more or self.selects(target))

    def wants(self, target: Target) -> bool:
        return self.covers(target.folder) and self.selects(target)
