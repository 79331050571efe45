"""The cache key of one root module's impacts: all that they take from lineage.

Lineage covers every root module of a group. Stored impacts are reused while the key stays equal, so
whatever this package reads of a positional block or of its collections belongs here. A collection
written in another root module's files does not: it is never evaluated.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from contextlib import suppress

from pipeline.analysis.blast_radius.element_names import naming_basis
from pipeline.analysis.blast_radius.positional_blocks import (
    PositionalBlock,
    PositionalBlocks,
    SourceCollection,
    preference,
)
from pipeline.analysis.blast_radius.written_collections import WrittenCollection, files_of
from pipeline.sources.tree import Unreadable
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.lineage.marks import Origin


def basis(
    blocks: PositionalBlocks, modules: Sequence[Module], group: Iterable[Environment]
) -> object:
    """Return the key as plain data. `modules` are the root module, then all that it calls."""
    files = files_of(modules, group)
    return [[_block_key(blocks, each, files) for each in blocks.involved_in(m)] for m in modules]


def _block_key(
    blocks: PositionalBlocks, positional: PositionalBlock, files: Set[tuple[str, str]]
) -> object:
    declaration = positional.repetition.declaration
    is_measured = declaration in blocks.measured
    behind = blocks.behind(positional) if is_measured else []
    outside = min((name for source in behind for name in source.outside), default=None)
    sources = [
        (
            _source_key(s),
            [_written_key(blocks, w) for w in s.written_collections if w.is_within(files)],
        )
        for s in sorted(positional.sources, key=preference)
    ]
    picks = positional.arguments, positional.picks_inside, positional.joined_pools
    return declaration.address, is_measured, picks, outside, sources


def _source_key(source: SourceCollection) -> object:
    followed = [(module.tree.repo, module.folder, block.address) for module, block in source.blocks]
    flags = source.shifts, source.drives, source.wraps, source.is_sensitive
    return followed, flags, sorted(source.arguments), naming_basis(source)


def _written_key(blocks: PositionalBlocks, written: WrittenCollection) -> object:
    origin, reads_several = written.origin, blocks.written_collections.reads_several
    nodes = sorted((node.start, node.end, reads_several(node)) for node in written.nodes)
    return written.order, origin.kind, origin.steps, nodes, _data_digest(origin)


def _data_digest(origin: Origin) -> str | None:
    if origin.kind == "file" and origin.module:
        with suppress(Unreadable):
            return origin.module.tree.digest(origin.path)
    return None
