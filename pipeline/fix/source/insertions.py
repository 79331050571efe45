"""Splices that add an argument, a local value or a block, laid out as `terraform fmt` would."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.splicing import FileSplice, Splice, line_end, rest_of_line
from pipeline.terraform.configs.model import Argument, Declaration, SourceFile

_COMMENT_LINE = re.compile(r"[ \t]*(#|//)")


def block_lines(header: str, lines: Sequence[str]) -> list[str]:
    return [f"{header} {{", *indented(lines), "}"]


def indented(lines: Sequence[str], by: str = "  ") -> list[str]:
    return [by + line if line else "" for line in lines]


def assignments(pairs: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """Return `name = value` for each pair. A value is given as its lines."""
    lines: list[str] = []
    run: list[tuple[str, str]] = []
    for name, value in (*pairs, ("", ())):
        if len(value) == 1:
            run.append((name, value[0]))
            continue
        width = max((len(each) for each, _ in run), default=0)
        lines += [f"{each:<{width}} = {text}" for each, text in run]
        lines += [f"{name} = {value[0]}", *value[1:]] if value else []
        run = []
    return lines


def has_own_lines(argument: Argument) -> bool:
    """Return whether no other code shares the argument's first or last line."""
    text = argument.file.document.text
    rest = text[argument.end : rest_of_line(text, argument.end)]
    is_last = re.match(r"[ \t]*,?[ \t]*(#|//|/\*|\r?$)", rest, re.MULTILINE) is not None
    is_heredoc = text[argument.end - 1] == "\n"
    return is_last and not is_heredoc and not indent_at(text, argument.start).strip("\ufeff \t")


def after_argument(argument: Argument, lines: Sequence[str]) -> FileSplice:
    """Return the splice that adds lines below an argument. Several are set off by blank lines."""
    text = argument.file.document.text
    if not has_own_lines(argument):
        raise Declined(
            FixReason.ONE_LINE_BLOCK,
            f"{argument.file.path}:{argument.line} has other code on the line where a map would go",
            "Give the list a line of its own, and run the fix again",
        )
    at = rest_of_line(text, argument.end)
    if len(lines) > 1:
        following = text[at:].partition("\n")[0].strip() if at else ""
        lines = ["", *lines, *([""] if following[:1] not in ("", "}") else [])]
    indent = indent_at(text, argument.start).lstrip("\ufeff")
    return _insertion(argument.file, at, indented(lines, indent))


def before_argument(argument: Argument, lines: Sequence[str]) -> FileSplice:
    """Return the splice that adds lines above an argument that `has_own_lines`."""
    indent = indent_at(argument.file.document.text, argument.start)
    return _insertion(argument.file, argument.start - len(indent), indented(lines, indent))


def after_block(block: Declaration, lines: Sequence[str]) -> FileSplice:
    return _insertion(block.file, rest_of_line(block.file.document.text, block.end), ["", *lines])


def before_block(block: Declaration, lines: Sequence[str]) -> FileSplice:
    """Return the splice that adds lines above a block and the comment that belongs to it."""
    text = block.file.document.text
    at = block.start - len(indent_at(text, block.start).lstrip("\ufeff"))
    while at > 1 and _COMMENT_LINE.match(text, above := text.rfind("\n", 0, at - 1) + 1):
        at = above
    return _insertion(block.file, at, [*lines, ""])


def in_lifecycle(block: Declaration, lines: Sequence[str]) -> FileSplice:
    """Return the splice that adds lines at the end of the block's `lifecycle`, or of a new one."""
    text = block.file.document.text
    found = (each for each in block.meta.blocks if each.type == "lifecycle")
    lifecycle = next((each for each in found if each.file is block.file), None)
    outer = lifecycle or block
    indent, closing = indent_at(text, outer.start).lstrip("\ufeff"), outer.end - 1
    added = indented(lines if lifecycle else block_lines("lifecycle", lines), f"{indent}  ")
    if not (before := indent_at(text, closing)).strip():
        at = closing - len(before)
        is_spaced = re.search(r"(\n[ \t]*|\{)\r?\n$", text[outer.start : at])
        return _insertion(block.file, at, added if is_spaced else ["", *added])
    raise Declined(
        FixReason.ONE_LINE_BLOCK,
        f"{block.address} would get a precondition, and has a block that is written on one line",
        "Give its closing brace a line of its own, and run the fix again",
    )


def without_argument(argument: Argument) -> FileSplice:
    """Return the splice that removes an argument that `has_own_lines`."""
    text = argument.file.document.text
    start = argument.start - len(indent_at(text, argument.start))
    return argument.file, Splice(start, rest_of_line(text, argument.end) or len(text), "")


def without_block(block: Declaration) -> FileSplice:
    """Return the splice that removes a block, and the blank line that set it off."""
    text = block.file.document.text
    start, end = block.start, rest_of_line(text, block.end) or len(text)
    if blank := re.compile(r"[ \t]*\r?\n").match(text, end):
        end = blank.end()
    elif text.endswith(line_end(text) * 2, 0, start):
        start -= len(line_end(text))
    return block.file, Splice(start, end, "")


def indent_at(text: str, offset: int) -> str:
    """Return what stands before the offset on its line."""
    return text[text.rfind("\n", 0, offset) + 1 : offset]


def _insertion(file: SourceFile, at: int | None, lines: Sequence[str]) -> FileSplice:
    """Return the splice for lines at the start of a line, or with None after an unended last."""
    text = file.document.text
    added = "".join(line + line_end(text) for line in lines)
    if at is None:
        at, added = len(text), line_end(text) + added
    return file, Splice(at, at, added)
