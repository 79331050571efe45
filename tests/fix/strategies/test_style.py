"""A patch reads as a person would have written it."""

import pytest

from pipeline.fix.outcomes import Flag
from pipeline.fix.source.expressions import plural_to_singular
from tests.support.fixes import NAMES, USERS, block, counted, fixed, output, resource

IDS = "terraform_data.user[*].id"


def published(*lines, variables=""):
    ids = block('variable "topic_arns"', 'description = "List of topics"', "type = list(string)")
    return {"modules/m/main.tf": ids + variables + resource("user", *lines)}


def test_two_lists_that_are_written_in_the_block_become_one_map():
    reads = 'input = [element(["a", "b"], count.index), element(["y", "x"], count.index)]'
    result = fixed(resource("user", "count = 2", reads) + output(IDS))
    assert '  for_each = {\n    a = "y"\n    b = "x"\n  }\n' in result.after["main.tf"]
    assert "value = values(terraform_data.user)[*].id" in result.added


def test_a_list_that_a_reader_would_repeat_gets_a_name():
    after = fixed(counted('["b", "a"]') + output(IDS)).after["main.tf"]
    assert after.count('["b", "a"]') == 1 and "toset(local.user_inputs)" in after


def test_an_instance_of_a_list_in_the_block_is_named_by_its_key():
    result = fixed(counted('["b", "a"]') + output("terraform_data.user[1].id"))
    assert 'value = terraform_data.user["a"].id' in result.added


def test_instances_that_one_argument_lists_twice_get_a_name():
    result = fixed(USERS + output(f"zipmap(terraform_data.user.*.input, {IDS})"))
    assert "ordered_user = [for name in local.names : terraform_data.user[name]]" in result.added
    assert "value = zipmap(local.ordered_user.*.input, local.ordered_user[*].id)" in result.added


@pytest.mark.parametrize(("reader", "stays"), [("", False), (output("local.size"), True)])
def test_a_length_that_nothing_reads_any_more_is_removed(reader, stays):
    values = block("locals", 'names = ["b", "a"]', "size = length(local.names)")
    user = resource("user", "count = local.size", "input = local.names[count.index]")
    result = fixed(values + user + reader)
    assert result.moves and ("size" in result.after["main.tf"]) is stays


@pytest.mark.parametrize(
    "for_each",
    [
        "{ for d in local.disks : d.name => index(local.disks[*].name, d.name) }",
        "true ? local.at : {}",
    ],
)
@pytest.mark.usefixtures("numbers_beside")
def test_a_resource_that_only_stores_the_number_holds_its_own_precondition(for_each):
    values = ['disks = [{ name = "b" }, { name = "a" }]']
    values += ["at = { for i, d in local.disks : d.name => i }"] * ("local.at" in for_each)
    user = resource("user", f"for_each = {for_each}", "input = each.value")
    after = fixed(block("locals", *values) + user).after["main.tf"]
    assert "contains(keys(local.disk_numbers), each.key)" in after and "output" not in after


def test_numbers_are_named_after_the_variable_that_callers_set():
    module = block('variable "peer_cidrs"', "type = list(string)")
    module += block("locals", "rules = [for each_one in var.peer_cidrs : { name = each_one }]")
    module += resource(
        "user", "count = length(local.rules)", "input = [local.rules[count.index], count.index]"
    )
    call = block('module "m"', 'source = "./m"', 'peer_cidrs = ["a", "b"]')
    added = fixed({"main.tf": call, "m/main.tf": module}).added
    assert 'variable "peer_cidr_numbers" {' in added
    assert any("for each peer CIDR," in line for line in added)


def test_a_name_that_only_ends_in_s_is_no_plural():
    names = ("enabled_atlantis", "cost_analysis", "apis")
    assert [plural_to_singular(n) for n in names] == ["enabled_atlantis", "cost_analysis", "api"]


def test_initials_are_no_plural():
    assert [plural_to_singular(n) for n in ("cls_target_arn", "vms")] == ["cls_target_arn", "vm"]


def test_an_index_that_only_labels_becomes_the_key_of_a_published_map():
    reads = 'input = [var.topic_arns[count.index], "sns-${count.index}"]'
    files = published("count = length(var.topic_arns)", reads)
    result = fixed(files, *Flag)
    assert 'input = [each.value, "sns-${each.key}"]' in result.added
    assert "_numbers" not in result.after["modules/m/main.tf"]
    assert "whose keys are today's indexes" in result.note()
    assert (fixed(files).status(), fixed(files).fixes.files) == ("needs flag", {})


def test_an_index_in_a_sum_becomes_the_key_too():
    reads = 'input = [var.topic_arns[count.index], "sns-${count.index + 1}"]'
    number = "count = length(var.topic_arns) > 0 ? length(var.topic_arns) : 0"
    added = fixed(published(number, reads), *Flag).added
    assert added[-2:] == [
        "for_each = var.topic_arns",
        'input = [each.value, "sns-${each.key + 1}"]',
    ]


@pytest.mark.parametrize("old", [output('list("a")'), block('variable "v"', 'type = "string"')])
def test_code_for_a_terraform_without_moved_blocks_is_declined(old):
    assert fixed(USERS + old).reason() == "terraform-version"


def test_the_note_says_which_list_is_still_read_by_position():
    subnets = block("locals", "ids = [terraform_data.a.id, terraform_data.b.id]")
    reads = "input = [local.names[count.index], element(local.ids, count.index)]"
    source = NAMES + subnets + resource("a") + resource("b")
    result = fixed(source + resource("user", "count = length(local.names)", reads))
    assert result.note().endswith("Editing local.ids still reassigns instances.")


def test_the_note_warns_of_a_file_in_the_style_of_0_11():
    lines = 'count = "${length(local.names)}"', 'input = "${element(local.names, count.index)}"'
    assert "needs 1.1 or later" in fixed(NAMES + resource("user", *lines)).note()


@pytest.mark.parametrize(("second", "is_zipped"), [("grant_members", True), ("grant_zones", False)])
def test_a_published_second_list_is_zipped_if_it_is_named_as_a_column(second, is_zipped):
    lists = (block(f'variable "{n}"', "type = list(string)") for n in ("grant_roles", second))
    reads = f"input = [var.grant_roles[count.index], element(var.{second}, count.index)]"
    user = resource("user", "count = length(var.grant_roles)", reads)
    result = fixed({"modules/m/main.tf": "".join(lists) + user}, *Flag)
    assert (f"for_each = zipmap(var.grant_roles, var.{second})" in result.added) is is_zipped
    assert (f"fails unless var.{second} has one entry" in result.note()) is is_zipped


def test_a_list_and_a_field_of_its_elements_share_their_numbers():
    disks = block("locals", 'disks = [{ name = "b" }, { name = "a" }]')
    loops = (
        "i, d in local.disks : d.name => i",
        "d in local.disks : d.name => index(local.disks[*].name, d.name)",
    )
    blocks = (
        resource(f"r{i}", f"for_each = {{ for {x} }}", "input = each.value")
        for i, x in enumerate(loops)
    )
    result = fixed(disks + "".join(blocks))
    assert len(result.fixes.applied) == 2 and "numbers_2" not in result.after["main.tf"]


def test_what_two_lists_names_share_is_said_once():
    lists = block("locals", 'cidrs_private = ["b", "a"]', 'cidrs_public = ["y", "x"]')
    reads = "input = [local.cidrs_private[count.index], local.cidrs_public[count.index]]"
    user = resource("user", "count = true ? length(local.cidrs_private) : 0", reads)
    assert "local.cidr_public_by_private[each.key]" in fixed(lists + user).after["main.tf"]


def gateways(address_type):
    count = "count = local.has_gateways ? (local.is_shared ? 1 : length(local.names)) : 0"
    return "".join(
        [
            block("locals", "has_gateways = true", "is_shared = true"),
            USERS,
            block(f'resource "{address_type}" "nat"', count, 'tags = { n = "ip-${count.index}" }'),
            resource(
                "gateway",
                count,
                f"input = [{address_type}.nat[count.index].id, terraform_data.user[count.index]]",
            ),
        ]
    )


def test_a_long_collection_that_two_blocks_share_gets_a_name():
    assert fixed(gateways("acme_ip")).added.count("for_each = toset(local.nat_names)") == 2


def test_a_shared_address_does_not_take_the_key_of_the_first_element():
    result = fixed(gateways("aws_eip"))
    assert "toset(local.names)" in result.after["main.tf"]
    assert [to for _, _, to in result.moves if "aws_eip" in to] == []


def test_two_maps_beside_one_list_are_set_off_by_one_blank_line():
    lists = block("locals", 'names = ["a", "b", "c"]', 'zones = ["x", "y"]')
    value = "input = [local.names[count.index], count.index, element(local.zones, count.index)]"
    after = fixed(lists + resource("user", "count = length(local.names)", value)).after["main.tf"]
    assert "zone_by_name = {" in after and "\n\n\n" not in after


def test_lists_in_the_block_become_one_table_with_the_numbers():
    result = fixed(
        block(
            'resource "aws_subnet" "a"',
            "count = 2",
            'cidr_block = element(["10.0.1.0/24", "10.0.2.0/24"], count.index)',
            'availability_zone = element(["x", "y"], count.index)',
            'tags = { Name = "net-${count.index + 1}" }',
        )
    )
    text = " ".join(result.after["main.tf"].split())
    assert '"10.0.2.0/24" = { availability_zone = "y" number = 1 }' in text
    assert "net-${each.value.number + 1}" in text and "locals" not in text


def test_a_port_of_zero_is_part_of_a_rules_key():
    rules = block("locals", 'rules = [{ protocol = "icmp", port = 0, cidr = "::/0" }]')
    assert "element.port" in fixed(rules + counted("local.rules")).note()


def test_a_chunk_is_not_keyed_by_its_first_element():
    chunks = block("locals", "chunks = chunklist(local.names, 1)")
    assert fixed(NAMES + chunks + counted("local.chunks")).reason() == "no-key"


def test_an_equals_sign_stays_in_its_column():
    source = NAMES + resource(
        "user", "count        = length(local.names)", "", "input        = local.names[count.index]"
    )
    assert "  for_each     = toset" in fixed(source).after["main.tf"]


def test_a_pool_of_disks_is_not_keyed_by_the_list_of_their_attachments():
    source = block("locals", 'devices = ["sdb", "sdc", "sdd"]', "disks = 2")
    source += block('resource "aws_ebs_volume" "a"', "count = local.disks")
    source += block(
        'resource "aws_volume_attachment" "a"',
        "count = local.disks",
        "device_name = local.devices[count.index]",
        "volume_id = aws_ebs_volume.a[count.index].id",
    )
    assert [to for _, _, to in fixed(source).moves if "aws_ebs_volume" in to] == []
