"""What `--only-new` counts from one run to the next."""

from datetime import date

import pytest

from tests.support.drift import drifting
from tests.support.git import write_files

BUCKETS = """locals { u = ["ada", "bo", "cy"] }
resource "aws_s3_bucket" "u" {
  count = length(local.u)
  %s
}
"""


@pytest.fixture
def gate(audit, tmp_path):
    def run(files, level, status, on="2026-03-01"):
        repo = write_files(tmp_path / "net", files)
        return audit.run(repo, "--jobs", 1, "--only-new", "--fail-on", level, on=on, status=status)

    return run


def test_a_run_that_fails_after_publishing_does_not_use_up_its_findings(audit, gate):
    gate({"a.tf": drifting("a")}, "low", 1)
    (page := audit.reports / "index.html").unlink()
    page.mkdir()
    gate({"b.tf": drifting("added")}, "low", 2, on="2026-03-02")
    page.rmdir()
    assert "reached by 1 new" in gate({}, "low", 1, on="2026-03-03").stderr
    changes = (audit.reports / "changes.md").read_text()
    assert "since the run of 2026-03-01" in changes
    assert "terraform_data.added" in changes
    gate({}, "low", 0, on="2026-03-04")
    assert audit.rows("SELECT reported FROM runs ORDER BY run_id") == [(n != 1,) for n in range(4)]


def test_an_edit_that_raises_a_finding_to_the_level_counts_as_new(audit, gate):
    gate({"prod/main.tf": BUCKETS % "tags = { Name = local.u[count.index] }"}, "high", 0)
    audit.configure('severity.index-drift = "high"')
    gate({}, "high", 0)
    audit.configure("")
    gate({}, "high", 0)
    raised = gate({"prod/main.tf": BUCKETS % "bucket = local.u[count.index]"}, "high", 1)
    assert "reached by 1 raised by an edit" in raised.stderr
    section = (audit.reports / "changes.md").read_text().partition("## Raised by an edit")[2]
    assert "aws_s3_bucket.u" in section
    assert "(was low)" in section
    audit.call("model", "--only-new", "--fail-on", "low", on="2026-03-01")
    gate({}, "high", 0)


def test_a_clock_that_went_back_rewrites_no_history(audit, gate):
    gate({"a.tf": drifting("a")}, "high", 0, on="2026-03-01")
    gate({}, "high", 0, on="2026-03-03")
    assert "the clock says 2026-03-01" in gate({"b.tf": drifting("b")}, "low", 1).stderr
    query = "SELECT sequence, as_of, event FROM finding_events JOIN runs USING (run_id) ORDER BY 1"
    assert audit.rows(query) == [
        (1, date(2026, 3, 1), "repo_added"),
        (3, date(2026, 3, 3), "opened"),
    ]
