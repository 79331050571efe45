"""A patch says things once, in the plainest words, with keys that the next element can share."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, USERS, block, counted, fixed, output, resource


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


def published(type_, *blocks):
    ids = block('variable "subnet_ids"', f"type = {type_}")
    return fixed({"modules/m/main.tf": ids + "".join(blocks)}, Flag.BREAKING)


@pytest.mark.parametrize(("type_", "is_fixed"), [("list(any)", False), ("list(string)", True)])
def test_a_published_list_that_may_hold_lists_stays_one(type_, is_fixed):
    assert bool(published(type_, counted("flatten(var.subnet_ids)")).fixes.files) is is_fixed


@pytest.mark.parametrize(
    ("read", "is_fixed"),
    [
        ("terraform_data.user[count.index].id", False),
        ("var.subnet_ids[0]", False),
        ("length(terraform_data.user)", True),
    ],
)
def test_so_does_one_whose_first_element_has_a_role(read, is_fixed):
    route = resource("route", "count = 1", f"input = {read}")
    result = published("list(string)", counted("var.subnet_ids"), route)
    assert bool(result.fixes.files) is is_fixed


def test_a_dynamic_block_over_the_list_names_the_instance_by_its_own_element():
    content = "content {", "  id = terraform_data.user[disk.key].id", "}"
    disks = 'dynamic "disk" {', "for_each = local.names", *content, "}"
    result = fixed(NAMES + counted("local.names") + block('resource "x_server" "s"', *disks))
    assert "id = terraform_data.user[disk.value].id" in result.added


NUMBERED = 'for_each = { for i, name in local.names : i => { label = "${name}-${i + 1}" } }'


@pytest.mark.usefixtures("numbers_beside")
def test_a_for_each_that_reads_the_numbers_gets_a_hint_and_no_precondition():
    user = resource("user", NUMBERED, 'input = "${each.value.label} ${10 * each.key}"')
    after = fixed(NAMES + user).after["main.tf"]
    assert "precondition" not in after and after.count("# Give each new key") == 1


def test_no_numbers_are_added_while_a_block_would_still_make_its_keys_from_positions():
    keys = "for_each = { for i, user in terraform_data.user : i => { at = i, id = user.id } }"
    follower = resource("next", keys, "input = [each.value.id, local.names[each.value.at]]")
    result = fixed(NAMES + resource("user", NUMBERED, "input = each.value.label") + follower)
    assert result.reason() == "paired-block"


def test_a_resource_decides_the_key_and_not_the_data_source_before_it():
    element = "object({ team = string, level = string, trusted_arn = string })"
    own, size = "var.roles[count.index]", "count = length(var.roles)"
    source = block('variable "roles"', f"type = list({element})", "default = []")
    source += block(
        'data "aws_iam_policy_document" "trust"', size, f"policy_id = {own}.trusted_arn"
    )
    source += block(
        'resource "aws_iam_role" "user"',
        size,
        f'name = "${{{own}.team}}-${{{own}.level}}"',
        "assume_role_policy = data.aws_iam_policy_document.trust[count.index].json",
    )
    roles = 'roles = [{ team = "a", level = "b", trusted_arn = "c" }]'
    example = block('module "m"', 'source = "../../modules/m"', roles)
    result = fixed({"modules/m/main.tf": source, "examples/a/main.tf": example}, Flag.BREAKING)
    assert '"${element.level}:${element.team}"' in result.note("aws_iam_role.user")


def searching(field, *more):
    items = 'keys = [{ name = "ci", kind = "x" }, { name = "cd", kind = "y" }]'
    sought = {"name": "cd", "kind": "y"}[field]
    values = block("locals", items, f'at = index(local.keys.*.{field}, "{sought}")')
    user = resource("user", "count = length(local.keys)", "input = local.keys[count.index].name")
    return fixed(values + user + output("terraform_data.user[local.at].id") + "".join(more))


def test_an_instance_that_is_searched_for_by_its_key_is_named():
    result = searching("name")
    assert 'value = terraform_data.user["cd"].id' in result.added
    assert "index(" not in result.after["main.tf"]


def test_the_search_stays_for_another_reader_or_another_field():
    assert "index(" in searching("name", output("local.at", "at")).after["main.tf"]
    assert "value = terraform_data.user[local.keys[local.at].name].id" in searching("kind").added


@pytest.mark.parametrize(
    ("more", "flag"),
    [({}, "--breaking"), ({"modules/m/.terraform.lock.hcl": ""}, "--assume-defaults")],
)
def test_a_provider_block_alone_makes_no_root_of_a_folder_of_modules(more, flag):
    source = block('provider "aws"') + block('variable "names"', 'default = ["a", "b"]')
    result = fixed({"modules/m/main.tf": source + counted("var.names"), **more})
    assert f"Needs {flag}" in result.note()


def granting(scope):
    grants = f'grants = [{{ scope = "{scope}", role_definition_name = "Reader" }}]'
    lines = (f"{n} = local.grants[count.index].{n}" for n in ("scope", "role_definition_name"))
    header = 'resource "azurerm_role_assignment" "user"'
    grant = block(header, "count = length(local.grants)", 'principal_id = "p"', *lines)
    return fixed(block("locals", grants) + grant)


def test_a_role_alone_is_no_key_even_if_its_scope_may_not_be_shown():
    assert keys(granting("/a")) == ["Reader:/a"]
    hidden = granting("/subscriptions/cd613e30-d8f1-4adf-91b7-584a2265b1f5")
    assert "for_each = { for grant in local.grants : grant.key => grant }" in hidden.added


def test_a_for_over_a_whole_splat_runs_over_the_list_once():
    result = fixed(USERS + output("[for u in terraform_data.user[*] : upper(u.id)]"))
    assert "value = [for name in local.names : upper(terraform_data.user[name].id)]" in result.added


def test_a_map_made_from_a_whole_splat_reads_the_block():
    result = fixed(USERS + output("{ for u in terraform_data.user[*] : u.input => u.id }"))
    assert "value = { for u in terraform_data.user : u.input => u.id }" in result.added


def test_an_element_of_a_list_that_is_called_one_is_named_after_it():
    source = block("locals", 'bucket_list = ["b", "a"]') + counted("local.bucket_list")
    added = fixed(source + output("terraform_data.user[*].id")).added
    assert "value = [for bucket in local.bucket_list : terraform_data.user[bucket].id]" in added


def test_the_fields_of_todays_key_stay_in_the_new_one():
    records = 'records = [{ name = "www", type = "A" }, { name = "mail", type = "MX" }]'
    keyed = 'for_each = { for i, r in local.records : "${r.name}-${r.type}-${i}" => r }'
    result = fixed(block("locals", records) + resource("user", keyed, "input = each.value"))
    assert result.moves[0][2] == 'terraform_data.user["www:A"]'


def test_no_list_is_zipped_with_instances_that_go_on_shifting():
    pool = resource("pool", "count = length(local.names)", "input = local.names[count.index]")
    picked = "input = terraform_data.pool[index(local.names, each.value)].id"
    source = NAMES + pool + resource("user", "for_each = toset(local.names)", picked)
    moved = block("moved", 'from = terraform_data.pool["cy"]', "to = terraform_data.pool[0]")
    result = fixed(source + moved)
    assert result.reason("terraform_data.pool") and result.reason() == "follows-unfixed-block"
