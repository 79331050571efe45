"""Collateral changes in which no argument plainly selects from a list by its own index."""

import pytest

from tests.support.plans import block, call, causes, edited, prediction, resource

NAMES = block("locals", "names = @")
COUNT = "count = length(local.names)"
ABC, BC = '["a", "b", "c"]', '["b", "c"]'
IGNORING = "lifecycle {; ignore_changes = all; }"


def collateral(before, after):
    return sorted(address for address, why in causes(before, after).items() if why.is_collateral)


@pytest.mark.parametrize(
    "body",
    [
        f"{COUNT}; input = [for i, n in local.names : n if i == count.index]",
        "for_each = toset([for i in range(length(local.names)) : tostring(i)])"
        "; input = local.names[each.key]",
        'for_each = { for i, n in local.names : n => "${n}-${i}" }; input = each.value',
        'for_each = zipmap(local.names, slice(["x", "y", "z"], 0, length(local.names)))'
        "; input = each.value",
        'for_each = zipmap(local.names, cidrsubnets("10.0.0.0/16", [for n in local.names :'
        ' n == "a" ? 8 : 4]...)); input = each.value',
    ],
)
def test_a_removal_shifts_the_rest_and_an_append_does_not(body):
    assert len(collateral(*edited(NAMES + resource("a", body), ABC, BC))) == 2
    assert collateral(*edited(NAMES + resource("a", body), '["a", "b"]', ABC)) == []


@pytest.mark.parametrize(
    ("count", "read", "new", "shifted"),
    [
        (COUNT, "var.names[var.at]", BC, [0, 1]),
        (COUNT, "var.names[var.at]", '["a", "a", "c"]', []),
        ("count = 5", "element(var.names, var.at)", '["a", "b", "c", "d"]', [3, 4]),
        (COUNT, "var.names[0]", BC, []),
    ],
)
def test_a_module_that_is_given_the_list_and_its_index(count, read, new, shifted):
    files = {
        "main.tf": NAMES + call("m", f"{count}; names = local.names; at = count.index"),
        "m/main.tf": block('variable "names"')
        + block('variable "at"')
        + resource("a", f'input = "x-${{{read}}}"'),
    }
    assert collateral(*edited(files, ABC, new)) == [f"module.m[{at}].a" for at in shifted]


def test_a_row_that_is_edited_as_two_lists_shrink_in_step_is_intended():
    body = "for_each = { for i, n in local.names : n => local.sizes[i] }; input = each.value"
    text = block("locals", "@") + resource("a", body)
    old, new = f"names = {ABC}\nsizes = [1, 2, 3]", f"names = {BC}\nsizes = [9, 3]"
    assert collateral(*edited(text, old, new)) == []


def test_a_raised_offset_is_intended():
    assert collateral(*edited(resource("a", "count = 3; input = count.index + @"), "1", "2")) == []


def test_index_keys_that_become_names_which_are_numbers():
    text = resource("a", 'for_each = { for i, n in ["1", "0"] : @ => n }; input = each.value')
    assert collateral(*edited(text, "i", "n")) == ['a["0"]', 'a["1"]']


def test_ignore_changes_leaves_the_wrong_object_to_be_destroyed():
    text = NAMES + resource("a", f"{COUNT}; input = local.names[count.index]; {IGNORING}")
    assert causes(*edited(text, ABC, BC)) == {"a[2]": "shifted"}
    assert causes(*edited(text, ABC, '["a", "b"]')) == {"a[2]": "intended"}
    files = {
        "main.tf": NAMES + call("m", f"{COUNT}; name = local.names[count.index]"),
        "m/main.tf": block('variable "name"') + resource("a", f"input = var.name; {IGNORING}"),
    }
    assert causes(*edited(files, ABC, BC)) == {"module.m[2].a": "shifted"}


def test_a_resource_that_is_edited_as_it_is_renamed():
    def bucket(label, name):
        return resource(label, f'bucket = "{name}"; tags = {{ Name = "{label}" }}', "aws_s3_bucket")

    assert set(causes(bucket("a", "logs"), bucket("b", "logs")).values()) == {"lost-address"}
    assert collateral(bucket("a", "logs"), bucket("b", "other")) == []


def test_an_output_that_becomes_sensitive_changes():
    text = block('output "o"', "value = 1; sensitive = @")
    assert [each.is_same for each in prediction(*edited(text, "false", "true")).outputs()] == [
        False
    ]


@pytest.mark.parametrize(
    ("read", "old", "new", "shifted"),
    [
        ("ITEM.user", '[{user="a",n=1}, {user="b",n=2}]', '[{user="b",n=1}]', ["a[0]"]),
        ("ITEM[0]", '[["a", 1], ["b", 1]]', '[["b", 2]]', ["a[0]"]),
        ('split(":", ITEM)[0]', '["a:1", "b:1"]', '["b:2"]', ["a[0]"]),
        ("try(ITEM.name, ITEM)", '["a", "b"]', '[{name="b"}]', ["a[0]"]),
        ("ITEM", '[{user="a",n=1}]', '[{user="a",n=2}, {user="b",n=1}]', []),
        ("ITEM", '[{u="a",r="x"}, {u="b",r="y"}]', '[{u="a",r="y"}, {u="b",r="x"}]', []),
    ],
)
def test_elements_without_a_name_that_are_edited_as_they_shift(read, old, new, shifted):
    body = f"{COUNT}; input = " + read.replace("ITEM", "local.names[count.index]")
    assert collateral(*edited(NAMES + resource("a", body), old, new)) == shifted


@pytest.mark.parametrize("read", ["local.names[1]", "upper(element(local.names, 1))"])
@pytest.mark.parametrize(
    ("new", "shifted"),
    [
        ('["z", "a", "b", "c"]', ["a"]),
        (BC, ["a"]),
        ('["b", "c", "d"]', ["a"]),
        ('["a", "x", "c"]', []),
        ('["a", "x", "b", "c"]', []),
        ('["a", "c"]', []),
        ('["b", "a", "c", "d"]', []),
        ('["a", "b", "c", "d"]', []),
    ],
)
def test_a_fixed_index_that_another_element_is_pushed_into(read, new, shifted):
    assert collateral(*edited(NAMES + resource("a", f"input = {read}"), ABC, new)) == shifted


@pytest.mark.parametrize(
    "body",
    [
        "count = 2; input = chunklist(local.names, 2)[count.index]",
        'count = 2; input = join(",", element(chunklist(local.names, 2), count.index))',
        "for_each = { for i, c in chunklist(local.names, 2) : i => c }; input = each.value",
        "count = 2; input = slice(local.names, count.index * 2,"
        " min(count.index * 2 + 2, length(local.names)))",
    ],
)
@pytest.mark.parametrize(
    ("new", "shifted"),
    [
        ('["z", "a", "b", "c"]', 2),
        ('["b", "c", "d"]', 2),
        ('["a", "b", "c", "d"]', 0),
        ('["a", "x", "c"]', 0),
        ('["a", "b", "z", "c"]', 0),
    ],
)
def test_members_that_pass_between_chunks(body, new, shifted):
    assert len(collateral(*edited(NAMES + resource("a", body), ABC, new))) == shifted


def test_a_member_that_is_written_into_another_group_is_intended():
    text = NAMES + resource("a", f"{COUNT}; input = local.names[count.index]")
    assert collateral(*edited(text, '[["a", "b"], ["c"]]', '[["a"], ["b", "c"]]')) == []
