"""The limits where no worker starts. The work is made endless, so no test depends on speed."""

import sys
import threading

import pytest

from pipeline.analysis import affected_roots
from pipeline.fix import driver
from pipeline.ingest import extract
from tests.support.drift import drifting
from tests.support.git import write_files

LIMITS = [
    ("timeouts.evaluation = 0.1", "took more than 0.1 s (the time limit timeouts.evaluation)"),
    pytest.param(
        "memory_limit = 20",
        "took more than 20 MiB of memory (the limit memory_limit)",
        marks=pytest.mark.skipif(sys.platform != "linux", reason="watched only on Linux"),
    ),
]


@pytest.fixture
def endless():
    threads = []

    def work(*_, **__):
        threads.append(threading.current_thread())
        held = b"x" * 2**26
        while held:
            pass

    yield work
    for thread in threads:
        thread.join(60)
        assert not thread.is_alive()


@pytest.mark.parametrize(("setting", "reason"), LIMITS)
def test_a_small_run_and_its_retry(audit, tmp_path, monkeypatch, endless, setting, reason):
    repo = write_files(tmp_path / "net", {"main.tf": drifting("a")})
    audit.run(repo)
    audit.configure(setting)
    write_files(repo, {"main.tf": ""})
    monkeypatch.setattr(extract, "trace_group", endless)
    for _ in range(2):
        assert f"net/main.tf: reading it {reason}" in audit.run(repo, "--strict", status=3).stderr
        assert audit.rows("SELECT stale FROM findings") == [(True,)]


@pytest.mark.parametrize(("setting", "reason"), LIMITS)
def test_diff_and_fix(audit, tmp_path, monkeypatch, endless, setting, reason):
    repo = write_files(tmp_path / "net", {"main.tf": drifting("a")})
    audit.configure(setting)
    monkeypatch.setattr(affected_roots, "diff_projects", endless)
    monkeypatch.setattr(driver, "propose", endless)
    for command in (["diff", repo, repo], ["fix", repo, "--write"]):
        result = audit.call(*command, status=2)
        assert (result.stdout, result.stderr.count("\n")) == ("", 1)
        assert reason in result.stderr
    assert (repo / "main.tf").read_text() == drifting("a")
