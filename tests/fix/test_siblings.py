"""A fix that costs a release or a map is made for every block on its list, or for none."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, TEAM, USERS, block, counted, fixed, resource

ONLY = "terraform_data.user"


def numbered(items, name="user", more=""):
    value = f"input = [{items}[count.index], count.index{more}]"
    return resource(name, f"count = length({items})", value)


def converted(result):
    return sorted(each.address.partition(".")[2] for each in result.fixes.applied)


def test_a_plain_fix_is_of_the_selected_block_alone():
    assert converted(fixed(USERS + counted("local.names", "twin"), only=ONLY)) == ["user"]


def test_blocks_that_share_a_map_come_along():
    other = block("locals", 'zones = ["a", "b"]') + numbered("local.zones", "other")
    source = NAMES + numbered("local.names") + numbered("local.names", "twin") + other
    assert converted(fixed(source, only=ONLY)) == ["twin", "user"]


def test_values_that_shift_with_the_list_come_along():
    def ranged(name, offset):
        value = f"input = index(local.names, each.key) + {offset}"
        return resource(name, "for_each = toset(local.names)", value)

    source = NAMES + ranged("user", "length(local.names)") + ranged("twin", 0)
    assert converted(fixed(source, only=ONLY)) == ["twin", "user"]


def test_one_breaking_release_converts_all_blocks_on_the_list():
    files = {"modules/m/main.tf": TEAM + counted("var.names", "twin")}
    assert converted(fixed(files, Flag.BREAKING, only=ONLY)) == ["twin", "user"]


def test_a_list_that_becomes_a_map_takes_all_its_blocks():
    ids = block("locals", "ids = [terraform_data.a.id, terraform_data.b.id]")
    source = resource("a") + resource("b") + ids + counted("local.ids")
    assert converted(fixed(source + counted("local.ids", "twin"), only=ONLY)) == ["twin", "user"]


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ({}, None),
        ({"modules/m/tests/a.tftest.hcl": block("variables", 'names = ["a"]')}, None),
        (
            {
                "modules/m/more.tf": resource(
                    "left",
                    "count = length(var.names)",
                    "input = slice(terraform_data.user[*].id, 0, count.index)",
                )
            },
            "index-as-value",
        ),
    ],
)
def test_callers_must_number_their_elements_only_if_that_ends_the_shift(more, reason):
    names = block('variable "names"', "type = list(string)", 'description = "Names"')
    module = names + numbered("var.names")
    assert fixed({"modules/m/main.tf": module, **more}, Flag.BREAKING).reason() == reason


def test_blocks_over_the_keys_of_one_map_come_along():
    def keyed(name):
        return resource(name, "count = length(var.m)", "input = keys(var.m)[count.index]")

    module = block('variable "m"', "type = map(string)") + keyed("user") + keyed("twin")
    result = fixed({"modules/m/main.tf": module}, Flag.BREAKING, only=ONLY)
    assert converted(result) == ["twin", "user"]


@pytest.mark.usefixtures("numbers_beside")
def test_calls_that_pass_one_list_pass_one_map_although_one_is_switched_off_somewhere():
    def call(name, *lines):
        return block(f'module "{name}"', 'source = "./team"', *lines, "names = var.names")

    root = block('variable "names"', "type = list(string)") + block('variable "on"')
    files = {
        "main.tf": root + call("a", "count = var.on ? 1 : 0") + call("b"),
        "team/main.tf": block('variable "names"', "type = list(string)") + numbered("var.names"),
        "dev.tfvars": 'on = true\nnames = ["x", "y"]\n',
        "prod.tfvars": 'on = false\nnames = ["x", "y"]\n',
    }
    after = fixed(files).after["main.tf"]
    assert after.count("= var.name_numbers\n") == 2


def test_the_note_names_a_block_on_the_list_that_is_not_fixed_with_it():
    source = USERS + counted("local.names", "twin")
    source += block("locals", 'zones = ["a", "b"]') + counted("local.zones", "other")
    assert fixed(source, only=ONLY).note().endswith("not fixed with it: terraform_data.twin.")
    assert "not fixed" not in fixed(source).note()


def test_the_note_names_one_that_is_declined():
    cut = "input = slice(local.names, 0, count.index)"
    result = fixed(USERS + resource("twin", "count = length(local.names)", cut))
    assert result.status("terraform_data.twin") == "declined"
    assert result.note().endswith("not fixed with it: terraform_data.twin.")


def test_a_block_that_is_paired_with_another_list_brings_that_lists_block():
    zones = block("locals", 'zones = ["a", "b", "c"]') + counted("local.zones", "table")
    both = "input = [terraform_data.user[count.index].id, terraform_data.table[count.index].id]"
    link = resource("link", "count = length(local.names)", both)
    assert converted(fixed(USERS + zones + link, only=ONLY)) == ["link", "table", "user"]


@pytest.mark.parametrize("only", [ONLY, "terraform_data.grant"])
def test_blocks_on_one_list_that_refer_to_each_other_come_along(only):
    lines = "count = length(local.names)", "input = local.names[count.index]"
    grant = resource("grant", *lines, "depends_on = [terraform_data.user]")
    result = fixed(USERS + grant + counted("local.names", "twin"), only=only)
    assert converted(result) == ["grant", "user"]


def test_the_note_names_a_follower_that_is_left_in_another_module():
    call = block('module "keys"', 'source = "./keys"', "names = terraform_data.user[*].id")
    files = {"main.tf": USERS + call, "keys/main.tf": TEAM.replace('"user"', '"key"')}
    assert "not fixed with it: terraform_data.key of keys." in fixed(files, only=ONLY).note()
