"""Where the source as it stands would shift or lose instances of a state at the next apply."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pipeline.analysis.calls.entries import UNIT_ADDRESS, CallPlace, place_of
from pipeline.analysis.calls.third_party import ThirdParty
from pipeline.analysis.identity.keys import is_label
from pipeline.terraform.configs.addresses import EVERY, Address, names_of
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.lookup import declaration_at, locate, module_at, modules_along
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.changes import Action, Change, Explanation, Shift, Why
from pipeline.terraform.plan.pending import explaining_defaults, own_prediction
from pipeline.terraform.plan.shifts import element_of
from pipeline.terraform.states.recorded import RecordedState
from pipeline.terraform.values.name_fields import by_name


class PendingShift(NamedTuple):
    """The collateral changes that one block is in for, and those `downstream` of them.

    An instance that loses its address is among the `changes` once, as it is created again. The
    `example` is one of them, with its `elements` if they are names and not just any values.
    `defaults` are the variables that could explain it all, had the last apply overridden them.
    """

    place: CallPlace
    changes: Sequence[Change]
    downstream: Sequence[Change]
    example: Change
    elements: Shift | None
    defaults: Sequence[str]


def pending_shifts(
    state: RecordedState,
    mismatches: Sequence[Change],
    third_party: ThirdParty,
    positional: Container[Declaration],
) -> Iterator[PendingShift]:
    """Yield each block's pending shift. That of a module call covers all within it."""
    source = state.configuration
    by_place: dict[CallPlace, list[Change]] = defaultdict(list)
    for change in (_rekeyed(each, source) or each for each in mismatches):
        if change.why in (Why.SHIFTED, Why.LOST_ADDRESS) and change.expected is not Action.DELETE:
            to_blame = change.steps[: _depth_to_blame(change, state, positional) + 1]
            for place in places_along(source, to_blame, third_party)[-1:]:
                by_place[place].append(change)
    if not by_place:
        return
    prediction = own_prediction(state)
    following: dict[Address, list[Change]] = defaultdict(list)
    for change in prediction.plan().changes:
        if change.why is Why.DOWNSTREAM and change.expected and change.explanation.related:
            following[change.explanation.related].append(change)
    for place, changes in by_place.items():
        reached = list(changes)
        for change in reached:
            reached += following.pop(change.steps, ())
        example = next((each for each in changes if each.action is Action.REPLACE), changes[0])
        # No value of a variable turns a count into a for_each, or gives a block its old name back.
        doubtful = [each for each in changes if not _changes_form(each)]
        yield PendingShift(
            place,
            changes,
            reached[len(changes) :],
            example,
            _elements(example, prediction.after),
            explaining_defaults(state, doubtful) if len(doubtful) == len(changes) else [],
        )


def places_along(source: Evaluation, address: Address, third_party: ThirdParty) -> list[CallPlace]:
    """Return the blocks on the way to an instance that are in audited code, outermost first."""
    names, places = names_of(address), []
    for depth, module in enumerate(modules_along(source, names)[: len(names)]):
        declaration = declaration_at(source, names[: depth + 1])
        if declaration is None or third_party.includes(module):
            break
        places.append(place_of(module, declaration))
    if not places and source.environment.remote:
        return [CallPlace(source.loader.tree.repo, source.environment.root, UNIT_ADDRESS)]
    return places


def _rekeyed(change: Change, source: Evaluation) -> Change | None:
    """Return a deletion as a lost address, if its block has unknown keys of another kind now."""
    for depth, step in enumerate(change.steps) if change.action is Action.DELETE else ():
        module = module_at(source, change.steps[:depth])
        block = module.block(step.name) if module else None
        if block and block.expansion.unknown and change.why is Why.INTENDED:
            steps = (*change.steps[:depth], step._replace(key=EVERY), *change.steps[depth + 1 :])
            lost = Explanation(Why.LOST_ADDRESS, change.steps)
            return replace(change, steps=steps, expected=Action.CREATE, explanation=lost)
    return None


def _changes_form(change: Change) -> bool:
    was = change.explanation.related if change.why is Why.LOST_ADDRESS else None
    forms = [[(step.name, type(step.key)) for step in each] for each in (was or (), change.steps)]
    return was is not None and forms[0] != forms[1]


def _depth_to_blame(
    change: Change, state: RecordedState, positional: Container[Declaration]
) -> int:
    """Return the step at which the address is lost, or else the innermost one that can shift."""
    steps, names = change.steps, names_of(change.steps)
    was = change.explanation.related if change.expected is Action.CREATE else None
    if was:
        depths = [at for at, (old, new) in enumerate(zip(was, steps, strict=False)) if old != new]
    else:
        depths = [
            at
            for at in reversed(range(len(steps)))
            if declaration_at(state.configuration, names[: at + 1]) in positional
            and _has_siblings(state, steps[: at + 1])
        ]
    return next(iter(depths), len(steps) - 1)


def _has_siblings(state: RecordedState, address: Address) -> bool:
    found = locate(state.configuration, address)
    if not isinstance(found, Instance):
        return True
    return len({*found.block.expansion.elements, *state.file.keys_of(found.block.address)}) > 1


def _elements(change: Change, after: Evaluation) -> Shift | None:
    """Return what the instance shifts between, if that is an element or the instance's name."""
    shift, instance = change.explanation.shift, locate(after, change.steps)
    if shift is None or not isinstance(instance, Instance):
        return None
    elements = [by_name(element_of(each)) for each in instance.ancestry()]
    names = [each.after for each in change.differences if is_label((str(each.path[-1]),))]
    return shift if by_name(shift.after) in (*elements, *names) else None
