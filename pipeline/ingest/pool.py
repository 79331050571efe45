"""A process pool in which a worker's death costs only the job that it was on.

The standard pools give up altogether when a worker dies, cannot stop one job, and start workers
with the current folder, which may be an audited repository, on the import path.
"""

from __future__ import annotations

import gc
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Generic, TypeVar

RECURSION_LIMIT = 10_000
MEMORY_LIMIT = 1_300 * 2**20
_STACK_BYTES = 256 * 2**20
_OUT_OF_MEMORY = 86

Job = TypeVar("Job", bound=Callable[[Any], Any])
T = TypeVar("T")


@dataclass(frozen=True)
class Failure:
    """Why a job has no result: it raised, or its worker died or was stopped."""

    reason: str

    @classmethod
    def of(cls, error: Exception) -> Failure:
        return cls(f"internal error: {type(error).__name__}: {error}"[:300])


def run_jobs(
    queue: deque[Job], shared: object, workers: int, timeout: float
) -> Iterator[tuple[Job, Any]]:
    """Yield each job with the result of `job(shared)`, as they finish.

    The caller may add to the queue. With no workers the jobs run in this process, where nothing
    stops them.
    """
    if workers == 0:
        while queue:
            job = queue.popleft()
            yield job, with_deep_stack(attempt, job, shared)
        return
    crew: list[_Worker[Job]] = []
    try:
        while _assign(queue, crew, shared, workers, timeout):
            busy = [worker for worker in crew if worker.job is not None]
            patience = min(worker.deadline for worker in busy) - time.monotonic()
            ready = wait([worker.connection for worker in busy], max(0, patience))
            finished = [
                worker.collect(worker.connection in ready, timeout)
                for worker in busy
                if worker.connection in ready or worker.deadline <= time.monotonic()
            ]
            # Before yielding, so that workers are not idle while the caller stores results.
            _assign(queue, crew, shared, workers, timeout)
            yield from finished
    finally:
        for worker in crew:
            worker.stop()


def _assign(
    queue: deque[Job], crew: list[_Worker[Job]], shared: object, workers: int, timeout: float
) -> bool:
    """Hand out jobs, starting workers as needed. Returns whether any worker is busy."""
    crew[:] = [worker for worker in crew if not worker.connection.closed]
    idle = [worker for worker in crew if worker.job is None]
    new = [_Worker[Job]() for _ in range(min(workers - len(crew), len(queue) - len(idle)))]
    crew.extend(new)
    for worker in new:
        worker.send(shared)
    for worker in (idle + new)[: len(queue)]:
        worker.job, worker.deadline = queue.popleft(), time.monotonic() + timeout
        worker.send(worker.job)
    return any(worker.job is not None for worker in crew)


class _Worker(Generic[Job]):
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        search_path = [str(Path(__file__).parents[2]), *filter(None, sys.path)]
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as p; p.serve({theirs.fileno()})"],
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

    def collect(self, answered: bool, timeout: float) -> tuple[Job, Any]:
        job, self.job = self.job, None
        assert job is not None
        if not answered:
            self.stop()
            return job, Failure(f"reading it took more than {timeout:g} s")
        try:
            result, worn = self.connection.recv()
        except (EOFError, OSError):
            return job, Failure(_cause_of_death(self.stop()))
        if worn:
            self.stop()
        return job, result

    def stop(self) -> int:
        if not self.connection.closed:
            self._process.kill()
            self._process.communicate()
            self.connection.close()
        return self._process.returncode


def _cause_of_death(status: int) -> str:
    if status == _OUT_OF_MEMORY:
        return f"reading it took more than {MEMORY_LIMIT // 2**20} MiB of memory"
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return f"the process that was reading it died ({cause})"


def serve(descriptor: int) -> None:
    """Run jobs in a worker until there are no more."""
    threading.Thread(target=_watch, daemon=True).start()
    with_deep_stack(_answer, Connection(descriptor))


def _answer(connection: Connection) -> None:
    try:
        shared = connection.recv()
        while True:
            result = attempt(connection.recv(), shared)
            # Python seldom gives memory back, and the next job should not pay for this one.
            connection.send((result, _resident_bytes() > MEMORY_LIMIT / 2))
    except (EOFError, ConnectionError):
        os._exit(0)


def _watch() -> None:
    # Standard input becomes readable only by closing, which it does when the parent ends.
    while not select.select([sys.stdin], [], [], 0.2)[0]:
        if _resident_bytes() > MEMORY_LIMIT:
            os._exit(_OUT_OF_MEMORY)
    os._exit(0)


def _resident_bytes() -> int:
    try:
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0  # Not Linux.


def attempt(function: Callable[..., T], *arguments: object) -> T | Failure:
    try:
        return function(*arguments)
    except Exception as error:
        return Failure.of(error)


def with_deep_stack(function: Callable[..., T], *arguments: object) -> T:
    """Call it in a thread whose stack has room for `RECURSION_LIMIT` frames."""
    outcome: Future[T] = Future()

    def call() -> None:
        try:
            outcome.set_result(function(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    # Syntax trees are many small objects that all stay alive. At Python's own thresholds, looking
    # through them for garbage is a third of the work. At these, most evaluations are over before
    # the collector first sees them, for some 150 MB more.
    gc.set_threshold(1_000_000, 2, 1)
    usual = threading.stack_size(_STACK_BYTES)
    try:
        threading.Thread(target=call, daemon=True).start()
    finally:
        threading.stack_size(usual)
    return outcome.result()
