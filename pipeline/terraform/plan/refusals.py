"""Why Terraform would refuse a configuration, whatever it would do to the instances.

Only what is certain is reported, so nothing within a module call whose keys are not known.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from pipeline.terraform.configs.addresses import EVERY, Address, Step, names_of, spell
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.lookup import declaration_at, describe_reasons, locate, module_at
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.symbols import awaits_apply
from pipeline.terraform.plan.moves import MoveStatement, Names, address_in, whole_block
from pipeline.terraform.values.model import Cause


def refused_repetitions(after: Evaluation, before: Evaluation | None) -> Iterator[str]:
    """Yield an error for each `count`, `for_each` or `enabled` that a plan cannot expand."""
    for module in after.modules():
        if any(step.key is EVERY for step in module.address):
            continue
        for block in module.blocks():
            reasons = block.expansion.reasons
            if reasons and all(map(awaits_apply, reasons)):
                declaration = block.declaration
                yield (
                    f"the {declaration.repeated_by} of {spell(block.address)} cannot be determined"
                    f" until apply ({describe_reasons(reasons)})"
                    f" ({declaration.file.path}:{declaration.line})"
                )
            elif block.expansion.refusal and not _was_refused(block, before):
                yield from sorted(each.subject for each in reasons if each.cause is Cause.ERROR)


def _was_refused(block: ExpandedBlock, before: Evaluation | None) -> bool:
    """Return whether the error may not be new. One on both sides is more likely tfaudit's."""
    if before is None:
        return True
    module = module_at(before, block.parent.address)
    old = module.block(block.declaration.address) if module else None
    return bool(old.expansion.refusal) if old else module is None


def refused_moves(moves: Sequence[MoveStatement], after: Evaluation) -> Iterator[str]:
    """Yield an error for each `moved` block that is redundant, ambiguous, too early or cyclic."""
    by_module: dict[Names, list[MoveStatement]] = defaultdict(list)
    for move in moves:
        by_module[move.within].append(move)
    targets: dict[Address, Address] = {}
    sources: dict[Address, Address] = {}
    for within, own in by_module.items():
        for module in _instances_at(after.root, within):
            for move in own:
                source, target = ((*module.address, *end) for end in move.ends)
                said = f"a moved block moves {_spelled(source)}"
                if source == target:
                    yield f"{said} to the same address ({move.place})"
                    continue
                if _is_declared(after, source):
                    yield f"{said}, which is still declared ({move.place})"
                if (other := targets.setdefault(source, target)) != target:
                    both = f"{_spelled(target)}, and another to {_spelled(other)}"
                    yield f"{said} to {both} ({move.place})"
                if (other := sources.setdefault(target, source)) != source:
                    both = f"{_spelled(target)}, and another moves {_spelled(other)} there"
                    yield f"{said} to {both} ({move.place})"
    yield from _cycle(moves)


def _instances_at(root: ModuleInstance, names: Names) -> list[ModuleInstance]:
    modules = [root]
    for name in names:
        blocks = [block for module in modules if (block := module.block(name))]
        calls = [each for block in blocks for each in block.instances() if each.key is not EVERY]
        modules = [call.child for call in calls if call.child]
    return modules


def _is_declared(after: Evaluation, end: Address) -> bool:
    """Return whether the instance exists or, for a whole block, whether the block does."""
    if end[-1].key is not EVERY:
        return isinstance(locate(after, end), Instance)
    module = module_at(after, end[:-1])
    return module is not None and module.block(end[-1].name) is not None


def _cycle(moves: Sequence[MoveStatement]) -> Iterator[str]:
    """Yield an error if moves lead back to their start, even in a module without instances."""
    ends = {
        move: [(*(Step(name, EVERY) for name in move.within), *end) for end in move.ends]
        for move in moves
    }
    arriving: dict[tuple[Address, bool], list[MoveStatement]] = defaultdict(list)
    for move, (_, target) in ends.items():
        arriving[target, False].append(move)
        if target[-1].is_module:
            arriving[whole_block(target), True].append(move)
    chains: TopologicalSorter[MoveStatement] = TopologicalSorter()
    for move, (source, _) in ends.items():
        earlier = arriving[source, False]
        # A whole module call chains with any of its instances; a whole resource does not.
        if source[-1].is_module:
            earlier = [*earlier, *arriving[whole_block(source), move.is_whole]]
        chains.add(move, *(other for other in earlier if other != move))
    for later, sooner in _nested(ends):
        chains.add(later, sooner)
    try:
        chains.prepare()
    except CycleError as error:
        cycle = error.args[1]
        path = " to ".join(_spelled(ends[move][0]) for move in cycle)
        yield f"moved blocks form a cycle: {path} ({cycle[0].place})"


def _nested(
    ends: Mapping[MoveStatement, Sequence[Address]],
) -> Iterator[tuple[MoveStatement, MoveStatement]]:
    """Yield a move and one that it waits for, where one names an instance of the other's resource.

    An instance moves before its resource leaves, and after its resource arrives.
    """
    keyed: dict[Address, list[MoveStatement]] = defaultdict(list)
    for move, both in ends.items():
        for end in both:
            if not (move.is_whole or end[-1].is_module):
                keyed[whole_block(end)].append(move)
    for move, (source, target) in ends.items():
        yield from ((move, other) for other in keyed.get(source, ()))
        yield from ((other, move) for other in keyed.get(target, ()))


def refused_removals(after: Evaluation) -> Iterator[str]:
    """Yield an error for each `removed` block that names a block which is still declared."""
    seen = set()
    for instance in after.modules():
        if instance.module in seen:
            continue
        seen.add(instance.module)
        for block in instance.module.of_kind("removed"):
            source = address_in(block, "from")
            if source and declaration_at(after, names_of((*instance.address, *source))):
                place = f"{block.file.path}:{block.line}"
                yield f"a removed block names {spell(source)}, which is still declared ({place})"


def _spelled(end: Address) -> str:
    return spell(tuple(Step(step.name) if step.key is EVERY else step for step in end))
