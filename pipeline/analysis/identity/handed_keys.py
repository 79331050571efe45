"""Keys that one block takes over from another, and keys that only number a block's instances."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from pipeline.analysis.identity.field_uses import each_value_reads
from pipeline.hcl.syntax import Expr, For, ObjectOf, ungroup, walk
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of, traversal
from pipeline.terraform.configs.selections import as_selection, selections_in
from pipeline.terraform.lineage.marks import FromElement
from pipeline.terraform.lineage.repetitions import Dependence, Repetition, share_origin
from pipeline.terraform.lineage.shapes import Shape


def key_giver(module: Module, block: Declaration) -> Declaration | None:
    """Return the block of its module whose keys its `for_each` takes over, all and unchanged."""
    expr = ungroup(block.for_each.expr) if block.for_each else None
    if isinstance(expr, For):
        is_kept = expr.key and traversal(expr.key) == [expr.key_name] and not expr.condition
        expr = ungroup(expr.collection) if is_kept else None
    names = ".".join(traversal(expr)) if expr else ""
    giver = module.resources.get(names) or module.calls.get(names.removeprefix("module."))
    return giver if giver and giver.address == names and giver.for_each else None


def key_givers(module: Module, block: Declaration) -> list[Declaration]:
    """Return all the blocks through which its keys come, nearest first."""
    chain = [block]
    while (giver := key_giver(module, chain[-1])) and giver not in chain:
        chain.append(giver)
    return chain[1:]


def indexed_by_key(block: Declaration) -> set[str]:
    """Return the addresses in which it looks up its key, be that by way of `each.value`."""
    loop = _loop(block)
    fields = loop.value.items if loop and isinstance(loop.value, ObjectOf) else ()
    keys = [["each", "key"]] + [
        ["each", "value", getattr(name, "value", None)]
        for name, value in fields
        if loop and traversal(value) == [loop.key_name]
    ]
    found = (each for each in selections_in(block) if traversal(each.position) in keys)
    return {name for each in found if (name := address_of(ungroup(each.collection)))}


def numbered_reads(
    repetition: Repetition, keyed: Mapping[Declaration, Repetition]
) -> list[Dependence] | None:
    """Return what it reads of the block that gives it its keys, if those only count a list.

    Such keys are 0, 1, 2 whatever the elements are, as the indexes of a pool. None means that a
    key may stand for an element.
    """
    module, block = repetition.module, repetition.declaration
    if repetition.construct != "for_each":
        return None
    chain = [keyed.get(each) for each in (block, *key_givers(module, block))]
    if not (all(each and _takes_no_element(each) for each in chain) and _only_counts(chain[-1])):
        return None
    giver = key_giver(module, block)
    origins = [each.origin for each in repetition.shape.routes() if each.origin.kind == "block"]
    # Without the giver's own `for_each`, which would lead back to the list.
    instances = Shape("map", sources=tuple(o for o in origins if o.declaration is giver))
    reads = giver_reads(repetition) if giver else ()
    return [read._replace(source=instances, how="index") for read in reads]


def giver_reads(repetition: Repetition) -> Iterator[Dependence]:
    """Yield the reads of `each.value`, each with its path in the instance that gives the key."""
    for read in each_value_reads(repetition):
        for path in _paths_in_giver(_loop(repetition.declaration), read.path or ()):
            yield read._replace(path=path)


def _loop(block: Declaration) -> For | None:
    expr = ungroup(block.for_each.expr) if block.for_each else None
    return expr if isinstance(expr, For) else None


def _only_counts(repetition: Repetition | None) -> bool:
    """Return whether its `for` runs over a whole list, and never looks at an element."""
    if repetition is None or (loop := _loop(repetition.declaration)) is None or loop.condition:
        return False
    is_numbered = not any(type(mark) is FromElement for mark in repetition.key_marks)
    read = (traversal(node) for part in (loop.key, loop.value) if part for node in walk(part))
    return is_numbered and [loop.value_name] not in read


def _takes_no_element(repetition: Repetition) -> bool:
    """Return whether all that it selects by its key was traced, and to other lists."""
    block, loop = repetition.declaration, _loop(repetition.declaration)
    keys = [each for each in repetition.dependences if each.role == "key" and each.how == "index"]
    picks = [each for each in repetition.dependences if each.role == "pick"]
    selections = {id(each.expr) for each in selections_in(block)}
    traced = {each.argument for each in picks}
    for name, argument in block.body.all_arguments():
        if name in traced:
            selections -= set(map(id, walk(argument.expr)))
    return (
        block.kind == "resource"
        and bool(keys)
        and not selections
        and not any(taint.kind == "gap" for taint in repetition.taints)
        and not (loop and any(map(as_selection, walk(loop.value))))
        and not any(share_origin(pick.source, key.source) for pick in picks for key in keys)
    )


def _paths_in_giver(loop: For | None, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yield the parts of the giver's instance from which that part of `each.value` is made."""
    if loop is None:
        yield path
        return
    fields = loop.value.items if isinstance(loop.value, ObjectOf) else ()
    named = [value for name, value in fields if (getattr(name, "value", None),) == path[:1]]
    part: Expr = named[-1] if named else loop.value
    if (names := traversal(part))[:1] == [loop.value_name]:
        yield (*names[1:], *(path[1:] if named else path))
    elif any(traversal(node) == [loop.value_name] for node in walk(part)):
        yield ()
