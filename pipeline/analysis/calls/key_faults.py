"""The inputs of a call that give a block in a third-party module keys that Terraform refuses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pipeline.analysis.calls.call_tracing import CallTracing
from pipeline.analysis.calls.entries import CallPlace, ModuleEntry
from pipeline.analysis.calls.third_party import ThirdParty
from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import attributes_read
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.evaluation.expansion import InvalidRepetition
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.lineage.repetitions import Repetition
from pipeline.terraform.values.model import Cause
from pipeline.terraform.values.unknowns import is_sensitive, reasons_in

_UNKNOWN_TO_TERRAFORM = (Cause.AFTER_APPLY, Cause.IMPURE)


class InputFault(NamedTuple):
    """An `input` that keeps a `block` from being planned. `repetition` is as this call sees it."""

    call: CallPlace
    input: str
    block: ExpandedBlock
    repetition: Repetition


def input_faults(
    evaluation: Evaluation, tracing: CallTracing, third_party: ThirdParty
) -> Iterator[InputFault]:
    """Yield the faults in one environment. One that no input causes is not the caller's to mend."""
    for instance in evaluation.modules():
        entry = third_party.entry(instance)
        for block in instance.blocks() if entry else ():
            if entry and (names := _inputs_at_fault(block, entry)):
                repetition = tracing.repetition(tracing.context(instance), block.declaration)
                if repetition:
                    yield from (InputFault(entry.place, n, block, repetition) for n in names)


def _inputs_at_fault(block: ExpandedBlock, entry: ModuleEntry) -> list[str]:
    expansion = block.expansion
    late = {reason for reason in expansion.reasons if reason.cause in _UNKNOWN_TO_TERRAFORM}
    if not late and expansion.refusal in (None, InvalidRepetition.ERROR, InvalidRepetition.BOTH):
        return []
    values = {name: entry.value(name) for name in _inputs_read(block, entry)}
    if expansion.refusal is InvalidRepetition.SENSITIVE:
        return [name for name, value in values.items() if is_sensitive(value)]
    if expansion.refusal:
        # A switch decides only whether the value is looked at, and a null may await a caller.
        return [name for name, value in values.items() if not isinstance(value, bool | None)][:1]
    return [name for name, value in values.items() if late & reasons_in(value)]


def _inputs_read(block: ExpandedBlock, entry: ModuleEntry) -> list[str]:
    """Return the passed inputs that the block's `count` or `for_each` reads, nearest first."""
    declaration = block.declaration
    exprs = [each.expr for each in (declaration.count, declaration.for_each) if each]
    for instance in block.parent.ancestry():
        names = _variables_read(instance.module, exprs)
        if instance is entry.instance or instance.call is None:
            return [name for name in names if name in entry.inputs]
        call = instance.call.declaration
        exprs = [call.body.arguments[name].expr for name in names if name in call.body.arguments]
        exprs += [call.for_each.expr] if call.for_each else []
    return []


def _variables_read(module: Module, exprs: Iterable[Expr]) -> list[str]:
    """Return the variables that the expressions read, also through locals and other blocks."""
    seen: dict[str, None] = {}
    for expr in (pending := list(exprs)):
        for address, _ in attributes_read(expr):
            if address not in seen:
                seen[address] = None
                if passing := _passing_on(module, address):
                    pending += [argument.expr for _, argument in passing.body.all_arguments()]
    return [address.removeprefix("var.") for address in seen if address.startswith("var.")]


def _passing_on(module: Module, address: str) -> Declaration | None:
    kind, _, name = address.partition(".")
    if kind == "data":
        return module.resources.get(address)
    return {"local": module.locals, "module": module.calls}.get(kind, {}).get(name)
