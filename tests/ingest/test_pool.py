import os
import sys
from collections import deque
from functools import partial
from operator import add, mul, truediv

import pytest

from pipeline.ingest import pool
from pipeline.ingest.pool import Failure, run_jobs


def results(jobs, shared, workers=1, timeout=60):
    return [result for _, result in run_jobs(deque(jobs), shared, workers, timeout)]


def test_the_pool_outlives_its_workers():
    assert results([partial(add, 1), os._exit, partial(add, 2)], 9) == [
        10,
        Failure("the process that was reading it died (exit status 9)"),
        11,
    ]


@pytest.mark.parametrize("workers", [0, 1])
def test_an_exception_is_a_result(workers):
    failure = Failure("internal error: ZeroDivisionError: division by zero")
    assert results([partial(truediv, 1), partial(add, 1)], 0, workers) == [failure, 1]


def test_the_current_folder_is_not_imported_from(tmp_path, monkeypatch):
    (tmp_path / "socket.py").write_text("raise SystemExit(5)")
    monkeypatch.chdir(tmp_path)
    assert results([partial(mul, 2)], 4) == [8]


@pytest.mark.skipif(sys.platform != "linux", reason="memory is watched only on Linux")
def test_a_worker_past_its_memory_is_stopped():
    lower_the_limit = f"import time, {pool.__name__} as p; p.MEMORY_LIMIT = 1; time.sleep(600)"
    [failure] = results([exec], lower_the_limit)
    assert failure == Failure("reading it took more than 1300 MiB of memory")
