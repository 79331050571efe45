"""Assembles a template from the flat run of text, interpolations and directives in a string."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from pipeline.hcl.lexer import SPACE
from pipeline.hcl.refusals import SyntaxFault
from pipeline.hcl.syntax import Expr, Group, Literal, Template, TemplateFor, TemplateIf


class Tag(NamedTuple):
    """One `${...}` (its keyword is empty) or `%{...}`."""

    keyword: str
    operands: tuple[Any, ...]
    strips_before: bool
    strips_after: bool
    start: int
    end: int


Piece: TypeAlias = Literal | Tag


@dataclass
class _Section:
    """The parts gathered since an opening directive, or since the `else` of one."""

    tag: Tag
    start: int
    parts: list[Expr] = field(default_factory=list)
    then: Template | None = None


def assemble(opening: str, pieces: list[Piece], start: int, end: int) -> Expr:
    """Return the template that the pieces make.

    `opening` is a quote, a heredoc's first line, or empty for a template file.
    """
    if len(pieces) == 1 and isinstance(tag := pieces[0], Tag) and not tag.keyword:
        return Group(tag.operands[0], start, end)
    if opening.startswith("<<-") or any(
        type(piece) is Tag and (piece.strips_before or piece.strips_after) for piece in pieces
    ):
        pieces = _trimmed(opening, pieces)
    if not pieces:
        return Literal("", start, end)
    if len(pieces) == 1 and isinstance(text := pieces[0], Literal):
        return Literal(text.value, start, end)
    return Template(_nest(pieces), start, end)


def _trimmed(opening: str, pieces: list[Piece]) -> list[Piece]:
    """Return the pieces without the white space that `~` removes.

    Outside quotes Terraform reads text by the line, so a `~` reaches only one line far.
    """
    runs = [
        None if isinstance(piece, Tag) else _lines(str(piece.value), whole=opening == '"')
        for piece in pieces
    ]
    for piece, before, after in zip(pieces, [None, *runs], [*runs[1:], None], strict=False):
        if isinstance(piece, Tag):
            if piece.strips_before and before:
                before[-1] = before[-1].rstrip(SPACE)
            if piece.strips_after and after:
                after[0] = after[0].lstrip(SPACE)
    if opening.startswith("<<-"):
        _dedent(runs)
    return [
        piece if run is None else Literal("".join(run), piece.start, piece.end)
        for piece, run in zip(pieces, runs, strict=True)
    ]


def _lines(text: str, *, whole: bool) -> list[str]:
    if whole:
        return [text]
    *complete, rest = text.split("\n")
    return [line + "\n" for line in complete] + ([rest] if rest else [])


def _dedent(runs: list[list[str] | None]) -> None:
    """Remove the common indentation of a `<<-` heredoc.

    Blank lines are left alone, and so is a line whose preceding newline a `~` removed.
    """
    indented: list[tuple[list[str], int]] = []
    widths = []
    at_line_start = True
    for run in runs:
        if run is None:
            if at_line_start:
                return
            continue
        for index, line in enumerate(run):
            content = line.lstrip(SPACE)
            complete = line.endswith("\n")
            if at_line_start and (content or not complete):
                indented.append((run, index))
                widths.append(len(line) - len(content))
            at_line_start = complete
    width = min(widths, default=0)
    for run, index in indented:
        run[index] = run[index][width:]


def _nest(pieces: list[Piece]) -> tuple[Expr, ...]:
    top: list[Expr] = []
    sections: list[_Section] = []
    for piece in pieces:
        part: Expr
        if isinstance(piece, Literal):
            part = piece
        elif not piece.keyword:
            part = piece.operands[0]
        elif piece.keyword in ("if", "for"):
            sections.append(_Section(piece, piece.end))
            continue
        elif piece.keyword == "else":
            section = _take_section(sections, piece)
            then = Template(tuple(section.parts), section.start, piece.start)
            sections.append(_Section(section.tag, piece.end, then=then))
            continue
        else:
            part = _directive(_take_section(sections, piece), piece)
        (sections[-1].parts if sections else top).append(part)
    if sections:
        tag = sections[-1].tag
        raise SyntaxFault(f"%{{ {tag.keyword} }} has no %{{ end{tag.keyword} }}", tag.start)
    return tuple(top)


def _take_section(sections: list[_Section], closing: Tag) -> _Section:
    opener = "for" if closing.keyword == "endfor" else "if"
    if not sections or sections[-1].tag.keyword != opener:
        raise SyntaxFault(
            f"%{{ {closing.keyword} }} has no matching %{{ {opener} }}", closing.start
        )
    if closing.keyword == "else" and sections[-1].then is not None:
        raise SyntaxFault("%{ if } has a second %{ else }", closing.start)
    return sections.pop()


def _directive(section: _Section, closing: Tag) -> Expr:
    tag = section.tag
    body = Template(tuple(section.parts), section.start, closing.start)
    if tag.keyword == "for":
        key_name, value_name, collection = tag.operands
        return TemplateFor(key_name, value_name, collection, body, tag.start, closing.end)
    if section.then is None:
        nothing = Template((), closing.start, closing.start)
        return TemplateIf(tag.operands[0], body, nothing, tag.start, closing.end)
    return TemplateIf(tag.operands[0], section.then, body, tag.start, closing.end)
