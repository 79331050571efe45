"""What removing one element from a collection would plan for the blocks that depend on it."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from pipeline.ingest.facts.rows import Cell, Rows, repetition_id
from pipeline.terraform.blast.impacts import Impact, Radius, Survey
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.lineage.budget import LIMITS
from pipeline.terraform.lineage.files import line_of
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.model import Module

_FIGURES = (
    *("collection", "collection_repo", "collection_path", "collection_line"),
    *("elements", "removed_element", "updated", "replaced", "destroyed", "undetermined"),
    *("keyed_updated", "keyed_replaced"),
    *("replaced_types", "append_shifts", "shifts"),
)


def recording(
    rows: Rows,
    repetitions: Iterable[Repetition],
    evaluations: Iterable[Evaluation],
    own: Collection[Module],
) -> Iterator[Evaluation]:
    """Passes each evaluation on, so that it serves others too and only one is held at a time."""
    survey, lines = Survey(repetitions), cache(line_of)

    def add(impact: Impact) -> None:
        outcome, environment, repetition = impact.outcome, impact.environment, impact.repetition
        figures: dict[str, Cell] = dict.fromkeys(_FIGURES)
        if isinstance(outcome, Radius):
            figures |= _figures(outcome) | {"collection_line": lines(outcome.collection)}
        rows.add(
            "impact_facts",
            repetition_id=repetition_id(repetition.module, repetition.declaration),
            root=environment.root if environment else None,
            environment=environment.name if environment else None,
            unknown_reason=_reason(repetition, outcome) if isinstance(outcome, str) else None,
            **figures,
        )

    for evaluation in evaluations:
        yield evaluation
        for impact in survey.impacts(evaluation):
            add(impact)
    for impact in survey.absent():
        if impact.repetition.module in own:
            add(impact)


def _reason(repetition: Repetition, reason: str) -> str:
    """Where a limit cut tracing short, that is why no collection was found to edit."""
    return min((limit.subject for limit in LIMITS & repetition.shape.marks), default=reason)


def _figures(radius: Radius) -> dict[str, Cell]:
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
