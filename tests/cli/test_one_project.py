"""`run`, `diff`, `fix` and history read a repository alike."""

import json

import pytest

from tests.support.git import GitRepo, write_files
from tests.support.plans import block, call, resource

USERS = resource("user", "count = length(var.names); triggers_replace = var.names[count.index]")
SOURCE = "git::https://git.example/acme/users.git?ref=v1"


def caller(names):
    return {"main.tf": call("users", f"names = {json.dumps(list(names))}", SOURCE)}


@pytest.fixture
def library(tmp_path):
    files = {
        "main.tf": block('variable "names"') + USERS + block('output "extra"', 'value = ["z"]')
    }
    repo = GitRepo(tmp_path / "users", files, date="2026-01-01")
    repo.git("remote", "add", "origin", "https://git.example/acme/users.git")
    repo.tag("v1")
    return repo


@pytest.fixture
def app(tmp_path):
    repo = GitRepo(tmp_path / "app", caller("abc"), date="2026-01-02")
    repo.commit(caller("ac"), date="2026-01-03")
    return repo


def actions(audit, app):
    result = audit.call("diff", "HEAD^", "HEAD", "--repo", app, "--format", "json")
    return {change["address"]: change["action"] for change in json.loads(result.stdout)["changes"]}


SHIFT = {
    "module.users.terraform_data.user[1]": "replace",
    "module.users.terraform_data.user[2]": "delete",
}


def test_diff_follows_the_sources_of_the_config(audit, app, library):
    assert actions(audit, app) == {"module.users": "unknown"}
    audit.configure(f"sources = [{json.dumps(str(library))}]")
    assert actions(audit, app) == SHIFT


def test_diff_follows_the_sources_of_the_last_run(audit, app, library):
    audit.run(app, library, "--no-history")
    assert actions(audit, app) == SHIFT


def test_diff_follows_a_call_to_a_release_of_its_own_repository(audit, library):
    for names in ("abc", "ac"):
        library.commit({"live/main.tf": caller(names)["main.tf"]})
    assert actions(audit, library) == SHIFT


def test_a_checkout_has_the_environments_of_the_name_that_it_is_audited_under(audit, library):
    library.commit(
        {"main.tf": block('variable "names"') + USERS.replace("var.names[", "reverse(var.names)[")}
    )
    audit.configure(
        'sources = ["https://git.example/acme/users.git"]\n'
        'environments = [{ name = "p", repo = "acme/users", variables = { names = ["a", "b"] } }]'
    )
    assert actions(audit, library) == {f"terraform_data.user[{at}]": "replace" for at in (0, 1)}


def reading_the_library(names):
    listed = block("locals", f"names = sort(concat({json.dumps(list(names))}, module.users.extra))")
    return {"main.tf": caller("")["main.tf"] + listed + USERS.replace("var.", "local.")}


def test_history_follows_a_module_once_it_is_audited(audit, tmp_path, library):
    app = GitRepo(tmp_path / "app", reading_the_library("abc"), date="2026-01-02")
    app.commit(reading_the_library("ac"), date="2026-01-03")
    query = "SELECT instances_affected FROM incidents WHERE instances_affected IS NOT NULL"
    audit.run(app, on="2026-02-01")
    assert audit.rows(query) == []
    audit.run(app, library, on="2026-02-02")
    assert audit.rows(query) == [(2,)]


def test_fix_offers_what_the_run_says(audit, tmp_path, library):
    folder = write_files(tmp_path / "app", reading_the_library("abc"))
    assert "declined" in audit.call("fix", folder).stderr
    audit.run(folder, library)
    assert audit.rows("SELECT fix_status FROM findings WHERE repo = 'app'") == [("available",)]
    assert 'to   = terraform_data.user["z"]' in audit.call("fix", folder).stdout


def test_the_examples_of_the_config_are_examples_to_every_stage(audit, tmp_path):
    files = {f"demos/a/env/{name}.tfvars": "names = []" for name in "abcdefg"}
    folder = write_files(
        tmp_path / "r", files | {"demos/a/main.tf": block('variable "names"') + USERS}
    )
    audit.run(folder)
    assert audit.rows("SELECT count(*) FROM environments") == [(7,)]
    audit.configure('low_priority_paths = ["demos/*"]')
    audit.run(folder)
    assert audit.rows("SELECT count(*) FROM environments") == [(5,)]
    assert audit.rows("SELECT low_priority FROM findings") == [(True,)]


def test_production_of_the_config_is_kept_when_environments_are_left_out(audit, tmp_path):
    files = {f"examples/env/{name}.tfvars": "names = []" for name in [*"abcdefg", "real"]}
    files["examples/main.tf"] = block('variable "names"') + USERS
    audit.configure('production_environments = ["real"]')
    audit.run(write_files(tmp_path / "r", files))
    assert ("real",) in audit.rows("SELECT environment FROM environments")
