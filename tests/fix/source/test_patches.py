import os
import subprocess

import pytest

from pipeline.errors import UserError
from pipeline.fix.source.patches import FileChange, patch, write

CHANGES = [
    FileChange("a b.tf", b"\xef\xbb\xbfone\r\ntwo\x0c\r\n", b"\xef\xbb\xbfone\r\nnew\xe9\r\n"),
    FileChange('q"é.tf', b"no newline", b"no newline\nmore\n"),
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sub").mkdir()
    for change in CHANGES:
        (tmp_path / "sub" / change.path).write_bytes(change.old)
    return tmp_path / "sub"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_git_applies_the_patch_in_a_subfolder_of_a_checkout(folder):
    subprocess.run(["git", "init", "-q", folder.parent], check=True)
    subprocess.run(["git", "apply"], cwd=folder, input=b"# a script\n" + patch(CHANGES), check=True)
    assert contents(folder) == {change.path: change.new for change in CHANGES}


def test_writing_keeps_the_mode(folder):
    (folder / "a b.tf").chmod(0o640)
    write(folder, CHANGES)
    assert contents(folder) == {change.path: change.new for change in CHANGES}
    assert (folder / "a b.tf").stat().st_mode & 0o777 == 0o640


def test_a_failure_half_way_restores_every_file(folder, monkeypatch):
    before, replace, calls = contents(folder), os.replace, []

    def second_fails(source, target):
        calls.append(target)
        if len(calls) == 2:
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
