"""Shifts and lost addresses as values alone show them, where no source says what was applied."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pipeline.terraform.configs.addresses import Address, InstanceKey, names_of
from pipeline.terraform.plan.changes import Shift, Why
from pipeline.terraform.states.agreement import is_blank
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Map, Seq, Unknown, Value
from pipeline.terraform.values.name_fields import name_rank
from pipeline.terraform.values.unknowns import unmark

Path = tuple[str | int, ...]

_DIGITS = re.compile(r"\d+")
_NUMBER_APART = re.compile(r"(?<![A-Za-z\d.])\d+(?![A-Za-z\d.])")
_ALLOTTED = re.compile(r"[\d.]+(/\d+)?|[\da-f:]+/\d+")
_POSITION_AND_NAME = (
    re.compile(r"(?P<position>\d{1,6})[-_.:/](?P<name>.+)"),
    re.compile(r"(?P<name>.+)[-_.:/](?P<position>\d{1,6})"),
)
_MAX_CANDIDATES = 50


def leaves_of(value: Value, path: Path = ()) -> Iterator[tuple[Path, Value]]:
    """Yield the known texts and numbers in a value, each as text with its path."""
    value = unmark(value)
    if isinstance(value, Map):
        for key, item in value.items.items():
            yield from leaves_of(item, (*path, key))
    elif isinstance(value, Seq):
        for at, item in enumerate(value.items):
            yield from leaves_of(item, (*path, at))
    elif not isinstance(value, Unknown | bool) and not is_blank(value):
        yield path, to_string(value)


def value_shifts(
    before: Mapping[InstanceKey, Value], after: Mapping[InstanceKey, Value]
) -> dict[InstanceKey, Shift]:
    """Return, for each key that has one, a part of its value that went to or came from another."""
    sides = [{key: dict(leaves_of(v)) for key, v in side.items()} for side in (before, after)]
    kept = [key for key in before if key in after]
    paths = {p: None for key in kept for p, v in sides[0][key].items() if sides[1][key].get(p) != v}
    found: dict[InstanceKey, Shift] = {}
    for path in sorted(paths, key=lambda each: name_rank(str(each[-1])) if each else 0):
        old, new = (
            {
                key: _without_position(leaves[path], key)
                for key, leaves in s.items()
                if path in leaves
            }
            for s in sides
        )
        left = {text for key, text in old.items() if new.get(key) != text}
        moved = left & {text for key, text in new.items() if old.get(key) != text}
        for key in kept:
            if key in old and key in new and old[key] != new[key] and moved & {old[key], new[key]}:
                found.setdefault(key, Shift(sides[0][key][path], sides[1][key][path]))
    return found


def _without_position(text: Value, key: InstanceKey) -> str:
    """Return the text without the index that it is numbered by, as `web-2` of `ada-web-2` is."""
    if not isinstance(key, int) or str(text).isdecimal():
        return str(text)
    own = (key, key + 1)
    bare = _NUMBER_APART.sub(lambda found: "" if _number(found[0]) in own else found[0], str(text))
    return bare if any(map(str.isalpha, bare)) and "." not in bare else str(text)


def _number(digits: str) -> int | None:
    return int(digits) if len(digits) < 10 else None


def is_numbered(keys: Sequence[InstanceKey]) -> bool:
    """Return whether keys look like positions: indexes, or strings that differ in a number."""
    return all(isinstance(key, int) or _DIGITS.search(str(key)) for key in keys)


def is_allotted(value: Value) -> bool:
    """Return whether it is a number or an address range, as positions are turned into."""
    return _ALLOTTED.fullmatch(str(value)) is not None


def positional_names(keys: Collection[InstanceKey]) -> dict[str, InstanceKey]:
    """Return each key by its name, if the keys are a run of positions with a name each: `0-ada`."""
    for pattern in _POSITION_AND_NAME:
        found = {key: pattern.fullmatch(key) for key in keys if isinstance(key, str)}
        parts = {key: match for key, match in found.items() if match}
        positions = sorted(int(match["position"]) for match in parts.values())
        names: dict[str, InstanceKey] = {match["name"]: key for key, match in parts.items()}
        is_run = positions in ([*range(len(keys))], [*range(1, len(keys) + 1)])
        if is_run and len(names) == len(keys):
            return names
    return {}


class ObjectValues(NamedTuple):
    """An object that a plan destroys, with all its attributes, or creates, with those known."""

    address: Address
    type: str
    values: Map


def lost_pairs(
    deleted: Sequence[ObjectValues],
    created: Sequence[ObjectValues],
    is_renamed: Callable[[Address, Address], bool],
) -> dict[Address, tuple[Address, Why]]:
    """Return each of a destroyed object and the created one that has its values, with the other.

    Across two blocks, `is_renamed` tells one that replaces the other from one that merely grows.
    """
    holders: defaultdict[Hashable, list[int]] = defaultdict(list)
    old = [dict(leaves_of(each.values)) for each in deleted]
    for at, leaves in enumerate(old):
        for leaf in leaves.items():
            holders[deleted[at].type, leaf].append(at)
    pairs: dict[Address, tuple[Address, Why]] = {}
    for new in created:
        leaves = dict(leaves_of(new.values))
        rarest = min(
            (holders.get((new.type, leaf), []) for leaf in leaves.items()), key=len, default=[]
        )
        free = (at for at in rarest if deleted[at].address not in pairs)
        for at, _ in zip(free, range(_MAX_CANDIDATES), strict=False):
            was = deleted[at].address
            if not leaves.items() <= old[at].items():
                continue
            if names_of(was) != names_of(new.address):
                why = Why.LOST_ADDRESS if is_renamed(was, new.address) else None
            else:
                others = [str(text) for path, text in old[at].items() if path not in leaves]
                why = _within_block(was, new.address, len(rarest) > 1, others)
            if why:
                pairs[was], pairs[new.address] = (new.address, why), (was, why)
                break
    waiting: defaultdict[tuple[str, ...], list[Address]] = defaultdict(list)
    for each in reversed(deleted):
        if each.address not in pairs:
            waiting[names_of(each.address)].append(each.address)
    # A block that changes between `count` and `for_each` loses every address, whatever it holds.
    for new in (new for new in created if new.address not in pairs):
        candidates = waiting[names_of(new.address)]
        if candidates and _is_rekeyed(candidates[-1], new.address):
            was = candidates.pop()
            pairs[was] = (new.address, Why.LOST_ADDRESS)
            pairs[new.address] = (was, Why.LOST_ADDRESS)
    return pairs


def _is_rekeyed(old: Address, new: Address) -> bool:
    return [type(step.key) for step in old] != [type(step.key) for step in new]


def _within_block(old: Address, new: Address, has_twin: bool, others: Sequence[str]) -> Why | None:
    """Return why two objects with equal values are one, unless one merely gives way to another.

    `others` are the old one's values that are not known of the new. They may hold its key.
    """
    if _is_rekeyed(old, new):
        return Why.LOST_ADDRESS
    keys = [(str(a.key), str(b.key)) for a, b in zip(old, new, strict=True) if a.key != b.key]
    if has_twin or not keys:
        return None
    if all(_DIGITS.sub("", one) == _DIGITS.sub("", other) for one, other in keys):
        return Why.SHIFTED
    return None if any(key in text for key, _ in keys for text in others) else Why.LOST_ADDRESS
