"""The places that decide the elements of a collection that a block depends on."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pipeline.analysis.identity.closed_lists import has_fixed_elements
from pipeline.analysis.identity.counts import WrittenExpression
from pipeline.analysis.identity.remote_pools import IsPool, remote_pools
from pipeline.analysis.identity.unseen_pools import is_from_numbered_pool, is_single
from pipeline.conventions import Conventions
from pipeline.hcl.syntax import Literal, TupleOf
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.model import Argument, Declaration
from pipeline.terraform.configs.selections import selections_in
from pipeline.terraform.lineage.marks import Origin, Route
from pipeline.terraform.lineage.orders import written_length
from pipeline.terraform.lineage.shapes import Shape
from pipeline.terraform.providers.quirks import NUMBERED_OUTPUTS

_VARIABLE = re.compile(r"var\.[\w-]+")


def deciding_routes(
    collection: Shape, routes: Sequence[Route], conventions: Conventions, is_pool: IsPool
) -> list[Route]:
    """Return the routes of one collection that end in a list, or in a block's instances.

    A variable or an empty default stands for "whatever callers pass". Where real callers pass a
    block's instances or plain numbers, those supersede it, and one element that is put beside them.
    Numbers have no order to edit.
    """
    numbers = {
        o for o, _ in routes if o.kind == "range" or is_from_numbered_pool(o) or is_single(o)
    }
    fixed = {o for o, _ in routes if has_fixed_elements(o)}
    numbers |= {o for o in fixed if o.kind == "outside"}
    numbers |= remote_pools(collection, {o for o, _ in routes}, is_pool)
    made = {(o.path, o.name) for o, _ in routes if o.kind in ("outside", "block")}
    # Joined to another, a pool moves that one as it grows.
    if len(made) == 1:
        numbers |= {o for o, _ in routes if _is_known_pool(o)}
    generated = [
        via
        for origin, via in routes
        if (origin.kind == "block" or origin in numbers)
        and not conventions.is_example_file(origin.path)
    ]
    unedited = numbers | fixed
    if any(origin.kind == "range" for origin, _ in routes):
        # What a loop makes in place of numbered names, as `[each.name]`, is a pool of one.
        unedited |= {o for o, _ in routes if o.is_in_loop and written_length(o) == 1}
    return [
        route
        for route in routes
        if route.origin not in unedited and not _is_superseded(route, generated)
    ]


def _is_known_pool(output: Origin) -> bool:
    """Return whether it is a list of an unfollowed module that changes only at its end."""
    call = output.declaration if output.unseen_input else None
    source = call.meta.arguments.get("source") if call else None
    return f"{literal_string(source)}.{output.name.rpartition('.')[2]}" in NUMBERED_OUTPUTS


def origin_name(origin: Origin) -> str:
    """Return its name, down to the entry that is read if it is an output of another state."""
    return ".".join([origin.name, *map(str, origin.steps if origin.kind == "outside" else ())])


def namesake_input(origin: Origin) -> Argument | None:
    """Return the input of an unfollowed call that is named as this output is.

    The outputs `subnets` and `subnet_ids` both go with the input `subnets`.
    """
    call = origin.declaration
    if call is None or origin.unseen_input is None:
        return None
    output, given = origin.name.rpartition(".")[2], call.body.arguments
    found = given.get(output) or given.get(re.sub(r"s?_(ids|arns|names)$", "s", output))
    return None if found is None or isinstance(found.expr, Literal) else found


def written_collection(block: Declaration, argument: str | None) -> str | None:
    """Return the text of the one collection from which an argument selects by position."""
    selections = list(selections_in(block))
    found = {
        WrittenExpression(selection.collection, each.file).quoted
        for path, each in block.body.all_arguments()
        if path == argument
        for selection in selections
        if each.expr.start <= selection.expr.start < each.expr.end
    }
    return found.pop() if len(found) == 1 else None


def _is_superseded(route: Route, generated: list[tuple[str, ...]]) -> bool:
    origin = route.origin
    if origin.kind == "input" and (variable := _VARIABLE.match(origin.name)):
        # A caller's variable may have the same name. It lies further back, so it is named again.
        depth = max(route.via.count(variable[0]), 1)
        return any(
            via.count(variable[0]) >= depth or (origin.is_passed and _by_other_call(route.via, via))
            for via in generated
        )
    return bool(generated) and (origin.is_extra or written_length(origin) == 0 or _is_blank(origin))


def _by_other_call(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Return whether two routes part where different calls set one variable."""
    for last, own, theirs in zip(one, one[1:], other[1:], strict=False):
        if own != theirs:
            return one[0] == other[0] and last.startswith("var.") and own.startswith("module.")
    return False


def _is_blank(origin: Origin) -> bool:
    """Return whether it is `[""]`, which stands for an empty list where `element` needs one."""
    match None if origin.steps else origin.node:
        case TupleOf((Literal(value=""),)):
            return True
    return False
