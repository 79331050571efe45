"""A run that reuses the standing tables publishes what one without them does."""

import shutil

import pytest

from pipeline.warehouse import build
from tests.support.cli import Audit
from tests.support.drift import drifting
from tests.support.git import write_files

WAIVER = "# tfaudit:ignore index-drift expires=2026-03-02"
RULE = "SELECT repo, path, line, address, 'a resource' AS message FROM resources"


@pytest.fixture
def built(monkeypatch):
    names, build_model = [], build.build_model

    def noting(database, model):
        names.append(model.name)
        build_model(database, model)

    monkeypatch.setattr(build, "build_model", noting)
    return names


def contents(audit):
    names = [name for (name,) in audit.rows("SHOW TABLES")]
    rows = (f"SELECT '{name}', list(each::VARCHAR) FROM {name} AS each" for name in names)
    tables = {name: sorted(found or ()) for name, found in audit.rows(" UNION ALL ".join(rows))}
    described = "SELECT table_name, column_name, data_type, comment FROM duckdb_columns()"
    return tables, sorted(audit.rows(f"{described} WHERE NOT internal"))


def test_the_day_and_custom_rules_take_effect_on_reused_tables(audit, tmp_path, built):
    audit.configure('rules_dir = "rules"')
    write_files(audit.folder / "rules", {"any.sql": RULE})
    audit.run(write_files(tmp_path / "net", {"main.tf": drifting("a", WAIVER)}), on="2026-03-01")
    write_files(audit.folder / "rules", {"any.sql": RULE.replace("a resource", "reworded")})
    fresh = Audit(shutil.copytree(audit.folder, tmp_path / "fresh"))
    [kept] = (fresh.data_dir / "cache/tables").iterdir()
    kept.write_bytes(kept.read_bytes()[:-1])

    built.clear()
    audit.call("model", on="2026-03-05")
    assert "index_drift" not in built
    fresh.call("model", on="2026-03-05")
    assert "index_drift" in built
    assert contents(audit) == contents(fresh)
    assert audit.rows("FROM findings SELECT status <> 'waived' WHERE rule <> 'any'") == [(True,)]
    assert audit.rows("FROM findings SELECT message WHERE rule = 'any'") == [("reworded",)]


def test_a_change_to_the_config_or_the_code_is_not_missed(audit, tmp_path, built):
    net = write_files(tmp_path / "net", {"blue/main.tf": drifting("a")})
    query = "SELECT address, score_production > 0 FROM findings"
    audit.run(net)
    built.clear()
    audit.run(net)
    assert "index_drift" not in built
    assert audit.rows(query) == [("terraform_data.a", False)]
    audit.configure('production_environments = ["blue"]')
    audit.run(net)
    assert audit.rows(query) == [("terraform_data.a", True)]
    audit.run(write_files(net, {"blue/main.tf": drifting("b")}))
    assert audit.rows(query) == [("terraform_data.b", True)]
