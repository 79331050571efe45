"""Replaces ranges of a text, and lines up `=` and comments again as `terraform fmt` would."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from pipeline.hcl.parser import encoded, parse
from pipeline.hcl.syntax import Attribute, Block, Document, ObjectOf, walk
from pipeline.terraform.configs.model import SourceFile

_EQUALS = re.compile(r"[ \t]*(?==)")
_COMMENT = re.compile(r"#|//|/\*")
_REST_OF_LINE = re.compile(r"(?>[ \t]*/\*.*?\*/)*+[^\n]*\n", re.DOTALL)


class Splice(NamedTuple):
    start: int
    end: int
    text: str


FileSplice: TypeAlias = tuple[SourceFile, Splice]
"""A splice with its file, which has the repository, the path and the text that it cuts."""


class _Cell(NamedTuple):
    """Padding from `start` to `end`, on a line from `line` to `next_line` (past a heredoc)."""

    line: int
    start: int
    end: int
    next_line: int


def spliced(text: str, splices: Iterable[Splice], start: int = 0, end: int | None = None) -> str:
    pieces = []
    for splice in sorted(set(splices)):
        assert splice.start >= start, "splices overlap"
        pieces += [text[start : splice.start], splice.text]
        start = splice.end
    return "".join([*pieces, text[start:end]])


def line_end(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def rest_of_line(text: str, offset: int) -> int | None:
    """Return where the next line starts, past any comment. None on a last line without an end."""
    rest = _REST_OF_LINE.match(text, offset)
    return rest.end() if rest else None


def edited(document: Document, splices: Sequence[Splice]) -> Document:
    """Return the document with the splices made.

    Runs of lines that were lined up still are, and no further left if they had room to spare.
    Others stay as they were. Raises HclError.
    """
    splices = list(_with_single_gaps(splices, line_end(document.text)))
    result = parse(encoded(spliced(document.text, splices)))
    history = [_landed(splices)]
    for cells in (_assignments, _comments):
        unformatted = (run for run in _runs(cells(document)) if _padding(document, run))
        columns = {cell.line: _column(run) for run in unformatted for cell in run}
        padding: list[Splice] = []
        for run in _runs(cells(result)):
            before = [columns.get(_earlier(cell.line, history), 0) for cell in run]
            if None not in before:
                padding += _padding(result, run, max(filter(None, before), default=0))
        padding += _left_over(document, result, history) if cells is _assignments else ()
        if padding:
            result = parse(encoded(spliced(result.text, padding)))
            history.append(_landed(padding))
    return result


def _left_over(
    document: Document, result: Document, history: Sequence[Sequence[tuple[int, Splice]]]
) -> Iterator[Splice]:
    """Yield one space for the padding of each assignment whose value now spans several lines."""
    lined_up = (run for run in _runs(_assignments(document)) if not _padding(document, run))
    padded = {cell.end for run in lined_up for cell in run if cell.end > cell.start + 1}
    if not padded:
        return
    level = {cell.start for cell in _assignments(result)}
    for _, name_end, _, _ in _pairs(result.attributes, result.blocks):
        gap = _EQUALS.match(result.text, name_end)
        if gap and name_end not in level and _earlier(gap.end(), history) in padded:
            yield Splice(name_end, gap.end(), " ")


def _with_single_gaps(splices: Iterable[Splice], end: str) -> Iterator[Splice]:
    """Yield the splices, with insertions at one place joined and set off by one blank line."""
    for (start, stop), same in groupby(sorted(set(splices)), key=itemgetter(0, 1)):
        texts = [each.text for each in same]
        if start < stop:
            yield from (Splice(start, stop, text) for text in texts)
        else:
            yield Splice(start, stop, reduce(partial(_joined, end), texts))


def _joined(end: str, first: str, second: str) -> str:
    return first + (second.removeprefix(end) if first.endswith(end * 2) else second)


def _landed(splices: Iterable[Splice]) -> list[tuple[int, Splice]]:
    """Return each splice with the offset at which its text starts in the result."""
    landed, growth = [], 0
    for splice in sorted(set(splices)):
        landed.append((splice.start + growth, splice))
        growth += len(splice.text) - splice.end + splice.start
    return landed


def _earlier(offset: int, history: Sequence[Sequence[tuple[int, Splice]]]) -> int:
    """Return where an offset was before these rounds of splices."""
    for landed in reversed(history):
        if passed := bisect_left(landed, offset, key=lambda each: each[0]):
            at, splice = landed[passed - 1]
            beyond = offset - at - len(splice.text)
            offset = splice.end + beyond if beyond >= 0 else splice.start
    return offset


def _runs(cells: Iterable[_Cell]) -> list[list[_Cell]]:
    runs: list[list[_Cell]] = []
    for cell in sorted(cells):
        if runs and runs[-1][-1].next_line == cell.line:
            runs[-1].append(cell)
        else:
            runs.append([cell])
    return runs


def _column(run: list[_Cell]) -> int | None:
    """Return the column in which two or more cells all end, if there is one."""
    columns = {cell.end - cell.line for cell in run}
    is_spaced = all(cell.end > cell.start for cell in run)
    return columns.pop() if len(run) > 1 and len(columns) == 1 and is_spaced else None


def _padding(document: Document, run: list[_Cell], least: int = 0) -> list[Splice]:
    column = max(least, *(cell.start - cell.line + 1 for cell in run))
    wanted = (Splice(cell.start, cell.end, " " * (cell.line + column - cell.start)) for cell in run)
    return [each for each in wanted if document.text[each.start : each.end] != each.text]


def _line_after(text: str, offset: int) -> int:
    return text.find("\n", offset) + 1 or len(text)


def _assignments(document: Document) -> Iterator[_Cell]:
    """Yield the padding before each `=` that `terraform fmt` lines up.

    A value that opens a bracket and closes it on a later line takes no part, nor does one whose
    line closes a bracket around it.
    """
    text = document.text
    for start, name_end, value_start, end in _pairs(document.attributes, document.blocks):
        line = text.rfind("\n", 0, start) + 1
        gap = _EQUALS.match(text, name_end)
        is_level = text.find("\n", start, end) < 0 or text.startswith("<<", value_start)
        if gap and is_level and not text[line:start].strip():
            next_line = _line_after(text, end - 1)
            rest = _COMMENT.split(text[end:next_line], 1)[0]
            if sum(map(rest.count, ")]}")) <= sum(map(rest.count, "([{")):
                yield _Cell(line, name_end, gap.end(), next_line)


def _pairs(
    attributes: Iterable[Attribute], blocks: Iterable[Block]
) -> Iterator[tuple[int, int, int, int]]:
    for name, expr, start, end in attributes:
        yield start, start + len(name), expr.start, end
        for node in walk(expr):
            if type(node) is ObjectOf:
                yield from ((k.start, k.end, v.start, v.end) for k, v in node.items)
    for block in blocks:
        yield from _pairs(block.attributes, block.blocks)


def _comments(document: Document) -> Iterator[_Cell]:
    text = document.text
    for start, _ in document.comments:
        line = text.rfind("\n", 0, start) + 1
        code = text[line:start].rstrip(" \t")
        if code.lstrip("\ufeff") and not text.startswith("/*", start):
            yield _Cell(line, line + len(code), start, _line_after(text, start))
