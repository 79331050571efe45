"""Function calls: expanding arguments, and what stays known of a string built from unknowns."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from pipeline.hcl.syntax import Call, Expr
from pipeline.terraform.configs.tools import OPENTOFU_FUNCTIONS, Tool
from pipeline.terraform.evaluation.access import entries, force, split_mark
from pipeline.terraform.evaluation.conditions import evaluate_can, evaluate_try
from pipeline.terraform.evaluation.identifiers import of_identifiers
from pipeline.terraform.evaluation.known_lengths import with_known_length
from pipeline.terraform.evaluation.loops import as_text
from pipeline.terraform.evaluation.meter import POSITION
from pipeline.terraform.evaluation.symbols import (
    ENCODING,
    concatenate,
    is_never_empty,
    is_pending,
    operation_symbol,
    strict_reasons,
    unknowns_in,
)
from pipeline.terraform.functions.data_files import logged_call
from pipeline.terraform.functions.registry import FUNCTIONS
from pipeline.terraform.values.conversion import convert
from pipeline.terraform.values.model import Cause, EvalError, Map, Reason, Seq, Unknown, Value
from pipeline.terraform.values.types import parse_type
from pipeline.terraform.values.unknowns import derived, is_sensitive, mark, unmark

if TYPE_CHECKING:
    from pipeline.terraform.evaluation.expressions import Scope

_ENCODERS = frozenset(
    {"jsonencode", "yamlencode", "base64encode", "base64gzip", "urlencode"}
    | {"md5", "sha1", "sha256", "sha512", "base64sha256", "base64sha512"}
)
_PLAIN_VERB = re.compile("%[sdv]")

_NEED_EVERY_ELEMENT = frozenset({"compact", "distinct"})
_NEED_EVERY_ARGUMENT = frozenset({"concat", "merge", "setunion"})
# With the words of a type, which `convert` takes.
_NOT_REGISTERED = frozenset({"try", "can", "convert", "set", "object", "tuple", "optional"})


def is_understood(function: str) -> bool:
    """Return whether tfaudit knows a function. A provider's depends on its arguments alone."""
    name = function.removeprefix("core::")
    return name in FUNCTIONS or name in _NOT_REGISTERED or name.startswith("provider::")


def evaluate_call(expr: Call, scope: Scope) -> Value:
    name = expr.name.removeprefix("core::")
    if name == "try":
        return evaluate_try(expr, scope)
    if name == "can":
        return evaluate_can(expr, scope)
    if name == "convert" and len(expr.args) == 2:
        return convert(scope.evaluate(expr.args[0]), parse_type(expr.args[1], scope.evaluate))
    if name == "length" and len(expr.args) == 1 and not expr.expand:
        operand = scope.reach(expr.args[0])
        if (size := scope.size_of(operand)) is not None:
            return size
        return _apply(name, [force(operand)], scope)
    if is_understood(name) or name in scope.context.functions:
        arguments = [scope.evaluate(argument) for argument in expr.args]
    else:
        arguments = [_unfamiliar_argument(name, argument, scope) for argument in expr.args]
    if not expr.expand:
        return _apply(name, arguments, scope)
    last, marked = split_mark(arguments.pop())
    if not isinstance(last, Seq | Unknown):
        raise EvalError("only a list, set or tuple can be expanded with ...")
    found = entries(last)
    if isinstance(found, Unknown):
        scope.meter.may_fail = True
        result: Value = derived(f"{name}...", *arguments, found)
    else:
        result = _apply(name, [*arguments, *[force(item) for _, item in found]], scope)
    return mark(result) if marked else result


def _unfamiliar_argument(function: str, expr: Expr, scope: Scope) -> Value:
    """Return the value, and never raise: like `try`, the function may not evaluate it."""
    try:
        return scope.evaluate(expr)
    except EvalError:
        return scope.opaque([expr], Reason(Cause.UNSUPPORTED, f"{function}()"))


def _apply(name: str, arguments: list[Value], scope: Scope) -> Value:
    context = scope.context
    scope.meter.spend(1)
    if name in context.functions:
        return context.functions[name](arguments)
    if name in ("index", "range"):
        scope.meter.trace.add(POSITION)
    if name in OPENTOFU_FUNCTIONS and context.tool() is not Tool.OPENTOFU:
        reason = Reason(Cause.UNSUPPORTED, f"{name}(), which only OpenTofu has")
        result: Value = derived(name, *arguments, reason=reason)
        result = mark(result) if any(map(is_sensitive, arguments)) else result
    else:
        result = logged_call(name, arguments, context)
    bare, marked = split_mark(result)
    if not isinstance(bare, Unknown):
        return result
    if name not in ("element", "lookup", "one", "coalesce") or any(
        isinstance(split_mark(argument)[0], Unknown) for argument in arguments
    ):
        scope.meter.may_fail = True
    plain = [unmark(argument) for argument in arguments]
    listed = None if scope.meter.is_probing else with_known_length(name, plain, bare)
    refined = listed or _refine(name, plain, bare)
    return mark(refined) if marked else refined


def _refine(name: str, arguments: list[Value], result: Unknown) -> Value:
    if name in _ENCODERS:
        unknowns = unknowns_in(Seq(tuple(arguments)))
        if unknowns:
            symbol = operation_symbol(ENCODING, (name, *arguments))
            return replace(result, symbol=symbol, reasons=strict_reasons(unknowns))
    if name in _NEED_EVERY_ELEMENT or name in _NEED_EVERY_ARGUMENT:
        needed = unknowns_in(arguments[0]) if name in _NEED_EVERY_ELEMENT else arguments
        if pending := [each for each in needed if isinstance(each, Unknown) and is_pending(each)]:
            result = replace(result, reasons=strict_reasons(pending))
    if (refined := of_identifiers(name, arguments, result)) is not None:
        return refined
    if name == "coalesce" and is_never_empty(arguments[0]):
        return arguments[0]
    pieces = _pieces(name, arguments)
    if pieces is None or any(piece is None or isinstance(piece, Seq | Map) for piece in pieces):
        return result
    return concatenate([as_text(piece) for piece in pieces])


def _pieces(name: str, arguments: list[Value]) -> list[Value] | None:
    """Return the call as a concatenation, where it is one."""
    match name, arguments:
        case "join", [str(separator), Seq(items, "tuple" | "list")]:
            return [piece for item in items for piece in (separator, item)][1:]
        case "format", [str(pattern), *values]:
            texts = _PLAIN_VERB.split(pattern)
            if len(texts) == len(values) + 1 and "%" not in "".join(texts):
                return [x for pair in zip(texts, [*values, ""], strict=True) for x in pair]
    return None
