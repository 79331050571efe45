"""The blocks whose elements a commit may have moved, found by following references alone.

Evaluating a root module costs a hundred times as much, and most commits affect no such block.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pipeline.analysis.incidents.changed_files import Changes
from pipeline.analysis.incidents.outlines import Outline
from pipeline.analysis.incidents.prefilter import (
    has_positional_keys,
    keyed_by_callers,
    positional_blocks,
)
from pipeline.analysis.incidents.revisions import closure
from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import is_local_source
from pipeline.terraform.configs.meta_arguments import is_toggle, repetition_of
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import attributes_read
from pipeline.terraform.configs.selections import selections_in
from pipeline.terraform.evaluation.bodies import expressions_of
from pipeline.terraform.plan.changes import BlockName

# In place of an argument's name: what decides a repeated block's instances and their elements.
_INSTANCES = "[*]"

Node = tuple[str, str, str | None]
_NOTHING: frozenset[str] = frozenset()


class _Source(NamedTuple):
    text: str
    reads: tuple[tuple[str, str | None], ...]


def suspects(changes: Changes) -> dict[BlockName, frozenset[str]]:
    """Return the blocks worth evaluating, each with the changed folders that it depends on."""
    if not changes.folders:
        return {}
    after = changes.after
    scope = closure(after.callees, closure(after.callers, changes.folders))
    return dict(_Reach(changes, scope).suspects())


class _Reach:
    def __init__(self, changes: Changes, scope: set[str]) -> None:
        self._changes, self._after = changes, changes.after
        self._scope = scope
        self._calls: dict[str, dict[str, list[Declaration]]] = {}
        self._known: dict[Node, frozenset[str]] = {}

    def suspects(self) -> Iterator[tuple[BlockName, frozenset[str]]]:
        for folder in sorted(self._scope):
            for block in self._positional(folder):
                origins = self._behind((folder, block.address, _INSTANCES))
                if origins and self._existed(folder, block):
                    yield BlockName(folder, block.address), origins

    def _positional(self, folder: str) -> Iterator[Declaration]:
        outline = self._after.outline(folder)
        yield from positional_blocks(outline)
        if keyed := keyed_by_callers(outline):
            for caller, call in self._calls_of(folder):
                for name in keyed.keys() & _positional_arguments(self._after.outline(caller), call):
                    yield from keyed[name]

    def _calls_of(self, folder: str) -> Iterator[tuple[str, Declaration]]:
        for caller in sorted(self._after.callers.get(folder, _NOTHING) & self._scope):
            if caller not in self._calls:
                self._calls[caller] = {}
                for source, call in _local_calls(self._after.outline(caller)):
                    target = self._after.target(caller, source)
                    self._calls[caller].setdefault(target, []).append(call)
            yield from ((caller, call) for call in self._calls[caller].get(folder, ()))

    def _existed(self, folder: str, block: Declaration) -> bool:
        earlier = self._changes.before.outline(folder).find(block.address)
        return any(each.count if block.count else each.for_each for each in earlier)

    def _behind(self, node: Node) -> frozenset[str]:
        if node not in self._known:
            self._known[node] = _NOTHING  # In case it refers to itself.
            self._known[node] = self._trace(*node)
        return self._known[node]

    def _trace(self, folder: str, address: str, member: str | None) -> frozenset[str]:
        sources = [_source(each, member) for each in self._after.outline(folder).find(address)]
        found: set[str] = set()
        if any(self._changes.is_read_by(folder, source.text) for source in sources):
            found.add(folder)
        elif folder in self._changes.code_folders:
            earlier = self._changes.before.outline(folder).find(address)
            if [_source(each, member).text for each in earlier] != [s.text for s in sources]:
                found.add(folder)
        if address.startswith("var.") and sources:
            found |= self._given(folder, address.removeprefix("var."))
        for source in sources:
            for read in source.reads:
                for node in self._nodes(folder, *read):
                    found |= self._behind(node)
        return frozenset(found)

    def _given(self, folder: str, name: str) -> set[str]:
        changes = self._changes
        found = {folder} if changes.sets_variable(folder, name) else set()
        found |= changes.units & {folder, *self._after.callers.get(folder, ())}
        for caller, call in self._calls_of(folder):
            if argument := call.body.arguments.get(name):
                reads_instance = "each." in argument.text
                found |= (
                    self._behind((caller, call.address, _INSTANCES)) if reads_instance else set()
                )
            found |= self._behind((caller, call.address, name))
        return found

    def _nodes(self, folder: str, address: str, attribute: str | None) -> Iterator[Node]:
        kind = address.partition(".")[0]
        if kind in ("var", "local"):
            yield folder, address, "value" if kind == "local" else None
            return
        yield folder, address, _INSTANCES
        if kind != "module":
            yield from [(folder, address, attribute)] if attribute else []
        elif (child := self._target(folder, address)) in self._scope:
            outputs = self._after.outline(child).addresses("output.")
            for output in [f"output.{attribute}"] if attribute else outputs:
                yield child, output, "value"

    def _target(self, folder: str, call: str) -> str:
        sources = map(_local_source, self._after.outline(folder).find(call))
        return next((self._after.target(folder, source) for source in sources if source), "")


def _local_source(call: Declaration) -> str | None:
    source = literal_string(call.meta.arguments.get("source"))
    return source if source and is_local_source(source) else None


@lru_cache(maxsize=500)
def _local_calls(outline: Outline) -> list[tuple[str, Declaration]]:
    calls = (call for address in outline.addresses("module.") for call in outline.find(address))
    return [(source, call) for call in calls if (source := _local_source(call))]


@lru_cache(maxsize=2_000)
def _positional_arguments(outline: Outline, call: Declaration) -> set[str]:
    arguments = call.body.arguments.items()
    return {name for name, argument in arguments if has_positional_keys(argument.expr, outline)}


@lru_cache(maxsize=20_000)
def _source(declaration: Declaration, member: str | None) -> _Source:
    exprs = _expressions(declaration, member)
    reads = dict.fromkeys(read for expr in exprs for read in attributes_read(expr))
    return _Source("\n".join(map(declaration.file.text, exprs)), tuple(reads))


def _expressions(declaration: Declaration, member: str | None) -> Sequence[Expr]:
    if member is None:
        arguments = declaration.body.arguments
        return [arguments[name].expr for name in ("default", "type") if name in arguments]
    if member != _INSTANCES:
        return expressions_of(declaration.body, member)
    repetition = repetition_of(declaration)
    if repetition is None or is_toggle(repetition.expr):
        return []
    picks = selections_in(declaration)
    return [repetition.expr, *(p.expr for p in picks if declaration.count or p.locates)]
