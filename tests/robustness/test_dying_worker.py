from pipeline.ingest import pool, scheduler
from pipeline.ingest.batches import Batch
from tests.support.drift import drifting
from tests.support.git import write_files


def test_a_worker_that_dies_fixes_nothing_and_costs_only_its_unit(audit, tmp_path, monkeypatch):
    repo = write_files(tmp_path / "infra", {"doomed/main.tf": drifting("a")})
    audit.run(repo, on="2026-03-01")
    send = pool._Worker.send

    def send_or_kill(worker, message):
        if isinstance(message, Batch) and ("doomed",) in message.groups:
            worker._process.kill()
        else:
            send(worker, message)

    monkeypatch.setattr(pool._Worker, "send", send_or_kill)
    monkeypatch.setattr(scheduler, "TINY_WORK_FILES", 0)
    write_files(repo, {"doomed/main.tf": "", "spared/main.tf": drifting("b")})
    result = audit.run(repo, "--strict", "--jobs", "1", on="2026-03-02", status=3)

    assert "infra/doomed/main.tf: the process that was reading it died" in result.stderr
    assert audit.rows("SELECT module_dir, status, stale FROM findings ORDER BY 1") == [
        ("doomed", "open", True),
        ("spared", "new", False),
    ]
