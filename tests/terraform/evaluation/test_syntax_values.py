"""Each file defines `local.v`; expected.json holds what Terraform computed for it."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from pipeline.sources.tree import MemoryTree
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.values.model import Map, Seq

CASES = Path(__file__).parents[2] / "cases" / "syntax"
EXPECTED = json.loads((CASES / "expected.json").read_text(), parse_float=Decimal)


def plain(value):
    if isinstance(value, Seq):
        return [plain(item) for item in value.items]
    if isinstance(value, Map):
        return {key: plain(item) for key, item in value.items.items()}
    return value


def test_every_file_has_a_value():
    assert {path.stem for path in CASES.glob("*.tf")} == set(EXPECTED)
    assert len(EXPECTED) == 136


@pytest.mark.parametrize("name", EXPECTED)
def test_value_is_terraforms(name):
    loader = Loader(MemoryTree({"main.tf": (CASES / f"{name}.tf").read_bytes()}))
    value = plain(Evaluation(loader, Environment(".", "default", "."), Catalogue()).root.local("v"))
    assert value == EXPECTED[name]
    assert isinstance(value, bool) == isinstance(EXPECTED[name], bool)
