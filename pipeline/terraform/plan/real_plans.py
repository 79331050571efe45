"""A real plan's changes, with what it lacks: which of them are collateral, and why."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pipeline.terraform.configs.addresses import Address, InstanceKey, Step, names_of, sort_key
from pipeline.terraform.evaluation.lookup import declaration_at, modules_along
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.changes import INTENDED, Action, Change, Explanation, Plan, Why
from pipeline.terraform.plan.prediction import TAINTED, Prediction
from pipeline.terraform.plan.real_differences import Side, differences_in, values_of
from pipeline.terraform.plan.value_causes import (
    ObjectValues,
    is_allotted,
    is_numbered,
    leaves_of,
    lost_pairs,
    positional_names,
    value_shifts,
)
from pipeline.terraform.states.plan_file import PlanFile, ResourceChange
from pipeline.terraform.values.model import Value
from pipeline.terraform.values.unknowns import is_known

_RECURRING = Explanation(Why.RECURRING)
_NOTES = {
    "replace_because_tainted": TAINTED,
    "replace_by_request": "replaced as -replace asks",
    "replace_by_triggers": "replaced by its replace_triggered_by",
}
_MIN_IDENTIFIER = 4
_MAX_ROUNDS = 100
_PARTS = re.compile(r"""[^\s"',;=/]+""")


def real_plan(file: PlanFile, predicted: Plan, prediction: Prediction) -> Plan:
    """Return the file's changes.

    The `predicted` plan explains those that the source shows. Values explain the rest, such as
    those within a module that is not followed.
    """
    entries = [each for each in file.changes if each.address[-1].name == _managed_name(each)]
    changes = [c for each in entries for c in _changes(each, prediction)]
    live = [each for each in entries if not each.before.deposed]
    found = dict([*_lost(live), *_shifts(live, changes)])
    by_source = {each.steps: each for each in predicted.changes if not each.deposed}
    judged: set[Address] = set()
    for change in changes:
        if change.deposed or (guess := _counterpart(change, by_source)) is None:
            continue
        is_own = guess.steps == change.steps
        if guess.why is not Why.INTENDED and (is_own or change.steps not in found):
            found[change.steps] = guess.explanation
        elif is_own and guess.action is change.action:
            judged.add(change.steps)
    # A source that shows the very change, and no position behind it, knows better than values do.
    found = {address: why for address, why in found.items() if address not in judged}
    for each in live:
        if each.reason in ("replace_because_tainted", "replace_by_request"):
            found[each.address] = _RECURRING if each.reason.endswith("tainted") else INTENDED
    _add_downstream(found, live, [c for c in changes if c.steps not in judged and not c.deposed])
    explained = [
        each if each.deposed else replace(each, explanation=found.get(each.steps, INTENDED))
        for each in changes
    ]
    return Plan(tuple(sorted(explained, key=lambda change: sort_key(change.steps))))


def _managed_name(entry: ResourceChange) -> str:
    return f"{entry.after.type}.{entry.address[-1].name.rpartition('.')[2]}"


def _counterpart(change: Change, predicted: Mapping[Address, Change]) -> Change | None:
    """Return the predicted change to the instance, or to the call that it comes or goes with."""
    if change.steps in predicted:
        return predicted[change.steps]
    calls = (predicted.get(change.steps[:end]) for end in range(1, len(change.steps)))
    return next((c for c in calls if c and c.expected is change.action is not Action.UPDATE), None)


def _actions(words: Sequence[str]) -> list[Action]:
    if set(words) == {"create", "delete"}:
        return [Action.REPLACE]
    known = {each.value: each for each in Action}
    return [known.get(word, Action.UNKNOWN) for word in words if word not in ("no-op", "read")]


def _changes(entry: ResourceChange, prediction: Prediction) -> Iterator[Change]:
    names, was = names_of(entry.address), entry.before.address
    sources = (prediction.after, prediction.before.configuration)
    source: Evaluation | None = next((s for s in sources if s and declaration_at(s, names)), None)
    for action in _actions(entry.actions):
        is_compared = action in (Action.UPDATE, Action.REPLACE)
        schema = prediction.after.catalogue.resource(entry.after.type) if is_compared else None
        yield Change(
            entry.address,
            action,
            None if action is Action.UNKNOWN else action,
            declaration_at(source, names) if source else None,
            modules_along(source, names)[-1].folder if source else None,
            differences=tuple(differences_in(entry, schema)) if is_compared else (),
            reason="the plan has an action that is new to tfaudit" if action == "unknown" else None,
            moved_from=was if was != entry.address else None,
            deposed=entry.before.deposed,
            note=_NOTES.get(entry.reason or ""),
        )


def _siblings(entries: Sequence[ResourceChange]) -> Iterator[dict[InstanceKey, ResourceChange]]:
    """Yield each set of instances whose addresses differ in one key, if any of them changes."""
    blocks = {names_of(each.address) for each in entries if each.actions != ("no-op",)}
    found: defaultdict[tuple[int, Address], dict[InstanceKey, ResourceChange]] = defaultdict(dict)
    for each in entries:
        for depth, step in enumerate(each.address if names_of(each.address) in blocks else ()):
            if step.key is not None:
                rest = (*each.address[:depth], Step(step.name), *each.address[depth + 1 :])
                found[depth, rest][step.key] = each
    return iter(found.values())


def _shifts(
    entries: Sequence[ResourceChange], changes: Sequence[Change]
) -> Iterator[tuple[Address, Explanation]]:
    """Yield the instances that get a sibling's value or give theirs to one, or are renumbered."""
    changed = {c.steps: {d.name for d in c.differences} for c in changes if c.differences}
    for group in _siblings(entries):
        old = [key for key, each in group.items() if each.actions != ("create",)]
        new = [key for key, each in group.items() if each.actions != ("delete",)]
        was, now = positional_names(old), positional_names(new)
        for one, other in ((group[was[n]], group[now[n]]) for n in was if n in now):
            if (one.actions, other.actions) == (("delete",), ("create",)):
                yield one.address, Explanation(Why.SHIFTED, other.address)
                yield other.address, Explanation(Why.SHIFTED, one.address)
        names = {name for each in group.values() for name in changed.get(each.address, ())}
        is_positional = is_numbered(list(group))
        if not names or not (is_positional or old != new):
            continue
        before = {key: values_of(group[key], "before", names) for key in old}
        after = {key: values_of(group[key], "after", names) for key in new}
        for key, shift in value_shifts(before, after).items():
            # Named instances shift too where a key comes or goes, and `index()` numbers them.
            if group[key].address in changed and (is_positional or is_allotted(shift.after)):
                yield group[key].address, Explanation(Why.SHIFTED, shift=shift)


def _lost(entries: Sequence[ResourceChange]) -> Iterator[tuple[Address, Explanation]]:
    """Yield the objects that are destroyed only to come back at another address."""
    gone = [each for each in entries if each.actions == ("delete",)]
    new = [each for each in entries if each.actions == ("create",)]
    types = {each.after.type for each in gone} & {each.after.type for each in new}
    had = {names_of(each.address) for each in entries if each.actions != ("create",)}
    has = {names_of(each.address) for each in entries if each.actions != ("delete",)}

    def objects(those: Sequence[ResourceChange], side: Side) -> list[ObjectValues]:
        wanted = (each for each in those if each.after.type in types)
        return [ObjectValues(e.address, e.after.type, values_of(e, side)) for e in wanted]

    def is_renamed(was: Address, now: Address) -> bool:
        return names_of(was) not in has or names_of(now) not in had

    pairs = lost_pairs(objects(gone, "before"), objects(new, "after"), is_renamed)
    return ((address, Explanation(why, other)) for address, (other, why) in pairs.items())


def _add_downstream(
    found: dict[Address, Explanation], entries: Sequence[ResourceChange], changes: Sequence[Change]
) -> None:
    """Explain each change that only waits for a value which a collateral change takes away."""
    waiting = [c for c in changes if c.differences and c.steps not in found]
    by_address = {each.address: each for each in entries}
    fresh = dict(found)
    for _ in range(_MAX_ROUNDS):
        holders = {
            str(text): address
            for address, explanation in fresh.items()
            if explanation.why.is_collateral and waiting
            for text in _values_lost(by_address[address])
            if len(str(text)) >= _MIN_IDENTIFIER
        }
        fresh = {}
        for change in waiting if holders else ():
            if upstream := _upstream(change, holders):
                fresh[change.steps] = Explanation(Why.DOWNSTREAM, upstream)
        if not fresh:
            return
        found |= fresh
        waiting = [each for each in waiting if each.steps not in fresh]


def _values_lost(entry: ResourceChange) -> set[Value]:
    """Return what the object has, and will not have once the plan is applied."""
    kept = {text for _, text in leaves_of(values_of(entry, "after"))}
    unknown = entry.unknown if isinstance(entry.unknown, dict) else {}
    own = {"id", "arn", *(name for name, part in unknown.items() if part is True)}
    return {text for _, text in leaves_of(values_of(entry, "before", own))} - kept


def _upstream(change: Change, holders: Mapping[str, Address]) -> Address | None:
    forcing = [each for each in change.differences if each.effect is Action.REPLACE]
    if any(is_known(each.after) for each in forcing):
        return None
    for difference in forcing or change.differences:
        staying = {text for _, text in leaves_of(difference.after)}
        for _, text in () if is_known(difference.after) else leaves_of(difference.before):
            parts = (str(text), *_PARTS.findall(str(text)))
            if text not in staying and (
                holder := next(filter(None, map(holders.get, parts)), None)
            ):
                return holder
    return None
