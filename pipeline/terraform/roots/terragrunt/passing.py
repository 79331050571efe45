"""What a variable receives when its value travels as text, in `TF_VAR_` or after `-var`."""

from __future__ import annotations

from pipeline.hcl.parser import parse_expression
from pipeline.hcl.syntax import HclError, Name, ungroup
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.functions.filesystem import CHECKOUT
from pipeline.terraform.functions.json_text import encode_json
from pipeline.terraform.values.model import (
    Cause,
    EvalError,
    Map,
    Reason,
    Sensitive,
    Seq,
    Undecided,
    Unknown,
    Value,
)
from pipeline.terraform.values.types import PRIMITIVES
from pipeline.terraform.values.unknowns import derived, is_known

_CHECKOUT_UNKNOWN = Reason(Cause.OUTSIDE, "where the repository is checked out")
_TEMPLATE = Reason(Cause.UNSUPPORTED, "an input that Terraform may read as a template")


def received(variable: Declaration | None, value: Value) -> Value:
    """Return the value as the variable receives it.

    A string travels as it is, and anything else as JSON. Terraform parses the text as HCL if the
    variable has a type other than string, number or bool.
    """
    if variable is None or value is None:
        return _plain(value, ())
    constraint = variable.body.arguments.get("type")
    keyword = ungroup(constraint.expr) if constraint else None
    if constraint is None or (isinstance(keyword, Name) and keyword.name in PRIMITIVES):
        value = _plain(value, ())
        is_kept = isinstance(value, (str, Unknown)) or (
            constraint is not None and not isinstance(value, (Seq, Map))
        )
        return value if is_kept else _encoded(value)
    # Terragrunt escapes `${` within collections, and in text only since 1.1.
    value = _plain(value, ("%{", "$${") if isinstance(value, (Seq, Map)) else ("%{", "${"))
    if isinstance(value, Unknown) and (value.type.kind == "string" or value.prefix):
        return derived("parsed", value)
    return _parsed(variable, value) if isinstance(value, str) else value


def _encoded(value: Value) -> Value:
    try:
        return encode_json(value) if is_known(value) else derived("jsonencode", value)
    except Undecided as undecided:
        return derived("jsonencode", value, reason=undecided.reason)


def _parsed(variable: Declaration, text: str) -> Value:
    try:
        return evaluate_constant(parse_expression(text))
    except (HclError, EvalError):
        reason = Reason(Cause.ERROR, f"the text given for {variable.address} is not a value")
        return derived("parsed", text, reason=reason)


def _plain(value: Value, templates: tuple[str, ...]) -> Value:
    """Return the value without marks and collection types, which JSON does not keep.

    The placeholder for the checkout's path serves to find files, and becomes unknown here.
    """
    texts = [value] if isinstance(value, str) else value.items if isinstance(value, Map) else ()
    for text in texts:
        if CHECKOUT[1:] in text:
            return derived("path", value, reason=_CHECKOUT_UNKNOWN)
        if any(marker in text for marker in templates):
            return derived("template", value, reason=_TEMPLATE)
    if isinstance(value, Seq):
        return Seq(tuple(_plain(item, templates) for item in value.items))
    if isinstance(value, Map):
        return Map({key: _plain(item, templates) for key, item in value.items.items()})
    return _plain(value.value, templates) if isinstance(value, Sensitive) else value
