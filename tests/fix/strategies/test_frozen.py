"""An index that is also a number is written down beside the list, wherever the list is written."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, block, fixed, output, resource

pytestmark = pytest.mark.usefixtures("numbers_beside")

COUNT = "count = length(local.names)"
LIST = block('variable "names"', "type = list(string)")


def numbered(items="local.names", name="user", number="count.index"):
    return resource(name, f"count = length({items})", f"input = [{items}[count.index], {number}]")


def call(*lines, name="m", source="./m"):
    return block(f'module "{name}"', f'source = "{source}"', *lines)


def flat(text):
    return " ".join(text.split())


def test_the_map_and_its_precondition_are_written_as_a_person_would():
    after = fixed(NAMES + numbered(number='"web-${count.index + 1}"')).after["main.tf"]
    assert after.partition("\nmoved")[0] == (
        "locals {\n"
        '  names = ["cy", "ada", "bo"]\n'
        "\n"
        "  # A fixed number for each name, so that removing one renumbers no other.\n"
        "  name_numbers = {\n"
        "    cy  = 0\n"
        "    ada = 1\n"
        "    bo  = 2\n"
        "  }\n"
        "}\n"
        "\n"
        'resource "terraform_data" "user" {\n'
        "  for_each = toset(local.names)\n"
        '  input    = [each.value, "web-${local.name_numbers[each.key] + 1}"]\n'
        "\n"
        "  lifecycle {\n"
        "    precondition {\n"
        "      condition     = contains(keys(local.name_numbers), each.key)\n"
        '      error_message = "Give ${each.key} an unused number in local.name_numbers."\n'
        "    }\n"
        "  }\n"
        "}\n"
    )


def test_blocks_over_one_list_share_a_map_also_when_fixed_one_at_a_time():
    source = NAMES + numbered() + numbered(name="key")
    first = fixed(source, only="terraform_data.user").after["main.tf"]
    for text in (source, first):
        after = fixed(text).after["main.tf"]
        assert (after.count("name_numbers ="), after.count("name_numbers[")) == (1, 2)


def test_a_precondition_joins_the_lifecycle_that_is_there():
    lifecycle = ["lifecycle {", "  create_before_destroy = true", "}"]
    source = resource("user", COUNT, "input = [local.names[count.index], count.index]", *lifecycle)
    after = fixed(NAMES + source).after["main.tf"]
    assert after.count("lifecycle") == 1 and "= true\n\n    precondition {\n" in after


def test_no_precondition_is_written_for_a_terraform_that_has_none():
    result = fixed(block("terraform", 'required_version = "~> 1.1.0"') + NAMES + numbered())
    assert result.moves and "precondition" not in result.after["main.tf"]


def test_line_endings_are_kept():
    after = fixed((NAMES + numbered()).replace("\n", "\r\n")).after["main.tf"]
    assert "name_numbers" in after and after.count("\n") == after.count("\r\n")


@pytest.mark.parametrize("length", ["length(local.names)", "local.size"])
def test_an_offset_by_a_length_is_frozen_with_the_index(length):
    size = block("locals", "size = length(local.names)")
    result = fixed(NAMES + size + numbered(number=f"10 * (count.index + {length})"))
    assert "user_name_numbers = { cy = 3 ada = 4 bo = 5 }" in flat(result.after["main.tf"])
    assert "input = [each.value, 10 * (local.user_name_numbers[each.key])]" in result.added


def test_a_test_for_the_first_position_names_its_element():
    result = fixed(NAMES + numbered(number="count.index == 0"))
    assert result.added[1:] == ['input = [each.value, each.key == "cy"]']


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("each.key", "tostring(N)"),
        ("100 + each.key", "100 + N"),
        ("tonumber(each.key)", "N"),
        ('"a${each.key}"', '"a${N}"'),
    ],
)
def test_an_index_key_keeps_its_type(before, after):
    keyed = "for_each = { for i, n in local.names : i => n }"
    result = fixed(NAMES + resource("user", keyed, f"input = {before}"))
    assert f"input = {after.replace('N', 'local.name_numbers[each.key]')}" in result.added


def test_computed_elements_are_spelled_as_in_the_list():
    zones = block("locals", 'zones = ["${var.region}a", var.region]') + block('variable "region"')
    files = {"main.tf": zones + numbered("local.zones"), "terraform.tfvars": 'region = "x"'}
    assert '{ "${var.region}a" = 0 (var.region) = 1 }' in flat(fixed(files).after["main.tf"])


def test_each_caller_passes_its_own_numbers():
    calls = call('names = ["a", "b"]') + NAMES + call("names = local.names", name="n")
    after = fixed({"main.tf": calls, "m/main.tf": LIST + numbered("var.names")}).after
    assert '["a", "b"] name_numbers = { a = 0 b = 1 } }' in flat(after["main.tf"])
    assert "names = local.names name_numbers = local.name_numbers" in flat(after["main.tf"])
    assert "type = map(number) default = {}" in flat(after["m/main.tf"])


def test_the_numbers_follow_the_list_to_each_variables_file():
    files = {
        "main.tf": block('variable "admins"') + call("names = var.admins"),
        "m/main.tf": LIST + numbered("var.names"),
        "dev.tfvars": 'admins = ["a", "b"]\n',
        "prod.tfvars": 'admins = ["b", "a"]',
    }
    after = fixed(files, Flag.STATE_MV).after
    assert flat(after["dev.tfvars"]).endswith("admin_numbers = { a = 0 b = 1 }")
    assert flat(after["prod.tfvars"]).endswith("admin_numbers = { b = 0 a = 1 }")
    assert "name_numbers = var.admin_numbers" in after["main.tf"]


def test_the_numbers_go_in_a_terragrunt_units_inputs():
    unit = 'terraform {\n  source = "../m"\n}\n\ninputs = {\n  names = ["a", "b"]\n}\n'
    after = fixed({"live/terragrunt.hcl": unit, "m/main.tf": LIST + numbered("var.names")}).after
    assert flat(after["live/terragrunt.hcl"]).endswith("name_numbers = { a = 0 b = 1 } }")


def test_each_instance_of_a_repeated_call_gets_its_own_numbers():
    teams = block("locals", 'teams = { red = ["a", "b"], blue = ["b"] }')
    calls = teams + call("for_each = local.teams", "names = each.value")
    after = flat(
        fixed({"main.tf": calls, "m/main.tf": LIST + numbered("var.names")}).after["main.tf"]
    )
    assert "m_name_numbers = { blue = { b = 0 } red = { a = 0 b = 1 } }" in after
    assert "name_numbers = lookup(local.m_name_numbers, each.key, {})" in after


def test_a_list_that_a_variable_chooses_has_numbers_for_each_choice():
    lists = block(
        "locals", 'all = { dev = ["a", "b"], prod = ["b", "a"] }', "names = local.all[var.env]"
    )
    files = {"main.tf": block('variable "env"') + lists + numbered()}
    files |= {f"{env}.tfvars": f'env = "{env}"' for env in ("dev", "prod")}
    after = flat(fixed(files, Flag.STATE_MV).after["main.tf"])
    assert "name_numbers_by_env = { dev = { a = 0 b = 1 } prod = { b = 0 a = 1 } }" in after
    assert "name_numbers = lookup(local.name_numbers_by_env, var.env, {})" in after


def test_an_example_gets_its_numbers_too():
    files = {
        "live/main.tf": call('names = ["a", "b"]', source="../m"),
        "examples/one/main.tf": call('names = ["x"]', source="../../m"),
        "m/main.tf": LIST + numbered("var.names"),
    }
    assert "name_numbers = { x = 0 }" in flat(fixed(files).after["examples/one/main.tf"])


def test_the_line_that_fails_in_a_module_call_says_what_to_do():
    calls = call(COUNT, "names = [local.names[count.index], count.index]")
    after = fixed({"main.tf": NAMES + calls, "m/main.tf": LIST + resource("a")}).after["main.tf"]
    assert (
        "name_numbers[each.key]] # Give each new key an unused number in local.name_numbers.\n"
        in after
    )
    assert "output" not in after


@pytest.mark.parametrize(
    "lines",
    [
        ["names = [local.names[count.index], count.index] # mine"],
        ["names = [<<-EOT", "  ${local.names[count.index]}-${count.index}", "EOT", "]"],
    ],
)
def test_no_comment_is_added_to_a_comment_or_a_heredoc(lines):
    result = fixed({"main.tf": NAMES + call(COUNT, *lines), "m/main.tf": LIST + resource("a")})
    assert "local.name_numbers[each.key]" in result.after["main.tf"]
    assert "Give each" not in result.after["main.tf"]


def test_an_index_by_which_a_module_selects_is_not_frozen():
    calls = call(
        COUNT, "name = local.names[count.index]", "names = local.names", "at = count.index"
    )
    inside = (
        LIST
        + block('variable "at"')
        + block('variable "name"')
        + resource("a", "input = var.names[var.at]")
    )
    result = fixed({"main.tf": NAMES + calls, "m/main.tf": inside})
    assert (result.reason("module.m"), result.fixes.files) == ("index-as-value", {})


def test_a_long_list_that_is_written_in_place_gets_a_name():
    items = ["input = [", '  "a", # first', '  "b",', "][count.index]"]
    after = fixed(resource("user", "count = 2", *items)).after["main.tf"]
    assert '  user_inputs = [\n    "a", # first\n    "b",\n  ]\n}\n' in after
    assert "for_each = toset(local.user_inputs)" in after


def second(values, read="element(local.zones, count.index)", count=COUNT):
    zones = block("locals", f"zones = {values}", "on = true") + resource("other")
    return fixed(
        NAMES + zones + resource("user", count, f"input = [local.names[count.index], {read}]")
    )


def test_lists_of_one_length_are_zipped_under_a_name():
    result = second('["a", "b", "c"]', count="count = local.on ? length(local.names) : 0")
    assert "zone_by_name = local.on ? zipmap(local.names, local.zones) : {}" in result.added
    assert "input = [each.value, local.zone_by_name[each.key]]" in result.added


@pytest.mark.parametrize(
    ("values", "read", "expected"),
    [
        ('["a", "b"]', "element(local.zones, count.index)", "a b a"),
        ('["a", "b", "c", "d"]', "local.zones[count.index + 1]", "b c d"),
        ('sort(["c", "b", "a"])', "local.zones[count.index]", "a b c"),
    ],
)
def test_a_list_that_is_not_in_step_has_its_values_written_down(values, read, expected):
    after = flat(second(values, read).after["main.tf"])
    assert 'zone_by_name = {{ cy = "{}" ada = "{}" bo = "{}" }}'.format(*expected.split()) in after
    assert 'contains(local.zones, lookup(local.zone_by_name, each.key, ""))' in after


def test_a_list_that_holds_the_first_one_further_on_is_not_zipped():
    names = 'concat(["al"], local.base)'
    text = block("locals", 'base = ["cy", "ada"]') + resource(
        "a",
        f"count = length({names})",
        f'input = [{names}[count.index], concat(local.base, ["bo"])[count.index]]',
    )
    after = flat(fixed(text).after["main.tf"])
    assert '{ al = "cy" cy = "ada" ada = "bo" }' in after
    assert "zipmap" not in after


def test_ids_that_are_shared_out_are_read_by_number():
    result = second("[terraform_data.other.id, terraform_data.other.output]")
    assert (
        "input = [each.value, element(local.zones, local.name_numbers[each.key])]" in result.added
    )


@pytest.mark.parametrize("value", ['sensitive("hunter2")', '"AKIAHUNTER2HUNTER2"'])
def test_a_secret_is_never_copied(value):
    result = second(f'[{value}, "b", "c", "d"]', "local.zones[count.index]")
    assert (result.reason(), result.fixes.files) == ("parallel-list", {})


def test_a_list_that_one_caller_leaves_empty_is_zipped_only_for_the_others():
    lines = "count = length(var.names)", "input = [var.names[count.index], var.zones[count.index]]"
    calls = call('names = ["a", "b"]') + call("names = []", name="n")
    inside = LIST + block('variable "zones"', 'default = ["x", "y"]') + resource("user", *lines)
    added = fixed({"main.tf": calls, "m/main.tf": inside}).added
    assert "zone_by_name = length(var.names) > 0 ? zipmap(var.names, var.zones) : {}" in added


def test_one_gateway_or_one_for_each_element():
    gated = "count = local.shared ? 1 : length(local.names)"
    source = block("locals", "shared = true") + NAMES + resource("address", gated)
    source += resource(
        "user", gated, "input = [local.names[count.index], terraform_data.address[count.index].id]"
    )
    source += resource("route", COUNT, "input = element(terraform_data.user[*].id, count.index)")
    result = fixed(source)
    assert (
        "input = terraform_data.user[local.shared ? local.names[0] : each.key].id" in result.added
    )
    assert len(result.moves) == 5


@pytest.mark.parametrize(("size", "is_length"), [("length(local.names)", True), ("2", False)])
def test_a_count_that_callers_set_to_the_length_goes(size, is_length):
    inside = resource("user", "count = var.size", "input = var.names[count.index]")
    files = {"m/main.tf": block('variable "size"') + LIST + inside + output("var.names")}
    result = fixed(files | {"main.tf": NAMES + call(f"size = {size}", "names = local.names")})
    assert result.moves and ("size" not in "".join(result.after.values())) is is_length


def test_a_block_over_a_list_in_step_is_read_by_its_key():
    source = NAMES + block("locals", 'zones = ["a", "b", "c"]', "shared = false")
    gated = "count = local.shared ? 1 : length(local.zones)"
    source += resource("nat", gated, "input = local.zones[count.index]")
    value = "input = [local.names[count.index], element(terraform_data.nat[*].id, count.index)]"
    added = fixed(source + resource("user", COUNT, value)).added
    assert "zone_by_name = zipmap(local.names, local.zones)" in added
    assert added[-1].endswith(
        "nat[local.shared ? local.zones[0] : local.zone_by_name[each.key]].id]"
    )


@pytest.mark.parametrize("count", ["length(N) * length(R)", "length(R) * length(N)"])
def test_a_product_of_two_lengths_is_one_of_the_lists(count):
    lines = (
        f"count = {count}",
        "input = [N[floor(count.index / length(R))], element(R, count.index)]",
    )
    source = resource("user", *lines).replace("N", "local.names").replace("R", "local.roles")
    result = fixed(NAMES + block("locals", 'roles = ["r", "w"]') + source)
    assert "input = [each.value[0], each.value[1]]" in result.added
    assert result.moves[3][1:] == ("terraform_data.user[3]", 'terraform_data.user["ada:w"]')


def test_a_list_of_ids_is_keyed_by_the_names_that_are_read_with_it():
    ids = block("locals", 'ids = [for at in [1, 2, 3] : "${terraform_data.a.id}${at}"]')
    lines = (
        "count = length(local.ids)",
        "input = [local.ids[count.index], local.names[count.index]]",
    )
    result = fixed(NAMES + ids + resource("a") + resource("user", *lines))
    assert result.moves[0][2] == 'terraform_data.user["cy"]'


def test_a_destroy_time_provisioner_cannot_read_a_map():
    lines = ['provisioner "local-exec" {', "when = destroy", 'command = "rm ${count.index}"', "}"]
    result = fixed(NAMES + resource("user", COUNT, "input = local.names[count.index]", *lines))
    assert (result.reason(), result.fixes.files) == ("index-as-value", {})


def test_a_list_made_from_a_map_keeps_its_keys():
    ids = block("locals", "ids = [for each_net in terraform_data.net : each_net.id]")
    source = NAMES + resource("net", "for_each = toset(local.names)") + ids + output("local.ids")
    result = fixed(
        source + resource("user", "count = length(local.ids)", "input = local.ids[count.index]")
    )
    assert "ids = { for key, each_net in terraform_data.net : key => each_net.id }" in result.added
    assert result.moves[0][2] == 'terraform_data.user["ada"]'


def test_a_variable_that_only_a_pool_reads_becomes_the_map():
    pool = resource("user", "count = 3", "input = element(var.names, count.index)")
    result = fixed({"main.tf": call('names = ["a", "b"]'), "m/main.tf": LIST + pool})
    assert result.added == [
        'names = { "0" = "a", "1" = "b" }',
        "type = map(string)",
        "input = var.names[count.index % 2]",
    ]
    assert "Changes the type of var.names" in result.note()


def test_a_pool_over_a_list_with_other_readers_has_each_assignment_written_down():
    pool = resource("user", "count = 3", "input = element(var.names, count.index)")
    pool += output('join(",", var.names)')
    result = fixed({"main.tf": call('names = ["a", "b"]'), "m/main.tf": LIST + pool})
    assert 'name_by_user = { "0" = "a" "1" = "b" "2" = "a" }' in flat(result.after["main.tf"])
    assert "input = var.name_by_user[count.index]" in result.added and not result.moves


def test_the_position_of_a_port_is_not_called_its_number():
    after = fixed(block("locals", 'ports = ["80"]') + numbered("local.ports")).after["main.tf"]
    assert 'port_indexes = { "80" = 0 }' in flat(after)
    assert "an unused index in local.port_indexes" in after


def test_a_list_that_is_named_after_its_elements_is_cited_in_the_comment():
    source = block("locals", 'tcp_and_udp = ["tcp", "udp"]') + numbered("local.tcp_and_udp")
    assert "number for each of local.tcp_and_udp," in fixed(source).after["main.tf"]


def test_a_caller_that_keeps_the_lists_name_keeps_the_maps():
    listed = block('variable "zone_list"', "type = list(string)")
    files = {
        "main.tf": listed + call("zone_list = var.zone_list"),
        "m/main.tf": listed + numbered("var.zone_list"),
        "terraform.tfvars": 'zone_list = ["a", "b"]',
    }
    assert "zone_numbers = var.zone_numbers" in fixed(files).added


LINK = "input = [terraform_data.user[count.index].id, var.names[count.index]]"


def test_the_note_names_a_follower_that_keeps_its_positions():
    result = fixed(NAMES + LIST + numbered() + resource("link", "count = 3", LINK))
    assert result.status("terraform_data.link") == "declined"
    assert "Still read by position in terraform_data.link" in result.note()


def test_a_follower_with_the_same_fixed_count_is_converted_too_or_neither_is():
    leader = NAMES + resource("user", "count = 3", "input = local.names[count.index]")
    plain = resource("link", "count = 3", "input = terraform_data.user[count.index].id")
    assert fixed(leader + plain).status("terraform_data.link") == "available"
    result = fixed(leader + LIST + resource("link", "count = 3", LINK))
    assert (result.reason(), result.fixes.files) == ("paired-block", {})
    assert "terraform_data.link reads its instances" in result.note()


def test_a_follower_that_counts_the_same_map_is_converted_too():
    count = "count = length(local.jobs)"
    source = block("locals", 'jobs = { a = "x", b = "y" }')
    source += resource("user", count, "input = element(keys(local.jobs), count.index)")
    source += resource("link", count, "input = element(terraform_data.user.*.id, count.index)")
    assert "input = each.value.id" in fixed(source).added


def test_keys_that_formatlist_numbers_are_positions():
    keys = 'for_each = toset(formatlist("%s", range(length(local.names))))'
    result = fixed(
        NAMES + resource("user", keys, "input = [local.names[each.value], 5 + each.value]")
    )
    assert "input = [each.value, 5 + local.name_numbers[each.key]]" in result.added


@pytest.mark.parametrize(
    ("fallback", "is_fixed"),
    [('["eu-a", "eu-b"]', True), ('["${var.at}-a", "${var.at}-b"]', False)],
)
def test_what_one_environment_works_out_becomes_no_default(fallback, is_fixed):
    source = block('variable "at"') + block(
        'variable "zones"', "type = list(string)", "default = []"
    )
    source += block("locals", f"zones = length(var.zones) > 0 ? var.zones : {fallback}")
    files = {"main.tf": source + numbered("local.zones"), "terraform.tfvars": 'at = "eu"'}
    assert bool(fixed(files, Flag.ASSUME_DEFAULTS).fixes.files) == is_fixed


@pytest.mark.parametrize(
    ("cidrs", "status"),
    [
        ('["10.0.0.0/24", "10.0.1.0/24"]', "available"),
        ('cidrsubnets("10.0.0.0/8", 1, 1)', "declined"),
    ],
)
def test_a_fixed_count_is_keyed_by_its_written_list_and_not_by_the_zones(cidrs, status):
    source = block('data "aws_availability_zones" "all"') + block("locals", f"cidrs = {cidrs}")
    source += block(
        'resource "aws_subnet" "a"',
        "count = 2",
        "availability_zone = data.aws_availability_zones.all.names[count.index]",
        "cidr_block = local.cidrs[count.index]",
    )
    assert fixed(source).status("aws_subnet.a") == status
