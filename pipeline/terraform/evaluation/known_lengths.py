"""Functions whose result has a known length, although tfaudit lacks an argument."""

from __future__ import annotations

from collections.abc import Sequence

from pipeline.terraform.functions.lists import MAX_RANGE
from pipeline.terraform.values.model import ANY, STRING, Cause, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import derived

_KNOWN_TO_TERRAFORM = (Cause.INPUT, Cause.OUTSIDE, Cause.UNSUPPORTED)


def with_known_length(name: str, arguments: Sequence[Value], result: Unknown) -> Seq | None:
    """Return the unknown result as a list of unknown elements, if its length is certain.

    That is so only if Terraform has the arguments: of a value that is known after apply, it does
    not work out the length either.
    """
    if any(reason.cause not in _KNOWN_TO_TERRAFORM for reason in result.reasons):
        return None
    match name, arguments:
        case "slice", [Unknown() as whole, int(start), int(end)] if 0 <= start <= end <= MAX_RANGE:
            if whole.type.kind in ("list", "any"):
                element = whole.type.element or ANY
                items = [derived("index", whole, at, type=element) for at in range(start, end)]
                return Seq(tuple(items), "list" if whole.type.kind == "list" else "tuple", element)
        case "cidrsubnets", [_, *extensions]:
            # Each range depends only on those before it, so one more at the end changes none.
            heads = [arguments[: at + 2] for at in range(min(len(extensions), MAX_RANGE))]
            if len(heads) == len(extensions):
                return _strings([derived(name, *h, type=STRING, not_null=True) for h in heads])
        case "formatlist", [Unknown(), *values]:
            lengths = {len(each.items) for each in values if isinstance(each, Seq)}
            if len(lengths) == 1 and not any(map(_is_open, values)):
                rows = range(lengths.pop())
                return _strings([derived("index", result, at, type=STRING) for at in rows])
    return None


def _is_open(value: Value) -> bool:
    return isinstance(value, Unknown) or (isinstance(value, Seq) and value.kind == "set")


def _strings(items: Sequence[Value]) -> Seq:
    return Seq(tuple(items), "list", STRING)
