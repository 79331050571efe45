"""The limit on a block's instances, where it lies in a repeated module."""

import pytest

from tests.support.plans import actions, block, edited, evaluation, resource


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ("20000", [None, None, None]),
        ("count.index == 0 ? 30000 : 2", [30000, 2, 2]),
        ("count.index == 0 ? 60000 : 20000", [None, 20000, 20000]),
    ],
)
def test_a_block_past_the_limit_has_no_instances_anywhere(size, expected):
    files = {
        "main.tf": block('module "m"', f'source = "./m"; count = 3; size = {size}'),
        "m/main.tf": block('variable "size"') + resource("x", "count = var.size"),
    }
    _, *modules = evaluation(files).modules()
    keys = [module.block("terraform_data.x").expansion.keys for module in modules]
    assert [each and len(each) for each in keys] == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ('count.index == 2 ? "new" : "old"', {"module.m[*].x[*]": "unknown"}),
        ('"old"', {}),
    ],
)
def test_one_unknown_change_stands_for_such_a_block(name, expected):
    files = {
        "main.tf": block('module "m"', 'source = "./m"; count = 3; name = @'),
        "m/main.tf": block('variable "name"') + resource("x", "count = 20000; input = var.name"),
    }
    assert actions(*edited(files, '"old"', name)) == expected
