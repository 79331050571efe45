"""What the source of a positional block says about how to key it, and about what a shift costs."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial

from pipeline.analysis.identity.closed_lists import is_closed, is_numbering
from pipeline.analysis.identity.composition import numbered_product
from pipeline.analysis.identity.count_factors import count_factors, multiplied_lists
from pipeline.analysis.identity.counts import (
    WrittenExpression,
    count_parts,
    indexed_blocks,
    listed_map,
    numbered_arguments,
    single_list_arguments,
)
from pipeline.analysis.identity.field_uses import (
    configured_schema,
    each_value_reads,
    forces_replacement,
    is_generated_name,
    outlasts_update,
    updates_in_place,
)
from pipeline.analysis.identity.handed_keys import giver_reads, key_giver
from pipeline.analysis.identity.neighbours import Neighbours
from pipeline.analysis.identity.off_gates import is_always_off, is_off_in_calls
from pipeline.analysis.identity.positional import PositionAnalysis, drivers
from pipeline.analysis.identity.shifted_keys import naming_arguments
from pipeline.analysis.identity.singled_out import singling_out
from pipeline.analysis.identity.switches import is_switched_by_callers
from pipeline.analysis.identity.triggers import always_reruns, shared_triggers
from pipeline.conventions import Conventions
from pipeline.hcl.syntax import Literal
from pipeline.ingest.facts.rows import Rows, repetition_id
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import collections_in, outline
from pipeline.terraform.configs.selections import selections_in
from pipeline.terraform.lineage.budget import Budget
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.files import line_of
from pipeline.terraform.lineage.marks import FromElement, Mark, Position
from pipeline.terraform.lineage.passed_ids import picks_passed_id
from pipeline.terraform.lineage.repetitions import Dependence, Repetition, picked_part, share_origin
from pipeline.terraform.lineage.shapes import ANYTHING, Shape
from pipeline.terraform.plan.lifecycle import EVERYTHING, ignored_paths
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.quirks import (
    IDENTIFIERS,
    LOCAL_FILES,
    TRIGGER_ARGUMENTS,
    is_kept_on_destroy,
)
from pipeline.terraform.values.model import Value


def record(
    rows: Rows,
    lineage: Lineage,
    positions: PositionAnalysis,
    conventions: Conventions,
    own: Collection[Module],
) -> None:
    """Add a row for each positional block of the `own` modules, and for each list of a kind."""
    neighbours = cache(Neighbours)
    for repetition in positions.positional:
        if repetition.module in own:
            is_switched = is_switched_by_callers(lineage, repetition, conventions)
            around = neighbours(repetition.module)
            is_unused = is_off_in_calls(lineage, repetition, conventions)
            _record(rows, repetition, positions, around, lineage.catalogue, is_switched, is_unused)
            _record_count(rows, repetition, positions, around)
    shapes = {each.source for found in positions.repetitions for each in found.dependences}
    origins = {origin for shape in shapes for origin, _ in positions.routes(shape)}
    for table, is_such in (("closed_lists", is_closed), ("numbering_lists", is_numbering)):
        places = {(o.repo, o.path, line_of(o), o.name) for o in origins if is_such(o)}
        for repo, path, line, name in sorted(places):
            rows.add(table, origin_repo=repo, path=path, line=line, name=name)


def _record(
    rows: Rows,
    repetition: Repetition,
    positions: PositionAnalysis,
    neighbours: Neighbours,
    catalogue: Catalogue,
    is_switched: bool,
    is_unused: bool,
) -> None:
    module, declaration = repetition.module, repetition.declaration
    parts, schema = count_parts(module, declaration), configured_schema(catalogue, declaration)
    gate = parts.gate if parts and not parts.is_gate_redundant else None
    listed = parts.listed if parts else None
    leaders = [each for each in positions.leaders[repetition] if each.module is module]
    selected = [selection.collection for selection in selections_in(declaration)]
    is_read = listed and outline(listed.expr) in map(outline, selected)
    indexed = indexed_blocks(module, declaration)
    matched = _matched(declaration, _followed(repetition, positions), neighbours)
    keyed = {*indexed, *(each.declaration.address for each in leaders)}
    keyed |= neighbours.keyed_by_index(declaration)
    reads_one_list = len({outline(each) for each in selected}) == 1
    if mapped := listed_map(declaration, parts):
        keyed |= collections_in(mapped.expr)
    elif listed and (is_read or leaders or not reads_one_list):
        keyed |= collections_in(listed.expr)
    elif reads_one_list and not _has_elements(repetition):
        keyed |= collections_in(selected[0])
    elif parts:
        keyed |= parts.measured
    for factor in multiplied_lists(module, declaration):
        keyed |= collections_in(factor.expr)
    if declaration.for_each:
        keyed |= collections_in(declaration.for_each.expr)
    numbered, fields = numbered_arguments(declaration, keyed), _numbered_fields(repetition)
    single = {*single_list_arguments(declaration)} - fields.keys()
    single |= {name for name, is_single in fields.items() if is_single and name not in numbered}
    picks = [each.dependence for each in positions.positional[repetition]]
    shifted = {each.argument for each in picks if each.argument}
    rows.add(
        "rekeying_facts",
        repetition_id=repetition_id(module, declaration, repetition.construct),
        gate_kind=gate and gate.kind,
        gate=gate and gate.quoted,
        is_switched=is_switched,
        is_off=bool(gate and is_always_off(module, gate)),
        is_off_in_calls=is_unused,
        is_product=any(numbered_product(each.source) is not None for each in drivers(repetition)),
        listed=listed.quoted if listed and is_read else None,
        listed_map=mapped.quoted if mapped else None,
        matched_leader=matched.address if matched else None,
        indexed_blocks=" ".join(indexed) or None,
        numbered_arguments=" ".join(sorted({*numbered, *fields})) or None,
        single_list_arguments=" ".join(sorted(single)) or None,
        joined_pools=" ".join(each.address for each in positions.joined_pools(repetition)) or None,
        reads_only_ids=all(_reads_id(each, positions, catalogue) for each in picks),
        id_arguments=" ".join(sorted(_id_arguments(picks, positions, catalogue))) or None,
        updated_arguments=" ".join(
            sorted(name for name in shifted if updates_in_place(schema, name))
        )
        or None,
        ignored_arguments=" ".join(_ignored_arguments(declaration)) or None,
        is_replaced=_is_replaced(repetition, positions, catalogue),
        shared_triggers=shared_triggers(
            declaration, [each.declaration.address for each in leaders]
        ),
        always_reruns=always_reruns(module, declaration),
        is_rotated=_is_rotated(repetition, picks),
        only_numbers=positions.numbered_reads(repetition) is not None,
        is_inert=_is_inert(declaration),
        acts_locally=_acts_locally(declaration),
        keeps_objects=is_kept_on_destroy(declaration, lambda name: _literal(declaration, name)),
    )


_IDS = [(name,) for name in IDENTIFIERS]


def _is_rotated(repetition: Repetition, picks: Sequence[Dependence]) -> bool:
    """Return whether its keys hold numbers that no list limits, and those cycle through lists."""
    is_cycled = all((each.role, each.how) == ("pick", "wrapped") for each in picks)
    return repetition.numbered and not repetition.ranged and is_cycled


def _reads_id(pick: Dependence, positions: PositionAnalysis, catalogue: Catalogue) -> bool:
    """Return whether it reads an ID, or a name or address that an update leaves as it does that."""
    name = next(iter(picked_part(pick)[0]), "")
    blocks = [origin.declaration for origin, _ in pick.source.routes()]

    def stays(block: Declaration) -> bool:
        leader = positions.by_block.get(block)
        sources = positions.positional[leader] if leader else []
        shifted = {(each.dependence.argument or "").partition(".")[0] for each in sources}
        return is_generated_name(catalogue, block, name) or outlasts_update(
            catalogue, block, name, shifted
        )

    return name in IDENTIFIERS or (bool(blocks) and all(each and stays(each) for each in blocks))


def _id_arguments(
    picks: Sequence[Dependence], positions: PositionAnalysis, catalogue: Catalogue
) -> set[str]:
    """Return the arguments that take nothing but IDs by position."""
    others = {
        each.argument
        for each in picks
        if not _reads_id(each, positions, catalogue) and not picks_passed_id(each)
    }
    return {each.argument for each in picks if each.argument and each.argument not in others}


def _record_count(
    rows: Rows, repetition: Repetition, positions: PositionAnalysis, neighbours: Neighbours
) -> None:
    module, declaration = repetition.module, repetition.declaration
    factors, followed = count_factors(module, declaration), _followed(repetition, positions)
    selected = neighbours.selected(declaration, followed, positions.is_plain_pool)
    matched = _matched(declaration, followed, neighbours)
    own, theirs = neighbours.tally(declaration), matched and neighbours.tally(matched)
    sibling = neighbours.sibling(declaration)
    picks = [each for each in repetition.dependences if each.role == "pick"]
    suppliers = {each: call for each in picks if (call := _supplier(each, positions))}
    of_blocks = [each.dependence for each in positions.sources(picks) if each.block]
    given = {each.argument for each in (*suppliers, *of_blocks) if each.argument}
    # A block that is not positional itself has no finding to name its readers.
    carried = set(selected.alike) - {each.address for each in followed}
    readers = set(neighbours.list_readers({declaration.address, *carried}))
    own_readers = readers.intersection(neighbours.list_readers({declaration.address}))
    test = singling_out(module, declaration)
    rows.add(
        "count_facts",
        repetition_id=repetition_id(module, declaration, repetition.construct),
        counted_lists=_quoted(factors.lists),
        multiplied_lists=_quoted(multiplied_lists(module, declaration)),
        switches=_quoted(factors.switches),
        numbers=_quoted(factors.numbers),
        of_leader=own.within(theirs) if own and theirs else None,
        alike_blocks=" ".join(selected.alike) or None,
        unlike_blocks=" ".join(selected.unlike) or None,
        sibling=sibling.address if sibling else None,
        suppliers=" ".join(sorted(set(suppliers.values()))) or None,
        supplied_arguments=" ".join(sorted({name.partition(".")[0] for name in given})) or None,
        list_readers=" ".join(sorted(own_readers)) or None,
        alike_readers=" ".join(sorted(readers - own_readers)) or None,
        key_lookups=json.dumps(neighbours.key_lookups(declaration)),
        position_test=test and (test.quoted or ""),
    )
    for read in neighbours.fixed_reads(declaration):
        rows.add(
            "fixed_list_facts",
            repetition_id=repetition_id(module, declaration, repetition.construct),
            **read._asdict(),
        )


def _quoted(expressions: Iterable[WrittenExpression]) -> str:
    return json.dumps([each.quoted for each in expressions])


def _supplier(pick: Dependence, positions: PositionAnalysis) -> str | None:
    """Return the module call from one of whose outputs an argument picks."""
    for origin, via in positions.routes(pick.source):
        names = (name for name in (*via, origin.name) if not name.startswith("local."))
        root, _, rest = next(names, "").partition(".")
        if root == "module":
            return f"module.{rest.partition('.')[0]}"
    return None


def _followed(repetition: Repetition, positions: PositionAnalysis) -> list[Declaration]:
    """Return the positional blocks of its own module that it reads with none between."""
    direct = {source.block for source in positions.positional[repetition]}
    leaders = (each for each in positions.leaders[repetition] if each.module is repetition.module)
    return [each.declaration for each in leaders if each.declaration in direct]


def _matched(
    block: Declaration, leaders: Sequence[Declaration], neighbours: Neighbours
) -> Declaration | None:
    """Return a leader that has as many instances as the block with its gate open.

    One with a condition that the block lacks may have none, so it comes last.
    """
    own = neighbours.tally(block)

    def may_have_fewer(leader: Declaration) -> bool:
        theirs = neighbours.tally(leader)
        return not (own and theirs and own.within(theirs))

    alike = (each for each in leaders if neighbours.is_one_to_one(block, each))
    return min(alike, key=may_have_fewer, default=None)


def _has_elements(repetition: Repetition) -> bool:
    """Return whether its keys number the elements of a list that its `for_each` loops over."""
    return any(type(mark) is Position and mark.how != "number" for mark in repetition.key_marks)


def _numbered_fields(repetition: Repetition) -> dict[str, bool]:
    """Return the arguments that read a field of `each.value` which a position makes or selects.

    Each is true if the position only selects the element of one list.
    """
    counted = {mark.loop for mark in repetition.key_marks if type(mark) is Position}
    keyed = [each.source for each in repetition.dependences if each.role == "key"]

    def is_positional(mark: Mark) -> bool:
        if type(mark) is FromElement and mark.by and mark.by.over and mark.loop in counted:
            return mark.by.how != "maybe" and not share_origin(mark.source, mark.by.over)
        if type(mark) is Position and mark.how == "number":
            # As from a range over a list's length, in whatever made the elements.
            return mark.over is not None
        if type(mark) is Position and mark.how == "maybe" and (over := mark.over):
            # An untyped collection is taken for a list here, if it is for the keys.
            return any(share_origin(over, each) for each in keyed)
        return type(mark) is Position and mark.how == "index" and not mark.needs_null

    def marks_of(path: tuple[str, ...]) -> list[Mark]:
        shape = repetition.shape.element
        for name in path:
            shape = shape.attribute(name) or ANYTHING
        return list(filter(is_positional, shape.all_marks))

    lists: dict[str, set[Shape | None]] = defaultdict(set)
    for read in each_value_reads(repetition) if repetition.construct == "for_each" else ():
        marks = Budget().attempt(partial(marks_of, read.path)) if read.path else None
        if read.argument and marks and isinstance(marks, list):
            sources = {mark.source if type(mark) is FromElement else None for mark in marks}
            lists[read.argument.partition(".")[0]] |= sources
    return {name: len(found) == 1 and None not in found for name, found in lists.items()}


def _is_replaced(repetition: Repetition, positions: PositionAnalysis, catalogue: Catalogue) -> bool:
    """Return whether a shift changes an argument that forces replacement and is not ignored."""
    declaration = repetition.declaration
    naming = naming_arguments(repetition)
    picks = [each.dependence for each in positions.positional[repetition]]
    picks = [each for each in picks if each.argument not in naming]
    giver = key_giver(repetition.module, declaration)
    for leader in positions.leaders[repetition]:
        if leader.declaration is not giver:
            continue
        # A data source is read anew for its new element, so all that it returns shifts.
        if leader.declaration.kind == "data":
            picks += giver_reads(repetition)
        elif repetition not in positions.leaders[leader] and _is_replaced(
            leader, positions, catalogue
        ):
            picks += (each for each in giver_reads(repetition) if each.path in _IDS)
    ignored, schema = ignored_paths(declaration), configured_schema(catalogue, declaration)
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


def _acts_locally(declaration: Declaration) -> bool:
    """Return whether the block is a local file, or only runs local commands when it is created."""
    provisioners = [block for block in declaration.meta.blocks if block.type == "provisioner"]
    runs_commands = declaration.type in TRIGGER_ARGUMENTS and bool(provisioners)
    return (declaration.type in LOCAL_FILES or runs_commands) and all(
        "local-exec" in each.labels and "when" not in each.body.arguments for each in provisioners
    )


def _literal(declaration: Declaration, name: str) -> Value:
    argument = declaration.body.arguments.get(name)
    return argument.expr.value if argument and isinstance(argument.expr, Literal) else None
