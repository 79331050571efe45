"""A finding claims only what a shift really changes, and only where it can happen."""

import pytest

from tests.support.cli import audit_of

AWS = 'provider "aws" {}\n'
COMPARED = """
resource "terraform_data" "first" {}
resource "terraform_data" "it" {
  count = %s ? 1 : 0
}
"""
# Terraform 1.15 plans the first three in a new environment, and refuses the others.
KNOWN = {
    "list": 'split(",", terraform_data.first.id) != ""',
    "number": 'length(terraform_data.first.id) != ""',
    "string": "lower(terraform_data.first.id) == true",
}
UNKNOWN = {
    "alike": 'lower(terraform_data.first.id) != "a"',
    "counted": "length(terraform_data.first.id) != 3",
    "both": "length(terraform_data.first.id) != lower(terraform_data.first.id)",
}
NODES = """
resource "aws_elasticache_replication_group" "cache" {}
resource "aws_sns_topic" "it" {
  count = length(aws_elasticache_replication_group.cache.member_clusters)
  name  = tolist(aws_elasticache_replication_group.cache.member_clusters)[count.index]
}
"""
KEYED = """
variable "jobs" { type = list(any) }
variable "teams" { type = map(string) }
resource "aws_sqs_queue" "it" {
  for_each      = %s
  name          = %s
  delay_seconds = each.value.delay
}
"""
NESTED = 'merge([for team, _ in var.teams : { for i, job in var.jobs : "%s" => job }]...)'
FALLBACK = '{ for i, job in var.jobs : lookup(job, "name", "job-${i}") => job }'
ZONES = """
variable "zones" { default = ["a", "b", "c"] }
resource "aws_sns_topic" "it" {
  count = 3
  name  = var.zones[count.index]
}
"""
SWITCHED = """
variable "on" { default = false }
locals { names = ["red", "green", "blue"] }
resource "aws_sns_topic" "it" {
  count = var.on ? length(local.names) : 0
  name  = local.names[count.index]
}
"""
STAGES = """
variable "stage" {}
locals { stages = { dev = { names = ["red", "green"] }, prod = {} } }
resource "aws_sns_topic" "it" {
  count = length(local.stages[var.stage].names)
  name  = local.stages[var.stage].names[count.index]
}
"""
VALUED = """
module "net" { source = "example/net/aws" }
resource "aws_sqs_queue" "it" {
  for_each      = { for i, name in tolist(module.net.names) : name => i }
  name          = each.key
  delay_seconds = each.value
}
"""
FILES = {
    **{f"{name}/main.tf": COMPARED % test for name, test in (KNOWN | UNKNOWN).items()},
    "nodes/main.tf": AWS + NODES,
    "outer/main.tf": AWS + KEYED % (NESTED % "${team}-${i}", "each.key"),
    "inner/main.tf": AWS + KEYED % (NESTED % "${team}-${job.name}-${i}", "each.key"),
    "fallback/main.tf": AWS + KEYED % (FALLBACK, "each.key"),
    "renamed/main.tf": AWS + KEYED % (FALLBACK, "each.value.queue"),
    "zones/main.tf": AWS + ZONES,
    "modules/switched/main.tf": SWITCHED,
    "off/main.tf": AWS + SWITCHED,
    "stages/main.tf": AWS + STAGES,
    "stages/dev.tfvars": 'stage = "dev"',
    "stages/prod.tfvars": 'stage = "prod"',
    "docs/prod/main.tf": AWS + SWITCHED.replace("false", "true"),
    "valued/main.tf": AWS + VALUED,
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    rows = audit_of(tmp_path_factory, FILES).objects("FROM findings WHERE address LIKE '%.it'")
    by_folder = {row["module_dir"]: row for row in rows}
    assert len(by_folder) == len(rows)
    return by_folder


@pytest.mark.parametrize("name", KNOWN)
def test_an_unknown_value_is_known_to_differ_from_one_of_another_type(found, name):
    assert name not in found


@pytest.mark.parametrize("name", UNKNOWN)
def test_other_comparisons_stay_unknown(found, name):
    assert found[name]["rule"] == "unknown-key"


def test_numbered_nodes_do_not_shift(found):
    assert found["nodes"]["rule"] == "unknown-key"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("outer", "updates each in place"),
        ("inner", "destroys and recreates"),
        ("fallback", "updates or replaces"),
        ("renamed", "destroys and recreates"),
    ],
)
def test_a_replacement_needs_a_key_or_name_from_another_element(found, name, words):
    assert words in found[name]["message"]


def test_a_fixed_count_shifts_by_reordering_and_not_by_removal(found):
    assert "Reordering the elements" in found["zones"]["message"]
    assert "Removing an element fails the plan" in found["zones"]["message"]


def test_callers_may_switch_a_library_on(found):
    assert found["modules/switched"]["severity"] == "medium"
    assert found["off"]["severity"] == "low"


def test_an_unfinished_production_environment_earns_no_points(found):
    assert "in dev" in found["stages"]["message"]
    assert found["stages"]["score_production"] == 0


def test_a_root_module_in_the_docs_is_an_example(found):
    assert found["docs/prod"]["severity"] == "low"


def test_a_positional_value_carries_its_caveat(found):
    assert found["valued"]["rule"] == "positional-value"
    assert "module.net was not read" in found["valued"]["message"]
