"""What bears on whether a hazard is reached: unseen callers, and the code around an index."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pipeline.analysis.identity.single_elements import index_context
from pipeline.fix.usage import ModuleUsage
from pipeline.ingest.facts.rows import Rows
from pipeline.terraform.configs.model import Module
from pipeline.terraform.lineage.reads import BlockRead


def record_libraries(rows: Rows, usage: ModuleUsage, modules: Sequence[Module]) -> None:
    """Add the roots that are libraries, and the modules that only libraries and examples reach."""
    environments = usage.group.environments if modules else ()
    for root in sorted({each.root for each in environments if usage.is_library(each)}):
        rows.add("library_root_facts", root=root)
    for module in modules:
        real = [
            each for each in usage.environments(module) if not usage.roles.is_showcase(each.root)
        ]
        if real and all(map(usage.is_library, real)):
            rows.add("library_facts", module_dir=module.folder)


def record_index_contexts(rows: Rows, reads: Iterable[BlockRead]) -> None:
    for read in reads:
        if read.index in (0, "0") and (context := index_context(read.reader, read.offset)):
            path = read.reader.file.path
            rows.add("index_context_facts", path=path, read_offset=read.offset, context=context)
