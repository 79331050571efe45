"""Each data check notices the damage that it is there for."""

from datetime import UTC, datetime

import pytest

from pipeline import bundled
from pipeline.config import Config
from pipeline.errors import UserError
from pipeline.ingest.store import last_ingest
from pipeline.warehouse.build import BuildInputs, build_warehouse
from pipeline.warehouse.checks import run_checks
from pipeline.warehouse.database import execute
from pipeline.warehouse.project import read_project
from tests.support.cli import Audit
from tests.support.drift import drifting
from tests.support.git import write_files

DAMAGE = {
    "allowed_values": "UPDATE findings SET severity = 'grave'",
    "commented": "ALTER TABLE coverage ADD COLUMN undescribed INTEGER",
    "events_add_up": "DELETE FROM finding_events",
    "findings_complete": "UPDATE findings SET message = NULL",
    "no_finding_lost": "DELETE FROM findings",
    "reasons_given": "UPDATE repos SET status = 'failed'",
    "unique_keys": "INSERT INTO files FROM files",
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checks")
    audit = Audit(folder / "audit")
    audit.call("ingest", write_files(folder / "net", {"main.tf": drifting("a")}))
    config = Config(data_dir=audit.data_dir)
    run = BuildInputs(config, read_project(config), last_ingest(audit.data_dir), datetime.now(UTC))
    with build_warehouse(run) as database:
        yield database


@pytest.mark.parametrize("check", DAMAGE)
def test_a_check_fails_on_its_damage(build, check):
    assert (bundled.SQL / "checks" / f"{check}.sql").exists()
    execute(build, f"BEGIN; {DAMAGE[check]}")
    try:
        with pytest.raises(UserError, match=f"{check}.sql returned"):
            run_checks(build)
    finally:
        execute(build, "ROLLBACK")


@pytest.mark.parametrize(
    ("name", "is_production"),
    [("prod", True), ("envs/prod-eu", True), ("eu_live", True), ("product", False), ("dev", False)],
)
def test_production_globs_reach_sql_as_regular_expressions(build, name, is_production):
    query = "SELECT bool_or(regexp_matches(?, pattern)) FROM config_production_patterns"
    assert execute(build, query, [name]) == [(is_production,)]
