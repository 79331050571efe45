"""Keeps text from repositories from steering the terminal."""

from __future__ import annotations

import re

# Control characters other than tab and newline, the marks that reorder text, and the lone
# surrogates that stand for undecodable bytes in a file name.
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep_lines: bool = False) -> str:
    text = _STEERING.sub(lambda found: ascii(found[0])[1:-1], text)
    return text if keep_lines else " ".join(text.split("\n"))
