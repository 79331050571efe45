"""The numbers of a list's elements go into the list itself, unless something needs its order."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, block, fixed, output, resource

LIST = block('variable "names"', 'description = "A list of names"', "type        = list(string)")
DISKS = ("disks = [", '  { name = "b", size = 1 },', '  { name = "a", size = 2 },', "]")
SAID = "Each element has a fixed number, used in input. Give a new element an unused one."


def numbered(items="local.names", name="user", count=None):
    count = count or f"length({items})"
    return resource(name, f"count = {count}", f"input = [{items}[count.index], count.index]")


def call(*lines, name="m"):
    return block(f'module "{name}"', 'source = "./m"', *lines)


def code(result, path="main.tf"):
    return result.after[path].partition("\nmoved")[0]


def is_merged(result):
    return bool(result.fixes.files) and not any("_numbers" in t for t in result.after.values())


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_list_of_strings_becomes_a_map_of_their_numbers(end):
    source = block("locals", 'names = ["cy", "ada", "bo"]', "other = 1") + numbered()
    expected = (
        "locals {\n"
        f"  # {SAID}\n"
        "  names = { cy = 0, ada = 1, bo = 2 }\n"
        "  other = 1\n"
        "}\n"
        "\n"
        'resource "terraform_data" "user" {\n'
        "  for_each = local.names\n"
        "  input    = [each.key, each.value]\n"
        "}\n"
    )
    after = fixed(source.replace("\n", end)).after["main.tf"]
    assert after.partition(f"{end}moved")[0] == expected.replace("\n", end)


def test_the_lines_and_comments_of_the_list_stay():
    listed = block("locals", "names = [", '  "b/1", # mine', '  "a",', "]", "", "other = 1")
    after = code(fixed(listed + numbered()))
    assert 'names = {\n    "b/1" = 0 # mine\n    "a"   = 1\n  }\n  \n  other = 1\n' in after


def test_a_long_list_takes_several_lines_and_is_no_longer_lined_up():
    listed = 'names     = ["10.0.0.0/24", "10.0.1.0/24", "10.0.2.0/24"]'
    files = {
        "main.tf": call("", "something = 1", listed),
        "m/main.tf": LIST + numbered("var.names"),
    }
    files["m/main.tf"] += block('variable "something"')
    assert '  something = 1\n  names = {\n    "10.0.0.0/24" = 0\n' in code(fixed(files))


def test_computed_strings_stay_computed():
    zones = block("locals", 'zones = ["${var.region}a", "b"]') + block('variable "region"')
    files = {"main.tf": zones + numbered("local.zones"), "terraform.tfvars": 'region = "x"'}
    assert 'zones = { "${var.region}a" = 0, "b" = 1 }' in fixed(files).added


@pytest.mark.parametrize("names", ["[null]", "[var.x]", '["x", "x"]', "[1]"])
def test_a_list_stays_if_a_call_that_is_off_has_elements_that_are_no_keys(names):
    calls = call("on = true", 'names = ["b", "a"]') + call(
        "on = false", f"names = {names}", name="n"
    )
    module = LIST + block('variable "on"')
    module += numbered("var.names", count="var.on ? length(var.names) : 0")
    result = fixed(
        {"main.tf": block('variable "x"', "default = null") + calls, "m/main.tf": module}
    )
    assert result.moves and not is_merged(result)


def test_a_comment_within_a_long_line_stays():
    listed = block("locals", 'names = ["cccccccccccccccc", /* mine */ "aaaaaaaaaaaaaaaa", "b"]')
    result = fixed(listed + numbered())
    assert is_merged(result) and "/* mine */ aaaaaaaaaaaaaaaa = 1" in code(result)


@pytest.mark.parametrize("kind", ["precondition", "postcondition"])
def test_the_authors_own_condition_stays(kind):
    condition = [
        f"  {kind} {{",
        "    condition = count.index < 8",
        '    error_message = "No."',
        "  }",
    ]
    lines = ["count = length(local.names)", "input = [local.names[count.index], count.index]"]
    result = fixed(NAMES + resource("user", *lines, "lifecycle {", *condition, "}"))
    assert is_merged(result) and "condition = each.value < 8" in result.added


@pytest.mark.parametrize(
    "other",
    [
        {"examples/small.tfvars": 'names = ["c"]\n'},
        {"Makefile": "all:\n\tterraform apply -var 'names=[]'\n"},
        {"prod.tfvars.gpg": "00ff"},
    ],
)
def test_a_root_variable_that_something_else_may_set_keeps_its_type(other):
    files = {"main.tf": LIST + numbered("var.names"), "terraform.tfvars": 'names = ["b", "a"]\n'}
    assert is_merged(fixed(files))
    assert "list(string)" in code(result := fixed(files | other)) and result.moves


@pytest.mark.parametrize(
    "reader",
    [
        resource("off", "count = 0", "input = local.names"),
        block(
            'resource "acme_rules" "a"',
            'dynamic "rule" {',
            "for_each = local.zones",
            "content {}",
            "}",
        ),
    ],
)
def test_a_list_stays_for_a_block_that_is_off_and_for_a_dynamic_block(reader):
    items = "local.zones" if "zones" in reader else "local.names"
    result = fixed(NAMES + block("locals", 'zones = ["a", "c"]') + numbered(items) + reader)
    assert result.moves and not is_merged(result)


def test_each_caller_passes_one_map():
    calls = call('names = ["b", "a"]') + call("names = []", name="off")
    result = fixed({"main.tf": calls, "m/main.tf": LIST + numbered("var.names")})
    assert is_merged(result)
    assert {"names = { b = 0, a = 1 }", "names = {}", "type = map(number)"} <= set(result.added)
    assert f'description = "A map of names. {SAID}"' in result.added


def test_the_map_follows_the_list_to_each_variables_file():
    files = {
        "main.tf": LIST + call("names = var.names"),
        "m/main.tf": LIST + numbered("var.names"),
        "terraform.tfvars": 'names = ["b", "a"]\nother = 1\n',
    }
    result = fixed(files)
    assert is_merged(result)
    assert result.after["terraform.tfvars"] == "names = { b = 0, a = 1 }\nother = 1\n"


def test_a_gate_switches_to_an_empty_map():
    source = block("locals", "on = true") + numbered(count="local.on ? length(local.names) : 0")
    assert "for_each = local.on ? local.names : {}" in fixed(NAMES + source).added


def test_a_block_that_is_keyed_already_reads_its_own_number():
    keyed = (
        "for_each = toset(local.names)",
        "input = [each.value, index(local.names, each.value)]",
    )
    result = fixed(NAMES + resource("user", *keyed))
    assert "input = [each.key, each.value]" in result.added and not result.moves


def test_a_for_names_the_number():
    keyed = "for_each = { for n in local.names : n => 10 * index(local.names, n) }"
    result = fixed(NAMES + resource("user", keyed, "input = each.value"))
    assert "for_each = { for n, number in local.names : n => 10 * number }" in result.added


def test_no_precondition_is_left_so_the_version_is_that_of_moved_blocks():
    lifecycle = ["lifecycle {", "  create_before_destroy = true", "}"]
    lines = ["count = length(local.names)", "input = [local.names[count.index], count.index]"]
    versions = block("terraform", 'required_version = ">= 1.0"')
    after = code(fixed(versions + NAMES + resource("user", *lines, *lifecycle)))
    assert '">= 1.1"' in after and after.endswith("    create_before_destroy = true\n  }\n}\n")


@pytest.mark.parametrize(
    ("reader", "after"),
    [
        ("length(local.names)", "length(local.names)"),
        ('contains(local.names, "x")', 'contains(keys(local.names), "x")'),
        ("{ for n in local.names : n => 1 }", "{ for n in keys(local.names) : n => 1 }"),
    ],
)
def test_a_reader_that_needs_no_order_reads_the_keys(reader, after):
    result = fixed(NAMES + numbered() + output(reader))
    assert is_merged(result) and f"value = {after}\n" in result.after["main.tf"]


@pytest.mark.parametrize(
    "reader",
    ["local.names", "local.names[0]", "terraform_data.user[*].id", 'join(",", local.names)'],
)
def test_a_list_whose_order_may_become_a_position_stays_even_if_it_is_sorted(reader):
    result = fixed(block("locals", 'names = ["a", "b"]') + numbered() + output(reader))
    assert 'names = ["a", "b"]' in code(result) and "name_numbers = {" in result.added


@pytest.mark.parametrize(("names", "expected"), [('["a", "b"]', True), ('["b", "a"]', False)])
def test_a_resource_takes_all_the_instances_in_the_order_that_it_has(names, expected):
    reader = resource("all", "input = terraform_data.user[*].id")
    assert is_merged(fixed(block("locals", f"names = {names}") + numbered() + reader)) is expected


def test_a_variable_that_an_example_sets_keeps_its_type():
    files = {
        "main.tf": call('names = ["b", "a"]'),
        "m/main.tf": LIST + numbered("var.names"),
        "m/examples/one/main.tf": block('module "m"', 'source = "../.."', 'names = ["x"]'),
    }
    after = fixed(files, Flag.BREAKING).after["m/main.tf"]
    assert "list(string)" in after and "name_numbers" in after


def disk(items, name="user"):
    value = f"[{items}[count.index].name, count.index + 1]"
    return resource(name, f"count = length({items})", f"input = {value}")


def test_an_object_gets_its_number_as_a_field():
    result = fixed(block("locals", *DISKS) + disk("local.disks"))
    assert is_merged(result)
    assert '{ number = 1, name = "a", size = 2 },' in result.added
    assert "input = [each.value.name, each.value.number + 1]" in result.added


def test_the_type_requires_the_field_and_a_follower_finds_it_by_key():
    variable = block('variable "disks"', "type = list(object({ name = string, size = number }))")
    lines = ("count = length(terraform_data.user)", "input = [terraform_data.user[count.index].id,")
    follower = resource("mount", *lines, "count.index]")
    result = fixed({"main.tf": call(*DISKS), "m/main.tf": variable + disk("var.disks") + follower})
    assert {
        "type = list(object({ number = number, name = string, size = number }))",
        "disk_numbers = { for disk in var.disks : disk.name => disk.number }",
        "local.disk_numbers[each.key]]",
    } <= set(result.added)
    assert "disk_numbers" not in result.after["main.tf"]


@pytest.mark.parametrize(
    "reader",
    [
        output("local.disks"),
        resource("off", "count = 0", "input = local.disks"),
        resource("all", "input = jsonencode({ at = timestamp(), first = local.disks[0] })"),
        resource("all", "for_each = { for d in local.disks : d.name => d }", "input = each.value"),
    ],
)
def test_an_object_that_is_passed_on_whole_gets_no_field(reader):
    result = fixed(block("locals", *DISKS) + disk("local.disks") + reader)
    assert result.moves and not is_merged(result)


def test_a_follower_finds_the_number_of_a_local_object_by_key():
    lines = ("count = length(terraform_data.user)", "input = [terraform_data.user[count.index].id,")
    follower = resource("mount", *lines, "count.index]")
    added = fixed(block("locals", *DISKS) + disk("local.disks") + follower).added
    assert "disk_numbers = { for disk in local.disks : disk.name => disk.number }" in added
