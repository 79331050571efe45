"""What goes wrong at night: crashes, full disks, other processes."""

import resource
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest

from pipeline.warehouse import build
from pipeline.warehouse.database import connect, execute
from tests.support.cli import Audit, command
from tests.support.drift import drifting, keyed
from tests.support.git import GitRepo

AFTER_SECOND_NIGHT = [(1, "a", "repo_added"), (2, "a", "fixed"), (2, "b", "opened")]


def events(audit):
    query = "SELECT run_id, address[-1], event FROM finding_events WHERE rule = 'index-drift'"
    return sorted(audit.rows(query))


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")
    repo = GitRepo(folder / "net", {"a.tf": drifting("a")})
    audit = Audit(folder / "audit")
    audit.configure(f'sources = ["{repo.url}"]')
    audit.run()
    repo.commit({"a.tf": keyed("a"), "b.tf": drifting("b")})
    return audit.folder


@pytest.fixture
def audit(first_night, tmp_path):
    """Has run once, and its repository has changed since."""
    return Audit(shutil.copytree(first_night, tmp_path / "audit"))


def run_until_killed(audit, file, function):
    """In a process of its own, which is sent SIGKILL as soon as that function has returned."""
    prelude = f"""
import importlib, os, signal
owner = importlib.import_module({file!r})
*path, name = {function!r}.split(".")
for step in path:
    owner = getattr(owner, step)
real = getattr(owner, name)
def fatal(*arguments, **keywords):
    real(*arguments, **keywords)
    os.kill(os.getpid(), signal.SIGKILL)
setattr(owner, name, fatal)
"""
    arguments = command("run", prelude=prelude)
    killed = subprocess.run(arguments, cwd=audit.folder, capture_output=True, timeout=300)
    assert killed.returncode == -signal.SIGKILL, killed.stderr


@contextmanager
def another_process(script, *arguments):
    """Runs the script, and keeps its process alive."""
    script = f"import sys\n{script}\nprint('ready', flush=True)\nsys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, *arguments], **pipes) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield
        finally:
            process.kill()


def test_a_kill_at_any_stage_loses_nothing(audit):
    """Each run must get past the point at which the one before it was killed."""
    published = audit.warehouse.read_bytes()
    for file, function in [
        ("pipeline.sources.clone", "update_clone"),
        ("pipeline.ingest.store", "Store.save"),
        ("pipeline.ingest.store", "Store.publish"),
        ("pipeline.warehouse.history", "record"),
        ("pipeline.warehouse.publish", "_sync"),
    ]:
        run_until_killed(audit, file, function)
        assert audit.warehouse.read_bytes() == published, function
    run_until_killed(audit, "pipeline.warehouse.publish", "publish")
    assert events(audit) == AFTER_SECOND_NIGHT
    audit.run()
    assert events(audit) == AFTER_SECOND_NIGHT
    assert not (audit.data_dir / "audit.building").exists()
    assert "terraform_data.b" in (audit.reports / "findings.csv").read_text()


@contextmanager
def files_up_to(size):
    """Makes writes fail part-way, as a full disk does."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_bad_or_full_disk_loses_nothing(audit, monkeypatch):
    published = audit.warehouse.read_bytes()
    next(audit.data_dir.glob("facts/*/*/files.parquet")).write_text("not Parquet")
    assert "the facts for files cannot be loaded" in audit.call("model", status=2).stderr

    def fails():
        error = audit.run(status=2).stderr
        assert "File too large" in error
        assert "Traceback" not in error
        assert audit.warehouse.read_bytes() == published

    for size in (200, 100_000):  # Too small for the facts; for the copy of the warehouse.
        with files_up_to(size):
            fails()
    with monkeypatch.context() as patch:
        patch.setattr(build, "publish", files_up_to(100_000)(build.publish))
        fails()
    audit.run()
    assert events(audit) == AFTER_SECOND_NIGHT


def test_a_run_needs_only_the_warehouse_file_even_while_an_analyst_reads_it(audit):
    for path in set(audit.data_dir.iterdir()) - {audit.warehouse}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    reader = "import duckdb; held = duckdb.connect(sys.argv[1], read_only=True)"
    with another_process(reader, audit.warehouse):
        audit.run()
        assert events(audit) == AFTER_SECOND_NIGHT
    assert stat.S_IMODE(audit.warehouse.stat().st_mode) == 0o444


def test_publishes_while_an_analyst_writes_and_leaves_a_log(audit):
    audit.warehouse.chmod(0o644)
    writer = """import duckdb; held = duckdb.connect(sys.argv[1])
held.execute("DELETE FROM finding_events; CREATE TABLE mine AS SELECT 1").fetchall()"""
    log = audit.data_dir / "audit.duckdb.wal"
    with another_process(writer, audit.warehouse):
        assert log.exists()
        assert events(audit) == AFTER_SECOND_NIGHT[:1]
        audit.run()
        assert not log.exists()
        assert events(audit) == AFTER_SECOND_NIGHT


def test_a_second_run_is_refused(audit):
    holder = "import fcntl; held = open(sys.argv[1], 'a'); fcntl.lockf(held, fcntl.LOCK_EX)"
    with another_process(holder, audit.data_dir / "run.lock"):
        for stage in ("run", "ingest", "model"):
            assert "another tfaudit run is using" in audit.call(stage, status=2).stderr
    audit.call("ingest")


def test_a_damaged_warehouse_is_not_overwritten(audit):
    audit.warehouse.unlink()
    audit.warehouse.write_text("not a database")
    assert "move it away" in audit.run(status=2).stderr
    assert audit.warehouse.read_text() == "not a database"


def test_an_incremental_run_equals_one_from_scratch(tmp_path):
    library = """variable "names" { type = list(string) }
resource "terraform_data" "each" {
  count = length(var.names)
  input = var.names[count.index]
}
"""
    caller = 'module "m" {\n  source = "../lib"\n  names = %s\n}\n'
    files = {"lib/main.tf": library, "app/main.tf": caller % '["a", "b", "c"]'}
    edited = GitRepo(tmp_path / "edited", files | {"x/x.tf": drifting("x"), "y/y.tf": keyed("y")})
    same = GitRepo(tmp_path / "same", {"main.tf": drifting("z")})
    dropped = GitRepo(tmp_path / "dropped", {"main.tf": drifting("w")})
    nightly, fresh = Audit(tmp_path / "nightly"), Audit(tmp_path / "fresh [1]=x's")
    nightly.run(edited.url, same.url, dropped.url)
    edited.commit({"app/main.tf": caller % '["b", "c"]', "x/x.tf": None, "n/n.tf": drifting("n")})
    nightly.run(edited.url, same.url)
    fresh.run(edited.url, same.url)

    history = "run|history|finding_events|finding_versions|module_versions"
    tables = fresh.rows(
        f"SELECT name FROM (SHOW TABLES) WHERE NOT regexp_matches(name, '{history}')"
    )
    assert {("findings",), ("repetitions",), ("resources",)} <= set(tables)
    with connect(nightly.warehouse) as one, connect(fresh.warehouse) as other:
        for (table,) in tables:
            left_out = "EXCLUDE (status, first_seen)" if table == "findings" else ""
            query = f"SELECT * {left_out} FROM {table} ORDER BY ALL"
            assert execute(one, query) == execute(other, query), table
