"""One instance of a module: its named values and blocks, and what names mean in it."""

from __future__ import annotations

import posixpath
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pipeline.hcl.syntax import TupleOf
from pipeline.terraform.configs.addresses import Address
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.access import Lazy, Operand, force
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.cells import Cell
from pipeline.terraform.evaluation.expressions import EvalContext, Handler, Handlers, Scope
from pipeline.terraform.evaluation.legacy import spliced
from pipeline.terraform.evaluation.meter import within_limits
from pipeline.terraform.evaluation.symbols import unknown_result
from pipeline.terraform.evaluation.variables import as_declared, flag, root_value
from pipeline.terraform.functions import call
from pipeline.terraform.functions.filesystem import absolute
from pipeline.terraform.values.model import STRING, Cause, EvalError, Reason, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import mark, unmark

if TYPE_CHECKING:
    from pipeline.terraform.evaluation.root import Evaluation


class Passed(NamedTuple):
    """A trace's record that a variable which a repeated module call passes in was read."""

    call: ExpandedBlock
    name: str


class _Namespace(Lazy):
    """`var`, `local`, `aws_subnet`: the first part of a reference, useless on its own."""

    def __init__(self, name: str, lookup: Callable[[str], Operand]) -> None:
        self._name = name
        self._lookup = lookup

    def attribute(self, name: str) -> Operand:
        return self._lookup(name)

    def element(self, key: Value) -> Operand | None:
        return self._lookup(key) if isinstance(key, str) else None

    def force(self) -> Value:
        raise EvalError(f"{self._name} is not a value")


def _splicing(handlers: dict[type, Handler]) -> Handlers:
    """Return the handlers with Terraform 0.11's lists, which are flattened after any edit."""

    def tuple_of(expr: TupleOf, scope: Scope) -> Value:
        return spliced(expr, force(handlers[TupleOf](expr, scope)))

    return ChainMap({TupleOf: tuple_of}, handlers)


class ModuleInstance:
    """One instance of a module. `call` is the instance that made it; the root module has none.

    It `is_legacy` if it is written for Terraform 0.11, and no caller needs a later one.
    """

    def __init__(self, evaluation: Evaluation, module: Module, call: Instance | None) -> None:
        self.evaluation = evaluation
        self.module = module
        self.call = call
        self.address: Address = call.address if call else ()
        root = evaluation.environment.root_module(evaluation.loader)
        self._cwd = root.folder if module.tree is root.tree else "."
        common, handlers = evaluation.common, evaluation.edits.handlers
        self.is_legacy: bool = all(
            common.suits_0_11(each.module) for each in self.ancestry()
        ) and common.interpolates(module)
        context = EvalContext(
            self._resolve,
            tree=module.tree,
            cwd=self._cwd,
            functions={"basename": self._basename} if evaluation.environment.is_terragrunt else {},
            meter=evaluation.meter,
            handlers=_splicing(handlers) if self.is_legacy else handlers,
            free_names=evaluation.free_names,
            tool=lambda: evaluation.tool,
            is_legacy=self.is_legacy,
        )
        self.scope = Scope(context, nesting=100 * len(self.address))
        self._namespaces: dict[str, _Namespace] = {}
        self._cells: dict[Declaration, Cell[Value]] = {}
        self._blocks: dict[Declaration, ExpandedBlock] = {}

    def called(self, module: Module, call: Instance) -> ModuleInstance:
        return ModuleInstance(self.evaluation, module, call)

    def ancestry(self) -> Iterator[ModuleInstance]:
        """Yield itself, then each caller up to the root."""
        module: ModuleInstance | None = self
        while module:
            yield module
            module = module.call.block.parent if module.call else None

    def block_for(self, declaration: Declaration) -> ExpandedBlock:
        if declaration not in self._blocks:
            self._blocks[declaration] = ExpandedBlock(self, declaration)
        return self._blocks[declaration]

    def block(self, address: str) -> ExpandedBlock | None:
        """Return a block by its address within the module: `aws_subnet.a`, `module.c`."""
        if address.startswith("module."):
            declaration = self.module.calls.get(address.removeprefix("module."))
        else:
            declaration = self.module.resources.get(address)
        return self.block_for(declaration) if declaration else None

    def blocks(self) -> list[ExpandedBlock]:
        """Return the resources, data sources and module calls."""
        declarations = (*self.module.resources.values(), *self.module.calls.values())
        return [self.block_for(declaration) for declaration in declarations]

    def variable(self, name: str) -> Value:
        if self.call and self.call.key is not None:
            self.evaluation.meter.trace.add(Passed(self.call.block, name))
        declaration = self.module.variables.get(name)
        if declaration is None and self.call is None:
            declaration = self.evaluation.environment.added_variable(name)
        return self._named(declaration, "var", name, self._variable)

    def variables_read(self) -> list[Declaration]:
        """Return the variables that have been asked for so far."""
        return [each for each in self.module.variables.values() if each in self._cells]

    def local(self, name: str) -> Value:
        return self._named(self.module.locals.get(name), "local", name, self._value)

    def output(self, name: str) -> Value:
        return self._named(self.module.outputs.get(name), "output", name, self._output)

    def _named(
        self,
        declaration: Declaration | None,
        kind: str,
        name: str,
        compute: Callable[[Declaration], Value],
    ) -> Value:
        if declaration is None:
            return self._undeclared(f"{kind}.{name}")
        cell = self._cells.get(declaration)
        if cell is None:
            cell = self._cells[declaration] = Cell(
                declaration,
                lambda: within_limits(compute(declaration)),
                lambda reason: self._recover(declaration, reason),
            )
        return self.evaluation.cells.read(cell)

    def _undeclared(self, address: str) -> Value:
        evaluation = self.evaluation
        if self.call is None and evaluation.environment.is_terragrunt:
            namespace, _, name = address.partition(".")
            if namespace == "var" and name in evaluation.environment.variables:
                value = evaluation.edits.of_input(evaluation.environment.variables[name])
                if not isinstance(value, Seq):
                    return value
                # Only the declaration says whether it stays a list or becomes a set.
                reason = Reason(Cause.UNSUPPORTED, f"the type of {address} is not declared")
                return unknown_result("undeclared", (value,), [reason])
            reason = Reason(Cause.UNSUPPORTED, f"{address} may be generated by Terragrunt")
        elif self.module.is_complete:
            raise EvalError(f"{address} is not declared")
        else:
            reason = Reason(Cause.UNSUPPORTED, f"{address} may be in a file that could not be read")
        evaluation.meter.may_fail = True
        return unknown_result("undeclared", (self.module.folder, address), [reason])

    def _recover(self, declaration: Declaration, reason: Reason) -> Value:
        arguments = declaration.body.arguments
        exprs = [arguments[name].expr for name in ("value", "default", "type") if name in arguments]
        result = self.scope.opaque(exprs, reason)
        if declaration.kind == "variable":
            result = unknown_result("given", (result, self._given(declaration)[0]), [reason])
        return mark(result) if flag(declaration, "sensitive") else result

    def _value(self, declaration: Declaration) -> Value:
        if "value" not in declaration.body.arguments:
            raise EvalError(f"{declaration.address} has no value")
        return self.scope.evaluate(declaration.body.arguments["value"].expr)

    def _output(self, declaration: Declaration) -> Value:
        return as_declared(declaration, self._value(declaration), self.evaluation)

    def _given(self, variable: Declaration) -> tuple[Value, bool]:
        """Return what the caller or the environment passes, and whether it passes anything."""
        if self.call:
            return self.call.argument(
                variable.name
            ), variable.name in self.call.block.argument_names
        return root_value(variable, self.evaluation)

    def _variable(self, variable: Declaration) -> Value:
        value, is_given = self._given(variable)
        default = variable.body.arguments.get("default")
        if not is_given and default is None:
            raise EvalError(f"{variable.address} is required but not passed")
        refuses_null = flag(variable, "nullable") is False
        if default and (not is_given or (value is None and refuses_null)):
            value = self.scope.evaluate(default.expr)
        elif default and refuses_null and isinstance(value, Unknown) and not value.not_null:
            fallback = self.scope.evaluate(default.expr)
            value = unknown_result("default", (value, fallback), value.reasons, value.type)
        return as_declared(variable, value, self.evaluation)

    def _resolve(self, name: str) -> Operand:
        if name not in self._namespaces:
            self._namespaces[name] = _Namespace(name, self._lookup_in(name))
        return self._namespaces[name]

    def _lookup_in(self, namespace: str) -> Callable[[str], Operand]:
        match namespace:
            case "var":
                return self.variable
            case "local":
                return self.local
            case "path" | "terraform" | "tofu":
                return lambda name: self._built_in(f"{namespace}.{name}")
            case "data" | "ephemeral":
                return lambda type_: self._resolve(f"{namespace}.{type_}")
            case "resource":
                return self._resolve
        return lambda name: self._referenced_block(f"{namespace}.{name}")

    def _referenced_block(self, address: str) -> Operand:
        block = self.block(address)
        return block.referenced() if block else self._undeclared(address)

    def _basename(self, arguments: Sequence[Value]) -> Value:
        """Return a path's last part. Terragrunt runs a copy, in a folder with a made-up name."""
        name = call("basename", list(arguments), self.scope.context)
        path, cwd = unmark(arguments[0]), absolute(self._cwd, ".")
        if isinstance(path, Unknown) and f"{cwd}/".startswith(f"{path.symbol}/"):
            reason = Reason(Cause.OUTSIDE, "the folder that Terragrunt runs Terraform in")
            return unknown_result("basename", (path,), [reason], STRING)
        return name

    def _built_in(self, name: str) -> Value:
        match name:
            case "path.module":
                return posixpath.relpath(f"/{self.module.folder}", f"/{self._cwd}")
            case "path.root":
                return "."
            case "terraform.workspace" | "tofu.workspace":
                if self.evaluation.environment.in_any_workspace:
                    return Unknown(name, frozenset([Reason(Cause.INPUT, name)]), STRING, True)
                return self.evaluation.environment.workspace
            case "path.cwd":
                return call("abspath", ["."], self.scope.context)
            case "terraform.applying" | "tofu.applying":
                return False
        raise EvalError(f"{name} is not defined")
