import base64
import os
import shutil
import subprocess
import sys
import threading
from datetime import date
from pathlib import Path

import pytest

from pipeline.sources.objects import objects_of
from pipeline.sources.revisions import list_refs
from pipeline.sources.snapshot import fetch_source, take_snapshot
from pipeline.sources.source import parse_source
from tests.support.git import GitRepo, write_files
from tools.loopback import serving


@pytest.fixture
def snap(tmp_path):
    def snap(location, as_of=None, timeout=60):
        objects_of.cache_clear()
        source = fetch_source(parse_source(str(location)), tmp_path / "data", timeout)
        return take_snapshot(source, tmp_path / "data", as_of)

    return snap


@pytest.fixture
def repo(tmp_path):
    return GitRepo(tmp_path / "acme/net", {"main.tf": "first"}, date="2026-01-10")


def content(snapshot):
    assert snapshot.error is None
    return snapshot.tree().read("main.tf").decode()


def test_a_clone_follows_its_remote(snap, repo):
    repo.tag("v1")
    marker = write_files(snap(repo.url).git_dir, {"marker": ""}) / "marker"
    repo.commit({"main.tf": "second"})
    assert content(snap(repo.url)) == "second"
    repo.git("reset", "--hard", "HEAD~1")
    repo.commit({"main.tf": "rewritten"})
    assert content(snap(repo.url)) == "rewritten"
    repo.git("branch", "--move", "main/next")
    repo.git("tag", "--delete", "v1")
    repo.commit({"main.tf": "new default"})
    repo.tag("v2")
    last = snap(repo.url)
    assert content(last) == "new default"
    assert set(list_refs(last.git_dir)) >= {"refs/heads/main/next", "refs/tags/v2"}
    assert not set(list_refs(last.git_dir)) & {"refs/heads/main", "refs/tags/v1"}
    assert marker.exists(), "it was cloned again"


def test_locks_of_a_killed_git_are_cleared(snap, repo):
    locks = dict.fromkeys(["refs/heads/main.lock", "packed-refs.lock", "marker"], "")
    clone = write_files(snap(repo.url).git_dir, locks)
    repo.commit({"main.tf": "second"})
    assert content(snap(repo.url)) == "second"
    assert (clone / "marker").exists(), "it was cloned again"


@pytest.mark.parametrize("damage", ["objects", "HEAD", "refs"])
def test_a_broken_clone_is_made_again(snap, repo, damage):
    clone = snap(repo.url).git_dir
    shutil.copytree(clone, clone.with_name(clone.name + ".new"))
    for path in [clone / damage, *(clone / damage).glob("**/*")]:
        if path.is_file():
            write_files(path.parent, {path.name: "garbage"})
    assert content(snap(repo.url)) == "first"
    assert list(clone.parent.iterdir()) == [clone]


def test_a_sha256_repository(snap, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DEFAULT_HASH", "sha256")
        repo = GitRepo(tmp_path / "modern", {"main.tf": "long names"})
    assert len(repo.head) == 64
    assert content(snap(repo.url)) == "long names"


def test_head_that_names_no_branch(snap, repo, tmp_path):
    bare = repo.clone_bare(tmp_path / "bare.git")
    (bare / "HEAD").write_text("ref: refs/heads/never-pushed\n")
    assert content(snap(bare)) == content(snap(bare.as_uri())) == "first"
    repo.git("push", bare, "main:one", "main:two", ":main")
    assert "default branch is unknown" in snap(bare).error
    assert "default branch is unknown" in snap(bare.as_uri()).error


def test_empty_is_not_damaged(snap, repo, tmp_path):
    empty = GitRepo(tmp_path / "empty")
    for location in (empty, empty.url, empty.git_dir):
        snapshot = snap(location)
        assert (snapshot.error, snapshot.commit, snapshot.tree().paths()) == (None, None, [])
    write_files(repo.git_dir, {"refs/heads/main": "garbage"})
    assert snap(repo.git_dir).error
    write_files(repo.git_dir, {"refs/heads/main": "1" * 40})
    assert snap(repo.git_dir).error
    write_files(repo.git_dir, {"HEAD": None})
    assert snap(repo.git_dir).error


def test_a_folder_is_read_as_it_is_on_disk(snap, repo):
    before = snap(repo)
    write_files(repo.path, {"main.tf": "dirty"})
    after = snap(repo)
    assert (content(after), after.commit.sha) == ("dirty", repo.head)
    assert after.version != before.version


def test_a_folder_inside_a_checkout(snap, repo):
    repo.commit({"infra/main.tf": "then"}, date="2026-02-01")
    write_files(repo.path, {"infra/main.tf": "now", "untracked/main.tf": ""})
    assert snap(repo.path / "infra").prefix == "infra"
    assert content(snap(repo.path / "infra", date(2026, 2, 1))) == "then"
    assert snap(repo.path / "infra", date(2026, 1, 31)) is None
    assert snap(repo.path / "untracked").git_dir is None


@pytest.mark.parametrize(
    ("origin", "web_url", "forge"),
    [
        ("https://me:s3cret@gitlab.example/a/b.git", "https://gitlab.example/a/b", "gitlab"),
        ("ssh://git@github.example:22/a/b.git", "https://github.example/a/b", "github"),
        ("https://git.example:8443/a/b", "https://git.example:8443/a/b", None),
        ("https://me:1/s3cret@git.example/a/b", None, None),
        ("/srv/git/b.git", None, None),
    ],
)
def test_links(snap, repo, origin, web_url, forge):
    repo.git("remote", "add", "origin", origin)
    snapshot = snap(repo)
    assert (snapshot.web_url, snapshot.forge) == (web_url, forge)


def test_as_of_follows_first_parents_to_the_end_of_the_day(snap, repo):
    repo.commit({"main.tf": "last"}, date="2026-03-31T23:59:59Z")
    repo.git("switch", "--quiet", "--create", "side")
    repo.commit({"main.tf": "side"}, date="2026-03-31T23:59:59Z")
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--no-ff", "--message", "Merge", "side", date="2026-04-01T00:00:00Z")
    assert content(snap(repo.url, date(2026, 3, 31))) == "last"
    assert content(snap(repo, date(2026, 4, 1))) == "side"
    assert snap(repo, date(2026, 1, 9)) is None


def test_as_of_without_the_history_fails(snap, repo, tmp_path):
    repo.commit(date="2026-06-01")
    shallow = repo.clone_bare(tmp_path / "shallow.git", "--depth=1")
    for location in (shallow, shallow.as_uri()):
        assert "shallow clone" in snap(location, date(2026, 3, 31)).error
    plain = write_files(tmp_path / "plain", {"main.tf": ""})
    assert "without git history" in snap(plain, date(2026, 3, 31)).error


def test_nothing_that_a_repository_configures_is_run(snap, repo, tmp_path):
    repo.commit({".gitattributes": "* filter=x diff=x"})
    script = write_files(tmp_path, {"hook": f"#!/bin/sh\ntouch {tmp_path}/ran\n"}) / "hook"
    script.chmod(0o755)
    for key in ("core.fsmonitor", "filter.x.smudge", "filter.x.clean", "diff.x.textconv"):
        repo.git("config", key, script)
    repo.git("config", "uploadpack.packObjectsHook", script)
    write_files(tmp_path, {"gitconfig": f"[core]\nhooksPath = {tmp_path}\n"})
    shutil.copy(script, tmp_path / "reference-transaction")
    for location in (repo, repo.url, repo.git_dir):
        assert content(snap(location)) == content(snap(location, date(2100, 1, 1))) == "first"
    assert not (tmp_path / "ran").exists()


def private_host(repo, login):
    """Serves the repository over git's static-file protocol, to that login only."""
    repo.git("update-server-info")

    def answer(request):
        if request.headers["Authorization"] != "Basic " + base64.b64encode(login).decode():
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        path = repo.git_dir / request.path.partition("?")[0].removeprefix("/acme/net/")
        return (200, {}, path.read_bytes()) if path.is_file() else (404, {}, b"")

    return serving(answer)


@pytest.mark.parametrize(("written", "login"), [("me:s3c%40ret", b"me:s3c@ret"), ("s3c", b"s3c:")])
def test_credentials_are_used_and_never_kept(snap, repo, tmp_path, written, login):
    if b"@" in login:
        write_files(tmp_path, {"gitconfig": f"[credential]\nhelper = store --file {tmp_path}/kept"})
    with private_host(repo, login) as server:
        snapshot = snap(server.url.replace("://", f"://{written}@") + "/acme/net")
    assert content(snapshot) == "first"
    assert (snapshot.web_url, snapshot.origin.credentials) == (f"{server.url}/acme/net", None)
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and b"s3c" in p.read_bytes()]


def test_gits_own_credentials_are_used(snap, repo, tmp_path):
    write_files(tmp_path, {"gitconfig": f"[credential]\nhelper = store --file {tmp_path}/kept"})
    with private_host(repo, b"me:own") as server:
        write_files(tmp_path, {"kept": server.url.replace("://", "://me:own@") + "\n"})
        for user in ("", "me@"):
            assert content(snap(server.url.replace("://", f"://{user}") + "/acme/net")) == "first"


@pytest.mark.parametrize("user", ["", "me:s3cret@", "s3cret@"])
def test_a_refused_login_fails_without_a_prompt(snap, repo, user):
    with private_host(repo, b"me:other") as server:
        snapshot = snap(server.url.replace("://", f"://{user}") + "/acme/net")
    assert snapshot.error.startswith("git fetch failed: ")
    assert "s3cret" not in repr(snapshot)


def test_a_silent_server_times_out(snap):
    released = threading.Event()
    with serving(lambda request: released.wait() and None) as server:
        assert (
            snap(f"{server.url}/acme/net", timeout=0.3).error == "git fetch timed out after 0.3 s"
        )
        released.set()


def test_a_fetch_ends_with_a_killed_parent(tmp_path):
    asked, hung_up = threading.Event(), threading.Event()

    def answer(request):
        asked.set()
        request.rfile.read()
        hung_up.set()

    script = (
        "import sys, pathlib; from pipeline.sources import snapshot, source;"
        "snapshot.fetch_source(source.parse_source(sys.argv[1]), pathlib.Path(sys.argv[2]), 600)"
    )
    with serving(answer) as server:
        command = [sys.executable, "-c", script, f"{server.url}/net", os.fspath(tmp_path)]
        with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as parent:
            reached = asked.wait(60)
            parent.kill()
        assert reached and hung_up.wait(60)
