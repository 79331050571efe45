"""What tracing one value may cost.

The parts of a shape are worked out by whoever reads them first, far from any object that could
carry a meter. So the current allowance lives in a context variable.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from pipeline.terraform.lineage.marks import Taint

T = TypeVar("T")

MAX_STEPS = 200_000
MAX_STEPS_PER_GROUP = 5_000_000
FREE_STEPS = 2_000
"""What each value gets without charge to its group, so that an ordinary one is always traced."""
MAX_REFERENCE_DEPTH = 1_000

TOO_COSTLY = Taint("gap", "tracing it takes too many steps")
TOO_DEEP = Taint("gap", "its references nest too deeply")
TOO_MANY_CALLS = Taint("gap", "it passes through too many nested module calls")
LIMITS = frozenset([TOO_COSTLY, TOO_DEEP, TOO_MANY_CALLS])


class _Spent(Exception):
    """The current allowance ran out."""


class Budget:
    """The steps that one module group may take.

    A step is one part of a shape, or one mark, handled once.
    """

    def __init__(self) -> None:
        self.left = 0
        self._spent = 0
        self._depth = 0

    def attempt(self, work: Callable[[], T]) -> T | Taint:
        """Return the result, or the limit that stopped it.

        Nested attempts have their own allowance, so that a costly reader does not spoil a value
        that others read too.
        """
        if self._depth >= MAX_REFERENCE_DEPTH:
            return TOO_DEEP
        outer, token = self.left, _current.set(self)
        allowed = max(0, min(MAX_STEPS, MAX_STEPS_PER_GROUP - self._spent))
        self.left = FREE_STEPS + allowed
        self._depth += 1
        try:
            return work()
        except _Spent:
            return TOO_COSTLY
        except RecursionError:
            return TOO_DEEP
        finally:
            self._depth -= 1
            self._spent += max(0, allowed - self.left)
            self.left = outer
            _current.reset(token)


_current: ContextVar[Budget | None] = ContextVar("budget", default=None)


def spend(steps: int) -> None:
    """Charge steps to the value being traced, and stop tracing it if it has none left."""
    if budget := _current.get():
        budget.left -= steps
        if budget.left < 0:
            raise _Spent
