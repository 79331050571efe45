"""Traces one expression to its shape."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import filterfalse
from typing import Any, Protocol

from pipeline.hcl import syntax
from pipeline.hcl.syntax import Expr, ungroup
from pipeline.terraform.configs.model import Module, SourceFile
from pipeline.terraform.configs.references import traversal
from pipeline.terraform.evaluation.legacy import is_legacy
from pipeline.terraform.lineage import functions
from pipeline.terraform.lineage.access import iteration, picks, select
from pipeline.terraform.lineage.arithmetic import binary, unary
from pipeline.terraform.lineage.copies import copied
from pipeline.terraform.lineage.fallbacks import by_test
from pipeline.terraform.lineage.inputs import is_delimited, scalar, written
from pipeline.terraform.lineage.marks import (
    IN_FILTER,
    NO_MARKS,
    FilteredBy,
    FromElement,
    Iteration,
    Length,
    Listed,
    OneOrMany,
    Origin,
    Position,
    Rearranged,
    TakenAt,
    computed,
    condition_marks,
    is_of_set,
    lifted,
    taints,
    unordered,
)
from pipeline.terraform.lineage.orders import run_together, sorted_marks, without_listings
from pipeline.terraform.lineage.settings import Constant
from pipeline.terraform.lineage.shapes import (
    COLLECTIONS,
    NOTHING,
    WILDCARD,
    AttributeShapes,
    Shape,
    TupleItems,
    each,
    either,
    gap,
    marks_of,
)

MAX_TEXT = 1000
_SPLAT_ITEM = "*"
_NEVER_NULL = frozenset({"coalesce", "format", "join", "lower", "replace", "trimspace", "upper"})
_DIGEST = re.compile(r"md5|(base64)?sha\d+|uuidv5")
_NAME = re.compile(r"(?<![\w.-])[\w-]+")
_LOOSELY_DELIMITED = re.compile(r"\w(?: |[;:|] ?)\w")


class TraceScope(Protocol):
    """The module instance that an expression is read in."""

    module: Module

    def reference(self, names: list[str]) -> tuple[Shape, int]:
        """Return the shape that a dotted reference starts with, and how many names that used."""

    def settles(self, expr: Expr) -> Constant | None:
        """Return the expression's value, if the one call that is being traced settles it."""


Observer = Callable[[Shape, Shape, Shape, Expr], Shape]
"""Told of each read as (container, key, result, node); returns the result to go on with."""


class Tracer:
    """What traces the expressions of one argument.

    `label` names the value being defined, for the origins of the literals within it.
    """

    def __init__(
        self,
        scope: TraceScope,
        file: SourceFile,
        label: str,
        bindings: Mapping[str, Shape],
        observe: Observer,
    ) -> None:
        self.scope = scope
        self.module = scope.module
        self.file = file
        self.label = label
        self.bindings = bindings
        self.observe = observe
        self.is_in_loop = False

    def trace(self, expr: Expr) -> Shape:
        return _TRACERS[type(expr)](self, expr)

    def origin(self, node: Expr) -> Origin:
        file = self.file
        place = file.repo, file.path, file.line(node.start)
        module, is_in_loop = self.scope.module, self.is_in_loop
        return Origin("literal", self.label, *place, node, module=module, is_in_loop=is_in_loop)

    def as_key(self, key: Shape, node: Expr) -> Shape:
        """Return a traced key, with the name that the call gives it, as in `item[var.field]`."""
        is_open = key.constant is None and not key.marks
        name = self.scope.settles(node) if is_open else None
        return replace(key, kind="string", text=name) if isinstance(name, str) else key

    def read(self, container: Shape, key: Shape, node: Expr, *, wraps: bool = False) -> Shape:
        found = select(container, key, wraps=wraps)
        if (index := key.index) is not None and container.kind != "map":
            found = found.marked(
                TakenAt(mark, index, self.file.path, self.file.line(node.end))
                for mark in container.marks
                if type(mark) is Listed
            )
        return self.observe(container, key, found, node)

    @contextmanager
    def binding(self, names: Mapping[str, Shape]) -> Iterator[None]:
        """Trace the body of a loop, which has these names."""
        outer = self.bindings, self.is_in_loop
        self.bindings, self.is_in_loop = {**self.bindings, **names}, True
        yield
        self.bindings, self.is_in_loop = outer


def _literal(tracer: Tracer, node: syntax.Literal) -> Shape:
    shape = scalar(node.value)
    if isinstance(node.value, str) and is_delimited(node.value):
        shape.sources = (tracer.origin(node),)
    elif isinstance(node.value, str) and _LOOSELY_DELIMITED.search(node.value):
        # Worth pointing at but, without a node, never edited: its delimiter would be a guess.
        shape.sources = (replace(tracer.origin(node), node=None),)
    return shape


def _template(tracer: Tracer, node: syntax.Template) -> Shape:
    parts = [tracer.trace(part) for part in node.parts]
    text = "".join(p.text if p.text is not None else p.constant or WILDCARD for p in parts)
    return Shape(
        "string",
        computed(marks_of(parts)),
        sources=tuple(part for part in parts if part.sources),
        text=text if len(text) < MAX_TEXT else None,
        not_null=True,
    )


def _template_if(tracer: Tracer, node: syntax.TemplateIf) -> Shape:
    return Shape("string", computed(marks_of(map(tracer.trace, syntax.children(node)))))


def _template_for(tracer: Tracer, node: syntax.TemplateFor) -> Shape:
    collection = tracer.trace(node.collection)
    with tracer.binding(_loop_names(node, collection, Iteration())):
        return Shape("string", computed(tracer.trace(node.body).marks | collection.marks))


def _traversal(tracer: Tracer, node: syntax.GetAttr | syntax.Name) -> Shape:
    names: list[str] = []
    root: Expr = node
    while type(root) is syntax.GetAttr:
        names.append(root.name)
        root = root.target
    names.reverse()
    if type(root) is not syntax.Name:
        shape = tracer.trace(root)
    elif root.name in tracer.bindings:
        shape = tracer.bindings[root.name]
    else:
        shape, used = tracer.scope.reference([root.name, *names])
        names = names[used - 1 :]
    for name in names:
        found = shape.attribute(name) or Shape(marks=unordered(shape.marks), exact=False)
        shape = tracer.observe(shape, _ID, found, node) if name == "id" else found
    return shape


_ID = scalar("id")


def _index(tracer: Tracer, node: syntax.Index) -> Shape:
    container = tracer.trace(node.target)
    return tracer.read(container, tracer.as_key(tracer.trace(node.key), node.key), node)


def _splat(tracer: Tracer, node: syntax.Splat) -> Shape:
    source = tracer.trace(node.source)
    is_single = source.kind not in ("list", "set", "any")
    item = source if is_single else iteration(source, Iteration())[1]
    with tracer.binding({_SPLAT_ITEM: item}):
        contents = each(tracer.trace(node.each))
    if is_single:
        return Shape("list", source.marks, high=1, contents=contents)
    if source.kind != "list" and source.sources:
        # It may be one object, or a set, and then nobody has written an order.
        source = replace(source, sources=(source,), trail=())
    return replace(source, kind="list", exact=True, contents=contents, marks=computed(source.marks))


def _conditional(tracer: Tracer, node: syntax.Conditional) -> Shape:
    condition = tracer.trace(node.condition)
    branches = by_test(condition, tracer.trace(node.then), tracer.trace(node.otherwise))
    shape = either(branches)
    is_numbered = shape.kind == "string" and any(type(mark) is Position for mark in shape.marks)
    late = taints(shape.marks, "after_apply", "deferred")
    if (is_numbered or late) and isinstance(is_taken := tracer.scope.settles(node.condition), bool):
        # What a call leaves switched off numbers no name, and keeps no plan waiting.
        taken = branches[0 if is_taken else 1]
        shape = taken if is_numbered else shape.with_marks(shape.marks - (late - taken.marks))
    if shape.kind == "number" and shape.high > 1 and any(each.index == 1 for each in branches):
        shape = shape.marked([OneOrMany()])
    if shape.kind in COLLECTIONS:
        if shape.high <= 1 and _is_inline(node.then) and _is_inline(node.otherwise):
            shape = replace(shape, growable=False)
        return shape.marked(condition_marks(condition.marks))
    return shape.marked(mark for mark in computed(condition.marks) if type(mark) is not Length)


def _is_inline(branch: Expr) -> bool:
    """Return whether a branch is written in place.

    `on ? [x] : []` is a switch, where `on ? local.names : []` is a list that may grow.
    """
    match ungroup(branch):
        case syntax.Call(args=args):
            return all(map(_is_inline, args))
        case syntax.Conditional(then=then, otherwise=otherwise):
            return _is_inline(then) and _is_inline(otherwise)
        case syntax.TupleOf() | syntax.ObjectOf() | syntax.Literal():
            return True
    return False


def _tuple(tracer: Tracer, node: syntax.TupleOf) -> Shape:
    items = [tracer.trace(item) for item in node.items]
    # Terraform 0.11 reads `["${var.names}"]` as the list itself.
    wraps_list = len(items) == 1 and type(node.items[0]) is syntax.Group and items[0].kind == "list"
    if wraps_list and is_legacy(tracer.scope.module):
        return items[0]
    return written(TupleItems(items), "list", len(items), tracer.origin(node))


def _object(tracer: Tracer, node: syntax.ObjectOf) -> Shape:
    fields: dict[str, Shape] = {}
    others, keys, label = [], [], tracer.label
    for key_node, value_node in node.items:
        key = tracer.trace(key_node)
        if (name := key.constant) is None or key.marks:
            keys.append(key)
            others.append(tracer.trace(value_node))
        else:
            tracer.label = f"{label}.{name}"
            fields[name] = tracer.trace(value_node)
            tracer.label = label
    length = len(fields) + len(others)
    shape = written(AttributeShapes(fields, others, keys), "map", length, tracer.origin(node))
    if not keys:
        return shape
    shape.low = max(len(fields), 1)  # Computed keys may turn out equal.
    return shape.marked(taints(marks_of(keys)))


def _loop_names(
    node: syntax.For | syntax.TemplateFor, collection: Shape, loop: Iteration
) -> dict[str, Shape]:
    key, value = iteration(collection, loop)
    return {node.value_name: value} | ({node.key_name: key} if node.key_name else {})


def _for(tracer: Tracer, node: syntax.For) -> Shape:
    collection, file = tracer.trace(node.collection), tracer.file
    loop = Iteration(None, tracer.module, f"{file.path}:{file.line(node.collection.start)}")
    if collection.kind == "set":
        collection = collection.with_marks(frozenset(filterfalse(is_of_set, collection.marks)))
    with tracer.binding(_loop_names(node, collection, loop)):
        key = tracer.trace(node.key) if node.key else None
        value = tracer.trace(node.value)
        condition = tracer.trace(node.condition).marks if node.condition else NO_MARKS
        filters = _filters(tracer, node.condition, node.value_name) if node.condition else []
        is_empty = node.condition is not None and _never_holds(tracer, node.condition)
    loops = collection.loops | {loop}
    outer = [m for m in computed(condition) if type(m) is FromElement and m.loop not in loops]
    marks = computed(collection.marks) | lifted(condition, IN_FILTER)
    marks = marks.union(outer, taints(key.marks) if key else ())
    positions = {mark for mark in condition if type(mark) is Position}
    if any(position.loop is loop and position.how == "index" for position in positions):
        # `if i == count.index` picks an element as surely as an index does.
        theirs = frozenset(position for position in positions if position.loop not in loops)
        marks = marks.union(picks(collection, Shape("number", theirs)))
    if node.condition:
        test = _test_of(tracer.file.text(node.condition), node)
        marks = without_listings(marks) | {Rearranged("filtered", test), *filters}
    if key:
        marks = sorted_marks(marks, collection)
    sources: tuple[Shape, ...] = (collection,)
    if collection.loops and any(route.origin.kind == "range" for route in collection.routes()):
        picked = [m for m in value.all_marks if type(m) is FromElement and m.by and m.loop in loops]
        # Where an outer loop's element says how many there are, a rotation only fills them in.
        is_inner = any(type(m) is FromElement and m.loop not in loops for m in collection.marks)
        lists = (mark.source for mark in picked if not (is_inner and mark.wraps))
        # Marks are a set, whose order differs from run to run.
        sources += tuple(sorted(lists, key=lambda shape: shape.trail))
    if node.grouped:
        value = Shape("list", contents=each(value), sources=sources)
    shape = Shape(
        "map" if key else "list",
        marks,
        0 if node.condition else min(collection.low, 1 if key else math.inf),
        collection.high,
        each(value, key or NOTHING),
        sources,
        loops,
        collection.growable and not (collection.high <= 1 and _is_inline(node.collection)),
        not_null=True,
    )
    if is_empty:
        return replace(shape, high=0, growable=False)
    is_copy = collection.kind == "map" and _copies_entries(node)
    return copied(shape, collection.attribute) if is_copy else shape


def _never_holds(tracer: Tracer, condition: Expr) -> bool:
    """Return whether a filter asks for a null in a field that an earlier loop has filled in."""
    match ungroup(condition):
        case syntax.Binary("&&", left, right):
            return _never_holds(tracer, left) or _never_holds(tracer, right)
        case syntax.Binary("==", syntax.GetAttr(syntax.Name()) as read, syntax.Literal(value=None)):
            return tracer.trace(read).is_filled_in
    return False


def _copies_entries(node: syntax.For) -> bool:
    match node.key, node.value:
        case syntax.Name(key), syntax.Name(value):
            return (key, value) == (node.key_name, node.value_name) and not node.grouped
    return False


def _filters(tracer: Tracer, condition: Expr, element: str) -> list[FilteredBy]:
    """Return a mark for the element's own switch, or for each value in which it is looked for."""
    if type(condition) is syntax.GetAttr and traversal(condition)[:1] == [element]:
        return [FilteredBy(tracer.trace(condition))]
    calls = (node for node in syntax.walk(condition) if type(node) is syntax.Call)
    lists = (each for call in calls if call.name == "contains" for each in call.args[:1])
    return [
        FilteredBy(tracer.trace(each))
        for each in lists
        if type(each) is syntax.GetAttr and traversal(each)[:1] in (["var"], ["local"])
    ]


def _test_of(condition: str, node: syntax.For) -> str:
    """Return a filter's text without spaces and the loop's own names, so that copies are equal."""
    names = {node.key_name: "<key>", node.value_name: "<value>"}
    return "".join(_NAME.sub(lambda found: names.get(found[0], found[0]), condition).split())


def _call(tracer: Tracer, node: syntax.Call) -> Shape:
    args = [tracer.trace(argument) for argument in node.args]
    shape = functions.call(tracer, node, args)
    is_bare_join = node.name == "join" and bool(args) and args[0].text == ""
    if shape.marks and (is_bare_join or _DIGEST.fullmatch(node.name)):
        shape = shape.with_marks(run_together(shape.marks, is_bare_join))
    is_filled_in = tracer.is_in_loop and node.name in _NEVER_NULL
    return replace(shape, is_filled_in=True) if is_filled_in and shape.kind == "string" else shape


_TRACERS: dict[type, Callable[[Tracer, Any], Shape]] = {
    syntax.Literal: _literal,
    syntax.Template: _template,
    syntax.TemplateIf: _template_if,
    syntax.TemplateFor: _template_for,
    syntax.Group: lambda tracer, node: tracer.trace(node.inner),
    syntax.Name: _traversal,
    syntax.GetAttr: _traversal,
    syntax.Index: _index,
    syntax.SplatItem: lambda tracer, _: tracer.bindings.get(_SPLAT_ITEM) or gap("a stray splat"),
    syntax.Splat: _splat,
    syntax.Call: _call,
    syntax.Unary: lambda tracer, node: unary(node.operator, tracer.trace(node.operand)),
    syntax.Binary: lambda tracer, node: binary(
        node.operator, tracer.trace(node.left), tracer.trace(node.right)
    ),
    syntax.Conditional: _conditional,
    syntax.TupleOf: _tuple,
    syntax.ObjectOf: _object,
    syntax.For: _for,
}
