"""`# tfaudit:ignore RULE[,RULE] [expires=DATE] reason`, and the block that each belongs to."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import date
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from pipeline.analysis.module_groups import is_recorded
from pipeline.ingest.facts.expiries import DATE_LIKE, EXPIRY, day_of
from pipeline.ingest.facts.rows import Rows
from pipeline.sources.tree import join
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Module, SourceFile

_MARKER = re.compile(r"tfaudit:[ \t]?ignore(?![\w-])", re.IGNORECASE)
# A NUL stands where an expiry was, so that the word after it is not taken for another rule.
_RULES = re.compile(r"[\s\0:=]*([\w-]+(?:\s*,\s*[\w-]+)*)?(.*)")
_NEXT_LINE = re.compile(r"[ \t]*\r?\n?[ \t]*")
_LONG_AGO = date(1970, 1, 1)


class _Waiver(NamedTuple):
    """What a comment says. `doubt` is what its writer should be told about its dates."""

    rules: list[str]
    reason: str
    expires: date | None
    doubt: str | None


def record(rows: Rows, loader: Loader, module: Module) -> None:
    """Record the waivers of every file, also those that belong to no block and so do nothing."""
    names = filter(is_recorded, module.tree.names(module.folder))
    for file in (loader.document(module.tree, join(module.folder, name)) for name in names):
        if isinstance(file, SourceFile) and file.document.comments:
            _record_file(rows, module, file)


def _record_file(rows: Rows, module: Module, file: SourceFile) -> None:
    if not _MARKER.search(file.document.text):
        return
    own = (each for each in module.declarations if each.file.path == file.path)
    blocks = sorted(own, key=attrgetter("start"))
    last_lines = list(accumulate((file.line(block.end) for block in blocks), max))
    for comment, marker, waiver in _waivers(file):
        # The block that the comment is in or ends the last line of, or else the next one.
        at = bisect_left(last_lines, file.line(comment))
        for rule in waiver.rules:
            rows.add(
                "inline_waivers",
                module_dir=module.folder,
                path=file.path,
                line=file.line(marker),
                address=blocks[at].address if at < len(blocks) else None,
                rule=rule,
                reason=waiver.reason,
                expires=waiver.expires.isoformat() if waiver.expires else None,
                doubt=waiver.doubt,
            )


def _waivers(file: SourceFile) -> Iterator[tuple[int, int, _Waiver]]:
    """Yield each waiver, after the offsets of its comment and of its marker."""
    text, comments = file.document.text, file.document.comments
    for number, (start, end) in enumerate(comments):
        for marker in _MARKER.finditer(text, start, end):
            last = number
            while last + 1 < len(comments) and _NEXT_LINE.fullmatch(
                text, comments[last][1], comments[last + 1][0]
            ):
                last += 1
            following = _MARKER.search(text, marker.end(), stop := comments[last][1])
            said = text[marker.end() : following.start() if following else stop]
            line, _, below = said.partition("\n")
            before = text[max(start, text.rfind("\n", 0, marker.start())) : marker.start()]
            yield start, marker.start(), _read(line, f"{before}\n{below}")


def _read(line: str, around: str) -> _Waiver:
    """Return the waiver in the rest of a marker's line. The comment `around` it may add a date."""
    line = line.strip().removesuffix("*/")
    parts = _RULES.match(EXPIRY.sub("\0", line))
    assert parts
    rules = [rule.strip() for rule in (parts[1] or "").split(",")]
    reason = parts[2].replace("\0", "").strip().strip(" \t:-,").removeprefix("reason=").strip('"')
    written = [found["day"] for found in EXPIRY.finditer(line)]
    written += [found["day"] for found in EXPIRY.finditer(around) if DATE_LIKE.match(found["day"])]
    days = {text: day_of(text) for text in written}
    for text, day in days.items():
        if day is None:
            # A waiver whose end cannot be read must not last for ever.
            problem = f"not applied: the expiry {text} is not YYYY-MM-DD"
            return _Waiver(rules, f"{reason} ({problem})".strip(), _LONG_AGO, f"is {problem}")
    expires = min(filter(None, days.values()), default=None)
    others = [text for text, day in days.items() if day != expires]
    others += DATE_LIKE.findall(EXPIRY.sub(" ", f"{line}\n{around}"))
    if not others:
        return _Waiver(rules, reason, expires, None)
    end = f"it ends on {expires}" if expires else "to end it, write expires=YYYY-MM-DD"
    return _Waiver(rules, reason, expires, f"mentions {others[0]}, which is not its expiry; {end}")
