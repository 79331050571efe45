"""A process pool in which a worker's death costs only the job that it was on.

The standard pools give up altogether when a worker dies, cannot stop one job, and start workers
with the current folder, which may be an audited repository, on the import path.
"""

from __future__ import annotations

import logging
import os
import select
import signal
import socket
import subprocess
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Generic, NoReturn, TypeVar

from pipeline.watchdog import (
    POLL_SECONDS,
    PastLimit,
    Watchdog,
    WorkLimits,
    resident_mebibytes,
    start_with_deep_stack,
)

READING = "reading it"
_PACKAGE = str(Path(__file__).parents[1])
_OUT_OF_MEMORY = 86

Job = TypeVar("Job", bound=Callable[[Any], Any])
T = TypeVar("T")


@dataclass(frozen=True)
class Failure:
    """Why a job has no result: it raised, or its worker died or was stopped."""

    reason: str

    @classmethod
    def of(cls, error: Exception) -> Failure:
        """Return the failure for an exception, without its message, which may quote a secret."""
        if isinstance(error, MemoryError):
            return cls(f"{READING} took more memory than the system allows")
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if frame.filename.startswith(_PACKAGE)]
        where = f" at {Path(ours[-1].filename).name}:{ours[-1].lineno}" if ours else ""
        return cls(f"internal error: {type(error).__name__}{where}")


def run_jobs(
    queue: deque[Job], shared: object, workers: int, limits: WorkLimits, *, is_tiny: bool = False
) -> Iterator[tuple[Job, Any]]:
    """Yield each job with the result of `job(shared)`, as they finish.

    The caller may add to the queue. Work that `is_tiny` is done in this process until a job passes
    a limit. Workers do the rest, since only their end gives memory back for certain.
    """
    watchdog = Watchdog(limits, READING)
    while is_tiny and queue:
        job = queue.popleft()
        try:
            result = watchdog.call(attempt, job, shared)
        except PastLimit as error:
            result, is_tiny = Failure(str(error)), False
        yield job, result
    crew: list[_Worker[Job]] = []
    try:
        while _assign(queue, crew, shared, workers, limits):
            busy = [worker for worker in crew if worker.job is not None]
            patience = min(worker.deadline for worker in busy) - time.monotonic()
            ready = wait([worker.connection for worker in busy], max(0, patience))
            finished = [
                outcome
                for worker in busy
                if worker.connection in ready or worker.deadline <= time.monotonic()
                if (outcome := worker.collect(worker.connection in ready))
            ]
            # Before yielding, so that workers are not idle while the caller stores results.
            _assign(queue, crew, shared, workers, limits)
            yield from finished
    finally:
        for worker in crew:
            worker.stop()


def _assign(
    queue: deque[Job], crew: list[_Worker[Job]], shared: object, workers: int, limits: WorkLimits
) -> bool:
    """Hand out jobs, starting workers as needed. Returns whether any worker is busy."""
    crew[:] = [worker for worker in crew if not worker.connection.closed]
    idle = [worker for worker in crew if worker.job is None]
    new = [_Worker[Job](limits) for _ in range(min(workers - len(crew), len(queue) - len(idle)))]
    crew.extend(new)
    for worker in new:
        worker.send(shared)
    for worker in (idle + new)[: len(queue)]:
        worker.job, worker.deadline = queue.popleft(), time.monotonic() + limits.seconds
        worker.send(worker.job)
    return any(worker.job is not None for worker in crew)


class _Worker(Generic[Job]):
    def __init__(self, limits: WorkLimits) -> None:
        self._limits = limits
        ours, theirs = socket.socketpair()
        search_path = [str(Path(__file__).parents[2]), *filter(None, sys.path)]
        script = f"import {__name__} as p; p.serve({theirs.fileno()}, {limits.mebibytes})"
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", script],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ
                | {"PYTHONPATH": os.pathsep.join(search_path), "POLARS_MAX_THREADS": "1"},
                process_group=0,  # Ctrl-C is for the parent, which then stops the workers.
            )
        self.connection = Connection(ours.detach())
        self.job: Job | None = None
        self.deadline = 0.0

    def send(self, message: object) -> None:
        try:
            self.connection.send(message)
        except ConnectionError:
            self._process.kill()  # It is dead already, which `collect` will find.

    def collect(self, answered: bool) -> tuple[Job, Any] | None:
        """Return the job with its result, or None if the worker only had something to log."""
        job, self.job = self.job, None
        assert job is not None
        if not answered:
            self.stop()
            return job, Failure(self._limits.too_slow(READING))
        try:
            message = self.connection.recv()
        except (EOFError, OSError):
            return job, Failure(_cause_of_death(self.stop(), self._limits))
        if isinstance(message, logging.LogRecord):
            if (log := logging.getLogger(message.name)).isEnabledFor(message.levelno):
                log.handle(message)
            # It is fetching a module, and many of those may take longer than one job may.
            self.job, self.deadline = job, time.monotonic() + self._limits.seconds
            return None
        result, worn = message
        if worn:
            self.stop()
        return job, result

    def stop(self) -> int:
        if not self.connection.closed:
            self._process.kill()
            self._process.communicate()
            self.connection.close()
        return self._process.returncode


def _cause_of_death(status: int, limits: WorkLimits) -> str:
    if status == _OUT_OF_MEMORY:
        return limits.too_large(READING)
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return f"the process that was reading it died ({cause})"


def serve(descriptor: int, mebibytes: int) -> NoReturn:
    """Run jobs in a worker until there are no more, or it holds more memory than it may."""
    _, answering = start_with_deep_stack(_answer, Connection(descriptor), mebibytes)
    # Standard input becomes readable only by closing, which it does when the parent ends.
    while not select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
        if resident_mebibytes() > mebibytes:
            os._exit(_OUT_OF_MEMORY)
        if answering.done():
            answering.result()
            break
    os._exit(0)


class _ToParent(QueueHandler):
    """Sends what a worker logs to the process that shows progress."""

    def __init__(self, connection: Connection) -> None:
        logging.Handler.__init__(self)
        self._connection = connection

    def enqueue(self, record: logging.LogRecord) -> None:
        self._connection.send(record)


def _answer(connection: Connection, mebibytes: int) -> None:
    logging.getLogger("pipeline").addHandler(_ToParent(connection))
    logging.getLogger("pipeline").setLevel(logging.INFO)
    with suppress(EOFError, ConnectionError):
        shared = connection.recv()
        while True:
            result = attempt(connection.recv(), shared)
            # Python seldom gives memory back, and the next job should not pay for this one.
            connection.send((result, resident_mebibytes() > mebibytes / 2))


def attempt(function: Callable[..., T], *arguments: object) -> T | Failure:
    try:
        return function(*arguments)
    except Exception as error:
        return Failure.of(error)
