"""Blocks that a commit took from `count` to `for_each` or back, and the addresses that it lost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipeline.analysis.incidents.assumptions import DEFAULTED
from pipeline.analysis.incidents.outlines import Outline
from pipeline.analysis.incidents.scenarios import PriorBlock, Scenarios, successor
from pipeline.analysis.moves.keys import recognised_keys
from pipeline.terraform.configs.addresses import EVERY, Address, Step, names_of
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.meta_arguments import repetition_of
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import collections_in
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.lookup import modules_along
from pipeline.terraform.plan.changes import BlockName
from pipeline.terraform.plan.moves import address_in


class Migration(NamedTuple):
    """A block before and after its switch between `count` and `for_each`."""

    folder: str
    old: Declaration
    new: Declaration


class Loss(NamedTuple):
    """The instances that a migration left without an address, in one instance of their module.

    `instances` is None if their number is unknown. `moves` are the `moved` blocks that would have
    kept them.
    """

    prior_block: PriorBlock | None
    instances: int | None = None
    moves: Sequence[tuple[Address, Address]] = ()


def migrations(folder: str, before: Outline, after: Outline) -> Iterator[Migration]:
    """Yield the folder's blocks that switched, including those renamed in the same commit."""
    was = {each.address: each for each in before.repeated(unlike=after)}
    now = {each.address: each for each in after.repeated(unlike=before)}
    gone = [each for address, each in was.items() if not after.find(address)]
    for address, new in now.items():
        if old := was.get(address):
            if _is_switched(old, new):
                yield Migration(folder, old, new)
        elif not before.find(address):
            alike = [old for old in gone if _is_switched(old, new) and _type(old) == _type(new)]
            alike = [old for old in alike if _collections(old, before) & _collections(new, after)]
            if alike:
                old = max(alike, key=lambda each: _likeness(each, new))
                gone.remove(old)
                yield Migration(folder, old, new)


def _is_switched(old: Declaration, new: Declaration) -> bool:
    return bool(old.count) != bool(new.count)


def _type(declaration: Declaration) -> str:
    source = literal_string(declaration.meta.arguments.get("source")) or ""
    return declaration.type or source.partition("?")[0]


def _collections(declaration: Declaration, outline: Outline) -> set[str]:
    """Return the addresses that the block repeats over, followed through local values."""
    repetition = repetition_of(declaration)
    waiting = list(collections_in(repetition.expr)) if repetition else []
    for address in waiting:
        for local in outline.find(address) if address.startswith("local.") else ():
            waiting += collections_in(local.body.arguments["value"].expr).difference(waiting)
    return set(waiting)


def _likeness(old: Declaration, new: Declaration) -> int:
    one, other = ({(n, a.text) for n, a in each.body.all_arguments()} for each in (old, new))
    return len(one & other)


def losses(migration: Migration, scenarios: Scenarios) -> list[Loss]:
    """Return the migration's losses, one for each place where it lost instances.

    There are none if `moved` blocks cover it, or if the block certainly had no instances.
    """
    folder, old, _ = migration
    before, after = scenarios.modules(folder)
    if old.address not in before.resources and old.name not in before.calls:
        return []
    prior_blocks = scenarios.prior_blocks(BlockName(folder, old.address), {folder})
    found = [loss for prior_block in prior_blocks if (loss := _loss_at(prior_block, migration))]
    if prior_blocks or _is_covered([after], (old.address,), old):
        return [loss for loss in found if loss.instances] or found
    return [Loss(None)]


def _loss_at(prior_block: PriorBlock, migration: Migration) -> Loss | None:
    old, new = prior_block.block, successor(prior_block, migration.new.address)
    names = names_of(old.address)
    modules = modules_along(prior_block.scenario.after, names)
    if any(_named_by("removed", modules, names)):
        return None
    is_covered = _is_covered(modules, names, migration.old)
    is_known = not old.expansion.unknown and all(step.key is not EVERY for step in old.address)
    if not is_known:
        return None if is_covered else Loss(prior_block)
    if not old.expansion.elements:
        is_certain = DEFAULTED not in old.expansion_cell.trace
        return None if is_covered or is_certain else Loss(prior_block)
    if new is None or new.expansion.unknown:
        return None if is_covered else Loss(prior_block, len(old.expansion.elements))
    arrivals = {prior_block.scenario.destination(prior): prior for prior in old.instances()}
    vacant = [each for each in new.instances() if each.address not in arrivals]
    kept = {each.address for each in new.instances()}
    lost = [prior for address, prior in arrivals.items() if address not in kept]
    moves = _counterparts(lost, vacant, is_covered)
    # Beside `moved` blocks, an instance without a counterpart was dropped on purpose.
    count = len(moves) if is_covered else len(lost)
    return Loss(prior_block, count, moves) if count else None


def _is_covered(modules: Sequence[Module], names: tuple[str, ...], old: Declaration) -> bool:
    """Return whether a `moved` block moves an instance that has the old kind of key."""
    kind = int if old.count else str
    return any(isinstance(step.key, kind) for step in _named_by("moved", modules, names))


def _named_by(kind: str, modules: Sequence[Module], names: tuple[str, ...]) -> Iterator[Step]:
    """Yield the block's step in each `from` that names it, in its module or a caller.

    `kind` is `moved` or `removed`.
    """
    for depth, module in enumerate(modules[: len(names)]):
        rest = names[depth:]
        for block in module.of_kind(kind):
            source = address_in(block, "from") or ()
            if names_of(source)[: len(rest)] == rest:
                yield source[len(rest) - 1]


def _counterparts(
    lost: Sequence[Instance], vacant: Sequence[Instance], is_covered: bool
) -> list[tuple[Address, Address]]:
    """Return the old and new address of each lost instance that matches a new one."""
    if not lost or not vacant:
        return []
    if len(lost) == len(vacant) == 1 and not is_covered:
        return [(lost[0].address, vacant[0].address)]
    old, new = lost[0].block, vacant[0].block
    keys = recognised_keys(old, new, [each.key for each in lost], [each.key for each in vacant])
    return [(old.instance(was).address, new.instance(now).address) for was, now in keys.items()]
