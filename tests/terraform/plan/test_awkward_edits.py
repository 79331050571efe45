"""Edits with the plan that Terraform 1.15.5 made for each; for AWS 6.46.0, against moto.

A case is a word diff, `[-before-]{+after+}`, of main.tf and of each file that follows `--- path`.
"""

import re
from pathlib import Path

import pytest

from tests.support.plans import prediction

UNKNOWN = {
    "type_only": {"terraform_data.f"},
    "ids_swapped": {"terraform_data.k", "terraform_data.l"},
    "splat_shrinks": {"terraform_data.c", "terraform_data.h"},
    "null_moves_to_built_in": {"terraform_data.a"},
    "aws_table_key": {"aws_dynamodb_table.b"},
    "aws_repository_blocks": {"aws_ecr_repository.e"},
    "aws_framework_tags_emptied": {"aws_vpc_security_group_ingress_rule.a"},
    "aws_protocol_spelling": {"aws_security_group_rule.a", "aws_security_group_rule.b"},
}


def sections(text, sign):
    first, *rest = re.split(rf"^{sign} (.*)\n", text, flags=re.MULTILINE)
    return first, dict(zip(rest[::2], rest[1::2], strict=True))


def side(case, kept):
    text = re.sub(r"\[-(.*?)-\]|\{\+(.*?)\+\}", lambda m: m[kept] or "", case, flags=re.DOTALL)
    main, files = sections(text, "---")
    own = {path: body for path, body in files.items() if body.strip()}
    return {"main.tf": main, ".terraform-version": "1.15.5"} | own


CASES = {
    name: case
    for path in sorted(Path(__file__).with_name("recorded").glob("*.txt"))
    for name, case in sections(path.read_text(encoding="utf-8"), "===")[1].items()
}


@pytest.mark.parametrize("name", CASES)
def test_the_prediction_is_the_recorded_plan(name):
    case, _, recorded = CASES[name].partition("--- plan\n")
    lines = (line.partition(" ") for line in recorded.strip().splitlines())
    expected = {address: action for action, _, address in lines}
    expected |= dict.fromkeys(UNKNOWN.get(name, ()), "unknown")
    plan = prediction(side(case, 1), side(case, 2)).plan()
    found = {c.address: c.action for c in plan.changes}
    assert found == expected
    assert not plan.errors
