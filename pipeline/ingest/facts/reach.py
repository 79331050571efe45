"""What bears on whether a hazard is reached: unseen callers, and the code around an index."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pipeline.analysis.folder_roles import is_offered
from pipeline.analysis.identity.single_elements import index_context
from pipeline.fix.usage import ModuleUsage
from pipeline.ingest.facts.rows import Rows
from pipeline.terraform.configs.mentions import mentions_in_file
from pipeline.terraform.configs.model import Module
from pipeline.terraform.lineage.reads import BlockRead


def record_libraries(rows: Rows, usage: ModuleUsage, modules: Sequence[Module]) -> None:
    """Add the roots that are libraries, and the modules that only libraries and examples reach."""
    for root in sorted({each.root for each in usage.group.environments if usage.is_library(each)}):
        rows.add("library_root_facts", root=root, is_offered=is_offered(usage.loader.module(root)))
    for module in modules:
        real = [
            each for each in usage.environments(module) if not usage.roles.is_showcase(each.root)
        ]
        if real and all(map(usage.is_library, real)):
            rows.add("library_facts", module_dir=module.folder)


def record_unread_callers(rows: Rows, usage: ModuleUsage, modules: Sequence[Module]) -> None:
    """Add the files that do not parse, and whose text names one of the modules or a caller."""
    tree = usage.loader.tree
    unread = {
        problem.path: mentions_in_file(tree, problem.path).folders - {other.folder}
        for other in (usage.group.modules if modules else ())
        for problem in other.problems
        if problem.status == "failed" and not usage.roles.is_example(other.folder)
    }
    for module in modules if unread else ():
        on_the_way = {each.folder for each in usage.with_callers(module) if each.tree is tree}
        for path, named in sorted(unread.items()):
            for folder in sorted(named & on_the_way):
                rows.add("unread_caller_facts", module_dir=module.folder, called=folder, path=path)


def record_index_contexts(rows: Rows, reads: Iterable[BlockRead]) -> None:
    for read in reads:
        if read.index in (0, "0") and (context := index_context(read.reader, read.offset)):
            path = read.reader.file.path
            rows.add("index_context_facts", path=path, read_offset=read.offset, context=context)
