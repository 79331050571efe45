"""What a finding may claim of a module that a file which does not parse seems to call."""

import pytest

from tests.support.cli import audit_of

QUEUES = """
variable "names" { default = ["a", "b", "c", "d", "e"] }
resource "aws_sqs_queue" "it" {
  count = length(var.names)
  name  = var.names[count.index]
}
"""
TEMPLATE = """
module "it" {{
  source = "../modules/{}"
  names  = <your names>
}}
"""
FILES = {
    "modules/called/main.tf": QUEUES.replace("aws_sqs_queue", "aws_iam_role"),
    "modules/alone/main.tf": QUEUES.replace("aws_sqs_queue", "aws_iam_role"),
    "modules/short/main.tf": QUEUES.replace(', "b", "c", "d", "e"', ""),
    "modules/own/main.tf": QUEUES.replace('variable "names" { default', "locals { names").replace(
        "var.", "local."
    ),
    **{f"site/{name}.tf": TEMPLATE.format(name) for name in ("called", "short", "own")},
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects("FROM findings WHERE rule = 'index-drift'")
    return {(row["module_dir"], row["address"].partition(".")[0]): row for row in rows}


def test_the_figures_of_a_default_that_may_be_overridden_raise_no_severity(found):
    called, alone = (found[f"modules/{name}", "aws_iam_role"] for name in ("called", "alone"))

    assert "site/called.tf could not be read, and may call this module" in called["message"]
    assert "could not be read" not in alone["message"]
    assert (called["severity"], alone["severity"]) == ("medium", "high")


def test_a_short_default_does_not_show_that_nothing_can_shift(found):
    assert "is not known: site/short.tf" in found["modules/short", "aws_sqs_queue"]["message"]


def test_no_caller_changes_a_list_of_the_module_itself(found):
    assert "could not be read" not in found["modules/own", "aws_sqs_queue"]["message"]
