"""The benchmark's logic. Nothing here depends on how long anything takes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tools.bench import organisation, peers
from tools.bench.clones import borrow_all
from tools.bench.measure import BenchError, Usage
from tools.bench.table import Bench, Row, named, rows

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def clones(tmp_path):
    organisation.generate(tmp_path / "originals", 2)
    return borrow_all(tmp_path / "originals", tmp_path / "clones")


def head(git_dir):
    return subprocess.check_output(["git", f"--git-dir={git_dir}", "rev-parse", "HEAD"])


@pytest.mark.parametrize(
    ("figure", "target", "verdict"),
    [(0.75, 0.75, "holds"), (0.76, 0.75, "MISSED"), (9, None, ""), (None, 0.1, "not measured")],
)
def test_verdicts(figure, target, verdict):
    assert Row("work", "basis", figure, target).verdict == verdict


def test_generated_repositories_share_no_file(clones):
    one, other = (set(clone.files().values()) for clone in clones)
    assert len(one) == len(other) == 5
    assert one.isdisjoint(other)


def test_nights_follow_the_first_run_and_leave_the_originals_alone(clones, tmp_path, monkeypatch):
    monkeypatch.setattr(peers, "measure", lambda *_: Usage(100, 100, 0))
    busy, seen, costs = clones[1], [], iter([40, 160, 3, 10])
    original = head(tmp_path / "originals/team0001.git")

    class Scripted(Bench):
        def tfaudit(self, *arguments):
            seen.append((int(busy.git("rev-list", "--count", "HEAD")), "--no-history" in arguments))
            self.peaks.append(10**9)
            return Usage(next(costs), 20, 10**9)

    bench = Scripted(tmp_path, clones, clones, busy.name, peers.Peers(tmp_path / "p.json"), 10)
    assert [(row.figure, row.verdict) for row in rows(bench, ["first", "nights"])] == [
        (0.4, "holds"),
        (0.5, "holds"),
        (2, "holds"),
        (0.03, "MISSED"),
        (0.1, "holds"),
        (1, "holds"),
    ]
    assert seen == [(2, True), (2, False), (2, False), (3, False)]
    assert head(busy.path) == head(tmp_path / "originals/team0001.git") == original


def test_generated_callers_ask_for_every_version_in_the_mirror(tmp_path):
    caller, mirror = organisation.generate_callers(tmp_path, 4, 2)
    [module] = borrow_all(mirror, tmp_path / "borrowed")
    asked = [re.search(rb'ref=(.*)"', text)[1].decode() for text in caller.files().values()]
    assert asked == module.git("tag").split() * 2 == ["v1.0.0", "v1.0.1"] * 2


def test_a_peer_is_timed_again_only_for_other_files(clones, tmp_path, monkeypatch):
    costs = iter([1, 2])
    monkeypatch.setattr(peers, "measure", lambda *_: Usage(next(costs), 0, 0))
    record = tmp_path / "peers.json"
    assert [peers.Peers(record).hcl2(clones).cpu for _ in range(2)] == [1, 1]
    clones[0].commit({"new.tf": "locals {}\n"})
    assert peers.Peers(record).hcl2(clones).cpu == 2


def test_a_process_that_outlives_its_parent_is_counted():
    orphan = [sys.executable, "-c", "import sys; sys.stdin.read(); b'x' * 200_000_000"]
    parent = [sys.executable, "-c", f"import subprocess as s; p = s.Popen({orphan}, stdin=s.PIPE)"]
    script = (
        "from tools.bench.measure import *; adopt_orphans();"
        f"print(measure({json.dumps(parent)}, Path()).peak)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", script], cwd=PROJECT))
    assert peak > 200_000_000 or sys.platform != "linux"


def test_mistakes_are_named(clones, tmp_path):
    with pytest.raises(BenchError, match="no repository is named web; there are team0000, team"):
        named(clones, ["web"])
    with pytest.raises(BenchError, match="holds no git repositories"):
        borrow_all(clones[0].path, tmp_path / "other")
