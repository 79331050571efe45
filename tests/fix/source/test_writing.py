import json
import os
import signal
import subprocess

import pytest

from pipeline.errors import UserError
from pipeline.fix.source.patches import FileChange
from pipeline.fix.source.writing import JOURNAL, write
from tests.support.cli import command, tfaudit
from tests.support.fixes import TEAM, block
from tests.support.git import write_files

CHANGES = [FileChange("a b.tf", b"one\r\n", b"new\xe9\r\n"), FileChange("c.tf", b"x", b"y")]
CALLED = {
    "a/main.tf": TEAM,
    "prod/main.tf": block('module "m"', 'source = "../a"', 'names = ["a", "b"]'),
}
SCRIPTED = {"main.tf": TEAM, "a.tfvars": 'names = ["a"]', "b.tfvars": 'names = ["b"]'}
SIGNALLED = """
import os
real, calls = os.replace, []
def replace(source, target):
    calls.append(target) if "tfaudit-draft" in str(source) else None
    if len(calls) == {at}:
        os.kill(os.getpid(), {number})
    real(source, target)
os.replace = replace
"""


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path, {change.path: change.old for change in CHANGES})


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def stopped(folder, number, at):
    prelude = SIGNALLED.format(at=at, number=int(number))
    return subprocess.run(
        command("fix", folder, "--write", prelude=prelude), check=False
    ).returncode


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("whole"), CALLED)
    assert "1 of 1 fixed" in tfaudit("fix", folder, "--write").stderr
    return contents(folder)


def test_writing_keeps_the_mode(folder):
    (folder / "a b.tf").chmod(0o640)
    write(folder, CHANGES)
    assert contents(folder) == {change.path: change.new for change in CHANGES}
    assert (folder / "a b.tf").stat().st_mode & 0o777 == 0o640


def test_a_failure_half_way_restores_every_file(folder, monkeypatch):
    before, replace, calls = contents(folder), os.replace, []

    def second_fails(source, target):
        calls.append(target)
        if len(calls) == 3:
            raise OSError("disk full")
        replace(source, target)

    monkeypatch.setattr(os, "replace", second_fails)
    with pytest.raises(OSError, match="disk full"):
        write(folder, CHANGES)
    assert contents(folder) == before


def test_a_file_that_changed_meanwhile_stops_everything(folder):
    (folder / CHANGES[1].path).write_text("edited")
    before = contents(folder)
    with pytest.raises(UserError, match="changed while"):
        write(folder, CHANGES)
    assert contents(folder) == before


def test_sigterm_waits_for_the_last_file(tmp_path, whole):
    assert stopped(write_files(tmp_path, CALLED), signal.SIGTERM, at=2) != 0
    assert contents(tmp_path) == whole


@pytest.mark.parametrize("at", [1, 3])
def test_the_next_run_finishes_one_that_was_killed(tmp_path, whole, at):
    assert stopped(write_files(tmp_path, CALLED), signal.SIGKILL, at) == -signal.SIGKILL
    assert contents(tmp_path) != whole
    assert ("half written" in tfaudit("fix", tmp_path).stderr) == (at > 1)
    assert tfaudit("fix", tmp_path, "--write").status == 0
    assert contents(tmp_path) == whole


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (["c.tf", b"edited since".hex(), "79"], "has changed since a fix was interrupted"),
        (["../c.tf", "78", "79"], "a fix would not change ../c.tf"),
        (["run.sh", "78", "79"], "a fix would not change run.sh"),
        ([1], "damaged journal"),
    ],
)
def test_a_journal_that_does_not_fit_changes_nothing(folder, entry, message):
    write_files(folder, {"sub/c.tf": "x", "sub/run.sh": "x", f"sub/{JOURNAL}": json.dumps([entry])})
    before, result = contents(folder), tfaudit("fix", folder / "sub", "--write")
    assert (result.status, contents(folder)) == (2, before)
    assert message in result.stderr


def test_scripts_are_saved_and_an_earlier_one_is_kept(tmp_path):
    write_files(tmp_path, SCRIPTED | {"tfaudit-state-mv-1.sh": "earlier"})
    printed = tfaudit("fix", tmp_path, "--write", "--state-mv").stdout
    saved = [(tmp_path / f"tfaudit-state-mv-{number}.sh").read_text() for number in (1, 2, 3)]
    assert "".join(saved) == "earlier" + printed
    assert printed.count("state mv ") == 2


def test_a_failing_stdout_changes_nothing(tmp_path):
    before, (reader, writer) = contents(write_files(tmp_path, SCRIPTED)), os.pipe()
    os.close(reader)
    done = subprocess.run(
        command("fix", tmp_path, "--write", "--state-mv"), stdout=writer, check=False
    )
    os.close(writer)
    assert done.returncode != 0
    assert contents(tmp_path) == before
