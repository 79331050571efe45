"""The script, run by `sh` against a stand-in for Terraform whose state is a JSON object."""

import json
import os
import subprocess
import sys

import pytest

from pipeline.terraform.configs.addresses import Step, spell
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.roots.scripts import move_script
from tests.support.plans import load

STAND_IN = """\
import json, os, pathlib, sys
state, (_, verb, *rest) = pathlib.Path("state.json"), sys.argv[1:]
trouble = os.environ.get("TROUBLE", "")
if trouble in (verb, *rest):
    sys.exit(1)
if verb == "pull":
    print(state.read_text(), end="")
elif verb == "push":
    state.write_text(pathlib.Path(rest[0]).read_text())
    sys.exit(trouble == "killed")
else:
    copy = pathlib.Path(rest[0].removeprefix("-state="))
    objects = json.loads(copy.read_text())
    objects[rest[2]] = objects.pop(rest[1])
    copy.write_text(json.dumps(objects | {"serial": objects["serial"] + 1}))
    if trouble == "another writer":
        state.write_text('{"serial": 2}')
"""
ONE, TWO, SPARE = ((Step("a.b", key),) for key in ("it's $(x) `y`\n", '"\\ {z}', "spare"))
START = {"serial": 1, spell(ONE): 1, spell(TWO): 2}
SWAPPED = {"serial": 4, spell(ONE): 2, spell(TWO): 1}


@pytest.fixture
def run(tmp_path):
    tool = tmp_path / "terraform"
    tool.write_text(f"#!{sys.executable} -S\n{STAND_IN}")
    tool.chmod(0o755)
    (tmp_path / "state.json").write_text(json.dumps(START))
    where = Environment("odd\nexit 7", "default", ".")
    script = move_script(where, load(""), [(ONE, SPARE), (TWO, ONE), (SPARE, TWO)], "now")

    def run(trouble=""):
        variables = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "TROUBLE": trouble}
        done = subprocess.run(["sh", "-c", script], cwd=tmp_path, env=variables, check=False)
        return done.returncode, json.loads((tmp_path / "state.json").read_text())

    return run


def test_a_swap_is_made_once_and_leaves_a_private_backup(run, tmp_path):
    assert run() == run() == (0, SWAPPED)
    (backup,) = tmp_path.glob(".tfaudit-moves-*/backup.tfstate")
    assert json.loads(backup.read_text()) == START
    assert backup.parent.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("trouble", ["pull", spell(TWO), "push"])
def test_a_run_that_stops_changes_nothing_and_can_be_repeated(run, trouble):
    assert run(trouble) == (1, START)
    assert run() == (0, SWAPPED)


def test_a_run_that_dies_after_writing_is_not_repeated(run):
    assert run("killed") == run() == (1, SWAPPED)


def test_a_state_that_changes_meanwhile_is_not_overwritten(run):
    assert run("another writer") == (1, {"serial": 2})
