"""Which results are wholly sensitive or unknown, as Terraform 1.15 plans them."""

import pytest

from pipeline.terraform.lineage.marks import taints
from tests.support.lineage import shape

ID = "terraform_data.made.id"


@pytest.mark.parametrize(
    ("expression", "is_sensitive"),
    [
        ("can(var.secret)", False),
        ('can(regex("a", var.secret))', False),
        ("can(var.secret) ? [nonsensitive(var.secret)] : []", False),
        ('var.secret == "" ? ["a"] : []', True),
        ('try(var.secret, "")', True),
        ("sort([var.secret])", True),
    ],
)
def test_sensitive(expression, is_sensitive):
    assert bool(taints(shape(expression).marks, "sensitive")) == is_sensitive


@pytest.mark.parametrize(
    ("expression", "is_unknown"),
    [
        (f"can({ID})", True),
        (f'length(sort(["a", {ID}]))', False),
        (f'sort(["a", {ID}])[0]', True),
        (f'length(sort(split(",", {ID})))', True),
        (f'length(toset(sort(["a", {ID}])))', True),
        (f'split(",", {ID}) == []', False),
        (f'{ID} == ""', True),
    ],
)
def test_certainly_unknown(expression, is_unknown):
    found = taints(shape(expression).marks, "after_apply")
    assert any(not taint.doubtful for taint in found) == is_unknown
