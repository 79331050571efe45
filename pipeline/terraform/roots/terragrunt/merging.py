"""How Terragrunt merges an input of an included file with that of the file that includes it."""

from __future__ import annotations

from pipeline.terraform.values.model import Cause, Map, Reason, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import derived, peel

_MISMATCH = Reason(Cause.UNSUPPORTED, "a deep merge of values of different types")


def merged(included: Value, own: Value, is_deep: bool) -> Value:
    """Return the value of an input that both files set."""
    base, over = peel(included), peel(own)
    if base is None:
        return own
    if isinstance(over, Unknown):
        # An unknown input may be no input at all, so it depends on the included one too.
        return derived("merge", base, over, is_deep)
    if not is_deep or not isinstance(over, (Seq, Map)):
        return own
    if isinstance(base, Seq) and isinstance(over, Seq):
        return Seq(base.items + over.items)
    if isinstance(base, Map) and isinstance(over, Map):
        return merged_maps(base, over, is_deep)
    reason = None if isinstance(base, Unknown) else _MISMATCH
    return derived("merge", base, over, is_deep, reason=reason)


def merged_maps(included: Value, own: Value, is_deep: bool) -> Value:
    """Return two whole `inputs` merged. Either may be absent."""
    if included is None or own is None:
        return own if included is None else included
    if not (isinstance(included, Map) and isinstance(own, Map)):
        return derived("merge", included, own, is_deep, reason=_MISMATCH)
    both = {key: merged(included.items.get(key), item, is_deep) for key, item in own.items.items()}
    return Map(included.items | both)
