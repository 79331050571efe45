"""One unit of a repository in, fact frames out."""

from __future__ import annotations

import polars as pl

from pipeline.analysis.module_groups import ModuleGroup
from pipeline.analysis.settings import Settings
from pipeline.fix.usage import ModuleUsage
from pipeline.ingest.facts import (
    blocks,
    copies,
    evaluations,
    files,
    fixes,
    requirements,
    tracing,
    waivers,
)
from pipeline.ingest.facts.rows import Rows
from pipeline.ingest.root_cache import RootCache
from pipeline.sources.tree import Tree
from pipeline.terraform.configs.loader import Loader, Remote
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.repetitions import repetitions
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.roots.environments import environments, roots


def extract(
    tree: Tree,
    group: ModuleGroup,
    settings: Settings,
    remote: Remote | None = None,
    root_cache: RootCache | None = None,
) -> dict[str, pl.DataFrame]:
    loader, catalogue = Loader(tree, remote), Catalogue(settings.provider_schemas)
    modules = [loader.module(folder) for folder in group]
    planned = [
        environment
        for root in roots(loader, group, settings.environments)
        for environment in environments(loader, root, settings.environments)
    ]
    lineage = Lineage(loader, catalogue, modules, planned)
    traced = repetitions(lineage)

    rows, own = Rows(tree.repo), set(modules)
    for module in modules:
        files.record(rows, loader, module)
        blocks.record(rows, loader, module)
        copies.record(rows, module)
        waivers.record(rows, module)
    requirements.record(rows, lineage, modules)
    tracing.record_repetitions(rows, [each for each in traced if each.module in own])
    tracing.record_reads(rows, [read for read in lineage.reads.found if read.module in own])
    evaluations.record(rows, lineage, planned, traced, own, root_cache)
    fixes.record(rows, ModuleUsage(modules, planned, lineage, traced))
    return rows.frames()
