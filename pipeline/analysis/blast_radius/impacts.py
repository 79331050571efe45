"""The blast radius of each block that depends on a position, by environment and collection."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from pipeline.analysis.blast_radius import reasons
from pipeline.analysis.blast_radius.baseline import Baseline
from pipeline.analysis.blast_radius.costs import Cost
from pipeline.analysis.blast_radius.editable_collections import (
    EditableCollection,
    EditableCollections,
    grouped,
)
from pipeline.analysis.blast_radius.positional_blocks import PositionalBlock, PositionalBlocks
from pipeline.analysis.blast_radius.readers import Readers
from pipeline.analysis.blast_radius.removals import PlanFails, append_shifts, worst_removal
from pipeline.analysis.blast_radius.shift_table import ShiftedInstance, element_names, picture
from pipeline.analysis.blast_radius.what_if import counterpart
from pipeline.analysis.blast_radius.written_collections import WrittenCollection
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.lineage.marks import Origin
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.plan.lookup import first_unknown
from pipeline.terraform.values.unknowns import symbol_of

MAX_INSTANCES = 10_000
MAX_PRECEDENTS = 8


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
    """`outcome` is a radius, or why there is none. Without `environment`, that holds for all."""

    repetition: Repetition
    environment: Environment | None
    outcome: BlastRadius | str


class _Precedent(NamedTuple):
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
    """Takes the environments of a group of modules one at a time, so that none has to be kept."""

    def __init__(self, repetitions: Iterable[Repetition]) -> None:
        self.subjects = PositionalBlocks(repetitions)
        self._readers = Readers()
        self._precedents: dict[Hashable, deque[_Precedent]] = {}

    def impacts(self, planned: Evaluation) -> Iterator[Impact]:
        """`planned` says which blocks have instances; only those are evaluated further."""
        known: dict[PositionalBlock, list[ExpandedBlock]] = defaultdict(list)
        for subject, block in self._blocks(planned):
            if doubt := first_unknown(block.instance(next(iter(block.expansion.elements)))):
                reason = reasons.lacking(doubt.expansion.reasons)
                yield Impact(subject.repetition, planned.environment, reason)
            else:
                known[subject].append(block)
        for subject, outcomes in self._outcomes(planned, known).items() if known else ():
            yield from (Impact(subject.repetition, planned.environment, each) for each in outcomes)

    def _blocks(self, planned: Evaluation) -> Iterator[tuple[PositionalBlock, ExpandedBlock]]:
        measured = self.subjects.measured
        for instance in planned.modules() if measured else ():
            module = instance.module
            for declaration in (*module.resources.values(), *module.calls.values()):
                if declaration in measured and instance.block_for(declaration).expansion.elements:
                    yield measured[declaration], instance.block_for(declaration)

    def _outcomes(
        self, planned: Evaluation, known: dict[PositionalBlock, list[ExpandedBlock]]
    ) -> dict[PositionalBlock, list[BlastRadius | str]]:
        """Environments that differ only in inputs that none of this reads are worked out once."""
        environment = planned.environment
        addresses = tuple(block.address for blocks in known.values() for block in blocks)
        key = (environment.module, environment.workspace, addresses)
        precedents = self._precedents.setdefault(key, deque(maxlen=MAX_PRECEDENTS))
        found = next((each for each in precedents if each.holds_for(environment)), None)
        if found is None:
            bench = Baseline(planned, self.subjects)
            study = _Study(bench, self._readers)
            outcomes = {subject: study.of(subject, blocks) for subject, blocks in known.items()}
            precedents.append(found := _Precedent(environment, bench.inputs.asked, outcomes))
        return found.outcomes


class _Study:
    def __init__(self, bench: Baseline, readers: Readers) -> None:
        self._bench, self._readers = bench, readers
        self._levers = EditableCollections(bench)

    def of(self, subject: PositionalBlock, planned: list[ExpandedBlock]) -> list[BlastRadius | str]:
        twins = (counterpart(block, self._bench.before) for block in planned)
        blocks = [block for block in twins if block and block.expansion.keys]
        if not blocks:
            return [reasons.lacking(())]
        if sum(len(block.expansion.elements) for block in blocks) > MAX_INSTANCES:
            return [reasons.TOO_MANY.format(MAX_INSTANCES)]
        behind = self._bench.subjects.behind(subject)
        return list(self._measured(blocks)) or [reasons.unedited(blocks[0], subject, behind)]

    def _measured(self, blocks: list[ExpandedBlock]) -> Iterator[BlastRadius | str]:
        """One edit reaches the block in every module instance that reads the collection."""
        reached: dict[
            WrittenCollection,
            tuple[EditableCollection, list[EditableCollection], list[ExpandedBlock]],
        ] = {}
        for group in grouped(blocks):
            levers = self._levers.of(group)
            for lever in levers:
                reached.setdefault(lever.site, (lever, levers, []))[2].extend(group)
        for lever, beside, readers in reached.values():
            try:
                yield from self._radius(lever, beside, readers)
            except PlanFails:
                yield reasons.FAILS

    def _radius(
        self,
        lever: EditableCollection,
        beside: list[EditableCollection],
        blocks: list[ExpandedBlock],
    ) -> Iterator[BlastRadius]:
        if worst := worst_removal(self._bench, lever, blocks, self._readers):
            yield BlastRadius(
                lever.site.origin,
                len(lever.listing.entries),
                element_names(lever)[worst.position],
                worst.cost,
                append_shifts(self._bench, lever, worst),
                tuple(picture(self._bench, lever, beside, worst)),
            )
