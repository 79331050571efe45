"""`# tfaudit:ignore RULE[,RULE] [expires=DATE] reason`, and the block that each belongs to."""

from __future__ import annotations

import re
from bisect import bisect_left
from datetime import date
from itertools import accumulate
from operator import attrgetter

from pipeline.ingest.facts.rows import Rows
from pipeline.terraform.configs.model import Declaration, Module

_MARKER = "tfaudit:ignore"
_WAIVER = re.compile(_MARKER + r"[ \t]+([\w-]+(?:[ \t]*,[ \t]*[\w-]+)*)(.*)")
_EXPIRY = re.compile(
    r"\b(?:expires|until)(?:[ \t]*[=:][ \t]*|[ \t]+(?=\d))[\"']?([^\s\"',;)]*)[\"']?"
)


def record(rows: Rows, module: Module) -> None:
    for file in module.files:
        text = file.document.text
        if _MARKER not in text:
            continue
        blocks = sorted((d for d in module.declarations if d.file is file), key=attrgetter("start"))
        last_lines = list(accumulate((file.line(block.end) for block in blocks), max))
        for start, end in file.document.comments:
            for match in _WAIVER.finditer(text, start, end):
                # The block that the comment is in or ends the last line of, or else the next one.
                if (at := bisect_left(last_lines, file.line(start))) < len(blocks):
                    _record(rows, module, blocks[at], file.line(match.start()), match)


def _record(
    rows: Rows, module: Module, declaration: Declaration, line: int, match: re.Match[str]
) -> None:
    rest, expires = match[2].strip().removesuffix("*/"), None
    reason = _EXPIRY.sub("", rest).strip(" \t:-,").removeprefix("reason=").strip('"')
    if written := _EXPIRY.search(rest):
        try:
            expires = date.fromisoformat(written[1])
        except ValueError:
            # A waiver whose end cannot be read must not last for ever.
            expires = date(1970, 1, 1)
            reason = f"{reason} (not applied: the expiry {written[1]} is not YYYY-MM-DD)".strip()
    for rule in match[1].split(","):
        rows.add(
            "inline_waivers",
            module_dir=module.folder,
            path=declaration.file.path,
            line=line,
            address=declaration.address,
            rule=rule.strip(),
            reason=reason,
            expires=expires.isoformat() if expires else None,
        )
