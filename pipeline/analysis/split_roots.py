"""Objects that one root module destroys and another creates, since each has its own state."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pipeline.conventions import Conventions
from pipeline.terraform.configs.addresses import names_of
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.environment import DEFAULT
from pipeline.terraform.evaluation.lookup import declaration_at, locate
from pipeline.terraform.plan.changes import Action, Change, Explanation, Plan, Why
from pipeline.terraform.plan.comparison import loosened, same
from pipeline.terraform.plan.lost_addresses import is_own_name
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.values.unknowns import is_known, symbol_of


class _End(NamedTuple):
    """An instance that comes or goes with its block."""

    change: Change
    instance: Instance

    @property
    def root(self) -> str:
        return self.instance.evaluation.environment.root


def with_split_roots(
    predicted: Sequence[tuple[Plan, Prediction | None]], conventions: Conventions
) -> list[Plan]:
    """Return the plans, in which an object that goes to another root module loses its address."""
    waiting: defaultdict[Hashable, list[_End]] = defaultdict(list)
    gone = list(_ends(predicted, Action.DELETE))
    for new in _ends(predicted, Action.CREATE) if gone else ():
        for signature in _signatures(new.instance):
            waiting[signature].append(new)
    found: dict[int, Change] = {}
    for old in gone if waiting else ():
        for new in (each for s in _signatures(old.instance) for each in waiting.get(s, ())):
            if id(new.change) not in found and _is_one_object(old, new, conventions):
                advice = "to keep it, give it a `removed` block here and an `import` block there"
                found[id(old.change)] = _lost(old, new, f"goes to the root {new.root}; {advice}")
                found[id(new.change)] = _lost(new, old, f"comes from the root {old.root}")
                break
    return [
        replace(plan, changes=tuple(found.get(id(each), each) for each in plan.changes))
        for plan, _ in predicted
    ]


def _ends(predicted: Sequence[tuple[Plan, Prediction | None]], action: Action) -> Iterator[_End]:
    for plan, prediction in predicted:
        if prediction is None or (before := prediction.before.configuration) is None:
            continue
        home, other = before, prediction.after
        if action is Action.CREATE:
            home, other = other, home
        for change in plan.changes:
            is_wanted = change.expected is action and change.why is Why.INTENDED
            if is_wanted and declaration_at(other, names_of(change.steps)) is None:
                instance = locate(home, change.steps)
                if isinstance(instance, Instance):
                    yield _End(change, instance)


def _signatures(instance: Instance) -> list[Hashable]:
    """Return what an object keeps as its block moves: the block's name, or else its own."""
    items = instance.arguments().items
    names = sorted(name for name in items if is_own_name(name, instance) and is_known(items[name]))
    own = tuple((name, symbol_of(loosened(items[name]))) for name in names)
    return [instance.address[-1], *([(instance.declaration.type, own)] if own else [])]


def _is_one_object(old: _End, new: _End, conventions: Conventions) -> bool:
    """Return whether no argument tells two instances apart, nor the environments they are in."""
    names = {end.instance.evaluation.environment.name for end in (old, new)} - {DEFAULT}
    roots = {old.root, new.root}
    kinds = {any(map(conventions.is_production, root.split("/"))) for root in roots}
    if (
        len(roots) < 2
        or len(names) > 1
        or len(kinds) > 1
        or any(map(conventions.is_example, roots))
    ):
        return False
    was, now = (end.instance.arguments().items for end in (old, new))
    settled = [name for name in was if name in now and is_known(was[name]) and is_known(now[name])]
    is_alike = all(same(loosened(was[name]), loosened(now[name])) for name in settled)
    return is_alike and (bool(settled) or was.keys() == now.keys())


def _lost(end: _End, other: _End, note: str) -> Change:
    explanation = Explanation(Why.LOST_ADDRESS, other.change.steps)
    return replace(end.change, explanation=explanation, note=note)
