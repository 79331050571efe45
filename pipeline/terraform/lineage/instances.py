"""The attributes of a resource instance: its own arguments, or what its provider fills in."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.lineage.documents import has_one_document
from pipeline.terraform.lineage.listings import is_listing
from pipeline.terraform.lineage.marks import (
    NO_MARKS,
    FromElement,
    IdOf,
    Listed,
    Marks,
    Obstacle,
    Origin,
    Position,
    Steady,
    Taint,
    TakenAt,
    taints,
)
from pipeline.terraform.lineage.shapes import (
    AttributeShapes,
    Contents,
    Shape,
    each,
    filtered,
    marks_of,
)
from pipeline.terraform.providers import quirks
from pipeline.terraform.providers.schema import Member, ResourceType

if TYPE_CHECKING:
    from pipeline.terraform.lineage.contexts import TraceContext

_KINDS = {"object": "map", "single": "map"}
_UNDESCRIBED = Member()
_ITERATOR = re.compile(r"\b(?:count|each)\.")


class InstanceAttributes(Contents):
    """Any one instance of a resource or data source. `argument` traces what is configured.

    A data source is read late while any of its `delays` has changes. One that reads another
    state is given its `context`.
    """

    def __init__(
        self,
        module: Module,
        declaration: Declaration,
        schema: ResourceType | None,
        argument: Callable[[str], Shape],
        delays: Sequence[Obstacle] = (),
        context: TraceContext | None = None,
    ) -> None:
        self._delays, self._context = delays, context
        self._module, self._declaration = module, declaration
        self._schema, self._argument = schema, argument
        self._fields: dict[str, Shape] = {}

    def field(self, name: str) -> Shape:
        if name not in self._fields:
            shape = self._attribute(name)
            if name == "id" and (self._declaration.kind == "resource" or self._is_data_without_id):
                shape = shape.marked([IdOf(self._module, self._declaration)])
            self._fields[name] = shape
        return self._fields[name]

    def unlisted_marks(self) -> Marks:
        return taints(self.field("id").marks)

    @property
    def _is_data_without_id(self) -> bool:
        is_data = self._declaration.kind == "data"
        return is_data and self._schema is not None and not self._schema.has_id

    def _attribute(self, name: str) -> Shape:
        declaration = self._declaration
        member = self._schema.members.get(name, _UNDESCRIBED) if self._schema else _UNDESCRIBED
        subject = f"{declaration.address}.{name}"
        marks = frozenset([Taint("sensitive", subject)]) if member.sensitive else NO_MARKS
        if name in declaration.body.arguments:
            # Its positions belong to the block that it is written in, and are reported there.
            kept = _taints_and_choices if declaration.kind == "data" else taints
            shape = self._argument(name)
            if (declaration.count or declaration.for_each) and _is_steady(shape, declaration):
                marks |= {Steady(declaration)}
            return filtered(shape, kept).marked(marks)
        if is_listing(declaration, name, member):
            is_set = member.kind == "set" or declaration.type in quirks.SORTED_RESULTS
            marks |= {Listed(self._module, declaration, name, is_set)}
        later = Taint("after_apply", name, self._module, declaration)
        place = (declaration.file.repo, declaration.file.path, declaration.line)
        origin = Origin("outside", subject, *place, context=self._context)
        if declaration.kind != "resource":
            deferred = replace(later, kind="deferred", doubtful=True)
            marks |= {replace(deferred, obstacle=delay) for delay in self._delays}
            marks |= {later} if self._is_deferred else NO_MARKS
            shape = _described(member, origin, marks, None)
            is_one = has_one_document(self._module, declaration, name)
            return replace(shape, high=1, growable=True) if is_one else shape
        written = [block for block in declaration.body.blocks if block.type == name]
        if written and not any(_ITERATOR.search(b.file.code, b.start, b.end) for b in written):
            marks |= {Steady(declaration)}
        source = quirks.SHARED_ATTRIBUTES.get((declaration.type, name), "")
        if source in declaration.body.arguments:
            marks |= self.field(source).marks & {Steady(declaration)}
        is_generated = self._schema is None and name in quirks.ALWAYS_GENERATED
        if is_generated or (not written and _is_late(name, member)):
            marks |= {later}
        return _described(member, origin, marks, later if member.at_create == "partial" else None)

    @cached_property
    def _is_deferred(self) -> bool:
        """Whether this data source has unknown arguments, and so is read only during apply."""
        arguments = map(self._argument, self._declaration.body.arguments)
        return bool(taints(marks_of(arguments), "after_apply"))


def _is_steady(argument: Shape, block: Declaration) -> bool:
    marks = argument.all_marks
    if block.for_each and any(type(mark) is Position for mark in marks):
        return False
    return not any(type(mark) is FromElement and mark.loop.owner is block for mark in marks)


def _taints_and_choices(marks: Marks) -> Marks:
    """Return the taints, and the fixed positions that chose what a data source looks up."""
    return frozenset(mark for mark in marks if type(mark) in (Taint, TakenAt))


def _is_late(name: str, member: Member) -> bool:
    if member.at_create == "unprobed":
        return member.computed and name in quirks.ALWAYS_GENERATED
    return member.at_create == "unknown"


def _described(member: Member, origin: Origin, marks: Marks, later: Taint | None) -> Shape:
    """Return the shape that the schema gives.

    `later` marks those parts that are unknown at plan time.
    """
    kind = member.nesting or member.kind
    shape = Shape(_KINDS.get(kind, kind), marks, sources=(origin,), exact=kind != "any")
    if member.members:
        fields = AttributeShapes(_fields(member.members, origin, later))
        is_object = kind in _KINDS
        shape.contents = fields if is_object else each(Shape("map", contents=fields))
    elif kind in ("list", "set", "map"):
        element = _KINDS.get(member.element_kind, member.element_kind)
        shape.contents = each(Shape(element, sources=(origin,)))
    elif origin.name.endswith(".outputs"):
        shape.contents = RemoteOutputs(origin)
    return shape


class RemoteOutputs(Contents):
    """The outputs of another state. Each is a collection of its own, and goes by its name."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._fields: dict[str, Shape] = {}

    def field(self, name: str) -> Shape:
        if name not in self._fields:
            origin = replace(self._origin, name=f"{self._origin.name}.{name}")
            self._fields[name] = Shape(
                contents=_OutputParts(origin), sources=(origin,), exact=False
            )
        return self._fields[name]

    @cached_property
    def element(self) -> Shape:
        return Shape(sources=(self._origin,), exact=False)


class _OutputParts(RemoteOutputs):
    """The entries of one such output. One that is read by name owes nothing to the others."""

    def field(self, name: str) -> Shape:
        if name not in self._fields:
            origin = replace(self._origin, steps=(*self._origin.steps, name))
            self._fields[name] = Shape(
                contents=_OutputParts(origin), sources=(origin,), exact=False
            )
        return self._fields[name]

    @cached_property
    def key(self) -> Shape:
        return Shape("string", sources=(self._origin,))


def _fields(members: Mapping[str, Member], origin: Origin, later: Taint | None) -> dict[str, Shape]:
    return {
        name: _described(
            member,
            origin,
            frozenset([later]) if later and member.at_create == "unknown" else NO_MARKS,
            None,
        )
        for name, member in members.items()
    }
