"""Patches hold nothing that a reviewer would send back, and leave nothing that stops working."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, TEAM, block, counted, fixed, output, resource

STRINGS = "type = list(string)"
NUMBERED = block('variable "names"', STRINGS, "default = []") + resource(
    "user", "count = length(var.names)", 'input = [var.names[count.index], "n${count.index}"]'
)


@pytest.mark.parametrize(
    ("function", "names", "for_each"),
    [
        ("compact", '["ada", "bo", ""]', "toset(compact(local.names))"),
        ("distinct", '["ada", "bo", "ada"]', "toset(local.names)"),
    ],
)
def test_a_list_that_is_counted_without_its_blanks_is_no_second_list(function, names, for_each):
    values = block("locals", f"size = length({function}(local.names))", f"names = {names}")
    result = fixed(
        values + resource("user", "count = local.size", "input = local.names[count.index]")
    )
    assert result.added == [f"for_each = {for_each}", "input = each.value"]
    assert "size" not in result.after["main.tf"]


def test_a_blank_in_the_middle_is_not_taken_for_the_element():
    values = block("locals", 'names = ["ada", "", "bo"]')
    lines = "count = length(compact(local.names))", "input = local.names[count.index]"
    assert "input = each.value" not in fixed(values + resource("user", *lines)).added


@pytest.mark.usefixtures("numbers_beside")
def test_an_environment_without_elements_can_still_number_its_first():
    root = block('variable "names"', STRINGS) + block(
        'module "team"', 'source = "../team"', "names = var.names"
    )
    files = {"team/main.tf": NUMBERED, "dev/main.tf": root, "prod/main.tf": root}
    files |= {"dev/terraform.tfvars": 'names = ["ada", "bo"]\n'}
    files |= {"prod/terraform.tfvars": "names = []\n"}
    after = fixed(files).after["prod/main.tf"]
    assert 'variable "name_numbers"' in after
    assert "name_numbers = var.name_numbers" in after


@pytest.mark.parametrize(("name", "reason"), [("names", "index-as-value"), ("other", None)])
def test_a_run_of_another_modules_test_would_lack_the_numbers(name, reason):
    run = block(
        'run "demo"', 'module { source = "./stack" }', f'variables {{ {name} = ["cy", "di"] }}'
    )
    files = {"stack/main.tf": NUMBERED, "stack/terraform.tfvars": 'names = ["ada", "bo"]\n'}
    assert fixed(files | {"tests/demo.tftest.hcl": run}).reason() == reason


def test_maps_inside_an_output_take_the_new_keys_too():
    over = "for_each = { for i, name in var.names : i => name }"
    source = block('variable "names"', STRINGS) + resource("user", over, "input = each.value")
    summary = output("{ ids = { for key, user in terraform_data.user : key => user.id } }")
    result = fixed({"modules/m/main.tf": source + summary}, Flag.BREAKING)
    assert result.after["modules/m/main.tf"].endswith(summary)
    assert "The keys of output.o change too." in result.note()


def test_callers_are_told_where_the_order_of_their_keys_matters():
    source = block('variable "group_ids"', STRINGS) + counted("var.group_ids")
    joined = resource("cluster", 'input = join(",", var.group_ids)')
    notes = [
        fixed({"modules/m/main.tf": source + more}, Flag.BREAKING).note() for more in (joined, "")
    ]
    assert ["terraform_data.cluster takes its values in" in each for each in notes] == [True, False]


def test_a_rule_that_only_has_a_port_is_keyed_by_its_description():
    rules = [
        '{ description = "Allow all outbound", port = 0, source = "any" }',
        '{ description = "Web", port = 443, source = terraform_data.web.id }',
    ]
    over = "for_each = { for i, rule in local.rules : i => rule }"
    source = resource("web") + block("locals", f"rules = [{', '.join(rules)}]")
    user = resource("user", over, "input = [each.value.port, each.value.source]")
    added = "".join(fixed(source + user).added)
    assert 'key = "allow_all_outbound"' in added
    assert 'key = "443_web"' in added


@pytest.mark.parametrize(
    ("repo", "flag"), [("acme-modules", "--breaking"), ("acme-live", "--assume-defaults")]
)
def test_a_module_among_modules_has_callers_although_it_configures_a_provider(repo, flag):
    source = TEAM.replace(STRINGS, f"{STRINGS}\n  default = []")
    source += block('provider "aws"') + block('variable "region"')
    assert f"Needs {flag}" in fixed({"team/main.tf": source}, repo=repo).note()


def test_a_written_list_behind_a_switch_is_moved_for_every_caller():
    roles = block("locals", 'roles = var.on ? ["viewer", "editor"] : []')
    source = block('variable "on"', "type = bool", "default = true") + roles
    result = fixed({"modules/m/main.tf": source + counted("local.roles")})
    assert result.status() == "available"
    assert [target for _, _, target in result.moves] == [
        'terraform_data.user["viewer"]',
        'terraform_data.user["editor"]',
    ]


def test_the_roles_of_a_service_account_are_their_own_keys():
    lines = "count = length(var.sa_roles)", "role = var.sa_roles[count.index]"
    source = block('variable "sa_roles"', STRINGS)
    source += block('resource "google_project_iam_member" "a"', *lines)
    result = fixed({"modules/m/main.tf": source}, Flag.BREAKING)
    assert "for_each = toset(var.sa_roles)" in result.added


@pytest.mark.parametrize(("size", "is_kept"), [(1, True), (0, False)])
def test_a_count_stays_whose_default_is_not_the_length_of_the_lists(size, is_kept):
    inputs = block('variable "size"', f"default = {size}")
    inputs += block('variable "names"', STRINGS, "default = []")
    user = resource("user", "count = var.size", "input = var.names[count.index]")
    call = block('module "m"', 'source = "./m"', "size = 2", 'names = ["b", "a"]')
    after = fixed({"main.tf": call, "m/main.tf": inputs + user}).after["m/main.tf"]
    assert ('variable "size"' in after) is is_kept


def test_the_first_element_of_a_splat_is_read_by_its_key():
    source = NAMES + counted("local.names") + output("element(terraform_data.user[*].id, 0)")
    assert "value = terraform_data.user[local.names[0]].id" in fixed(source).added


@pytest.mark.parametrize(("version", "has_precondition"), [("1.1.7", False), ("1.2.0", True)])
@pytest.mark.usefixtures("numbers_beside")
def test_a_version_file_decides_whether_there_is_a_precondition(version, has_precondition):
    files = {"main.tf": NUMBERED, "terraform.tfvars": 'names = ["ada", "bo"]\n'}
    result = fixed(files | {".terraform-version": f"{version}\n"})
    assert result.moves
    assert ("precondition {" in result.added) is has_precondition


@pytest.mark.parametrize(("number", "reason"), [(", count.index", "paired-block"), ("", None)])
def test_no_map_is_added_for_half_of_a_chain(number, reason):
    user = resource(
        "user", "count = length(local.names)", f"input = [local.names[count.index]{number}]"
    )
    others = "slice(local.names, 0, count.index)"
    follower = resource(
        "key",
        "count = length(local.names)",
        f"input = [terraform_data.user[count.index].input, {others}]",
    )
    result = fixed(NAMES + user + follower)
    assert (result.reason(), result.status("terraform_data.key")) == (reason, "declined")


def test_a_list_that_is_made_from_the_blocks_own_is_not_zipped_with_it():
    mails = block("locals", 'mails = [for name in local.names : "${name}@example.com"]')
    user = resource("user", "count = length(local.names)", "input = local.mails[count.index]")
    assert fixed(NAMES + mails + user).added == [
        "for_each = toset(local.names)",
        'input = "${each.value}@example.com"',
    ]


def test_a_list_that_is_made_from_a_second_list_shares_its_map():
    zones = (
        'zones = ["x1", "x2", "x3", "x4"]',
        "ends = [for zone in local.zones : substr(zone, -1, 1)]",
    )
    value = "input = [local.names[count.index], local.zones[count.index], local.ends[count.index]]"
    result = fixed(
        NAMES + block("locals", *zones) + resource("user", "count = length(local.names)", value)
    )
    zone = "local.zone_by_name[each.key]"
    assert f"input = [each.value, {zone}, substr({zone}, -1, 1)]" in result.added


def test_a_filtered_list_is_not_taken_to_be_made_element_by_element():
    some = block("locals", 'some = [for name in local.names : upper(name) if name != "zed"]')
    user = resource("user", "count = length(local.names)", "input = local.some[count.index]")
    assert "input = upper(each.value)" not in fixed(NAMES + some + user).added


@pytest.mark.parametrize(
    ("source", "is_published"),
    [
        ("acme/team/aws", True),
        ("git::https://example.com/acme/terraform-aws-team.git?ref=v1", True),
        ("hashicorp/aws", False),
        ("../terraform-aws-team", False),
    ],
)
def test_a_readme_shows_callers_although_a_root_of_the_repository_is_one(source, is_published):
    call = block('module "team"', 'source = "../.."', 'names = ["bo", "ada"]')
    files = {"main.tf": TEAM, "ci/stack/main.tf": call, "README.md": f'source = "{source}"\n'}
    result = fixed(files, repo="acme/terraform-aws-team")
    assert ("Needs --breaking" in result.note()) is is_published


def test_instances_of_a_child_that_still_shift_are_no_list_to_key_by():
    cut = "input = slice(var.names, 0, count.index)"
    child = block('variable "names"', STRINGS) + resource(
        "nic", "count = length(var.names)", 'triggers_replace = "nic-${count.index}"', cut
    )
    call = block('module "net"', 'source = "./net"', "names = local.names")
    files = {"main.tf": NAMES + call + counted("module.net.o")}
    files["net/main.tf"] = child + output(
        "[for nic in terraform_data.nic : { name = nic.triggers_replace, id = nic.id }]"
    )
    assert fixed(files).reason() == "follows-unfixed-block"


@pytest.mark.parametrize(("name", "reason"), [("<team-name>", "unknown-callers"), ("a<b", None)])
def test_no_move_names_a_templates_placeholder(name, reason):
    source = block("locals", f'names = ["{name}", "bo"]') + counted("local.names")
    assert fixed(source).reason() == reason


def test_a_display_name_that_the_block_does_not_read_is_no_key():
    clients = 'clients = [{ project_id = "p1", project_display_name = "One" }]'
    lines = "for_each = { for i, c in local.clients : i => c }", "project = each.value.project_id"
    result = fixed(
        block("locals", clients) + block('resource "google_project_service" "a"', *lines)
    )
    assert result.added == ["for_each = { for c in local.clients : c.project_id => c }"]


@pytest.mark.parametrize(
    ("name", "reason"), [('"fixed"', "no-key"), ("local.paths[count.index]", None)]
)
def test_a_path_that_only_supplies_a_policy_is_no_key(name, reason):
    lines = (
        "count = length(local.paths)",
        f"name = {name}",
        "policy = file(local.paths[count.index])",
    )
    source = block("locals", 'paths = ["a.json"]') + block('resource "aws_iam_policy" "a"', *lines)
    assert fixed({"main.tf": source, "a.json": "{}"}).reason("aws_iam_policy.a") == reason


def test_callers_are_told_that_keys_must_be_known():
    note = fixed({"modules/m/main.tf": TEAM}, Flag.BREAKING).note()
    assert note.endswith("must now be known at plan time.")


def test_kinds_and_switches_together_are_no_key():
    rows = [f'{{ tier = "{tier}", hns_enabled = true }}' for tier in ("Standard", "Premium")]
    reads = {"account_tier": "tier", "is_hns_enabled": "hns_enabled"}
    lines = (f"{name} = local.rows[count.index].{field}" for name, field in reads.items())
    account = block('resource "azurerm_storage_account" "a"', "count = length(local.rows)", *lines)
    result = fixed(block("locals", f"rows = [{', '.join(rows)}]") + account)
    assert not any("hns_enabled}" in line for line in result.added)


@pytest.mark.parametrize(("text", "reason"), [("ada, bo", "no-key"), ("ada,bo", None)])
def test_a_space_that_a_split_leaves_is_in_no_key(text, reason):
    source = block("locals", f'names = split(",", "{text}")') + counted("local.names")
    assert fixed(source).reason() == reason


@pytest.mark.usefixtures("numbers_beside")
def test_a_slice_of_the_regions_zones_is_read_by_number():
    zones = block('data "aws_availability_zones" "all"') + block(
        "locals", "zones = slice(data.aws_availability_zones.all.names, 0, 3)"
    )
    value = "input = [local.names[count.index], local.zones[count.index]]"
    added = fixed(NAMES + zones + resource("user", "count = length(local.names)", value)).added
    assert "input = [each.value, local.zones[local.name_numbers[each.key]]]" in added


def _library(text, inputs=()):
    example = block('module "it"', 'source = "../.."', *inputs)
    return {"main.tf": text, "examples/full/main.tf": example}


def test_a_wrapper_that_leaves_a_block_off_does_not_speak_for_other_callers():
    text = block('variable "names"', STRINGS, "default = []") + counted("var.names")
    files = _library(text, ['names = ["ada", "bo"]'])
    files["wrappers/main.tf"] = block('module "it"', 'source = "../"')
    assert "Needs --breaking" in fixed(files).note()


@pytest.mark.parametrize(("argument", "is_key"), [("ip_configuration_name", False), ("name", True)])
def test_only_the_instances_own_names_stand_in_for_a_list_of_ids(argument, is_key):
    values = block("locals", 'names = ["a", "b"]', "ids = terraform_data.card[*].id")
    lines = "count = length(local.ids)", "card_id = local.ids[count.index]"
    member = block('resource "acme_member" "m"', *lines, f"{argument} = local.names[count.index]")
    result = fixed(resource("card", "count = 2") + values + member)
    assert ("for_each = toset(local.names)" in result.added) is is_key


RULES = block(
    'variable "rules"',
    "type = list(object({ protocol = string, port = number, cidr = string, ipv6_cidr = string }))",
)


def _rule(*more):
    lines = [f"{each} = var.rules[count.index].{each}" for each in ("protocol", "cidr")]
    return block('resource "acme_rule" "v4"', "count = length(var.rules)", *lines, *more)


def _key_of_rules(text):
    rules = 'rules = [{ protocol = "tcp", port = 22, cidr = "10.0.0.0/8", ipv6_cidr = "::/0" }]'
    return fixed(_library(RULES + text, [rules]), Flag.BREAKING).note("acme_rule.v4")


def test_a_field_that_the_block_never_reads_is_no_part_of_its_key():
    key = '"${element.protocol}:${element.cidr}:${element.port}"'
    assert f"Keyed by {key}" in _key_of_rules(_rule("port = var.rules[count.index].port"))


@pytest.mark.parametrize(
    "text",
    [
        _rule(
            'port = var.rules[count.index].protocol == "-1" ? null : var.rules[count.index].port'
        ),
        _rule("port = var.rules[count.index].port")
        + output("[for rule in var.rules : rule if rule.port != null]"),
    ],
)
def test_a_key_skips_a_part_that_the_module_expects_to_be_null(text):
    key = 'join(":", compact([element.protocol, element.cidr, element.port]))'
    assert f"Keyed by {key}" in _key_of_rules(text)


def test_ranges_whose_size_is_looked_up_by_the_length_would_still_shift():
    values = block("locals", 'zones = ["a", "b"]', "bits = [0, 1, 2, 2][length(local.zones)]")
    value = 'input = [local.zones[count.index], cidrsubnet("10.0.0.0/16", local.bits, count.index)]'
    result = fixed(values + resource("user", "count = length(local.zones)", value))
    assert result.reason() == "index-as-value"


def test_a_dependency_on_instances_that_callers_name_becomes_one_on_the_block():
    waiter = resource("last", "depends_on = [terraform_data.user[0], terraform_data.user[1]]")
    result = fixed(_library(TEAM + waiter, ['names = ["ada", "bo"]']), Flag.BREAKING)
    assert "depends_on = [terraform_data.user]" in result.added


@pytest.mark.parametrize(("type_", "reason"), [("aws_ebs_volume", "paired-block"), ("acme", None)])
def test_a_fix_that_leaves_data_shifting_is_declined(type_, reason):
    tags = "tags = [slice(local.names, 0, count.index), terraform_data.user[count.index].id]"
    follower = block(f'resource "{type_}" "disk"', "count = length(local.names)", tags)
    assert fixed(NAMES + counted("local.names") + follower).reason() == reason


def test_a_release_is_not_asked_for_while_a_keyed_block_finds_instances_by_position():
    value = "input = terraform_data.user[index(sort(var.names), each.key)].id"
    text = TEAM + resource("key", "for_each = toset(var.names)", value)
    assert (
        fixed(_library(text, ['names = ["ada", "bo"]']), Flag.BREAKING).reason() == "paired-block"
    )


def test_an_added_list_of_the_instances_is_not_blamed_for_an_older_error():
    values = block("locals", 'names = ["cy", "ada"]', 'suffix = regex("x", "a default")')
    user = resource("user", "count = length(local.names)", "input = local.names[count.index]")
    user = user.replace("}", "  triggers_replace = local.suffix\n}")
    result = fixed(
        values + user + output("[terraform_data.user[*].id, terraform_data.user[*].input]")
    )
    assert any(line.startswith("ordered_user = ") for line in result.added)


def test_instances_that_may_be_shared_are_not_zipped_with_the_keys():
    values = block("locals", 'names = ["ada", "bo"]', "shared = false", "apps = { a = 1, b = 2 }")
    lines = (
        "count = local.shared ? 1 : length(local.apps)",
        "input = reverse(keys(local.apps))[1 - count.index]",
    )
    key = resource("key", *lines)
    value = (
        "input = [local.names[count.index], terraform_data.key[local.shared ? 0 : count.index].id]"
    )
    result = fixed(values + key + resource("user", "count = length(local.names)", value))
    assert result.reason() == "paired-block"


PARTS = resource("web") + resource("api")
IDS = "[terraform_data.web.id, terraform_data.api.id]"


def test_references_in_any_order_become_a_map():
    result = fixed(PARTS + block("locals", f"ids = {IDS}") + counted("local.ids"))
    assert result.added == [
        "ids = {",
        "web = terraform_data.web.id",
        "api = terraform_data.api.id",
        "for_each = local.ids",
        "input = each.value",
    ]
    assert [to for _, _, to in result.moves] == [
        'terraform_data.user["web"]',
        'terraform_data.user["api"]',
    ]


def test_the_variable_that_takes_such_references_becomes_a_map_too():
    calls = block('module "a"', 'source = "./team"', f"names = {IDS}")
    calls += block('module "b"', 'source = "./team"', "names = []")
    added = fixed({"main.tf": PARTS + calls, "team/main.tf": TEAM}).added
    assert {"type = map(string)", "names = {}", "for_each = var.names"} <= set(added)


def test_references_whose_order_is_read_keep_it():
    text = PARTS + block("locals", f"ids = {IDS}") + counted("local.ids") + output("local.ids[0]")
    assert "value = local.ids[0].value" in fixed(text).added


def test_an_authors_own_names_and_values_stay_a_list():
    values = block("locals", 'tags = [{ name = "b", value = "1" }, { name = "a", value = "2" }]')
    lines = "count = length(local.tags)", "input = local.tags[count.index].value"
    assert fixed(values + resource("user", *lines)).added == [
        "for_each = { for tag in local.tags : tag.name => tag }",
        "input = each.value.value",
    ]


@pytest.mark.parametrize(
    ("rows", "key"),
    [
        ('{ cn = "Ada", uid = "ada" }, { cn = "Bo", uid = "bo" }', "element.uid"),
        (
            '{ destination = "a", gateway = "x" }, { destination = "b", gateway = "y" }',
            "element.destination",
        ),
    ],
)
def test_a_login_and_a_routes_destination_are_keys(rows, key):
    note = fixed(block("locals", f"rows = [{rows}]") + counted("local.rows")).note()
    assert note.startswith(f"Keyed by {key},")


@pytest.mark.parametrize(
    ("name", "is_map"), [("account_ids", False), ("service_account_ids", True)]
)
def test_the_ids_of_accounts_are_their_own_keys(name, is_map):
    text = block(f'variable "{name}"', STRINGS) + counted(f"var.{name}")
    added = fixed(_library(text, [f'{name} = ["123456789012"]']), Flag.BREAKING).added
    assert (f"for_each = var.{name}" if is_map else f"for_each = toset(var.{name})") in added


def test_a_local_value_that_only_gated_the_count_is_removed():
    lines = 'names = ["ada", "bo"]', "on = true", "size = local.on ? length(local.names) : 0"
    user = resource("user", "count = local.size", "input = local.names[count.index]")
    assert "size" not in fixed(block("locals", *lines) + user).after["main.tf"]


BOSSES = resource("boss", "input = [terraform_data.user[0].id, terraform_data.user[1].id]")


def test_fixed_indexes_into_the_modules_own_list_become_keys():
    result = fixed(NAMES + counted("local.names") + BOSSES)
    assert 'input = [terraform_data.user["cy"].id, terraform_data.user["ada"].id]' in result.added
    assert "Fixed indexes" not in result.note()


def test_the_note_names_a_block_that_picks_from_a_callers_list_by_a_fixed_index():
    root = block('module "a"', 'source = "./team"', 'names = ["ada", "bo"]')
    result = fixed({"main.tf": root, "team/main.tf": TEAM + BOSSES})
    assert "Fixed indexes in terraform_data.boss still" in result.note()


def _tiers(shared):
    values = block("locals", f'{shared} = ["b", "a"]', 'inner = ["1", "2"]', 'outer = ["3", "4"]')
    return values + "".join(
        resource(
            tier,
            f"count = length(local.{tier})",
            f"input = [local.{tier}[count.index], local.{shared}[count.index], count.index]",
        )
        for tier in ("inner", "outer")
    )


def test_tiers_that_share_their_zones_are_all_keyed_by_zone():
    result = fixed(_tiers("zones"))
    assert "for_each = zipmap(local.zones, local.inner)" in result.added
    assert "for_each = zipmap(local.zones, local.outer)" in result.added
    assert result.after["main.tf"].count("_numbers = ") == 1


def test_a_shared_list_of_settings_gives_no_keys():
    assert "for_each = zipmap(local.inner, local.sizes)" in fixed(_tiers("sizes")).added


def test_blocks_that_share_a_second_list_are_fixed_together():
    team = "".join(block(f'variable "{name}"') for name in ("zones", "inner", "outer"))
    team += _tiers("zones").partition("}\n\n")[2].replace("local.", "var.")
    inputs = 'zones = ["b", "a"]', 'inner = ["1", "2"]', 'outer = ["3", "4"]'
    files = {"main.tf": block('module "m"', 'source = "./team"', *inputs), "team/main.tf": team}
    assert len(fixed(files, only="terraform_data.inner").fixes.applied) == 2


def test_many_readers_of_the_instances_share_one_list():
    outputs = "".join(output("terraform_data.user[*].id", f"o{n}") for n in range(6))
    after = fixed(NAMES + counted("local.names") + outputs).after["main.tf"]
    assert after.count("local.ordered_user[*].id") == 6


@pytest.mark.usefixtures("numbers_beside")
def test_a_call_that_a_default_switches_off_gets_its_numbers_too():
    root = block('variable "on"', "type = bool", "default = false")
    root += block('module "a"', 'source = "./team"', 'names = ["ada", "bo"]')
    root += block('module "b"', 'source = "./team"', "count = var.on ? 1 : 0", 'names = ["cy"]')
    result = fixed({"main.tf": root, "team/main.tf": NUMBERED}, Flag.ASSUME_DEFAULTS)
    assert "cy = 0" in result.added


def test_the_default_list_has_default_numbers():
    root = block('module "a"', 'source = "./team"', 'names = ["ada", "bo"]')
    team = NUMBERED.replace("default = []", 'default = ["cy"]')
    assert "cy = 0" in fixed({"main.tf": root, "team/main.tf": team}).after["team/main.tf"]


def test_an_index_that_only_stands_in_for_a_name_gets_no_map():
    values = block("locals", 'rules = [{ ip = "a" }, { ip = "b" }]')
    name = 'name = lookup(local.rules[count.index], "name", count.index)'
    lines = "count = length(local.rules)", "ip = local.rules[count.index].ip", name
    result = fixed(values + block('resource "acme_rule" "r"', *lines))
    assert result.note("acme_rule.r").startswith("The position stands in for a name")


def test_a_name_for_people_is_no_key_for_unseen_lists():
    kind = "type = list(object({ human_name = string, topic_arn = string }))"
    lines = "count = length(var.topics)", "input = var.topics[count.index].topic_arn"
    text = block('variable "topics"', kind) + resource("user", *lines)
    files = _library(text, ['topics = [{ human_name = "Alerts", topic_arn = "arn:a" }]'])
    assert "for_each = var.topics" in fixed(files, Flag.BREAKING).added


def test_zones_that_are_made_from_the_region_are_not_pinned():
    values = block('variable "region"', 'default = "north"')
    values += block("locals", 'zones = [for n in [1, 2] : "${var.region}-${n}"]')
    pool = resource("user", "count = 4", "input = element(local.zones, count.index)")
    assert fixed(values + pool, Flag.ASSUME_DEFAULTS).status() == "declined"


def test_only_the_module_that_gets_moved_blocks_needs_a_newer_terraform():
    floor = block("terraform", 'required_version = ">= 0.14"')
    root = floor + block('module "a"', 'source = "./team"', 'names = ["ada", "bo"]')
    after = fixed({"main.tf": root, "team/main.tf": floor + TEAM}).after
    assert '">= 1.1"' in after["main.tf"]
    assert '">= 0.14"' in after["team/main.tf"]


def test_a_blank_line_parts_the_moves_from_the_next_block():
    text = NAMES + counted("local.names").removesuffix("\n") + resource("next")
    assert '}\n\nresource "terraform_data" "next"' in fixed(text).after["main.tf"]


def test_an_element_beyond_a_slice_that_is_keyed_by_index_gets_its_number_too():
    for_each = "for_each = { for i, name in slice(local.names, 0, 2) : i => name }"
    assert "bo = 2" in fixed(NAMES + resource("user", for_each, 'input = "n${each.key}"')).added


def test_what_counts_a_tiers_list_takes_the_zones_as_keys_too():
    text = _tiers("zones") + resource("table", "count = length(local.inner)")
    link = "input = [terraform_data.inner[count.index].id, terraform_data.table[count.index].id]"
    text += resource("link", "count = length(local.inner)", link)
    text += resource(
        "route", "count = length(local.inner)", "input = terraform_data.table[count.index].id"
    )
    result = fixed(text)
    assert "count" not in result.after["main.tf"]
    assert {to.partition("[")[2] for _, _, to in result.moves} == {'"a"]', '"b"]'}


def test_a_tier_that_counts_anothers_list_is_not_keyed_by_it():
    text = _tiers("zones").replace("length(local.inner)", "length(local.outer)")
    assert "for_each = zipmap(local.zones, local.inner)" in fixed(text).added


def test_a_roots_default_list_has_default_numbers_though_no_environment_keeps_it():
    root = block('variable "names"', STRINGS, 'default = ["cy"]')
    root += block('module "a"', 'source = "./team"', "names = var.names")
    files = {
        "main.tf": root,
        "terraform.tfvars": 'names = ["ada", "bo"]\n',
        "team/main.tf": NUMBERED,
    }
    assert "cy = 0" in fixed(files).after["main.tf"]


def test_no_empty_map_is_added_for_a_list_that_only_deployments_fill():
    result = fixed(block("terraform", 'backend "local" {}') + NUMBERED, Flag.ASSUME_DEFAULTS)
    assert "only a deployment knows the elements" in result.note()


def test_a_list_that_nobody_fills_becomes_a_map_whose_keys_are_its_numbers():
    kind = "type = list(object({ source_id = string }))"
    team = block('variable "rules"', 'description = "Rules."', kind, "default = []")
    lines = (
        "for_each = { for i, rule in var.rules : i => rule }",
        'input = [each.value.source_id, "r${each.key}"]',
    )
    root = block('module "a"', 'source = "./team"')
    result = fixed({"main.tf": root, "team/main.tf": team + resource("user", *lines)})
    assert "for_each = var.rules" in result.added
    assert "rule_numbers" not in result.after["team/main.tf"]


def test_nothing_moves_to_the_blank_that_an_empty_default_is_split_into():
    text = block('variable "names"', 'default = ""') + counted('split(",", var.names)')
    assert "is blank or holds a placeholder" in fixed(text, Flag.ASSUME_DEFAULTS).note()


@pytest.mark.usefixtures("numbers_beside")
def test_a_pool_of_fixed_size_is_read_by_number_and_not_zipped():
    value = "input = [local.names[count.index], terraform_data.table[count.index].id]"
    text = NAMES + resource("table", "count = 3") + output("length(terraform_data.table)")
    result = fixed(text + resource("user", "count = length(local.names)", value))
    assert (
        "input = [each.value, terraform_data.table[local.name_numbers[each.key]].id]"
        in result.added
    )
    assert "still reassigns" not in result.note()


def test_elements_are_not_given_both_a_key_and_a_number():
    rows = "rows = [{ to = terraform_data.web.id }, { to = terraform_data.api.id }]"
    lines = "count = length(local.rows)", "input = local.rows[count.index].to"
    text = PARTS + block("locals", rows)
    assert fixed(text + resource("user", *lines)).status() == "available"
    numbered = resource("user", *lines, "triggers_replace = count.index")
    assert fixed(text + numbered).status() == "declined"


def test_a_pool_that_serves_two_lists_is_keyed_by_neither():
    text = block("locals", 'ins = ["b", "a"]', 'outs = ["d", "c"]') + resource("table", "count = 2")
    for name in ("ins", "outs"):
        value = f"input = [local.{name}[count.index], terraform_data.table[count.index].id]"
        text += resource(name, "count = 2", value)
    moved = {source.partition("[")[0] for _, source, _ in fixed(text).moves}
    assert moved == {"terraform_data.ins", "terraform_data.outs"}


def _nodes(rows, *lines):
    body = (line.replace("@", "local.rows[count.index]") for line in lines)
    node = block('resource "acme_node" "n"', "count = length(local.rows)", *body)
    return fixed(block("locals", f"rows = [{rows}]") + node).note("acme_node.n")


def test_the_tag_of_an_image_is_no_key():
    note = _nodes('{ host = "a", image_tag = "v1" }', "host = @.host", "release_key = @.image_tag")
    assert note.startswith("Keyed by element.host,")


def test_a_key_has_every_field_that_the_name_is_made_of():
    note = _nodes('{ site_name = "a", slot = 7 }', 'name = "${@.site_name}-${@.slot}"')
    assert note.startswith('Keyed by "${element.site_name}:${element.slot}"')


def test_a_setting_of_instances_that_are_named_by_number_is_no_key():
    lines = 'name = "run-${count.index}"', "schedule_expression = local.times[count.index]"
    rule = block('resource "aws_cloudwatch_event_rule" "r"', "count = length(local.times)", *lines)
    result = fixed(block("locals", 'times = ["rate(1 day)", "rate(2 days)"]') + rule)
    assert result.reason("aws_cloudwatch_event_rule.r") == "no-key"


def test_fixed_indexes_in_local_values_become_keys_too():
    text = NAMES + counted("local.names") + block("locals", "boss = terraform_data.user[1].id")
    assert 'boss = terraform_data.user["ada"].id' in fixed(text).added


def test_the_note_says_that_a_deployment_with_instances_needs_moves():
    text = block("terraform", 'backend "local" {}') + block(
        'variable "names"', STRINGS, "default = []"
    )
    note = fixed(text + counted("var.names"), Flag.ASSUME_DEFAULTS).note()
    assert "nothing moves; a deployment that has some needs moves" in note
