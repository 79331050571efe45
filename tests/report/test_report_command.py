"""From real repositories, through the warehouse, to the files."""

import json
import shlex
import shutil

import duckdb
import pytest

from tests.support.cli import Audit, tfaudit
from tests.support.git import GitRepo


def drifting(name, elements='"a", "b", "c"'):
    return f"""
        locals {{ {name} = [{elements}] }}
        resource "terraform_data" "{name}" {{
          count            = length(local.{name})
          triggers_replace = local.{name}[count.index]
        }}
    """


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """On the second night one finding is fixed, one is new, one shifted, and one out of reach."""
    folder = tmp_path_factory.mktemp("nights")
    audit = Audit(folder / "audit")
    files = {"old.tf": drifting("old"), "kept.tf": drifting("kept")}
    network = GitRepo(folder / "network", files, date="2026-02-01")
    network.git("remote", "add", "origin", "https://github.com/example/network.git")
    dns = GitRepo(folder / "dns", {"main.tf": drifting("records")}, date="2026-02-01")
    bare = dns.clone_bare(folder / "remote" / "dns.git")
    audit.configure(f'[[sources]]\nlocation = "{bare.as_uri()}"\nname = "dns"\n'
                    f'[[sources]]\nlocation = "{network}"\n')  # fmt: skip
    audit.run("--jobs", 1, on="2026-03-01")
    changes = {"old.tf": None, "new.tf": drifting("fresh"), "kept.tf": drifting("kept", '"b", "c"')}
    sha = network.commit(changes, date="2026-03-02")
    shutil.rmtree(bare)
    return audit, sha, audit.run("--jobs", 1, on="2026-03-03", status=3).stdout


def test_the_reports_agree_with_the_warehouse(nights):
    audit, sha, summary = nights
    document = json.loads((audit.reports / "findings.json").read_text())
    columns = ("rank", "fingerprint", "address", "status", "stale", "score")
    assert [tuple(found[column] for column in columns) for found in document["findings"]] == (
        audit.rows(f"SELECT {', '.join(columns)} FROM findings ORDER BY rank")
    )
    assert [each["commit_sha"] for each in document["incidents"]] == [sha]
    (fresh,) = (found for found in document["findings"] if found["status"] == "new")
    assert fresh["url"] == f"https://github.com/example/network/blob/{sha}/new.tf#L3"
    assert fresh["collection"]["name"] == "local.fresh"
    shifts = fresh["impacts"][0]["shifts"]
    assert [(each["before"], each["after"]) for each in shifts] == [
        ("a", "b"),
        ("b", "c"),
        ("c", None),
    ]
    assert summary.startswith("3 open findings in 2 of 2 repositories.")
    assert "Since the run of 2026-03-01: 1 new, 1 fixed." in summary
    assert "1 open finding could not be checked again" in summary


def test_the_digest_tells_the_night(nights):
    text = (nights[0].reports / "changes.md").read_text()
    assert "On 2026-03-03, since the run of 2026-03-01: **1 new, 1 fixed**" in text
    assert "`terraform_data.fresh`" in text.partition("## New\n")[2].partition("## Fixed")[0]
    assert "`terraform_data.old`" in text.partition("## Fixed")[2]
    assert "`terraform_data.kept`" in text.partition("## New incidents")[2]
    assert "**dns** (the whole repository, readable in the run before)" in text


def test_the_command_in_the_report_fixes_that_finding_alone(nights):
    audit, _, _ = nights
    findings = json.loads((audit.reports / "findings.json").read_text())["findings"]
    (command,) = (found["fix"]["command"] for found in findings if found["status"] == "new")
    patch = tfaudit(*shlex.split(command)[1:], cwd=audit.folder.parent / "network").stdout
    assert "terraform_data.fresh[0]" in patch
    assert "kept" not in patch


def test_report_writes_the_same_files_again(nights):
    audit, _, _ = nights

    def contents(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}

    assert "again/index.html" in audit.call("report", "--reports", "again").stdout
    assert contents(audit.folder / "again") == contents(audit.reports)


def test_report_for_a_quarter_prints_the_files_it_wrote(nights):
    audit, _, _ = nights
    paths = audit.call("report", "--quarter", "2020Q1", "--reports", "board").stdout.splitlines()
    assert paths
    assert all((audit.folder / path).is_file() for path in paths)


def test_report_needs_a_warehouse_of_this_version(audit):
    assert "`tfaudit run` makes one" in audit.call("report", status=2).stderr
    audit.data_dir.mkdir()
    duckdb.connect(str(audit.warehouse)).close()
    assert "not from this version" in audit.call("report", status=2).stderr
