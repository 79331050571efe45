"""How a collection is put together from several: as a choice, a product or a filter."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import partial

from pipeline.terraform.lineage.budget import Budget
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.lineage.joins import Joined
from pipeline.terraform.lineage.marks import FilteredBy, Origin, Position, Taint
from pipeline.terraform.lineage.shapes import MAX_ROUTES, EitherContents, Shape


def fallbacks(collection: Shape) -> set[Origin]:
    """Return the data sources' lists that a module reads in place of a variable of its own."""
    found: set[Origin] = set()
    for choice in (each for each in parts_of(collection) if type(each.contents) is EitherContents):
        branches = [_origins(each) for each in choice.sources if isinstance(each, Shape)]
        given = {
            _folder(origin)
            for branch in branches
            if not any(map(_is_data, branch))
            for origin in branch
            if origin.kind == "input"
        }
        found |= {o for branch in branches for o in branch if _is_data(o) and _folder(o) in given}
    return found


def written_maps(collection: Shape) -> set[Origin]:
    """Return the origins that are maps, whose entries come in the order of their keys."""
    maps = (each for each in parts_of(collection) if each.kind == "map" and each.exact)
    return {source for each in maps for source in each.sources if isinstance(source, Origin)}


def filters(lineage: Lineage, collection: Shape) -> list[Shape]:
    """Return the lists that decide which elements it has, without being where those are written.

    They are those that it is filtered by, and those given to a data source whose text it splits.
    """
    found = [mark.among for mark in collection.marks if type(mark) is FilteredBy]
    texts = [each for each in parts_of(collection) if each.kind == "string"]
    for origin in {origin for text in texts for origin in _origins(text)}:
        block = origin.declaration
        context = lineage.contexts.get(origin.module) if origin.module else None
        if context and block and block.kind == "data":
            given = [context.argument(block, name) for name in block.body.arguments]
            joined = Budget().attempt(partial(_joined_lists, given))
            found += [] if isinstance(joined, Taint) else joined
    return found


def _joined_lists(arguments: list[Shape]) -> list[Shape]:
    values = [each.element if each.kind == "map" else each for each in arguments]
    texts = [part for value in values for part in parts_of(value) if part.kind == "string"]
    sources = (source for text in texts for source in text.sources)
    return [each for each in sources if isinstance(each, Shape) and each.kind == "list"]


def numbered_product(collection: Shape) -> list[Shape] | None:
    """Return the lists whose lengths size the outer loop of a product of a list and a `range`.

    There are none if the `range` is the inner loop. None if it is no such product.
    """
    found = Budget().attempt(partial(_numbered_product, collection))
    return None if isinstance(found, Taint) else found


def _numbered_product(collection: Shape) -> list[Shape] | None:
    for shape in parts_of(collection):
        match shape.sources:
            # `flatten` has the nested list and its element as sources, and the latter's contents.
            case (Shape() as outer, Shape() as inner) if (
                shape.contents is inner.contents and outer.loops and outer.element.kind == "list"
            ):
                if _is_numbers(outer) == _is_numbers(inner):
                    continue
                marks = shape.element.all_marks if _is_numbers(outer) else ()
                positions = (m for m in marks if type(m) is Position and m.loop in outer.loops)
                return list(dict.fromkeys(each.over for each in positions if each.over))
    return None


def _is_numbers(collection: Shape) -> bool:
    return {origin.kind for origin in _origins(collection)} == {"range"}


def after_inputs(collection: Shape) -> set[Origin]:
    """Return the origins that a `concat` puts after a list whose length a variable decides."""
    found: set[Origin] = set()
    for joined in (each for each in parts_of(collection) if isinstance(each.sources, Joined)):
        is_after = False
        for part in (each for each in joined.sources if isinstance(each, Shape)):
            origins = _origins(part)
            found |= origins if is_after else set()
            is_after |= part.high > 1 and any(origin.kind == "input" for origin in origins)
    return found


def parts_of(collection: Shape) -> Iterator[Shape]:
    """Yield the collection and those that it is made from, nearest first."""
    seen = {collection}
    for shape in (pending := [collection]):
        yield shape
        for source in shape.sources:
            if isinstance(source, Shape) and source not in seen and len(seen) < MAX_ROUTES:
                seen.add(source)
                pending.append(source)


def _origins(collection: Shape) -> set[Origin]:
    return {route.origin for route in collection.routes()}


def _is_data(origin: Origin) -> bool:
    return origin.kind == "outside" and origin.name.startswith("data.")


def _folder(origin: Origin) -> tuple[str, str]:
    return origin.repo, posixpath.dirname(origin.path)
