"""Patches hold nothing that a reviewer would send back, and leave nothing that stops working."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import TEAM, block, counted, fixed, output, resource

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
