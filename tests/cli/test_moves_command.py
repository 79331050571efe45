import json
import re

import pytest

from tests.support.cli import tfaudit
from tests.support.git import GitRepo, write_files
from tests.support.moves import counted, keyed, names
from tests.support.plans import block

REKEYED = names("ab") + counted(), names("ab") + keyed()
SHIFTED = names("abc") + counted(), names("ac") + counted()


def sides(folder, texts):
    pairs = zip(("before", "after"), texts, strict=True)
    return [write_files(folder / name, {"main.tf": text}) for name, text in pairs]


def as_json(*arguments):
    return json.loads(tfaudit("moves", *arguments, "--format", "json").stdout)


def state_file(folder, values):
    instances = [
        {"index_key": at, "attributes": {"id": f"id-{at}", "triggers_replace": typed}}
        for at, typed in enumerate({"value": value, "type": "string"} for value in values)
    ]
    user = {"mode": "managed", "type": "terraform_data", "name": "user", "instances": instances}
    path = folder / "state.json"
    path.write_text(json.dumps({"version": 4, "serial": 1, "lineage": "x", "resources": [user]}))
    return path


def test_json_has_the_moves_in_order_and_both_plans(tmp_path):
    document = as_json(*sides(tmp_path, SHIFTED))
    where = {"root": ".", "environment": "default", "by": "state_mv"}
    assert document["moves"] == [
        where | {"from": "terraform_data.user[1]", "to": "terraform_data.user[3]"},
        where | {"from": "terraform_data.user[2]", "to": "terraform_data.user[1]"},
    ]
    (plan,) = document["plans"]
    assert (plan["without"]["destroy"], plan["with"]["destroy"]) == (2, 1)


def test_text_shows_both_plans_and_the_script(tmp_path):
    result = tfaudit("moves", *sides(tmp_path, SHIFTED))
    assert result.status == 0 and "terraform state push" in result.stdout
    assert "Without the moves: 1 to add, 0 to change, 2 to destroy; 1 collateral." in result.stdout
    assert "With the moves: 0 to add, 0 to change, 1 to destroy." in result.stdout


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_written_blocks_leave_nothing_to_plan_or_to_write(tmp_path, line_end):
    before, after = sides(tmp_path, [text.replace("\n", line_end) for text in REKEYED])
    assert "Added to main.tf" in tfaudit("moves", before, after, "--write").stdout
    written = (after / "main.tf").read_bytes()
    assert written.count(b"\n") == written.count(line_end.encode())
    assert "No changes" in tfaudit("diff", before, after).stdout
    assert tfaudit("moves", before, after, "--write").stdout == "No moves are needed.\n"


def test_write_saves_a_script_once(tmp_path):
    before, after = sides(tmp_path, SHIFTED)
    for _ in range(2):
        (plan,) = as_json(before, after, "--write")["plans"]
    assert [each.read_text() for each in after.glob("*.sh")] == [plan["script"]]


def test_revisions_are_written_only_into_a_checkout_of_after(tmp_path):
    repo = GitRepo(tmp_path / "repo", {"main.tf": REKEYED[0]})
    repo.commit({"main.tf": REKEYED[1]})
    arguments = "moves", "HEAD~", "HEAD", "--repo", repo.path, "--write"
    assert tfaudit(*arguments).status == 0 and "moved {" in (repo.path / "main.tf").read_text()
    again = tfaudit(*arguments)
    assert again.status == 2 and "needs AFTER checked out" in again.stderr


def test_no_script_is_saved_in_a_repository_without_a_checkout(tmp_path):
    repo = GitRepo(tmp_path / "repo", {"main.tf": SHIFTED[0]})
    repo.commit({"main.tf": SHIFTED[1]})
    result = tfaudit("moves", "HEAD~", "HEAD", "--repo", repo.git_dir, "--write")
    assert "needs AFTER checked out" in result.stderr and not list(repo.git_dir.glob("*.sh"))


def test_an_unread_file_is_never_no_moves_needed(tmp_path):
    result = tfaudit("moves", *sides(tmp_path, [SHIFTED[0], "resource {"]))
    assert result.status == 3 and "not all of the plan is known" in result.stdout


@pytest.mark.parametrize(("applied", "count"), [("abc", 2), ("ac", 0), ("cab", 3)])
def test_a_state_decides_where_the_instances_are(tmp_path, applied, count):
    document = as_json(*sides(tmp_path, SHIFTED), "--state", state_file(tmp_path, applied))
    assert document["plans"][0]["with"]["add"] == 0
    assert len(document["moves"]) == count


def test_variables_make_an_unknown_list_known(tmp_path):
    head = block('variable "names"', "type = list(string)") + block("locals", "names = var.names")
    folders = sides(tmp_path, [head + counted(), head + keyed()])
    assert as_json(*folders)["plans"][0]["unseen"]
    (move,) = as_json(*folders, "--var", 'names=["q"]')["moves"]
    assert move["to"] == 'terraform_data.user["q"]'


def test_diff_offers_the_moves_above_its_totals(tmp_path):
    text = tfaudit("diff", *sides(tmp_path, SHIFTED)).stdout
    assert "terraform_data.user[2] -> terraform_data.user[1]  # state mv" in text
    assert "With them: 0 to add, 0 to change, 1 to destroy." in text
    assert text.splitlines()[-1].startswith("Plan: ")


def test_a_comment_offers_the_moves_and_keeps_keys_inside_code(tmp_path):
    listed = block("locals", 'names = ["a", "```\\n@all <img src=x>"]')
    folders = sides(tmp_path, [listed + counted(), listed + keyed()])
    comment = tfaudit("diff", *folders, "--format", "markdown").stdout
    assert "````hcl\nmoved {" in comment
    assert "@all" not in re.sub(r"(?ms)^(`{3,})\w*$.*?^\1$", "", comment)


def test_a_comment_has_a_whole_script_or_none(tmp_path):
    for size, is_shown in ((3, True), (400, False)):
        many = [f"name-{at}" for at in range(size)]
        folders = sides(tmp_path, [names(many) + counted(), names(many[1:]) + counted()])
        comment = tfaudit("diff", *folders, "--format", "markdown").stdout
        assert ("state pull" in comment, "state push" in comment) == (is_shown, is_shown)
        assert ("more than fits here" in comment) != is_shown and len(comment) < 65_536
