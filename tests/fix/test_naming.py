"""A local list of references is keyed by the names in them."""

import pytest

from tests.support.fixes import block, counted, fixed, output, resource

SOURCES = resource("a", 'input = "x"') + resource("b", "input = 5")
IN_ORDER = "[terraform_data.a.id, terraform_data.b.id]"


def listing(items, *more):
    return SOURCES + block("locals", f"ids = {items}", *more)


def keys(result):
    return [target.partition("[")[2][1:-2] for _, _, target in result.moves]


def test_the_list_becomes_a_map_and_other_readers_take_its_values():
    result = fixed(listing(IN_ORDER) + counted("local.ids") + output("local.ids[1]"))
    assert result.added == [
        "ids = { a = terraform_data.a.id, b = terraform_data.b.id }",
        "for_each = local.ids",
        "input = each.value",
        "value = values(local.ids)[1]",
    ]
    assert keys(result) == ["a", "b"]


def test_a_list_over_several_lines_keeps_its_comments():
    items = "[\n    terraform_data.a.id, # first\n    terraform_data.b.id,\n  ]"
    after = fixed(listing(items) + counted("local.ids")).after["main.tf"]
    assert "{\n    a = terraform_data.a.id # first\n    b = terraform_data.b.id\n  }" in after


def test_names_that_a_map_would_reorder_stay_in_a_list():
    readers = output("local.ids") + output("local.ids[0]", "p") + output("local.ids[*]", "q")
    items = "[terraform_data.b.id, terraform_data.a.id]"
    result = fixed(listing(items) + counted("local.ids") + readers)
    assert result.added == [
        'ids = [{ name = "b", value = terraform_data.b.id },'
        ' { name = "a", value = terraform_data.a.id }]',
        "for_each = { for id in local.ids : id.name => id }",
        "input = each.value.value",
        "value = local.ids[*].value",
        "value = local.ids[0].value",
        "value = (local.ids[*].value)[*]",
    ]
    assert keys(result) == ["b", "a"]


def test_attributes_tell_references_to_one_block_apart():
    items = "[terraform_data.a.id, terraform_data.a.output]"
    assert keys(fixed(listing(items) + counted("local.ids"))) == ["a_id", "a_output"]


def test_a_gate_does_not_force_values_of_unknown_types_into_one():
    gated = resource(
        "user", "count = local.on ? length(local.ids) : 0", "input = local.ids[count.index]"
    )
    result = fixed(
        listing("[terraform_data.a.output, terraform_data.b.output]", "on = true") + gated
    )
    assert "for_each = { for key, value in local.ids : key => value if local.on }" in result.added


@pytest.mark.parametrize(
    "items",
    [
        "[terraform_data.a.id, terraform_data.a.id]",
        '[terraform_data.a.id, "fixed"]',
        "[terraform_data.pool[0].id, terraform_data.pool[1].id]",
    ],
)
def test_references_without_distinct_names_are_declined(items):
    result = fixed(listing(items) + resource("pool", "count = 2") + counted("local.ids"))
    assert (result.status(), result.fixes.files) == ("declined", {})


def test_a_list_is_left_alone_if_its_names_lead_to_no_fix():
    numbered = resource(
        "user", "for_each = { for i, x in local.ids : i => x }", "input = each.value"
    )
    result = fixed(
        listing(IN_ORDER, f"more = {IN_ORDER}") + numbered + counted("local.more", "key")
    )
    assert (result.status(), result.status("terraform_data.key")) == ("declined", "available")
    assert not [line for line in result.added if "local.ids" in line or line.startswith("ids")]


def test_names_serve_every_environment():
    source = listing(IN_ORDER) + counted("local.ids") + block('variable "stage"')
    files = {"main.tf": source, "dev.tfvars": 'stage = "dev"', "prod.tfvars": 'stage = "prod"'}
    assert keys(fixed(files)) == ["a", "b"]
