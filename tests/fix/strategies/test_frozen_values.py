"""A block with stable keys has the values that it takes from a position written down."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, block, fixed, resource

pytestmark = pytest.mark.usefixtures("numbers_beside")

EACH = "for_each = toset(local.names)"
VALUES = NAMES + block("locals", "sizes = [1, 2, 3]", 'disks = [{ name = "b" }, { name = "a" }]')


@pytest.mark.parametrize(
    ("for_each", "value", "expected"),
    [
        (
            EACH,
            "100 + index(local.names, each.value)",
            "input = 100 + local.name_numbers[each.value]",
        ),
        (EACH, "local.sizes[index(local.names, each.key)]", "input = local.size_by_name[each.key]"),
        (
            "for_each = { for i, n in local.names : n => i }",
            "each.value",
            "for_each = { for n in local.names : n => lookup(local.name_numbers, n, null) }",
        ),
        (
            "for_each = { for i, d in local.disks : d.name => 10 * i }",
            "each.value",
            "for_each = { for d in local.disks : d.name => 10 * local.disk_numbers[d.name] }"
            " # Give each new key an unused number in local.disk_numbers.",
        ),
        (
            'for_each = { for i, n in local.names : n => i == 0 ? "x" : n }',
            "each.value",
            'for_each = { for n in local.names : n => n == "cy" ? "x" : n }',
        ),
    ],
)
def test_the_position_is_looked_up_and_nothing_moves(for_each, value, expected):
    result = fixed(VALUES + resource("user", for_each, f"input = {value}"))
    assert expected in result.added and not result.moves
    assert [target.rule for target in result.fixes.applied] == ["positional-value"]


def test_a_local_that_two_blocks_read_is_changed_once():
    ranges = block(
        "locals", 'ranges = { for i, n in local.names : n => cidrsubnet("10.0.0.0/8", 8, i) }'
    )
    blocks = (resource(name, "for_each = local.ranges", "input = each.value") for name in "ab")
    result = fixed(NAMES + ranges + "".join(blocks))
    assert len(result.fixes.applied) == 2
    assert result.after["main.tf"].count("# Give each new key") == 1


def test_a_count_over_the_same_list_shares_the_map():
    counted = resource(
        "a", "count = length(local.names)", "input = [local.names[count.index], count.index]"
    )
    result = fixed(NAMES + counted + resource("user", EACH, "input = index(local.names, each.key)"))
    assert (len(result.fixes.applied), result.after["main.tf"].count("name_numbers =")) == (2, 1)


def test_the_index_of_a_for_within_a_for_is_frozen_by_both_keys():
    members = '[for i, n in team : { id = "${t}-${n}", rank = i }]'
    teams = 'teams = { red = ["b", "a"], blue = ["a"] }'
    source = block("locals", teams, f"all = flatten([for t, team in local.teams : {members}])")
    lines = "for_each = { for m in local.all : m.id => m }", "input = each.value.rank"
    added = fixed(source + resource("user", *lines)).added
    assert added[1:4] == ['"blue:a" = 0', '"red:b" = 0', '"red:a" = 1']
    assert 'rank = local.team_numbers["${t}:${n}"] }' in added[4]


def over_a_variable(*settings):
    lines = "for_each = toset(var.names)", "input = index(var.names, each.key)"
    return block('variable "names"', *settings) + resource("user", *lines)


def test_numbers_that_rest_on_a_default_need_the_flag():
    source = over_a_variable('default = ["a", "b"]')
    assert (fixed(source).status(), fixed(source).fixes.files) == ("needs flag", {})
    assert fixed(source, Flag.ASSUME_DEFAULTS).fixes.files


def test_a_list_that_is_not_known_is_declined():
    assert fixed(over_a_variable()).reason() == "unknown-collection"
