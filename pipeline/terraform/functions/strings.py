"""String functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pipeline.terraform.functions.limits import check_characters, check_values
from pipeline.terraform.functions.registry import (
    STRINGS,
    Pending,
    function,
    string_list,
    texts,
    whole,
)
from pipeline.terraform.values.model import (
    BOOL,
    NUMBER,
    STRING,
    EvalError,
    Number,
    Seq,
    Unknown,
    Value,
)

# Go's white space. Python's also takes in four ASCII separators.
_SPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)


def graphemes(text: str) -> Sequence[str]:
    """Return the characters as a reader counts them, which is how Terraform measures strings."""
    if text.isascii() and "\r\n" not in text:
        return text
    import regex  # Slow to import, and most runs never get here.

    return regex.findall(r"\X", text)


def _recase(text: str, change: Callable[[str], str]) -> str:
    """Return the text recased one character at a time, as in Go: `ß` never becomes `SS`."""
    if text.isascii():
        return change(text)
    return "".join(new if len(new := change(old)) == 1 else old for old in text)


@function("upper", STRING, returns=STRING)
def _upper(text: str) -> Value:
    return _recase(text, str.upper)


@function("lower", STRING, returns=STRING)
def _lower(text: str) -> Value:
    return _recase(text.replace("\u0130", "i"), str.lower)


@function("title", STRING, returns=STRING)
def _title(text: str) -> Value:
    def separates(before: str) -> bool:
        return not (before.isalnum() or before == "_") if before.isascii() else before in _SPACE

    pairs = zip(" " + text, text, strict=False)
    return "".join(_recase(this, str.title) if separates(last) else this for last, this in pairs)


@function("chomp", STRING, returns=STRING)
def _chomp(text: str) -> Value:
    return text.rstrip("\r\n")


@function("trim", STRING, STRING, returns=STRING)
def _trim(text: str, characters: str) -> Value:
    return text.strip(characters)


@function("trimspace", STRING, returns=STRING)
def _trimspace(text: str) -> Value:
    return text.strip(_SPACE)


function("trimprefix", STRING, STRING, returns=STRING)(str.removeprefix)
function("trimsuffix", STRING, STRING, returns=STRING)(str.removesuffix)
function("endswith", STRING, STRING, returns=BOOL)(str.endswith)
function("strcontains", STRING, STRING, returns=BOOL)(str.__contains__)


@function("startswith", STRING, STRING, returns=BOOL, needs="nothing")
def _startswith(text: str | Unknown, prefix: str | Unknown) -> Value:
    if isinstance(prefix, Unknown):
        raise Pending
    if isinstance(text, Unknown):
        if len(text.prefix) < len(prefix):
            raise Pending
        return text.prefix.startswith(prefix)
    return text.startswith(prefix)


@function("strrev", STRING, returns=STRING)
def _strrev(text: str) -> Value:
    return "".join(reversed(graphemes(text)))


@function("substr", STRING, NUMBER, NUMBER, returns=STRING)
def _substr(text: str, offset: Number, length: Number) -> Value:
    rest = graphemes(text)[whole(offset) :]
    # Terraform takes a length of 0 after a negative offset to mean all the rest.
    return "".join(rest if length < 0 or (length == 0 and offset < 0) else rest[: whole(length)])


@function("indent", NUMBER, STRING, returns=STRING)
def _indent(spaces: Number, text: str) -> Value:
    if whole(spaces) < 0:
        raise EvalError("the number of spaces must not be negative")
    check_characters(whole(spaces) * max(text.count("\n"), 1))
    return text.replace("\n", "\n" + " " * whole(spaces))


@function("split", STRING, STRING, returns=STRINGS)
def _split(separator: str, text: str) -> Value:
    check_values(text.count(separator))
    return string_list(text.split(separator) if separator else list(text))


@function("join", STRING, STRINGS, rest=STRINGS, returns=STRING)
def _join(separator: str, *lists: Seq) -> Value:
    parts = [text for strings in lists for text in texts(strings)]
    check_characters(sum(map(len, parts)) + len(separator) * (len(parts) - 1))
    return separator.join(parts)
