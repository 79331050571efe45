"""Go's regular expressions, run by the `regex` package.

The pattern is translated token by token: the two dialects read much of the same text differently
(`$`, `\\d`, `{,3}`, flags), and what only one of them accepts must fail as it does in Terraform.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from pipeline.terraform.functions.limits import REGEX_SECONDS, check_nesting
from pipeline.terraform.values.model import Cause, EvalError, Undecided

if TYPE_CHECKING:
    import regex

MAX_REPEAT = 1000
MAX_UNROLLED = 50_000

_ESCAPE = r"\\(?:[pP]\{[^}]*\}|[pP].|x\{[^}]*\}|x..|0[0-7]{0,2}|[1-7][0-7]{1,2}|.)"
_MEMBER = re.compile(rf"\[:\^?[a-z]+:\]|{_ESCAPE}|.", re.DOTALL)
_TOKEN = re.compile(
    rf"""(?P<quoted>\\Q(?P<text>.*?)(?:\\E|\Z))
    |(?P<set>\[\^?+\]?+(?:\[:\^?[a-z]+:\]|{_ESCAPE}|[^\]])*+\])
    |(?P<flags>\(\?(?P<on>[imsU]*)(?:-(?P<off>[imsU]+))?(?P<closer>[:)]))
    |(?P<open>\((?:\?P?<(?P<name>[A-Za-z0-9_]+)>|(?!\?)))
    |(?P<repeat>(?P<count>[*+?]|\{{(?:0|[1-9][0-9]*)(?:,(?:0|[1-9][0-9]*)?)?\}})(?P<lazy>\??))
    |(?P<other>{_ESCAPE}|.)""",
    re.DOTALL | re.VERBOSE,
)
_CLASSES = {
    "d": "0-9",
    "s": r"\t\n\f\r ",
    "w": "0-9A-Za-z_",
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
_CONTROLS = dict(zip("aftnrv", "\a\f\t\n\r\v", strict=True))
_ANCHORS = {r"\A": r"\A", r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?a:\B)"}


class Pattern(NamedTuple):
    """`names` has an entry for each group, None where it has no name."""

    compiled: regex.Pattern[str]
    names: tuple[str | None, ...]


class _Part(NamedTuple):
    """`repeats` is the largest product of nested counts in it, and `size` its length unrolled."""

    text: str
    repeats: int = 1
    size: int = 1


@dataclass
class _Group:
    flags: frozenset[str]
    opening: str = "(?:"
    parts: list[_Part] = field(default_factory=list)

    def closed(self) -> _Part:
        text = self.opening + "".join(part.text for part in self.parts) + ")"
        repeats = max((part.repeats for part in self.parts), default=1)
        return _Part(text, repeats, 1 + sum(part.size for part in self.parts))


def _invalid() -> EvalError:
    return EvalError("invalid regular expression")


@lru_cache(maxsize=512)
def compile_pattern(source: str) -> Pattern:
    import regex  # Slow to import, and most runs never get here.

    names: list[str | None] = []
    text, _, size = _translate(source, names)
    if size > MAX_UNROLLED:
        raise Undecided(Cause.LIMIT, f"a regular expression of over {MAX_UNROLLED:,} parts")
    try:
        return Pattern(regex.compile(text, regex.VERSION1), tuple(names))
    except regex.error:
        raise _invalid() from None


def _translate(source: str, names: list[str | None]) -> _Part:
    stack = [_Group(frozenset())]
    previous = None
    for token in _TOKEN.finditer(source):
        group = stack[-1]
        if token["flags"]:
            flags = group.flags.union(token["on"]).difference(token["off"] or "")
            if token["closer"] == ":":
                stack.append(_Group(flags))
            else:
                group.flags = flags
        elif token["open"]:
            names.append(token["name"])
            stack.append(_Group(group.flags, "("))
        elif token["repeat"]:
            if previous == "repeat" or not group.parts or group.parts[-1].text == "|":
                raise _invalid()
            lazy = bool(token["lazy"]) != ("U" in group.flags)
            group.parts.append(_repeated(group.parts.pop(), token["count"], lazy))
        elif token["quoted"]:
            group.parts += [_Part(_cased(_literal(c), group.flags)) for c in token["text"]]
        elif token[0] == ")" and len(stack) > 1:
            stack.pop()
            stack[-1].parts.append(group.closed())
        else:
            group.parts.append(_Part(_atom(token[0], group.flags)))
        check_nesting(len(stack))
        previous = token.lastgroup
    if len(stack) > 1:
        raise _invalid()
    return stack[0].closed()


def _repeated(part: _Part, count: str, lazy: bool) -> _Part:
    text, repeats, size = part
    counts = [int(digits[:6]) for digits in re.findall("[0-9]+", count)]
    times = max([1, *counts])
    if repeats * times > MAX_REPEAT or counts != sorted(counts):
        raise _invalid()
    return _Part(f"(?:{text}){count}{'?' * lazy}", repeats * times, size * times)


def _atom(token: str, flags: frozenset[str]) -> str:
    if token in _ANCHORS:
        return _ANCHORS[token]
    match token:
        case "|":
            return token
        case ".":
            return "(?s:.)" if "s" in flags else "."
        case "^":
            return r"(?<![^\n])" if "m" in flags else r"\A"
        case "$":
            return r"(?![^\n])" if "m" in flags else r"\Z"
        case "(" | ")" | "[" | "\\":
            raise _invalid()
    if token.startswith("["):
        return _cased(_set(token[1:-1]), flags)
    return _cased(_named_class(token) or _literal(_character(token)), flags)


def _cased(text: str, flags: frozenset[str]) -> str:
    return f"(?i-f:{text})" if "i" in flags else text


def _literal(character: str) -> str:
    return character if character.isalnum() else f"\\U{ord(character):08x}"


def _set(body: str) -> str:
    pending = _MEMBER.findall(body.removeprefix("^"))[::-1]
    parts = []
    while pending:
        member = pending.pop()
        part = _named_class(member)
        if part is None:
            part = _literal(_character(member))
            if len(pending) > 1 and pending[-1] == "-":
                pending.pop()
                part += "-" + _literal(_character(pending.pop()))
        parts.append(part)
    return f"[{'^' * body.startswith('^')}{''.join(parts)}]"


def _named_class(token: str) -> str | None:
    if token.startswith("[:"):
        name, negated = token.strip("[:^]"), "^" in token
    elif token[:2] in (r"\p", r"\P"):
        return token
    elif token.lower() in (r"\d", r"\s", r"\w"):
        name, negated = token[1].lower(), token[1].isupper()
    else:
        return None
    if name not in _CLASSES:
        raise _invalid()
    return f"[{'^' * negated}{_CLASSES[name]}]"


def _character(token: str) -> str:
    if len(token) == 1:
        return token
    code = token[1:]
    if code in _CONTROLS or (len(code) == 1 and code.isascii() and not code.isalnum()):
        return _CONTROLS.get(code, code)
    try:
        if code[0] == "x":
            return chr(int(code[1:].strip("{}"), 16))
        if code[0] == "0" or len(code) > 1:
            return chr(int(code, 8))
    except (ValueError, OverflowError):
        pass
    raise _invalid()


def matches(pattern: Pattern, text: str) -> Iterator[regex.Match[str]]:
    """As in Go, an empty match straight after another match does not count."""
    deadline = time.process_time() + REGEX_SECONDS
    position, last_end = 0, -1
    while position <= len(text):
        try:
            if (left := deadline - time.process_time()) <= 0:
                raise TimeoutError
            found = pattern.compiled.search(text, position, timeout=left)
        except (TimeoutError, MemoryError):
            raise Undecided(Cause.LIMIT, "a regular expression that takes too long") from None
        if found is None:
            return
        if found.end() != last_end:
            yield found
        last_end = found.end()
        position = last_end + (found.start() == last_end)
