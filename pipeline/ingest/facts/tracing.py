"""What lineage found: repetitions, their collections, and reads of `id` and of fixed indexes."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile

from pipeline.analysis.identity.composition import (
    after_inputs,
    filters,
    numbered_product,
    written_maps,
)
from pipeline.analysis.identity.fallback_keys import key_positions
from pipeline.analysis.identity.inherited_lists import InheritedList, InheritedLists
from pipeline.analysis.identity.keepers import shared_keepers
from pipeline.analysis.identity.off_gates import sole_calls, unused_inputs
from pipeline.analysis.identity.origins import namesake_input, origin_name, written_collection
from pipeline.analysis.identity.positional import (
    PositionAnalysis,
    drivers,
    identity_dependences,
    value_dependences,
)
from pipeline.analysis.identity.spreads import placed_round_robin, spreads
from pipeline.hcl import syntax
from pipeline.ingest.facts.rows import Rows, place, repetition_id, repetition_of
from pipeline.ingest.facts.taints import record_passings, record_taints
from pipeline.terraform.configs.model import Argument, Module
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.files import line_of
from pipeline.terraform.lineage.marks import Iteration, Route
from pipeline.terraform.lineage.orders import SORTED, written_length
from pipeline.terraform.lineage.reads import BlockRead
from pipeline.terraform.lineage.repetitions import Dependence, Repetition
from pipeline.terraform.lineage.shapes import Shape

MAX_EXPRESSION = 2000
MAX_BOUND = 10**15
_CALLERS_SOURCE = -1


def record_repetitions(
    rows: Rows, lineage: Lineage, repetitions: Iterable[Repetition], positions: PositionAnalysis
) -> None:
    """Add the repetitions, and what `positions` says of them, to the rows."""
    spread, round_robin = spreads(positions), placed_round_robin(positions)
    inherited = InheritedLists(positions, lineage.catalogue)
    for repetition in repetitions:
        key = _id_of(repetition)
        _record_repetition(rows, key, repetition, repetition in spread, repetition in round_robin)
        if repetition.construct != "dynamic":
            record_taints(rows, key, repetition)
            record_passings(rows, key, lineage, repetition)
        derived = _derived(lineage, repetition, positions)
        _record_sources(rows, key, lineage, repetition, positions, inherited, derived)
        leaders = positions.leaders.get(repetition) or positions.value_leaders(repetition)
        for leader in sorted(map(_id_of, leaders)):
            rows.add("leader_facts", repetition_id=key, leader_id=leader)
        _record_inherited(rows, key, inherited.of(repetition))
        if repetition in positions.positional:
            for keeper in shared_keepers(repetition, lineage.catalogue):
                rows.add("keeper_facts", repetition_id=key, **keeper._asdict())


def _record_inherited(rows: Rows, key: str, lists: Iterable[InheritedList]) -> None:
    found = {}
    for each in lists:
        (origin, via), leader = each.route, each.leader
        row = {
            "argument": each.argument,
            "leader_id": repetition_of(leader.module, leader.declaration),
            "kind": origin.kind,
            "name": origin_name(origin),
            "origin_repo": origin.repo,
            "origin_path": origin.path,
            "origin_line": line_of(origin),
            "elements": written_length(origin),
            "via": " < ".join(via),
            "is_fallback": each.is_fallback,
            "is_in_loop": origin.is_in_loop,
            "is_passed_on": each.is_passed_on,
            "is_counted": each.is_counted,
        }
        found[repr(row)] = row
    for _, row in sorted(found.items()):
        rows.add("inherited_facts", repetition_id=key, **row)


def record_library_keys(
    rows: Rows, lineage: Lineage, positions: PositionAnalysis, own: Collection[Module]
) -> None:
    """Add what this group's calls bring into the keys of libraries in other repositories."""
    for each in positions.repetitions:
        if each.module in own or not each.module.is_audited:
            continue
        key, library = _id_of(each), each.module.tree.repo
        record_taints(rows, key, each)
        record_passings(rows, key, lineage, each)
        for dependence in (d for d in identity_dependences(each) if d.role == "key"):
            routes = positions.shifting_routes(dependence.source)
            # A list that goes through the library's own variables is in its own facts.
            if routes and all(route.origin.repo != library for route in routes):
                _record_dependence(rows, key, _CALLERS_SOURCE, dependence, "identity", each)
                for route in routes:
                    record_origin(rows, key, _CALLERS_SOURCE, route, can_shift=True)


def _id_of(repetition: Repetition) -> str:
    module, declaration = repetition.module, repetition.declaration
    return repetition_id(module, declaration, repetition.construct, repetition.label)


def _derived(
    lineage: Lineage, repetition: Repetition, positions: PositionAnalysis
) -> list[Dependence]:
    """Return the dependences that lie within the drivers and arguments of a positional block."""
    if repetition not in positions.positional:
        return []
    found = [*(positions.numbered_reads(repetition) or ())]
    for each in drivers(repetition):
        found += [Dependence("driver", o, "outer") for o in numbered_product(each.source) or ()]
        found += [Dependence("filter", among) for among in filters(lineage, each.source)]
    shifting = [positions.routes(s.dependence.source) for s in positions.positional[repetition]]
    return found + [
        each for each in repetition.measured if positions.routes(each.source) in shifting
    ]


def _record_sources(
    rows: Rows,
    key: str,
    lineage: Lineage,
    repetition: Repetition,
    positions: PositionAnalysis,
    inherited: InheritedLists,
    derived: list[Dependence],
) -> None:
    is_positional = repetition in positions.positional
    unused = unused_inputs(lineage, repetition) if is_positional else frozenset()
    routes = positions.routes
    decides = dict.fromkeys(positions.identity(repetition), "identity")
    decides |= dict.fromkeys(value_dependences(repetition), "value")
    numbers: dict[tuple[Route, ...], int] = {}
    resized = {source.block for source in positions.resized.get(repetition, ())}
    in_keys, held = key_positions(repetition), set()
    for dependence in sorted(
        [*repetition.dependences, *derived], key=lambda d: _order(d, routes(d.source))
    ):
        found = tuple(routes(dependence.source))
        if found not in numbers:
            numbers[found] = len(numbers)
            shifting = set(positions.shifting_routes(dependence.source))
            shifting |= {route for route in found if route.origin.declaration in resized}
            spare = positions.fallback_origins(dependence.source)
            maps = written_maps(dependence.source)
            tails = after_inputs(dependence.source) if decides else set()
            calls = (
                sole_calls(lineage, repetition.module, dependence.source, found) if decides else {}
            )
            for route in _in_use(dependence.source, found, shifting, unused):
                record_origin(
                    rows,
                    key,
                    numbers[found],
                    route,
                    can_shift=route in shifting,
                    is_fallback=route.origin in spare,
                    is_map=route.origin in maps,
                    follows_input=route.origin in tails,
                    calls=calls.get(route.origin, ()),
                )
                for behind in inherited.callers_lists(route):
                    record_origin(rows, key, numbers[found], behind, can_shift=True)
        _record_dependence(
            rows, key, numbers[found], dependence, decides.get(dependence), repetition
        )
        if dependence.loop in in_keys and decides.get(dependence):
            held.add((numbers[found], in_keys[dependence.loop]))
    for number, position in sorted(held):
        row = position._asdict()
        row.update(fields=" ".join(position.fields), sufficient=" ".join(position.sufficient))
        rows.add("key_position_facts", repetition_id=key, source_number=number, **row)


def _in_use(
    collection: Shape, routes: Sequence[Route], shifting: set[Route], unused: frozenset[str]
) -> Sequence[Route]:
    """Return the routes less what only `unused` inputs bring, if one that shifts is left."""
    if not unused:
        return routes
    reached = {route.origin for route in collection.routes(unused)}
    kept = [route for route in routes if route.origin in reached]
    return routes if shifting.isdisjoint(kept) else kept


def _order(dependence: Dependence, routes: list[Route]) -> tuple[str, ...]:
    """Return a sort key. Marks come in sets, and facts must not depend on their order."""
    places = (f"{origin.path}:{origin.line}:{origin.name}:{via}" for origin, via in routes)
    return (
        *places,
        repr(dependence[2:5]),
        dependence.role,
        dependence.loop.place if dependence.loop else "",
    )


def _record_dependence(
    rows: Rows,
    key: str,
    number: int,
    dependence: Dependence,
    decides: str | None,
    reader: Repetition,
) -> None:
    is_untraced = decides is not None and not dependence.source.routes()
    rows.add(
        "dependence_facts",
        repetition_id=key,
        source_number=number,
        role=dependence.role,
        how=dependence.how,
        position_decides=decides,
        argument=dependence.argument,
        counted_at=_place_outside(dependence.loop, reader.module),
        written=written_collection(reader.declaration, dependence.argument)
        if is_untraced
        else None,
        is_sorted=SORTED in dependence.source.marks,
        paired_with=_name_of(dependence.selected) if dependence.how == "paired" else None,
    )


def _name_of(collection: Shape | None) -> str | None:
    """Return the variable or local value that a list is read as, unless it holds instances."""
    routes = collection.routes() if collection else []
    if any(route.origin.kind == "block" for route in routes):
        return None
    names = [name for route in routes for name in takewhile(_is_own_value, route.via)]
    return min(names, key=lambda name: not name.startswith("var."), default=None)


def _is_own_value(name: str) -> bool:
    return name.startswith(("var.", "local."))


def _place_outside(loop: Iteration | None, module: Module) -> str | None:
    """Return where a `for` is written, if that is in another module."""
    if loop is None or loop.module is None or loop.module is module:
        return None
    repo = loop.module.tree.repo
    return loop.place if repo == module.tree.repo else f"{loop.place} in {repo}"


def _record_repetition(
    rows: Rows, key: str, repetition: Repetition, is_spread: bool, is_round_robin: bool
) -> None:
    shape, declaration = repetition.shape, repetition.declaration
    element = shape.element if shape.kind == "set" and shape.high > 0 else None
    gaps = sorted(taint.subject for taint in repetition.taints if taint.kind == "gap")
    rows.add(
        "repetition_facts",
        repetition_id=key,
        module_dir=repetition.module.folder,
        path=repetition.path,
        line=repetition.line,
        address=declaration.address,
        block_kind=declaration.kind,
        type=declaration.type or None,
        construct=repetition.construct,
        label=repetition.label or None,
        expression=expression_text(repetition.argument),
        certain_kind=shape.kind if shape.exact and shape.kind != "any" else None,
        certain_element_kind=element.kind if element and element.exact else None,
        min_instances=_bound(shape.low),
        max_instances=_bound(shape.high),
        growable=shape.growable,
        numbered_keys=repetition.numbered,
        named_keys=repetition.named,
        conditions=_conditions(repetition.argument.expr),
        has_both=bool(declaration.count and declaration.for_each) and not repetition.label,
        gap=gaps[0] if gaps else None,
        shadows=repetition.shadows,
        hidden_fields=" ".join(repetition.hidden_fields) or None,
        is_spread=is_spread,
        is_placed_round_robin=is_round_robin,
    )


def expression_text(argument: Argument) -> str:
    return argument.text.replace("\r\n", "\n")[:MAX_EXPRESSION]


def _bound(bound: float) -> int | None:
    return math.ceil(bound) if abs(bound) < MAX_BOUND else None


def _conditions(expr: syntax.Expr) -> int:
    """Return how many tests decide between branches, counting each operand of `&&` and `||`."""
    nodes = syntax.walk(expr)
    tests = [node.condition for node in nodes if isinstance(node, syntax.Conditional | syntax.For)]
    return sum(_terms(test) for test in tests if test)


def _terms(test: syntax.Expr) -> int:
    match syntax.ungroup(test):
        case syntax.Binary("&&" | "||", left, right):
            return _terms(left) + _terms(right)
        case syntax.Unary("!", operand):
            return _terms(operand)
        case syntax.Call(name="alltrue" | "anytrue", args=(syntax.TupleOf(items=items),)):
            return sum(map(_terms, items))
        case syntax.Conditional():
            return 0
    return 1


def record_origin(
    rows: Rows,
    key: str,
    number: int,
    route: Route,
    *,
    can_shift: bool,
    is_fallback: bool = False,
    is_map: bool = False,
    follows_input: bool = False,
    calls: Sequence[str] = (),
) -> None:
    origin, via = route
    namesake = namesake_input(origin)
    rows.add(
        "origin_facts",
        repetition_id=key,
        source_number=number,
        kind=origin.kind,
        name=origin_name(origin),
        origin_repo=origin.repo,
        origin_path=origin.path,
        origin_line=line_of(origin),
        origin_repetition_id=repetition_of(origin.module, origin.declaration),
        elements=written_length(origin),
        via=" < ".join(via),
        can_shift=can_shift,
        is_fallback=is_fallback,
        is_in_loop=origin.is_in_loop,
        is_map=is_map,
        follows_input=follows_input,
        sole_calls=" ".join(calls) or None,
        namesake_input=namesake and namesake.name,
        namesake_line=namesake and namesake.file.line(namesake.expr.start),
    )


def record_reads(rows: Rows, reads: Iterable[BlockRead]) -> None:
    for read in reads:
        rows.add(
            "read_facts",
            **place(read.module, read.reader),
            read_offset=read.offset,
            target=read.target.address,
            target_type=read.target.type or None,
            target_repo=read.target_module.tree.repo,
            target_dir=read.target_module.folder,
            target_arguments=" ".join(read.target.body.arguments),
            target_repetition_id=repetition_of(read.target_module, read.target),
            fixed_index=None if read.index is None else json.dumps(read.index, ensure_ascii=False),
            is_listed=read.is_listed,
            is_offset=read.is_offset,
            attribute=read.attribute,
        )
