"""Follows a list of objects back to where they are written, and on to all that reads them.

An object can take one more field unnoticed only if every reader asks for its fields by name.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from pipeline.fix.source.expressions import (
    Code,
    addresses_in,
    defined,
    dynamics_in,
    may_read,
)
from pipeline.fix.strategies.key_attribute.object_lists import (
    ObjectList,
    Untraceable,
    element_type,
    fields_of,
    object_type,
)
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.written_lists import holder_named, where_written
from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Group,
    Index,
    Literal,
    Name,
    ObjectOf,
    Splat,
    SplatItem,
    TemplateFor,
    TupleOf,
    children,
    ungroup,
    walk,
)
from pipeline.terraform.configs.model import Argument, Declaration, Module, SourceFile


@dataclass(eq=False)
class Flow:
    """The way that a list's objects take through the modules.

    `holders` are the local values and variables that the objects pass through, and `carriers` the
    arguments whose value holds them. `readers` take `fields` out of them.
    """

    objects: dict[tuple[SourceFile, int], ObjectOf] = field(default_factory=dict)
    object_lists: list[ObjectList] = field(default_factory=list)
    holders: dict[Declaration, Module] = field(default_factory=dict)
    callers: list[Module] = field(default_factory=list)
    carriers: list[Argument] = field(default_factory=list)
    readers: list[Argument] = field(default_factory=list)
    fields: set[str] = field(default_factory=set)


def holders_in(module: Module, items: Expr) -> list[Declaration]:
    """Return the local values and variables whose elements the expression passes on."""
    return [holder for part in _parts(items) if (holder := holder_named(module, part))]


def flow_through(usage: ModuleUsage, module: Module, holder: Declaration) -> Flow:
    """Return the flow, which is the same from any of its holders. Raises Untraceable."""
    tracer = _Tracer(usage)
    tracer.hold(module, holder)
    if not all(object_list.has_room for object_list in tracer.flow.object_lists):
        raise Untraceable
    return tracer.flow


def _passed_on(expr: Expr) -> tuple[Expr, ...]:
    """Return the operands whose elements are the expression's own, unchanged."""
    match expr:
        case Group(inner) | Call("tolist", (inner,), False):
            return (inner,)
        case Call("concat", lists, False):
            return lists
        case Conditional(_, then, otherwise):
            return then, otherwise
        case For(_, element, collection, _, value, _, False):
            if isinstance(value := ungroup(value), Name) and value.name == element:
                return (collection,)
    return ()


def _parts(expr: Expr) -> Iterator[Expr]:
    if operands := _passed_on(expr):
        for operand in operands:
            yield from _parts(operand)
    else:
        yield expr


def _unifies(module: Module, file: SourceFile, expr: Expr) -> bool:
    """Return whether the expression converts its elements to one type.

    `concat` does so only if none of its lists is a tuple.
    """
    match expr:
        case Call("concat", lists):
            codes = (defined(module, Code(ungroup(each), file.document.text)) for each in lists)
            return not any(isinstance(code.expr, TupleOf | For) for code in codes)
    return isinstance(expr, Call | Conditional)


@dataclass(frozen=True, eq=False)
class _Place:
    module: Module
    declaration: Declaration
    name: str
    argument: Argument

    @cached_property
    def _parents(self) -> dict[int, Expr]:
        return {id(child): node for node in walk(self.argument.expr) for child in children(node)}

    def around(self, node: Expr) -> tuple[Expr, Expr | None]:
        """Return the node with its parentheses, and what it is an operand of."""
        while isinstance(parent := self._parents.get(id(node)), Group):
            node = parent
        return node, parent


def _places(module: Module, declaration: Declaration, word: str) -> Iterator[_Place]:
    return (_Place(module, declaration, *each) for each in may_read(declaration, word))


class _Tracer:
    def __init__(self, usage: ModuleUsage) -> None:
        self._usage = usage
        self._held: dict[Declaration, ObjectList] = {}
        self.flow = Flow()

    def hold(self, module: Module, holder: Declaration) -> ObjectList:
        if holder not in self._held:
            object_list = self._held[holder] = ObjectList(is_choice=True)
            self.flow.holders[holder] = module
            if (written := where_written(self._usage, module, holder)) is None:
                raise Untraceable
            self.flow.callers += written.callers
            for owner, argument in written.arguments:
                self.flow.carriers.append(argument)
                given = self._gather(owner, argument.file, argument.expr)
                object_list.parts.append(self._converted(given, holder.body.arguments.get("type")))
            self._follow_holder(module, holder)
        return self._held[holder]

    def _follow_holder(self, module: Module, holder: Declaration) -> None:
        for declaration in module.declarations:
            for place in _places(module, declaration, holder.name):
                for node in walk(place.argument.expr):
                    if holder_named(module, node) is holder:
                        self._follow_list(place, node)

    def _noted(self, object_list: ObjectList) -> ObjectList:
        self.flow.object_lists.append(object_list)
        return object_list

    def _converted(self, given: ObjectList, type_: Argument | None) -> ObjectList:
        if type_ is None or type_.text == "any":
            return given
        if isinstance(element := element_type(type_.expr), Name):
            return self._noted(ObjectList(parts=[given], is_unified=True))
        made = object_type(element)
        return ObjectList(parts=[given], typed=frozenset(fields_of(made) if made else ()))

    def _gather(self, module: Module, file: SourceFile, expr: Expr) -> ObjectList:
        if holder := holder_named(module, expr):
            return self.hold(module, holder)
        if operands := _passed_on(expr):
            parts = [self._gather(module, file, operand) for operand in operands]
            is_choice = isinstance(expr, Conditional)
            return self._noted(ObjectList([], parts, is_choice, _unifies(module, file, expr)))
        match expr:
            case Literal(None) | ObjectOf(()):
                return ObjectList()
            case TupleOf(items) if not file.is_json:
                objects = [item for item in map(ungroup, items) if isinstance(item, ObjectOf)]
                if len(objects) == len(items):
                    self.flow.objects |= {(file, made.start): made for made in objects}
                    return self._noted(ObjectList(objects))
        raise Untraceable

    def _follow_list(self, place: _Place, node: Expr) -> None:
        node, parent = place.around(node)
        if parent is None:
            self._follow_argument(place)
            return
        match parent:
            case For() | TemplateFor() if parent.collection is node:
                for part in children(parent)[1:]:
                    for name in _uses(part, parent.value_name):
                        self._follow_object(place, name)
            case Call() | Conditional() if any(each is node for each in _passed_on(parent)):
                self._gather(place.module, place.argument.file, parent)
                self._follow_list(place, parent)
            case Index(target) | Call("element", (target, _)) if target is node:
                self._follow_object(place, parent)
            case Splat(source, each) if source is node:
                self._follow_object(place, next(n for n in walk(each) if type(n) is SplatItem))
            case Call("length") | Binary("==" | "!=", _, Literal(None)):
                pass
            case _:
                raise Untraceable

    def _follow_argument(self, place: _Place) -> None:
        """Follow an argument whose whole value is the collection."""
        module, declaration, argument = place.module, place.declaration, place.argument
        iterators = {id(block.for_each): block.iterator for block in dynamics_in(declaration)}
        if argument is declaration.for_each:
            self.flow.carriers.append(argument)
            self._follow_iterator(place, "each")
        elif iterator := iterators.get(id(argument)):
            self.flow.carriers.append(argument)
            self._follow_iterator(place, iterator)
        elif declaration.kind == "local":
            self.hold(module, declaration)
        else:
            self.hold(*self._receiver(place))

    def _receiver(self, place: _Place) -> tuple[Module, Declaration]:
        """Return the variable that the argument sets."""
        is_call = place.declaration.kind == "module"
        child = self._usage.loader.child(place.module, place.declaration) if is_call else None
        if (
            isinstance(child, Module)
            and child in self._usage.group.modules
            and place.name in child.variables
        ):
            return child, child.variables[place.name]
        raise Untraceable

    def _follow_iterator(self, repeated: _Place, iterator: str) -> None:
        if f"{iterator}.value" in addresses_in(repeated.argument.expr):
            raise Untraceable
        for place in _places(repeated.module, repeated.declaration, iterator):
            for name in _uses(place.argument.expr, iterator):
                match place.around(name)[1]:
                    case GetAttr(_, "value") as value:
                        self._follow_object(place, value)
                    case GetAttr(_, "key"):
                        pass
                    case _:
                        raise Untraceable

    def _follow_object(self, place: _Place, node: Expr) -> None:
        node, parent = place.around(node)
        match parent:
            case (
                GetAttr(target, name)
                | Index(target, Literal(str(name)))
                | Call("lookup", (target, Literal(str(name)), *_))
            ) if target is node:
                self.flow.fields.add(name)
                self.flow.readers.append(place.argument)
            case For() if parent.value is node and _passed_on(parent):
                self._follow_list(place, parent)
            case None:
                # An object type takes the fields that it names, and drops the rest.
                type_ = self._receiver(place)[1].body.arguments.get("type")
                if not (made := type_ and object_type(type_.expr)):
                    raise Untraceable
                self.flow.fields.update(fields_of(made))
                self.flow.carriers.append(place.argument)
            case _:
                raise Untraceable


def _uses(expr: Expr, name: str) -> list[Name]:
    """Return the uses of a name.

    An inner loop may have taken the name. Counting its uses too can only lose the objects.
    """
    return [node for node in walk(expr) if type(node) is Name and node.name == name]
