"""A patch says things once, in the plainest words, with keys that the next element can share."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, block, counted, fixed, output, resource


def keys(result):
    return [target.partition("[")[2][1:-2] for _, _, target in result.moves]


def nodes(items, *fields):
    label = "-".join(f"${{local.nodes[count.index].{each}}}" for each in fields)
    lines = "count = length(local.nodes)", f'input = "{label}"'
    return fixed(block("locals", f"nodes = {items}") + resource("user", *lines))


def test_a_number_written_in_each_element_is_part_of_its_key():
    result = nodes('[{ domain_name = "evm", index = 0 }]', "domain_name", "index")
    assert keys(result) == ["evm:0"]


def test_it_is_the_key_of_elements_without_a_name_even_if_it_equals_the_position():
    items = '[{ index = 0, ip = "10.0.0.1" }, { index = 1, ip = "10.0.0.2" }]'
    assert keys(nodes(items, "ip", "index")) == ["0", "1"]


def test_an_own_name_needs_no_number():
    assert keys(nodes('[{ name = "a", index = 4 }]', "name", "index")) == ["a"]


def test_a_number_that_is_worked_out_from_the_position_is_no_key():
    items = '[for i, each in ["a", "b"] : { host_name = each, index = i }]'
    assert not {"a:0", "0"} & set(keys(nodes(items, "host_name", "index")))


def test_a_negated_disjunction_is_spelled_out():
    switches = block("locals", "mode = 1", "on = true")
    number = "count = local.mode == null || !local.on ? 0 : length(local.names)"
    result = fixed(NAMES + switches + resource("user", number, "input = local.names[count.index]"))
    assert "for_each = toset(local.mode != null && local.on ? local.names : [])" in result.added


def test_a_long_list_that_a_reader_repeats_is_written_once():
    items = 'concat(local.names, ["dee", "eve", "flo", "gus", "hal", "ivy"])'
    result = fixed(
        NAMES + counted(items, "team_members") + output("terraform_data.team_members[*].id")
    )
    assert len(result.moves) == 9 and result.after["main.tf"].count(items) == 1


@pytest.mark.parametrize(
    ("read", "reason"),
    [
        ('try(local.names[count.index], "other")', "count-not-length"),
        ("local.names[count.index]", None),
    ],
)
def test_a_count_that_may_exceed_its_list_stays(read, reason):
    user = resource("user", "count = local.size", f"input = {read}")
    assert fixed(NAMES + block("locals", "size = 2") + user).reason() == reason


def test_a_dynamic_block_over_the_instances_reads_its_own_value():
    content = "content {", "  id = terraform_data.user[disk.key].id", "}"
    disks = 'dynamic "disk" {', "for_each = terraform_data.user", *content, "}"
    result = fixed(NAMES + counted("local.names") + block('resource "x_server" "s"', *disks))
    assert "id = disk.value.id" in result.added


@pytest.mark.parametrize(
    ("ports", "expected"), [((80, 443), ["80_a", "443"]), ((443, 443), ["443_a", "443"])]
)
def test_an_added_key_does_not_list_many_sources(ports, expected):
    ids = [f"terraform_data.{name}.id" for name in "abc"]
    rules = [
        f"{{ port = {p}, from = [{', '.join(e)}] }}"
        for p, e in zip(ports, (ids[:1], ids), strict=True)
    ]
    read = "[local.rules[count.index].port, local.rules[count.index].from]"
    user = resource("user", "count = length(local.rules)", f"triggers_replace = {read}")
    source = "".join(map(resource, "abc")) + block("locals", f"rules = [{', '.join(rules)}]")
    assert keys(fixed(source + user)) == expected


@pytest.mark.parametrize(("name", "reason"), [("<ENVIRONMENT>", "unknown-callers"), ("prod", None)])
def test_defaults_are_not_assumed_beside_a_file_that_each_deployment_fills_in(name, reason):
    variables = block('variable "names"', 'default = ["a", "b"]') + block('variable "env"')
    files = {"main.tf": variables + counted("var.names"), "terraform.tfvars": f'env = "{name}"'}
    assert fixed(files, Flag.ASSUME_DEFAULTS).reason() == reason


def test_so_is_the_list_of_a_follower_with_a_condition_of_its_own():
    switch = block("locals", "is_reachable_from_the_public_internet = true")
    number = "count = local.is_reachable_from_the_public_internet ? length(terraform_data.user) : 0"
    record = resource("record", number, "input = terraform_data.user[count.index].id")
    result = fixed(
        NAMES + switch + counted("local.names") + record + output("terraform_data.record[*].id")
    )
    assert "for_each = toset(local.names_with_record)" in result.added
    assert (
        "value = [for name in local.names_with_record : terraform_data.record[name].id]"
        in result.added
    )


def test_a_published_map_says_what_its_keys_are():
    ids = block('variable "subnet_ids"', "type = list(string)", 'description = "List of subnets"')
    result = fixed({"modules/m/main.tf": ids + counted("var.subnet_ids")}, Flag.BREAKING)
    said = "Map of subnets. The keys are names of your choice, which identify the instances."
    assert f'description = "{said}"' in result.added
