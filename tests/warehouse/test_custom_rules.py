import pytest

from tests.support.cli import Audit
from tests.support.drift import keyed
from tests.support.git import write_files

WHERE = "repo, path, line, address"


@pytest.fixture(scope="module")
def ingested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    audit = Audit(folder / "audit")
    audit.call("ingest", write_files(folder / "net", {"dns/main.tf": keyed("a")}))
    audit.configure('rules_dir = "rules"')
    return audit


def model_with(audit, sql, name="house_rule", status=0):
    for old in audit.folder.glob("rules/*"):
        old.unlink()
    write_files(audit.folder, {f"rules/{name}.sql": sql})
    return audit.call("model", status=status)


def test_optional_columns_get_defaults(ingested):
    model_with(ingested, f"-- Use the module.\nSELECT {WHERE}, 'No.' AS message FROM resources;\n")
    query = "SELECT rule, module_dir, severity, confidence, advice, score > 0 FROM findings"
    assert ingested.rows(query) == [
        ("house-rule", "dns", "medium", "medium", "Use the module.", True)
    ]


def test_a_discriminator_tells_findings_on_one_block_apart(ingested):
    sql = f"""
        SELECT {WHERE}, repetition_id, tag AS discriminator, 'Lacks ' || tag AS message,
            'high' AS severity
        FROM repetitions, (VALUES ('team'), ('cost'), ('cost')) AS wanted (tag)
    """
    model_with(ingested, sql)
    query = "SELECT message, severity FROM findings JOIN repetitions USING (repetition_id)"
    assert sorted(ingested.rows(query)) == [("Lacks cost", "high"), ("Lacks team", "high")]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT 1\nFROM FROM", "house_rule.sql:2: syntax error"),
        ("", "exactly one SELECT"),
        ("DROP TABLE runs", "exactly one SELECT"),
        ("SELECT 1; SELECT 2", "exactly one SELECT"),
        ("COPY (SELECT 1) TO 'out.csv'", "exactly one SELECT"),
        ("FROM read_text('tfaudit.toml')", "disabled"),
        ("FROM findings", "cannot read findings"),
        ("FROM config_waivers", "no published table config_waivers"),
        ("SELECT nope FROM resources", "nope"),
        (f"SELECT {WHERE} FROM resources", "must return a column message"),
        (f"SELECT {WHERE}, 'x' AS message, 1 AS severty FROM resources", "unknown column severty"),
        (f"SELECT {WHERE}, NULL AS message FROM resources", "message is null"),
        (f"SELECT {WHERE}, 'x' AS message, 'bad' AS severity FROM resources", "severity is bad"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(ingested, sql, cause):
    error = model_with(ingested, sql, status=2).stderr
    assert "house_rule.sql" in error
    assert cause in error
    assert "Traceback" not in error
    assert not (ingested.folder / "out.csv").exists()


def test_a_built_in_name_is_refused(ingested):
    error = model_with(ingested, "SELECT 1", name="index_drift", status=2).stderr
    assert "already a rule index-drift" in error
