"""How a list is put together from the objects that are written out for it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pipeline.hcl.syntax import Call, Expr, Literal, Name, ObjectOf


class Untraceable(Exception):
    """An error for objects that come from, or go to, a place that cannot change with them."""


@dataclass(eq=False)
class ObjectList:
    """A list as it is put together.

    Its own `objects`, and those of all its `parts`, or of just one if it `is_choice`. Where it
    `is_unified`, Terraform finds one type for the objects. A variable's type may state their fields
    instead, in `typed`.
    """

    objects: list[ObjectOf] = field(default_factory=list)
    parts: list[ObjectList] = field(default_factory=list)
    is_choice: bool = False
    is_unified: bool = False
    typed: frozenset[str] | None = None

    @cached_property
    def _shapes(self) -> set[frozenset[str]]:
        if self.typed is not None:
            return {self.typed}
        own = {frozenset(fields_of(made)) for made in self.objects}
        return own.union(*(part._shapes for part in self.parts))

    @property
    def has_room(self) -> bool:
        """Return whether the objects can take another field.

        Objects whose fields differ are unified as maps, which one more string would retype.
        """
        return not self.is_unified or len(self._shapes) <= 1


def are_distinct(object_lists: list[ObjectList], keys: Mapping[int, str]) -> bool:
    """Return whether no list can hold one key twice. `keys` go by object id."""
    held: dict[ObjectList, list[str]] = {}

    def keys_in(object_list: ObjectList) -> list[str]:
        if object_list not in held:
            found = [key for part in object_list.parts for key in dict.fromkeys(keys_in(part))]
            held[object_list] = found + [keys[id(made)] for made in object_list.objects]
        return held[object_list]

    lists = (keys_in(object_list) for object_list in object_lists if not object_list.is_choice)
    return all(len(set(found)) == len(found) for found in lists)


def fields_of(made: ObjectOf) -> dict[str, Expr]:
    fields = {k.value: v for k, v in made.items if type(k) is Literal and type(k.value) is str}
    if not fields or len(fields) < len(made.items):
        raise Untraceable
    return fields


def element_type(type_: Expr) -> Expr:
    """Return the type of the elements, if they can take another field.

    A set would change its order with a new field, and other maps the type of their values.
    """
    match type_:
        case Name("any"):
            return type_
        case Call("list" | "map", (element,)):
            match element:
                case Name("any") | Call("object", (ObjectOf(),)) | Call("map", (Name("string"),)):
                    return element
    raise Untraceable


def object_type(type_: Expr) -> ObjectOf | None:
    match type_:
        case Call("object", (ObjectOf() as made,)):
            return made
    return None
