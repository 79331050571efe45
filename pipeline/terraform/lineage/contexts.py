"""Traces names across a group of modules that call each other.

A module has one general context, whose variables cover every caller: its blocks are judged there.
Its outputs are traced once per call, so that one caller's arguments never reach another caller.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import unprefixed
from pipeline.terraform.configs.selections import counted_through
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.environment import Environment, Input
from pipeline.terraform.evaluation.variables import flag
from pipeline.terraform.lineage.access import iteration
from pipeline.terraform.lineage.budget import TOO_MANY_CALLS, Budget
from pipeline.terraform.lineage.delays import ordered_after, references_of
from pipeline.terraform.lineage.expressions import Tracer
from pipeline.terraform.lineage.files import TOP
from pipeline.terraform.lineage.inputs import (
    assigned_shape,
    caller_marks,
    decoded,
    example_marks,
    variable,
)
from pipeline.terraform.lineage.instances import InstanceAttributes, RemoteOutputs
from pipeline.terraform.lineage.marks import (
    NO_MARKS,
    Iteration,
    Marks,
    Obstacle,
    Origin,
    OriginKind,
    Position,
    Taint,
    taints,
)
from pipeline.terraform.lineage.reads import BlockReads
from pipeline.terraform.lineage.settings import Constant, settled
from pipeline.terraform.lineage.shapes import (
    ANYTHING,
    STRING,
    AttributeShapes,
    Contents,
    Shape,
    each,
    either,
    filtered,
    gap,
)
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.values.model import ANY, EvalError
from pipeline.terraform.values.types import parse_type

MAX_CALL_DEPTH = 12
MAX_CALL_CONTEXTS = 20_000
MAX_DELAYS = 8
_CYCLE = gap("it refers to itself")


class Lineage:
    """The shapes of a group of modules.

    `modules` must hold every caller of each of them; modules they call are added. `is_example`
    tells the folders of examples and tests, whose way of numbering says nothing of a library.
    If it `follows_states`, the outputs of another state know where they are read.
    """

    def __init__(
        self,
        loader: Loader,
        catalogue: Catalogue,
        modules: Iterable[Module],
        environments: Sequence[Environment],
        is_example: Callable[[str], bool] = lambda _: False,
        *,
        follows_states: bool = True,
    ) -> None:
        self.follows_states = follows_states
        self.loader, self.catalogue, self.is_example = loader, catalogue, is_example
        self.reads, self.budget = BlockReads(), Budget()
        self.call_contexts = 0
        self.callers: dict[Module, list[tuple[Module, Declaration]]] = defaultdict(list)
        self.inputs: dict[tuple[Module, str], dict[Hashable, Input]] = defaultdict(dict)
        remote = [environment.remote for environment in environments if environment.remote]
        self.contexts = {module: TraceContext(self, module) for module in (*modules, *remote)}
        for module in (pending := list(self.contexts)):
            for call in module.calls.values():
                if isinstance(child := loader.child(module, call), Module):
                    self.callers[child].append((module, call))
                    if child not in self.contexts:
                        self.contexts[child] = TraceContext(self, child)
                        pending.append(child)
        for environment in environments:
            module = environment.remote or loader.module(environment.module)
            for name, given in environment.variables.items():
                self.inputs[module, name][given.path, given.line] = given


class TraceContext:
    """One module's names as shapes: for all of its callers, or for one `caller`."""

    def __init__(
        self,
        lineage: Lineage,
        module: Module,
        caller: tuple[TraceContext, Declaration] | None = None,
    ) -> None:
        self.lineage, self.module, self._caller = lineage, module, caller
        self._depth: int = caller[0]._depth + 1 if caller else 0
        self._shapes: dict[Hashable, Shape] = {}
        self._loops: dict[Declaration, Iteration] = {}

    @property
    def is_general(self) -> bool:
        """Whether its variables cover every caller."""
        return self._caller is None

    def settles(self, expr: Expr) -> Constant | None:
        calls, context = [], self
        while context._caller:
            context, call = context._caller
            calls.append((context.module, call))
        return settled(expr, self.module, calls) if calls else None

    def _once(self, key: Hashable, trace: Callable[[], Shape]) -> Shape:
        if (shape := self._shapes.get(key)) is None:
            self._shapes[key] = _CYCLE
            shape = self._shapes[key] = self.bounded(trace)
        return shape

    def bounded(self, trace: Callable[[], Shape]) -> Shape:
        """Return the traced shape or, past a limit, a gap that names the limit."""
        found = self.lineage.budget.attempt(trace)
        return found if isinstance(found, Shape) else Shape(marks=frozenset([found]))

    def trace(
        self, reader: Declaration, argument: Argument, bindings: Mapping[str, Shape]
    ) -> Shape:
        is_value = reader.kind in ("local", "variable", "output")
        label = reader.address if is_value else f"{reader.address}.{argument.name}"
        observe = partial(self.lineage.reads.observe, None if self._caller else self.module, reader)
        return Tracer(self, argument.file, label, bindings, observe).trace(argument.expr)

    def argument(self, declaration: Declaration, name: str) -> Shape:
        """Return an argument of the block, as any one of its instances sees it."""
        argument = declaration.body.arguments[name]
        return self._once(
            (declaration, name),
            lambda: self.trace(declaration, argument, self.bindings(declaration)),
        )

    def repetition(self, declaration: Declaration, argument: Argument) -> Shape:
        """Return the shape of a block's `count` or `for_each`."""
        return self._once(
            (declaration, "meta", argument.name), lambda: self.trace(declaration, argument, {})
        )

    def loop(self, declaration: Declaration) -> Iteration:
        return self._loops.setdefault(declaration, Iteration(declaration))

    def bindings(self, declaration: Declaration) -> dict[str, Shape]:
        """Return `count` or `each`, for the inside of a block."""
        if declaration.for_each:
            return {"each": self._once((declaration, "meta"), partial(self._each, declaration))}
        if declaration.count:
            index = Shape("number", frozenset([Position(self.loop(declaration), "number")]))
            return {"count": Shape("map", contents=AttributeShapes({"index": index}))}
        return {}

    def _each(self, declaration: Declaration) -> Shape:
        assert declaration.for_each
        collection = self.repetition(declaration, declaration.for_each)
        if collection.kind == "any":
            collection = replace(collection, kind="map")
        # An instance exists only once its key is known, so what hid the keys is over by then.
        collection = collection.with_marks(collection.marks - taints(collection.marks))
        return iterator(collection, self.loop(declaration))

    def reference(self, names: list[str]) -> tuple[Shape, int]:
        written, names = len(names), unprefixed(names)
        root = names[0]
        used = 3 if root in ("data", "ephemeral") else 1 if root == "self" else 2
        address = ".".join(names[:used])
        shape = self._once(address, partial(self._named, root, address))
        return shape, written - len(names[used:])

    def _named(self, root: str, address: str) -> Shape:
        module, name = self.module, address.partition(".")[2]
        if root == "var" and name in module.variables:
            return self._variable(module.variables[name]).named(address)
        if root == "local" and name in module.locals:
            return self.argument(module.locals[name], "value").named(address)
        if root == "module" and name in module.calls:
            return self._instances(module.calls[name], _Outputs(self, module.calls[name]))
        if address in module.resources:
            return self._resource(module.resources[address])
        if root == "var" and module.is_complete:
            # Terragrunt and the like generate declarations that are in no repository.
            return Shape(sources=_undeclared(module, address), exact=False, trail=(address,))
        if root == "path":
            return Shape("string", text=TOP + module.folder, not_null=True)
        if root in ("terraform", "tofu", "self"):
            return ANYTHING if root == "self" else STRING
        return gap(
            f"{address} is not declared" + ("" if module.is_complete else " in a readable file")
        )

    def _resource(self, declaration: Declaration) -> Shape:
        catalogue = self.lineage.catalogue
        find = catalogue.resource if declaration.kind == "resource" else catalogue.data_source
        argument = partial(self.argument, declaration)
        delays: list[Obstacle] = []
        if declaration.kind == "data":
            delays += ordered_after(self.module, declaration)
            delays += [*references_of(self.module, declaration), *self._inherited_delays()]
        schema = find(declaration.type)
        is_state = declaration.address.startswith("data.terraform_remote_state.")
        reader = self if is_state and self.lineage.follows_states else None
        return self._instances(
            declaration,
            InstanceAttributes(self.module, declaration, schema, argument, delays, reader),
        )

    def _inherited_delays(self) -> list[Obstacle]:
        """Return the `depends_on` of the calls around this module, which all its blocks inherit."""
        found: list[Obstacle] = []
        seen = {self}
        for context in (pending := [self]):
            for caller, call in [context._caller] if context._caller else context._all_callers:
                found += ordered_after(caller.module, call)
                pending += [] if caller in seen else [caller]
                seen.add(caller)
        return found[:MAX_DELAYS]

    def _instances(self, declaration: Declaration, contents: Contents) -> Shape:
        instance = Shape("map", contents=contents, not_null=True)
        if (argument := declaration.for_each or declaration.count) is None:
            return replace(instance, not_null=False) if declaration.enabled else instance
        shape = self.repetition(declaration, argument)
        origin = replace(
            _declared_at(declaration, "block"), module=self.module, repeated_by=shape, context=self
        )
        key = STRING
        sources: tuple[Origin | Shape, ...] = (origin,)
        if declaration.for_each:
            key = STRING.marked(shape.key.marks - taints(shape.key.marks))
            # Listing keyed instances sorts them, so a position there depends on what the keys do.
            sources += (shape,) if shape.high > 1 or shape.growable else ()
        return Shape(
            "map" if declaration.for_each else "list",
            low=max(shape.low, 0),
            high=max(shape.high, 0),
            contents=each(instance, key),
            sources=sources,
            loops=shape.loops,
            growable=shape.growable,
            not_null=True,
        )

    def _variable(self, declaration: Declaration) -> Shape:
        arguments, name, type_ = declaration.body.arguments, declaration.name, ANY
        if "type" in arguments:
            with suppress(EvalError):
                type_ = parse_type(arguments["type"].expr, evaluate_constant)
        callers = [self._caller] if self._caller else self._all_callers
        values = [
            self._passed(caller, call, name)
            for caller, call in callers
            if name in call.body.arguments
        ]
        if self._caller is None:
            inputs = self.lineage.inputs[self.module, name].values()
            values += [self._assigned(declaration, given) for given in inputs]
        if "default" in arguments and not (self._caller and values):
            values.append(self.argument(declaration, "default"))
        is_called = any(not self.lineage.is_example(each.module.folder) for each, _ in callers)
        is_passed = is_called and not self.lineage.inputs.get((self.module, name))
        origin = replace(_declared_at(declaration, "input"), is_passed=is_passed)
        shape = variable(type_, assigned_shape(values), origin)
        if shape.kind == "any" and declaration.address in self._counted_through:
            shape = replace(shape, kind="list")
        return _with_sensitivity(shape, self.module, declaration)

    def _passed(self, caller: TraceContext, call: Declaration, name: str) -> Shape:
        value = caller.argument(call, name).named(input_label(call, name))
        if self._caller:
            return value
        is_example = self.lineage.is_example
        is_trial = is_example(caller.module.folder) and not is_example(self.module.folder)
        return filtered(value, example_marks if is_trial else caller_marks)

    @cached_property
    def _counted_through(self) -> set[str]:
        """The values that a `count` of the module shows to be lists, whatever their types."""
        return {name for block in self.module.declarations for name in counted_through(block)}

    @cached_property
    def _all_callers(self) -> Sequence[tuple[TraceContext, Declaration]]:
        lineage = self.lineage
        return [(lineage.contexts[module], call) for module, call in lineage.callers[self.module]]

    def _assigned(self, declaration: Declaration, given: Input) -> Shape:
        if given.argument and not given.path.endswith(".hcl"):
            return self.trace(declaration, given.argument, {})
        node = given.argument.expr if given.argument else None
        place = (self.lineage.loader.tree.repo, given.path, given.line or 1)
        return decoded(given.value, Origin("literal", declaration.address, *place, node))

    def called(self, call: Declaration) -> TraceContext | Marks:
        """Return the module as this one call of it sees it, or else the marks of its outputs."""
        child = self.lineage.loader.child(self.module, call)
        if isinstance(child, str):
            return NO_MARKS
        # Direct calls are as few as the blocks, and must not pay for what multiplied elsewhere.
        is_spent = self._depth > 0 and self.lineage.call_contexts >= MAX_CALL_CONTEXTS
        if self._depth >= MAX_CALL_DEPTH or is_spent:
            return frozenset([TOO_MANY_CALLS])
        self.lineage.call_contexts += 1
        return TraceContext(self.lineage, child, (self, call))


class _Outputs(Contents):
    """The outputs of one module call."""

    def __init__(self, caller: TraceContext, call: Declaration) -> None:
        self._caller, self._call = caller, call

    @cached_property
    def _child(self) -> TraceContext | Marks:
        return self._caller.called(self._call)

    def field(self, name: str) -> Shape:
        child, subject = self._child, f"{self._call.address}.{name}"
        if isinstance(child, TraceContext):
            output = child.module.outputs.get(name)
            if output and "value" in output.body.arguments:
                value = child.argument(output, "value")
                return _with_sensitivity(value, child.module, output).named(subject)
        given = partial(self._caller.argument, self._call) if child is NO_MARKS else None
        origin = replace(_declared_at(self._call, "outside"), name=subject, unseen_input=given)
        marks = NO_MARKS if isinstance(child, TraceContext) else child
        shape = Shape(marks=marks, sources=(origin,), exact=False)
        # A module that reads another state passes its outputs on under this name.
        return replace(shape, contents=RemoteOutputs(origin)) if name == "outputs" else shape

    @cached_property
    def element(self) -> Shape:
        child = self._child
        if isinstance(child, TraceContext):
            return either(map(self.field, child.module.outputs))
        return ANYTHING.marked(child)

    def unlisted_marks(self) -> Marks:
        return self.element.all_marks


def input_label(call: Declaration, name: str) -> str:
    """Return how a route names the argument of a call that it passes through."""
    return f"{call.address}.{name}"


def iterator(collection: Shape, loop: Iteration) -> Shape:
    """Return `each`, or the iterator of a dynamic block."""
    key, value = iteration(collection, loop)
    return Shape("map", contents=AttributeShapes({"key": key, "value": value}))


def _declared_at(declaration: Declaration, kind: OriginKind) -> Origin:
    place = (declaration.file.repo, declaration.file.path, declaration.line)
    return Origin(kind, declaration.address, *place, declaration=declaration)


def _undeclared(module: Module, address: str) -> tuple[Origin, ...]:
    """Return the origin of a variable that has no declaration: the first place that reads it."""
    mention = re.compile(re.escape(address) + r"(?![\w-])")
    for file in module.files:
        if found := mention.search(file.code):
            return (Origin("input", address, file.repo, file.path, file.line(found.start())),)
    return ()


def _with_sensitivity(shape: Shape, module: Module, declaration: Declaration) -> Shape:
    if flag(declaration, "sensitive"):
        return shape.marked([Taint("sensitive", declaration.address, module, declaration)])
    return shape
