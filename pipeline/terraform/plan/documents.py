"""JSON documents that differ as text and yet say the same."""

from __future__ import annotations

import json
from collections.abc import Hashable

from pipeline.terraform.evaluation.symbols import ENCODING, is_pending, operands_of
from pipeline.terraform.functions.json_text import from_data
from pipeline.terraform.values.model import EvalError, Map, Seq, Undecided, Value
from pipeline.terraform.values.unknowns import symbol_of

_RENDERED_POLICIES = ("aws_iam_policy_document.json", "aws_iam_policy_document.minified_json")
_POLICY_VERSIONS = ("2012-10-17", "2008-10-17")
_POLICY_DEFAULTS = {"effect": "Allow", "version": "2012-10-17", "sid": ""}


def is_same_document(old: Value, new: Value) -> bool:
    """Whether they differ only in layout, in order, or in `"a"` for `["a"]`."""
    one, other = _content(old), _content(new)
    return one is not None and other is not None and _outline(one) == _outline(other)


def is_policy(name: str, value: Value) -> bool:
    """Whether an argument holds an AWS access policy."""
    content = _content(value) if name.endswith("policy") else None
    if not isinstance(content, Map):
        return False
    return content.items.get("Version") in _POLICY_VERSIONS or _encoder(value) in _RENDERED_POLICIES


def is_same_policy(name: str, old: Value, new: Value) -> bool:
    """The AWS provider compares the policy arguments of its resources by meaning."""
    is_edited = name.endswith("policy") and symbol_of(old) != symbol_of(new)
    return is_edited and is_policy(name, new) and is_same_document(old, new)


def _encoder(text: Value) -> Value:
    return (operands_of(text, ENCODING) or (None,))[0]


def _content(text: Value) -> Value:
    if isinstance(text, str):
        try:
            return from_data(json.loads(text)) if text.lstrip()[:1] in ("{", "[") else None
        except (ValueError, RecursionError, EvalError, Undecided):
            return None
    if is_pending(text) or not (operands := operands_of(text, ENCODING)):
        return None
    if operands[0] in _RENDERED_POLICIES:
        return _without_defaults(operands[1])
    return operands[1] if operands[0] == "jsonencode" else None


def _without_defaults(value: Value) -> Value:
    if isinstance(value, Seq):
        return Seq(tuple(map(_without_defaults, value.items)))
    if not isinstance(value, Map):
        return value
    items = {key: _without_defaults(item) for key, item in value.items.items()}
    return Map({k: v for k, v in items.items() if v not in (_POLICY_DEFAULTS.get(k), Seq(()))})


def _outline(value: Value) -> Hashable:
    if isinstance(value, Map):
        return frozenset((key, _outline(item)) for key, item in value.items.items())
    if isinstance(value, Seq):
        items = [_outline(item) for item in value.items]
        return items[0] if len(items) == 1 else (len(items), frozenset(items))
    return symbol_of(value)
