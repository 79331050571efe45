"""A key, or a pairing of two lists, must suit the next element as well as today's."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, block, counted, fixed, resource


def over(rows, type_, *arguments):
    repetition = "for_each = { for i, row in local.rows : i => row }"
    lines = (each.replace("@", "each.value") for each in arguments)
    return block("locals", f"rows = {rows}") + block(f'resource "{type_}" "a"', repetition, *lines)


def merged(outer, inner):
    groups = block("locals", f"groups = [{{ {outer} = 1, items = [{inner}] }}]")
    row = f"merge({{ {outer} = g.{outer} }}, item)"
    return groups, f"flatten([for g in local.groups : [for item in g.items : {row}]])"


def test_the_key_of_merged_rows_names_the_group_by_its_port():
    groups, rows = merged("port", '{ host_name = "a.test" }')
    result = fixed(groups + over(rows, "terraform_data", "input = [@.port, @.host_name]"))
    assert '"${element.port}:${element.host_name}"' in result.note("terraform_data.a")


def test_the_name_of_the_group_alone_is_no_key_for_merged_rows():
    groups, rows = merged("name", '{ cidr = "10.0.0.0/8", port = 22 }')
    source = groups.replace("= 1", '= "web"') + over(rows, "terraform_data", "input = @")
    assert '"${element.name}:${element.cidr}:${element.port}"' in fixed(source).note(
        "terraform_data.a"
    )


def test_a_key_does_not_leave_out_the_unknown_target_of_an_attachment():
    rows = '[{ group = "ssh", port = 22, instance = terraform_data.vm.id }]'
    arguments = "target_group_arn = @.group", "target_id = @.instance", "port = @.port"
    result = fixed(resource("vm") + over(rows, "aws_lb_target_group_attachment", *arguments))
    assert "element.port" not in result.note("aws_lb_target_group_attachment.a")


def test_where_a_listener_forwards_to_is_no_part_of_its_key():
    rows = '[{ port = 22, protocol = "TCP", target_group = "ssh" }]'
    action = "default_action {", "  target_group_arn = @.target_group", "}"
    source = over(rows, "aws_lb_listener", "port = @.port", "protocol = @.protocol", *action)
    assert '"${element.protocol}:${element.port}"' in fixed(source).note("aws_lb_listener.a")


@pytest.mark.parametrize(
    ("read", "is_zipped"),
    [
        ("local.more[count.index]", True),
        ('length(local.more) > 0 ? local.more[count.index] : ""', True),
        ('try(local.more[count.index], "")', False),
        ('count.index >= length(local.more) ? "" : local.more[count.index]', False),
    ],
)
def test_a_second_list_that_may_be_shorter_is_not_zipped(read, is_zipped):
    more = block("locals", 'more = ["x", "y", "z"]')
    lines = "input = local.names[count.index]", f"triggers_replace = {read}"
    result = fixed(NAMES + more + resource("user", "count = length(local.names)", *lines))
    assert ("zipmap" in result.after["main.tf"]) is is_zipped


def in_an_object(element, name="rules"):
    type_ = f"object({{ on = bool, part = optional(object({{ {name} = list({element}) }})) }})"
    module = block('variable "config"', f"type = {type_}") + counted(f"var.config.part.{name}")
    return fixed({"modules/m/main.tf": module}, Flag.BREAKING)


def test_a_list_within_an_object_that_callers_pass_is_converted():
    assert "for_each = toset(var.config.part.rules)" in in_an_object("string").added
    assert "each element's name" in in_an_object("object({ name = string, size = number })").note()


@pytest.mark.parametrize(
    ("element", "name"),
    [
        ("string", "queue_urls"),
        ("string", "subnet_ids"),
        ("object({ name = optional(string), size = number })", "rules"),
    ],
)
def test_but_not_by_what_may_be_missing_or_unknown(element, name):
    assert in_an_object(element, name).status() == "declined"


@pytest.mark.parametrize(("default", "is_said"), [('["a"]', True), ("[]", False)])
def test_a_breaking_fix_says_if_the_default_list_needs_moves(default, is_said):
    names = block('variable "names"', "type = list(string)", f"default = {default}")
    result = fixed({"modules/m/main.tf": names + counted("var.names")}, Flag.BREAKING)
    assert ("keep the default list" in result.note()) is is_said


def test_a_numbered_list_of_ids_behind_a_switch_becomes_a_map():
    module = block('variable "arns"', "type = list(string)") + block('variable "on"', "type = bool")
    repetition = "for_each = var.on ? { for k, v in var.arns : k => v } : {}"
    module += resource("user", repetition, "input = each.value")
    added = fixed({"modules/m/main.tf": module}, Flag.BREAKING).added
    assert added == ["type = map(string)", "for_each = var.on ? var.arns : {}"]


def test_a_test_for_an_empty_list_goes_when_the_list_becomes_a_map():
    repetition = "for_each = var.arns != [] ? { for k, v in var.arns : k => v } : {}"
    module = block('variable "arns"', "type = list(string)")
    module += resource("user", repetition, "input = each.value")
    assert "for_each = var.arns" in fixed({"modules/m/main.tf": module}, Flag.BREAKING).added


def test_an_id_that_a_route_only_points_at_is_no_key_for_its_table():
    count = "count = length(local.gateways)"
    source = block("locals", 'gateways = ["nat-1", "nat-2"]')
    source += block('resource "aws_route_table" "a"', count, 'vpc_id = "vpc-1"')
    source += block(
        'resource "aws_route" "a"',
        count,
        "route_table_id = aws_route_table.a[count.index].id",
        "nat_gateway_id = local.gateways[count.index]",
    )
    assert fixed(source).reason("aws_route.a") == "no-key"


def test_two_lists_that_are_only_joined_into_a_map_are_left():
    joined = "by_name = { for n in local.names : n => local.more[index(local.names, n)] }"
    source = NAMES + block("locals", 'more = ["x", "y", "z"]', joined)
    source += resource("user", "for_each = local.by_name", "input = each.value")
    assert fixed(source).reason() == "parallel-list"


def test_a_written_list_with_only_numbers_becomes_a_plain_map():
    value = 'input = [["a", "b"][count.index], count.index]'
    added = fixed(resource("user", 'count = length(["a", "b"])', value)).added
    assert added == ["for_each = {", "a = 0", "b = 1", "input = [each.key, each.value]"]


@pytest.mark.parametrize(
    ("listed", "type_", "expected"),
    [
        ("var.v", "list(string)", "coalesce(var.v, [])"),
        ("var.v.names", "object({ names = list(string) })", "try(coalesce(var.v.names, []), [])"),
    ],
)
def test_a_null_list_that_try_caught_still_gives_no_instances(listed, type_, expected):
    user = resource("user", f"count = try(length({listed}), 0)", f"input = {listed}[count.index]")
    module = block('variable "v"', f"type = {type_}") + user
    added = fixed({"modules/m/main.tf": module}, Flag.BREAKING).added
    assert f"for_each = toset({expected})" in added


def test_the_first_item_of_a_list_of_any_length_is_no_key():
    rules = block("locals", 'rules = [["/a", "/b"], ["/c"]]')
    assert "element[0]" not in fixed(rules + counted("local.rules")).note()


def test_a_resources_own_chosen_id_is_a_better_key_than_its_label():
    rows = '[{ operation_id = "get", display_name = "Get it" }]'
    type_ = "azurerm_api_management_api_operation"
    source = over(rows, type_, "operation_id = @.operation_id", "display_name = @.display_name")
    assert "Keyed by element.operation_id" in fixed(source).note(f"{type_}.a")


def test_a_port_that_is_null_today_may_tell_the_next_rule_apart():
    rows = '[{ cidr = "0.0.0.0/0", protocol = "-1", port = null }]'
    type_ = "aws_vpc_security_group_egress_rule"
    source = over(rows, type_, "cidr_ipv4 = @.cidr", "ip_protocol = @.protocol", "to_port = @.port")
    assert "element.cidr" not in fixed(source).note(f"{type_}.a")


def test_a_field_that_gives_another_objects_id_is_no_key_for_all_callers():
    module = block('variable "rules"', "type = list(object({ sg = string, port = number }))")
    module += block(
        'resource "aws_security_group_rule" "a"',
        "count = length(var.rules)",
        "source_security_group_id = var.rules[count.index].sg",
        "from_port = var.rules[count.index].port",
    )
    result = fixed({"modules/m/main.tf": module}, Flag.BREAKING)
    assert "for_each = var.rules" in result.added


@pytest.mark.parametrize("repo", ["org/terraform_modules", "org/Terraform-Modules"])
def test_a_repository_of_modules_in_any_spelling_has_callers_out_of_sight(repo):
    module = block('variable "names"', "default = []") + counted("var.names")
    assert "Needs --breaking" in fixed({"sso/main.tf": module}, repo=repo).note()


def test_a_chosen_id_serves_callers_out_of_sight_too():
    fields = "operation_id = string, display_name = string"
    module = block('variable "ops"', f"type = list(object({{ {fields} }}))")
    module += block(
        'resource "azurerm_api_management_api_operation" "a"',
        "count = length(var.ops)",
        "operation_id = var.ops[count.index].operation_id",
        "display_name = var.ops[count.index].display_name",
    )
    added = fixed({"modules/m/main.tf": module}, Flag.BREAKING).added
    assert "for_each = { for item in var.ops : item.operation_id => item }" in added


def test_the_numbers_of_a_list_in_a_shared_file_go_beside_the_block():
    user = resource(
        "user", "count = length(local.names)", "input = [local.names[count.index], count.index]"
    )
    files = {"shared/names.tf": NAMES, "app/main.tf": user}
    after = fixed(files, links={"app/names.tf": "../shared/names.tf"}).after
    assert "name_numbers = {" in after["app/main.tf"]
    assert after["shared/names.tf"] == NAMES
