import csv
import io
import json
import logging
import re
import subprocess
from pathlib import Path

import polars as pl
import pytest

from pipeline import __version__, bundled
from tests.support.cli import PROJECT, Audit, command, tfaudit
from tests.support.drift import drifting
from tests.support.git import write_files

MARKED_UP = "[bold]net\x1b[2J"

MISTYPED = "# tfaudit:ignore index-drif"
CALL = 'module "m" {\n  source = "git::ssh://a:s3cret@example.com/m?ref=v1&sshkey=s3cret"\n}\n'


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    source = write_files(
        folder / MARKED_UP, {"main.tf": drifting("a", MISTYPED), "bad/x.tf": "{{", "m.tf": CALL}
    )
    audit = Audit(folder / "audit")
    owner = 'owners = [{ owner = "Platform (ops@example.com)" }]'
    audit.configure(f'{owner}\nseverity.index-drift = "medium"')
    return audit, audit.run(source, "--strict", status=3)


@pytest.fixture
def done(first_run):
    return first_run[0]


def test_help_loads_no_heavy_library():
    heavy = {"duckdb", "polars", "git", "altair", "pydantic", "lark", "rich"}
    prelude = f"import atexit; atexit.register(lambda: print({heavy} & sys.modules.keys()))"
    done = subprocess.run(command("--help", prelude=prelude), capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stdout.endswith("set()\n")


def test_version():
    assert tfaudit("--version").stdout == f"tfaudit {__version__}\n"


@pytest.mark.parametrize("name", ["run", "ingest", "model", "sql", "export"])
def test_every_option_is_documented(name):
    page = (PROJECT / "docs" / "commands.md").read_text()
    options = set(re.findall(r"^  (--[a-z-]+)", tfaudit(name, "--help").stdout, re.MULTILINE))
    assert options
    assert {option for option in options if f"`{option}" not in page} == set()


def test_without_a_terminal_the_log_is_plain_and_timestamped(first_run):
    result = first_run[1]
    assert all(re.match(r"\d{4}-\d\d-\d\dT[\d:]{8}Z ", line) for line in result.stderr.splitlines())
    assert r"could not read [bold]net\x1b[2J/bad/x.tf:1: " in result.stderr
    assert "\x1b" not in result.stdout + result.stderr


def test_a_comment_that_waives_no_known_rule_gets_a_warning(first_run):
    assert "/main.tf:4: no rule index-drif to ignore" in first_run[1].stderr


def test_an_owner_with_spaces_is_one_owner(done):
    [found] = json.loads((done.reports / "findings.json").read_text())["findings"]
    [row] = json.loads(done.call("sql", "by_owner", "--format", "json").stdout)
    assert found["owners"] == [row["owner"]] == ["Platform (ops@example.com)"]


def test_a_logged_warning_is_like_any_other_line(capsys):
    logging.getLogger("pipeline.ingest").warning("warning: %s", MARKED_UP)
    assert re.fullmatch(r"\S+Z warning: \[bold]net\\x1b\[2J\n", capsys.readouterr().err)


def test_a_module_source_keeps_no_secret(done):
    assert done.rows("SELECT source FROM module_calls") == [
        ("git::ssh://example.com/m?ref=v1&sshkey=REDACTED",)
    ]


def test_a_plain_folder_is_not_said_to_have_no_incidents(done):
    assert done.rows("SELECT history_since FROM runs") == [(None,)]
    for name in ("index.html", "findings.md"):
        text = (done.reports / name).read_text()
        assert "Incidents were not looked for" in text
        assert "line 1:" not in text


def test_fail_on_and_strict(audit, tmp_path):
    source = write_files(tmp_path / "net", {"main.tf": drifting("a")})
    audit.configure('[severity]\nindex-drift = "medium"')
    audit.run(source, tmp_path / "missing", "--fail-on", "medium", "--only-new", status=1)
    audit.run(source, tmp_path / "missing", "--fail-on", "low", "--only-new", status=3)
    audit.run(source, "--fail-on", "high", "--strict")
    failed = audit.call("ingest", tmp_path / "missing", status=3)
    assert "does not exist" in failed.stderr


@pytest.mark.parametrize(
    ("arguments", "config", "cause"),
    [
        (["run"], "", "nothing to audit"),
        (["run", "empty"], "", "no Terraform files"),
        (["run", "a/net", "b/net"], "", "two sources are named net"),
        (["run", "empty", "--config", "nope.toml"], "", "nope.toml"),
        (["run", "empty", "--data-dir", "tfaudit.toml"], "", "is a file"),
        (["run", "empty", "--reports", "tfaudit.toml"], "", "is a file"),
        (["run", "empty", "--as-of", "yesterday"], "", "not a date"),
        (["run", "empty", "--jobs", "0"], "", "--jobs"),
        (["run", "empty", "--fail-on", "bad"], "", "--fail-on"),
        (["run", "empty", "--only-new"], "", "needs --fail-on"),
        (["run", "empty", "--provider-schema", "tfaudit.toml"], "", "not JSON"),
        (["run", "empty"], "waviers = []", "waviers"),
        (["run", "empty"], 'severity.index-drif = "low"', "did you mean index-drift"),
        (["run", "empty"], 'waivers = [{rule = "nope", reason = "x"}]', "waivers[1].rule"),
        (["model"], "", "no data directory"),
        (["model", "--data-dir", "empty"], "", "run `tfaudit ingest`"),
        (["sql", "SELECT 1"], "", "no warehouse"),
        (["explain", "../commands"], "", "no built-in rule"),
    ],
)
def test_bad_input_gets_a_message(audit, arguments, config, cause):
    audit.configure(config)
    (audit.folder / "empty").mkdir()
    result = audit.call(*arguments, status=2)
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
    assert result.stdout == ""
    assert not audit.warehouse.exists()


def test_every_rule_can_be_explained():
    rules = tfaudit("explain").stdout.split()
    assert "index-drift" in rules
    for rule in rules:
        assert tfaudit("explain", rule).stdout == (bundled.RULE_PAGES / f"{rule}.md").read_text()


def test_json_keeps_column_order_and_text(done):
    query = "SELECT repo, 1.5 AS b, DATE '2026-01-02' AS a, [1] AS a, 'nan'::DOUBLE AS n FROM repos"
    [row] = json.loads(done.call("sql", query, "--format", "json").stdout)
    assert list(row.items()) == [
        ("repo", MARKED_UP),
        ("b", 1.5),
        ("a", "2026-01-02"),
        ("a_1", [1]),
        ("n", None),
    ]
    assert json.loads(done.call("sql", "FROM repos LIMIT 0", "--format", "json").stdout) == []


def test_csv_and_tables_keep_text_as_text(done):
    query = "SELECT repo, '=1+1' AS f, -1 AS n, NULL AS nothing, e'a,\\nb' AS lines FROM repos"
    _, row = csv.reader(io.StringIO(done.call("sql", query, "--format", "csv").stdout))
    assert row == [r"[bold]net\x1b[2J", "'=1+1", "-1", "", "a,\nb"]
    _, line = done.call("sql", query).stdout.splitlines()
    assert line.split() == [r"[bold]net\x1b[2J", "=1+1", "-1", "a,", "b"]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM findings",
        "COPY findings TO 'out.csv'",
        "ATTACH 'out.db'",
        "FROM read_text('tfaudit.toml')",
        "SELECT nope",
        "no-such-query",
        " ",
        "-- only a comment",
    ],
)
def test_a_query_changes_nothing(done, query):
    before = done.warehouse.read_bytes()
    assert "Traceback" not in done.call("sql", "--", query, status=2).stderr
    assert done.warehouse.read_bytes() == before
    assert not list(done.folder.glob("out.*"))


def test_saved_queries_are_listed_and_run_by_name(done, monkeypatch, tmp_path):
    saved = {"queries/by_rule.sql": "-- Findings by rule.\nSELECT rule FROM findings"}
    monkeypatch.setattr(bundled, "SQL", write_files(tmp_path, saved))
    assert done.call("sql").stdout.splitlines()[1] == "by_rule  Findings by rule."
    assert done.call("sql", "by-rule").stdout.split() == ["rule", "index-drift"]


def test_export_writes_every_table_as_parquet(done):
    written = done.call("export", "out").stdout.split()
    assert {(Path(path).stem,) for path in written} == set(done.rows("SHOW TABLES"))
    for table in ("findings", "run_findings"):
        frame = pl.read_parquet(done.folder / "out" / f"{table}.parquet")
        assert frame["address"].to_list() == ["terraform_data.a"]


def test_the_file_is_for_duckdb_1_and_holds_nothing_private(done):
    tags = "SELECT tags['storage_version'] FROM duckdb_databases() WHERE path IS NOT NULL"
    assert done.rows(tags) == [("v1.0.0+",)]
    assert done.rows("SELECT table_name FROM duckdb_tables() WHERE comment IS NULL") == []
    assert done.rows("SELECT function_name FROM duckdb_functions() WHERE NOT internal") == []
    assert done.rows("FROM duckdb_columns() WHERE NOT internal AND comment IS NULL") == []
