"""format_1.sql is what the first release wrote. Never edit it: every release must read it."""

import shutil
from datetime import date
from pathlib import Path

import duckdb
import pytest

from pipeline.warehouse import migrations
from pipeline.warehouse.database import execute
from pipeline.warehouse.reader import saved_queries
from tests.support.drift import drifting
from tests.support.git import write_files


@pytest.fixture
def source(tmp_path):
    return write_files(tmp_path / "net", {"main.tf": drifting("kept") + drifting("fixed")})


def install_format_1(audit, then="", dump="format_1.sql"):
    audit.data_dir.mkdir()
    with duckdb.connect(audit.warehouse) as database:
        execute(database, Path(__file__).with_name(dump).read_text() + then)


def test_format_1_is_migrated_once_and_its_fingerprints_still_match(
    audit, source, tmp_path, monkeypatch
):
    latest = migrations.current_format()
    folder = shutil.copytree(migrations.MIGRATIONS, tmp_path / "migrations")
    scripts = {
        f"{latest + 1}.sql": "ALTER TABLE runs ADD COLUMN note VARCHAR DEFAULT '!'",
        f"{latest + 2}.sql": "UPDATE runs SET tool_version = note; ALTER TABLE runs DROP note",
    }
    monkeypatch.setattr(migrations, "MIGRATIONS", write_files(folder, scripts))
    install_format_1(audit)
    audit.run(source)
    assert audit.rows("SELECT address, status, first_seen FROM findings ORDER BY 1") == [
        ("terraform_data.fixed", "new", date(2026, 3, 1)),
        ("terraform_data.kept", "open", date(2026, 3, 1)),
    ]
    assert audit.rows("SELECT run_id FROM runs ORDER BY sequence") == [(1,), (2,), (3,)]
    assert audit.rows("FROM history_format") == [(latest + 2,)]

    audit.run(source)
    assert audit.rows("SELECT run_id FROM runs WHERE tool_version = '!' ORDER BY 1") == [(1,), (2,)]
    assert audit.rows("FROM history_format") == [(latest + 2,)]


def test_a_caller_that_breaks_on_the_night_of_the_migration_fixes_nothing(audit, source):
    calls = """
        INSERT INTO module_versions VALUES (3, 'net', 'caller', 'x', TRUE);
        INSERT INTO run_module_versions VALUES (2, 3);
        CREATE TABLE module_calls AS SELECT
            'net' AS repo, 'caller' AS module_dir, '..' AS source,
            'net' AS target_repo, '.' AS target_dir
    """
    install_format_1(audit, calls)
    audit.run(write_files(source, {"main.tf": drifting("fixed"), "caller/main.tf": "oops {"}))
    assert audit.rows("SELECT address, stale FROM findings") == [("terraform_data.kept", True)]
    assert audit.rows("FROM finding_events WHERE run_id = 3") == []


def test_format_1_can_be_read_before_the_next_run(audit, source):
    install_format_1(audit, dump="format_1_published.sql")
    before = audit.warehouse.read_bytes()
    audit.call("report")
    audit.call("report", "--quarter", "2026Q1")
    for name in saved_queries():
        audit.call("sql", name)
    assert "terraform_data.user" in (audit.reports / "findings.md").read_text()
    assert audit.rows("SELECT calls, calls_unfollowed FROM coverage") == [(1, 1)]
    assert audit.warehouse.read_bytes() == before

    query = """
        SELECT table_name, column_name, data_type FROM duckdb_columns()
        WHERE NOT internal
    """
    migrated = set(audit.rows(query))
    audit.run(source)
    assert migrated == set(audit.rows(query))


def test_a_newer_format_is_refused_and_left_alone(audit, source):
    install_format_1(audit, "UPDATE history_format SET version = 999")
    before = audit.warehouse.read_bytes()
    assert "format 999" in audit.run(source, status=2).stderr
    assert audit.warehouse.read_bytes() == before
