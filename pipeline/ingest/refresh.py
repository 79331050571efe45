"""Bringing one repository's stored facts up to date, with as little work as gives the same."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import polars as pl

from pipeline.analysis.module_groups import ModuleGroup
from pipeline.analysis.project import open_project
from pipeline.analysis.settings import Settings
from pipeline.ingest.batches import Batch, Extracted, GroupRecord, JobContext, batches, gather
from pipeline.ingest.reads import Recorder, TreeRead
from pipeline.ingest.root_cache import CachedRoot
from pipeline.ingest.store import Frames, Store, StoredPart
from pipeline.sources.codeowners import read_codeowners
from pipeline.sources.modules.remote import ModuleRequest, Supplier
from pipeline.sources.modules.resolver import ModuleResolver
from pipeline.sources.snapshot import Snapshot
from pipeline.sources.tree import Tree, Unreadable
from pipeline.terraform.configs.loader import CONFIGURATION_SUFFIXES, VARIABLE_SUFFIXES

_DATA_SUFFIXES = (".json", ".yaml", ".yml", ".csv", ".txt")
_OWNED_SUFFIXES = (*CONFIGURATION_SUFFIXES, *VARIABLE_SUFFIXES, ".hcl", *_DATA_SUFFIXES)


def part_name(repo: str) -> str:
    return f"code/{repo}"


@dataclass
class Refresh:
    """The update of one repository's facts.

    Unless it is `current`: run the batches of `plan`, `add` their results, and `finish`.
    """

    context: JobContext
    store: Store
    snapshot: Snapshot
    settings: Settings
    _groups: list[ModuleGroup] = field(default_factory=list)
    _reused: set[ModuleGroup] = field(default_factory=set)
    _results: list[Extracted] = field(default_factory=list)
    _missing: int = 0

    def __post_init__(self) -> None:
        made_by = (
            self.context.extractor.digest,
            self.settings.environments,
            self.settings.conventions,
            self.context.states and self.settings.state_files,
        )
        self._key = hashlib.sha256(repr(made_by).encode()).hexdigest()[:16]
        self._stored = self.store.load(part_name(self.snapshot.repo), self._key)

    @property
    def tree(self) -> Tree:
        return self.context.resolver.tree(self.snapshot)

    @property
    def is_complete(self) -> bool:
        return self._missing == 0

    def current(self) -> StoredPart | None:
        """Return the stored facts, if the repository and the modules and states it uses stand."""
        if self._stored is None:
            return None
        note = self._stored.note
        calls = [ModuleRequest(*request) for request, _ in note["modules"]]
        if note != self._note(calls, note["states"], note["is_settled"]):
            return None
        unsettled = () if note["is_settled"] else (r for r in self._records() if not r.is_settled)
        is_same = self._still_hold(_reads(note["states"])) and all(map(self._holds, unsettled))
        return self._stored if is_same else None

    def plan(self) -> list[Batch]:
        tree = self.tree
        remote = self.context.resolver.remote_for(self.snapshot.folder)
        project = open_project(tree, self.settings, remote)
        self._groups = list(self.context.extractor.module_groups(project))
        wanted, records = set(self._groups), self._records()
        self._reused = {r.group for r in records if r.group in wanted and self._holds(r)}
        stale = [group for group in self._groups if group not in self._reused]
        self._missing = len(stale)
        return batches(tree, self.settings, stale, records)

    def add(self, result: Extracted) -> None:
        self._results.append(result)
        self._missing -= len(result.records)

    def finish(self) -> StoredPart:
        found: dict[ModuleGroup, tuple[GroupRecord, Frames]] = {}
        if self._stored and self._reused:
            self._results.insert(0, Extracted(self._records(), self._stored.frames()))
        while self._results:  # A later result replaces the stored one.
            found |= {piece[0].group: piece for piece in self._results.pop(0).by_group()}
        records, frames = gather([found[group] for group in self._groups])
        frames["file_owners"] = _file_owners(self.tree, self.snapshot.forge)
        empty = [(self.snapshot.repo, path) for path in self.tree.empty_folders()]
        frames["empty_folders"] = pl.DataFrame(empty, ["repo", "path"], orient="row")
        frames["symlinks"] = _symlinks(self.tree)
        if (module_calls := frames.get("module_calls")) is not None:
            frames["module_calls"] = _with_commits(module_calls, self.context.resolver)
        calls = {
            ModuleRequest._make(arguments)
            for record in records
            for (_, method, *arguments), _ in record.reads or ()
            if method == "remote"
        }
        settled = all(record.is_settled for record in records)
        states = {read for each in records for read in each.reads or () if read[0][1] == "states"}
        note = self._note(sorted(calls, key=str), sorted(states), settled)
        return self.store.save(part_name(self.snapshot.repo), self._key, frames, note, records)

    def _note(
        self, calls: list[ModuleRequest], states: list[TreeRead], is_settled: bool
    ) -> dict[str, Any]:
        snapshot, state = self.snapshot, self.context.resolver.state
        modules = [[list(call), state(call, snapshot.folder)] for call in calls]
        version = [snapshot.version, snapshot.prefix, snapshot.forge]
        return {"state": version, "modules": modules, "states": states, "is_settled": is_settled}

    def _records(self) -> list[GroupRecord]:
        """Return the stored records.

        They are read again each time: those of a whole organisation would not fit in memory.
        """
        return [_record(*fields) for fields in (self._stored.details() if self._stored else ())]

    def _holds(self, record: GroupRecord) -> bool:
        return record.reads is not None and self._still_hold(record.reads)

    def _still_hold(self, reads: Sequence[TreeRead]) -> bool:
        context = self.context
        return not reads or Recorder(
            context.resolver, self.snapshot.repo, context.states
        ).still_holds(reads)


def _record(group: list[str], rows: Any, reads: Any, is_settled: bool, kept: Any) -> GroupRecord:
    parts = {key: CachedRoot(_reads(asked), tables) for key, (asked, tables) in kept.items()}
    return GroupRecord(tuple(group), rows, reads and _reads(reads), is_settled, parts)


def _reads(stored: Any) -> list[TreeRead]:
    return [(tuple(question), answer) for question, answer in stored]


def _with_commits(calls: pl.DataFrame, resolver: ModuleResolver) -> pl.DataFrame:
    """Return the calls with the commit that each branch came to.

    It is added last so that a commit which leaves a module alone does not outdate its callers.
    """
    locate = cache(resolver.locate)

    def version(call: dict[str, Any]) -> str | None:
        # A stored frame lacks the columns that are all null.
        if call.get("resolved_from") not in (Supplier.AUDITED, Supplier.MIRROR):
            return call.get("resolved_version")
        found = locate(ModuleRequest(call["source"], call.get("version")))
        if isinstance(found, str):
            return None
        commit = found.snapshot.commit
        return found.package.version or (commit.sha if commit else None)

    versions = [version(call) for call in calls.iter_rows(named=True)]
    return calls.with_columns(resolved_version=pl.Series(versions, dtype=pl.String))


def _file_owners(tree: Tree, forge: str | None) -> pl.DataFrame:
    owners = read_codeowners(tree, forge)
    rows = [
        (tree.repo, path, owner)
        for path in tree.paths()
        if path.endswith(_OWNED_SUFFIXES)
        for owner in owners.of(path)
    ]
    return pl.DataFrame(rows, ["repo", "path", "owner"], orient="row")


def _symlinks(tree: Tree) -> pl.DataFrame:
    rows = []
    for path in tree.paths():
        with suppress(Unreadable):
            if tree.link_target(path) is not None:
                rows.append((tree.repo, path, tree.resolve(path)))
    return pl.DataFrame(rows, ["repo", "path", "target"], orient="row")
