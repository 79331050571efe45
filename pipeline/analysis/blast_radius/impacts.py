"""The blast radius of each block that depends on a position, by environment and collection."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from pipeline.analysis.blast_radius import reasons
from pipeline.analysis.blast_radius.baseline import Baseline
from pipeline.analysis.blast_radius.costs import Cost
from pipeline.analysis.blast_radius.editable_collections import (
    MAX_REMOVALS,
    EditableCollection,
    EditableCollections,
    grouped,
)
from pipeline.analysis.blast_radius.element_names import element_names
from pipeline.analysis.blast_radius.positional_blocks import PositionalBlock, PositionalBlocks
from pipeline.analysis.blast_radius.readers import Readers
from pipeline.analysis.blast_radius.removals import PlanFails, append_shifts, worst_removal
from pipeline.analysis.blast_radius.shift_table import ShiftedInstance, shift_table
from pipeline.analysis.blast_radius.what_if import counterpart
from pipeline.analysis.blast_radius.written_collections import WrittenCollection
from pipeline.analysis.identity.positional import PositionAnalysis
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.lookup import first_unknown
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.lineage.marks import Origin
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.values.unknowns import symbol_of

MAX_INSTANCES = 10_000
MAX_REMEMBERED = 8


@dataclass(frozen=True)
class BlastRadius:
    """What removing `removed`, the worst of the collection's `elements`, would plan."""

    collection: Origin
    elements: int
    removed: str
    cost: Cost
    append_shifts: bool | None
    shifts: Sequence[ShiftedInstance]


@dataclass(frozen=True)
class Impact:
    """A repetition's blast radius, or why it is not known. No `environment` means all of them."""

    repetition: Repetition
    environment: Environment | None
    outcome: BlastRadius | str


class _Outcomes(NamedTuple):
    """The outcomes in an environment, and the inputs that were `asked` for to reach them."""

    environment: Environment
    asked: Set[str]
    outcomes: dict[PositionalBlock, list[BlastRadius | str]]

    def holds_for(self, other: Environment) -> bool:
        mine = self.environment
        return all(_given(mine, name) == _given(other, name) for name in self.asked)


def _given(environment: Environment, name: str) -> Hashable:
    given = environment.variables.get(name)
    return given and (given.path, given.line, symbol_of(given.value))


class BlastRadii:
    """The blast radii in a group of modules. Environments come one at a time, and are not kept."""

    def __init__(self, positions: PositionAnalysis) -> None:
        self.positional_blocks = PositionalBlocks(positions)
        self._readers = Readers()
        self._earlier: dict[Hashable, deque[_Outcomes]] = {}

    def impacts(self, planned: Evaluation) -> Iterator[Impact]:
        """Yield the impacts in one environment, for the blocks that have instances in `planned`."""
        for positional, limit in dict(self._beyond_limits(planned)).items():
            yield Impact(positional.repetition, planned.environment, limit)
        known: dict[PositionalBlock, list[ExpandedBlock]] = defaultdict(list)
        for positional, block in self._blocks(planned):
            if doubt := first_unknown(block.instance(next(iter(block.expansion.elements)))):
                reason = reasons.lacking(doubt.expansion.reasons)
                yield Impact(positional.repetition, planned.environment, reason)
            else:
                known[positional].append(block)
        for positional, outcomes in self._outcomes(planned, known).items() if known else ():
            yield from (
                Impact(positional.repetition, planned.environment, each) for each in outcomes
            )

    def _blocks(self, planned: Evaluation) -> Iterator[tuple[PositionalBlock, ExpandedBlock]]:
        measured = self.positional_blocks.measured
        for instance in planned.modules() if measured else ():
            module = instance.module
            for declaration in (*module.resources.values(), *module.calls.values()):
                if declaration in measured and instance.block_for(declaration).expansion.elements:
                    yield measured[declaration], instance.block_for(declaration)

    def _beyond_limits(self, planned: Evaluation) -> Iterator[tuple[PositionalBlock, str]]:
        """Yield the blocks in modules that evaluation could not enter, each with the limit."""
        measured, seen = self.positional_blocks.measured, set[Module]()
        pending = [
            (planned.loader.child(instance.module, call), block.target)
            for instance in (planned.modules() if measured else ())
            for call in instance.module.calls.values()
            if (block := instance.block_for(call)).expansion.elements
            and isinstance(block.target, str)
        ]
        for module, limit in pending:
            if isinstance(module, Module) and module not in seen:
                seen.add(module)
                yield from ((measured[d], limit) for d in module.declarations if d in measured)
                pending += [(planned.loader.child(module, c), limit) for c in module.calls.values()]

    def _outcomes(
        self, planned: Evaluation, known: dict[PositionalBlock, list[ExpandedBlock]]
    ) -> dict[PositionalBlock, list[BlastRadius | str]]:
        """Return each block's outcomes, reusing those of an environment with the same inputs.

        Only the inputs that were read have to be the same.
        """
        environment = planned.environment
        addresses = tuple(block.address for blocks in known.values() for block in blocks)
        key = (environment.module, environment.workspace, addresses)
        earlier = self._earlier.setdefault(key, deque(maxlen=MAX_REMEMBERED))
        found = next((each for each in earlier if each.holds_for(environment)), None)
        if found is None:
            baseline = Baseline(planned, self.positional_blocks)
            measurements = _Measurements(baseline, self._readers)
            outcomes = {
                positional: measurements.of(positional, blocks)
                for positional, blocks in known.items()
            }
            earlier.append(found := _Outcomes(environment, baseline.inputs.asked, outcomes))
        return found.outcomes


def _harms(outcome: BlastRadius | str) -> bool:
    return isinstance(outcome, BlastRadius) and any(outcome.cost.harm)


def _certainly_harms(outcome: BlastRadius | str) -> bool:
    return isinstance(outcome, BlastRadius) and outcome.cost.harm[1] > outcome.cost.undetermined


class _Measurements:
    """The blast radii against one baseline."""

    def __init__(self, baseline: Baseline, readers: Readers) -> None:
        self._baseline, self._readers = baseline, readers
        self._collections = EditableCollections(baseline)

    def of(
        self, positional: PositionalBlock, planned: list[ExpandedBlock]
    ) -> list[BlastRadius | str]:
        counterparts = (counterpart(block, self._baseline.before) for block in planned)
        blocks = [block for block in counterparts if block and block.expansion.keys]
        if not blocks:
            return [reasons.lacking(())]
        if sum(len(block.expansion.elements) for block in blocks) > MAX_INSTANCES:
            return [reasons.TOO_MANY.format(MAX_INSTANCES)]
        likeliest = list(self._measured(blocks, self._collections))
        if not any(_certainly_harms(each) for each in likeliest) and (
            broken := reasons.unevaluated(blocks, positional)
        ):
            return [broken]
        return likeliest if any(map(_harms, likeliest)) else self._ruled_out(positional, blocks)

    def _ruled_out(
        self, positional: PositionalBlock, blocks: list[ExpandedBlock]
    ) -> list[BlastRadius | str]:
        """Return the outcomes of trying every removal: harmless only if none is left out."""
        collections = EditableCollections(self._baseline, is_exhaustive=True)
        outcomes = list(self._measured(blocks, collections))
        if any(map(_harms, outcomes)):
            return outcomes
        if reasons.FAILS in outcomes:
            return [reasons.FAILS]
        behind = self._baseline.positional_blocks.behind(positional)
        if unseen := reasons.unseen(blocks, positional, behind):
            return [unseen]
        if not collections.is_complete:
            return [reasons.UNTRIED.format(MAX_REMOVALS)]
        return outcomes or [reasons.unedited(blocks[0], positional)]

    def _measured(
        self, blocks: list[ExpandedBlock], editable: EditableCollections
    ) -> Iterator[BlastRadius | str]:
        """Yield an outcome for each collection, over all the module instances that read it."""
        reached: dict[
            WrittenCollection,
            tuple[EditableCollection, list[EditableCollection], list[ExpandedBlock]],
        ] = {}
        for group in grouped(blocks):
            collections = editable.of(group)
            for collection in collections:
                *_, readers = reached.setdefault(collection.written, (collection, collections, []))
                readers.extend(group)
        for collection, others, readers in reached.values():
            try:
                yield from self._radius(collection, others, readers)
            except PlanFails:
                yield reasons.FAILS

    def _radius(
        self,
        collection: EditableCollection,
        others: list[EditableCollection],
        blocks: list[ExpandedBlock],
    ) -> Iterator[BlastRadius]:
        if worst := worst_removal(self._baseline, collection, blocks, self._readers):
            yield BlastRadius(
                collection.written.origin,
                len(collection.contents.entries),
                element_names(collection)[worst.position],
                worst.cost,
                append_shifts(self._baseline, collection, worst),
                tuple(shift_table(self._baseline, collection, others, worst)),
            )
