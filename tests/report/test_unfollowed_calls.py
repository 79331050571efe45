"""Every report says how many module calls were not followed, and how to follow them."""

import json

from tests.support.cli import Audit
from tests.support.git import write_files

RECORD = {"Key": "b", "Source": "x/b/aws", "Version": "1.0.0", "Dir": ".terraform/modules/b"}
FILES = {
    "main.tf": 'module "a" { source = "x/a/aws" }\nmodule "b" { source = "x/b/aws" }\n'
    'module "c" { source = "./c" }\n',
    "c/main.tf": 'variable "x" { default = 1 }',
    ".terraform/modules/modules.json": json.dumps({"Modules": [RECORD]}),
    ".terraform/modules/b/main.tf": 'module "key" { source = "x/key/aws" }',
}


def test_each_report_counts_them(tmp_path):
    audit = Audit(tmp_path / "audit")

    run = audit.run(write_files(tmp_path / "repo", FILES), "--no-history", on="2026-02-01")
    audit.call("report", "--quarter", "2026Q1", on="2026-04-02")

    (quarterly,) = audit.reports.rglob("*2026Q1*.html")
    files = [audit.reports / "index.html", audit.reports / "findings.md", quarterly]
    for text in (run.stdout, *(file.read_text() for file in files)):
        assert "1 of 3 module calls was not followed, and 1 more only in part" in text
        assert "--fetch-modules" in text
    assert all("x/key/aws" in file.read_text() for file in files[:2])
    assert audit.rows("SELECT address, inner_address, package FROM unfollowed_calls") == [
        ("module.a", None, "x/a/aws"),
        ("module.b", "module.key", "x/key/aws"),
    ]
