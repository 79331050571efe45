"""A block without instances, or with unseen callers, is checked with inputs that give it some."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import NAMES, TEAM, block, counted, fixed, output, resource

INDEX_KEYS = resource(
    "user", "for_each = { for k, v in local.names : k => v if var.on }", "input = each.value"
)
OFF = block('variable "on"', "default = false") + NAMES + INDEX_KEYS


def library(type_, *lines, name="items"):
    variable = block(f'variable "{name}"', *([f"type = {type_}"] if type_ else []))
    user = resource("user", f"count = length(var.{name})", *lines)
    return {"modules/m/main.tf": variable + user}


def caller(*lines, folder="live"):
    return {f"{folder}/main.tf": block('module "t"', 'source = "../modules/m"', *lines)}


def test_a_default_that_switches_the_block_off_needs_the_flag():
    assert "Needs --assume-defaults" in fixed(OFF).note()
    result = fixed(OFF, Flag.ASSUME_DEFAULTS)
    assert result.added == ["for_each = { for v in local.names : v => v if var.on }"]
    assert len(result.moves) == 3


def test_a_file_that_switches_it_off_needs_no_flag():
    result = fixed({"main.tf": OFF, "terraform.tfvars": "on = false"})
    assert (result.status(), result.moves) == ("available", [])


def test_a_file_of_no_known_environment_may_switch_it_on():
    files = {"a/main.tf": OFF, "a/terraform.tfvars": "on = false", "vars/a.json": '{"on": true}'}
    assert not fixed(files, *Flag).fixes.files or fixed(files, *Flag).moves


def test_an_empty_list_is_keyed_by_its_type():
    result = fixed({"modules/m/main.tf": TEAM} | caller("names = []"))
    assert (result.added[0], result.moves) == ("for_each = toset(var.names)", [])


@pytest.mark.parametrize(
    "gate", ['var.mode == "ha"', '"ha" == var.mode', 'contains(["ha", "multi"], var.mode)']
)
def test_a_gate_that_tests_for_a_string_is_opened_with_it(gate):
    files = {"main.tf": OFF.replace("if var.on", f"if {gate}") + block('variable "mode"')}
    result = fixed(files | {"terraform.tfvars": 'mode = "single"'})
    assert result.added == [f"for_each = {{ for v in local.names : v => v if {gate} }}"]


def test_a_block_that_nothing_can_switch_on_is_declined():
    never = "for_each = { for k, v in local.names : k => v if 1 > 2 }"
    assert fixed(NAMES + resource("user", never, "input = each.value")).reason() == "no-instances"


def test_a_list_of_ids_behind_a_closed_gate_is_still_no_key():
    gated = "for_each = { for k, v in var.items : k => v if var.on }"
    module = 'variable "on" {}\nvariable "items" {}\n' + resource(
        "user", gated, "input = each.value"
    )
    files = {"modules/m/main.tf": module} | caller("on = false", "items = local.ids")
    files["live/n.tf"] = resource("n") + block("locals", 'ids = ["a-${terraform_data.n.id}", "b"]')
    assert fixed(files, *Flag).reason() == "unknown-key"


def test_a_library_is_converted_only_with_the_flag_and_its_outputs_keep_their_order():
    files = {"modules/m/main.tf": TEAM + output("terraform_data.user[*].id")}
    assert (fixed(files).status(), fixed(files).fixes.files) == ("needs flag", {})
    result = fixed(files, Flag.BREAKING)
    assert "value = [for name in var.names : terraform_data.user[name].id]" in result.added
    assert result.moves == []


def test_known_callers_of_a_library_get_their_moves():
    files = {
        "main.tf": TEAM,
        "live/main.tf": block('module "t"', 'source = "../"', 'names = ["a"]'),
    }
    files["live/backend.tf"] = block("terraform", 'backend "local" {}')
    assert [path for path, _, _ in fixed(files, Flag.BREAKING).moves] == ["live/main.tf"]


@pytest.mark.parametrize(
    ("type_", "line", "expected"),
    [
        ("list(object({ name = string, size = number }))", "var.items[count.index]", "item.name"),
        ("list(any)", "var.items[count.index].name", "item.name"),
        ("list(map(string))", 'var.items[count.index]["name"]', "item.name"),
        (None, "var.items[count.index]", "toset(var.items)"),
    ],
)
def test_the_key_comes_from_the_type_or_from_what_is_read(type_, line, expected):
    assert expected in fixed(library(type_, f"input = {line}"), Flag.BREAKING).added[0]


@pytest.mark.parametrize(
    ("type_", "line"),
    [
        ("list(any)", 'lookup(var.items[count.index], "name", "x")'),
        ("list(any)", '[var.items[count.index].port, lookup(var.items[count.index], "to", 1)]'),
        ("list(any)", "jsonencode(var.items[count.index])"),
        ("list(object({ name = optional(string), zone = string }))", "var.items[count.index]"),
    ],
)
def test_no_key_is_guessed(type_, line):
    result = fixed(library(type_, f"input = {line}"), *Flag)
    assert result.status() == "declined" or "becomes a map" in result.note()


def test_callers_may_pass_ids_that_are_known_only_after_apply():
    files = library("list(string)", "input = var.subnet_ids[count.index]", name="subnet_ids")
    assert "var.subnet_ids becomes a map" in fixed(files, *Flag).note()


@pytest.mark.parametrize(
    ("passed", "reason"),
    [('["a", "a"]', "duplicate-elements"), ("terraform_data.n[*].id", "unknown-key")],
)
def test_an_example_shows_what_callers_pass(passed, reason):
    example = block('module "t"', 'source = "../../modules/m"', f"names = {passed}")
    files = {"modules/m/main.tf": TEAM, "examples/a/main.tf": example + resource("n", "count = 2")}
    assert fixed(files, *Flag).reason() == reason


def test_an_example_alone_gives_no_key_to_objects_whose_fields_are_all_optional():
    files = library("list(map(string))", 'input = lookup(var.items[count.index], "cidr", "")')
    files |= caller('items = [{ cidr = "a" }, { cidr = "b" }]', folder="examples")
    assert fixed(files, *Flag).reason() == "unknown-callers"


def test_a_module_that_requires_inputs_and_configures_no_provider_is_a_library():
    providers = block("terraform", 'required_providers { aws = { source = "hashicorp/aws" } }')
    assert "Needs --breaking" in fixed({"cluster/main.tf": providers + TEAM}).note()


def test_a_breaking_fix_and_one_for_all_callers_are_made_together():
    files = {"modules/m/main.tf": TEAM + NAMES + counted("local.names", "own")}
    assert len(fixed(files).fixes.applied) == 1
    result = fixed(files, Flag.BREAKING)
    assert (len(result.fixes.applied), len(result.moves)) == (2, 3)


def test_a_vendored_module_is_not_edited():
    call = block('module "t"', 'source = "./vendor/team"', 'names = ["a"]')
    result = fixed({"vendor/team/main.tf": TEAM, "main.tf": call}, *Flag)
    assert (result.reason(), result.fixes.files) == ("third-party-module", {})


@pytest.mark.parametrize(
    ("optional", "key"),
    [
        (
            'lookup(RULE, "protocol", "tcp")',
            '${lookup(element, "protocol", "tcp")}:${element.port}',
        ),
        ('lookup(RULE, "protocol", terraform.workspace)', None),
    ],
)
def test_rules_that_every_caller_leaves_empty_are_keyed_by_all_their_fields(optional, key):
    line = f"input = [RULE.port, {optional}]".replace("RULE", "var.items[count.index]")
    result = fixed(library("list(any)", line) | caller("items = []"))
    assert key in result.note() if key else result.status() == "declined"


def converted(*blocks):
    return fixed({"modules/m/main.tf": "".join(blocks)}, Flag.BREAKING, Flag.ASSUME_DEFAULTS)


def test_a_block_is_switched_on_by_the_string_that_its_gate_asks_for():
    result = converted(
        block('variable "mode"', 'default = "off"'),
        block('variable "names"', "type = list(string)"),
        resource(
            "user",
            'count = var.mode == "shared" ? length(var.names) : 0',
            "input = var.names[count.index]",
        ),
    )
    assert 'for_each = toset(var.mode == "shared" ? var.names : [])' in result.added


def test_a_field_that_a_dynamic_block_repeats_over_is_no_string():
    result = converted(
        block('variable "groups"', "type = any"),
        block(
            'resource "acme_group" "a"',
            "count = length(var.groups)",
            "name = var.groups[count.index].name",
            'dynamic "rule" {',
            "for_each = var.groups[count.index].rules",
            "content { port = rule.value.port }",
            "}",
        ),
    )
    assert "for_each = each.value.rules" in result.added


def test_callers_are_not_asked_to_pass_their_zones_twice():
    result = converted(
        block('variable "cidrs"', "type = list(string)", 'default = ["10.0/16", "10.1/16"]'),
        block('variable "zones"', "type = list(string)", 'default = ["a", "b"]'),
        resource(
            "user",
            "count = length(var.cidrs)",
            "input = [var.cidrs[count.index], element(var.zones, count.index)]",
        ),
    )
    assert "would have to keep a second map" in result.note()


def test_a_position_that_is_only_a_fallback_gets_no_map():
    rules = "type = list(object({ name = string, rank = optional(number) }))"
    value = "[var.rules[count.index].name, coalesce(var.rules[count.index].rank, count.index)]"
    user = resource("user", "count = length(var.rules)", f"input = {value}")
    variable = block('variable "rules"', rules, 'description = "Rules"')
    assert converted(variable, user).reason() == "index-as-value"


def test_a_module_that_its_readme_calls_from_elsewhere_is_a_library():
    files = {"gcp/net/main.tf": TEAM.replace("type = list(string)", 'default = ["a", "b"]')}
    readme = {"gcp/net/README.md": 'source = "github.com/example/infra//gcp/net?ref=v1"'}
    assert "--breaking" not in fixed(files).note()
    assert "Needs --breaking" in fixed(files | readme).note()


def test_a_list_inside_an_object_is_made_up_too():
    result = converted(
        block('variable "config"', "type = object({ old = optional(bool), hosts = list(string) })"),
        resource(
            "user",
            "count = var.config.old == null ? length(var.config.hosts) : 0",
            "input = var.config.hosts[count.index]",
        ),
    )
    assert "for_each = toset(var.config.old == null ? var.config.hosts : [])" in result.added


@pytest.mark.parametrize(
    ("argument", "for_each"), [("subnet_id", "var.places"), ("project_id", "toset(var.places)")]
)
def test_elements_that_are_used_as_another_resources_id_are_not_made_keys(argument, for_each):
    lines = "count = length(var.places)", f"{argument} = var.places[count.index]"
    variable = block('variable "places"', "type = list(string)")
    result = converted(variable, block('resource "acme_mount" "a"', *lines))
    assert f"for_each = {for_each}" in result.added


def test_a_field_that_holds_a_document_is_no_key():
    variable = block('variable "rules"', "type = list(object({ xml_content = string }))")
    lines = "count = length(var.rules)", "xml_content = var.rules[count.index].xml_content"
    result = converted(variable, block('resource "acme_policy" "a"', *lines))
    assert "element.xml_content" not in result.note("acme_policy.a")


def test_a_repository_of_modules_holds_libraries():
    files = {"gcp/net/main.tf": TEAM.replace("type = list(string)", 'default = ["a", "b"]')}
    assert "Needs --breaking" in fixed(files, repo="example/terraform-modules").note()


def test_numbers_become_the_keys_of_a_map_that_a_wrapper_hands_on():
    variable = block('variable "names"', "type = list(string)", 'description = "Names"')
    value = "input = [var.names[count.index], count.index]"
    files = {
        "modules/inner/main.tf": variable + resource("user", "count = length(var.names)", value),
        "modules/outer/main.tf": variable
        + block('module "a"', 'source = "../inner"', "names = var.names"),
    }
    result = fixed(files, Flag.BREAKING)
    assert "input = [each.value, tonumber(each.key)]" in result.added
    assert result.added.count("type = map(string)") == 2


def test_one_call_in_a_repository_of_modules_is_not_the_only_one():
    call = block('module "a"', 'source = "../team"', 'names = ["a", "b"]')
    files = {"team/main.tf": TEAM, "wrapper/main.tf": call}
    assert fixed(files).status() == "available"
    assert "Needs --breaking" in fixed(files, repo="example/terraform-modules").note()


def test_settings_that_a_tofu_twin_hides_do_not_spoil_the_rewrite():
    settings = block("terraform", 'required_version = ">= 1.8"')
    files = {"main.tf": NAMES + counted("local.names")}
    files |= {"versions.tf": settings, "versions.tofu": settings}
    assert fixed(files).status() == "available"


def test_a_breaking_fix_must_also_work_on_the_modules_defaults():
    names = block('variable "names"', "type = list(string)", 'default = ["a", "b"]')
    zones = block('variable "zones"', "type = list(string)", 'default = ["x", "y", "z"]')
    both = "input = [var.names[count.index], var.zones[count.index]]"
    user = resource("user", "count = length(var.names)", both)
    after = fixed({"modules/m/main.tf": names + zones + user}, Flag.BREAKING).after
    assert "zipmap" not in after["modules/m/main.tf"]


def test_a_folder_of_modules_is_offered_unless_it_is_a_modules_own():
    call = block('module "a"', 'source = "../modules/team"', 'names = ["a", "b"]')
    files = {"gcp/modules/team/main.tf": TEAM, "gcp/lab/main.tf": call}
    assert "Needs --breaking" in fixed(files, repo="example/terraform-modules").note()
    inner = {"gcp/modules/team/main.tf": TEAM, "gcp/main.tf": call.replace("../", "./")}
    assert fixed(inner, repo="example/terraform-modules").status() == "available"


@pytest.mark.parametrize(("settings", "flag"), [("", "--breaking"), ('bucket = "b"', "--assume")])
def test_a_backend_without_settings_waits_for_a_unit_in_another_repository(settings, flag):
    backend = block("terraform", f'backend "s3" {{ {settings} }}') + block('variable "region"')
    team = TEAM.replace("type = list(string)", 'default = ["a", "b"]')
    result = fixed({"team/main.tf": backend + team}, repo="example/terraform-modules")
    assert f"Needs {flag}" in result.note()
