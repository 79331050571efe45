from dataclasses import replace
from datetime import date

import pytest

from pipeline.sources.modules.remote import ModuleRequest
from pipeline.sources.modules.resolver import ModuleResolver
from pipeline.sources.snapshot import Snapshot, take_snapshot
from pipeline.sources.source import parse_source
from pipeline.urls import parse_url
from tests.support.git import GitRepo

NAME = "acme/terraform-aws-vpc"
URL = f"git::https://github.com/{NAME}.git"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    repo = GitRepo(tmp_path_factory.mktemp("library"))
    repo.git("remote", "add", "origin", f"git@github.com:{NAME}.git")
    repo.commit({"main.tf": "one", "sub/main.tf": "sub one"}, date="2026-01-01")
    repo.git("tag", "--annotate", "--message", "Release", "v1.0.0", date="2026-01-01")
    repo.commit({"main.tf": "two"}, date="2026-02-01")
    repo.tag("v1.1.0")
    repo.commit({"main.tf": "tip", "sub/main.tf": "sub tip"}, date="2026-03-01")
    return repo


def follow(path, source, version=None, as_of=None):
    snapshot = take_snapshot(parse_source(str(path)), path / "unused", as_of)
    found = ModuleResolver([snapshot], as_of).remote_for(None)(ModuleRequest(source, version))
    return None if isinstance(found, str) else found[0].read(f"{found[1]}/main.tf").decode()


@pytest.mark.parametrize(
    ("source", "version", "expected"),
    [
        (URL, None, "tip"),
        (f"{URL}?ref=main", None, "tip"),
        (f"{URL}//sub?ref=v1.0.0", None, "sub one"),
        (f"{URL}?ref=tags/v1.1.0", None, "two"),
        (f"{URL}?ref=v9", None, None),
        (f"{URL}?ref=main~1", None, None),
        ("acme/vpc/aws", None, "two"),
        ("acme/vpc/aws//sub", "< 1.1", "sub one"),
        ("tf.example/acme/vpc/aws", "1.0.0", "one"),
        ("acme/vpc/aws", "~> 2.0", None),
        ("other/vpc/aws", None, None),
        (f"git::https://git.example/{NAME}.git", None, None),
    ],
)
def test_refs_and_versions(library, source, version, expected):
    assert follow(library.path, source, version) == expected


def test_a_commit_as_ref(library):
    assert (
        follow(library.path, f"{URL}?ref={library.git('rev-parse', '--short', 'HEAD~')}") == "two"
    )


def test_a_backdated_run_sees_no_later_release(library):
    for source in ("acme/vpc/aws", f"{URL}?ref=main", URL):
        assert follow(library.path, source, as_of=date(2026, 1, 15)) == "one"


def test_a_source_that_is_one_folder_of_the_repository(library):
    assert follow(library.path / "sub", f"{URL}//sub?ref=v1.0.0") == "sub one"
    assert follow(library.path / "sub", URL) is None


def known(name, origin=None, former=()):
    return Snapshot(name, former, version="v", origin=origin and parse_url(origin))


@pytest.mark.parametrize(
    ("snapshots", "expected"),
    [
        ([known("Acme+Net")], "Acme+Net"),
        ([known("acme/net", "file:///srv/acme/net.git")], "acme/net"),
        ([known("acme/core", "https://github.com/acme/core", ("acme/net",))], "acme/core"),
        ([known("acme+net"), known("x", "git@github.com:acme/net")], "x"),
        ([known("net")], None),
        ([known("acme/net", "https://git.example/acme/net")], None),
        ([known("acme+net"), known("acme/net")], None),
        ([known(name, "https://github.com/acme/net") for name in "xy"], None),
    ],
)
def test_which_repository(snapshots, expected):
    target = ModuleResolver(snapshots).locate(ModuleRequest("github.com/acme/net"))
    assert (None if isinstance(target, str) else target.snapshot.repo) == expected


def test_a_file_url_finds_a_local_source(library):
    assert follow(library.path, f"git::{library.url}//sub?ref=v1.0.0") == "sub one"


def test_a_ref_is_not_guessed_for_a_plain_folder(tmp_path):
    resolver = ModuleResolver([replace(known("acme+net"), folder=tmp_path)])
    assert resolver.locate(ModuleRequest("github.com/acme/net")).folder == "."
    assert resolver.locate(ModuleRequest("github.com/acme/net?ref=v1")) == (
        "the audited repository acme+net has no git history, and so no ref v1"
    )
