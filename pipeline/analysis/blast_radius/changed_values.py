"""The value that an edit changes in an instance, in words that give no secret away."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from ipaddress import ip_network
from typing import NamedTuple

from pipeline.analysis.blast_radius.editable_collections import EditableCollection
from pipeline.analysis.blast_radius.element_names import by_position, element_names, shown
from pipeline.analysis.blast_radius.instance_reads import InstanceRead, InstanceReads
from pipeline.analysis.blast_radius.what_if import BY_DAMAGE, Effect
from pipeline.terraform.configs.addresses import Step, spell
from pipeline.terraform.plan.changes import Difference
from pipeline.terraform.values.model import Map, Seq, Value
from pipeline.terraform.values.secrets import is_secret_name
from pipeline.terraform.values.unknowns import is_sensitive, symbol_of

_NAME = re.compile(r"(^|_)(name|identifier|bucket|zone)$", re.IGNORECASE)
_NUMBER = re.compile(r"(^|_)(priority|port|number|no|index|lun|order|precedence)$")
_UNTOLD = ("its value today", "another value")


class ChangedValue(NamedTuple):
    """An `argument`, and what to call its value `before` and `after`. The two always differ."""

    argument: str
    before: str
    after: str


class ChangedValues:
    """The changed values of a block that reads the `collections`.

    Only these are spelled out: a reference to another instance, the name of an element, an IP
    address or range, a name, and a number such as a priority.
    """

    def __init__(self, reads: InstanceReads, collections: Sequence[EditableCollection]) -> None:
        self._reads, self._collections = reads, collections

    @cached_property
    def _names(self) -> set[str | None]:
        """The names of all elements, and None if any has none that may be shown."""
        named = (pair for each in self._collections for pair in enumerate(element_names(each)))
        return {None if name == by_position(at) else name for at, name in named}

    def of(self, effect: Effect) -> ChangedValue | None:
        """Return the change that forces the effect's action, or None if no argument changes."""
        worst = max((each.effect for each in effect.differences), key=BY_DAMAGE.index, default=None)
        found = [self._told(effect, each) for each in effect.differences if each.effect is worst]
        return min(found, key=lambda each: (each[1:] == _UNTOLD, each.argument), default=None)

    def _told(self, effect: Effect, difference: Difference) -> ChangedValue:
        name, member = difference.name, effect.instance.member(difference.name)
        before, after = difference.before, difference.after
        is_marked = bool(member and member.sensitive) or is_sensitive(before) or is_sensitive(after)
        path, before, after = _innermost(tuple(map(str, difference.path)), before, after)
        if not (is_marked or any(map(is_secret_name, path))):
            old, new = self._plain(path[-1], before), self._plain(path[-1], after)
            if old and new and old != new:
                return ChangedValue(name, old, new)
        return ChangedValue(name, *(self._references(effect, name) or _UNTOLD))

    def _plain(self, name: str, value: Value) -> str | None:
        text = shown(value)
        if text is None or text in self._names:
            return text
        is_plain = _is_ip(text) or _NAME.search(name) or (text.isdecimal() and _NUMBER.search(name))
        return text if is_plain and None not in self._names else None

    def _references(self, effect: Effect, name: str) -> tuple[str, str] | None:
        old = list(map(_reference, self._reads.of(effect.instance, name)))
        new = list(map(_reference, self._reads.of(effect.after, name))) if effect.after else []
        gone, come = [x for x in old if x not in new], [x for x in new if x not in old]
        if gone and come:
            return gone[0], come[0]
        return (old[0], f"a new {old[0]}") if len(old) == 1 and old == new else None


def _innermost(
    path: tuple[str, ...], before: Value, after: Value
) -> tuple[tuple[str, ...], Value, Value]:
    """Return the first part in which two values differ, looking into maps and lists of one."""
    match before, after:
        case Seq((old,)), Seq((new,)):
            return _innermost(path, old, new)
        case Map(olds), Map(news):
            for key in sorted(olds.keys() & news.keys()):
                if symbol_of(olds[key]) != symbol_of(news[key]):
                    return _innermost((*path, key), olds[key], news[key])
    return path, before, after


def _is_ip(text: str) -> bool:
    try:
        ip_network(text, strict=False)
    except ValueError:
        return False
    return True


def _reference(read: InstanceRead) -> str:
    instance = read.instance
    key = instance.key if not isinstance(instance.key, str) or shown(instance.key) else None
    return f"{spell((Step(instance.declaration.address, key),))}.{read.attribute}"
