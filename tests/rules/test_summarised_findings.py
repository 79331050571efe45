"""redundant-id is reported once for a module, and history takes no other read for fixed."""

from datetime import date

from tests.support.cli import Audit
from tests.support.git import write_files

BUCKET = 'resource "aws_s3_bucket" "logs" {\n  bucket = "logs"\n}\n'


def reading(*names):
    outputs = (f'output "{name}" {{\n  value = aws_s3_bucket.logs.id\n}}\n' for name in names)
    return {"main.tf": BUCKET + "".join(outputs)}


def test_a_read_that_gives_up_its_place_is_not_fixed(tmp_path):
    audit, repo = Audit(tmp_path / "audit"), tmp_path / "store"
    for day, names in [(1, "bc"), (2, "abc")]:
        write_files(repo, reading(*names))
        audit.call("run", repo, "--no-history", on=date(2026, 3, day))
    ((address, message),) = audit.rows("SELECT address, message FROM findings")
    assert address == "output.a"
    assert message.endswith("The module has 2 more such reads.")
    assert audit.rows("SELECT address, event FROM finding_events ORDER BY ALL") == [
        ("output.a", "opened"),
        ("output.b", "repo_added"),
        ("output.b", "rules_removed"),
    ]
