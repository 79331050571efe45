"""The blast radius of each block that depends on a position, by environment and collection."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pipeline.terraform.blast import reasons
from pipeline.terraform.blast.bench import Bench
from pipeline.terraform.blast.costs import Cost
from pipeline.terraform.blast.levers import Lever, Levers, grouped
from pipeline.terraform.blast.pictures import Shifted, element_names, picture
from pipeline.terraform.blast.readers import Readers
from pipeline.terraform.blast.removals import Fails, append_shifts, worst_removal
from pipeline.terraform.blast.sites import Site
from pipeline.terraform.blast.subjects import Subject, Subjects
from pipeline.terraform.blast.trials import counterpart
from pipeline.terraform.environments import Environment
from pipeline.terraform.evaluation.blocks import Block
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.lineage.marks import Origin
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.plan.lookup import first_unknown


@dataclass(frozen=True)
class Radius:
    """What removing `removed`, the worst of the collection's `elements`, would plan."""

    collection: Origin
    elements: int
    removed: str
    cost: Cost
    append_shifts: bool | None
    shifts: Sequence[Shifted]


@dataclass(frozen=True)
class Impact:
    """`outcome` is a radius, or why there is none. Without `environment`, that holds for all."""

    repetition: Repetition
    environment: Environment | None
    outcome: Radius | str


class Survey:
    """Takes the environments of a group of modules one at a time, so that none has to be kept."""

    def __init__(self, repetitions: Iterable[Repetition]) -> None:
        self._subjects = Subjects(repetitions)
        self._readers = Readers()
        self._absent = dict.fromkeys(self._subjects.measured.values())

    def impacts(self, planned: Evaluation) -> Iterator[Impact]:
        """`planned` says which blocks have instances; only those are evaluated further."""
        environment = _Environment(planned, self._subjects, self._readers)
        for subject, blocks in self._blocks(planned).items():
            self._absent.pop(subject, None)
            for outcome in environment.outcomes(subject, blocks):
                yield Impact(subject.repetition, planned.environment, outcome)

    def absent(self) -> list[Impact]:
        """For the blocks that had no instances in any environment so far."""
        return [Impact(subject.repetition, None, reasons.NO_INSTANCES) for subject in self._absent]

    def _blocks(self, planned: Evaluation) -> dict[Subject, list[Block]]:
        found = defaultdict(list)
        measured = self._subjects.measured
        for instance in planned.modules() if measured else ():
            module = instance.module
            for declaration in (*module.resources.values(), *module.calls.values()):
                if declaration in measured and instance.block_for(declaration).expansion.elements:
                    found[measured[declaration]].append(instance.block_for(declaration))
        return found


class _Environment:
    def __init__(self, planned: Evaluation, subjects: Subjects, readers: Readers) -> None:
        self._planned, self._subjects, self._readers = planned, subjects, readers

    @cached_property
    def _bench(self) -> Bench:
        return Bench(self._planned, self._subjects)

    @cached_property
    def _levers(self) -> Levers:
        return Levers(self._bench)

    def outcomes(self, subject: Subject, planned: list[Block]) -> list[Radius | str]:
        doubts = [first_unknown(block.instances()[0]) for block in planned]
        known = [block for block, doubt in zip(planned, doubts, strict=True) if doubt is None]
        twins = (counterpart(block, self._bench.before) for block in known)
        blocks = [block for block in twins if block and block.expansion.keys]
        outcomes = list(dict.fromkeys(self._measured(blocks))) if blocks else []
        if blocks and not outcomes:
            outcomes.append(reasons.unedited(blocks, subject))
        lacking = {reasons.lacking(doubt.expansion.reasons) for doubt in doubts if doubt}
        return [*outcomes, *sorted(lacking)]

    def _measured(self, blocks: list[Block]) -> Iterator[Radius | str]:
        """One edit reaches the block in every module instance that reads the collection."""
        reached: dict[Site, tuple[Lever, list[Lever], list[Block]]] = {}
        for group in grouped(blocks):
            levers = self._levers.of(group)
            for lever in levers:
                reached.setdefault(lever.site, (lever, levers, []))[2].extend(group)
        for lever, beside, readers in reached.values():
            try:
                yield from self._radius(lever, beside, readers)
            except Fails:
                yield reasons.FAILS

    def _radius(self, lever: Lever, beside: list[Lever], blocks: list[Block]) -> Iterator[Radius]:
        if worst := worst_removal(self._bench, lever, blocks, self._readers):
            yield Radius(
                lever.site.origin,
                len(lever.listing.entries),
                element_names(lever)[worst.position],
                worst.cost,
                append_shifts(self._bench, lever, worst),
                tuple(picture(self._bench, lever, beside, worst)),
            )
