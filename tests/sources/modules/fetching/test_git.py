import base64
import random

import pytest

from pipeline.sources.folder import FolderTree
from pipeline.sources.modules import unpacking
from pipeline.sources.tree import Unreadable
from tests.support.git import Link


@pytest.fixture
def repo(site):
    return site.repository("net.git", {"main.tf": "first", "vpc/main.tf": "inner"})


@pytest.fixture
def source(site, repo):
    return f"git::{site.url}/net.git"


@pytest.mark.parametrize("ref", ["v1", "v1&depth=1", "tags/v1", "annotated", "{sha}", "{sha:.8}"])
def test_a_tag_or_commit_is_never_fetched_again(runs, site, repo, source, ref):
    first = repo.head
    repo.tag("v1")
    repo.git("tag", "--message", "Release", "annotated")
    repo.commit({"main.tf": "second"})
    query = "?ref=" + ref.format(sha=first)
    assert runs.fetch(source + query).version == first
    site.asked()
    assert (runs.text(source + query), runs.text(f"{source}//vpc{query}")) == ("first", "inner")
    assert site.asked() == []


@pytest.mark.parametrize("query", ["", "?ref=main"])
def test_a_branch_moves_and_falls_back(runs, site, repo, source, query, caplog):
    first = runs.fetch(source + query)
    asked_at_first = site.asked()
    assert runs.fetch(source + query) == first
    assert 0 < len(site.asked()) < len(asked_at_first)
    second = repo.commit({"main.tf": "second"})
    assert runs.text(source + query) == "second"
    site.is_down = True
    assert runs.text(source + query) == "second"
    assert f"warning: using the last copy ({second})" in caplog.text


def test_a_tag_wins_over_a_branch_unless_depth_is_given(runs, repo, source):
    repo.tag("both")
    repo.commit({"main.tf": "second"})
    repo.git("branch", "both")
    assert runs.text(f"{source}?ref=both") == "first"
    assert runs.text(f"{source}?ref=both&depth=1") == "second"


def test_a_server_that_gives_only_what_a_ref_names(runs, repo, source, tmp_path):
    (tmp_path / "gitconfig").write_text("[protocol]\nversion = 0\n")
    first = repo.head
    repo.commit({"main.tf": "second"})
    assert runs.text(f"{source}?ref={first}") == "first"


def test_over_ssh(runs, repo, tmp_path, monkeypatch):
    """A stand-in for ssh runs the server's command here."""
    ssh = tmp_path / "ssh"
    ssh.write_text(
        f'#!/bin/sh\necho "$@" > {tmp_path}/arguments\nexec git upload-pack {repo.path}\n'
    )
    ssh.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    runs.hosts = ["127.0.0.1"]
    assert runs.text("git@127.0.0.1:acme/net.git//vpc?ref=main") == "inner"
    assert "git@127.0.0.1 git-upload-pack '/acme/net.git'" in (tmp_path / "arguments").read_text()


@pytest.mark.parametrize(
    ("tail", "reason"),
    [
        ("?ref=v9", "has no branch or tag v9"),
        ("?ref=abcdef12", "has no revision abcdef12"),
        (f"?ref={'a' * 40}", "has no revision aaaa"),
        ("//absent", "has no folder absent"),
        ("/../net.git", "not valid"),
    ],
)
def test_what_is_not_there(runs, source, tail, reason):
    assert reason in runs.refusal(source + tail)


def test_what_is_not_fetched_is_unreadable_and_not_absent(runs, repo, source, other, tmp_path):
    (tmp_path / "private").write_text("private")
    modules = f'[submodule "lib"]\npath = lib\nurl = {other.url}/lib.git\n'
    links = {"in.tf": Link("vpc/main.tf"), "out.tf": Link(str(tmp_path / "private"))}
    repo.commit({".gitmodules": modules, "up": Link("../../../.."), **links})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.head},lib")
    repo.git("commit", "--message", "Add a submodule")
    root = runs.fetch(source).root
    assert all(path.resolve().is_relative_to(root) for path in root.iterdir())
    tree = FolderTree(root, "net")
    assert tree.read("in.tf") == b"inner"
    with pytest.raises(Unreadable, match="outside the repository"):
        tree.read("out.tf")
    assert "submodule" in runs.refusal(f"{source}//lib")
    assert other.requests == []


def test_a_login_survives_a_rename_but_stays_on_its_server(runs, site, other, repo):
    runs.hosts.append(other.host)
    site.git_login = other.git_login = "Basic " + base64.b64encode(b"me:s3cret").decode()
    for name, server in (("renamed", site), ("moved", other)):
        location = f"{server.url}/net.git/info/refs?service=git-upload-pack"
        site.pages[f"/{name}/info/refs"] = 301, {"Location": location}, b""
    assert runs.text(f"git::https://me:s3cret@{site.host}/renamed") == "first"
    reason = runs.refusal(f"git::https://me:s3cret@{site.host}/moved")
    assert "s3cret" not in reason and reason.endswith("can log in without a prompt")
    assert {request.headers["Authorization"] for request in other.requests} == {None}
    assert not runs.holds("s3cret")


def test_limits(runs, repo, source, monkeypatch):
    repo.commit({"noise": random.Random(0).randbytes(200_000)})
    monkeypatch.setattr(unpacking, "MAX_ENTRIES", 2)
    assert "more than 2 files" in runs.refusal(source)
    monkeypatch.setattr(unpacking, "MAX_DOWNLOAD_BYTES", 2**16)
    assert "download has more than 65,536 bytes" in runs.refusal(source)
