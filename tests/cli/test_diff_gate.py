"""Edits that must not pass for harmless, each with the exit statuses that it should give."""

import json
from pathlib import Path

import pytest

from tests.support.cli import tfaudit

CASES = sorted((Path(__file__).parents[1] / "cases" / "gate").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_gate(case, tmp_path):
    expected = json.loads((case / "expected.json").read_text())
    ((options, status),) = expected.get("exits", {"--strict": 0}).items()
    sides = (str(case / side) for side in ("before", "after"))
    result = tfaudit("diff", *sides, "--format", "json", *options.split(), cwd=tmp_path)
    changes = json.loads(result.stdout)["changes"]
    actions = {each["address"]: each["action"] for each in changes}
    assert result.status == status
    if "changes" in expected and not expected.get("may_be_unknown"):
        assert actions == expected["changes"]
    if "collateral" in expected:
        assert [each["address"] for each in changes if each["collateral"]] == expected["collateral"]
    if expected.get("some_unknown"):
        assert "unknown" in actions.values()
