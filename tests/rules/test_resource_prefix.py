"""`resource.TYPE.NAME` means what `TYPE.NAME` does."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files

SOURCE = """
terraform {
  backend "local" {}
}
locals { names = ["a", "b", "c"] }
resource "aws_network_acl" "pool" { count = 3 }
resource "aws_network_acl_rule" "out" {
  count          = 3
  network_acl_id = @aws_network_acl.pool[count.index].id
}
resource "aws_iam_user" "user" {
  count = length(local.names)
  name  = local.names[count.index]
}
resource "aws_iam_access_key" "key" {
  count = length(@aws_iam_user.user)
  user  = @aws_iam_user.user[count.index].name
}
resource "terraform_data" "watcher" {
  count = length(local.names)
  input = local.names[count.index]
  lifecycle { replace_triggered_by = [@aws_iam_user.user[count.index]] }
}
resource "terraform_data" "late" { for_each = toset(@aws_iam_user.user[*].unique_id) }
output "first" { value = @aws_iam_user.user[0].arn }
output "bound" { value = [for resource in [{ a_b = { c = 1 } }] : resource.a_b.c] }
"""


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    for name, prefix in {"plain": "", "prefixed": "resource."}.items():
        write_files(folder / name, {"main.tf": SOURCE.replace("@", prefix)})
    audit = Audit(folder)
    audit.run(folder / "plain", folder / "prefixed", "--no-history", "--jobs", "1")
    rows = audit.objects("SELECT * FROM findings ORDER BY address, rule")
    columns = ("address", "rule", "severity", "message", "advice", "score")
    return lambda repo: [{c: row[c] for c in columns} for row in rows if row["repo"] == repo]


def test_the_prefix_changes_no_finding(findings):
    assert findings("prefixed") == findings("plain")


def test_a_fixed_pool_is_no_list_and_a_positional_block_is_followed(findings):
    drifting = {
        row["address"]
        for row in findings("prefixed")
        if row["rule"] == "index-drift" and row["severity"] != "info"
    }
    assert drifting == {"aws_iam_user.user", "aws_iam_access_key.key", "terraform_data.watcher"}
