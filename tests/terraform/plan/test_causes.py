import pytest

from tests.support.plans import block, call, causes, edited, moved, resource

NAMES = block("locals", "names = @")
COUNTED = resource("a", "count = length(local.names); triggers_replace = local.names[count.index]")
ABC, AC = '["a", "b", "c"]', '["a", "c"]'


def collateral(before, after):
    return {address: why for address, why in causes(before, after).items() if why.is_collateral}


def test_a_removal_is_one_intended_change_and_a_shifted_rest():
    found = causes(*edited(NAMES + COUNTED, '["a", "b", "c", "d", "e"]', '["a", "b", "d", "e"]'))
    assert found == {"a[2]": "shifted", "a[3]": "shifted", "a[4]": "intended"}


@pytest.mark.parametrize(
    "new", ['["a", "b", "c", "d"]', '["a", "b"]', '["a", "x", "c"]', '["a", "a", "c"]', "[]"]
)
def test_appending_truncating_and_editing_in_place_are_intended(new):
    assert set(causes(*edited(NAMES + COUNTED, ABC, new)).values()) == {"intended"}


def test_swapping_values_under_stable_keys_is_intended():
    text = resource("a", "for_each = @; input = each.value")
    assert collateral(*edited(text, "{ a = 1, b = 2 }", "{ a = 2, b = 1 }")) == {}


def test_one_key_giving_way_to_another_is_intended():
    assert collateral(*edited(resource("a", "for_each = toset(@)"), '["a"]', '["b"]')) == {}


def test_an_element_that_is_edited_as_it_shifts():
    old = '[{ name = "a", size = 1 }, { name = "b", size = 1 }]'
    found = collateral(*edited(NAMES + COUNTED, old, '[{ name = "b", size = 2 }]'))
    assert found == {"a[0]": "shifted"}


def test_a_position_mixed_into_the_value_hides_no_shift():
    body = (
        'count = length(local.names); input = "${count.index}-${element(local.names, count.index)}"'
    )
    assert collateral(*edited(NAMES + resource("a", body), ABC, AC)) == {"a[1]": "shifted"}


def test_keys_that_contain_a_position():
    body = 'for_each = { for i, n in local.names : "${i}-${n}" => n }; input = each.key'
    found = collateral(*edited(NAMES + resource("a", body), ABC, AC))
    assert found == {'a["1-c"]': "shifted", 'a["2-c"]': "shifted"}


def test_a_value_from_a_position_under_stable_keys():
    body = (
        "for_each = { for i, n in local.names : n => { name = n, at = i } }; input = each.value.at"
    )
    assert collateral(*edited(NAMES + resource("a", body), ABC, AC)) == {'a["c"]': "shifted"}


def test_followers_are_downstream_but_a_list_of_all_changes_anyway():
    text = NAMES + COUNTED + resource("pinned", "input = terraform_data.a[1].id")
    text += resource("named", 'input = "n-${terraform_data.a[1].triggers_replace}"')
    text += resource("roster", 'input = join(",", terraform_data.a[*].id)')
    found = collateral(*edited(text, ABC, AC))
    assert found == {"a[1]": "shifted", "pinned": "downstream", "named": "downstream"}


def test_following_an_intended_replacement_is_intended():
    text = NAMES + COUNTED + resource("b", "input = terraform_data.a[1].id")
    assert collateral(*edited(text, ABC, '["a", "x", "c"]')) == {}


def test_what_comes_and_goes_inside_a_shifted_module():
    root = NAMES + call("m", "count = length(local.names); name = local.names[count.index]")
    child = block('variable "name"') + resource("x", "for_each = toset([var.name])")
    found = collateral(*edited({"main.tf": root, "m/m.tf": child}, '["a", "b"]', '["b"]'))
    assert {'module.m[0].x["a"]', 'module.m[0].x["b"]'} <= found.keys()


def test_a_rename_without_a_move_loses_the_address_of_the_whole_chain():
    text = resource("@a", "input = 1") + resource("@b", "input = terraform_data.@a.id")
    assert set(causes(*edited(text, "old", "new")).values()) == {"lost-address"}


def test_a_different_resource_in_place_of_another_is_intended():
    assert collateral(resource("a", "input = 1"), resource("b", "input = 2")) == {}


def test_an_edit_beside_a_covered_migration_is_intended():
    before = (NAMES + COUNTED).replace("@", '["a", "b"]')
    after = resource("a", 'for_each = toset(["a", "x"]); triggers_replace = each.key')
    assert collateral(before, after + moved("terraform_data.a[0]", 'terraform_data.a["a"]')) == {}


def test_an_impure_value_changes_on_every_plan():
    text = resource("a", "triggers_replace = timestamp()") + resource(
        "b", "input = terraform_data.a.id"
    )
    assert causes(text, text) == {"a": "recurring", "b": "recurring"}


def test_a_look_up_inside_a_splat_or_loop_is_no_selection():
    body = (
        "count = 2; input = [local.names[*][count.index], [for n in local.names : n[count.index]]]"
    )
    assert collateral(*edited(NAMES + resource("a", body), "[[1, 2]]", "[[1, 3]]")) == {}
