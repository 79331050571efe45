import subprocess

import pytest

from pipeline.fix.source.patches import FileChange, patch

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
