"""What removing one element from a collection would plan for the blocks that depend on it."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

from pipeline.analysis.blast_radius.cache_key import basis
from pipeline.analysis.blast_radius.impacts import BlastRadii, BlastRadius, Impact
from pipeline.analysis.blast_radius.reasons import NO_INSTANCES
from pipeline.analysis.identity.positional import PositionAnalysis
from pipeline.ingest.facts.rows import FactValue, Rows, repetition_id
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.lineage.budget import LIMITS
from pipeline.terraform.lineage.files import line_of
from pipeline.terraform.lineage.repetitions import Repetition

_TABLE = "impact_facts"
_FIGURES = (
    *("collection", "collection_repo", "collection_path", "collection_line"),
    *("elements", "removed_element", "updated", "replaced", "destroyed", "undetermined"),
    *("keyed_updated", "keyed_replaced"),
    *("replaced_types", "append_shifts", "shifts"),
)


class Impacts:
    """The recorder of `impact_facts` for one group of modules."""

    def __init__(self, positions: PositionAnalysis) -> None:
        self._radii, self._lines = BlastRadii(positions), cache(line_of)

    def recording(self, rows: Rows, evaluations: Iterable[Evaluation]) -> Iterator[Evaluation]:
        """Yield each evaluation and record its impacts, so that only one is held at a time."""
        for evaluation in evaluations:
            yield evaluation
            for impact in self._radii.impacts(evaluation):
                self._add(rows, impact)

    def record_absent(self, rows: Rows, own: Collection[Module]) -> None:
        """Add a row for each block that has none, since no environment has instances of it."""
        present = {row["repetition_id"] for row in rows.tables.get(_TABLE, ())}
        for repetition in self._measured_in(own):
            if repetition_id(repetition.module, repetition.declaration) not in present:
                self._add(rows, Impact(repetition, None, NO_INSTANCES))

    def basis(self, modules: Sequence[Module], group: Iterable[Environment]) -> object:
        """Return all that the rows of these environments take from lineage, as plain data."""
        limits = [_reason(each, "") for each in self._measured_in(set(modules))]
        return limits, basis(self._radii.positional_blocks, modules, group)

    def _measured_in(self, modules: Collection[Module]) -> list[Repetition]:
        measured = self._radii.positional_blocks.measured.values()
        return [each.repetition for each in measured if each.repetition.module in modules]

    def _add(self, rows: Rows, impact: Impact) -> None:
        outcome, environment, repetition = impact.outcome, impact.environment, impact.repetition
        figures: dict[str, FactValue] = dict.fromkeys(_FIGURES)
        if isinstance(outcome, BlastRadius):
            figures |= _figures(outcome) | {"collection_line": self._lines(outcome.collection)}
        rows.add(
            _TABLE,
            repetition_id=repetition_id(repetition.module, repetition.declaration),
            root=environment.root if environment else None,
            environment=environment.name if environment else None,
            unknown_reason=_reason(repetition, outcome) if isinstance(outcome, str) else None,
            **figures,
        )


def _reason(repetition: Repetition, reason: str) -> str:
    """Return the limit that cut tracing short, which is why no list was found, or else `reason`."""
    return min((limit.subject for limit in LIMITS & repetition.shape.marks), default=reason)


def _figures(radius: BlastRadius) -> dict[str, FactValue]:
    cost = radius.cost
    return {
        "collection": radius.collection.name,
        "collection_repo": radius.collection.repo,
        "collection_path": radius.collection.path,
        "elements": radius.elements,
        "removed_element": radius.removed,
        "updated": cost.updated,
        "replaced": cost.replaced,
        "destroyed": cost.destroyed,
        "undetermined": cost.undetermined,
        "keyed_updated": cost.keyed_updated,
        "keyed_replaced": cost.keyed_replaced,
        "replaced_types": " ".join(cost.replaced_types) or None,
        "append_shifts": radius.append_shifts,
        "shifts": json.dumps([shifted._asdict() for shifted in radius.shifts], ensure_ascii=False),
    }
