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


AB = '["a", "b"]'
BY_ZONE = "count = length(local.names); input = "
KEYED = NAMES + resource("k", "for_each = toset(local.names)")
SIZES = block("locals", "sizes = @")


@pytest.mark.parametrize(
    "text",
    [
        resource("a", BY_ZONE + 'cidrsubnet("10.0.0.0/8", 8, count.index + length(local.names))'),
        resource("a", BY_ZONE + 'cidrsubnet("10.0.0.0/8", length(local.names), count.index)'),
        resource("a", BY_ZONE + '"10.0.${count.index + 9 * local.n}.0/24"')
        + block("locals", "n = length(local.names)"),
        resource("a", BY_ZONE + "slice(range(99), 5 * length(local.names), 99)[count.index]"),
        resource("a", "for_each = { for s in local.all : s.name => s }; input = each.value.at")
        + block(
            "locals",
            "all = [for i, n in local.names : { name = n, at = i + 9 * length(local.names) }]",
        ),
    ],
)
def test_an_append_that_moves_ranges(text):
    assert list(collateral(*edited(NAMES + text, AB, ABC)).values()) == ["shifted"] * 2


@pytest.mark.parametrize(
    "value",
    [
        "length(local.names)",
        '"${count.index + 1} of ${length(local.names)}"',
        "floor(100 / length(local.names))",
        "count.index == length(local.names) - 1",
        "slice(local.names, length(local.names) - 1, length(local.names))",
        "{ size = length(local.names), at = count.index + length(local.names) }.size",
    ],
)
def test_a_length_that_is_meant_as_a_size_is_intended(value):
    found = causes(*edited(NAMES + resource("a", BY_ZONE + value), AB, ABC))
    assert (len(found) > 1, set(found.values())) == (True, {"intended"})


def test_an_offset_that_is_edited_is_intended():
    body = BY_ZONE + 'cidrsubnet("10.0.0.0/8", 8, count.index + @ * length(local.names))'
    assert collateral(*edited(NAMES.replace("@", AB) + resource("a", body), "3", "9")) == {}


@pytest.mark.parametrize(
    "value",
    [
        "values(terraform_data.k)[0].id",
        "(values(terraform_data.k)[*].id)[0]",
        "element(values(terraform_data.k)[*].id, 0)",
        "[for each_one in terraform_data.k : each_one.id][0]",
        "[for key in keys(terraform_data.k) : terraform_data.k[key].id][0]",
        "terraform_data.k[keys(terraform_data.k)[0]].id",
        'concat(["x"], flatten([[for one in terraform_data.k : one.id]]))[1]',
        '"in-${tolist(toset(local.names))[0]}"',
    ],
)
def test_a_fixed_index_into_what_keys_put_in_order(value):
    text = KEYED + resource("a", f"input = {value}")
    assert collateral(*edited(text, '["b", "c"]', '["b", "c", "a"]')) == {"a": "shifted"}
    assert collateral(*edited(text, '["b", "c"]', '["b", "c", "d"]')) == {}
    assert collateral(*edited(text, '["b", "c"]', '["a", "c"]')) == {}


@pytest.mark.parametrize(
    "value", ["values(local.sizes)", "[for k in keys(local.sizes) : upper(k)]", "local.sizes.b"]
)
def test_all_of_a_map_or_one_key_of_it_is_intended(value):
    text = SIZES + resource("a", f"input = {value}")
    assert causes(*edited(text, "{ b = 1 }", "{ a = 2, b = 3 }")) == {"a": "intended"}


def test_a_position_is_followed_into_and_out_of_modules():
    root = NAMES + call("m", "names = local.names") + call("n", "names = [module.m.ids[0]]")
    child = block('variable "names"') + resource(
        "a", "input = length(var.names) > 1 ? 0 : var.names[0]"
    )
    child += block('output "ids"', "value = [for name in toset(var.names) : upper(name)]")
    sides = edited({"main.tf": root, "m/m.tf": child}, '["b", "c"]', '["b", "c", "a"]')
    assert collateral(*sides) == {"module.n.a": "shifted"}


def test_reordered_list_blocks():
    content = block("content", 'name = container.value; image = "i"; cpu = 1; memory = 1')
    dynamic = block('dynamic "container"', "for_each = local.names; " + content)
    text = NAMES + resource("a", dynamic, "azurerm_container_group")
    assert list(collateral(*edited(text, AB, '["b", "a"]')).values()) == ["shifted"]
    for meant in (ABC, '["b"]', '["x", "b"]'):
        assert set(causes(*edited(text, AB, meant)).values()) == {"intended"}


@pytest.mark.parametrize(
    ("ref", "body", "why"),
    [
        (2, 'name = "main"; size = 1', "lost-address"),
        (1, 'name = "main"; size = 2', "lost-address"),
        (1, 'name = "other"; size = 1', "intended"),
    ],
)
def test_a_call_out_of_reach_that_is_edited_as_it_is_renamed(ref, body, why):
    source = "git::https://git.example.test/m.git?ref=v"
    before = call("a", 'name = "main"; size = 1', f"{source}1")
    assert set(causes(before, call("b", body, f"{source}{ref}")).values()) == {why}
