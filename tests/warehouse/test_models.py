import pytest

from pipeline.warehouse.database import connect, execute
from pipeline.warehouse.models import ModelError, build_model, read_model, upstream


@pytest.fixture(scope="module")
def database():
    with connect() as database:
        yield database


@pytest.fixture
def model(database, tmp_path):
    def read(name, sql):
        path = tmp_path / f"{name}.sql"
        path.write_text(sql, encoding="utf-8")
        return read_model(database, path)

    return read


@pytest.mark.parametrize(
    ("sql", "tables"),
    [
        ("FROM a JOIN main.B USING (x) WHERE EXISTS (FROM c)", "abc"),
        ("WITH a AS (FROM b) FROM a", "b"),
        ("WITH a AS (FROM a) FROM a", "a"),
        ("WITH RECURSIVE a AS (FROM b UNION ALL FROM a) FROM a", "b"),
        ("FROM (WITH a AS (FROM b) FROM a), a", "ab"),
        ("SELECT 'FROM a' -- FROM b", ""),
    ],
)
def test_finds_the_tables_a_model_reads(model, sql, tables):
    assert model("m", sql).reads == set(tables)


def test_orders_models_and_names_a_cycle(model):
    texts = {"a": "FROM c", "b": "FROM facts", "c": "FROM b", "x": "FROM y", "y": "FROM x"}
    models = {name: model(name, sql) for name, sql in texts.items()}
    assert [each.name for each in upstream(models, ["a"])] == ["b", "c", "a"]
    with pytest.raises(ModelError, match=r"a cycle: . -> . -> ."):
        upstream(models, models)


def test_the_leading_comment_becomes_the_tables_comments(database, model):
    sql = "-- One row\n-- per thing.\n-- a: It's first,\n--   really.\nSELECT 1 AS a -- b: no"
    build_model(database, model("things", sql))
    assert execute(database, "SELECT comment FROM duckdb_tables()") == [("One row per thing.",)]
    query = "SELECT comment FROM duckdb_columns() WHERE table_name = 'things'"
    assert execute(database, query) == [("It's first, really.",)]


def test_a_syntax_error_has_its_line(model):
    with pytest.raises(ModelError, match=r"bad\.sql:3: syntax error"):
        model("bad", "-- éééééééééééééééééééééééé\nSELECT 1\nFROM FROM\n\n\n\n\n\n\n\n")
