"""Where in a root module a removal may make the plan fail, however far from the shifted block."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Set
from functools import cache, cached_property
from typing import NamedTuple

from pipeline.analysis.blast_radius.written_collections import WrittenCollection
from pipeline.hcl.syntax import Call, Expr, Index, walk
from pipeline.terraform.configs.addresses import EVERY
from pipeline.terraform.configs.dependencies import named
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.blocks import AttributeRead
from pipeline.terraform.evaluation.bodies import expressions_of, names_in
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.lookup import module_at
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.plan.validation import conditions_of, has_error, is_false
from pipeline.terraform.values.model import Value

_NEEDING_ELEMENTS = frozenset(("element", "formatlist", "index", "slice", "zipmap"))


class _Site(NamedTuple):
    """A declaration that works today, and the collections that it is computed from."""

    module: ModuleInstance
    declaration: Declaration
    collections: Set[WrittenCollection]


class Breakage:
    """The declarations that index a collection or test one, by the collections that they read."""

    def __init__(self, before: Evaluation) -> None:
        self._before = before
        self._fallible = cache(_fallible_arguments)

    def of(
        self, after: Evaluation, edited: Iterable[WrittenCollection]
    ) -> Set[WrittenCollection] | None:
        """Return the collections behind all that the edit breaks, or None if it breaks nothing."""
        sites = {id(site): site for each in edited for site in self._sites.get(each, ())}
        broken = [
            site.collections
            for site in sites.values()
            if (module := module_at(after, site.module.address))
            and self._fails(module, site.declaration)
        ]
        return set[WrittenCollection]().union(*broken) if broken else None

    @cached_property
    def _sites(self) -> dict[WrittenCollection, list[_Site]]:
        sites: dict[WrittenCollection, list[_Site]] = defaultdict(list)
        for module in self._before.modules():
            if any(step.key is EVERY for step in module.address):
                continue
            for declaration in named(module.module):
                if site := self._site(module, declaration):
                    for written in site.collections:
                        sites[written].append(site)
        return sites

    def _site(self, module: ModuleInstance, declaration: Declaration) -> _Site | None:
        repeated = declaration.count or declaration.for_each
        may_fail = self._fallible(declaration) or (repeated and _may_fail(repeated.expr))
        if not (may_fail or conditions_of(declaration)):
            return None
        cell = Cell(declaration, lambda: self._fails(module, declaration), lambda _: True)
        if self._before.cells.peek(cell):
            return None
        return _Site(module, declaration, set(_collections_behind(cell.trace)))

    def _fails(self, module: ModuleInstance, declaration: Declaration) -> bool:
        return any(map(has_error, self._values(module, declaration))) or any(
            is_false(module, declaration, condition) for _, condition in conditions_of(declaration)
        )

    def _values(self, module: ModuleInstance, declaration: Declaration) -> Iterator[Value]:
        if declaration.kind == "local":
            yield module.local(declaration.name)
        elif declaration.kind == "output":
            yield module.output(declaration.name)
        elif block := module.block(declaration.address):
            yield block.expansion.unknown
            module.evaluation.meter.trace.add(AttributeRead(block, None))
            for instance in block.instances() if block.expansion.keys else ():
                yield from map(instance.argument, self._fallible(declaration))


def _fallible_arguments(declaration: Declaration) -> list[str]:
    body = declaration.body
    return [name for name in names_in(body) if any(map(_may_fail, expressions_of(body, name)))]


def _may_fail(expr: Expr) -> bool:
    return any(
        isinstance(node, Index) or (isinstance(node, Call) and node.name in _NEEDING_ELEMENTS)
        for node in walk(expr)
    )


def _collections_behind(trace: Set[Hashable]) -> Iterator[WrittenCollection]:
    """Yield those in the trace, and those that decide the instances of the blocks that it reads."""
    pending, seen = list(trace), set(trace)
    for item in pending:
        if isinstance(item, WrittenCollection):
            yield item
        elif isinstance(item, AttributeRead):
            pending += item.block.expansion_cell.trace - seen
            seen |= item.block.expansion_cell.trace
