"""The blast radius of each block that depends on a position, by environment and collection."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from pipeline.analysis.blast_radius import reasons
from pipeline.analysis.blast_radius.baseline import Baseline
from pipeline.analysis.blast_radius.measurements import BlastRadius, Measurements
from pipeline.analysis.blast_radius.positional_blocks import PositionalBlock, PositionalBlocks
from pipeline.analysis.blast_radius.readers import Readers
from pipeline.analysis.calls.passed_lists import PassedList, PassedLists, ShiftedBlocks
from pipeline.analysis.calls.third_party import ThirdParty
from pipeline.analysis.identity.positional import PositionAnalysis
from pipeline.terraform.configs.addresses import names_of
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.lookup import first_unknown
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.providers.quirks import is_kept_on_destroy
from pipeline.terraform.values.unknowns import symbol_of

MAX_REMEMBERED = 8

_Subject: TypeAlias = PositionalBlock | PassedList
_OutcomesBySubject: TypeAlias = dict[_Subject, list[BlastRadius | str]]


@dataclass(frozen=True)
class Impact:
    """A repetition's blast radius, or why it is not known. No `environment` means all of them.

    With `keeps_objects`, destroying the block's own instances leaves their remote objects in place.
    """

    repetition: Repetition
    environment: Environment | None
    outcome: BlastRadius | str
    keeps_objects: bool | None = None


@dataclass(frozen=True)
class CallImpact:
    """The blast radius of a list passed to a third-party module, or why it is not known.

    `blocks` are those of `shifted` that it concerns.
    """

    passed: PassedList
    environment: Environment
    outcome: BlastRadius | str
    shifted: ShiftedBlocks
    blocks: Sequence[ExpandedBlock]


class _Outcomes(NamedTuple):
    """The outcomes in an environment, and the inputs that were `asked` for to reach them."""

    environment: Environment
    asked: Set[str]
    outcomes: _OutcomesBySubject

    def holds_for(self, other: Environment) -> bool:
        mine = self.environment
        return all(_given(mine, name) == _given(other, name) for name in self.asked)


def _given(environment: Environment, name: str) -> Hashable:
    given = environment.variables.get(name)
    return given and (given.path, given.line, symbol_of(given.value))


def _is_kept(block: ExpandedBlock) -> bool:
    is_resource = block.declaration.kind == "resource"
    return is_resource and all(
        is_kept_on_destroy(each.declaration, each.argument) for each in block.instances()
    )


class BlastRadii:
    """The blast radii in a group of modules. Environments come one at a time, and are not kept."""

    def __init__(
        self, positions: PositionAnalysis, third_party: ThirdParty, passed_lists: PassedLists
    ) -> None:
        self.positional_blocks = PositionalBlocks(positions)
        self._third_party, self._passed_lists = third_party, passed_lists
        self._readers = Readers()
        self._earlier: dict[Hashable, deque[_Outcomes]] = {}

    def impacts(self, planned: Evaluation) -> Iterator[Impact | CallImpact]:
        """Yield the impacts in one environment, for the blocks that have instances in `planned`."""
        environment, is_third_party = planned.environment, self._third_party.includes
        for positional, limit in dict(self._beyond_limits(planned)).items():
            if not is_third_party(positional.repetition.module):
                yield Impact(positional.repetition, environment, limit)
        blocks = list(self._blocks(planned))
        passed = self._passed_lists.behind(b for _, b in blocks if is_third_party(b.parent.module))
        subjects: list[tuple[_Subject, ExpandedBlock]] = [
            *(pair for pair in blocks if not is_third_party(pair[1].parent.module)),
            *((each, block) for each, shifted in passed.items() for block in shifted.uses),
        ]

        def impact(
            subject: _Subject, outcome: BlastRadius | str, among: list[ExpandedBlock]
        ) -> Impact | CallImpact:
            if isinstance(subject, PositionalBlock):
                return Impact(subject.repetition, environment, outcome, all(map(_is_kept, among)))
            if isinstance(outcome, BlastRadius):
                among = [block for block in among if names_of(block.address) in outcome.reached]
            return CallImpact(subject, environment, outcome, passed[subject], among)

        known: dict[_Subject, list[ExpandedBlock]] = defaultdict(list)
        for subject, block in subjects:
            if doubt := first_unknown(block.instance(next(iter(block.expansion.elements)))):
                yield impact(subject, reasons.lacking(doubt.expansion.reasons), [block])
            else:
                known[subject].append(block)
        for subject, outcomes in self._outcomes(planned, known, passed).items() if known else ():
            yield from (impact(subject, each, known[subject]) for each in outcomes)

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
        self,
        planned: Evaluation,
        known: Mapping[_Subject, list[ExpandedBlock]],
        passed: Mapping[PassedList, ShiftedBlocks],
    ) -> _OutcomesBySubject:
        """Return each subject's outcomes, reusing those of an environment with the same inputs.

        Only the inputs that were read have to be the same.
        """
        environment = planned.environment
        addresses = tuple((each, block.address) for each in known for block in known[each])
        key = (environment.module, environment.workspace, addresses)
        earlier: deque[_Outcomes] = deque(maxlen=MAX_REMEMBERED)
        if not (environment.state or environment.remote_outputs):  # Each has its own states.
            earlier = self._earlier.setdefault(key, earlier)
        found = next((each for each in earlier if each.holds_for(environment)), None)
        if found is None:
            baseline = Baseline(planned, self.positional_blocks)
            measurements = Measurements(baseline, self._readers)
            outcomes = {
                subject: measurements.of_block(subject, blocks)
                if isinstance(subject, PositionalBlock)
                else measurements.of_passed_list(passed[subject].routes, blocks)
                for subject, blocks in known.items()
            }
            earlier.append(found := _Outcomes(environment, baseline.inputs.asked, outcomes))
        return found.outcomes
