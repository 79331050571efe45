"""Whether an edit passes the gate of `diff`, and why not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from pipeline.analysis.changed_files import ChangedFiles
from pipeline.analysis.module_groups import ModuleGroup, module_groups
from pipeline.analysis.project import Project
from pipeline.analysis.root_plans import TreeDiff
from pipeline.terraform.plan.changes import Change


class BroughtFinding(NamedTuple):
    """A finding that an edit brings, or that it raises from a lower severity."""

    rule: str
    severity: str
    raised_from: str | None
    path: str
    line: int
    address: str
    message: str
    advice: str
    fingerprint: str


@dataclass(frozen=True)
class Gate:
    """What fails an edit. `accept` has the patterns of addresses whose changes do not."""

    collateral: bool = False
    severity: str | None = None
    strict: bool = False
    accept: Sequence[str] = ()

    @property
    def is_set(self) -> bool:
        return bool(self.collateral or self.severity or self.strict)

    def accepts(self, change: Change) -> bool:
        return change.is_collateral and any(covers(each, change.address) for each in self.accept)


@dataclass(frozen=True)
class Verdict:
    """A gate's answer to one edit."""

    gate: Gate
    diff: TreeDiff
    findings: Sequence[BroughtFinding] = ()

    @cached_property
    def _changes(self) -> list[Change]:
        return [change for each in self.diff.plans for change in each.plan.changes]

    @property
    def accepted(self) -> list[Change]:
        return [change for change in self._changes if self.gate.accepts(change)]

    @property
    def unaccepted(self) -> list[Change]:
        """The collateral changes that fail the gate."""
        return [
            change
            for change in self._changes
            if self.gate.collateral and change.is_surely_collateral
            if not self.gate.accepts(change)
        ]

    @property
    def idle_patterns(self) -> list[str]:
        """The patterns of `accept` that cover no collateral change."""
        addresses = [change.address for change in self.accepted]
        return [each for each in self.gate.accept if not any(covers(each, a) for a in addresses)]

    @property
    def is_too_uncertain(self) -> bool:
        return self.gate.strict and bool(self.diff.unknowns or self.diff.refused)

    @property
    def fails(self) -> bool:
        return bool(self.unaccepted or self.findings or self.is_too_uncertain)


def reached_groups(old: Project, new: Project) -> tuple[list[ModuleGroup], list[ModuleGroup]]:
    """Return the module groups, before and after an edit, whose findings it may change."""
    before, after = module_groups(old), module_groups(new)
    folders = set(ChangedFiles(old.tree, new.tree).folders_within_reach([*before, *after], set()))
    return [g for g in before if g[0] in folders], [g for g in after if g[0] in folders]


def covers(pattern: str, address: str) -> bool:
    """Return whether the pattern names the instance, or its block or a module around it.

    Only `*` and `?` are special, since brackets belong to addresses.
    """
    glob = pattern.strip().replace("[", "[[]")
    return fnmatchcase(address, glob) or fnmatchcase(address, f"{glob}[.[]*")
