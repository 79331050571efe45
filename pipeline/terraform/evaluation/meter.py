"""What evaluating one named value may cost, and what it noticed on the way."""

from __future__ import annotations

from collections.abc import Hashable

from pipeline.terraform.functions.limits import MAX_CHARACTERS, MAX_NESTING
from pipeline.terraform.values.conversion import MAX_VALUES
from pipeline.terraform.values.model import Map, Sensitive, Seq, Value
from pipeline.terraform.values.unknowns import summarise

MAX_STEPS = 1_000_000
MAX_STEPS_AFTER_RUNAWAY = 20_000
MAX_STEPS_PER_BLOCK = 3_000_000
MAX_INSTANCES_PER_BLOCK = 50_000
MAX_INSTANCES = 200_000

STEPS_PER_ITERATION = 5
CHARACTERS_PER_STEP = 64

POSITION = "position"
"""In a trace: the value was computed from an element's position in a list."""


class LimitReached(Exception):
    """A budget ran out. Unlike an error, `try` and `can` do not catch it."""


class Meter:
    """The steps left for the value being computed, and what was noticed on the way.

    `trace` collects what the value was computed from. `may_fail` is set by an operation on a value
    we lack, which Terraform, having the value, might refuse. `is_probing` is set within `try`
    and `can`, where no operation may be assumed to succeed.
    """

    __slots__ = ("is_probing", "may_fail", "steps_left", "trace")

    def __init__(self) -> None:
        self.steps_left = MAX_STEPS
        self.trace: set[Hashable] = set()
        self.may_fail = False
        self.is_probing = False

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise LimitReached("evaluation takes too many steps")


def within_limits(value: Value) -> Value:
    """Return the value. Raises LimitReached if it is too large to walk.

    Such a value can be cheap to build, by sharing its parts.
    """
    if type(value) in (Seq, Map, Sensitive):
        summary = summarise(value)
        if summary.size > MAX_VALUES or summary.characters > 16 * MAX_CHARACTERS:
            raise LimitReached("a value is too large")
        if summary.depth > MAX_NESTING:
            raise LimitReached(f"a value is nested more than {MAX_NESTING} deep")
    return value
