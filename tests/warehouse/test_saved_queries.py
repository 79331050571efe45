"""Each query in sql/queries/, and the example in docs/analysts.md, on a year of history."""

import json
import re
from contextlib import chdir

import pytest

from pipeline.warehouse.reader import saved_queries
from tests.support.cli import PROJECT, Audit
from tests.support.git import write_files
from tests.support.quarters import audited_year

PAGE = (PROJECT / "docs" / "analysts.md").read_text(encoding="utf-8")

# For each query, how many rows it gives (if the test should know), and part of one of them.
EXPECTED = {
    "blind_spots": (None, {"what": "file", "repo": "core", "example": "new/main.tf"}),
    "by_owner": (3, {"owner": "@example/network", "open_findings": 4}),
    "by_repo": (3, {"repo": "apps", "status": "failed", "per_100_resources": None}),
    "costliest_edits": (None, {"address": "terraform_data.zones", "needlessly_updated": 2}),
    "data_at_risk": (1, {"address": "aws_s3_bucket.store", "holds": "data"}),
    "for_each_adoption": (2, {"repo": "core", "keyed": 1, "positional": 3, "percent_keyed": 25}),
    "quick_wins": (None, {"repo": "storage", "module_dir": "prod"}),
    "recent_changes": (1, {"event": "fixed", "address": "terraform_data.vpn"}),
    "repeat_incidents": (
        None,
        {"address": "aws_s3_bucket.store", "commits": 1, "still_has_finding": True},
    ),
    "risky_collections": (5, {"collection": "local.buckets", "open_findings": 2}),
    "shared_modules": (1, {"repo": "core", "open_findings": 4, "calling_repos": 1, "calls": 1}),
    "time_to_fix": (2, {"quarter": "2026Q2", "fixed": 2, "median_days": 90.5}),
    "top_findings": (7, {"rank": 1, "address": "aws_s3_bucket.store"}),
    "trend": (5, {"as_of": "2026-09-28", "fixed": 1, "audit_changes": -1, "open_findings": 7}),
    "waivers": (3, {"address": "terraform_data.peers", "days_left": -75}),
}

# The year has no declined fix, remote module or version constraint, so these have their own audit.
ON_ITS_OWN = {
    "declined_fixes": (1, {"fix_reason": "duplicate-elements"}),
    "module_versions_in_use": (1, {"ref": "~> 5.1", "resolved_version": None, "calls": 1}),
    "version_spread": (1, {"requirement": "terraform", "version_constraint": ">= 1.5"}),
}
SOURCE = """
terraform {
  required_version = ">= 1.5"
}
module "vpc" {
  source  = "example/vpc/aws"
  version = "~> 5.1"
}
locals {
  names = ["ada", "bo", "ada"]
}
resource "terraform_data" "user" {
  count            = length(local.names)
  triggers_replace = local.names[count.index]
}
"""


@pytest.fixture(scope="module")
def own_audit(tmp_path_factory):
    audit = Audit(tmp_path_factory.mktemp("own"))
    write_files(audit.folder / "infra", {"main.tf": SOURCE})
    audit.run("infra", "--no-history", "--jobs", "1")
    return audit


@pytest.fixture(scope="module")
def september(tmp_path_factory):
    return audited_year(tmp_path_factory).in_september


@pytest.mark.parametrize("name", saved_queries())
def test_a_saved_query_runs_by_name(request, name):
    audit = request.getfixturevalue("own_audit" if name in ON_ITS_OWN else "september")
    rows = json.loads(audit.call("sql", name, "--format", "json").stdout)
    count, part = (EXPECTED | ON_ITS_OWN)[name]
    assert any(part.items() <= row.items() for row in rows), rows
    assert count in (None, len(rows))


def test_the_command_lists_them_all(september):
    listed = json.loads(september.call("sql", "--format", "json").stdout)
    assert [row["query"] for row in listed] == sorted(EXPECTED | ON_ITS_OWN)
    assert all(row["description"] for row in listed)


def test_the_pages_python_example_runs(september, capsys):
    september.call("export", "parquet")
    [example] = re.findall(r"```python\n(.*?)```", PAGE, re.S)
    with chdir(september.folder):
        exec(example, {})
    from_duckdb, from_parquet = capsys.readouterr().out.split("shape:")[1:]
    assert "storage" in from_duckdb
    assert "storage" in from_parquet
