"""What the source of a positional block says about how to key it, and about what a shift costs."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pipeline.analysis.identity.closed_lists import is_closed
from pipeline.analysis.identity.composition import numbered_product
from pipeline.analysis.identity.counts import (
    CountParts,
    conditions,
    count_parts,
    indexed_blocks,
    listed_map,
    numbered_arguments,
    single_list_arguments,
)
from pipeline.analysis.identity.field_uses import (
    each_value_reads,
    forces_replacement,
    updates_in_place,
)
from pipeline.analysis.identity.positional import PositionAnalysis, drivers
from pipeline.analysis.identity.switches import is_switched_by_callers
from pipeline.analysis.identity.triggers import shared_triggers
from pipeline.conventions import Conventions
from pipeline.hcl.syntax import Literal
from pipeline.ingest.facts.rows import Rows, repetition_id
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of, collections_in, outline
from pipeline.terraform.configs.selections import selections_in
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.files import line_of
from pipeline.terraform.lineage.repetitions import Dependence, Repetition, picked_part
from pipeline.terraform.plan.lifecycle import EVERYTHING, ignored_paths
from pipeline.terraform.providers.quirks import IDENTIFIERS, is_kept_on_destroy
from pipeline.terraform.providers.schema import ResourceType
from pipeline.terraform.values.model import Value


def record(
    rows: Rows,
    lineage: Lineage,
    positions: PositionAnalysis,
    conventions: Conventions,
    own: Collection[Module],
) -> None:
    """Add a row for each positional block of the `own` modules, and one for each closed list."""
    for repetition in positions.positional:
        if repetition.module in own:
            is_switched = is_switched_by_callers(lineage, repetition, conventions)
            schema = lineage.catalogue.resource(repetition.declaration.type)
            _record(rows, repetition, positions, schema, is_switched)
    shapes = {each.source for found in positions.repetitions for each in found.dependences}
    origins = {origin for shape in shapes for origin, _ in positions.routes(shape)}
    places = {(o.repo, o.path, line_of(o), o.name) for o in origins if is_closed(o)}
    for repo, path, line, name in sorted(places):
        rows.add("closed_lists", origin_repo=repo, path=path, line=line, name=name)


def _record(
    rows: Rows,
    repetition: Repetition,
    positions: PositionAnalysis,
    schema: ResourceType | None,
    is_switched: bool,
) -> None:
    module, declaration = repetition.module, repetition.declaration
    parts = count_parts(module, declaration)
    gate = parts.gate if parts and not parts.is_gate_redundant else None
    listed = parts.listed if parts else None
    leaders = [each for each in positions.leaders[repetition] if each.module is module]
    selected = [selection.collection for selection in selections_in(declaration)]
    is_read = listed and outline(listed.expr) in map(outline, selected)
    direct = {source.block for source in positions.positional[repetition]}
    indexed = indexed_blocks(module, declaration)
    matched = _matched(repetition, parts, [each for each in leaders if each.declaration in direct])
    keyed = {*indexed, *(each.declaration.address for each in leaders)}
    reads_one_list = len({outline(each) for each in selected}) == 1
    if mapped := listed_map(declaration, parts):
        keyed |= collections_in(mapped.expr)
    elif listed and (is_read or leaders or not reads_one_list):
        keyed |= collections_in(listed.expr)
    elif reads_one_list:
        keyed |= collections_in(selected[0])
    elif parts:
        keyed |= parts.measured
    if declaration.for_each:
        keyed |= collections_in(declaration.for_each.expr)
    picks = [each.dependence for each in positions.positional[repetition]]
    shifted = {each.argument for each in picks if each.argument}
    rows.add(
        "rekeying_facts",
        repetition_id=repetition_id(module, declaration, repetition.construct),
        gate_kind=gate and gate.kind,
        gate=gate and gate.quoted,
        is_capped=bool(parts and parts.is_capped),
        is_switched=is_switched,
        is_product=any(numbered_product(each.source) is not None for each in drivers(repetition)),
        listed=listed.quoted if listed and is_read else None,
        listed_map=mapped.quoted if mapped else None,
        matched_leader=matched.declaration.address if matched else None,
        indexed_blocks=" ".join(indexed) or None,
        numbered_arguments=" ".join(numbered_arguments(declaration, keyed)) or None,
        single_list_arguments=" ".join(single_list_arguments(declaration)) or None,
        joined_pools=" ".join(each.address for each in positions.joined_pools(repetition)) or None,
        reads_only_ids=all(picked_part(each)[0][:1] in _IDS for each in picks),
        id_arguments=" ".join(sorted(_id_arguments(picks))) or None,
        updated_arguments=" ".join(
            sorted(name for name in shifted if updates_in_place(schema, name))
        )
        or None,
        ignored_arguments=" ".join(_ignored_arguments(declaration)) or None,
        is_replaced=_is_replaced(repetition, picks, leaders, schema),
        shared_triggers=shared_triggers(
            declaration, [each.declaration.address for each in leaders]
        ),
        is_inert=_is_inert(declaration),
        keeps_objects=is_kept_on_destroy(lambda name: _literal(declaration, name)),
    )


_IDS = [(name,) for name in IDENTIFIERS]


def _id_arguments(picks: Sequence[Dependence]) -> set[str]:
    """Return the arguments that take nothing but IDs by position."""
    others = {each.argument for each in picks if picked_part(each)[0][:1] not in _IDS}
    return {each.argument for each in picks if each.argument and each.argument not in others}


def _matched(
    repetition: Repetition, parts: CountParts | None, leaders: Sequence[Repetition]
) -> Repetition | None:
    """Return a leader that has as many instances as the block with its gate open.

    One with a condition that the block lacks may have none, so it comes last.
    """
    own = conditions(repetition.module, repetition.declaration)
    leaders = sorted(leaders, key=lambda each: not conditions(each.module, each.declaration) <= own)
    counted = {o.declaration for each in drivers(repetition) for o, _ in each.source.routes()}
    for leader in leaders if parts else ():
        theirs = count_parts(leader.module, leader.declaration)
        is_same = parts and theirs and outline(parts.size.expr) == outline(theirs.size.expr)
        if is_same or (parts and parts.listed and counted == {leader.declaration}):
            return leader
    return None


def _is_replaced(
    repetition: Repetition,
    picks: Sequence[Dependence],
    leaders: Sequence[Repetition],
    schema: ResourceType | None,
) -> bool:
    """Return whether a shift changes an argument that forces replacement and is not ignored."""
    declaration = repetition.declaration
    over = address_of(declaration.for_each.expr) if declaration.for_each else None
    # A data source is read anew for its new element, so all that it returns shifts.
    if any(
        each.declaration.kind == "data" and each.declaration.address == over for each in leaders
    ):
        picks = [*picks, *each_value_reads(repetition)]
    ignored = ignored_paths(declaration)
    return EVERYTHING not in ignored and any(
        forces_replacement(schema, each.argument)
        for each in picks
        if each.argument and each.argument.partition(".")[0] not in ignored
    )


def _ignored_arguments(declaration: Declaration) -> list[str]:
    """Return the arguments and nested blocks that `ignore_changes` covers whole."""
    ignored, body = ignored_paths(declaration), declaration.body
    names = {*body.arguments, *(block.type for block in body.blocks)}
    return sorted(name for name in names if EVERYTHING in ignored or [] in ignored.get(name, ()))


def _is_inert(declaration: Declaration) -> bool:
    """Return whether the block only holds values: a `null_resource` with no provisioner."""
    has_provisioner = any(block.type == "provisioner" for block in declaration.meta.blocks)
    return declaration.type == "null_resource" and not has_provisioner


def _literal(declaration: Declaration, name: str) -> Value:
    argument = declaration.body.arguments.get(name)
    return argument.expr.value if argument and isinstance(argument.expr, Literal) else None
