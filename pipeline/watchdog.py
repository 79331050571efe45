"""Limits of time and memory on work that is done in this process.

A worker process costs a second to start, a fork is unsafe once polars has started its threads, and
a resource limit would bind the whole process. So the work runs in a thread, and its caller watches.
"""

from __future__ import annotations

import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pipeline.config import Config
from pipeline.errors import UserError

RECURSION_LIMIT = 10_000
POLL_SECONDS = 0.05
_STACK_BYTES = 256 * 2**20
_STOP_ATTEMPTS = 3

T = TypeVar("T")


class PastLimit(UserError):
    """Work was stopped. The message names the limit, and the config key that raises it."""


class _Stop(SystemExit):
    """Raised inside work that must end. No `except Exception` catches it, and none prints it."""


@dataclass(frozen=True)
class WorkLimits:
    """What one piece of work may take."""

    seconds: float
    mebibytes: int

    @classmethod
    def of(cls, config: Config) -> WorkLimits:
        return cls(config.timeouts.evaluation, config.memory_limit)

    def too_slow(self, work: str) -> str:
        return f"{work} took more than {self.seconds:g} s (the time limit timeouts.evaluation)"

    def too_large(self, work: str) -> str:
        return f"{work} took more than {self.mebibytes} MiB of memory (the limit memory_limit)"


def resident_mebibytes() -> float:
    try:
        pages = int(Path("/proc/self/statm").read_text().split()[1])
    except OSError:
        return 0  # Not Linux.
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


@dataclass
class Watchdog:
    """Runs work within the limits, or raises `PastLimit`. `work` names it in the message.

    Memory counts from when the watchdog was made, so what the caller holds is not charged. The
    work may be stopped at any point: it must leave nothing half-written.
    """

    limits: WorkLimits
    work: str
    _held_before: float = field(default_factory=resident_mebibytes)
    _deadline: float = 0.0

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        self._restart_clock()
        thread, outcome = start_with_deep_stack(function, *arguments)
        try:
            while not wait([outcome], min(POLL_SECONDS, self.limits.seconds)).done:
                if resident_mebibytes() - self._held_before > self.limits.mebibytes:
                    raise PastLimit(self.limits.too_large(self.work))
                if time.monotonic() > self._deadline:
                    raise PastLimit(self.limits.too_slow(self.work))
        except PastLimit:
            _stop(thread, outcome)
            raise
        return outcome.result()

    def collect(self, steps: Iterable[T]) -> list[T]:
        """Return the items of a lazy iterable, each of which has the whole time limit."""

        def each() -> list[T]:
            items = []
            for item in steps:
                items.append(item)
                self._restart_clock()
            return items

        return self.call(each)

    def _restart_clock(self) -> None:
        self._deadline = time.monotonic() + self.limits.seconds


def watchdog(config: Config, work: str) -> Watchdog:
    return Watchdog(WorkLimits.of(config), work)


def _stop(thread: threading.Thread, outcome: Future[T]) -> None:
    """End the thread. One that is waiting in a system call is left to end when that returns."""
    import ctypes

    for _ in range(_STOP_ATTEMPTS):
        if outcome.done() or not thread.is_alive():
            break
        identity = ctypes.c_ulong(thread.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(identity, ctypes.py_object(_Stop))
        thread.join(0.5)
    gc.collect()


def start_with_deep_stack(
    function: Callable[..., T], *arguments: object
) -> tuple[threading.Thread, Future[T]]:
    """Start the call in a thread whose stack has room for `RECURSION_LIMIT` frames."""
    outcome: Future[T] = Future()

    def call() -> None:
        try:
            outcome.set_result(function(*arguments))
        except _Stop:
            pass  # Its traceback would keep all that the work had built.
        except BaseException as error:
            outcome.set_exception(error)

    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    # Syntax trees are many small objects that all stay alive. At Python's own thresholds, looking
    # through them for garbage is a third of the work. At these, most evaluations are over before
    # the collector first sees them, for some 150 MB more.
    gc.set_threshold(1_000_000, 2, 1)
    thread = threading.Thread(target=call, daemon=True)
    usual = threading.stack_size(_STACK_BYTES)
    try:
        thread.start()
    finally:
        threading.stack_size(usual)
    return thread, outcome
