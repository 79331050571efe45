"""Figures describe only an edit that the whole root module can plan."""

import pytest

from pipeline.analysis.blast_radius.reasons import FAILS, FAILS_TOGETHER
from tests.support.impacts import USERS, figures, impact

THREE = 'variable "all" { default = ["a", "b", "c"] }\nlocals { all = var.all }' + USERS


@pytest.mark.parametrize(
    "elsewhere",
    [
        "locals { parts = slice(local.all, 0, 3) }",
        'output "last" { value = terraform_data.user[2].id }',
        'resource "terraform_data" "other" { input = local.all[2] }',
        'resource "terraform_data" "other" {\n lifecycle {\n  precondition {\n'
        '   condition = length(local.all) == 3\n   error_message = "Three."\n  }\n }\n}',
    ],
)
def test_a_removal_that_breaks_another_part_gives_no_figures(elsewhere):
    assert impact(THREE + elsewhere)["unknown_reason"] == FAILS.format("var.all")


@pytest.mark.parametrize(
    "elsewhere",
    [
        "locals { last = try(local.all[2], null) }",
        "locals { last = element(local.all, 2) }",
        "locals { never = local.all[7] }",
    ],
)
def test_what_the_removal_does_not_break_is_no_obstacle(elsewhere):
    assert figures(impact(THREE + elsewhere)) == (0, 2, 1)


def test_a_list_that_must_be_as_long_loses_its_element_too():
    row = impact(
        THREE + 'locals { sizes = [1, 2, 3] }\nresource "terraform_data" "disk" {\n'
        " count = length(local.sizes)\n"
        " input = [local.sizes[count.index], local.all[count.index]]\n}"
    )

    assert figures(row, "replaced", "parallel_collections") == (2, "local.sizes")


def test_a_list_is_edited_alone_if_its_counterpart_cannot_shrink():
    row = impact(
        'locals {\n all = ["a", "b", "c"]\n sizes = [1, 2, 3]\n last = local.sizes[2]\n}\n'
        'resource "terraform_data" "user" {\n count = length(local.all)\n'
        " triggers_replace = [local.all[count.index], local.sizes[count.index]]\n}"
    )

    assert figures(row, "collection", "parallel_collections") == ("local.all", None)


def test_the_plan_is_not_said_to_fail_if_the_list_can_be_edited_alone():
    row = impact(
        'locals {\n all = ["a", "b"]\n sizes = [1, 2]\n last = local.sizes[1]\n}\n'
        'resource "terraform_data" "user" {\n count = length(local.all)\n'
        " triggers_replace = local.sizes[count.index]\n input = local.all[count.index] != null\n}"
    )

    assert row["unknown_reason"] == FAILS_TOGETHER.format("local.all")


def test_a_variable_that_is_put_in_a_list_is_no_element_to_remove():
    row = impact(
        'variable "name" { default = "a" }\nvariable "aliases" { default = ["b", "c"] }\n'
        "locals { all = concat([var.name], var.aliases) }" + USERS
    )

    assert figures(row, "removed_element", "replaced", "append_shifts") == ("b", 1, False)
