"""`fix --breaking` gives each audited caller its patch, and says in which order to release them."""

import re

import pytest

from tests.support.fixes import TEAM, block, counted, resource
from tests.support.git import GitRepo

URL = "git::https://example.com/acme"
BACKEND = block("terraform", 'backend "local" {}')


def call(names, source=f"{URL}/people.git//modules/team?ref=v1.0.0"):
    return block('module "team"', f'source = "{source}"', f"names  = {names}")


def unit(names):
    source = f'source = "{URL}/people.git//modules/team?ref=v1.0.0"'
    return block("terraform", source) + f"inputs = {{ names = {names} }}\n"


@pytest.fixture
def organisation(audit, tmp_path):
    def make(module=TEAM, **others):
        repos = {}
        for name, files in {"people": {"modules/team/main.tf": module}, **others}.items():
            repos[name] = GitRepo(tmp_path / name, files)
            repos[name].git("remote", "add", "origin", f"https://example.com/acme/{name}.git")
            repos[name].tag("v1.0.0")
        audit.configure(f"sources = {[str(each) for each in repos.values()]}")
        return repos

    return make


def breaking(audit, repos, *options):
    return audit.call("fix", repos["people"], "--breaking", "--patch-dir", "out", *options)


def order(result):
    return re.findall(r"(?m)^  \d\. ([^:]+):", result.stderr)


def patched(audit, repos, name, path="main.tf"):
    repos[name].git("apply", str(audit.folder / f"out/tfaudit-{name}-1.patch"))
    return (repos[name].path / path).read_text()


def test_each_repository_gets_its_patch(audit, organisation):
    repos = organisation(
        shop={"main.tf": BACKEND + call('["bo", "ada"]')}, live={"a/terragrunt.hcl": unit('["cy"]')}
    )
    result = breaking(audit, repos, "--release", "v2.0.0")
    assert "+  for_each = toset(var.names)" in result.stdout
    assert "moved" not in result.stdout
    assert order(result) == ["people", "live", "shop"]
    shop, live = patched(audit, repos, "shop"), patched(audit, repos, "live", "a/terragrunt.hcl")
    assert 'user[1]\n  to   = module.team.terraform_data.user["ada"]' in shop
    assert 'to   = terraform_data.user["cy"]' in live
    assert "ref=v2.0.0" in shop
    assert "ref=v2.0.0" in live


def test_a_caller_that_follows_a_branch_goes_first(audit, organisation):
    floating = call('["a"]', f"{URL}/people.git//modules/team")
    repos = organisation(shop={"main.tf": BACKEND + floating}, zoo={"main.tf": call('["b"]')})
    result = breaking(audit, repos)
    assert order(result) == ["shop", "people", "zoo"]
    assert "name the new release in main.tf" in result.stderr


def test_a_list_that_passes_through_a_third_repository(audit, organisation):
    wrapper = block('variable "names"') + call("var.names")
    outer = call('["a"]', f"{URL}/wrapper.git//modules/w?ref=v1.0.0")
    repos = organisation(wrapper={"modules/w/main.tf": wrapper}, app={"main.tf": BACKEND + outer})
    assert order(breaking(audit, repos)) == ["people", "wrapper", "app"]
    assert 'module.team.module.team.terraform_data.user["a"]' in patched(audit, repos, "app")


def test_a_repository_that_calls_its_own_release(audit, organisation):
    repos = organisation()
    repos["people"].commit({"live/main.tf": BACKEND + call('["a"]')})
    result = breaking(audit, repos)
    assert order(result) == ["people", "people (its own callers)"]
    assert "live/main.tf" not in result.stdout


def test_two_modules_share_one_patch_of_a_file(audit, organisation):
    other = call('["z"]').replace("team", "guests")
    repos = organisation(shop={"main.tf": BACKEND + call('["a"]') + other})
    repos["people"].commit({"modules/guests/main.tf": TEAM})
    repos["people"].git("tag", "-f", "v1.0.0")
    breaking(audit, repos)
    assert patched(audit, repos, "shop").count("moved {") == 2


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (call('["a", "a"]'), "duplicate-elements"),
        ('data "x" "y" {}\n' + call("data.x.y.names"), "unknown-collection"),
        (block("terraform", 'required_version = "~> 1.2.0"') + call('["a"]'), "terraform-version"),
    ],
)
def test_a_caller_that_cannot_be_served_declines_in_fix_and_in_the_audit(
    audit, organisation, text, reason
):
    repos = organisation(shop={"main.tf": BACKEND + text})
    assert breaking(audit, repos).stdout == ""
    audit.run("--no-history", "--jobs", "1")
    assert audit.rows("SELECT fix_reason FROM findings WHERE repo = 'people'") == [(reason,)]


def test_a_caller_of_a_release_with_other_instances_declines(audit, organisation):
    older = block('variable "names"') + counted("sort(var.names)")
    repos = organisation(older, shop={"main.tf": BACKEND + call('["b", "a"]')})
    repos["people"].commit({"modules/team/main.tf": TEAM})
    assert "names a release from which the block would change" in breaking(audit, repos).stderr


def test_the_audit_follows_an_edit_of_the_caller(audit, organisation):
    repos = organisation(shop={"main.tf": BACKEND + call('["a"]')})
    audit.run("--no-history", "--jobs", "1")
    ((status, note),) = audit.rows("SELECT fix_status, fix_note FROM findings")
    assert (status, "main.tf of shop. Needs --breaking" in note) == ("needs flag", True)
    repos["shop"].commit({"main.tf": BACKEND + call('["a", "a"]')})
    audit.run("--no-history", "--jobs", "1")
    assert audit.rows("SELECT fix_status FROM findings") == [("declined",)]


def test_write_saves_the_patches_and_leaves_other_repositories_alone(audit, organisation):
    repos = organisation(shop={"main.tf": BACKEND + call('["a"]')})
    audit.call("fix", repos["people"], "--breaking", "--write")
    assert (repos["people"].path / "tfaudit-shop-1.patch").is_file()
    assert repos["shop"].git("status", "--short") == ""


@pytest.mark.parametrize("options", [["--release", "v2"], ["--breaking", "--release", 'v2"']])
def test_a_wrong_release_is_refused(audit, organisation, options):
    assert "--release" in audit.call("fix", organisation()["people"], *options, status=2).stderr


def test_without_the_flag_an_audited_caller_holds_back_the_fix(audit, organisation):
    repos = organisation(shop={"main.tf": BACKEND + call('["a"]')})
    repos["people"].commit({"live/main.tf": BACKEND + call('["b"]', "../modules/team")})
    result = audit.call("fix", repos["people"])
    assert (result.stdout, "Needs --breaking" in result.stderr) == ("", True)


def test_a_repository_that_cannot_be_searched_is_named(audit, organisation):
    repos = organisation()
    audit.configure(f"sources = {[str(repos['people']), 'gone']}")
    assert "warning: gone was not searched for callers" in breaking(audit, repos).stderr


def test_a_library_that_writes_the_list_itself_gets_the_moves(audit, organisation):
    repos = organisation(wrapper={"modules/w/main.tf": call('["a"]')})
    breaking(audit, repos)
    assert 'terraform_data.user["a"]' in patched(audit, repos, "wrapper", "modules/w/main.tf")


def test_a_list_stays_a_list_while_an_audited_caller_passes_one(audit, organisation):
    ids = resource("n") + call('["a-${terraform_data.n.id}"]').replace("names ", "ids")
    repos = organisation(TEAM.replace("names", "ids"), shop={"main.tf": BACKEND + ids})
    assert breaking(audit, repos).stdout == ""


def test_a_vendored_module_takes_one_line(audit, tmp_path):
    files = {"vendor/team/main.tf": TEAM + counted("var.names", "b")}
    repo = GitRepo(tmp_path / "r", files | {"main.tf": call('["a"]', "./vendor/team")})
    first, last = audit.call("fix", repo).stderr.splitlines()
    assert (first.startswith("vendor/team is a vendored"), last) == (True, "Nothing to fix.")


def test_a_wrapper_is_told_that_its_own_release_may_break_its_callers(audit, organisation):
    wrapper = block('variable "names"') + call("var.names")
    shop = {"main.tf": BACKEND + call('["a"]')}
    repos = organisation(wrapper={"modules/w/main.tf": wrapper}, shop=shop)
    said = breaking(audit, repos).stderr
    assert re.findall(r"callers of (\S+) decide the list", said) == ["modules/w"]


def test_a_call_that_is_switched_off_is_in_the_release_order(audit, organisation):
    off = call('["a"]').replace("  names", "  count = 0\n  names")
    repos = organisation(shop={"main.tf": BACKEND + off})
    assert order(breaking(audit, repos)) == ["people", "shop"]
