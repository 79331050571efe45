"""A position in a key is tied to the loop that made it, and to the fields that displace it."""

import pytest

from tests.support.cli import audit_of

TEAMS = """
variable "teams" {
  type = list(object({
    id    = string
    label = optional(string)
    jobs  = list(object({
      name = optional(string), alias = optional(string), zones = list(string)
    }))
  }))
}
"""
TOPICS = """
locals {
  teams = [for n, team in var.teams : merge(team, { id = coalesce(team.id, "team-${n}") })]
  jobs  = flatten([for t, team in local.teams : [for j, job in team.jobs : %s]])
}
resource "%s" "it" {
  for_each = { for row in %s : row.key => row %s }
  %s
}
"""
OWN = 'coalesce(job.name, "job-${j}")'
ZONED = """flatten(concat(
    [for job in local.jobs : [for z, zone in job.zones : merge(job, { key = "${job.key}/${z}" })]],
    [for job in local.jobs : job],
  ))"""
RENAMED = '[for job in local.jobs : { key = coalesce(job.called, "job-${job.at}") }]'
OUTSIDE = """
data "http" "teams" { url = "https://example.com" }
locals {
  jobs = flatten([
    for team in jsondecode(data.http.teams.response_body) : [
      for j, job in tolist(team.jobs) : { key = "${team.id}-${j}", topic = job }
    ]
  ])
}
resource "aws_sns_topic" "it" {
  for_each = { for row in local.jobs : row.key => row }
  name     = each.value.topic
}
"""


def topics(row, rows="local.jobs", test="", type_="aws_sns_topic", body="name = each.value.key"):
    return TEAMS + TOPICS % (row, type_, rows, test, body)


def keyed(key, **more):
    return topics(f"{{ key = {key} }}", **more)


FILES = {
    "inner": keyed(f'"${{team.id}}/${{{OWN}}}"'),
    "required": keyed("team.id", rows="[for team in local.teams : { key = team.id }]"),
    "last_resort": keyed(
        'coalesce(job.name, team.label != null ? "${team.label}-${j}" : null, "${t}-${j}")'
    ),
    "independent": keyed(f'"${{coalesce(team.label, t)}}/${{{OWN}}}"'),
    "two_fields": keyed('coalesce(job.name, job.alias, "job-${j}")'),
    "two_ways": keyed('"${coalesce(job.name, j)}/${coalesce(job.alias, j)}"'),
    "also_always": keyed(f'"${{{OWN}}}-${{j}}"'),
    "renamed": topics("{ called = job.name, at = j }", RENAMED),
    "zoned": topics(
        f"merge(job, {{ key = {OWN}, team = team.id }})",
        ZONED,
        body="name = each.value.key\n  display_name = each.value.alias\n  policy = each.value.team",
    ),
    "inert": keyed(OWN, type_="null_resource", body=""),
    "never": keyed(OWN, test="if row.key == null && true"),
    "maybe": topics(f"{{ key = {OWN}, alias = job.alias }}", test="if row.alias == null"),
    "either": keyed(OWN, test="if row.key == null || true"),
    "caught": topics(
        f"{{ key = {OWN}, alias = try(coalesce(job.alias), null) }}", test="if row.alias == null"
    ),
    "outside": OUTSIDE,
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    audit = audit_of(tmp_path_factory, {f"{name}/main.tf": text for name, text in FILES.items()})
    rows = audit.objects("FROM findings WHERE rule = 'positional-key'")
    return {row["module_dir"]: row for row in rows}


@pytest.mark.parametrize(
    "name", ["inner", "last_resort", "renamed", "inert", "maybe", "either", "caught"]
)
def test_the_list_is_that_of_the_position_which_keys_hold_most_readily(found, name):
    assert found[name]["message"].startswith(
        "The key of an element without name holds its position in var.teams[*].jobs ("
    )
    assert "Require name of every element" in found[name]["advice"]
    assert "Also require" not in found[name]["advice"]


def test_a_field_that_the_type_requires_can_only_be_null(found):
    assert "whose id is null holds its position in var.teams (" in found["required"]["message"]
    assert "Forbid a null id" in found["required"]["advice"]


def test_each_list_has_its_own_field(found):
    assert "without label holds its position in var.teams (" in found["independent"]["message"]
    assert "Also require name in var.teams[*].jobs," in found["independent"]["advice"]


@pytest.mark.parametrize(
    ("name", "fields"), [("two_fields", "name"), ("two_ways", "alias and name")]
)
def test_the_advice_requires_enough_to_keep_the_position_out(found, name, fields):
    assert "without alias or name may hold" in found[name]["message"]
    assert f"Require {fields} of every element" in found[name]["advice"]


def test_a_position_that_is_always_held_is_no_fallback(found):
    assert found["also_always"]["message"].startswith(
        "The keys hold a position in var.teams[*].jobs ("
    )


def test_a_position_that_is_always_held_comes_before_a_fallback(found):
    assert "hold a position in var.teams[*].jobs[*].zones (" in found["zoned"]["message"]
    assert "The index also decides name:" in found["zoned"]["advice"]
    assert "Also require name in var.teams[*].jobs," in found["zoned"]["advice"]


def test_a_block_that_only_has_state_stays_low(found):
    assert found["inert"]["severity"] == "low"


def test_a_filter_for_a_null_that_was_filled_in_leaves_no_instances(found):
    assert "never" not in found


def test_an_untraced_inner_list_is_not_taken_for_the_outer_one(found):
    assert "a list within" in found["outside"]["message"]
