"""What a fix writes down or zips must hold for inputs that it has not seen."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, block, fixed, resource

COUNT = "count = length(local.names)"
SIDES = ("inbound", "outbound")
IN_TURN = "element(var.zones, count.index)"


def reading(second, zones='["x", "y"]', count=COUNT):
    variable = block('variable "zones"', "type = list(string)", f"default = {zones}")
    return (
        NAMES + variable + resource("user", count, f"input = [local.names[count.index], {second}]")
    )


def published(text, *flags):
    example = block('module "m"', 'source = "../../modules/m"')
    files = {"modules/m/main.tf": text, "examples/a/main.tf": example}
    return fixed(files, Flag.ASSUME_DEFAULTS, *flags)


@pytest.mark.usefixtures("numbers_beside")
def test_a_list_of_unseen_callers_is_read_by_number_and_never_copied():
    added = published(reading(IN_TURN)).added
    assert "input = [each.value, element(var.zones, local.name_numbers[each.key])]" in added


@pytest.mark.parametrize(
    "text",
    [
        reading(IN_TURN, '["x", "y", "z"]'),
        reading("1", count="count = max(length(local.names), length(var.zones))"),
    ],
)
def test_lengths_that_agree_only_by_default(text):
    assert "--assume-defaults" in fixed(text).note()
    assert not fixed(text).fixes.files
    assert fixed(text, Flag.ASSUME_DEFAULTS).fixes.files
    assert not published(text).fixes.files


def test_a_pool_over_the_list_of_unseen_callers_is_declined():
    variable = block('variable "zones"', "type = list(string)", 'default = ["x", "y"]')
    result = published(variable + resource("user", "count = 5", f"input = {IN_TURN}"))
    assert "would have to keep a second map" in result.note()


def test_no_local_value_holds_what_unseen_callers_decide():
    result = published(reading("count.index + length(var.zones)"), Flag.BREAKING)
    assert result.reason() == "index-as-value"


def test_no_map_is_added_to_an_override_file():
    override = block("locals", 'names = ["bo", "cy"]')
    result = fixed({"main.tf": reading("count.index"), "override.tf": override})
    assert result.after["override.tf"] == override
    assert "name_numbers = {" in result.after["main.tf"]


def test_lengths_that_agree_only_in_the_default_workspace():
    second = 'element(length(terraform.workspace) == 7 ? ["1", "2", "3"] : ["9"], count.index)'
    result = fixed(reading(second))
    assert (result.fixes.files, "--assume-defaults" in result.note()) == ({}, True)


def test_an_example_does_not_show_that_a_count_is_the_length():
    variables = block('variable "size"') + block('variable "names"', "type = list(string)")
    example = block('module "m"', 'source = "../../modules/m"', "size = 2", 'names = ["a", "b"]')
    text = variables + resource("user", "count = var.size", "input = var.names[count.index]")
    result = fixed({"modules/m/main.tf": text, "examples/a/main.tf": example}, Flag.BREAKING)
    assert "for_each = toset(slice(var.names, 0, var.size))" in result.added


@pytest.mark.parametrize(
    ("own_count", "reason"), [("outbound", "parallel-list"), ("inbound", None)]
)
def test_inputs_that_each_give_a_count_are_not_zipped(own_count, reason):
    lists = (block(f'variable "{n}"', "type = list(string)", "default = []") for n in SIDES)
    user = resource("user", "count = length(var.inbound)", "input = var.outbound[count.index]")
    other = resource("other", f"count = length(var.{own_count})")
    assert published("".join([*lists, user, other]), Flag.BREAKING).reason() == reason
