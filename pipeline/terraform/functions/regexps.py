"""Go's regular expressions, run by RE2, whose syntax and matching Go shares."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import re2

from pipeline.terraform.functions.limits import MAX_REGEX_GROUPS, MAX_REGEX_STEPS, REGEX_SECONDS
from pipeline.terraform.values.model import Cause, EvalError, Undecided

# Finds the capture groups, passing over the places where `(` is literal. RE2 reports only the first
# of the groups that share a name, and Terraform uses the others too.
_TOKEN = re.compile(
    r"""\\Q.*?(?:\\E|\Z) | \\. | \[\^?+\]?+(?>\[:\^?[a-z]+:\]|\\.|[^\]])*+\]
    | (?P<group>\((?:\?P?<(?P<name>[^>]*)>|(?!\?)))""",
    re.DOTALL | re.VERBOSE,
)
_UNKNOWN_CLASS = re.compile(rb"invalid character class range: \\[pP]")
_TOO_SLOW = (Cause.LIMIT, "a regular expression that takes too long")


class Pattern(NamedTuple):
    """A compiled expression. `names` has an entry for each group, None where it has no name."""

    compiled: Any
    names: tuple[str | None, ...]


class Match(NamedTuple):
    """One match, with its offsets in characters. `groups[0]` is the whole of it."""

    start: int
    end: int
    groups: tuple[str | None, ...]


@lru_cache(maxsize=128)
def compile_pattern(source: str) -> Pattern:
    """Return the compiled pattern, or raise EvalError where Go would refuse it."""
    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(_encode(source), options)
    except re2.error as error:
        if error.args[0].startswith(b"pattern too large"):
            raise Undecided(Cause.LIMIT, "a regular expression that is too large") from None
        if _UNKNOWN_CLASS.match(error.args[0]):
            # Go knows more names than RE2 does, such as `\p{Letter}`.
            raise Undecided(Cause.UNSUPPORTED, "a Unicode class that RE2 lacks") from None
        raise EvalError("invalid regular expression") from None
    tokens = list(_TOKEN.finditer(source))
    # Go has neither `\C`, which matches one byte, nor group names outside ASCII.
    if any(token[0] == r"\C" or not (token["name"] or "").isascii() for token in tokens):
        raise EvalError("invalid regular expression")
    if compiled.groups > MAX_REGEX_GROUPS:
        raise Undecided(Cause.LIMIT, f"a regular expression of over {MAX_REGEX_GROUPS} groups")
    return Pattern(compiled, tuple(token["name"] for token in tokens if token["group"]))


def matches(pattern: Pattern, text: str) -> Iterator[Match]:
    """Yield each match. As in Go, an empty one straight after another does not count."""
    data = _encode(text)
    # One search is linear but cannot be interrupted, so its worst case is checked beforehand.
    if pattern.compiled.programsize * len(data) > MAX_REGEX_STEPS:
        raise Undecided(*_TOO_SLOW)
    deadline = time.process_time() + REGEX_SECONDS
    last_end, characters = None, 0
    for found in pattern.compiled.finditer(data):
        if time.process_time() > deadline:
            raise Undecided(*_TOO_SLOW)
        start, end = found.span()
        # RE2 steps by bytes, so it also finds empty matches inside a character.
        if end == last_end or (start < len(data) and 0x80 <= data[start] < 0xC0):
            continue
        whole = _decode(data[start:end])
        groups = (None if group is None else _decode(group) for group in found.groups())
        first = characters + len(_decode(data[last_end:start]))
        last_end, characters = end, first + len(whole)
        yield Match(first, characters, (whole, *groups))


def _encode(text: str) -> bytes:
    """Return UTF-8 in which a surrogate, left by a stray byte in a file, is one character."""
    return text.encode(errors="surrogatepass")


def _decode(data: bytes) -> str:
    return data.decode(errors="surrogatepass")
