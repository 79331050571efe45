import os
import select
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from unittest.mock import ANY

import duckdb
import polars as pl
import pytest

from pipeline.config import Config, ConfigError
from pipeline.ingest import scheduler, store
from pipeline.ingest.scheduler import ingest_all
from pipeline.ingest.store import last_ingest
from pipeline.sources import snapshot
from pipeline.sources.git import run_git
from pipeline.sources.seal import is_sealed, seal
from tests.support.git import GitRepo, Link, write_files
from tests.support.word_extractor import WORDS

TOP = Path(__file__).parents[2]


class Audit:
    def __init__(self, folder):
        self.data, self.log = folder / "data [1]", folder / "extractions.log"

    def run(self, *sources, config=None, extractor=WORDS, **options):
        """The units that were extracted."""
        self.log.write_text("")
        config = Config.model_validate(config or {})
        ingest_all(config, list(map(str, sources)), self.data, extractor=extractor, **options)
        return sorted(line.split()[1] for line in self.log.read_text().splitlines())

    @property
    def pids(self):
        return {int(line.split()[0]) for line in self.log.read_text().splitlines()}

    def rows(self, table, *columns):
        frames = [
            pl.read_parquet(path, glob=False)
            for path in last_ingest(self.data).files.get(table, ())
        ]
        rows = [row for frame in frames for row in frame.to_dicts()]
        if columns:
            return [tuple(row.get(column) for column in columns) for row in rows]
        return [{key: value for key, value in row.items() if value is not None} for row in rows]

    def facts(self):
        return {table: self.rows(table) for table in last_ingest(self.data).files}

    def assert_same_as_fresh(self, *sources):
        incremental = self.facts()
        shutil.rmtree(self.data)
        self.run(*sources)
        assert incremental == self.facts()


@pytest.fixture
def audit(tmp_path, monkeypatch):
    audit = Audit(tmp_path)
    monkeypatch.setenv("EXTRACTION_LOG", str(audit.log))
    return audit


@pytest.fixture
def with_workers(monkeypatch):
    monkeypatch.setattr(scheduler, "TINY_WORK_FILES", 0)


def test_facts_fit_the_declared_tables(audit, tmp_path):
    files = {"main.tf": "a", "x.tfvars": "", "README": "", "CODEOWNERS": "* @example/a @example/b"}
    repo = GitRepo(tmp_path / "net", files, date="2026-03-01")
    repo.git("remote", "add", "origin", "git@github.com:example/net.git")
    sources = [{"location": str(repo), "former_names": ["old"]}, str(tmp_path / "gone")]
    audit.data = tmp_path / "data"
    audit.run(config={"sources": sources})
    database = duckdb.connect()
    database.execute((TOP / "sql/schema/sources.sql").read_text())
    for table in ("repos", "repo_former_names", "file_owners"):
        paths = list(map(str, last_ingest(audit.data).files[table]))
        database.execute(f"INSERT INTO {table} BY NAME FROM read_parquet(?)", [paths])
    url, when = "https://github.com/example/net", datetime(2026, 3, 1, 12)
    assert database.sql("FROM repos").fetchall() == [
        ("gone", None, "failed", f"{tmp_path}/gone does not exist", None, None, None, None),
        ("net", repo.head, "ok", None, when, url, "github", None),
    ]
    assert database.sql("FROM repo_former_names").fetchall() == [("net", "old")]
    assert database.sql("SELECT path, owner FROM file_owners").fetchall() == [
        (path, f"@example/{team}") for path in ("main.tf", "x.tfvars") for team in "ab"
    ]


START = {
    "a/main.tf": "read data/x.json",
    "b/main.tf": "list data",
    "c/main.tf": "exists later.txt",
    "d/link.tf": Link("../shared/one"),
    "data/x.json": "1",
    "shared/one": "one",
    "shared/two": "two",
}


@pytest.mark.parametrize("kind", ["url", "path"])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"README.md": "words"}, ""),
        ({"CODEOWNERS": "a/ @example/a"}, ""),
        ({"data/x.json": "2"}, "a"),
        ({"data/x.json": None, "data/y": ""}, "ab"),
        ({"later.txt": ""}, "c"),
        ({"shared/one": "uno"}, "d"),
        ({"d/link.tf": Link("../shared/two")}, "d"),
        ({"a/main.tf": None, "b/more.tf": "more", "e/main.tf": "new"}, "be"),
    ],
)
def test_only_groups_that_read_a_change_are_extracted_again(
    audit, tmp_path, kind, change, expected
):
    repo = GitRepo(tmp_path / "net", START)
    source = getattr(repo, kind)
    assert len(audit.run(source)) == 4
    repo.commit(change)
    assert "".join(group[-1] for group in audit.run(source)) == expected
    audit.assert_same_as_fresh(source)


def test_an_unchanged_repository_is_not_read(audit, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot, "_CLOCK_TICK_NS", 0)
    sources = GitRepo(tmp_path / "net", START).url, write_files(tmp_path / "plain", START)
    audit.run(*sources)
    before, first = audit.facts(), last_ingest(audit.data)
    assert audit.run(*sources, extractor=replace(WORDS, module_groups=None)) == []
    assert audit.facts() == before
    assert last_ingest(audit.data).ingest_id != first.ingest_id


def test_a_new_extractor_or_new_settings_extract_again(audit, tmp_path):
    one, two = (write_files(tmp_path / name, {"main.tf": "environments"}) for name in "ab")
    audit.run(one, two)
    config = {"environments": [{"repo": "b*", "name": "prod"}]}
    assert audit.run(one, two, config=config) == ["b:."]
    assert audit.rows("answers", "repo", "answer") == [("a", ""), ("b", "prod")]
    newer = replace(WORDS, digest="newer")
    assert audit.run(one, two, config=config, extractor=newer) == ["a:.", "b:."]


def test_a_caller_follows_the_library_it_reads(audit, tmp_path):
    library = GitRepo(tmp_path / "acme+terraform-aws-vpc", {"main.tf": "first"})
    library.tag("v1.0.0")
    calls = {
        "branch/main.tf": "module github.com/acme/terraform-aws-vpc?ref=main",
        "pinned/main.tf": "module github.com/acme/terraform-aws-vpc?ref=v1.0.0",
        "ranged/main.tf": "module acme/vpc/aws ~>1.0",
    }
    sources = [GitRepo(tmp_path / "live", calls).clone_bare(tmp_path / "live.git")]

    def callers():
        return [group[5:] for group in audit.run(*sources) if group.startswith("live:")]

    assert len(callers()) == 3
    sources.append(library)
    assert len(callers()) == 3
    library.commit({"README.md": ""})
    assert callers() == []
    library.commit({"main.tf": "second"})
    assert callers() == ["branch"]
    library.tag("v1.1.0")
    assert callers() == ["ranged"]
    assert audit.rows("answers", "answer")[1:] == [("second",), ("first",), ("second",)]
    audit.assert_same_as_fresh(*sources)


def test_an_unreachable_repository_costs_only_itself(audit, tmp_path):
    library = GitRepo(tmp_path / "acme/library", {"main.tf": "shared"})
    caller = GitRepo(tmp_path / "live", {"main.tf": f"module git::{library.url}"})
    audit.run(library.url, caller)
    library.path.rename(tmp_path / "away")
    events = []
    assert audit.run(library.url, caller, progress=events.append) == []
    assert audit.rows("repos", "repo", "status") == [("acme/library", "failed"), ("live", "ok")]
    assert audit.rows("answers", "repo", "answer") == [("live", "shared")]
    assert sorted((e.stage, e.repo, e.total, bool(e.error)) for e in events) == [
        ("extract", "live", 1, False),
        ("fetch", "acme/library", 2, True),
        ("fetch", "live", 2, False),
    ]
    (tmp_path / "away").rename(library.path)
    assert audit.run(library.url, caller) == []
    assert len(audit.rows("answers")) == 2


def test_a_repository_that_cannot_be_planned_costs_only_itself(audit, tmp_path):
    def groups(project):
        return WORDS.module_groups(project) if project.tree.repo == "a" else 1 / 0

    sources = [write_files(tmp_path / name, {"main.tf": "x"}) for name in "ab"]
    assert audit.run(*sources, extractor=replace(WORDS, module_groups=groups)) == ["a:."]
    fine, failed = audit.rows("repos", "error")
    assert fine == (None,)
    assert failed[0].startswith("internal error: ZeroDivisionError at refresh.py:")


def test_facts_are_those_of_exactly_these_sources(audit, tmp_path):
    one, two = (write_files(tmp_path / name, {"main.tf": name}) for name in "ab")
    audit.run(one, two)
    write_files(two, {"main.tf": "changed"})
    audit.run(two)
    assert audit.rows("answers", "answer") == [("changed",)]
    listed = {path for paths in last_ingest(audit.data).files.values() for path in paths}
    assert set(audit.data.rglob("*.parquet")) == listed


def test_damaged_facts_are_made_again(audit, tmp_path):
    source = GitRepo(tmp_path / "net", {"main.tf": "a"}).url
    audit.run(source)
    last_ingest(audit.data).files["answers"][0].write_bytes(b"")
    assert len(audit.run(source)) == 1
    assert audit.rows("answers", "answer") == [("a",)]


def test_a_full_disk_leaves_the_last_ingest(audit, tmp_path, monkeypatch):
    folder = write_files(tmp_path / "net", {"main.tf": "before"})
    audit.run(folder)
    write_files(folder, {"main.tf": "after"})

    def full(path, value):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(store, "write_json", full)
        audit.run(folder)
    assert audit.rows("answers", "answer") == [("before",)]
    audit.run(folder)
    assert audit.rows("answers", "answer") == [("after",)]


def test_a_missing_blob_is_read_once_it_arrives(audit, tmp_path):
    repo = GitRepo(tmp_path / "net", {"main.tf": "late"})
    sha = repo.git("rev-parse", "HEAD:main.tf")
    (repo.git_dir / "objects" / sha[:2] / sha[2:]).unlink()
    audit.run(repo.git_dir)
    assert audit.rows("files", "error") == [("its content is missing from the clone",)]
    stored = last_ingest(audit.data).files["files"]
    assert audit.run(repo.git_dir) == []
    assert last_ingest(audit.data).files["files"] == stored
    repo.git("hash-object", "-w", "main.tf")
    audit.run(repo.git_dir)
    assert audit.rows("answers", "answer") == [("late",)]


def test_as_of_leaves_out_what_did_not_exist(audit, tmp_path):
    old = GitRepo(tmp_path / "old", {"main.tf": "then"}, date="2026-01-10")
    old.commit({"main.tf": "now"}, date="2026-05-01")
    young = GitRepo(tmp_path / "young", {"main.tf": "x"}, date="2026-04-01")
    audit.run(old, young, as_of=date(2026, 3, 31))
    assert audit.rows("repos", "repo") == [("old",)]
    assert audit.rows("answers", "answer") == [("then",)]
    assert last_ingest(audit.data).as_of == date(2026, 3, 31)


def test_an_empty_repository_is_no_failure(audit, tmp_path):
    audit.run(GitRepo(tmp_path / "acme/new").url)
    assert audit.facts() == {
        "repos": [{"repo": "acme/new", "status": "ok"}],
        "empty_folders": [{"repo": "acme/new", "path": "."}],
    }


def test_nothing_to_audit(audit):
    with pytest.raises(ConfigError, match="nothing to audit"):
        audit.run()


def test_tiny_work_starts_no_worker_but_has_a_deep_stack(audit, tmp_path):
    audit.run(write_files(tmp_path / "net", {"main.tf": "recurse 9000"}), jobs=4)
    assert audit.pids == {os.getpid()}
    assert audit.rows("answers", "answer") == [("9000",)]


def test_many_groups_share_workers_and_files(audit, tmp_path):
    folder = write_files(tmp_path / "net", {f"u{n:03}/main.tf": f"w{n}" for n in range(320)})
    audit.run(folder, jobs=2)
    assert len(audit.pids - {os.getpid()}) == 2
    assert audit.rows("answers", "answer") == [(f"w{n}",) for n in range(320)]
    assert len(last_ingest(audit.data).files["answers"]) == 1


def test_a_bad_group_costs_only_itself_and_is_tried_again(audit, tmp_path, with_workers):
    files = {"a/main.tf": "recurse 9000", "b/x.tf": "die", "b/y.tf": "", "c/main.tf": "raise"}
    source = GitRepo(tmp_path / "acme/net", files | {"d/main.tf": "fine"}).url
    audit.run(source, jobs=1)
    died = "the process that was reading it died (Killed)"
    assert audit.rows("files", "path", "status", "error") == [
        ("a/main.tf", "parsed", None),
        ("b/x.tf", "failed", died),
        ("b/y.tf", "failed", died),
        ("c/main.tf", "failed", ANY),
        ("d/main.tf", "parsed", None),
    ]
    assert audit.rows("repos", "status") == [("ok",)]
    assert set(audit.run(source, jobs=1)) == {"acme/net:b", "acme/net:c"}


@pytest.mark.parametrize("tiny", [0, 100])
def test_a_group_that_hangs_is_stopped(audit, tmp_path, monkeypatch, tiny):
    monkeypatch.setattr(scheduler, "TINY_WORK_FILES", tiny)
    folder = write_files(tmp_path / "net", {"main.tf": "hang"})
    audit.run(folder, config={"timeouts": {"evaluation": 0.2}})
    assert audit.rows("files", "error") == [
        ("reading it took more than 0.2 s (the time limit timeouts.evaluation)",)
    ]


def test_workers_end_with_a_killed_parent(audit, tmp_path):
    folder = write_files(tmp_path / "net", {f"f{n}.tf": "hang" for n in range(101)})
    script = (
        "import sys, pathlib; from pipeline.config import Config;"
        "from pipeline.ingest.scheduler import ingest_all;"
        "from tests.support.word_extractor import WORDS;"
        "ingest_all(Config(), [sys.argv[1]], pathlib.Path(sys.argv[2]), extractor=WORDS)"
    )
    audit.log.write_text("")
    command = [sys.executable, "-c", script, folder, audit.data]
    with subprocess.Popen(command, cwd=TOP, stderr=subprocess.PIPE) as parent:
        while not audit.pids and parent.poll() is None:
            time.sleep(0.05)
        parent.kill()
        assert audit.pids - {parent.pid}
        # The worker holds the same pipe, so it closes only when both are gone.
        assert select.select([parent.stderr], [], [], 60)[0]
        assert parent.stderr.read() == b""
    assert last_ingest(audit.data) is None


def test_a_manifest_that_does_not_say_how_far_history_was_read_is_no_ingest(audit, tmp_path):
    audit.run(write_files(tmp_path / "net", {"main.tf": "a"}))
    manifest = audit.data / "facts" / "manifest.json"
    assert last_ingest(audit.data).history_since is None
    manifest.write_text(manifest.read_text().replace('"history_since":null,', ""))
    assert last_ingest(audit.data) is None


def overwrite(path, change):
    data = path.read_bytes()
    path.chmod(0o644)
    path.write_bytes(change(data))


def loose(clone, name):
    sha = run_git(clone, "rev-parse", name).decode().strip()
    return clone / "objects" / sha[:2] / sha[2:]


def pack(clone, suffix):
    run_git(clone, "repack", "-a", "-d")
    seal(clone)
    return next(clone.glob(f"objects/pack/*.{suffix}"))


DAMAGE = {
    "truncated blob": lambda c: overwrite(loose(c, "HEAD:a/main.tf"), lambda data: data[:15]),
    "garbled blob": lambda c: overwrite(loose(c, "HEAD:a/main.tf"), lambda data: data[::-1]),
    "missing blob": lambda c: loose(c, "HEAD:a/main.tf").unlink(),
    "missing folder": lambda c: loose(c, "HEAD:a").unlink(),
    "truncated pack": lambda c: overwrite(pack(c, "pack"), lambda data: data[:-30]),
    "missing index": lambda c: pack(c, "idx").unlink(),
    "empty ref": lambda c: overwrite(c / "refs/heads/main", lambda _: b""),
    "ref to nothing": lambda c: overwrite(c / "refs/tfaudit/default", lambda _: b"1" * 40),
    "detached HEAD": lambda c: overwrite(c / "HEAD", lambda _: run_git(c, "rev-parse", "HEAD")),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_clone_heals_in_the_next_run(audit, tmp_path, damage):
    repo = GitRepo(tmp_path / "net", {"a/main.tf": "first"})
    audit.run(repo.url)
    DAMAGE[damage](next(audit.data.glob("clones/*")))
    repo.commit({"a/more.tf": "second"})
    audit.run(repo.url)
    assert audit.rows("answers", "answer") == [("first",), ("second",)]


def test_damage_that_only_reading_shows_heals_and_leaves_no_facts(audit, tmp_path):
    repo = GitRepo(tmp_path / "net", {"main.tf": "x", "CODEOWNERS": "* @example/a"})
    audit.run(repo.url)
    clone = next(audit.data.glob("clones/*"))
    loose(clone, "HEAD:CODEOWNERS").unlink()
    seal(clone)
    shutil.rmtree(audit.data / "facts")
    audit.run(repo.url)
    assert audit.rows("file_owners") == []
    audit.run(repo.url)
    assert audit.rows("file_owners", "owner") == [("@example/a",)]
    assert is_sealed(clone)
