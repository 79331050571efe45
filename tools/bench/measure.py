"""What a command costs, with every process that it starts."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

_PR_SET_CHILD_SUBREAPER = 36
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class BenchError(Exception):
    """Something could not be measured."""


class Usage(NamedTuple):
    """Seconds, and the bytes resident in the largest single process."""

    cpu: float
    wall: float
    peak: int


def adopt_orphans() -> None:
    """On Linux, makes a process that outlives its parent count too, as a worker's git does."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def measure(command: Sequence[str | Path], cwd: Path, success: Collection[int] = (0,)) -> Usage:
    """Waits for every child of this process, so there must be no others."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in success:
            log.seek(0)
            said = log.read().decode(errors="replace")[-2000:]
            raise BenchError(f"{command[0]} exited with {process.returncode}:\n{said}")
    usages = [usage]
    while True:
        try:
            usages.append(os.wait4(-1, 0)[2])
        except ChildProcessError:
            break
    cpu = sum(each.ru_utime + each.ru_stime for each in usages)
    return Usage(cpu, wall, max(each.ru_maxrss for each in usages) * _RSS_UNIT)
