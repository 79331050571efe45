"""A resource, data source or module call in one module instance, and its instances."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from pipeline.terraform.configs.addresses import EVERY, Address, InstanceKey, Step, spell
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.access import (
    Lazy,
    Operand,
    attribute,
    force,
    position,
    with_handle,
)
from pipeline.terraform.evaluation.bodies import conform, evaluate_member, expressions_of, names_in
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.expansion import (
    SINGLE,
    Expansion,
    bindings,
    expand,
    failed,
    is_conditional,
)
from pipeline.terraform.evaluation.expressions import Scope
from pipeline.terraform.evaluation.meter import POSITION, within_limits
from pipeline.terraform.evaluation.symbols import unknown_result
from pipeline.terraform.providers.schema import Member, ResourceType
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import (
    Cause,
    EvalError,
    Map,
    Reason,
    Sensitive,
    Seq,
    Unknown,
    Value,
)
from pipeline.terraform.values.unknowns import is_sensitive, mark

if TYPE_CHECKING:
    from pipeline.terraform.evaluation.modules import ModuleInstance

MAX_MODULE_DEPTH = 48


class AttributeRead(NamedTuple):
    """In a trace, a read of an instance's attribute; with no name, of all the block's instances."""

    block: ExpandedBlock
    name: str | None


class ExpandedBlock(Lazy):
    """A block in one module instance: what `aws_subnet.a` or `module.vpc` refers to."""

    def __init__(self, parent: ModuleInstance, declaration: Declaration) -> None:
        self.parent = parent
        self.declaration = declaration
        self.evaluation = parent.evaluation
        self.repeats = bool(declaration.count or declaration.for_each)
        self._expands = self.repeats or is_conditional(declaration)
        self._instances: dict[InstanceKey, Instance] = {}
        self.expansion_cell = Cell(
            declaration, self._expand, lambda reason: failed(declaration, parent.scope, reason)
        )

    @property
    def address(self) -> Address:
        return (*self.parent.address, Step(self.declaration.address))

    @property
    def expansion(self) -> Expansion:
        return self.evaluation.cells.peek(self.expansion_cell) if self._expands else SINGLE

    def _expand(self) -> Expansion:
        reserve = partial(self.evaluation.count_instances, self)
        found = expand(self.declaration, self.parent.scope, reserve)
        return self.evaluation.attributes.expansion(self, found) if found.unknown else found

    @cached_property
    def schema(self) -> ResourceType | None:
        catalogue, declaration = self.evaluation.catalogue, self.declaration
        if declaration.kind == "data":
            return catalogue.data_source(declaration.type)
        return catalogue.resource(declaration.type) if declaration.kind == "resource" else None

    @cached_property
    def argument_names(self) -> list[str]:
        return names_in(self.declaration.body)

    @cached_property
    def target(self) -> Module | str:
        """The module that a call names, or why it cannot be followed."""
        child = self.evaluation.loader.child(self.parent.module, self.declaration)
        if any(child is caller.module for caller in self.parent.ancestry()):
            return "the module calls itself"
        if len(self.parent.address) >= MAX_MODULE_DEPTH:
            return f"modules are nested more than {MAX_MODULE_DEPTH} deep"
        if not self.evaluation.may_follow_call():
            return "there are too many module calls"
        return child

    def instance(self, key: InstanceKey) -> Instance:
        """Return the instance for a key of the expansion."""
        if key not in self._instances:
            self._instances[key] = Instance(self, key)
        return self._instances[key]

    def constant(self, name: str) -> Value:
        """Return a module call's `source` or `version` in this environment."""
        argument = self.declaration.meta.arguments.get(name)
        return self.parent.scope.attempt(argument.expr) if argument else None

    def instances(self) -> list[Instance]:
        """Return the instances.

        One stands for all, under the key EVERY, where the keys are not known.
        """
        return [self.instance(key) for key in self.expansion.elements]

    def referenced(self) -> Operand:
        """Return what a reference to the block yields: itself, its only instance, or null."""
        if self.repeats:
            return self
        if self.declaration.kind == "module" and self.declaration.enabled:
            # OpenTofu knows the instance only by its outputs, so one without any reads as null.
            child = self.target
            if isinstance(child, Module) and child.is_complete and not child.outputs:
                return None
        if unknown := self.expansion.unknown:
            return _MaybeInstance(self.instance(EVERY), unknown, None)
        return self.instance(None) if self.expansion.elements else None

    def attribute(self, name: str) -> Operand:
        if self.declaration.count and self.parent.is_legacy:
            return self._legacy_attribute(name)
        if self.declaration.count:
            raise EvalError(f"{self.declaration.address} has count, so it needs an index")
        found = self.element(name)
        assert found is not None
        return found

    def _legacy_attribute(self, name: str) -> Operand:
        """Return the number of instances for `count`, or else the attribute of the only one."""
        expansion = self.expansion
        if name == "count":
            return expansion.unknown or len(expansion.elements)
        if len(expansion.elements) != 1:
            raise EvalError(f"{self.declaration.address} has count, so it needs an index")
        return attribute(self.element(0), name, self.evaluation.meter)

    def element(self, key: Value) -> Operand | None:
        expansion = self.expansion
        if expansion.unknown:
            self.evaluation.meter.may_fail = True
            return _AnyInstance(self.instance(EVERY), expansion.unknown, key)
        if isinstance(key, Unknown):
            self.evaluation.meter.may_fail = True
            return _OneOf(self.instances(), key) if expansion.elements else None
        if self.declaration.count:
            return self.instance(position(key, len(expansion.elements)))
        if (name := to_string(key)) not in expansion.elements:
            raise EvalError(f'{self.declaration.address} has no instance "{name}"')
        return self.instance(name)

    def entries(self) -> Sequence[tuple[Value, Operand]] | None:
        found = self._entries
        self.evaluation.meter.trace |= {
            AttributeRead(self, None),
            *({POSITION} & self.expansion_cell.trace),
        }
        return found

    @cached_property
    def _entries(self) -> list[tuple[Value, Operand]] | None:
        keys = self.expansion.keys
        return None if keys is None else [(k, self.instance(k)) for k in keys if k is not EVERY]

    def splatted(self) -> Sequence[Operand] | Lazy | None:
        if not self.declaration.count:
            return [self]
        if unknown := self.expansion.unknown:
            return _AnyInstance(self.instance(EVERY), unknown, None)
        return [instance for _, instance in self.entries() or ()]

    def force(self) -> Value:
        if unknown := self.expansion.unknown:
            whole = unknown_result("all", (unknown, self.instance(EVERY).force()), unknown.reasons)
            return with_handle(whole, self)
        return self.evaluation.cells.read(self._whole)

    @cached_property
    def _whole(self) -> Cell[Value]:
        return Cell(self.declaration, self._gather, _failure)

    def _gather(self) -> Value:
        values = {str(key): force(instance) for key, instance in self.entries() or ()}
        return within_limits(Seq(tuple(values.values())) if self.declaration.count else Map(values))


def _failure(reason: Reason) -> Value:
    return unknown_result("failure", (reason.subject,), [reason])


class Instance(Lazy):
    """One instance of a block. For a module call, `child` is the module's side of it."""

    def __init__(self, block: ExpandedBlock, key: InstanceKey) -> None:
        self.block = block
        self.key = key
        self.evaluation = block.evaluation
        self.declaration = block.declaration
        self.address: Address = (*block.parent.address, Step(block.declaration.address, key))
        self._arguments: dict[str, Cell[Value]] = {}
        self._attributes: dict[str | None, Cell[Value]] = {}

    def __repr__(self) -> str:
        return self.spelling

    @cached_property
    def spelling(self) -> str:
        return spell(self.address)

    @cached_property
    def scope(self) -> Scope:
        parent = self.block.parent
        if self.key is None:
            return parent.scope
        names = bindings(self.declaration, self.block.expansion, self.key, len(parent.address))
        return parent.scope.child(names)

    @cached_property
    def child(self) -> ModuleInstance | None:
        """The module instance that a call makes.

        None for a resource, or if it cannot be followed.
        """
        if self.declaration.kind != "module" or isinstance(self.block.target, str):
            return None
        return self.block.parent.called(self.block.target, self)

    def ancestry(self) -> list[Instance]:
        """Return the module call instances around it, outermost first, then itself."""
        calls = [module.call for module in self.block.parent.ancestry() if module.call]
        return [*reversed(calls), self]

    def member(self, name: str) -> Member | None:
        return self.block.schema.members.get(name) if self.block.schema else None

    def argument_cell(self, name: str) -> Cell[Value]:
        if name not in self._arguments:
            body = self.declaration.body
            self._arguments[name] = Cell(
                self.declaration,
                lambda: conform(
                    within_limits(evaluate_member(body, name, self.scope)), self.member(name)
                ),
                lambda reason: self.scope.opaque(expressions_of(body, name), reason),
            )
        return self._arguments[name]

    def argument(self, name: str) -> Value:
        """Return the argument as configured, in the schema's type; null if it is left out."""
        if name not in self.block.argument_names:
            return None
        return self.evaluation.cells.read(self.argument_cell(name))

    def arguments(self) -> Map:
        return Map({name: self.argument(name) for name in self.block.argument_names})

    def attribute(self, name: str) -> Value:
        """Return what a reference to the attribute, or to the module's output, yields."""
        if self.child is not None:
            return self.child.output(name)
        meter = self.evaluation.meter
        meter.trace.add(AttributeRead(self.block, name))
        if self.member(name) is None and name != "id" and name not in self.block.argument_names:
            meter.may_fail = True
        if name not in self._attributes:
            attributes = self.evaluation.attributes
            compute = lambda: attributes.attribute(self, name)  # noqa: E731
            self._attributes[name] = Cell(self.declaration, compute, _failure)
        return self.evaluation.cells.peek(self._attributes[name])

    def element(self, key: Value) -> Operand | None:
        return self.attribute(key) if isinstance(key, str) else None

    def splatted(self) -> Sequence[Operand]:
        return [self]

    def force(self) -> Value:
        if None not in self._attributes:
            self._attributes[None] = Cell(self.declaration, self._gather, _failure)
        return self.evaluation.cells.read(self._attributes[None])

    def _gather(self) -> Value:
        names = self.block.argument_names
        if self.child is not None:
            outputs = Map({name: self.child.output(name) for name in self.child.module.outputs})
            if self.child.module.is_complete:
                return outputs
            return self._open(outputs, f"{self.child.module.folder} could not be read in full")
        if schema := self.block.schema:
            return Map({name: self.attribute(name) for name in (*schema.members, *names)})
        known = Map({name: self.attribute(name) for name in ("id", *names)})
        return self._open(known, f"the attributes of {self.declaration.address} are not known")

    def _open(self, known: Map, why: str) -> Unknown:
        """Return an object with more attributes than we can list."""
        whole = with_handle(unknown_result("object", (known,), [Reason(Cause.OUTSIDE, why)]), self)
        may_lack_outputs = self.declaration.kind == "module" and self.declaration.enabled
        return replace(whole, not_null=False) if may_lack_outputs else whole


class _AnyInstance(Lazy):
    """Some instance of a block whose keys are not known."""

    def __init__(self, instance: Instance, keys: Unknown, key: Value) -> None:
        self._instance = instance
        self._keys = keys
        self._key = key

    def attribute(self, name: str) -> Operand:
        return self._pick(self._instance.attribute(name))

    def force(self) -> Value:
        whole = self._pick(self._instance.force())
        return with_handle(whole, self) if isinstance(whole, Unknown) else whole

    def _pick(self, typical: Value) -> Value:
        picked = unknown_result("pick", (self._keys, self._key, typical), self._keys.reasons)
        if isinstance(typical, Unknown):
            picked = replace(picked, type=typical.type)
        return mark(picked) if isinstance(typical, Sensitive) else picked


class _MaybeInstance(_AnyInstance):
    """The instance of a block that may be disabled, and then reads as null."""

    def attribute(self, name: str) -> Operand:
        self._instance.evaluation.meter.may_fail = True
        return super().attribute(name)

    def force(self) -> Value:
        return self._pick(self._instance.force())


class _OneOf(Lazy):
    """The instance under a key that is not known."""

    def __init__(self, instances: list[Instance], key: Unknown) -> None:
        self._instances = instances
        self._key = key

    def attribute(self, name: str) -> Operand:
        values = [instance.attribute(name) for instance in self._instances]
        picked = self._pick(values)
        return mark(picked) if any(map(is_sensitive, values)) else picked

    def force(self) -> Value:
        return with_handle(self._pick([instance.force() for instance in self._instances]), self)

    def _pick(self, values: list[Value]) -> Unknown:
        self._instances[0].evaluation.meter.spend(len(values))
        keys = [str(instance.key) for instance in self._instances]
        return unknown_result("one of", (self._key, *keys, *values), self._key.reasons)
