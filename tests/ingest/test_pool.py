import os
import re
import sys
from collections import deque
from functools import partial
from operator import add, mul

import pytest

from pipeline.ingest.pool import Failure, run_jobs
from pipeline.watchdog import WorkLimits


def results(jobs, shared, is_tiny=False, mebibytes=1300):
    done = run_jobs(deque(jobs), shared, 1, WorkLimits(60, mebibytes), is_tiny=is_tiny)
    return [result for _, result in done]


def test_the_pool_outlives_its_workers():
    assert results([partial(add, 1), os._exit, partial(add, 2)], 9) == [
        10,
        Failure("the process that was reading it died (exit status 9)"),
        11,
    ]


@pytest.mark.parametrize("is_tiny", [True, False])
def test_an_exception_is_a_result_without_its_message(is_tiny):
    failure, length = results([int, len], "s3cret", is_tiny)
    assert re.fullmatch(r"internal error: ValueError at pool\.py:\d+", failure.reason)
    assert length == 6


def test_the_current_folder_is_not_imported_from(tmp_path, monkeypatch):
    (tmp_path / "socket.py").write_text("raise SystemExit(5)")
    monkeypatch.chdir(tmp_path)
    assert results([partial(mul, 2)], 4) == [8]


@pytest.mark.skipif(sys.platform != "linux", reason="memory is watched only on Linux")
@pytest.mark.parametrize("is_tiny", [True, False])
def test_a_job_past_its_memory_is_stopped_and_a_worker_does_the_next(is_tiny):
    hog = partial(exec, "held = b'x' * 2**27\nwhile True: pass", None)
    failure, pid = results(
        [hog, partial(eval, "__import__('os').getpid()", None)], None, is_tiny, 100
    )
    assert failure.reason == "reading it took more than 100 MiB of memory (the limit memory_limit)"
    assert pid != os.getpid()
