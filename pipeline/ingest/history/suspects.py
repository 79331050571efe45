"""The blocks whose elements a commit may have moved, found by following references alone.

Evaluating a root module costs a hundred times as much, and few commits leave any suspect.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pipeline.hcl.syntax import Call, Expr, For, Name, walk
from pipeline.ingest.history.changes import Changes
from pipeline.ingest.history.picks import addresses_in, is_toggle, picks_in, repetition_of
from pipeline.ingest.history.survey import closure
from pipeline.terraform.declarations import literal_string
from pipeline.terraform.evaluation.bodies import expressions_of
from pipeline.terraform.loader import is_local_source
from pipeline.terraform.model import Declaration
from pipeline.terraform.plan.changes import BlockName

# In place of an argument's name: what decides a repeated block's instances and their elements.
_INSTANCES = "[*]"
# Among the folders behind a value: a position in some collection may go into it.
_POSITION = "//"

Node = tuple[str, str, str | None]
_NOTHING: frozenset[str] = frozenset()


class _Source(NamedTuple):
    text: str
    reads: tuple[tuple[str, str | None], ...]
    has_position: bool


def suspects(changes: Changes) -> dict[BlockName, frozenset[str]]:
    """Each with the folders in which something that it depends on has changed."""
    if not changes.folders:
        return {}
    after = changes.after
    reach = _Reach(changes, closure(after.callees, changes.folders))
    if any(reach.alters_output(folder) for folder in changes.folders if folder in after.callers):
        reach = _Reach(changes, closure(after.callees, closure(after.callers, changes.folders)))
    return dict(reach.suspects())


class _Reach:
    def __init__(self, changes: Changes, scope: set[str]) -> None:
        self._changes, self._after = changes, changes.after
        self._scope = scope
        self._known: dict[Node, frozenset[str]] = {}

    def suspects(self) -> Iterator[tuple[BlockName, frozenset[str]]]:
        for folder in sorted(self._scope):
            for block in self._after.outline(folder).repeated():
                if block.count and not _picks_by_position(block):
                    continue
                behind = self._behind((folder, block.address, _INSTANCES))
                origins = behind - {_POSITION}
                is_positional = block.count or _POSITION in behind
                if origins and is_positional and self._existed(folder, block):
                    yield BlockName(folder, block.address), origins

    def _existed(self, folder: str, block: Declaration) -> bool:
        earlier = self._changes.before.outline(folder).find(block.address)
        return any(each.count if block.count else each.for_each for each in earlier)

    def alters_output(self, folder: str) -> bool:
        """Only an output that was there before can have been behind a caller's instances."""
        outputs = self._changes.before.outline(folder).addresses("output.")
        return any(self._behind((folder, output, "value")) - {_POSITION} for output in outputs)

    def _behind(self, node: Node) -> frozenset[str]:
        if node not in self._known:
            self._known[node] = _NOTHING  # In case it refers to itself.
            self._known[node] = self._trace(*node)
        return self._known[node]

    def _trace(self, folder: str, address: str, member: str | None) -> frozenset[str]:
        sources = [_source(each, member) for each in self._after.outline(folder).find(address)]
        found = {_POSITION} if any(source.has_position for source in sources) else set()
        if any(self._changes.is_read_by(source.text) for source in sources):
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
        callers = self._after.callers.get(folder, _NOTHING) & self._scope
        found |= changes.units & {folder, *callers}
        for caller in callers:
            for call in self._after.outline(caller).addresses("module."):
                if self._target(caller, call) == folder:
                    found |= self._behind((caller, call, name))
                    if _reads_own_instance(self._after.outline(caller).find(call)[0], name):
                        found |= self._behind((caller, call, _INSTANCES))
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
        for declaration in self._after.outline(folder).find(call):
            source = literal_string(declaration.meta.arguments.get("source"))
            if source and is_local_source(source):
                return self._after.target(folder, source)
        return ""


@lru_cache(maxsize=10_000)
def _picks_by_position(block: Declaration) -> bool:
    return bool(block.count and not is_toggle(block.count.expr) and picks_in(block))


def _reads_own_instance(call: Declaration, name: str) -> bool:
    argument = call.body.arguments.get(name)
    return argument is not None and "each." in argument.text


@lru_cache(maxsize=20_000)
def _source(declaration: Declaration, member: str | None) -> _Source:
    exprs = _expressions(declaration, member)
    reads = dict.fromkeys(read for expr in exprs for read in addresses_in(expr))
    has_position = any(_yields_position(node) for expr in exprs for node in walk(expr))
    return _Source("\n".join(map(declaration.file.text, exprs)), tuple(reads), has_position)


def _expressions(declaration: Declaration, member: str | None) -> Sequence[Expr]:
    if member is None:
        arguments = declaration.body.arguments
        return [arguments[name].expr for name in ("default", "type") if name in arguments]
    if member != _INSTANCES:
        return expressions_of(declaration.body, member)
    repetition = repetition_of(declaration)
    if repetition is None or is_toggle(repetition.expr):
        return []
    picks = picks_in(declaration)
    return [repetition.expr, *(p.expr for p in picks if declaration.count or p.locates)]


def _yields_position(node: Expr) -> bool:
    if type(node) is For and node.key_name:
        parts = walk(node.key or node.value)
        return any(type(part) is Name and part.name == node.key_name for part in parts)
    return type(node) is Call and node.name in ("index", "range")
