"""Where the source as it stands would shift or lose instances of a state at the next apply."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipeline.analysis.calls.entries import UNIT_ADDRESS, CallPlace, place_of
from pipeline.analysis.calls.third_party import ThirdParty
from pipeline.terraform.configs.addresses import Address, names_of
from pipeline.terraform.evaluation.lookup import declaration_at, modules_along
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.changes import Action, Change, Why
from pipeline.terraform.plan.pending import explaining_defaults, own_prediction
from pipeline.terraform.states.recorded import RecordedState


class PendingShift(NamedTuple):
    """The collateral changes that one block is in for, and those `downstream` of them.

    An instance that loses its address is among the `changes` once, as it is created again.
    `defaults` are the variables that could explain it all, had the last apply overridden them.
    """

    place: CallPlace
    changes: Sequence[Change]
    downstream: Sequence[Change]
    defaults: Sequence[str]


def pending_shifts(
    state: RecordedState, mismatches: Sequence[Change], third_party: ThirdParty
) -> Iterator[PendingShift]:
    by_place: dict[CallPlace, list[Change]] = defaultdict(list)
    for change in mismatches:
        if change.why in (Why.SHIFTED, Why.LOST_ADDRESS) and change.expected is not Action.DELETE:
            for place in places_along(state.configuration, change.steps, third_party)[-1:]:
                by_place[place].append(change)
    following: dict[Address, list[Change]] = defaultdict(list)
    for change in own_prediction(state).plan().changes if by_place else ():
        if change.why is Why.DOWNSTREAM and change.expected and change.explanation.related:
            following[change.explanation.related].append(change)
    for place, changes in by_place.items():
        reached = list(changes)
        for change in reached:
            reached += following.pop(change.steps, ())
        defaults = explaining_defaults(state, changes)
        yield PendingShift(place, changes, reached[len(changes) :], defaults)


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
