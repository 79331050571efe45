"""Findings from night to night, on real git repositories.

Each story is followed by its test. All are audited together, from 1 to 4 March 2026.
"""

from datetime import date

import pytest

from tests.support.cli import Audit
from tests.support.drift import drifting, keyed
from tests.support.git import GitRepo, write_files
from tests.support.nights import configure_night, snapshot, sources

STORIES = []


def story(function):
    STORIES.append(function)
    return function


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """Each night's warehouse by its number. The second is made in stages, and modelled twice."""
    home = tmp_path_factory.mktemp("estate")
    audit, kept = Audit(home / "audit"), {}
    stories = {each(home): {} for each in STORIES}
    for night, status in enumerate([0, 3, 3, 0], start=1):
        configure_night(audit, stories)
        day = date(2026, 3, night)
        if night == 2:
            audit.call("ingest", on=day, status=status)
            audit.call("model", on=day, status=status)
            kept["first model"] = snapshot(audit, home / "first model")
        audit.call("model" if night == 2 else "run", on=day, status=status)
        kept[night] = snapshot(audit, home / str(night))
    return kept


def findings(audit, repo, columns="status", rule="index-drift"):
    """By the name of the resource. `repo` is a regular expression."""
    rows = audit.rows(f"""
        SELECT split_part(address, '.', 2), {columns} FROM findings
        WHERE repo ~ '{repo}' AND rule = '{rule}'
    """)
    return {name: rest[0] if len(rest) == 1 else tuple(rest) for name, *rest in rows}


def events(audit, repo):
    return audit.rows(f"""
        SELECT split_part(address, '.', 2), event, open_change FROM finding_events
        WHERE run_id = (SELECT max(run_id) FROM runs) AND repo ~ '{repo}' ORDER BY ALL
    """)


@story
def a_life(home):
    repo = GitRepo(home / "life", {"main.tf": drifting("a")}, date="2026-01-01")
    yield sources(repo.url)
    for day, files in [
        ("2026-03-02", {"main.tf": None, "moved.tf": "\n\n" + drifting("a")}),
        ("2026-03-03", {"moved.tf": keyed("a")}),
        ("2026-03-04", {"moved.tf": drifting("a")}),
    ]:
        repo.commit(files, date=day)
        yield sources(repo.url)


def test_a_finding_goes_new_open_fixed_and_reopened_and_survives_a_move(nights):
    repo, first_day = ".*/life", date(2026, 3, 1)
    fingerprint = findings(nights[1], repo, "fingerprint")["a"]
    assert findings(nights[1], repo) == {"a": "new"}

    assert findings(nights[2], repo, "fingerprint, status, path, line, first_seen") == {
        "a": (fingerprint, "open", "moved.tf", 7, first_day)
    }
    assert events(nights[2], repo) == []

    assert findings(nights[3], repo) == {}
    query = "SELECT fingerprint, open_since FROM finding_events WHERE event = 'fixed'"
    assert nights[3].rows(f"{query} AND repo ~ '{repo}'") == [(fingerprint, first_day)]

    assert findings(nights[4], repo, "status, first_seen") == {"a": ("new", first_day)}
    assert events(nights[4], repo) == [("a", "reopened", 1)]


@story
def an_outage(home):
    away = GitRepo(home / "away", {"main.tf": drifting("a") + drifting("b")})
    here = GitRepo(home / "here", {"main.tf": drifting("c")})
    both = sources(away.url, here)
    yield both
    away.path.rename(home / "hidden")
    here.commit({"main.tf": keyed("c")})
    yield both
    waiver = '{ rule = "index-drift", repo = "*/away", address = "*.b", reason = "Going away" }'
    yield both | {"waivers": [waiver]}
    (home / "hidden").rename(away.path)
    away.commit({"main.tf": keyed("a") + drifting("b")})


def test_an_unreachable_repository_fixes_nothing(nights):
    repo, columns = ".*/away|here", "status, stale"
    assert findings(nights[2], repo, columns) == {"a": ("open", True), "b": ("open", True)}
    assert events(nights[2], repo) == [("c", "fixed", -1)]
    assert findings(nights[3], repo, columns) == {"a": ("open", True), "b": ("waived", True)}
    assert findings(nights[4], repo, columns) == {"b": ("waived", False)}
    assert events(nights[4], repo) == [("a", "fixed", -1)]


@story
def a_broken_file(home):
    files = {"one/a.tf": drifting("a"), "one/b.tf": drifting("b"), "two/c.tf": drifting("c")}
    repo = GitRepo(home / "broken", files)
    yield sources(repo)
    # b may have moved into the file that cannot be read.
    repo.commit({"one/a.tf": 'resource "x" {{', "one/b.tf": None, "two/c.tf": None})


def test_an_unreadable_file_fixes_nothing_in_its_folder(nights):
    stale = ("open", True)
    assert findings(nights[2], "broken", "status, stale") == {"a": stale, "b": stale}
    assert events(nights[2], "broken") == [("c", "fixed", -1)]


@story
def a_broken_caller(home):
    module = 'variable "keys" {}\nresource "terraform_data" "%s" {\n  for_each = %s\n}\n'
    call = 'module "m" {\n  source = "../%s"\n  keys = toset([%s])\n}\n'
    files = {f"{name}/main.tf": module % (name, "var.keys") for name in "abc"}
    files |= {f"calls_{name}/main.tf": call % (name, "uuid()") for name in "abc"}
    repo = GitRepo(home / "callers", files)
    yield sources(repo)
    repo.commit({"calls_a/main.tf": "}}", "b/main.tf": module % ("b", 'toset(["x"])')})
    yield sources(repo)
    repo.commit({"calls_c/main.tf": call % ("c", '"x"')})
    yield sources(repo)
    repo.commit({"calls_a/main.tf": call % ("a", '"x"')})


def test_a_finding_is_not_fixed_because_its_cause_in_another_folder_cannot_be_read(nights):
    assert findings(nights[2], "callers", "stale", "impure-key") == {"a": True, "c": False}
    assert events(nights[2], "callers") == [("b", "fixed", -1)]
    # What was already broken when c was last seen cannot be what hides it.
    assert findings(nights[3], "callers", "stale", "impure-key") == {"a": True}
    assert events(nights[3], "callers") == [("c", "fixed", -1)]
    assert events(nights[4], "callers") == [("a", "fixed", -1)]


@story
def a_rename(home):
    repo = GitRepo(home / "old", {"main.tf": drifting("a")})
    yield sources(repo)
    repo.path.rename(home / "new")
    yield {"sources": ['{ location = "../new", former_names = ["old"] }']}
    GitRepo(home / "old", {"main.tf": drifting("a")})
    yield sources("../new", "../old")


def test_a_renamed_repository_keeps_its_history_when_another_takes_its_name(nights):
    fingerprint = findings(nights[1], "old", "fingerprint")["a"]
    query = f"""
        SELECT repo, fingerprint = '{fingerprint}', status FROM findings
        WHERE repo IN ('old', 'new') ORDER BY repo
    """
    assert nights[2].rows(query) == [("new", True, "open")]
    assert events(nights[2], "old|new") == []
    assert nights[3].rows(query) == [("new", True, "open"), ("old", False, "new")]
    assert nights[4].rows(query) == [("new", True, "open"), ("old", False, "open")]


@story
def a_swap(home):
    yield sources(GitRepo(home / "first", {"main.tf": drifting("a")}))
    yield sources(GitRepo(home / "second", {"main.tf": drifting("b")}))


def test_repositories_added_and_dropped_are_not_opened_or_fixed(nights):
    assert events(nights[2], "first|second") == [("a", "repo_dropped", -1), ("b", "repo_added", 1)]


@story
def a_changing_rule(home):
    def ban(*names):
        sql = "SELECT repo, path, line, address, 'No' AS message FROM resources"
        sql += f" WHERE repo = 'ruled' AND name IN {names}"
        write_files(home, {"audit/rules/banned.sql": sql if names else None})

    repo = GitRepo(home / "ruled", {f"{name}/main.tf": keyed(name) for name in "abc"})
    ban("a", "b")
    yield sources(repo)
    ban("b", "c", "d")
    repo.commit({"b/main.tf": keyed("d")})
    yield sources(repo)
    ban()
    repo.commit({"b/main.tf": None})


def test_a_changed_rule_is_told_apart_from_changed_code(nights):
    assert events(nights[2], "ruled") == [
        ("a", "rules_removed", -1),
        ("b", "fixed", -1),
        ("c", "rules_added", 1),
        ("d", "opened", 1),
    ]
    assert events(nights[3], "ruled") == [("c", "rules_removed", -1), ("d", "rules_removed", -1)]


@story
def some_owners(home):
    files = {f"{name}/main.tf": drifting(name) for name in ("dns", "web", "db", "examples")}
    repo = GitRepo(home / "owned", files | {".github/CODEOWNERS": "/dns/ @example/network\n"})
    owners = [
        '{ owner = "@example/platform", path = "d*" }',
        '{ owner = "@example/data", path = "db/*" }',
        '{ owner = "@example/other", repo = "other" }',
    ]
    yield sources(repo) | {"owners": owners}


def test_owners_come_from_codeowners_and_then_the_config(nights):
    assert findings(nights[1], "owned", "owner, low_priority") == {
        "dns": ("@example/network", False),
        "db": ("@example/data", False),
        "web": (None, False),
        "examples": (None, True),
    }
    ranks = findings(nights[1], "owned", "rank")
    assert max(ranks, key=ranks.get) == "examples"


@story
def a_replacement(home):
    repo = GitRepo(home / "again", {"a.tf": drifting("a")})
    yield sources(repo)
    repo.commit({"a.tf": keyed("a"), "b.tf": drifting("b")})


@pytest.mark.parametrize("night", ["first model", 2])
def test_modelling_again_redoes_the_run_instead_of_adding_one(nights, night):
    assert findings(nights[night], "again") == {"b": "new"}
    assert events(nights[night], "again") == [("a", "fixed", -1), ("b", "opened", 1)]
    assert nights[night].rows("SELECT run_id, history_since FROM runs ORDER BY 1") == [
        (1, date(2025, 3, 1)),
        (2, date(2025, 3, 2)),
    ]


@story
def a_duplicate(home):
    block = 'resource "terraform_data" "a" {\n  count = -1\n}\n'
    yield sources(write_files(home / "twice", {"a.tf": block, "b.tf": block}))


def test_an_address_declared_twice_does_not_stop_the_run(nights):
    query = "SELECT count(*), count(DISTINCT fingerprint) FROM findings WHERE repo = 'twice'"
    [(found, fingerprints)] = nights[1].rows(query)
    assert found == fingerprints > 0


def test_waivers_lapse_and_changes_of_config_are_told_apart_from_real_ones(audit, tmp_path):
    """Audited apart, since overrides and --fail-on reach every repository."""
    comment = "# tfaudit:ignore index-drift expires=2026-03-10 Append only"
    waived = GitRepo(tmp_path / "waived", {"a.tf": drifting("a", comment), "b.tf": drifting("b")})
    files = {"old/a.tf": drifting("a"), "b.tf": drifting("b"), "c.tf": drifting("c")}
    tuned = GitRepo(tmp_path / "tuned", files)

    def run(day, settings, *options, status=0):
        waiver = 'rule = "index-*", repo = "waived", path = "b.tf", reason = "Being retired"'
        audit.configure(f"waivers = [{{ {waiver}, expires = 2026-03-11 }}]\n{settings}")
        audit.run(*options, "--fail-on", "info", on=day, status=status)

    run("2026-03-10", "", waived)
    assert findings(audit, "waived", "status, waiver_source, waiver_reason") == {
        "a": ("waived", "inline", "Append only"),
        "b": ("waived", "config", "Being retired"),
    }
    run("2026-03-11", "", waived, tuned, status=1)
    assert findings(audit, "waived", "status, rank") == {"a": ("open", 4), "b": ("waived", 5)}
    assert events(audit, "waived") == [("a", "waiver_lapsed", 1)]

    waived.commit({"b.tf": keyed("b")})
    tuned.commit({"old/a.tf": drifting("a") + "# edited\n", "b.tf": keyed("b")})
    regrade = 'severity.index-drift = "info"'
    run("2026-03-12", f'{regrade}\nexclude_paths = ["old/*"]', waived, tuned, status=1)
    assert ("b", "fixed", 0) in events(audit, "waived")
    assert findings(audit, "tuned", "status, severity") == {"c": ("open", "info")}
    assert events(audit, "tuned") == [
        ("a", "rules_removed", -1),
        ("b", "fixed", -1),
        ("c", "regraded", -1),
        ("c", "regraded", 1),
    ]
    run("2026-03-13", regrade, waived, tuned, "--only-new")
    assert events(audit, "tuned") == [("a", "rules_added", 1)]
