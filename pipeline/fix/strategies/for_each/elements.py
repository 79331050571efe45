"""The elements that a loop runs over in each use, and the key that each has today."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import Code, parsed
from pipeline.fix.strategies.evaluating import evaluate
from pipeline.fix.strategies.for_each.loop import Loop, switched_on
from pipeline.fix.usage import ModuleUse, describe
from pipeline.hcl.syntax import For
from pipeline.terraform.configs.model import Module
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Cause, Reason, Sensitive, Seq, Value
from pipeline.terraform.values.unknowns import is_known, is_sensitive, reasons_in

_ADVICE = {
    Cause.INPUT: "Give --var or --var-file, or state the environment in tfaudit.toml",
    Cause.OUTSIDE: "Run the fix with --state or --var, or write the moved blocks by hand",
    Cause.AFTER_APPLY: "Turn the list into a map with fixed keys, and add moved blocks by hand",
}
_FROM_STATE = "Take the keys from the state, and write the moved blocks by hand"


class InstanceElements(NamedTuple):
    """A block's instance keys of today in one use, and the element that each stands for."""

    use: ModuleUse
    elements: dict[int | str, Value]


def listings(loop: Loop, uses: list[ModuleUse]) -> list[InstanceElements]:
    """Return the loop's elements in each use where it has instances."""
    found = []
    for use in uses:
        expansion = use.module.block_for(loop.declaration).expansion
        if expansion.keys == []:
            continue
        elements = elements_in(loop, use)
        if expansion.keys is not None and set(expansion.keys) != elements.keys():
            raise Declined(
                FixReason.COUNT_NOT_LENGTH,
                f"In {describe(use.environment)} it does not have one instance for each element",
                "Make the count the length of the list",
            )
        found.append(InstanceElements(use, elements))
    return found


@lru_cache(maxsize=1)  # Asked for for one use after another.
def _rows(module: Module, loop: Loop) -> Code:
    """Return code for the pairs of key and element."""
    if loop.builder is None:
        items = switched_on(module, loop).text
        return parsed(f"[for i, item in [for item in {items} : item] : [i, item]]")
    builder, made = loop.builder, loop.builder.expr
    assert isinstance(made, For) and made.key
    names = ", ".join(filter(None, [made.key_name, made.value_name]))
    test = f" if {builder.part(made.condition).text}" if made.condition else ""
    pair = f"[{builder.part(made.key).text}, {made.value_name}]"
    listed = switched_on(module, loop) if loop.keeps_every_element else loop.items
    return parsed(f"[for {names} in {listed.text} : {pair}{test}]")


def elements_in(loop: Loop, use: ModuleUse) -> dict[int | str, Value]:
    """Return the elements by today's keys, as if the gates were open. Raises Declined."""
    rows = evaluate(use, _rows(use.module.module, loop))
    if not isinstance(rows, Seq):
        raise unusable(use, "The list", rows, FixReason.UNKNOWN_COLLECTION)
    elements: dict[int | str, Value] = {}
    for row in rows.items:
        assert isinstance(row, Seq)
        key, element = row.items
        if not is_known(key) or not isinstance(key, int | str):
            raise unusable(use, "A key", key, FixReason.UNKNOWN_COLLECTION)
        elements[key if loop.declaration.count else to_string(key)] = element
    return elements


def unusable(
    use: ModuleUse, what: str, value: Value, code: FixReason = FixReason.UNKNOWN_KEY
) -> Declined:
    """Return the reason to decline for a value that is sensitive, or else unknown."""
    if isinstance(value, Sensitive) or (is_sensitive(value) and is_known(value)):
        return Declined(
            FixReason.SENSITIVE_KEY,
            f"{what} is sensitive, and keys show in every plan",
            "Keep the names in a collection that is not sensitive",
        )
    reason = min(reasons_in(value), default=Reason(Cause.ERROR, ""))
    # An evaluator's message may quote a value.
    why = "it cannot be evaluated" if reason.cause is Cause.ERROR else str(reason)
    return Declined(
        code,
        f"{what} is not known in {describe(use.environment)} ({why})",
        _ADVICE.get(reason.cause, _FROM_STATE),
        awaits_apply=reason.cause is Cause.AFTER_APPLY
        or reason.subject.endswith("the provider may know at plan time"),
    )
