"""Turns a batch of rewrites into new files."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from typing import Any

from pipeline.fix.callers.wider_usage import WiderUsage
from pipeline.fix.moves import disputed_hosts
from pipeline.fix.proposals import JointSplices, Rewrite
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import Writable, check_no_secret
from pipeline.fix.source.splicing import FileSplice, Splice, edited
from pipeline.fix.statements import import_targets, moved_blocks, renames_in, with_state
from pipeline.fix.unit_moves import generate_blocks
from pipeline.fix.usage import MADE_UP, ModuleUsage
from pipeline.fix.version_floor import floor_splices
from pipeline.hcl.syntax import Document, HclError
from pipeline.terraform.configs.addresses import Address
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES
from pipeline.terraform.configs.model import Module, SourceFile
from pipeline.terraform.configs.overlay import RepoPath

_STRING = re.compile(r'[^"\s=]+|"[^"\n]*"')


def edited_files(
    rewrites: Sequence[Rewrite], usage: ModuleUsage, writable: Writable
) -> dict[RepoPath, Document]:
    """Return the new content of each file that the rewrites change. Raises Declined."""
    by_file: dict[SourceFile, list[Splice]] = defaultdict(list)
    for file, splice in (*_own_splices(rewrites), *_move_splices(rewrites, usage)):
        if MADE_UP in splice.text:
            raise Declined(
                FixReason.UNKNOWN_COLLECTION,
                f"{file.path} would have to name the elements, which only callers know",
                "Convert it by hand",
            )
        strings = _STRING.findall(splice.text) if usage.secrets else ()
        check_no_secret(usage, (each for each in strings if each not in file.document.text))
        if file.document.text[splice.start : splice.end] != splice.text:
            by_file[file].append(splice)
    files, dropped = {}, {text for each in rewrites for text in each.dropped_comments}
    for file, splices in by_file.items():
        writable.check(file)
        files[RepoPath(file.repo, file.path)] = _edited(file, splices, dropped)
    return files


def with_version_floors(
    files: Mapping[RepoPath, Document], usage: ModuleUsage, writable: Writable
) -> Mapping[RepoPath, Document]:
    """Return the fixed files, with each `required_version` raised to what their new blocks need."""
    by_file: dict[SourceFile, list[Splice]] = defaultdict(list)
    for file, splice in floor_splices(usage.loader, usage.loader_with(files), files):
        # A shared or generated versions file keeps its bound. Old versions fail on the new blocks.
        with suppress(Declined):
            writable.check(file)
            by_file[file].append(splice)
    raised = {RepoPath(f.repo, f.path): edited(f.document, each) for f, each in by_file.items()}
    return {**files, **raised}


def _own_splices(rewrites: Sequence[Rewrite]) -> Iterator[FileSplice]:
    parts: dict[Callable[[Sequence[Any]], Iterable[FileSplice]], list[Any]] = defaultdict(list)
    for rewrite in rewrites:
        if isinstance(rewrite.splices, JointSplices):
            parts[rewrite.splices.write].append(rewrite.splices.part)
        else:
            yield from rewrite.splices
    for write, joined in parts.items():
        yield from write(joined)


def _move_splices(rewrites: Sequence[Rewrite], usage: ModuleUsage) -> Iterator[FileSplice]:
    renames, wider = renames_in(rewrites), WiderUsage(usage)
    moves = with_state(move for rewrite in rewrites for move in rewrite.placement.moves)
    if disputed_hosts(moves, renames):
        raise Declined(
            FixReason.CONFLICTING_MOVES,
            "Its moves contradict those of a module call around it",
            "Fix and apply that call first",
        )
    yield from moved_blocks(moves, renames)
    in_units = with_state(move for rewrite in rewrites for move in rewrite.placement.in_units)
    yield from generate_blocks(wider, in_units, renames)
    by_root: dict[Module, list[tuple[Address, str]]] = defaultdict(list)
    for (environment, address), key in renames.items():
        if not usage.is_trial(environment):
            by_root[environment.root_module(wider.loader_of(environment))].append((address, key))
    for root, own in by_root.items():
        yield from import_targets(root, own)


def _edited(file: SourceFile, splices: Sequence[Splice], dropped: Set[str]) -> Document:
    in_the_way = Declined(
        FixReason.COMMENT_IN_EXPRESSION,
        f"A comment in {file.path} is inside an expression that would be replaced",
        "Move the comment above the argument, and run the fix again",
    )
    try:
        document = edited(file.document, splices)
    except HclError as error:
        if error.reason.endswith("is set twice") and file.path.endswith(VARIABLE_SUFFIXES):
            raise Declined(
                FixReason.SHARED_FILE,
                f"{file.path} already sets a variable of the name that the fix would add",
                "Rename that variable, or give this root module its own copy",
            ) from None
        starts = [start for start, _ in file.document.comments]
        if any(each.start <= start < each.end for each in splices for start in starts):
            raise in_the_way from None
        raise Declined(
            FixReason.INVALID_REWRITE,
            f"The rewrite of {file.path} is not valid HCL",
            "Convert it by hand",
        ) from None
    if (_comments(file.document) - _comments(document)).keys() - dropped:
        raise in_the_way
    return document


def _comments(document: Document) -> Counter[str]:
    return Counter(document.text[start:end] for start, end in document.comments)
