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
from pipeline.terraform.plan.real_differences import differences_in, values_of
from pipeline.terraform.plan.value_causes import (
    ObjectValues,
    is_numbered,
    leaves_of,
    lost_pairs,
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
    found = _by_values(live, changes)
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


def _by_values(
    entries: Sequence[ResourceChange], changes: Sequence[Change]
) -> dict[Address, Explanation]:
    """Return the shifts and lost addresses that the plan's own values show."""
    changed = {c.steps: c for c in changes if c.differences}
    blocks = {names_of(address) for address in changed}
    siblings: defaultdict[tuple[int, Address], list[ResourceChange]] = defaultdict(list)
    for each in entries:
        for depth, step in enumerate(each.address if names_of(each.address) in blocks else ()):
            if step.key is not None:
                rest = (*each.address[:depth], Step(step.name), *each.address[depth + 1 :])
                siblings[depth, rest].append(each)
    found: dict[Address, Explanation] = {}
    for (depth, _), group in siblings.items():
        by_key = {each.address[depth].key: each for each in group}
        names = {
            d.name for e in group if e.address in changed for d in changed[e.address].differences
        }
        if names and is_numbered(list(by_key)):
            sides: list[dict[InstanceKey, Value]] = [
                {k: values_of(e, side, names) for k, e in by_key.items() if e[side].attributes}
                for side in (0, 1)
            ]
            for key, shift in value_shifts(*sides).items():
                if by_key[key].address in changed:
                    found.setdefault(by_key[key].address, Explanation(Why.SHIFTED, shift=shift))
    gone = [each for each in entries if each.actions == ("delete",)]
    new = [each for each in entries if each.actions == ("create",)]
    types = {each.after.type for each in gone} & {each.after.type for each in new}
    objects = [
        [
            ObjectValues(e.address, e.after.type, values_of(e, side))
            for e in those
            if e.after.type in types
        ]
        for side, those in enumerate((gone, new))
    ]
    had, has = (
        {names_of(e.address) for e in entries if e.actions != (a,)} for a in ("create", "delete")
    )
    pairs = lost_pairs(
        objects[0],
        objects[1],
        lambda was, now: names_of(was) not in has or names_of(now) not in had,
    )
    return found | {address: Explanation(why, other) for address, (other, why) in pairs.items()}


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
    kept = {text for _, text in leaves_of(values_of(entry, 1))}
    unknown = entry.unknown if isinstance(entry.unknown, dict) else {}
    own = {"id", "arn", *(name for name, part in unknown.items() if part is True)}
    return {text for _, text in leaves_of(values_of(entry, 0, own))} - kept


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
