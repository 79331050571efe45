"""Findings from night to night, on real git repositories."""

from datetime import date

from tests.support.drift import drifting, keyed
from tests.support.git import GitRepo, write_files

DRIFT = "rule = 'index-drift'"


def statuses(audit, columns="status"):
    query = f"SELECT split_part(address, '.', 2), {columns} FROM findings WHERE {DRIFT}"
    return {name: rest[0] if len(rest) == 1 else tuple(rest) for name, *rest in audit.rows(query)}


def last_events(audit):
    return audit.rows(f"""
        SELECT split_part(address, '.', 2), event, open_change FROM finding_events
        WHERE run_id = (SELECT max(run_id) FROM runs) AND {DRIFT} ORDER BY ALL
    """)


def test_a_finding_goes_new_open_fixed_and_reopened_and_survives_a_move(audit, tmp_path):
    repo = GitRepo(tmp_path / "net", {"main.tf": drifting("a")}, date="2026-01-01")
    audit.run(repo.url, on="2026-03-01")
    [(fingerprint,)] = audit.rows("SELECT fingerprint FROM findings")
    assert statuses(audit) == {"a": "new"}

    repo.commit({"main.tf": None, "moved.tf": "\n\n" + drifting("a")}, date="2026-03-02")
    audit.run(repo.url, on="2026-03-02")
    assert audit.rows("SELECT fingerprint, status, path, line, first_seen FROM findings") == [
        (fingerprint, "open", "moved.tf", 7, date(2026, 3, 1))
    ]
    assert last_events(audit) == []

    repo.commit({"moved.tf": keyed("a")}, date="2026-03-03")
    audit.run(repo.url, on="2026-03-03")
    assert statuses(audit) == {}
    assert audit.rows(
        "SELECT fingerprint, open_since FROM finding_events WHERE event = 'fixed'"
    ) == [(fingerprint, date(2026, 3, 1))]

    repo.commit({"moved.tf": drifting("a")}, date="2026-03-04")
    audit.run(repo.url, on="2026-03-04")
    assert statuses(audit, "status, first_seen") == {"a": ("new", date(2026, 3, 1))}
    assert last_events(audit) == [("a", "reopened", 1)]


def test_an_unreachable_repository_fixes_nothing(audit, tmp_path):
    away = GitRepo(tmp_path / "away", {"main.tf": drifting("a") + drifting("b")})
    here = GitRepo(tmp_path / "here", {"main.tf": drifting("c")})
    audit.run(away.url, here)

    away.path.rename(tmp_path / "hidden")
    here.commit({"main.tf": keyed("c")})
    audit.run(away.url, here, status=3)
    assert statuses(audit, "status, stale") == {"a": ("open", True), "b": ("open", True)}
    assert last_events(audit) == [("c", "fixed", -1)]

    audit.configure('[[waivers]]\nrule = "index-drift"\naddress = "*.b"\nreason = "Going away"')
    audit.run(away.url, here, status=3)
    assert statuses(audit, "status, stale") == {"a": ("open", True), "b": ("waived", True)}

    (tmp_path / "hidden").rename(away.path)
    away.commit({"main.tf": keyed("a") + drifting("b")})
    audit.run(away.url, here)
    assert statuses(audit, "status, stale") == {"b": ("waived", False)}
    assert last_events(audit) == [("a", "fixed", -1)]


def test_an_unreadable_file_fixes_nothing_in_its_folder(audit, tmp_path):
    files = {"one/a.tf": drifting("a"), "one/b.tf": drifting("b"), "two/c.tf": drifting("c")}
    repo = GitRepo(tmp_path / "net", files)
    audit.run(repo)
    # b may have moved into the file that cannot be read.
    repo.commit({"one/a.tf": 'resource "x" {{', "one/b.tf": None, "two/c.tf": None})
    audit.run(repo)
    assert statuses(audit, "status, stale") == {"a": ("open", True), "b": ("open", True)}
    assert last_events(audit) == [("c", "fixed", -1)]
    audit.call("model", "--strict", status=3)


def test_a_renamed_repository_keeps_its_history_when_another_takes_its_name(audit, tmp_path):
    repo = GitRepo(tmp_path / "old", {"main.tf": drifting("a")})
    audit.run(repo)
    [(fingerprint,)] = audit.rows("SELECT fingerprint FROM findings")

    repo.path.rename(tmp_path / "new")
    audit.configure('[[sources]]\nlocation = "../new"\nformer_names = ["old"]')
    audit.run()
    query = f"SELECT repo, fingerprint = '{fingerprint}', status FROM findings ORDER BY repo"
    assert audit.rows(query) == [("new", True, "open")]
    assert last_events(audit) == []

    audit.configure('sources = ["../new", "../old"]')
    GitRepo(tmp_path / "old", {"main.tf": drifting("a")})
    audit.run()
    assert audit.rows(query) == [("new", True, "open"), ("old", False, "new")]
    audit.run()
    assert audit.rows(query) == [("new", True, "open"), ("old", False, "open")]


def test_repositories_added_and_dropped_are_not_opened_or_fixed(audit, tmp_path):
    first = GitRepo(tmp_path / "first", {"main.tf": drifting("a")})
    second = GitRepo(tmp_path / "second", {"main.tf": drifting("b")})
    audit.run(first)
    audit.run(second)
    assert last_events(audit) == [("a", "repo_dropped", -1), ("b", "repo_added", 1)]


def test_exclusions_and_overrides_are_told_apart_from_real_changes(audit, tmp_path):
    files = {"old/a.tf": drifting("a"), "b.tf": drifting("b"), "c.tf": drifting("c")}
    repo = GitRepo(tmp_path / "net", files)
    audit.run(repo)

    repo.commit({"old/a.tf": drifting("a") + "# edited\n", "b.tf": keyed("b")})
    audit.configure('exclude_paths = ["old/*"]\n[severity]\nindex-drift = "info"')
    audit.run(repo)
    assert statuses(audit, "status, severity") == {"c": ("open", "info")}
    assert last_events(audit) == [
        ("a", "rules_removed", -1),
        ("b", "fixed", -1),
        ("c", "regraded", -1),
        ("c", "regraded", 1),
    ]

    audit.configure('[severity]\nindex-drift = "info"')
    audit.run(repo, "--fail-on", "info", "--only-new")
    assert last_events(audit) == [("a", "rules_added", 1)]


def test_a_changed_rule_is_told_apart_from_changed_code(audit, tmp_path):
    def rule(names):
        sql = f"FROM resources SELECT repo, path, line, address, 'No' message WHERE name IN {names}"
        write_files(audit.folder, {"rules/banned.sql": sql})

    def events():
        return audit.rows("""
            SELECT address[-1], event FROM finding_events
            WHERE run_id = (SELECT max(run_id) FROM runs) ORDER BY ALL
        """)

    repo = GitRepo(tmp_path / "net", {f"{name}/main.tf": keyed(name) for name in "abc"})
    audit.configure('rules_dir = "rules"')
    rule(("a", "b"))
    audit.run(repo)

    rule(("b", "c", "d"))
    repo.commit({"b/main.tf": keyed("d")})
    audit.run(repo)
    assert events() == [
        ("a", "rules_removed"),
        ("b", "fixed"),
        ("c", "rules_added"),
        ("d", "opened"),
    ]

    audit.configure("")
    repo.commit({"b/main.tf": None})
    audit.run(repo)
    assert events() == [("c", "rules_removed"), ("d", "rules_removed")]


def test_waivers_stay_countable_and_lapse(audit, tmp_path):
    comment = "# tfaudit:ignore index-drift expires=2026-03-10 Append only"
    repo = GitRepo(tmp_path / "net", {"a.tf": drifting("a", comment), "b.tf": drifting("b")})
    audit.configure("""
        [[waivers]]
        rule = "index-*"
        path = "b.tf"
        reason = "Being retired"
        expires = 2026-03-11
    """)
    audit.run(repo, "--fail-on", "info", on="2026-03-10")
    assert statuses(audit, "status, waiver_source, waiver_reason") == {
        "a": ("waived", "inline", "Append only"),
        "b": ("waived", "config", "Being retired"),
    }

    audit.run(repo, "--fail-on", "info", on="2026-03-11", status=1)
    assert statuses(audit, "status, rank") == {"a": ("open", 1), "b": ("waived", 2)}
    assert last_events(audit) == [("a", "waiver_lapsed", 1)]

    repo.commit({"b.tf": keyed("b")})
    audit.run(repo, on="2026-03-12")
    assert last_events(audit) == [("b", "fixed", 0)]


def test_owners_come_from_codeowners_and_then_the_config(audit, tmp_path):
    files = {f"{name}/main.tf": drifting(name) for name in ("dns", "web", "db", "examples")}
    repo = GitRepo(tmp_path / "net", files | {".github/CODEOWNERS": "/dns/ @example/network\n"})
    audit.configure("""
        owners = [
          { owner = "@example/platform", path = "d*" },
          { owner = "@example/data", path = "db/*" },
          { owner = "@example/other", repo = "other" },
        ]
    """)
    audit.run(repo)
    assert statuses(audit, "owner, low_priority") == {
        "dns": ("@example/network", False),
        "db": ("@example/data", False),
        "web": (None, False),
        "examples": (None, True),
    }
    assert statuses(audit, "rank")["examples"] == 4


def test_modelling_again_redoes_the_run_instead_of_adding_one(audit, tmp_path):
    repo = GitRepo(tmp_path / "net", {"a.tf": drifting("a")})
    audit.run(repo, on="2026-03-01")
    repo.commit({"a.tf": keyed("a"), "b.tf": drifting("b")})
    audit.call("ingest", repo, on="2026-03-02")
    for _ in range(2):
        audit.call("model", on="2026-03-02")
        assert statuses(audit) == {"b": "new"}
        assert last_events(audit) == [("a", "fixed", -1), ("b", "opened", 1)]
        assert audit.rows("SELECT count(*) FROM runs") == [(2,)]


def test_an_address_declared_twice_does_not_stop_the_run(audit, tmp_path):
    block = 'resource "terraform_data" "a" {\n  count = -1\n}\n'
    audit.run(write_files(tmp_path / "net", {"a.tf": block, "b.tf": block}))
    [(findings, fingerprints)] = audit.rows(
        "SELECT count(*), count(DISTINCT fingerprint) FROM findings"
    )
    assert findings == fingerprints > 0
