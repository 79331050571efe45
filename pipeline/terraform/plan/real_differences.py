"""The values in one entry of a real plan, and the arguments that differ between its sides."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Literal

from pipeline.terraform.configs.addresses import spell
from pipeline.terraform.evaluation.stored import Json, stored_value
from pipeline.terraform.plan.changes import Action, Difference
from pipeline.terraform.providers.schema import ResourceType
from pipeline.terraform.states.agreement import is_blank
from pipeline.terraform.states.plan_file import ResourceChange
from pipeline.terraform.values.model import Cause, Map, Reason, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import is_sensitive, mark, symbol_of

Side = Literal["before", "after"]


def values_of(entry: ResourceChange, side: Side, names: Collection[str] | None = None) -> Map:
    """Return the attributes before or after, with their marks and unknowns."""
    stored = entry.after if side == "after" else entry.before
    unknown = entry.unknown if side == "after" and isinstance(entry.unknown, dict) else {}
    attributes = stored.attributes or {}
    items = {}
    for name in {**attributes, **unknown}:
        if names is None or name in names:
            subject = f"{spell(entry.address)}.{name}"
            pending = Unknown(f"pending {subject}", frozenset([Reason(Cause.AFTER_APPLY, subject)]))
            marks = stored.marks.get(name) if isinstance(stored.marks, dict) else stored.marks
            value = stored_value(attributes.get(name), wraps=False)
            items[name] = _annotated(value, marks, unknown.get(name), pending)
    return Map(items)


def _annotated(value: Value, marks: Json, unknown: Json, pending: Unknown) -> Value:
    if marks is True:
        return mark(_annotated(value, None, unknown, pending))
    if unknown is True:
        return pending
    if not marks and not unknown:
        return value
    if isinstance(value, Map):
        marks, unknown = (each if isinstance(each, dict) else {} for each in (marks, unknown))
        keys = [*value.items, *(key for key, part in unknown.items() if part is True)]
        return Map(
            {k: _annotated(value.items.get(k), marks.get(k), unknown.get(k), pending) for k in keys}
        )
    if isinstance(value, Seq):
        marks, unknown = (
            dict(enumerate(e)) if isinstance(e, list) else {} for e in (marks, unknown)
        )
        items = enumerate(value.items)
        return Seq(tuple(_annotated(v, marks.get(at), unknown.get(at), pending) for at, v in items))
    return value


def differences_in(entry: ResourceChange, schema: ResourceType | None) -> Iterator[Difference]:
    """Yield the attributes that change, but for those that the provider merely computes anew."""
    before, after = values_of(entry, "before").items, values_of(entry, "after").items
    forcing = {path[0] for path in entry.replace_paths if path}
    is_replaced = "create" in entry.actions
    for name in sorted({*before, *after}, key=lambda name: (name not in forcing, name)):
        old, new = before.get(name), after.get(name)
        member = schema.members.get(name) if schema else None
        if symbol_of(old) == symbol_of(new):
            if is_sensitive(old) != is_sensitive(new) and not is_replaced:
                yield Difference((name,), mark(old), mark(new), Action.UPDATE, only_marks=True)
            elif name in forcing:
                yield Difference((name,), old, new, Action.REPLACE)
            continue
        is_filled_in = (
            member.computed and (is_replaced or not member.optional) if member else is_replaced
        )
        is_noise = (isinstance(new, Unknown) and is_filled_in) or (
            is_replaced and (is_blank(old) or old in (False, 0)) and is_blank(new)
        )
        if name in forcing or not is_noise:
            yield Difference(
                (name,), old, new, Action.REPLACE if name in forcing else Action.UPDATE
            )
