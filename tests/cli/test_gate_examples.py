"""Runs the shell commands of the pull request examples, against a forge of our own."""

import json
import os
import shutil

import pytest
import yaml

from tests.support.cli import PROJECT
from tests.support.git import GitRepo
from tests.support.plans import block, resource
from tests.support.scripts import run_script, stand_ins

pytestmark = pytest.mark.skipif(not shutil.which("jq"), reason="the examples need jq")

EXAMPLES = PROJECT / "docs" / "examples"
MARKER = "<!-- tfaudit -->"
USERS = block('variable "names"', "default = @") + resource(
    "user", "count = length(var.names); triggers_replace = var.names[count.index]"
)
# Each keeps the body of tfaudit's one comment, number 2, in $FORGE/comment, and logs its writes.
# Comment 1 is someone else's, who copied the marker.
_LIST = """list() {
    jq -n --arg own "$(cat "$FORGE/comment" 2>/dev/null)" '[
        {id: 1, user: {login: "someone"}, author: {id: 8}, body: "<!-- tfaudit -->"},
        {id: 2, user: {login: "github-actions[bot]"}, author: {id: 7}, body: $own}]'
}
"""
FORGE = {
    "pip": "true",
    "terraform": '[ "$2" != show ] || cat "$FORGE/real.json"',
    "gh": _LIST
    + """case "$2" in
        --paginate) list | jq "$5" ;;
        *) echo "$4 $5" >> "$FORGE/writes"; cp "${7#body=@}" "$FORGE/comment" ;;
    esac""",
    "curl": _LIST
    + """case "$4" in
        */user) echo '{"id": 7}' ;;
        */notes\\?*) list ;;
        -o) echo "$7 $8" >> "$FORGE/writes"; cp "${10#body@}" "$FORGE/comment" ;;
        *) jq -n '{description: env.DESCRIPTION}' ;;
    esac""",
}


def github():
    steps = yaml.safe_load((EXAMPLES / "gate-github-actions.yml").read_text())["jobs"]["gate"]
    run = {step.get("name"): step.get("run") for step in steps["steps"]}
    return (
        f'[ -z "$PLAN_ROOT" ] || {{\n{run["Plan"]}\n}}\n'
        f"status=0\n(\n{run['Gate']}\n) || status=$?\n(\n{run['Comment']}\n)\nexit $status"
    )


def gitlab():
    job = yaml.safe_load((EXAMPLES / "gate-gitlab-ci.yml").read_text())["tfaudit-gate"]
    artifact = '[ -z "$PLAN_ROOT" ] || cp "$FORGE/real.json" plan.json'
    return "\n".join(["set -o pipefail", artifact, *job["script"]])


@pytest.fixture(params=[github, gitlab])
def job(request, tmp_path):
    """Returns a function that runs the job on a shift, and gives its status and the comment."""
    repo = GitRepo(tmp_path / "repo", {"main.tf": USERS.replace("@", '["a", "b", "c"]')})
    base = repo.head
    repo.commit({"main.tf": USERS.replace("@", '["a", "c"]')})
    environment = os.environ | {
        "PATH": f"{stand_ins(tmp_path / 'bin', FORGE)}:{os.environ['PATH']}",
        **dict.fromkeys(("FORGE", "RUNNER_TEMP"), str(tmp_path)),
        **dict.fromkeys(("NUMBER", "CI_MERGE_REQUEST_IID"), "5"),
        "GITHUB_REPOSITORY": "example/net",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
    }

    def run(description="", root=""):
        given = {"DESCRIPTION": description, "PLAN_ROOT": root}
        status = run_script(request.param(), repo.path, environment | given)
        return status, (tmp_path / "comment").read_text()

    return run


def test_one_comment_follows_the_pull_request(job, tmp_path):
    status, comment = job()
    assert (status, comment.startswith(MARKER)) == (1, True)
    assert "--accept terraform_data.user" in comment

    status, comment = job("Drops b.\r\n\r\ntfaudit-accept: `terraform_data.user[1]` \r\n")
    assert (status, "The gate passes." in comment) == (0, True)
    first, second = (tmp_path / "writes").read_text().splitlines()
    assert (first.split()[0], second.split()[0] != "POST", second[-2:]) == ("POST", True, "/2")


def test_the_description_stays_text(job, tmp_path):
    ran = tmp_path / "ran"
    lines = [f"$(touch {ran})", f"; touch {ran}", "--strict", "", "' @everyone <b>"]
    status, comment = job("\n".join(f"tfaudit-accept: {line}" for line in lines))
    assert (status, ran.exists()) == (1, False)
    assert "@everyone" not in "".join(comment.split("```")[::2])
    assert "@everyone" in comment


def test_a_job_that_cannot_judge_takes_back_its_last_comment(job, tmp_path):
    assert job("tfaudit-accept: terraform_data.*")[0] == 0
    (tmp_path / "real.json").write_text("{")
    status, comment = job("tfaudit-accept: terraform_data.*", root=".")
    assert (status, "could not judge" in comment, "passes" in comment) == (2, True, False)


def test_the_real_plan_decides_where_there_is_one(job, tmp_path):
    """Here `terraform state mv` has been run already, so nothing shifts any more."""

    def instance(index, name):
        values = {"id": name, "triggers_replace": name}
        address = {"address": f"terraform_data.user[{index}]", "index": index, "mode": "managed"}
        return address | {"type": "terraform_data", "name": "user", "values": values}

    state = [instance(*each) for each in enumerate("acb")]
    changes = [
        each | {"change": {"actions": [action], "before": each["values"], "after": after}}
        for each, action, after in zip(
            state,
            ("no-op", "no-op", "delete"),
            (state[0]["values"], state[1]["values"], None),
            strict=True,
        )
    ]
    plan = {
        "format_version": "1.2",
        "terraform_version": "1.15.5",
        "planned_values": {"root_module": {"resources": state[:2]}},
        "resource_changes": changes,
        "prior_state": {"format_version": "1.0", "values": {"root_module": {"resources": state}}},
    }
    (tmp_path / "real.json").write_text(json.dumps(plan))
    status, comment = job(root=".")
    assert (status, "1 to destroy" in comment) == (0, True)
