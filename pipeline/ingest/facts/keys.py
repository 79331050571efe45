"""The best key for each positional repetition by its source alone, and the key of its fix."""

from __future__ import annotations

import json
from collections.abc import Collection

from pipeline.analysis.identity.field_uses import FieldUse, field_uses
from pipeline.analysis.identity.keys import KeyRanking, is_generated
from pipeline.analysis.identity.positional import PositionAnalysis
from pipeline.fix.outcomes import ChosenKey, Target
from pipeline.ingest.facts.rows import Rows, repetition_id
from pipeline.terraform.configs.model import Module
from pipeline.terraform.lineage.repetitions import Dependence, Repetition, picked_part
from pipeline.terraform.providers.catalogue import Catalogue

_OBSTACLES = ("after_apply", "sensitive", "maybe_secret", "maybe_after_apply")


def record(
    rows: Rows, positions: PositionAnalysis, catalogue: Catalogue, own: Collection[Module]
) -> None:
    for repetition, sources in positions.positional.items():
        reads = dict.fromkeys(
            source.dependence
            for source in sources
            if source.dependence.role == "pick" and source.block is None
        )
        if reads and repetition.module in own:
            _record(rows, repetition, list(reads), positions, catalogue)


def record_chosen(rows: Rows, target: Target, key: ChosenKey, with_callers: bool) -> None:
    rows.add(
        "fix_key_facts",
        module_dir=target.folder,
        address=target.address,
        fields=json.dumps(sorted(key.fields)),
        is_map_key=key.is_map_key,
        is_added=key.is_added,
        with_callers=with_callers,
    )


def _record(
    rows: Rows,
    repetition: Repetition,
    reads: list[Dependence],
    positions: PositionAnalysis,
    catalogue: Catalogue,
) -> None:
    declaration = repetition.declaration
    schema = catalogue.resource(declaration.type) if declaration.type else None
    uses = dict(zip(reads, field_uses(reads, schema, as_written=True), strict=True))
    rankings = {
        source: KeyRanking([use for read, use in uses.items() if read.source is source], [source])
        for source in {read.source for read in reads}
    }
    obstacles: dict[FieldUse, set[str]] = {use: set() for use in uses.values()}
    for read, use in uses.items():
        obstacles[use] |= _obstacles(read, use, rankings[read.source], positions)

    def order(read: Dependence) -> tuple[object, ...]:
        use, ranking = uses[read], rankings[read.source]
        # Among the arguments that a field feeds, the advice names the one that makes it a key.
        alone = KeyRanking([use], []).rank(use.path)
        usable = ranking.only_describes(use.path), bool(obstacles[use])
        return *usable, ranking.rank(use.path), alone, use.argument, use.path

    best = min(reads, key=order)
    use, ranking = uses[best], rankings[best.source]
    together = {
        each.path
        for each, found in obstacles.items()
        if each.in_identity and each.path and found <= {"maybe_after_apply"}
    }
    paths = sorted(together) if len(together) > 1 and not obstacles[use] else [use.path]
    rows.add(
        "key_facts",
        repetition_id=repetition_id(repetition.module, declaration, repetition.construct),
        fields=json.dumps(sorted(".".join(path) for path in paths if path)),
        argument=use.argument or None,
        identifies=ranking.identifies(use.path),
        obstacle=next((each for each in _OBSTACLES if each in obstacles[use]), None),
    )


def _obstacles(
    read: Dependence, use: FieldUse, ranking: KeyRanking, positions: PositionAnalysis
) -> set[str]:
    """Return what keeps a field from being a key."""
    taints = picked_part(read)[1]
    found = taints & {"after_apply", "sensitive"}
    if "impure" in taints:
        found.add("after_apply")
    if ranking.may_be_secret(use.path):
        found.add("maybe_secret")
    for origin, _ in positions.shifting_routes(read.source):
        # We cannot see what every caller passes, and an ID is rarely known before apply.
        is_unseen = origin.kind in ("input", "outside") and not origin.name.startswith("data.")
        if is_unseen and is_generated(".".join(use.path) or origin.name):
            found.add("maybe_after_apply")
    return found
