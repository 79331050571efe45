"""Which instances `count` or `for_each` gives, or why that is not known or not allowed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from pipeline.hcl.syntax import Expr, TupleOf, ungroup
from pipeline.terraform.configs.addresses import EVERY, InstanceKey
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.understood import unfamiliar_settings
from pipeline.terraform.evaluation.access import Lazy, Operand, describe, force, typical_entry
from pipeline.terraform.evaluation.expressions import Scope
from pipeline.terraform.evaluation.legacy import as_number
from pipeline.terraform.evaluation.loops import DUPLICATE_KEY, as_condition
from pipeline.terraform.evaluation.meter import within_limits
from pipeline.terraform.evaluation.symbols import strict_reasons, unknown_result, unknowns_in
from pipeline.terraform.values.conversion import to_number
from pipeline.terraform.values.model import (
    NUMBER,
    Cause,
    EvalError,
    Map,
    Reason,
    Sensitive,
    Seq,
    Unknown,
    Value,
)
from pipeline.terraform.values.types import PRIMITIVES, kind_of
from pipeline.terraform.values.unknowns import derived, is_known, peel


class InvalidRepetition(StrEnum):
    """Why Terraform would refuse the repetition."""

    LIST = "list"
    NON_STRING_SET = "set of non-strings"
    DUPLICATE_KEYS = "duplicate keys"
    NEGATIVE = "negative"
    FRACTIONAL = "fractional"
    NULL = "null"
    SENSITIVE = "sensitive"
    BOTH = "both arguments"
    WRONG_TYPE = "wrong type"
    ERROR = "other error"


@dataclass(frozen=True)
class Expansion:
    """The instances that a block has. `elements` maps each instance key to `each.value`.

    Where the keys are not known, or are refused, `unknown` is set and the only key is EVERY.
    """

    elements: Mapping[InstanceKey, Operand] = field(default_factory=dict)
    unknown: Unknown | None = None
    refusal: InvalidRepetition | None = None

    @property
    def keys(self) -> list[InstanceKey] | None:
        """The keys in Terraform's order; `[None]` for a block that does not repeat."""
        return None if self.unknown else list(self.elements)

    @property
    def reasons(self) -> frozenset[Reason]:
        return self.unknown.reasons if self.unknown else frozenset()


SINGLE = Expansion({None: None})
_KEY_OF_CALL = Reason(Cause.OUTSIDE, "the instance key of a module call that waits for an apply")

Reserve = Callable[[int], None]
"""Told the number of instances before they are listed. Raises LimitReached if it is too large."""


class _Refused(Exception):
    def __init__(self, refusal: InvalidRepetition, message: str) -> None:
        super().__init__(message)
        self.refusal = refusal


class _Each(Lazy):
    """`each`, where the value is an instance that need not be evaluated in full."""

    def __init__(self, key: Value, value: Operand) -> None:
        self._parts = {"key": key, "value": value}

    def attribute(self, name: str) -> Operand:
        if name not in self._parts:
            raise EvalError(f'there is no attribute named "{name}"')
        return self._parts[name]

    def force(self) -> Value:
        return Map({name: force(part) for name, part in self._parts.items()})


def pair(key: Value, value: Operand) -> Operand:
    """Return what `each`, or the iterator of a dynamic block, stands for."""
    return _Each(key, value) if isinstance(value, Lazy) else Map({"key": key, "value": value})


def bindings(
    declaration: Declaration, expansion: Expansion, key: InstanceKey, nesting: int
) -> dict[str, Operand]:
    """Return the names that an instance's expressions can use. `nesting` is the module's depth."""
    if key is None:
        return {}
    if key is not EVERY:
        if declaration.count:
            return {"count": Map({"index": key})}
        return {"each": pair(key, expansion.elements[key])}
    assert expansion.unknown
    whole = expansion.unknown
    keys = _once_expanded(whole) if declaration.kind == "module" else whole
    position = derived("count.index", keys, nesting, type=NUMBER, not_null=True)
    names: dict[str, Operand] = {"count": Map({"index": position})} if declaration.count else {}
    if declaration.for_each:
        name, value = typical_entry(keys, -1 - nesting)
        if whole.type.kind != "set":
            # What hid the keys may or may not hide the values too.
            value = replace(value, reasons=value.reasons | whole.reasons)
        names["each"] = pair(name, value)
    return names


def _once_expanded(keys: Unknown) -> Unknown:
    """Return a call's keys as the blocks inside see them. Terraform plans none before it knows."""
    late = {reason for reason in keys.reasons if reason.cause is Cause.AFTER_APPLY}
    return replace(keys, reasons=keys.reasons - late | {_KEY_OF_CALL}) if late else keys


def expand(declaration: Declaration, scope: Scope, reserve: Reserve) -> Expansion:
    """Return the block's instance keys.

    Raises EvalError or LimitReached where the expression itself fails; see `failed`.
    """
    count, for_each = declaration.count, declaration.for_each
    if unfamiliar := next(unfamiliar_settings(declaration), None):
        # Like `enabled` before it was known, it may decide whether there are any instances.
        return failed(declaration, scope, Reason(Cause.UNSUPPORTED, str(unfamiliar)))
    try:
        if enabled := declaration.enabled:
            if count or for_each:
                message = f"{declaration.repeated_by} and enabled cannot be used together"
                raise _Refused(InvalidRepetition.BOTH, message)
            return _enabled(scope.evaluate(enabled.expr))
        if count and for_each:
            raise _Refused(InvalidRepetition.BOTH, "count and for_each cannot be used together")
        if count:
            number = peel(scope.evaluate(count.expr))
            return _count(as_number(number) if scope.context.is_legacy else number, reserve)
        return _for_each(for_each.expr, scope, declaration.kind, reserve) if for_each else SINGLE
    except _Refused as refused:
        reason = Reason(Cause.ERROR, f"{refused} ({declaration.file.path}:{declaration.line})")
        return failed(declaration, scope, reason, refused.refusal)


def failed(
    declaration: Declaration, scope: Scope, reason: Reason, refusal: InvalidRepetition | None = None
) -> Expansion:
    """Return the expansion of a block whose `count` or `for_each` has no value."""
    arguments = [declaration.count, declaration.for_each, declaration.enabled]
    arguments += [
        argument for each in unfamiliar_settings(declaration) for argument in each.arguments
    ]
    exprs = [argument.expr for argument in arguments if argument]
    return _not_known(scope.opaque(exprs, reason), refusal)


def _not_known(value: Unknown, refusal: InvalidRepetition | None = None) -> Expansion:
    errors = [reason.subject for reason in value.reasons if reason.cause is Cause.ERROR]
    if errors and not refusal:
        is_duplicate = any(subject.startswith(DUPLICATE_KEY) for subject in errors)
        refusal = InvalidRepetition.DUPLICATE_KEYS if is_duplicate else InvalidRepetition.ERROR
    return Expansion({EVERY: None}, value, refusal)


def is_conditional(declaration: Declaration) -> bool:
    """Return whether something besides `count` and `for_each` may leave it without an instance."""
    has_blocks = declaration.meta.blocks or declaration.body.blocks
    return bool(has_blocks and (declaration.enabled or any(unfamiliar_settings(declaration))))


def _enabled(value: Value) -> Expansion:
    if isinstance(value, Sensitive):
        raise _Refused(InvalidRepetition.SENSITIVE, "enabled is sensitive")
    if value is None:
        raise _Refused(InvalidRepetition.NULL, "enabled is null")
    if isinstance(condition := as_condition(value), Unknown):
        return _not_known(condition)
    return SINGLE if condition else Expansion()


def _count(value: Value, reserve: Reserve) -> Expansion:
    if isinstance(value, Unknown):
        return _not_known(value)
    if value is None:
        raise _Refused(InvalidRepetition.NULL, "count is null")
    try:
        number = to_number(value)
    except EvalError:
        raise _Refused(InvalidRepetition.WRONG_TYPE, f"count is {describe(value)}") from None
    if not isinstance(number, int):
        raise _Refused(InvalidRepetition.FRACTIONAL, "count is not a whole number")
    if number < 0:
        raise _Refused(InvalidRepetition.NEGATIVE, "count is negative")
    reserve(number)
    return Expansion(dict.fromkeys(range(number)))


def _for_each(expr: Expr, scope: Scope, block_kind: str, reserve: Reserve) -> Expansion:
    operand = scope.reach(expr)
    if isinstance(operand, Lazy) and (found := operand.entries()) and type(found[0][0]) is str:
        reserve(len(found))
        return Expansion({str(key): instance for key, instance in found})
    value = within_limits(force(operand))
    if isinstance(value, Sensitive):
        raise _Refused(InvalidRepetition.SENSITIVE, "for_each is sensitive")
    if value is None:
        raise _Refused(InvalidRepetition.NULL, "for_each is null")
    if kind_of(value) in PRIMITIVES:
        raise _Refused(InvalidRepetition.WRONG_TYPE, f"for_each is {describe(value)}")
    if isinstance(value, Seq | Map):
        reserve(len(value.items))
    if (
        block_kind == "import"
        and isinstance(value, Seq)
        and (value.kind != "set" or is_known(value))
    ):
        names = value.items if value.kind == "set" else range(len(value.items))
        return Expansion(dict(zip(map(_import_key, names), value.items, strict=True)))
    # `[]` in one branch of a conditional becomes a set if the other, which we may lack, is one.
    if value == Seq(()) and not isinstance(ungroup(expr), TupleOf):
        return Expansion()
    if kind_of(value) in ("list", "tuple") and _is_certainly_a_list(value, block_kind):
        raise _Refused(InvalidRepetition.LIST, "for_each is a list, not a map or set")
    return _keys_of(value)


def _import_key(name: Value) -> InstanceKey:
    if not isinstance(name, int | str):
        raise EvalError("the keys of an import block must be strings or numbers")
    return name


def _is_certainly_a_list(value: Value, block_kind: str) -> bool:
    if isinstance(value, Unknown):
        return block_kind != "import" and value.type.kind == "list"
    return True


def _keys_of(value: Value) -> Expansion:
    if isinstance(value, Unknown):
        if value.type.kind == "set" and (value.type.element or value.type).kind == "object":
            raise _Refused(
                InvalidRepetition.NON_STRING_SET, "for_each is a set of objects, not of strings"
            )
        return _not_known(value)
    assert isinstance(value, Seq | Map)
    if isinstance(value, Map):
        return Expansion({key: value.items[key] for key in sorted(value.items)})
    if any(item is None for item in value.items):
        raise _Refused(InvalidRepetition.NULL, "for_each is a set that holds null")
    if not all(kind_of(item) in ("string", "any") for item in value.items):
        raise _Refused(InvalidRepetition.NON_STRING_SET, "for_each is a set, but not of strings")
    if not is_known(value):
        return _not_known(unknown_result("keys", (value,), strict_reasons(unknowns_in(value))))
    return Expansion({str(item): item for item in value.items})
