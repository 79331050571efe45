"""A shuffle of a listing is as harmful as replacing what reads its result."""

import pytest

from tests.support.cli import audit_of

DRAW = """
provider "aws" {}
data "aws_subnets" "all" {}
resource "random_shuffle" "it" { input = data.aws_subnets.all.ids }
resource "aws_instance" "it" {
  %s
}
"""
PLACED = "subnet_id = random_shuffle.it.result[0]"
FILES = {
    "tagged/main.tf": DRAW % "tags = { Near = random_shuffle.it.result[0] }",
    "placed/main.tf": DRAW % PLACED,
    "stored/main.tf": DRAW % (PLACED + "\n  ebs_block_device { delete_on_termination = true }"),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects("FROM findings WHERE rule = 'external-order'")
    return {row["module_dir"]: row for row in rows}


@pytest.mark.parametrize(
    ("name", "severity", "ending"),
    [
        ("tagged", "low", "changes its result for whatever reads it."),
        ("placed", "low", "this resource, and with it may replace aws_instance.it."),
        ("stored", "medium", "may replace aws_instance.it, which may lose data."),
    ],
)
def test_a_draw_names_what_it_replaces_and_is_not_told_to_sort(found, name, severity, ending):
    assert found[name]["message"].endswith(ending)
    assert found[name]["severity"] == severity
    assert "sort()" not in found[name]["advice"]
    assert "ignore_changes" in found[name]["advice"]
