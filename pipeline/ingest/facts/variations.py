"""How the instances of a positional block differ."""

from __future__ import annotations

from collections.abc import Collection

from pipeline.analysis.identity.fallback_keys import preferred_field
from pipeline.analysis.identity.positional import PositionAnalysis
from pipeline.analysis.identity.shifted_keys import changes_keys, naming_arguments
from pipeline.hcl.syntax import Call, Expr, Name, walk
from pipeline.ingest.facts.rows import Rows, repetition_id
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.lineage.functions.registry import IMPURE


def record(rows: Rows, positions: PositionAnalysis, own: Collection[Module]) -> None:
    """Add a row for each positional block of the `own` modules."""
    for each in positions.positional:
        if each.module in own:
            rows.add(
                "variation_facts",
                repetition_id=repetition_id(each.module, each.declaration, each.construct),
                varying_arguments=" ".join(_varying_arguments(each.declaration)),
                preferred_field=preferred_field(each),
                naming_arguments=" ".join(sorted(naming_arguments(each))),
                changes_keys=changes_keys(each),
            )


def _varying_arguments(block: Declaration) -> list[str]:
    # OpenTofu can give each instance its own provider.
    arguments = (*block.body.all_arguments(), *block.meta.arguments.items())
    varying = (
        name for name, argument in arguments if any(map(_is_per_instance, walk(argument.expr)))
    )
    return sorted({name.partition(".")[0] for name in varying})


def _is_per_instance(node: Expr) -> bool:
    if isinstance(node, Call):
        return node.name in IMPURE
    return isinstance(node, Name) and node.name in ("count", "each")
