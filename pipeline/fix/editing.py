"""Turns a batch of rewrites into new files."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from pipeline.fix.moves import disputed_hosts
from pipeline.fix.proposals import JointSplices, Rewrite
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import Writable
from pipeline.fix.source.splicing import FileSplice, Splice, edited
from pipeline.fix.statements import import_targets, moved_blocks, renames_in, with_state
from pipeline.hcl.syntax import Document, HclError
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import SourceFile
from pipeline.terraform.configs.overlay import RepoPath


def edited_files(
    rewrites: Sequence[Rewrite], loader: Loader, writable: Writable
) -> dict[RepoPath, Document]:
    """Return the new content of each file that the rewrites change. Raises Declined."""
    by_file: dict[SourceFile, list[Splice]] = defaultdict(list)
    for file, splice in (*_own_splices(rewrites), *_move_splices(rewrites, loader)):
        if file.document.text[splice.start : splice.end] != splice.text:
            by_file[file].append(splice)
    files = {}
    for file, splices in by_file.items():
        writable.check(file)
        files[RepoPath(file.repo, file.path)] = _edited(file, splices)
    return files


def _own_splices(rewrites: Sequence[Rewrite]) -> Iterator[FileSplice]:
    parts: dict[Callable[[Sequence[Any]], Iterable[FileSplice]], list[Any]] = defaultdict(list)
    for rewrite in rewrites:
        if isinstance(rewrite.splices, JointSplices):
            parts[rewrite.splices.write].append(rewrite.splices.part)
        else:
            yield from rewrite.splices
    for write, joined in parts.items():
        yield from write(joined)


def _move_splices(rewrites: Sequence[Rewrite], loader: Loader) -> Iterator[FileSplice]:
    renames = renames_in(rewrites)
    moves = with_state(move for rewrite in rewrites for move in rewrite.placement.moves)
    if disputed_hosts(moves, renames):
        raise Declined(
            FixReason.CONFLICTING_MOVES,
            "Its moves contradict those of a module call around it",
            "Fix and apply that call first",
        )
    yield from moved_blocks(moves, renames)
    for folder in sorted({environment.module for environment, _ in renames}):
        yield from import_targets(loader.module(folder), renames)


def _edited(file: SourceFile, splices: Sequence[Splice]) -> Document:
    try:
        document = edited(file.document, splices)
    except HclError:
        raise Declined(
            FixReason.INVALID_REWRITE,
            f"The rewrite of {file.path} is not valid HCL",
            "Convert it by hand",
        ) from None
    if _comments(file.document) - _comments(document):
        raise Declined(
            FixReason.COMMENT_IN_EXPRESSION,
            f"A comment in {file.path} is inside an expression that would be replaced",
            "Move the comment above the argument, and run the fix again",
        )
    return document


def _comments(document: Document) -> Counter[str]:
    return Counter(document.text[start:end] for start, end in document.comments)
