"""A fix is offered only if the next edit to the list leaves the other instances alone."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, block, counted, fixed, output, resource

OWN = "local.names[count.index]"
STRINGS = "type = list(string)"


def library(text, *flags):
    return fixed({"modules/m/main.tf": text}, Flag.BREAKING, *flags)


def paired(second):
    both = f"input = [local.names[count.index], {second}[count.index]]"
    return resource("user", "count = length(local.names)", both)


def test_zones_that_are_cut_to_the_length_of_the_list_are_not_zipped_with_it():
    zones = block("locals", 'zones = slice(["x", "y", "z", "w"], 0, length(local.names))')
    assert fixed(NAMES + zones + paired("local.zones")).reason() == "parallel-list"


def with_child(child):
    call = block('module "net"', 'source = "./net"', "names = local.names")
    files = {"main.tf": NAMES + call + paired("module.net.o")}
    return fixed(files | {"net/main.tf": child + output("terraform_data.net[*].id")})


def test_a_block_is_not_zipped_with_a_childs_instances_that_still_shift():
    child = block('variable "names"', STRINGS) + resource(
        "net", "count = length(var.names)", "input = var.names[count.index + 0 * length(var.names)]"
    )
    result = with_child(child)
    assert (result.status("terraform_data.net"), result.reason()) == (
        "declined",
        "follows-unfixed-block",
    )


def test_it_is_once_they_have_keys_in_the_same_patch():
    result = with_child(block('variable "names"', STRINGS) + counted("var.names", "net"))
    assert {target.address for target in result.fixes.applied} == {
        "terraform_data.net",
        "terraform_data.user",
    }


@pytest.mark.parametrize(
    ("keeper", "status"), [('join(",", local.names)', "declined"), ('"v1"', "available")]
)
def test_a_name_may_not_hold_a_random_value_that_the_list_renews(keeper, status):
    suffix = block('resource "random_id" "suffix"', f"keepers = {{ all = {keeper} }}")
    name = 'name = "${local.names[count.index]}-${random_id.suffix.hex}"'
    role = block('resource "aws_iam_role" "a"', "count = length(local.names)", name)
    assert fixed(NAMES + suffix + role).status("aws_iam_role.a") == status


@pytest.mark.parametrize(("trigger", "reason"), [("local.all", "still-replaced"), (OWN, None)])
def test_triggers_may_not_hold_the_whole_list(trigger, reason):
    joined = block("locals", 'all = join(",", local.names)')
    lines = "count = length(local.names)", f"input = {OWN}", f"triggers_replace = [{trigger}]"
    assert fixed(NAMES + joined + resource("user", *lines)).reason() == reason


def test_callers_are_not_asked_to_number_elements_that_have_a_priority():
    apps = block(
        'variable "apps"', "type = map(object({ priority = optional(number) }))", "default = {}"
    )
    given = "each.value.priority"
    priority = f"input = {given} == null ? index(keys(var.apps), each.key) : {given}"
    result = library(apps + resource("user", "for_each = var.apps", priority))
    assert "would have to keep a second map" in result.note()


@pytest.mark.parametrize(
    ("items", "added"),
    [
        ('["${var.prefix}/read", "${var.prefix}/write"]', 'read = "${var.prefix}/read"'),
        ('[for n in toset(["write", "read"]) : "${var.prefix}-${n}"]', ": n => "),
    ],
)
def test_a_published_modules_own_elements_take_keys_that_suit_every_caller(items, added):
    text = block('variable "prefix"', "type = string") + block("locals", f"names = {items}")
    result = fixed({"modules/m/main.tf": text + counted("local.names")})
    assert [to for _, _, to in result.moves] == [
        'terraform_data.user["read"]',
        'terraform_data.user["write"]',
    ]
    assert any(added in line for line in result.added)


def test_a_long_list_becomes_a_map_with_a_line_for_each_element():
    names = ["first_of_the_subnets", "other_subnet", "the_last_of_the_subnets"]
    listed = ", ".join(f"terraform_data.{name}.id" for name in names)
    text = "".join(map(resource, names)) + block("locals", f"ids = [{listed}]")
    assert (
        "    other_subnet            = terraform_data.other_subnet.id\n"
        in (fixed(text + counted("local.ids")).after["main.tf"])
    )


def subscriptions(name, *settings):
    lines = f"count = length(var.{name})", f"endpoint = var.{name}[count.index]"
    subscription = block('resource "aws_sns_topic_subscription" "a"', *lines)
    return library(block(f'variable "{name}"', *settings) + subscription).added


def test_email_addresses_are_their_own_keys_and_other_endpoints_are_not():
    assert "for_each = toset(var.emails)" in subscriptions("emails", STRINGS)
    assert "for_each = var.queues" in subscriptions("queues", STRINGS)


def test_a_published_variable_without_a_type_gets_one_as_it_becomes_a_map():
    assert {"type = map(string)", "default = {}"} <= set(subscriptions("queues", "default = []"))


def memberships(project):
    teams = block('variable "teams"', "type = map(list(object({ username = string })))")
    row = f"{{ project = {project}, username = member.username }}"
    rows = f"rows = flatten([for team, members in var.teams : [for member in members : {row}]])"
    user = resource(
        "user", "count = length(local.rows)", "input = local.rows[count.index].username"
    )
    return library(teams + resource("team", "for_each = var.teams") + block("locals", rows) + user)


def test_the_key_of_a_flattened_list_names_the_outer_element():
    assert '"${element.project}:${element.username}"' in memberships("team").note()


def test_a_flattened_list_whose_groups_have_only_an_id_has_no_key_for_all_callers():
    assert memberships("terraform_data.team[team].id").reason() == "no-key"


def test_one_element_of_a_splat_is_read_by_its_key():
    readers = output("terraform_data.user.*.id[1]") + output(
        "length(terraform_data.user.*.id)", "n"
    )
    added = fixed(NAMES + counted("local.names") + readers).added
    assert "value = terraform_data.user[local.names[1]].id" in added
    assert "value = length(terraform_data.user)" in added


def test_the_numbers_of_one_list_in_a_map_take_its_name():
    subnets = block("locals", 'subnets = { public = ["a", "b"] }')
    listed = 'local.subnets["public"]'
    user = resource(
        "user", f"count = length({listed})", f"input = [{listed}[count.index], count.index]"
    )
    assert "public_subnet_numbers = {" in fixed(subnets + user).added


def test_a_file_that_opentofu_replaces_does_not_matter_if_it_only_has_removed_blocks():
    removed = block("removed", "from = terraform_data.gone")
    files = {"main.tf": NAMES + counted("local.names"), "a.tf": removed, "a.tofu": removed}
    assert fixed(files).status() == "available"


def test_a_published_list_whose_default_is_null_is_one_that_callers_must_pass():
    assert "for_each = toset(var.emails)" in subscriptions("emails", STRINGS, "default = null")
    assert "for_each = var.queues" in subscriptions("queues", STRINGS, "default = null")


def test_a_constant_list_that_is_switched_off_gets_its_moves_in_the_module():
    switch = block('variable "is_on"', "default = false")
    user = resource("user", "count = var.is_on ? length(local.names) : 0", f"input = {OWN}")
    result = fixed({"modules/m/main.tf": switch + NAMES + user})
    assert (result.status(), len(result.moves)) == ("available", 3)


def test_a_numbered_name_is_not_pinned_while_its_twin_goes_on_shifting():
    def parameter(label, value):
        lines = (
            "count = length(local.names)",
            f'name = "{label}-${{count.index}}"',
            f"value = {value}",
        )
        return block(f'resource "example_parameter" "{label}"', *lines)

    user = parameter("user", OWN)
    assert fixed(NAMES + user).status("example_parameter.user") == "available"
    twins = NAMES + user + parameter("password", '"x"')
    assert fixed(twins).reason("example_parameter.user") == "paired-block"


def test_pools_that_share_a_list_are_pinned_in_one_map():
    zones = block("locals", 'zones = ["x", "y"]')
    disks = resource("disk", "count = 4", "input = element(local.zones, count.index)")
    other = block('data "example_zone" "a"', "count = 2", "name = local.zones[count.index]")
    assert 'zones = { "0" = "x", "1" = "y" }' in fixed(zones + disks + other).added


def test_an_instance_that_an_empty_default_still_gives_is_not_lost():
    names = block('variable "names"', STRINGS, "default = []")
    number = "count = length(var.names) > 1 ? length(var.names) : 1"
    user = resource("user", number, 'input = try(var.names[count.index], "none")')
    assert library(names + user).status() == "declined"


def test_documents_that_callers_pass_as_yaml_are_not_taken_for_strings():
    texts = block('variable "texts"', STRINGS)
    documents = block("locals", "documents = [for text in var.texts : yamldecode(text)]")
    user = resource(
        "user", "for_each = { for i, d in local.documents : i => d }", "input = each.value"
    )
    example = block('module "m"', 'source = "../../modules/m"', "texts = []")
    files = {"modules/m/main.tf": texts + documents + user, "examples/a/main.tf": example}
    assert fixed(files, Flag.BREAKING).reason() == "unknown-callers"


@pytest.mark.parametrize("argument", ["input = yamldecode(each.value)", "yaml_body = each.value"])
def test_the_text_of_a_document_is_no_key(argument):
    user = resource("user", "for_each = { for i, text in local.names : i => text }", argument)
    assert fixed(NAMES + user).reason() == "no-key"


def test_the_key_of_a_flattened_list_names_the_inner_element_too():
    users = block(
        "locals", 'users = [{ name = "ada", paths = ["/a"] }, { name = "bo", paths = ["/a"] }]'
    )
    rows = (
        "rows = flatten([for u in local.users : [for p in u.paths : { name = u.name, path = p }]])"
    )
    user = resource("user", "count = length(local.rows)", "input = local.rows[count.index]")
    assert '"${element.name}:${element.path}"' in fixed(users + block("locals", rows) + user).note()
    computed = block("locals", rows.replace("path = p", 'path = "${terraform_data.a.id}${p}"'))
    assert fixed(users + resource("a") + computed + user).reason() == "no-key"


BY_INDEX = resource("user", "for_each = { for i, n in var.names : i => n }", "input = each.value")
IDS = output("{ for key, user in terraform_data.user : key => user.id }")


@pytest.mark.parametrize(("read", "keeps_keys"), [("other", False), ("o", True), ("", True)])
def test_a_breaking_fix_lets_an_output_take_the_new_keys_unless_a_caller_reads_it(read, keeps_keys):
    module = block('variable "names"', STRINGS) + BY_INDEX + IDS + output("1", "other")
    call = block('module "m"', 'source = "../../modules/m"', 'names = ["a", "b"]')
    example = call + output(f"module.m.{read}".rstrip("."))
    result = fixed({"modules/m/main.tf": module, "examples/a/main.tf": example}, Flag.BREAKING)
    assert (IDS in result.after["modules/m/main.tf"]) is not keeps_keys
    assert ("The keys of output.o change too." in result.note()) is not keeps_keys


def test_a_list_of_instances_that_were_keyed_by_index_is_made_from_the_elements():
    user = BY_INDEX.replace("var.", "local.")
    added = fixed(NAMES + user + output("[for u in terraform_data.user : u.id]")).added
    assert "value = [for n in local.names : terraform_data.user[n].id]" in added


def test_a_number_that_selects_from_another_view_of_the_list_is_not_written_down():
    keyed = "for_each = { for i, name in local.names : name => { at = i } }"
    user = resource("user", keyed, "input = sort(local.names)[each.value.at]")
    assert "selects from a list that shifts too" in fixed(NAMES + user).note()


def test_a_call_of_a_module_without_resources_is_left_alone():
    lines = 'source = "./label"', "count = length(local.names)", f"name = {OWN}"
    label = block('variable "name"') + output("upper(var.name)")
    files = {"main.tf": NAMES + block('module "label"', *lines), "label/main.tf": label}
    assert fixed(files).fixes.outcomes == []


def optional_ids(*blocks):
    ids = block('variable "subnet_ids"', STRINGS, "default = null")
    number = "count = var.subnet_ids == null ? 0 : length(var.subnet_ids)"
    return library(
        ids + resource("user", number, "input = var.subnet_ids[count.index]") + "".join(blocks)
    )


def test_a_test_for_null_is_made_on_the_map_itself():
    assert "for_each = var.subnet_ids != null ? var.subnet_ids : {}" in optional_ids().added


def test_a_list_stays_if_another_reader_would_fail_on_its_null_default():
    assert optional_ids(output('coalesce(var.subnet_ids, ["a"])')).status() == "declined"


def test_service_accounts_may_be_new_and_so_are_no_keys():
    accounts = block('variable "service_accounts"', STRINGS) + counted("var.service_accounts")
    assert "for_each = var.service_accounts" in library(accounts).added


def test_an_element_that_is_handed_on_whole_is_not_keyed_by_one_of_its_fields():
    routes = block('variable "routes"', "type = list(object({ method = string, route = string }))")
    user = resource("user", "for_each = { for i, r in var.routes : i => r }", "input = each.value")
    assert '"${element.method}:${element.route}"' in library(routes + user).note()


def test_a_list_that_is_empty_by_default_is_zipped_only_if_it_has_elements():
    inputs = block('variable "cidrs"', STRINGS, "default = []") + block('variable "zones"', STRINGS)
    both = "input = [var.cidrs[count.index], var.zones[count.index]]"
    call = block('module "m"', 'source = "./m"', 'cidrs = ["a", "b"]', 'zones = ["x", "y"]')
    module = inputs + resource("user", "count = length(var.cidrs)", both)
    result = fixed({"main.tf": call, "m/main.tf": module})
    assert (
        "zone_by_cidr = length(var.cidrs) > 0 ? zipmap(var.cidrs, var.zones) : {}" in result.added
    )
    assert "fails unless var.zones has one entry for each element" in result.note()


def test_an_output_of_the_whole_block_takes_the_new_keys_too():
    whole = output("terraform_data.user")
    result = library(block('variable "names"', STRINGS) + BY_INDEX + whole)
    assert whole in result.after["modules/m/main.tf"]
    assert "The keys of output.o change too." in result.note()


def test_the_names_of_storage_accounts_are_not_taken_for_service_accounts():
    account = block('resource "example" "a"', "count = length(var.sa_names)", "name = @")
    module = block('variable "sa_names"', STRINGS) + account.replace(
        "@", "var.sa_names[count.index]"
    )
    assert "for_each = toset(var.sa_names)" in library(module).added


def test_records_of_a_certificate_outlast_its_replacement():
    names = 'domain_name = "a"', "subject_alternative_names = local.names"
    option = "aws_acm_certificate.a.domain_validation_options[count.index]"
    lines = "count = length(local.names) + 1", f"name = {option}.resource_record_name"
    source = NAMES + block('resource "aws_acm_certificate" "a"', *names)
    result = fixed(source + block('resource "aws_route53_record" "a"', *lines))
    assert result.reason("aws_route53_record.a") not in (None, "still-replaced")


@pytest.mark.parametrize(
    ("header", "argument", "leader", "is_finding"),
    [
        ('resource "terraform_data" "ip"', '"ip"', "terraform_data.ip", False),
        ('data "aws_eip" "ip"', "var.names[count.index]", "data.aws_eip.ip", False),
        ('resource "terraform_data" "ip"', "var.names[count.index]", "terraform_data.ip", True),
    ],
)
def test_a_follower_gives_the_reason_of_a_leader_that_is_no_finding(
    header, argument, leader, is_finding
):
    count = "count = length(var.names)"
    source = block("terraform", 'backend "s3" {}') + block('variable "names"', STRINGS)
    source += block(header, count, f"input = {argument}")
    source += resource("user", count, f"input = [var.names[count.index], {leader}[count.index].id]")
    result = fixed(source)
    assert result.reason() == "follows-unfixed-block"
    assert (f"About {leader}: The list is not known" in result.note()) is not is_finding


def test_the_key_of_merged_maps_names_the_inner_element_too():
    users = block("locals", 'users = { ada = ["/a"], bo = ["/a"] }')
    row = '{ for i, p in paths : "${name}_${i}" => { name = name, path = PATH } }'
    rows = block("locals", f"rows = merge([for name, paths in local.users : {row}]...)")
    source = users + rows + resource("a") + resource("user", "for_each = local.rows", "input = 1")
    assert '"${element.name}:${element.path}"' in fixed(source.replace("PATH", "p")).note()
    assert fixed(source.replace("PATH", '"${terraform_data.a.id}${p}"')).reason() == "no-key"


def test_instances_that_have_names_beside_numbered_ones_keep_them():
    sets = 'merge({ main = { name = "s" } }, { for i, n in local.names : "w${i}" => { name = n } })'
    user = resource("user", f"for_each = {sets}", "input = [each.key, each.value.name]")
    assert "have names for keys already" in fixed(NAMES + user).note()


def test_a_published_list_that_is_searched_for_a_position_does_not_become_a_map():
    variable = block('variable "names"', STRINGS, 'description = "Names"')
    user = resource(
        "user", "count = length(var.names)", "input = [var.names[count.index], count.index]"
    )
    assert "type = map(string)" in library(variable + user).added
    searching = resource("all", "input = [for name in var.names : index(var.names, name)]")
    assert not library(variable + user + searching).fixes.files


def test_no_pool_is_pinned_to_names_that_its_caller_formats():
    pool = resource("user", "count = 3", "input = element(var.names, count.index)")
    module = block('variable "names"', STRINGS) + pool + output("var.names")

    def called(first):
        call = block('module "m"', 'source = "./m"', f'names = [{first}, "b"]')
        return fixed({"main.tf": block("locals", 'prefix = "p"') + call, "m/main.tf": module})

    assert called('"a"').fixes.files and not called('format("%s-a", local.prefix)').fixes.files


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("var.queues", "var.queues == null ? null : values(var.queues)"),
        ("true ? var.queues : []", "true ? (var.queues == null ? null : values(var.queues)) : []"),
    ],
)
def test_a_list_that_is_null_by_default_stays_null_for_its_other_readers(before, after):
    variables = block('variable "queues"', STRINGS, "default = null")
    variables += block('variable "on"', "default = false")
    lines = "count = var.on ? length(var.queues) : 0", "endpoint = var.queues[count.index]"
    subscription = block('resource "aws_sns_topic_subscription" "a"', *lines)
    reader = resource("all", "count = var.on ? 1 : 0", f"input = {before}")
    assert f"input = {after}" in library(variables + subscription + reader).added


def test_an_instance_is_not_named_by_key_while_its_element_is_read_by_index():
    grant = resource("grant", "input = [terraform_data.user[1].id, OTHER]")
    source = NAMES + counted("local.names") + grant
    assert 'terraform_data.user["ada"].id' in "".join(fixed(source.replace("OTHER", "1")).added)
    added = fixed(source.replace("OTHER", "local.names[1]")).added
    assert "input = [terraform_data.user[local.names[1]].id, local.names[1]]" in added


def test_a_module_with_a_map_written_as_a_block_needs_an_upgrade_first():
    vpc = block('resource "aws_vpc" "a"', "tags {", 'Name = "a"', "}")
    result = fixed(NAMES + counted("local.names") + vpc)
    assert result.reason() == "terraform-version" and "has tags as a block" in result.note()


@pytest.mark.parametrize("has_prefix", [False, True])
def test_a_name_is_no_key_for_all_callers_if_a_prefix_may_take_its_place(has_prefix):
    variable = block('variable "pools"', "type = list(object({ name = string, prefix = string }))")
    lines = ["count = length(var.pools)", "name = var.pools[count.index].name"]
    lines += ["name_prefix = var.pools[count.index].prefix"] * has_prefix
    added = library(variable + block('resource "acme_pool" "a"', *lines)).added
    assert any("pool.name => pool" in line for line in added) is not has_prefix
