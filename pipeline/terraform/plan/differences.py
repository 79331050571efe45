"""Compares one argument before and after, and says what changing it does to the instance."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal

from pipeline.terraform.evaluation.bodies import default_of, is_absent, is_computed
from pipeline.terraform.evaluation.symbols import IDENTIFIER, is_pending, operands_of, unknowns_in
from pipeline.terraform.plan.changes import Action, Difference
from pipeline.terraform.plan.comparison import doubt_about, loosened, same
from pipeline.terraform.plan.documents import is_same_document, is_same_policy
from pipeline.terraform.providers import quirks
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.values.conversion import make_set
from pipeline.terraform.values.model import Map, Sensitive, Seq, Unknown, Value
from pipeline.terraform.values.name_fields import NameRank, name_rank
from pipeline.terraform.values.types import has_any, type_of
from pipeline.terraform.values.unknowns import is_sensitive, mark, members, peel, unmark

Steps = tuple[str | int, ...]

_EFFECTS = {"update": Action.UPDATE, "replace": Action.REPLACE}


def differences(name: str, before: Value, after: Value, member: Member | None) -> list[Difference]:
    """Return the changes within one argument, each with what it does to the instance."""
    found = list(_differences((name,), before, after, member, Action.UNKNOWN))
    if found or before is after or not same(before, after):
        return found
    if member and member.kind == "any" and type_of(before) != type_of(after):
        is_exact = not has_any(type_of(before)) and not has_any(type_of(after))
        doubt = None if is_exact else "its value stays, but its type may not"
        return [
            Difference(
                (name,), before, after, _effect(before, after, member, Action.UNKNOWN), doubt
            )
        ]
    if _marked_paths(before) != _marked_paths(after):
        return [Difference((name,), mark(before), mark(after), Action.UPDATE, only_marks=True)]
    return []


def retyping(name: str, value: Value, member: Member) -> Difference:
    """Return the change of an argument whose value stays but for its type.

    No null replaces another.
    """
    effect = Action.UPDATE if value is None else _EFFECTS.get(member.on_change, Action.UNKNOWN)
    return Difference((name,), value, value, effect)


def _marked_paths(value: Value, path: Steps = ()) -> set[Steps]:
    """Return where the value is sensitive, which the state records."""
    if not is_sensitive(value):
        return set()
    bare = peel(value)
    found = {path} if isinstance(value, Sensitive) else set()
    if isinstance(bare, Seq | Map):
        for key, item in bare.items.items() if isinstance(bare, Map) else enumerate(bare.items):
            found |= _marked_paths(item, (*path, key))
    return found


def _differences(
    path: Steps, before: Value, after: Value, member: Member | None, inherited: Action
) -> Iterator[Difference]:
    is_write_only = str(path[-1]).endswith(quirks.WRITE_ONLY_SUFFIXES)
    if same(before, after) or is_write_only or (member and member.inert):
        return
    if member is None:
        yield from _without_schema(path, before, after)
        return
    was_absent, now_absent = is_absent(before, member), is_absent(after, member)
    if now_absent and (was_absent or is_computed(member)):
        return
    old = default_of(member) if was_absent else _with_defaults(unmark(before), member)
    new = default_of(member) if now_absent else _with_defaults(unmark(after), member)
    verdict = same(old, new)
    if verdict or (member.members and all(inner.inert for inner in member.members.values())):
        return
    if is_same_policy(str(path[-1]), old, new):
        return
    if member.members and (pairs := _aligned(path, before, after, member)):
        effect = _EFFECTS.get(member.on_change, inherited)
        for where, old_object, new_object in pairs:
            yield from _inside(where, old_object, new_object, member, effect)
        return
    doubt = doubt_about(old, new) if verdict is None else _may_be_equivalent(old, new, member)
    effect = _effect(old, new, member, inherited)
    if doubt is None and effect is not Action.UPDATE and _may_restate(old, new, member, path):
        doubt = "what is added or removed may be what the provider fills in"
    if (was_absent and _says_nothing(after, new)) or (now_absent and _says_nothing(before, old)):
        doubt = "the provider may not tell a block of defaults from none"
    if was_absent and is_computed(member) and not any(map(is_pending, unknowns_in(new))):
        doubt = "the provider chose the value until now, and may have chosen this one"
    yield Difference(path, before, after, effect, doubt)


def _without_schema(path: Steps, before: Value, after: Value) -> Iterator[Difference]:
    old, new = loosened(before), loosened(after)
    verdict = same(old, new)
    if not verdict:
        doubt = doubt_about(old, new) if verdict is None else None
        if old is None or new is None:
            doubt = "the value may be the default"
        yield Difference(path, before, after, Action.UNKNOWN, doubt)


def _aligned(
    path: Steps, before: Value, after: Value, member: Member
) -> list[tuple[Steps, Value, Value]]:
    """Return the nested objects side by side, where each has a counterpart."""
    old, new = peel(before), peel(after)
    pairs: list[tuple[Steps, Value, Value]] = []
    if (member.nesting or member.kind) in ("single", "object"):
        pairs = [(path, old, new)]
    elif isinstance(old, Seq) and isinstance(new, Seq) and len(old.items) == len(new.items):
        is_ordered = old.kind == new.kind == "list"
        pairs = [
            ((*path, at), item, new.items[at]) for at, item in enumerate(old.items) if is_ordered
        ]
    if isinstance(before, Sensitive) or isinstance(after, Sensitive):
        pairs = [(where, mark(one), mark(other)) for where, one, other in pairs]
    return pairs if all(isinstance(peel(side), Map) for p in pairs for side in p[1:]) else []


def _inside(
    path: Steps, before: Value, after: Value, member: Member, effect: Action
) -> Iterator[Difference]:
    old, new = peel(before), peel(after)
    assert isinstance(old, Map) and isinstance(new, Map)
    is_marked = isinstance(before, Sensitive) or isinstance(after, Sensitive)
    for name in dict.fromkeys([*old.items, *new.items]):
        sides = old.items.get(name), new.items.get(name)
        for found in _differences((*path, name), *sides, member.members.get(name), effect):
            hidden = found._replace(before=mark(found.before), after=mark(found.after))
            yield hidden if is_marked else found


def _with_defaults(value: Value, member: Member) -> Value:
    """Return nested objects without the members that only restate a default."""
    if not member.members or not isinstance(value, Seq | Map):
        return value
    if isinstance(value, Seq):
        return Seq(tuple([_object_with_defaults(item, member) for item in value.items]), value.kind)
    if (member.nesting or member.kind) == "map":
        return Map({key: _object_with_defaults(item, member) for key, item in value.items.items()})
    return _object_with_defaults(value, member)


def _object_with_defaults(value: Value, member: Member) -> Value:
    if not isinstance(value, Map):
        return value
    items = {}
    for name, item in value.items.items():
        inner = member.members.get(name)
        if inner is None:
            items[name] = item
        elif not is_absent(item, inner) and not same(default_of(inner), item):
            items[name] = _with_defaults(item, inner)
    return Map(items)


def _may_be_equivalent(old: Value, new: Value, member: Member) -> str | None:
    """Return why the provider may suppress the difference, if it may. No schema says so."""
    if member.kind == "any" or any(map(is_pending, unknowns_in(new))):
        return None
    if same(_without_blanks(old), _without_blanks(new)) is not False:
        return "the provider may not tell an empty value from none"
    if is_same_document(old, new):
        return "the provider may treat the two documents as equivalent"
    unset = _computed_and_sometimes_unset(old, new, member)
    if unset and same(_without(old, unset), _without(new, unset)) is not False:
        return f"the provider chooses {min(unset)} where it is left out"
    return None


def _may_restate(old: Value, new: Value, member: Member, path: Steps) -> bool:
    """Return whether the values differ only in nested parts whose defaults we do not know.

    The catalogue lacks some defaults of nested arguments, and a provider may imply a whole block.
    """
    if not member.members:
        is_one_sided = old is None or new is None
        return (
            len(path) > 1 and is_one_sided and _may_be_default(new if old is None else old, member)
        )
    was, now = _objects(old, member), _objects(new, member)
    if was is None or now is None:
        return False
    if len(was) + len(now) == 1:
        return _may_be_implied([*was, *now][0], member)
    # The blocks of a set are not aligned, so their arguments are not compared one by one.
    open_ended = {
        name
        for name, inner in member.members.items()
        if any(name not in each.items for each in (*was, *now))
        and all(_may_be_default(e.items[name], inner) for e in (*was, *now) if name in e.items)
    }
    if len(was) != len(now) or not isinstance(old, Seq) or not isinstance(new, Seq):
        return False
    sides = [make_set(members(_without(side, open_ended))) for side in (old, new)]
    return old.kind == "set" and same(*sides) is not False


def _objects(value: Value, member: Member) -> list[Map] | None:
    """Return the nested objects, if they can be listed."""
    if value is None:
        return []
    is_single = (member.nesting or member.kind) in ("single", "object")
    items = [value] if is_single or not isinstance(value, Seq | Map) else list(members(value))
    objects = [item for item in items if isinstance(item, Map)]
    return objects if len(objects) == len(items) else None


def _may_be_implied(block: Map, member: Member) -> bool:
    """Return whether a lone block, without its known defaults, may be what none stands for."""
    for name, value in block.items.items():
        inner = member.members.get(name)
        is_own = name_rank(name) <= NameRank.SOME_ID or member.nesting == "set"
        if inner and ((inner.required and is_own) or not _may_be_default(value, inner)):
            return False
    return True


def _may_be_default(value: Value, member: Member) -> bool:
    """Return whether a value that is not the known default, if there is one, may yet be it."""
    if member.members:
        blocks = _objects(value, member)
        return blocks is None or (len(blocks) == 1 and _may_be_implied(blocks[0], member))
    if member.default is not None or isinstance(value, Seq | Map):
        return False
    return not any(is_pending(u) or operands_of(u, IDENTIFIER) for u in unknowns_in(value))


def _says_nothing(written: Value, reduced: Value) -> bool:
    """Return whether a block sets only defaults.

    One that sets nothing, like `allow {}`, is a switch.
    """
    blocks = written.items if isinstance(written, Seq) else ()
    if len(blocks) != 1 or not isinstance(blocks[0], Map) or not blocks[0].items:
        return False
    return isinstance(reduced, Seq) and _without_blanks(reduced.items[0]) == Map({})


def _without_blanks(value: Value) -> Value:
    if isinstance(value, Seq):
        return Seq(tuple(map(_without_blanks, value.items)), value.kind) if value.items else None
    if isinstance(value, Map):
        if value.kind == "map":
            return value if value.items else None
        items = {key: _without_blanks(item) for key, item in value.items.items()}
        return Map({key: item for key, item in items.items() if item is not None})
    return value or None


def _computed_and_sometimes_unset(old: Value, new: Value, member: Member) -> set[str]:
    if not (isinstance(old, Seq) and isinstance(new, Seq)):
        return set()
    objects = [item for item in (*old.items, *new.items) if isinstance(item, Map)]
    names = {name for name, inner in member.members.items() if is_computed(inner)}
    return {name for name in names if any(name not in item.items for item in objects)}


def _without(objects: Value, names: set[str]) -> Seq:
    assert isinstance(objects, Seq)
    items = [
        Map({k: v for k, v in item.items.items() if k not in names})
        if isinstance(item, Map)
        else item
        for item in objects.items
    ]
    return Seq(tuple(items), objects.kind)


def _effect(old: Value, new: Value, member: Member, inherited: Action) -> Action:
    if member.on_change != "conditional":
        return _EFFECTS.get(member.on_change, inherited)
    edits = _edits(old, new, member)
    if not member.replace_when or not edits:
        return Action.UNKNOWN
    if edits <= set(member.replace_when):
        return Action.UNKNOWN if "inside" in edits else Action.REPLACE
    return Action.UNKNOWN if edits & set(member.replace_when) else Action.UPDATE


def _edits(old: Value, new: Value, member: Member) -> set[str]:
    """Return the kinds of edit that this one may be, in the words of `Member.replace_when`."""
    if isinstance(old, Unknown) or isinstance(new, Unknown):
        return set()
    if is_absent(old, member) or is_absent(new, member):
        return {"set" if is_absent(old, member) else "unset"}
    if type(old) in (int, Decimal) and type(new) in (int, Decimal):
        direction = "increase" if new > old else "decrease"  # type: ignore[operator]
        return {"change" if "change" in member.replace_when else direction}
    if not (isinstance(old, Seq | Map) and isinstance(new, Seq | Map)):
        return {"change"}
    was, now = list(members(old)), list(members(new))
    inside = {"inside"} if member.members else set()
    if len(was) == len(now):
        return inside or {"change"}
    shorter, longer = sorted((was, now), key=len)
    edits = {"grow" if len(now) > len(was) else "shrink"}
    return edits if longer[: len(shorter)] == shorter else edits | (inside or {"change"})
