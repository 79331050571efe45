"""Finds the comments and descriptions that a patch may make untrue."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pipeline.fix.callers.samples import INDEXES_AS_KEYS
from pipeline.terraform.configs.model import Declaration, Module

_OF_POSITIONS = re.compile(
    r"\b(count|index(es|ed)?|indices|positions?|(?<!in )(re-?)?order(ed|ing)?)\b", re.IGNORECASE
)
_OF_LISTS = re.compile(rf"\b(list|array)s?\b|{_OF_POSITIONS.pattern}", re.IGNORECASE)


def outdated_comments(old: Module, new: Module) -> Iterator[tuple[str, str, int]]:
    """Yield `comment` or `description` for each, with its path and its line before the patch."""
    now = {each.address: each for each in new.declarations}
    for before in old.declarations:
        after, file = now.get(before.address), before.file
        if not (after and (words := _words_that_age(before, after))):
            continue
        text = file.document.text
        found = (at for at, end in _comments_on(before) if words.search(text, at, end))
        if (first := min(found, default=None)) is not None:
            yield "comment", file.path, file.line(first)
        said = before.body.arguments.get("description") if before.kind == "variable" else None
        reworded = after.body.arguments.get("description")
        if said and reworded and words.search(reworded.text.replace(INDEXES_AS_KEYS, "")):
            yield "description", said.file.path, said.file.line(said.start)


def is_rekeyed(before: Declaration, after: Declaration) -> bool:
    old, new = before.for_each, after.for_each
    return new is not None and new.text != (old and old.text)


def _words_that_age(before: Declaration, after: Declaration) -> re.Pattern[str] | None:
    if is_rekeyed(before, after):
        return _OF_POSITIONS
    old, new = (each.body.arguments.get("type") for each in (before, after))
    is_retyped = before.kind == "variable" and old and new and old.text[:3] != new.text[:3]
    return _OF_LISTS if is_retyped else None


def _comments_on(block: Declaration) -> Iterator[tuple[int, int]]:
    """Yield those inside the block, and those above it with no blank line between."""
    text, top = block.file.document.text, block.start
    for start, end in reversed(block.file.document.comments):
        if end <= top and (text[end - 1 : top].count("\n") > 1 or text[end:top].strip()):
            return
        if start < block.end:
            top = min(top, start)
            yield start, end
