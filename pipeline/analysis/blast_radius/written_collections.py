"""The places where collections are written out, and what-if edits to them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

from pipeline.hcl.syntax import Call, Expr, Group, Literal, TupleOf
from pipeline.sources.tree import Unreadable
from pipeline.terraform.configs.model import Argument, Module
from pipeline.terraform.configs.references import traversal
from pipeline.terraform.evaluation.edits import Edit
from pipeline.terraform.evaluation.environment import Environment, Input
from pipeline.terraform.evaluation.expressions import EvalContext
from pipeline.terraform.functions import call
from pipeline.terraform.lineage.marks import Origin
from pipeline.terraform.values.model import EvalError, Map, Sensitive, Seq, Value
from pipeline.terraform.values.unknowns import mark, peel, symbol_of

_VARIABLE = re.compile(r"var\.([\w-]+)")


@dataclass(eq=False)
class WrittenCollection:
    """One written collection: at `origin.steps` within the value of each of `nodes`."""

    origin: Origin
    nodes: list[Expr] = field(default_factory=list)

    @property
    def order(self) -> tuple[str, str, int, str, int]:
        origin = self.origin
        return origin.repo, origin.path, origin.line, origin.name, self.nodes[0].start

    @property
    def wraps_one_value(self) -> bool:
        """Whether it only makes a list of one variable, as in `concat([var.name], var.aliases)`."""
        node = self.nodes[0]
        items = node.items if isinstance(node, TupleOf) and not self.origin.steps else ()
        return len(items) == 1 and tuple(traversal(items[0]))[:1] == ("var",)

    def is_within(self, files: Set[tuple[str, str]]) -> bool:
        """Return whether code and inputs in these files may evaluate it, as any may a data file."""
        return self.origin.kind == "file" or (self.origin.repo, self.origin.path) in files


def files_of(
    modules: Sequence[Module], environments: Iterable[Environment]
) -> set[tuple[str, str]]:
    """Return the repositories and paths of code and inputs. `modules` start with the root."""
    files = {(file.repo, file.path) for module in modules for file in module.files}
    return files | {
        (environment.repo or modules[0].tree.repo, given.path)
        for environment in environments
        for given in environment.variables.values()
    }


class ElementEdit(NamedTuple):
    """An edit that removes the element at `position`, or with `to_end` puts it last."""

    written: WrittenCollection
    position: int
    to_end: bool = False


class Element(NamedTuple):
    """An element, with its key if the collection is a map."""

    key: str | None
    value: Value


class WrittenCollections:
    """The written collections met so far: one for each place, though it has many origins."""

    def __init__(self) -> None:
        self._by_place: dict[Hashable, WrittenCollection] = {}
        self._by_node: dict[int, tuple[Expr, list[WrittenCollection]]] = {}
        self._reading_several: set[int] = set()
        self._input_nodes: dict[tuple[str, int, str], Expr] = {}
        self._contents: dict[tuple[int, str], Hashable] = {}

    def at(self, origin: Origin) -> WrittenCollection | None:
        """Return the collection that is written at the origin, or None if nobody can edit it."""
        node = (origin.node or self._input_node(origin)) if _is_written(origin) else None
        if node is None:
            return None
        # Files with the same content share their nodes, and one data file may have many readers.
        reading = _reading(node) if origin.kind == "file" else id(node)
        place = (origin.repo, origin.path, reading, origin.steps)
        written = self._by_place.setdefault(place, WrittenCollection(origin))
        if not any(node is known for known in written.nodes):
            written.nodes.append(node)
            siblings = self._by_node.setdefault(id(node), (node, []))[1]
            siblings.append(written)
            if origin.kind == "file" and origin.path != siblings[0].origin.path:
                self._reading_several.add(id(node))
        return written

    def _input_node(self, origin: Origin) -> Expr | None:
        """Return a stand-in node for an input that is computed, by Terragrunt say, and has none."""
        found = _VARIABLE.match(origin.name)
        key = (origin.path, origin.line, found[1] if found else "")
        return self._input_nodes.setdefault(key, Literal(None, 0, 0)) if found else None

    def editable(self, environment: Environment, module: Module) -> dict[str, Input]:
        """Return the environment's inputs, each open to edits."""
        inputs = environment.variables.items()
        return {name: self._editable(name, given, module) for name, given in inputs}

    def _editable(self, name: str, given: Input, module: Module) -> Input:
        if argument := given.argument:
            if given.path.endswith(".hcl"):
                return given
            # An edit of a whole input would hide the edits of the collections within it.
            whole = Group(argument.expr, argument.expr.start, argument.expr.end)
            return replace(given, argument=argument._replace(expr=whole))
        node = self._input_nodes.get((given.path, given.line or 1, name))
        if node is None or name not in module.variables:
            return given
        return replace(given, argument=Argument(name, node, module.variables[name].file, 0, 0))

    def watching(
        self, files: Set[tuple[str, str]], note: Callable[[WrittenCollection, Value], None]
    ) -> list[Edit]:
        """Return edits that change nothing, but tell `note` of each collection evaluated."""

        def watch(node: Expr, written_collections: list[WrittenCollection], value: Value) -> Value:
            for written in written_collections:
                if self._holds(node, written, value):
                    note(written, _within(value, written.origin.steps))
            return value

        registered = self._by_node.values()
        used = [
            (node, [s for s in written_collections if s.is_within(files)])
            for node, written_collections in registered
        ]
        return [
            Edit(node, partial(watch, node, written_collections))
            for node, written_collections in used
            if written_collections
        ]

    def edits(self, element_edits: Iterable[ElementEdit]) -> list[Edit]:
        """Return the edits to expressions that make these edits to elements."""
        by_node: dict[int, list[ElementEdit]] = defaultdict(list)
        for edit in element_edits:
            for node in edit.written.nodes:
                by_node[id(node)].append(edit)
        nodes = [self._by_node[key][0] for key in by_node]
        return [Edit(node, partial(self._edited, node, by_node[id(node)])) for node in nodes]

    def _edited(self, node: Expr, element_edits: list[ElementEdit], value: Value) -> Value:
        for edit in [each for each in element_edits if self._holds(node, each.written, value)]:
            value = _edited(value, edit.written.origin.steps, edit)
        return value

    def reads_several(self, node: Expr) -> bool:
        return id(node) in self._reading_several

    def _holds(self, node: Expr, written: WrittenCollection, value: Value) -> bool:
        """Return whether the value is this collection's, since a node may read several files."""
        if not self.reads_several(node):
            return True
        key = (id(node), written.origin.path)
        if key not in self._contents:
            self._contents[key] = symbol_of(_content(node, written.origin))
        return self._contents[key] == symbol_of(value)


def _is_written(origin: Origin) -> bool:
    return origin.kind in ("literal", "file")


def _reading(node: Expr) -> str:
    """Return the name of the function that yields a file's content, as text or decoded."""
    return node.name.removeprefix("core::") if isinstance(node, Call) else "file"


def _content(node: Expr, origin: Origin) -> Value:
    assert origin.module
    try:
        text = origin.module.tree.read(origin.path).decode(errors="replace")
        return text if _reading(node) == "file" else call(_reading(node), [text], EvalContext())
    except (Unreadable, EvalError):
        return None


def _within(value: Value, steps: Sequence[str | int]) -> Value:
    if isinstance(value, Sensitive):
        return mark(_within(value.value, steps))
    if not steps:
        return value
    match value, steps[0]:
        case Map(items), str(key):
            return _within(items.get(key), steps[1:])
        case Seq(elements), int(at) if at < len(elements):
            return _within(elements[at], steps[1:])
    return None


def _edited(value: Value, steps: Sequence[str | int], edit: ElementEdit) -> Value:
    if isinstance(value, Sensitive):
        return mark(_edited(value.value, steps, edit))
    if not steps:
        return _without(value, edit)
    match value, steps[0]:
        case Map(items), str(key) if key in items:
            return replace(value, items=items | {key: _edited(items[key], steps[1:], edit)})
        case Seq(elements), int(at) if at < len(elements):
            part = _edited(elements[at], steps[1:], edit)
            return replace(value, items=(*elements[:at], part, *elements[at + 1 :]))
    return value


def _without(collection: Value, edit: ElementEdit) -> Value:
    at = edit.position
    match collection:
        case Map(items) if at < len(items) and not edit.to_end:
            gone = sorted(items)[at]
            return replace(collection, items={k: v for k, v in items.items() if k != gone})
        case Seq(elements, kind) if kind != "set" or not edit.to_end:
            moved = elements[at : at + 1] if edit.to_end else ()
            return replace(collection, items=(*elements[:at], *elements[at + 1 :], *moved))
        case str(text):
            delimiter, parts, ending = _delimited(text)
            last = parts[at : at + 1] if edit.to_end else []
            return delimiter.join([*parts[:at], *parts[at + 1 :], *last]) + ending
    return collection


def _delimited(text: str) -> tuple[str, list[str], str]:
    """Return the delimiter, the elements, and the white space after the last one."""
    body = text.rstrip()
    lines = [line.rstrip() for line in body.split("\n")]
    is_by_line = len(lines) > 1 and not all(line.endswith(",") for line in lines[:-1])
    delimiter = "\n" if is_by_line else ", " if body.count(", ") == body.count(",") else ","
    return delimiter, body.split(delimiter) if body else [], text[len(body) :]


@dataclass(frozen=True, eq=False)
class CollectionValue:
    """A written collection's value in one environment."""

    written: WrittenCollection
    value: Value

    @cached_property
    def entries(self) -> list[Element]:
        """The elements as written, but a map's by key. Empty if it is no known collection."""
        match peel(self.value):
            case Seq(elements):
                return [Element(None, element) for element in elements]
            case Map(items):
                return [Element(key, items[key]) for key in sorted(items)]
            case str(text):
                return [Element(None, part.strip()) for part in _delimited(text)[1]]
        return []
