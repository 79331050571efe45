"""What evaluating one named value may cost, and what it noticed on the way."""

from __future__ import annotations

from collections.abc import Hashable

from pipeline.terraform.values import Map, Sensitive, Seq, Value

MAX_STEPS = 1_000_000
MAX_STEPS_PER_BLOCK = 5_000_000
MAX_STRING = 16_000_000
MAX_WEIGHT = 2_000_000
MAX_INSTANCES_PER_BLOCK = 50_000
MAX_INSTANCES = 200_000

CHARACTERS_PER_STEP = 64
_WORTH_REMEMBERING = 32

POSITION = "position"
"""In a trace: the value was computed from an element's position in a list."""


class LimitReached(Exception):
    """A budget ran out. Unlike an error, `try` and `can` do not catch it."""


class Meter:
    """`trace` collects what the value was computed from. `may_fail` is set by an operation on a
    value we lack, which Terraform, having the value, might refuse.
    """

    __slots__ = ("_weights", "may_fail", "steps_left", "trace")

    def __init__(self) -> None:
        self.steps_left = MAX_STEPS
        self.trace: set[Hashable] = set()
        self.may_fail = False
        self._weights: dict[int, tuple[Value, int]] = {}

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise LimitReached("evaluation takes too many steps")

    def admit(self, value: Value) -> Value:
        """Refuses a value that is cheap to build by sharing its parts but too large to walk."""
        if type(value) in (Seq, Map, Sensitive) and self._weight(value) > MAX_WEIGHT:
            raise LimitReached(f"a value has more than {MAX_WEIGHT:,} elements")
        return value

    def _weight(self, value: Value) -> int:
        if type(value) is str:
            return 1 + len(value) // CHARACTERS_PER_STEP
        if type(value) is Sensitive:
            return self._weight(value.value)
        if type(value) is not Seq and type(value) is not Map:
            return 1
        if seen := self._weights.get(id(value)):
            return seen[1]
        weight = 1
        for item in value.items.values() if isinstance(value, Map) else value.items:
            weight += self._weight(item)
        if weight > _WORTH_REMEMBERING:
            self._weights[id(value)] = (value, weight)
        return weight
