"""What the two versions of a list show about a position in it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence, Set

from pipeline.terraform.plan.changes import Shift
from pipeline.terraform.plan.comparison import loosened, same
from pipeline.terraform.values.model import Seq, Value
from pipeline.terraform.values.name_fields import by_name
from pipeline.terraform.values.unknowns import is_sensitive, mark, peel, symbol_of


def elements(listed: Value) -> Sequence[Value]:
    """Return a list's elements, as sensitive as it is. Anything else has none."""
    bare = peel(listed)
    items = bare.items if isinstance(bare, Seq) and bare.kind != "set" else ()
    return [mark(each) for each in items] if bare is not listed and is_sensitive(listed) else items


def item_at(listed: Value, at: Value) -> Value:
    items = elements(listed)
    return items[at] if type(at) is int and 0 <= at < len(items) else None


def position_of(key: Value, listed: Value) -> int | None:
    """Return where the key last is among the keys that `zipmap` is given."""
    found = (at for at, each in enumerate(elements(listed)) if loosened(each) == loosened(key))
    return max(found, default=None)


def has_stayed(was: Value, now: Value, old_at: Value, at: Value) -> bool:
    """Return whether a list did not move along with a position that went from `old_at` to `at`."""
    if item_at(was, at) is None:
        return same(item_at(was, old_at), item_at(now, old_at)) is True
    return same(item_at(was, at), item_at(now, at)) is True


def moved_names(was: Value, now: Value) -> set[Hashable]:
    """Return the elements that have left one position of the list and arrived at another."""
    old, new = (set(enumerate(map(_name, elements(each)))) for each in (was, now))
    return {name for _, name in old - new} & {name for _, name in new - old}


def reassigned(old: Value, new: Value, moved: set[Hashable] | None) -> Shift | None:
    """Return the shift from one element to another, if one of them is among those that moved.

    With None, it is the position that has moved.
    """
    names = {_name(old), _name(new)}
    is_shifted = None not in (old, new) and len(names) > 1 and (moved is None or names & moved)
    return Shift(old, new) if is_shifted else None


def pushed_names(was: Value, now: Value) -> set[Hashable]:
    """Return the elements that have moved only because others came or went before them.

    There are none if the list is also reordered, which is how one is chosen for a position.
    """
    old, new = ([_name(each) for each in elements(side)] for side in (was, now))
    kept = set(old) & set(new)
    is_in_order = [name for name in old if name in kept] == [name for name in new if name in kept]
    return moved_names(was, now) if is_in_order else set()


def pushed_past(old: Value, new: Value, pushed: Set[Hashable]) -> Shift | None:
    """Return the shift at a fixed position, if neither element is itself added or removed."""
    names = {_name(old), _name(new)}
    return Shift(old, new) if len(names) == 2 and names <= pushed else None


def regrouped(old: Value, new: Value, pushed: Set[Hashable]) -> Shift | None:
    """Return the shift of a run of a list's elements, if one is pushed in or out of it."""
    was, now = ({_name(each) for each in elements(side)} for side in (old, new))
    return None if pushed.isdisjoint(was ^ now) else Shift(old, new)


def pushed_range(old: Value, new: Value) -> Shift | None:
    """Return the shift of a range from `cidrsubnets` that keeps its size and starts elsewhere."""
    was, now = peel(old), peel(new)
    if not (isinstance(was, str) and isinstance(now, str)) or was == now:
        return None
    return Shift(old, new) if was.partition("/")[2] == now.partition("/")[2] else None


def _name(element: Value) -> Hashable:
    return symbol_of(loosened(by_name(element)))
