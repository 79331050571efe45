from pathlib import Path

import duckdb
import pytest

from pipeline.ingest.provider_frames import provider_frames
from pipeline.terraform.providers.catalogue import Catalogue

SCHEMA = Path(__file__).parents[2] / "sql/schema/providers.sql"


@pytest.fixture(scope="module")
def query():
    with duckdb.connect() as connection:
        connection.execute(SCHEMA.read_text())
        for table, frame in provider_frames(Catalogue()).items():
            connection.register("frame", frame.__arrow_c_stream__())
            connection.execute(f"INSERT INTO {table} BY NAME FROM frame")
        yield lambda sql: connection.execute(sql).fetchall()


def test_a_type_without_id_shows_its_import_format(query):
    where = "WHERE type = 'aws_lambda_runtime_management_config'"
    parts = ["function_name", "qualifier"]
    assert query(
        f"SELECT has_id, identity, import_format, regional FROM provider_types {where}"
    ) == [(False, parts, "function_name,qualifier", True)]
    assert query(f"SELECT * EXCLUDE (type) FROM provider_import_formats {where}") == [
        (",", parts, [1], False)
    ]


def test_arguments_include_blocks_but_not_id_or_computed_attributes(query):
    rows = query(
        "SELECT argument, on_change, known_at_plan, is_block FROM provider_arguments "
        "WHERE type = 'aws_s3_bucket' AND argument IN ('id', 'arn', 'bucket', 'force_destroy', "
        "'versioning') ORDER BY argument"
    )
    assert rows == [
        ("bucket", "replace", False, False),
        ("force_destroy", "update", True, False),
        ("versioning", "update", False, True),
    ]


def test_parts_joined_by_underscores_are_bracketed(query):
    assert query("SELECT import_format FROM provider_types WHERE type = 'aws_route'") == [
        ("<route_table_id>_<destination>",)
    ]
