"""Runs each example's shell commands for two nights, the second on a machine with no cache."""

import json
import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
import yaml

from tests.support.cli import PROJECT, Audit
from tests.support.drift import drifting
from tests.support.git import write_files
from tests.support.scripts import run_script, stand_ins

EXAMPLES = PROJECT / "docs" / "examples"
# Stand-ins that keep one file at $KEPT, in place of an artifact or a package.
TOOLS = {
    "pip": "true",
    "python3": f'exec "{sys.executable}" "$@"',
    "gh": """case "$1 $2" in
        api*) [ ! -e "$KEPT" ] || echo 7 ;;
        "run download") mkdir -p "$7" && cp "$KEPT" "$7/audit.duckdb" ;;
    esac""",
    "curl": """case "$2" in
        -o) if [ -e "$KEPT" ]; then cp "$KEPT" "$3"; printf 200; else printf 404; fi ;;
        *) cp -f "$5" "$KEPT" ;;
    esac""",
}


@pytest.fixture
def chat():
    """A server with the list `posts` of (path, text). It refuses the path /closed."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.posts.append((self.path, body["text"]))
            self.send_response(404 if self.path == "/closed" else 200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.url = [], f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def github_actions():
    steps = yaml.safe_load((EXAMPLES / "github-actions.yml").read_text())["jobs"]["audit"]["steps"]
    [kept] = [s["with"] for s in steps if s.get("with", {}).get("name") == "tfaudit-warehouse"]
    always = [step["run"] for step in steps if "run" in step and "if" in step]
    upload = f"""trap 'cp -f {kept["path"]} "$KEPT"; {"; ".join(always)}' EXIT"""
    return "\n".join([upload, *(s["run"] for s in steps if "run" in s and "if" not in s)])


def gitlab_ci():
    return "\n".join(yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["tfaudit"]["script"])


def cron():
    line = (EXAMPLES / "crontab").read_text().splitlines()[-1]
    return line.split(maxsplit=5)[5].replace("/srv/tfaudit", ".").replace("venv/bin/", "")


@pytest.mark.parametrize(
    ("example", "statuses"), [(github_actions, [1, 0]), (gitlab_ci, [1, 0]), (cron, [0, 0])]
)
def test_history_reaches_the_next_night_and_news_is_posted_once(example, statuses, chat, tmp_path):
    tools = stand_ins(tmp_path / "bin", TOOLS)
    write_files(tmp_path / "net", {"main.tf": drifting("a"), "CODEOWNERS": "* @example/net"})
    audit = Audit(tmp_path / "job")
    audit.configure('sources = ["../net"]\nseverity.index-drift = "high"')
    shutil.copy(EXAMPLES / "post_digests.py", audit.folder)
    webhooks = json.dumps({"@Example/net": f"{chat.url}/net", "*": f"{chat.url}/rest"})
    write_files(audit.folder, {"webhooks.json": webhooks})
    environment = os.environ | {
        "DIGEST_WEBHOOKS": "" if example is cron else webhooks,
        "no_proxy": "127.0.0.1",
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
    [(path, text)] = chat.posts
    assert path == "/net"
    assert "Top risk: `terraform_data.a`" in text


def test_a_webhook_that_fails_stops_no_other_and_stays_secret(chat, tmp_path):
    digests = [
        {"owner": owner, "file": f"{owner}.md", "has_news": True, "message": f"to {owner}"}
        for owner in ("@a", None)
    ]
    index = write_files(tmp_path, {"index.json": json.dumps({"digests": digests})}) / "index.json"
    webhooks = json.dumps({"@a": f"{chat.url}/closed", "*": f"{chat.url}/rest"})
    result = subprocess.run(
        [sys.executable, EXAMPLES / "post_digests.py", index],
        env=os.environ | {"DIGEST_WEBHOOKS": webhooks, "no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (1, "@a.md was not posted: 404\n")
    assert chat.posts[-1] == ("/rest", "to None")


def test_no_example_hands_the_clones_to_the_forge():
    steps = yaml.safe_load((EXAMPLES / "github-actions.yml").read_text())["jobs"]["audit"]["steps"]
    kept = [step["with"]["path"] for step in steps if "path" in step.get("with", {})]
    assert kept == [".tfaudit/audit.duckdb", "reports"]
    job = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["tfaudit"]
    assert ("cache" in job, job["artifacts"]["paths"]) == (False, ["reports"])
