import os
import subprocess
import sys

import pytest

from pipeline.sources import objects
from pipeline.sources import tree as tree_module
from pipeline.sources.commit import CommitTree
from pipeline.sources.folder import FolderTree
from pipeline.sources.tree import MAX_FILE_BYTES, MemoryTree, Missing, Unavailable, Unreadable
from tests.support.git import GitRepo, Link, write_files

FILES = {
    "main.tf": b"top",
    "a/b/größe 1.tf": b"deep",
    "a/.terraform/modules/x.tf": b"hidden",
    "a/empty": b"",
}
LINKS = {
    "a/link.tf": "../main.tf",
    "via": "a/b",
    "dangling": "nowhere",
    "up": "../secret",
    "absolute": "/secret",
    "loop": "loop",
}


@pytest.fixture(scope="module", params=["memory", "folder", "commit"])
def tree(request, tmp_path_factory):
    if request.param == "memory":
        return MemoryTree(FILES, links=LINKS)
    top = write_files(tmp_path_factory.mktemp("trees"), {"secret": "outside"})
    repo = GitRepo(top / "repo", FILES | {path: Link(to) for path, to in LINKS.items()})
    return (
        FolderTree(repo.path, "r") if request.param == "folder" else CommitTree(repo, "HEAD", "r")
    )


def test_listing(tree):
    assert tree.paths() == sorted({*FILES, *LINKS} - {"a/.terraform/modules/x.tf"})
    assert tree.names("a") == ["empty", "link.tf"]
    assert tree.below("a") == ["b/größe 1.tf", "empty", "link.tf"]
    assert tree.names("via") == tree.below("via") == ["größe 1.tf"]
    assert tree.names("nowhere") == tree.below("main.tf") == []
    assert tree.is_folder("via") and tree.is_folder(".") and not tree.is_folder("a/.terraform")
    assert tree.is_file("a/link.tf") and not tree.is_file("a") and not tree.is_file("dangling")


def test_reading(tree):
    assert tree.read("a/link.tf") == tree.read("via/../../main.tf") == b"top"
    assert tree.read("via/größe 1.tf") == b"deep"
    assert tree.digest("a/empty") == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
    assert tree.link_target("via") == "a/b"


@pytest.mark.parametrize(
    ("path", "kind", "reason"),
    [
        ("../secret", Unreadable, "leads outside"),
        ("up", Unreadable, "leads outside"),
        ("/secret", Unreadable, "is outside"),
        ("absolute", Unreadable, "symlink to outside"),
        ("loop", Unreadable, "cycle"),
        ("dangling", Missing, "symlink to nowhere"),
        (".git/HEAD", Missing, "no file"),
        ("a", Missing, "no file"),
        ("nul\0", Missing, "no file"),
    ],
)
def test_refusals(tree, path, kind, reason):
    with pytest.raises(kind, match=reason):
        tree.read(path)


def test_a_name_that_is_not_utf8(tmp_path):
    repo = GitRepo(tmp_path, {os.fsdecode(b"caf\xe9/main.tf"): "latin"})
    for tree in (FolderTree(tmp_path, "r"), CommitTree(repo, "HEAD", "r")):
        assert tree.paths() == [r"caf\xe9/main.tf"]
        assert tree.read(tree.paths()[0]) == b"latin"


def test_a_huge_file_is_refused_and_the_rest_still_read(tmp_path):
    repo = GitRepo(tmp_path, {"big.tf": bytes(MAX_FILE_BYTES + 1), "small.tf": "ok"})
    for tree in (FolderTree(tmp_path, "r"), CommitTree(repo, "HEAD", "r")):
        with pytest.raises(Unreadable, match="the limit is 10,485,760"):
            tree.read("big.tf")
        assert tree.read("small.tf") == b"ok"


def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "main.tf")
    with pytest.raises(Unreadable, match="not a regular file"):
        FolderTree(tmp_path, "r").read("main.tf")


def test_too_many_paths(monkeypatch):
    monkeypatch.setattr(tree_module, "MAX_PATHS", 2)
    with pytest.raises(Unreadable, match="more than 2 paths"):
        MemoryTree(FILES).paths()


def test_a_submodule_is_unreadable(tmp_path):
    repo = GitRepo(tmp_path, {"main.tf": ""})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    repo.git("commit", "--quiet", "--message", "Add a submodule")
    tree = CommitTree(repo, "HEAD", "r")
    assert tree.paths() == ["main.tf", "vendor"]
    for path in ("vendor", "vendor/main.tf"):
        with pytest.raises(Unreadable, match="vendor is a git submodule"):
            tree.read(path)


def test_a_partial_clone_fetches_nothing(tmp_path):
    repo = GitRepo(tmp_path / "origin", {"big.tf": "x" * 2000, "small.tf": "ok"})
    repo.git("config", "uploadpack.allowFilter", "true")
    tree = CommitTree(repo.clone_bare(tmp_path / "c.git", "--filter=blob:limit=1k"), "HEAD", "r")
    with pytest.raises(Unavailable, match="missing from the clone"):
        tree.read("big.tf")
    assert tree.read("small.tf") == b"ok"


def test_revisions_and_prefixes(tmp_path):
    repo = GitRepo(tmp_path / "repo", {"infra/main.tf": "old"})
    repo.commit({"infra/main.tf": "new"})
    assert CommitTree(repo.git_dir, "HEAD~1", "r", "infra").read("main.tf") == b"old"
    repo.git("worktree", "add", "--quiet", "--detach", tmp_path / "linked", "HEAD~1")
    assert CommitTree(tmp_path / "linked", "HEAD", "r").read("infra/main.tf") == b"old"
    for revision in ("nope", "--all", "two words", "HEAD\nHEAD"):
        with pytest.raises(Unreadable, match="has no revision"):
            CommitTree(repo, revision, "r")
    with pytest.raises(Missing, match="has no folder other"):
        CommitTree(repo, "HEAD", "r", "other")


def test_another_commit_loads_only_the_folders_that_changed(tmp_path, monkeypatch):
    repo = GitRepo(tmp_path, {f"{name}/main.tf": name for name in "abcdef"})
    CommitTree(repo, "HEAD", "r").paths()
    repo.commit({"a/main.tf": "changed"})
    parsed, parse = [], objects._parse_tree
    monkeypatch.setattr(objects, "_parse_tree", lambda tree: parsed.append(tree) or parse(tree))
    assert len(CommitTree(repo, "HEAD", "r").paths()) == 6
    assert len(parsed) == 2


@pytest.mark.parametrize("room", [5, 10**6])
def test_preloading_changes_nothing_that_is_read(tmp_path, monkeypatch, room):
    monkeypatch.setattr(objects, "_PRELOADED_BYTES", room)
    monkeypatch.setattr(objects, "_PRELOADED_FILE_BYTES", 20)
    monkeypatch.setattr(objects, "_ASKED_AT_ONCE", 2)
    files = {"a": b"1", "b": b"22", "c": b"large" * 9, "d": b"4444", "e": b"55555"}
    repo = GitRepo(tmp_path)
    repo.commit(files)
    tree = CommitTree(tmp_path, "HEAD", "net")
    tree.preload(tree.paths())
    assert {path: tree.read(path) for path in tree.paths()} == files


def test_stored_facts_may_name_an_overview_that_is_not_imported_yet():
    code = """
from pipeline.sources.tree import MemoryTree
tree = MemoryTree({"main.tf": b'module "m" { source = "acme/vpc/aws" }'})
print(tree.overview("pipeline.terraform.roots.callers.sources_in_modules"))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed == "{'main.tf': [b'acme/vpc/aws']}\n"
