import json
import os
import subprocess

import pytest

from tests.support.cli import command, tfaudit
from tests.support.git import GitRepo, write_files
from tests.support.plans import block, call, edited, resource

USERS = block('variable "names"', "default = @") + resource(
    "user", "count = length(var.names); triggers_replace = var.names[count.index]"
)
SHIFT = edited(USERS, '["a", "b", "c"]', '["a", "c"]')


@pytest.fixture
def diff(tmp_path):
    def run(before, after, *options):
        write_files(tmp_path / "before", before)
        write_files(tmp_path / "after", after)
        return tfaudit("diff", "before", "after", *options, cwd=tmp_path)

    return run


def planned(result):
    return [(p["root"], p["environment"], p["status"]) for p in json.loads(result.stdout)["plans"]]


def test_text_reads_like_a_plan(diff):
    result = diff(*SHIFT)
    assert result.status == 0
    assert result.stdout.splitlines()[:9] == [
        "Root ., environment default",
        "",
        "Intended:",
        "  - terraform_data.user[2] will be destroyed",
        "",
        "Collateral:",
        "-/+ terraform_data.user[1] will be replaced",
        '      # shifted: was "b", is now "c"',
        '      triggers_replace: "b" -> "c"  # forces replacement',
    ]
    assert result.stdout.endswith("Plan: 1 to add, 0 to change, 2 to destroy.\n")


def test_json(diff):
    assert json.loads(diff(*SHIFT, "--format", "json").stdout)["changes"][0] == {
        "root": ".",
        "environment": "default",
        "address": "terraform_data.user[1]",
        "action": "replace",
        "reason": None,
        "cause": "shifted",
        "collateral": True,
        "related": None,
        "moved_from": None,
        "deposed": None,
        "note": None,
        "path": "main.tf",
        "line": 4,
        "arguments": [
            {
                "name": "triggers_replace",
                "before": '"b"',
                "after": '"c"',
                "on_change": "replace",
                "certain": True,
            }
        ],
    }


def test_the_gate_trips_on_collateral_only(diff):
    assert diff(*SHIFT, "--fail-on", "collateral").status == 1
    assert diff(*edited(USERS, '["a"]', '["a", "b"]'), "--fail-on", "collateral").status == 0


def test_unknown_trips_the_gate_only_when_strict(diff):
    sides = edited(block('variable "x"') + resource("a", "input = @"), "var.x", "1")
    assert diff(*sides, "--fail-on", "collateral").status == 0
    assert diff(*sides, "--fail-on", "collateral", "--strict").status == 1


def test_an_unread_file_is_status_3_unless_the_gate_trips(diff):
    before, after = SHIFT[0], SHIFT[1] | {"broken.tf": "resource {{"}
    result = diff(before, after)
    assert result.status == 3
    assert result.stderr.startswith("after: broken.tf:1:")
    assert diff(before, after, "--fail-on", "collateral").status == 1


def test_bad_usage_is_status_2(diff, tmp_path):
    assert "no Terraform files" in diff({"a.txt": ""}, {"a.txt": ""}).stderr
    assert tfaudit("diff", "main", "topic", cwd=tmp_path).status == 2
    repo = GitRepo(tmp_path / "repo", SHIFT[0])
    result = tfaudit("diff", "main", "absent", "--repo", repo, cwd=tmp_path)
    assert (result.status, "no revision absent" in result.stderr) == (2, True)


def test_revisions(tmp_path):
    repo = GitRepo(tmp_path / "repo", SHIFT[0])
    repo.commit(SHIFT[1])
    result = tfaudit("diff", "HEAD^", "HEAD", "--repo", repo, cwd=tmp_path)
    assert result.stdout.endswith("Plan: 1 to add, 0 to change, 2 to destroy.\n")


def test_only_affected_roots_and_environments_are_planned(diff):
    files = {
        "app/main.tf": USERS.replace("default = @", ""),
        "app/dev.tfvars": 'names = ["a"]',
        "app/prod.tfvars": "names = [@]",
        "caller/main.tf": call("m", source="../shared"),
        "shared/main.tf": resource("x", "input = @"),
        "reader/main.tf": resource("x", 'input = file("../data/value")'),
        "data/value": "@",
        "other/main.tf": resource("x"),
    }
    result = diff(*edited(files, "1", "2"), "--format", "json")
    assert planned(result) == [
        ("app", "prod", "kept"),
        ("caller", "default", "kept"),
        ("reader", "default", "kept"),
    ]
    assert len(json.loads(result.stdout)["changes"]) == 3


def test_roots_that_come_and_go(diff):
    result = diff(
        {"old/main.tf": resource("x")}, {"new/main.tf": resource("x")}, "--format", "json"
    )
    assert planned(result) == [("new", "default", "added"), ("old", "default", "removed")]
    assert [change["action"] for change in json.loads(result.stdout)["changes"]] == [
        "create",
        "delete",
    ]


def test_the_config_states_environments(diff, tmp_path):
    stated = '[[environments]]\nname = "live"\nvariables = { names = ["z"] }\n'
    (tmp_path / "tfaudit.toml").write_text(stated)
    result = diff(*SHIFT, "--format", "json")
    assert planned(result) == [(".", "live", "kept")]
    assert json.loads(result.stdout)["changes"] == []


@pytest.mark.parametrize("output", ["text", "json", "markdown"])
@pytest.mark.parametrize(
    "text",
    [
        USERS.replace("default", "sensitive = true\ndefault"),
        USERS.replace("triggers_replace", "password").replace("terraform_data", "nobody_knows"),
        USERS.replace("triggers_replace", "value").replace("terraform_data", "aws_ssm_parameter"),
        resource("a", "input = { api_key = @ }"),
        block('provider "x"', "login = @") + resource("a", "", "x_y"),
    ],
    ids=["variable", "name", "schema", "key", "provider"],
)
def test_secrets_are_never_shown(diff, text, output):
    result = diff(*edited(text, '["hush1", "hush2"]', '["hush2"]'), "--format", output)
    assert "(sensitive value)" in result.stdout or "provider.login" in result.stdout
    assert "hush" not in result.stdout


def test_repository_text_stays_text(diff):
    files = {"`<b>\nx/main.tf": resource("a", "input = @")}
    sides = edited(files, '"a"', '"```\\n# big \\u001b[2J"')
    assert "\x1b" not in diff(*sides).stdout
    lines = diff(*sides, "--format", "markdown").stdout.splitlines()
    assert lines[2].startswith("#### `` `<b> x ``, environment `default`")
    assert [line for line in lines if line.startswith("`")] == ["````text", "````"]


def test_markdown_fits_in_a_comment(diff):
    text = resource("a" * 300, "count = 200; input = @")
    files = {f"root{number}/main.tf": text for number in range(4)}
    comment = diff(*edited(files, "1", "2"), "--format", "markdown").stdout
    assert len(comment) < 65_536
    assert comment.startswith("### Predicted plan: 0 to add, 800 to change, 0 to destroy")


def test_the_warehouses_libraries_are_not_loaded(tmp_path):
    write_files(tmp_path, SHIFT[0])
    block_them = "sys.modules.update(dict.fromkeys(['polars', 'duckdb', 'altair']))"
    done = subprocess.run(
        command("diff", ".", ".", prelude=block_them), cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("output", ["text", "json", "markdown"])
def test_a_file_that_no_root_reads_is_no_all_clear(diff, output):
    sides = edited({"app/main.tf": resource("a"), "deploy/prod.tfvars": "n = @"}, "1", "2")
    result = diff(*sides, "--format", output, "--fail-on", "collateral")
    assert "deploy/prod.tfvars changes, and no root module is known to read it" in result.stdout
    assert (result.status, "No changes" in result.stdout) == (0, False)
    assert diff(*sides, "--strict").status == 1


@pytest.mark.parametrize("output", ["text", "json", "markdown"])
def test_no_changes_says_which_default_it_rests_on(diff, output):
    sides = edited(USERS.replace("@", "[]") + "# @\n", "1", "2")
    result = diff(*sides, "--format", output, "--strict")
    assert (result.status, "the default of var.names" in result.stdout) == (0, True)
    assert "No changes." not in result.stdout


def test_a_refused_plan_is_no_all_clear(diff):
    sides = edited(resource("a", "count = @; lifecycle {; prevent_destroy = true; }"), "1", "0")
    result = diff(*sides, "--strict", "--format", "markdown")
    assert result.status == 1
    assert result.stdout.splitlines()[0].endswith("1 to destroy; 1 likely to be refused")


@pytest.mark.parametrize(
    "sides",
    [
        edited(USERS.replace("terraform_data", "nobody_knows"), '["a", "b"]', '["b"]'),
        edited(call("@", "size = 1", "a/b/c"), "vpc", "network"),
    ],
    ids=["no provider facts", "renamed call"],
)
def test_a_sure_collateral_change_trips_the_gate_though_its_action_is_unknown(diff, sides):
    result = diff(*sides, "--fail-on", "collateral")
    assert (result.status, "Collateral:\n  ? " in result.stdout) == (1, True)


def test_a_name_that_the_locale_cannot_spell_is_escaped(tmp_path):
    for side, text in zip("ab", edited(USERS, '["a", "é", "c"]', '["a", "c"]'), strict=True):
        write_files(tmp_path / side, text)
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        command("diff", "a", "b"), cwd=tmp_path, env=environment, capture_output=True
    )
    assert (done.returncode, b'was "\\xe9"' in done.stdout) == (0, True)
