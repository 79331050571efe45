"""A finding changes only on evidence. Each story is followed by its test; all share four nights."""

import shutil
from datetime import date

import pytest

from tests.support.cli import Audit
from tests.support.drift import drifting, keyed
from tests.support.git import GitRepo, write_files
from tests.support.nights import configure_night, snapshot, sources

STORIES = []
BROKEN = "oops {\n"
NUMBERS = 'variable "l" {}\noutput "m" { value = { for i, x in var.l : i => x } }\n'
USES_NUMBERS = """module "m" {
  source = "%s"
  l      = ["a", "b", "c"]
}
resource "aws_s3_bucket" "s" {
  for_each = module.m.m
  bucket   = each.value
}
"""
READS = """locals { u = %s }
resource "aws_s3_bucket" "u" {
  count  = length(local.u)
  bucket = local.u[count.index].name
}
"""
USERS = '[{"name": "ada"}, {"name": "bo"}, {"name": "cy"}]'


def story(function):
    STORIES.append(function)
    return function


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """Each night's warehouse by its number. The fifth accepts what still cannot be read."""
    home = tmp_path_factory.mktemp("estate")
    audit, kept = Audit(home / "audit"), {}
    (audit.folder / "rules").mkdir()
    stories = {each(home): {} for each in STORIES}
    for night, status in enumerate([0, 3, 3, 0, 0], start=1):
        configure_night(audit, stories)
        options = ["--no-history", "--jobs", 1, *["--accept-unread"] * (night == 5)]
        result = audit.run(*options, on=date(2026, 3, night), status=status)
        kept[night] = snapshot(audit, home / str(night))
        kept[night].stderr = result.stderr
    return kept


def events(nights, repo):
    return nights[5].rows(f"""
        SELECT run_id, split_part(address, '.', 2), event FROM finding_events
        WHERE run_id > 1 AND repo = '{repo}' ORDER BY ALL
    """)


def stale(night, repo):
    query = f"SELECT split_part(address, '.', 2), stale FROM findings WHERE repo = '{repo}'"
    return dict(night.rows(query))


def failed(night, repo):
    query = f"SELECT path, error FROM files WHERE repo = '{repo}' AND status = 'failed'"
    return dict(night.rows(query))


@story
def a_module_in_between(home):
    files = {"mid/main.tf": NUMBERS, "prod/main.tf": USES_NUMBERS % "../mid"}
    yield sources(repo := write_files(home / "between", files))
    write_files(repo, {"mid/main.tf": NUMBERS + BROKEN, "prod/more.tf": drifting("meanwhile")})
    yield sources(repo)
    shutil.rmtree(repo / "mid")
    yield sources(repo)
    write_files(repo, files)


def test_what_came_while_a_module_was_unreadable_is_new_once_it_can_be_seen(nights):
    assert stale(nights[2], "between") == stale(nights[3], "between") == {"s": True}
    withheld = "SELECT address FROM withheld_findings WHERE repo = 'between'"
    assert nights[2].rows(withheld) == [("terraform_data.meanwhile",)]
    assert events(nights, "between") == [(4, "meanwhile", "opened")]


@story
def an_override(home):
    override = 'resource "terraform_data" "u" { input = count.index }\n'
    repo = write_files(home / "override", {"main.tf": drifting("u"), "override.tf": override})
    for text in (override, override + BROKEN, BROKEN, override):
        yield sources(write_files(repo, {"override.tf": text}))


def test_a_finding_that_only_a_broken_override_brings_is_not_new(nights):
    assert stale(nights[2], "override") == {}
    assert events(nights, "override") == []


@story
def a_file_that_never_parses(home):
    files = {"a.tf": drifting("a"), "b.tf": drifting("b"), "never.tf": BROKEN}
    yield sources(repo := write_files(home / "never", files))
    yield sources(write_files(repo, {"a.tf": keyed("a"), "c.tf": drifting("c")}))
    yield sources(write_files(repo, {"b.tf": None, "never.tf": BROKEN + drifting("b")}))


def test_a_file_that_never_parsed_hides_only_what_may_have_moved_into_it(nights):
    assert stale(nights[1], "never") == {"a": False, "b": False}
    assert stale(nights[4], "never") == {"b": True, "c": False}
    assert events(nights, "never") == [(2, "a", "fixed"), (2, "c", "opened"), (5, "b", "fixed")]


@story
def a_broken_neighbour(home):
    call = 'module "m" {\n  source = "../shared"\n}\n'
    files = {"shared/main.tf": keyed("s"), "one/main.tf": call, "two/main.tf": call + drifting("a")}
    yield sources(repo := write_files(home / "neighbour", files))
    write_files(repo, {"one/main.tf": BROKEN, "two/main.tf": call + drifting("b")})


def test_a_root_is_judged_while_another_caller_of_its_module_is_broken(nights):
    assert events(nights, "neighbour") == [(2, "a", "fixed"), (2, "b", "opened")]


@story
def a_move_into_a_broken_module(home):
    inline = USES_NUMBERS.replace("module.m.m", '{ for i, x in ["a", "b"] : i => x }')
    yield sources(repo := write_files(home / "moved", {"main.tf": inline[inline.index("reso") :]}))
    write_files(repo, {"main.tf": USES_NUMBERS % "./new", "new/main.tf": NUMBERS + BROKEN})


def test_a_new_module_that_cannot_be_read_fixes_nothing_until_that_is_accepted(nights):
    assert events(nights, "moved") == [(5, "s", "fixed")]


@story
def a_library_out_of_reach(home):
    library = GitRepo(home / "library", {"main.tf": NUMBERS})
    call = USES_NUMBERS % f"git::{library.url}%s"
    repo = write_files(home / "caller", {"main.tf": call % ""})
    yield sources(repo, library.url)
    library.path.rename(home / "away")
    yield sources(repo, library.url)
    (home / "away").rename(library.path)
    yield sources(write_files(repo, {"main.tf": call % "?ref=v9"}), library.url)
    unaudited = 'module "other" {\n  source = "example/other/aws"\n}\n'
    write_files(repo, {"main.tf": call % "" + unaudited})


def test_a_module_that_is_no_longer_followed_fixes_nothing(nights):
    assert [stale(nights[n], "caller")["s"] for n in (1, 3, 4)] == [False, True, False]
    assert "which caller/. uses" in nights[3].stderr
    assert events(nights, "caller") == []


@story
def a_failed_caller(home):
    module = 'variable "l" {}\n' + READS % "var.l"
    library = GitRepo(home / "called", {"main.tf": module})
    call = f'module "m" {{\n  source = "git::{library.url}"\n  l = {USERS}\n}}\n'
    repo = write_files(home / "calling", {"prod/main.tf": call})
    both = sources(repo, library.url)
    yield both
    repo.rename(home / "calling away")
    yield both
    yield both
    (home / "calling away").rename(repo)


def test_a_library_keeps_its_severity_while_its_caller_cannot_be_read(nights):
    query = "SELECT severity, stale FROM findings WHERE repo LIKE '%called'"
    assert [nights[n].rows(query) for n in (1, 3, 4)] == [
        [("critical", is_stale)] for is_stale in (False, True, False)
    ]


@story
def missing_mounts(home):
    files = {"envs/prod/main.tf": drifting("a"), "gone/main.tf": drifting("b")}
    whole, part = write_files(home / "whole", files), write_files(home / "part", files)
    yield sources(whole, part)
    for folder in (whole, part / "envs", part / "gone"):
        shutil.rmtree(folder)
    whole.mkdir()
    write_files(part, {"envs/.gitkeep": "", "README.md": ""})
    yield sources(whole, part)
    yield sources(whole, part)
    write_files(whole, files)
    write_files(part, {"envs/prod/main.tf": drifting("a")})


def test_an_emptied_folder_is_unread_and_a_removed_one_is_fixed(nights):
    assert "could not read whole: it is empty" in nights[3].stderr
    assert stale(nights[3], "whole") == {"a": True, "b": True}
    assert list(failed(nights[3], "part")) == ["envs"]
    assert events(nights, "whole") == []
    assert events(nights, "part") == [(2, "b", "fixed")]


@story
def data_in_dotfiles(home):
    names = 'locals {\n  names = yamldecode(file("${path.module}/teams/a/.config.yaml"))\n}\n'
    files = {"main.tf": drifting("a") + names, "teams/a/.config.yaml": "[ash, birch]"}
    yield sources(write_files(home / "hidden", files))


def test_a_folder_of_dotfiles_that_the_code_reads_is_not_empty(nights):
    assert not failed(nights[2], "hidden")
    assert stale(nights[2], "hidden") == {"a": False}


@story
def a_commit_that_deletes_all(home):
    repo = GitRepo(home / "deleted", {"main.tf": drifting("a")})
    yield sources(repo)
    repo.commit({"main.tf": None})


def test_a_commit_is_evidence_that_files_are_gone(nights):
    assert events(nights, "deleted") == [(2, "a", "fixed")]


DECODE = '%s(file("${path.module}/u.%s"))'
BAD_DATA = {
    "semicolons": ("csv", "name;team\nada;x\nbo;y\ncy;z\n", "separated by semicolons"),
    "renamed": ("csv", "user,team\nada,x\nbo,y\ncy,z\n", 'no column "name"'),
    "ragged": ("csv", "name,team\nada\n", "wrong number of fields"),
    "json": ("json", USERS[:-3], "jsondecode()"),
    "yaml": ("yaml", USERS[:-3], "yamldecode()"),
    "missing": ("json", None, "no such file"),
}


@story
def bad_data(home):
    files = {}
    for name, (kind, text, _) in BAD_DATA.items():
        files[f"{name}/main.tf"] = READS % (DECODE % (f"{kind}decode", kind))
        files[f"{name}/u.{kind}"] = text
    files["template/main.tf"] = 'output "o" { value = templatefile("${path.module}/t", {}) }\n'
    files["template/t"] = "text\n${oops"
    yield sources(write_files(home / "data", {k: v for k, v in files.items() if v}))


@pytest.mark.parametrize("name", BAD_DATA)
def test_a_broken_data_file_is_named_and_its_impact_is_not_known(nights, name):
    kind, _, cause = BAD_DATA[name]
    assert cause in failed(nights[1], "data")[f"{name}/u.{kind}"]
    assert f"could not read data/{name}/u.{kind}" in nights[1].stderr
    known = f"FROM impacts WHERE root_repo = 'data' AND root = '{name}' AND status = 'known'"
    assert nights[1].rows(known) == []


def test_a_broken_template_is_named_though_nothing_is_counted_by_it(nights):
    assert failed(nights[1], "data")["template/t"].startswith("line 2: ")


@story
def optional_data(home):
    either = 'try(jsondecode(file("u.yaml")), yamldecode(file("u.yaml")))'
    optional = """locals {
  tried  = try(jsondecode(file("${path.module}/tried.json")), [])
  tested = fileexists("tested.json") ? file("tested.json") : ""
}
resource "terraform_data" "t" { count = length(local.tried) + length(local.tested) > 0 ? 1 : 0 }
"""
    files = {"main.tf": READS % either + optional, "u.yaml": "- name: ada\n- name: bo\n"}
    repo = write_files(home / "optional", files | {"tried.json": "[]", "tested.json": ""})
    yield sources(repo)
    write_files(repo, {"tried.json": None, "tested.json": None, "more.tf": drifting("a")})


def test_a_file_that_the_code_can_do_without_is_no_fault(nights):
    assert failed(nights[1], "optional") == failed(nights[2], "optional") == {}
    assert events(nights, "optional") == [(2, "a", "opened")]


@story
def a_lost_include(home):
    unit = 'include {\n  path = "../root.hcl"\n}\nterraform {\n  source = "../module"\n}\n'
    files = {
        "root.hcl": f"inputs = {{\n  l = {USERS}\n}}\n",
        "prod/terragrunt.hcl": unit,
        "module/main.tf": 'variable "l" { type = list(any) }\n' + READS % "var.l",
    }
    yield sources(repo := write_files(home / "include", files))
    yield sources(write_files(repo, {"root.hcl": None}))
    yield sources(repo)
    write_files(repo, files)


def test_a_missing_terragrunt_include_regrades_nothing(nights):
    assert stale(nights[3], "include") == {"u": True}
    assert events(nights, "include") == []


@story
def a_rule_added_meanwhile(home):
    repo = write_files(home / "ruled", {"main.tf": keyed("a")})
    yield sources(repo)
    rule = "SELECT repo, path, line, address, 'No' AS message FROM resources WHERE repo = 'ruled'"
    write_files(home, {"audit/rules/banned.sql": rule, "ruled/more.tf": BROKEN})
    yield sources(repo)
    write_files(repo, {"more.tf": None})


def test_what_a_new_rule_finds_in_a_stale_module_is_not_new_once_it_is_mended(nights):
    assert events(nights, "ruled") == [(3, "a", "rules_added")]
