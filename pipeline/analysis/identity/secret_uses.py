"""Which written lists have their elements used as secrets, by any block of a module group.

A list of passwords is one too for a block that only counts it, or puts it in a harmless argument.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from pipeline.analysis.identity.field_uses import FieldUse, each_value_reads, field_uses
from pipeline.hcl.syntax import GetAttr, ungroup
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import traversal
from pipeline.terraform.configs.selections import as_selection
from pipeline.terraform.lineage.marks import Origin
from pipeline.terraform.lineage.repetitions import Dependence, Repetition, picked_part
from pipeline.terraform.lineage.shapes import Shape
from pipeline.terraform.providers.catalogue import Catalogue

_Place = tuple[str, str, int, str]


class SecretUses:
    def __init__(self, repetitions: Iterable[Repetition]) -> None:
        self._repetitions = list(repetitions)

    def of(self, collections: Iterable[Shape]) -> list[FieldUse]:
        """Return the secret arguments that are set to an element of these, or to a field of one."""
        origins = (route.origin for each in collections for route in each.routes())
        found = self._by_place
        return sorted({u for each in origins for u in found.get(_place(each), ())}) if found else []

    @cached_property
    def _by_place(self) -> dict[_Place, set[FieldUse]]:
        found, catalogue = defaultdict(set), Catalogue()
        for repetition in self._repetitions:
            declaration = repetition.declaration
            own = each_value_reads(repetition) if repetition.construct == "for_each" else ()
            reads = [
                each
                for each in (*repetition.dependences, *own)
                if _is_whole_value(declaration, each)
            ]
            schema = catalogue.resource(declaration.type) if reads and declaration.type else None
            for read, use in zip(reads, field_uses(reads, schema, as_written=False), strict=True):
                if use.is_secret and not use.in_identity:
                    for origin, _ in read.source.routes():
                        found[_place(origin)].add(use._replace(path=picked_part(read)[0]))
        return found


def _place(origin: Origin) -> _Place:
    return origin.repo, origin.path, origin.line, origin.name


def _is_whole_value(declaration: Declaration, read: Dependence) -> bool:
    """Return whether the argument is the element or its field, and not a lookup by it."""
    argument = declaration.body.arguments.get(read.argument or "")
    if read.role != "pick" or argument is None:
        return False
    expr = ungroup(argument.expr)
    if traversal(expr)[:2] == ["each", "value"]:
        return True
    while isinstance(expr, GetAttr):
        expr = expr.target
    selection = as_selection(expr)
    return selection is not None and traversal(ungroup(selection.key)) == ["count", "index"]
