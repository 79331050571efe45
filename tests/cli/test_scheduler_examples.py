"""Runs each example's shell commands for two nights, the second on a machine with no cache."""

import os
import shutil
import socket
import subprocess

import pytest
import yaml

from tests.support.cli import PROJECT, Audit, tfaudit
from tests.support.drift import drifting
from tests.support.git import write_files

EXAMPLES = PROJECT / "docs" / "examples"
# Stand-ins that keep one file at $KEPT, in place of an artifact or a package.
TOOLS = {
    # Has the test's process run the command, which spares it the imports.
    "tfaudit": 'echo "$@" >&$LINE; read -r status <&$LINE; exit $status',
    "pip": "true",
    "gh": """case "$1 $2" in
        api*) [ ! -e "$KEPT" ] || echo 7 ;;
        "run download") mkdir -p "$7" && cp "$KEPT" "$7/audit.duckdb" ;;
    esac""",
    "curl": """case "$2" in
        -o) if [ -e "$KEPT" ]; then cp "$KEPT" "$3"; printf 200; else printf 404; fi ;;
        *) cp -f "$5" "$KEPT" ;;
    esac""",
}


def github_actions():
    steps = yaml.safe_load((EXAMPLES / "github-actions.yml").read_text())["jobs"]["audit"]["steps"]
    [kept] = [s["with"] for s in steps if s.get("with", {}).get("name") == "tfaudit-warehouse"]
    upload = f"""trap 'cp -f {kept["path"]} "$KEPT"' EXIT"""
    return "\n".join([upload, *(step["run"] for step in steps if "run" in step)])


def gitlab_ci():
    return "\n".join(yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["tfaudit"]["script"])


def cron():
    line = (EXAMPLES / "crontab").read_text().splitlines()[-1]
    return line.split(maxsplit=5)[5].replace("/srv/tfaudit", ".").replace("venv/bin/", "")


def run_script(script, folder, environment):
    ours, theirs = socket.socketpair()
    with ours, ours.makefile() as commands:
        with theirs:
            environment = environment | {"LINE": str(theirs.fileno())}
            shell = subprocess.Popen(
                ["bash", "-ec", script], cwd=folder, env=environment, pass_fds=[theirs.fileno()]
            )
        for line in commands:
            ours.sendall(b"%d\n" % tfaudit(*line.split(), cwd=folder).status)
    return shell.wait()


@pytest.mark.parametrize(
    ("example", "statuses"), [(github_actions, [1, 0]), (gitlab_ci, [1, 0]), (cron, [0, 0])]
)
def test_history_reaches_the_next_night(example, statuses, tmp_path):
    tools = write_files(
        tmp_path / "bin", {n: f"#!/usr/bin/env bash\n{s}\n" for n, s in TOOLS.items()}
    )
    for tool in tools.iterdir():
        tool.chmod(0o755)
    write_files(tmp_path / "net", {"main.tf": drifting("a")})
    audit = Audit(tmp_path / "job")
    audit.configure('sources = ["../net"]\nseverity.index-drift = "high"')
    environment = os.environ | {
        "PATH": f"{tools}:{os.environ['PATH']}",
        "KEPT": str(tmp_path / "kept"),
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
        "CI_SERVER_URL": "https://gitlab.example.com",
    }
    for status in statuses:
        if example is not cron:
            shutil.rmtree(audit.data_dir, ignore_errors=True)
        assert run_script(example(), audit.folder, environment) == status
    assert audit.rows("SELECT status FROM findings") == [("open",)]


def test_no_example_hands_the_clones_to_the_forge():
    steps = yaml.safe_load((EXAMPLES / "github-actions.yml").read_text())["jobs"]["audit"]["steps"]
    kept = [step["with"]["path"] for step in steps if "path" in step.get("with", {})]
    assert kept == [".tfaudit/audit.duckdb", "reports"]
    job = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["tfaudit"]
    assert ("cache" in job, job["artifacts"]["paths"]) == (False, ["reports"])
