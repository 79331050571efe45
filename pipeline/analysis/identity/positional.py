"""Which blocks take something from a position.

This follows positional_sources.sql, positional_values.sql and drift_effects.sql in sql/patterns,
which a fix cannot run: it must answer in a second, and about source that exists only in memory.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from pipeline.conventions import Conventions
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.lineage.marks import Origin
from pipeline.terraform.lineage.repetitions import Dependence, Repetition

_PLACE = re.compile(r"(^|[._])(zone|subnet_id|subnetwork)$")
_ONE_FOR_EACH_PLACE = re.compile("association|attachment|iam|mount")


def positional(traced: Sequence[Repetition], conventions: Conventions) -> list[Repetition]:
    """Those whose identity comes from a position, data sources included."""
    sources = {
        each: followed
        for each in traced
        if each.construct != "dynamic" and (each.shape.high > 1 or each.shape.growable)
        if (followed := set(_followed(_identifying(each), conventions)))
    }
    reached: set[Declaration | None] = {None}
    while more := {r.declaration for r, found in sources.items() if found & reached} - reached:
        reached |= more
    return [each for each in sources if each.declaration in reached]


def leaders(
    traced: Sequence[Repetition], conventions: Conventions
) -> dict[Declaration, set[Declaration]]:
    """For each positional block, all those that it follows, directly or not."""
    direct = {
        r.declaration: set(_followed(_identifying(r), conventions))
        for r in positional(traced, conventions)
    }
    found = {}
    for block in direct:
        above = [block]
        for each in above:
            above += [other for other in direct[each] if other in direct and other not in above]
        found[block] = set(above[1:])
    return found


def is_spread(repetition: Repetition, conventions: Conventions) -> bool:
    """A number of instances that are dealt round a list, or placed in zones or subnets by it."""
    may_place = not _ONE_FOR_EACH_PLACE.search(repetition.declaration.type)
    listed = [each for each in repetition.dependences if None in _followed([each], conventions)]
    return repetition.construct == "count" and all(
        each.role == "pick"
        and (each.how == "wrapped" or (may_place and _PLACE.search(each.argument or "")))
        for each in listed
    )


def shifting_argument(repetition: Repetition, conventions: Conventions) -> str | None:
    """Under stable keys, an argument that still comes from a position in a collection.

    The rule lets lists that are made from one another pass. One may be filtered or reordered, so a
    fix cannot vouch for them.
    """
    for each in repetition.dependences:
        if each.role == "value" and each.how != "maybe" and None in _followed([each], conventions):
            return each.argument
    return next(iter(repetition.matched), None)


def _identifying(repetition: Repetition) -> list[Dependence]:
    keys = [each for each in repetition.dependences if each.role == "key" and each.how == "index"]
    picks = [each for each in repetition.dependences if each.role == "pick"]
    return keys + [each for each in picks if keys or each.how != "element"]


def _followed(
    dependences: Iterable[Dependence], conventions: Conventions
) -> Iterator[Declaration | None]:
    """The blocks whose instances are counted along, and None for any other collection."""
    for source in {each.source for each in dependences}:
        routes = source.routes()
        generated = [
            via
            for origin, via in routes
            if origin.kind in ("block", "range") and not conventions.is_example_file(origin.path)
        ]
        if not routes:
            yield None
        for origin, _ in routes:
            if origin.kind != "range" and not _is_superseded(origin, generated):
                yield origin.declaration if origin.kind == "block" else None


def _is_superseded(origin: Origin, generated: list[tuple[str, ...]]) -> bool:
    if origin.kind == "input":
        return any(".".join(origin.name.split(".")[:2]) in via for via in generated)
    return bool(generated) and not origin.steps and getattr(origin.node, "items", None) == ()
