"""What a shift changes in a block whose keys hold a position, and what stays with the key."""

from __future__ import annotations

from pipeline.analysis.identity.fallback_keys import preferred_field
from pipeline.terraform.lineage.marks import FromElement
from pipeline.terraform.lineage.repetitions import Repetition


def changes_keys(repetition: Repetition) -> bool:
    """Return whether keys hold something of the element whose position they hold.

    `"${team}-${i}"` does not, if `team` comes from an outer loop.
    """
    loops = {each.loop for each in repetition.dependences if each.role == "key"}
    return repetition.named and any(
        type(mark) is FromElement and mark.loop in loops for mark in repetition.key_marks
    )


def naming_arguments(repetition: Repetition) -> set[str]:
    """Return the arguments that read only the field which keys hold in place of a position.

    The elements that shift lack that field, so none of them takes another's value of it.
    """
    picks = [each for each in repetition.dependences if each.role == "pick" and each.argument]
    field = preferred_field(repetition)
    others = {each.argument for each in picks if (each.path or ())[:1] != (field,)}
    return {each.argument for each in picks if each.argument and each.argument not in others}
