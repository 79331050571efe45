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
from pipeline.terraform.configs.meta_arguments import is_toggle, repetition_of
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import attributes_read
from pipeline.terraform.configs.selections import selections_in
from pipeline.terraform.evaluation.bodies import expressions_of
from pipeline.terraform.plan.changes import BlockName

# In place of an argument's name: what decides a repeated block's instances and their elements.
INSTANCES = "[*]"

Node = tuple[str, str, str | None]
_NOTHING: frozenset[str] = frozenset()


class SourceText(NamedTuple):
    text: str
    reads: tuple[tuple[str, str | None], ...]


class ChangedCall(NamedTuple):
    """A call to a remote module, whose `arguments` depend on the changed folders `origins`."""

    name: BlockName
    arguments: frozenset[str]
    origins: frozenset[str]


class Reach:
    """What a commit's changes may reach, in the folders that call them or that those call."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._after = changes, changes.after
        self._scope: set[str] = set()
        if changes.folders:
            callers = closure(self._after.callers, changes.folders)
            self._scope = closure(self._after.callees, callers)
        self._calls: dict[str, dict[str | None, list[Declaration]]] = {}
        self._known: dict[Node, frozenset[str]] = {}

    def suspects(self) -> Iterator[tuple[BlockName, frozenset[str]]]:
        """Yield the blocks worth evaluating, each with the changed folders that it depends on."""
        for folder in sorted(self._scope):
            for block in self._positional(folder):
                origins = self._behind((folder, block.address, INSTANCES))
                if origins and self._existed(folder, block):
                    yield BlockName(folder, block.address), origins

    def remote_calls(self) -> Iterator[ChangedCall]:
        for folder in sorted(self._scope):
            for call in self._calls_in(folder).get(None, ()):
                if self._changes.before.outline(folder).find(call.address):
                    names = [*call.body.arguments, *self._dropped_arguments(folder, call)]
                    origins = {name: self._passed(folder, call, name) for name in names}
                    if changed := frozenset(filter(origins.get, names)):
                        name = BlockName(folder, call.address)
                        yield ChangedCall(name, changed, _NOTHING.union(*origins.values()))

    def _dropped_arguments(self, folder: str, call: Declaration) -> set[str]:
        earlier = self._changes.before.outline(folder).find(call.address)
        return {name for each in earlier for name in each.body.arguments} - {*call.body.arguments}

    def _positional(self, folder: str) -> Iterator[Declaration]:
        outline = self._after.outline(folder)
        yield from positional_blocks(outline)
        if keyed := keyed_by_callers(outline):
            for caller, call in self._calls_of(folder):
                for name in keyed.keys() & positional_arguments(self._after.outline(caller), call):
                    yield from keyed[name]

    def _calls_of(self, folder: str) -> Iterator[tuple[str, Declaration]]:
        for caller in sorted(self._after.callers.get(folder, _NOTHING) & self._scope):
            yield from ((caller, call) for call in self._calls_in(caller).get(folder, ()))

    def _calls_in(self, folder: str) -> dict[str | None, list[Declaration]]:
        """Return the folder's module blocks by the folder that they call, if it is local."""
        if folder not in self._calls:
            self._calls[folder] = {}
            for call in _calls(self._after.outline(folder)):
                self._calls[folder].setdefault(self._after.target(folder, call), []).append(call)
        return self._calls[folder]

    def _existed(self, folder: str, block: Declaration) -> bool:
        earlier = self._changes.before.outline(folder).find(block.address)
        return any(each.count if block.count else each.for_each for each in earlier)

    def _behind(self, node: Node) -> frozenset[str]:
        if node not in self._known:
            self._known[node] = _NOTHING  # In case it refers to itself.
            self._known[node] = self._trace(*node)
        return self._known[node]

    def _trace(self, folder: str, address: str, member: str | None) -> frozenset[str]:
        sources = [source_text(each, member) for each in self._after.outline(folder).find(address)]
        found: set[str] = set()
        if any(self._changes.is_read_by(folder, source.text) for source in sources):
            found.add(folder)
        elif folder in self._changes.code_folders:
            earlier = self._changes.before.outline(folder).find(address)
            if [source_text(each, member).text for each in earlier] != [s.text for s in sources]:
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
            found |= self._passed(caller, call, name)
        return found

    def _passed(self, folder: str, call: Declaration, name: str) -> frozenset[str]:
        found = self._behind((folder, call.address, name))
        if (argument := call.body.arguments.get(name)) and "each." in argument.text:
            found |= self._behind((folder, call.address, INSTANCES))
        return found

    def _nodes(self, folder: str, address: str, attribute: str | None) -> Iterator[Node]:
        kind = address.partition(".")[0]
        if kind in ("var", "local"):
            yield folder, address, "value" if kind == "local" else None
            return
        yield folder, address, INSTANCES
        if kind != "module":
            yield from [(folder, address, attribute)] if attribute else []
        elif (child := self._target(folder, address)) is None:
            # What a remote module gives back may come from anything that it is given.
            for call in self._after.outline(folder).find(address):
                yield from ((folder, address, name) for name in call.body.arguments)
        elif child in self._scope:
            outputs = self._after.outline(child).addresses("output.")
            for output in [f"output.{attribute}"] if attribute else outputs:
                yield child, output, "value"

    def _target(self, folder: str, address: str) -> str | None:
        calls = self._after.outline(folder).find(address)
        return next(filter(None, (self._after.target(folder, call) for call in calls)), None)


@lru_cache(maxsize=500)
def _calls(outline: Outline) -> list[Declaration]:
    return [call for address in outline.addresses("module.") for call in outline.find(address)]


@lru_cache(maxsize=2_000)
def positional_arguments(outline: Outline, call: Declaration) -> set[str]:
    arguments = call.body.arguments.items()
    return {name for name, argument in arguments if has_positional_keys(argument.expr, outline)}


@lru_cache(maxsize=20_000)
def source_text(declaration: Declaration, member: str | None) -> SourceText:
    exprs = _expressions(declaration, member)
    reads = dict.fromkeys(read for expr in exprs for read in attributes_read(expr))
    return SourceText("\n".join(map(declaration.file.text, exprs)), tuple(reads))


def _expressions(declaration: Declaration, member: str | None) -> Sequence[Expr]:
    if member is None:
        arguments = declaration.body.arguments
        return [arguments[name].expr for name in ("default", "type") if name in arguments]
    if member != INSTANCES:
        return expressions_of(declaration.body, member)
    repetition = repetition_of(declaration)
    if repetition is None or is_toggle(repetition.expr):
        return []
    picks = selections_in(declaration)
    return [repetition.expr, *(p.expr for p in picks if declaration.count or p.locates)]
