"""Chooses the natural key: unique, known at plan time and not sensitive at every site."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.strategies.for_each.elements import InstanceElements, unusable
from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Map, Seq, Value
from pipeline.terraform.values.unknowns import is_known, is_sensitive

FieldPath: TypeAlias = tuple[str | int, ...]

MAX_KEY_LENGTH = 256
MAX_FIELDS = 6
_IDENTIFIER = re.compile(r"[A-Za-z_][\w-]*")
_NAMES = [re.compile(p, re.I) for p in ("^name$", "^(key|id)$", "name$", "(^|_)(key|id|email)$")]
_SECRET = re.compile(
    r"(pass(word|phrase|wd)?|pwd|psk|secret|token|credential)s?(_?(hash|string|value|data))?$"
    r"|(private|api|access|secret|shared)_?key",
    re.I,
)
_PROSE = re.compile(r"desc|comment|note|^tags$|^labels$|^value$", re.I)


class KeyField(NamedTuple):
    """A field of the element. `is_list` if its items are joined."""

    path: FieldPath
    is_list: bool = False

    def spell(self, element: str) -> str:
        steps = "".join(map(_step, self.path))
        return f'join(",", {element}{steps})' if self.is_list else element + steps


class NaturalKey(NamedTuple):
    """`is_element` if the elements are strings, and their own keys."""

    parts: tuple[KeyField, ...]
    is_element: bool = False

    def spell(self, element: str) -> str:
        texts = [part.spell(element) for part in self.parts]
        return texts[0] if len(texts) == 1 else '"' + ":".join(f"${{{t}}}" for t in texts) + '"'

    def of(self, element: Value) -> str | None:
        texts = [_text(_at(element, part.path), part.is_list) for part in self.parts]
        return None if None in texts else ":".join(map(str, texts))


def natural_key(listings: Sequence[InstanceElements], identifying: Collection[str]) -> NaturalKey:
    """`identifying` names the fields whose change would replace the instance anyway."""
    elements = [element for listing in listings for element in listing.elements.values()]
    parts = [
        part
        for part in _parts(elements[0], ())
        if all(_text(_at(element, part.path), part.is_list) is not None for element in elements)
        and not _is_key_today(part, listings)
    ]
    for key in _candidates(parts, elements, identifying):
        if all(is_unique(key, listing) for listing in listings):
            return key
    for listing in listings:
        for element in listing.elements.values():
            if not is_known(element) or is_sensitive(element):
                raise unusable(listing.use, "What tells the elements apart", element)
    if parts and not isinstance(elements[0], Map):
        raise Declined(
            FixReason.DUPLICATE_ELEMENTS,
            "The list holds the same element twice, so keys would collide",
            "Remove the duplicates, or give each element a name",
        )
    raise Declined(
        FixReason.NO_KEY,
        "Nothing in the elements is fit to be a key",
        "Give each element a unique name",
    )


def _is_key_today(part: KeyField, listings: Sequence[InstanceElements]) -> bool:
    pairs = (pair for listing in listings for pair in listing.elements.items())
    return bool(part.path) and all(
        NaturalKey((part,)).of(element) == str(key) for key, element in pairs
    )


def is_unique(key: NaturalKey, listing: InstanceElements) -> bool:
    keys = {key.of(element) for element in listing.elements.values()}
    return None not in keys and len(keys) == len(listing.elements)


def _candidates(
    parts: list[KeyField], elements: list[Value], identifying: Collection[str]
) -> Iterator[NaturalKey]:
    if KeyField(()) in parts:
        yield NaturalKey((KeyField(()),), all(isinstance(element, str) for element in elements))
        return
    if isinstance(elements[0], Seq):
        # A pair from setproduct() is told from the others by both of its halves.
        halves = [[p for p in parts if p.path[0] == i] for i in range(len(elements[0].items))]
        if halves and all(halves):
            yield NaturalKey(tuple(min(half, key=_rank) for half in halves))
    strings = [p for p in parts if not p.is_list and isinstance(_at(elements[0], p.path), str)]
    named = sorted((p for p in strings if _rank(p)[0] < len(_NAMES)), key=_rank)
    yield from (NaturalKey((part,)) for part in named if len(part.path) == 1)
    plain = [part for part in parts if not any(map(is_prose, part.path))]
    if 0 < len(fixed := [part for part in plain if part.path[0] in identifying]) <= MAX_FIELDS:
        yield NaturalKey(tuple(sorted(fixed, key=_rank)))
    ranked = sorted((part for part in plain if part in strings), key=_rank)[:MAX_FIELDS]
    telling = ranked or [part for part in plain if "port" in str(part.path[-1])]
    for pool in (ranked, [*ranked, *(p for p in plain if p not in strings)][: 2 * MAX_FIELDS]):
        for size in range(1, MAX_FIELDS + 1):
            for chosen in combinations(pool, size):
                # A size or a switch alone is a setting: editing it must not replace anything.
                if any(part in telling for part in chosen):
                    yield NaturalKey(tuple(part for part in parts if part in chosen))


def is_prose(field: str | int) -> bool:
    return bool(_PROSE.search(str(field)))


def is_secret(field: str | int) -> bool:
    return bool(_SECRET.search(str(field)))


def _rank(part: KeyField) -> tuple[int, int]:
    name = str(part.path[-1])
    rank = next((i for i, pattern in enumerate(_NAMES) if pattern.search(name)), len(_NAMES))
    return rank, len(part.path)


def _parts(value: Value, path: FieldPath) -> Iterator[KeyField]:
    if path and is_secret(path[-1]):
        return
    if isinstance(value, Map) and len(path) < 2:
        for name, item in value.items.items():
            yield from _parts(item, (*path, name))
    elif isinstance(value, Seq) and not path and value.kind != "set":
        for index, item in enumerate(value.items):
            yield from _parts(item, (index,))
    elif path or not isinstance(value, Seq):
        yield KeyField(path, isinstance(value, Seq))


def _at(value: Value, path: FieldPath) -> Value:
    for step in path:
        if isinstance(value, Map) and isinstance(step, str):
            value = value.items.get(step)
        elif isinstance(value, Seq) and isinstance(step, int) and step < len(value.items):
            value = value.items[step]
        else:
            return None
    return value


def _text(value: Value, is_list: bool) -> str | None:
    if is_list:
        texts = [_text(item, False) for item in value.items] if isinstance(value, Seq) else [None]
        return None if None in texts else ",".join(map(str, texts))
    if value is None or isinstance(value, Seq | Map) or not is_known(value) or is_sensitive(value):
        return None
    text = to_string(value)
    return text if len(text) <= MAX_KEY_LENGTH and text.isprintable() else None


def _step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if _IDENTIFIER.fullmatch(step) else f"[{quote(step)}]"
