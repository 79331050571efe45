"""Memoised computations with their own budget, safe against cycles and long chains."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Set
from typing import Any, Generic, TypeVar

from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.meter import (
    MAX_STEPS,
    MAX_STEPS_AFTER_RUNAWAY,
    MAX_STEPS_PER_BLOCK,
    LimitReached,
    Meter,
)
from pipeline.terraform.functions.data_files import log_failure
from pipeline.terraform.values.model import Cause, EvalError, Reason

T = TypeVar("T")

_MAX_NESTING = 14
_NEW, _RUNNING, _DONE = range(3)
_NO_TRACE: Set[Hashable] = frozenset()


class Cell(Generic[T]):
    """One memoised computation. `recover` gives the result if it fails; `owner` pays its steps."""

    __slots__ = ("compute", "owner", "recover", "status", "trace", "value")
    value: T

    def __init__(
        self, owner: Declaration, compute: Callable[[], T], recover: Callable[[Reason], T]
    ) -> None:
        self.owner = owner
        self.compute = compute
        self.recover = recover
        self.status = _NEW
        self.trace = _NO_TRACE


class _TooDeep(BaseException):
    """The signal that unwinds the stack, collecting the unfinished cells, innermost first."""

    def __init__(self) -> None:
        self.cells: list[Cell[Any]] = []


class Cells:
    """The runner of one evaluation's cells.

    A chain of references can be longer than Python's stack. Past a fixed nesting the stack is
    unwound and the unfinished cells are resumed from the innermost, so length is no limit.

    An owner joins `runaways` when one of its values runs out of steps, and from then on gets fewer:
    its next instance, environment or plan would most likely spend as long on the same refusal.
    """

    def __init__(self, meter: Meter, runaways: set[Declaration]) -> None:
        self._meter = meter
        self._runaways = runaways
        self._nesting = 0
        self._spent: defaultdict[Declaration, int] = defaultdict(int)
        self._is_breaking_cycle = False

    def read(self, cell: Cell[T]) -> T:
        """Return the value. Its trace joins that of the reader."""
        value = cell.value if cell.status == _DONE else self.peek(cell)
        if cell.trace:
            self._meter.trace |= cell.trace
        return value

    def peek(self, cell: Cell[T]) -> T:
        """Return the value, leaving the reader's trace alone."""
        if cell.status == _RUNNING:
            return self._break_cycle(cell)
        if cell.status == _NEW:
            if self._nesting:
                self._run(cell)
            else:
                self._drive(cell)
        return cell.value

    def _break_cycle(self, cell: Cell[T]) -> T:
        message = f"{cell.owner.address} depends on itself"
        if self._is_breaking_cycle:
            raise EvalError(message)
        self._is_breaking_cycle = True
        try:
            return cell.recover(_located(Cause.ERROR, cell, message))
        finally:
            self._is_breaking_cycle = False

    def _drive(self, first: Cell[Any]) -> None:
        waiting = [first]
        while waiting:
            try:
                self._run(waiting.pop())
            except _TooDeep as unwound:
                waiting += reversed(unwound.cells)

    def _run(self, cell: Cell[Any]) -> None:
        meter = self._meter
        outer = meter.steps_left, meter.trace, meter.may_fail, meter.is_probing
        most = MAX_STEPS_AFTER_RUNAWAY if cell.owner in self._runaways else MAX_STEPS
        allowed = max(0, min(most, MAX_STEPS_PER_BLOCK - self._spent[cell.owner]))
        meter.steps_left, meter.trace, meter.is_probing = allowed, set(), False
        cell.status = _RUNNING
        self._nesting += 1
        try:
            if self._nesting > _MAX_NESTING:
                raise _TooDeep
            cell.value = self._attempt(cell)
            cell.trace = meter.trace or _NO_TRACE
            cell.status = _DONE
            del cell.compute, cell.recover  # Less for the garbage collector to look through.
            self._spent[cell.owner] += allowed - max(meter.steps_left, 0)
            if meter.steps_left < 0 and allowed == MAX_STEPS:
                self._runaways.add(cell.owner)
        except _TooDeep as unwound:
            unwound.cells.append(cell)
            raise
        finally:
            self._nesting -= 1
            meter.steps_left, meter.trace, meter.may_fail, meter.is_probing = outer

    def _attempt(self, cell: Cell[T]) -> T:
        try:
            return cell.compute()
        except EvalError as error:
            log_failure(error, cell.owner.file.document.text)
            reason = _located(Cause.ERROR, cell, str(error))
        except LimitReached as limit:
            reason = _located(Cause.LIMIT, cell, str(limit))
        except RecursionError:
            reason = _located(Cause.LIMIT, cell, "an expression or value is nested too deeply")
        return cell.recover(reason)


def _located(cause: Cause, cell: Cell[Any], message: str) -> Reason:
    return Reason(cause, f"{message} ({cell.owner.file.path}:{cell.owner.line})")
