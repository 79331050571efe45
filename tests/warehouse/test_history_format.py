"""format_1.sql is what the first release wrote. Never edit it: every release must read it."""

import shutil
from datetime import date
from pathlib import Path

import duckdb
import pytest

from pipeline.warehouse import history
from pipeline.warehouse.database import execute
from tests.support.drift import drifting
from tests.support.git import write_files


@pytest.fixture
def source(tmp_path):
    return write_files(tmp_path / "net", {"main.tf": drifting("kept") + drifting("fixed")})


def install_format_1(audit, then=""):
    audit.data_dir.mkdir()
    with duckdb.connect(audit.warehouse) as database:
        execute(database, Path(__file__).with_name("format_1.sql").read_text() + then)


def test_format_1_is_migrated_once_and_its_fingerprints_still_match(
    audit, source, tmp_path, monkeypatch
):
    latest = history.current_format()
    migrations = shutil.copytree(history.MIGRATIONS, tmp_path / "migrations")
    scripts = {
        f"{latest + 1}.sql": "ALTER TABLE runs ADD COLUMN note VARCHAR DEFAULT '!'",
        f"{latest + 2}.sql": "UPDATE runs SET tool_version = note; ALTER TABLE runs DROP note",
    }
    monkeypatch.setattr(history, "MIGRATIONS", write_files(migrations, scripts))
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


def test_a_newer_format_is_refused_and_left_alone(audit, source):
    install_format_1(audit, "UPDATE history_format SET version = 999")
    before = audit.warehouse.read_bytes()
    assert "format 999" in audit.run(source, status=2).stderr
    assert audit.warehouse.read_bytes() == before
