"""Extracts the facts of one group of modules."""

from __future__ import annotations

import polars as pl

from pipeline.analysis.calls.third_party import ThirdParty
from pipeline.analysis.identity.positional import PositionAnalysis
from pipeline.analysis.module_groups import ModuleGroup
from pipeline.analysis.project import Project
from pipeline.analysis.tracing import TracedGroup, trace_group
from pipeline.fix.usage import ModuleUsage
from pipeline.ingest.facts import (
    blocks,
    copies,
    evaluations,
    files,
    fixes,
    inputs,
    keys,
    orders,
    reach,
    rekeying,
    requirements,
    retention,
    root_variables,
    state_places,
    states,
    tracing,
    variations,
    waivers,
)
from pipeline.ingest.facts.calls import CallFacts
from pipeline.ingest.facts.rows import Rows
from pipeline.ingest.root_cache import RootCache
from pipeline.terraform.functions.data_files import logged


def extract(
    project: Project, folders: ModuleGroup, root_cache: RootCache | None = None
) -> dict[str, pl.DataFrame]:
    """Return the group's fact tables, by name."""
    rows = Rows(project.tree.repo)
    with logged() as log:
        group = trace_group(project, folders)
        _record(rows, group, root_cache)
    inputs.record(rows, group, log)
    states.record(rows, group, root_cache)
    return rows.frames()


def _record(rows: Rows, group: TracedGroup, root_cache: RootCache | None) -> None:
    project = group.project
    loader, modules, lineage = project.loader, group.modules, group.lineage
    traced = group.repetitions
    positions = PositionAnalysis(traced, project.conventions)
    own = set(modules)
    for module in modules:
        files.record(rows, loader, module)
        blocks.record(rows, loader, module)
        copies.record(rows, module)
        state_places.record(rows, module)
        waivers.record(rows, loader, module)
    requirements.record(rows, lineage, project.conventions, modules)
    tracing.record_repetitions(
        rows, lineage, [each for each in traced if each.module in own], positions
    )
    reads = [read for read in lineage.reads.found if read.module in own]
    tracing.record_reads(rows, reads)
    reach.record_index_contexts(rows, reads)
    keys.record(rows, positions, project.catalogue, own)
    rekeying.record(rows, lineage, positions, project.conventions, own)
    tracing.record_library_keys(rows, lineage, positions, own)
    calls = CallFacts(lineage, positions, ThirdParty(project.conventions, group.environments))
    calls.record_modules(rows, modules)
    evaluations.record(rows, lineage, group.environments, positions, calls, own, root_cache)
    usage = ModuleUsage(group)
    fixes.record(rows, usage)
    repeating = {each.module for each in positions.repetitions}
    reached = [each for each in modules if each in repeating]
    reach.record_libraries(rows, usage, reached)
    reach.record_unread_callers(rows, usage, reached)
    root_variables.record(rows, usage, positions)
    variations.record(rows, positions, own)
    retention.record(rows, usage, modules)
    orders.record(rows, lineage, modules)
