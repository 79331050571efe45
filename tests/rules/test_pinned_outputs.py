"""Outputs that read one instance of a positional block weigh as one."""

from tests.support.cli import audit_of

ROLES = """
variable "names" { default = ["a", "b", "c"] }
variable "path" { default = "/team/" }
resource "aws_iam_role" "it" {
  count = length(var.names)
  name  = var.names[count.index]
  path  = var.path
}
output "path" { value = element(concat(aws_iam_role.it.*.path, [""]), 0) }
output "name" { value = element(concat(aws_iam_role.it.*.name, [""]), 0) }
output "arn" { value = element(concat(aws_iam_role.it.*.arn, [""]), 0) }
output "second" { value = aws_iam_role.it[1].arn }
resource "aws_iam_instance_profile" "it" { role = aws_iam_role.it[0].name }
"""


def test_the_first_output_that_can_change_stands_for_the_rest(tmp_path_factory):
    audit = audit_of(tmp_path_factory, {"main.tf": ROLES})

    found = {r["address"]: r for r in audit.objects("FROM findings WHERE rule = 'pinned-index'")}

    assert {address: row["severity"] for address, row in found.items()} == {
        "output.name": "low",
        "output.arn": "info",
        "output.second": "low",
        "aws_iam_instance_profile.it": "low",
    }
    assert "The finding for output.name stands for" in found["output.arn"]["message"]
