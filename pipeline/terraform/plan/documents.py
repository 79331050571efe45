"""JSON documents that differ as text and yet say the same."""

from __future__ import annotations

import json
from collections.abc import Hashable

from pipeline.terraform.evaluation.symbols import ENCODING, is_pending, operands_of
from pipeline.terraform.functions.json_text import from_data
from pipeline.terraform.providers.quirks import POLICIES
from pipeline.terraform.values.model import EvalError, Map, Seq, Undecided, Value
from pipeline.terraform.values.unknowns import symbol_of


def is_same_document(old: Value, new: Value) -> bool:
    """Return whether they differ only in layout, in order, or in `"a"` for `["a"]`."""
    one, other = _content(old), _content(new)
    return one is not None and other is not None and _outline(one) == _outline(other)


def is_policy(name: str, value: Value) -> bool:
    """Return whether an argument holds an access policy, which is compared by meaning."""
    content = _content(value) if name.endswith(POLICIES.argument_suffix) else None
    if not isinstance(content, Map):
        return False
    version = content.items.get(POLICIES.version_key)
    return version in POLICIES.versions or _encoder(value) in POLICIES.rendered_by


def is_same_policy(name: str, old: Value, new: Value) -> bool:
    """Return whether an argument holds a policy that was edited but means the same."""
    is_edited = name.endswith(POLICIES.argument_suffix) and symbol_of(old) != symbol_of(new)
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
    if operands[0] in POLICIES.rendered_by:
        return _without_defaults(operands[1])
    return operands[1] if operands[0] == "jsonencode" else None


def _without_defaults(value: Value) -> Value:
    if isinstance(value, Seq):
        return Seq(tuple(map(_without_defaults, value.items)))
    if not isinstance(value, Map):
        return value
    items = {key: _without_defaults(item) for key, item in value.items.items()}
    return Map({k: v for k, v in items.items() if v not in (POLICIES.defaults.get(k), Seq(()))})


def _outline(value: Value) -> Hashable:
    if isinstance(value, Map):
        return frozenset((key, _outline(item)) for key, item in value.items.items())
    if isinstance(value, Seq):
        items = [_outline(item) for item in value.items]
        return items[0] if len(items) == 1 else (len(items), frozenset(items))
    return symbol_of(value)
