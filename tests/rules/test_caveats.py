"""A finding says so, and ranks lower, where the code shows less than a list that shifts."""

import pytest

from tests.support.cli import audit_of

AWS = 'provider "aws" {}\n'
TOPICS = """
resource "aws_sns_topic" "it" {
  count = length(%(list)s)
  name  = %(list)s[count.index]
}
"""
UNREAD = """
module "net" {
  source = "example/net/aws"
  labels = ["a", "b"]
}
"""
SUBNETS = """
variable "ranges" { type = list(string) }
resource "google_compute_subnetwork" "it" {
  count         = length(var.ranges)
  name          = %s
  region        = %s
  network       = "main"
  ip_cidr_range = var.ranges[count.index]
}
"""
ACCESS = """
variable "grants" { type = list(object({ id = string, rights = list(string) })) }
resource "azurerm_key_vault_access_policy" "it" {
  count           = length(var.grants)
  key_vault_id    = "vault"
  tenant_id       = "tenant"
  object_id       = %s
  key_permissions = var.grants[count.index].rights
}
"""
RECORDS = """
variable "targets" { type = list(string) }
resource "aws_route53_record" "it" {
  count          = length(var.targets)
  zone_id        = "Z1"
  name           = "www"
  type           = "A"
  set_identifier = var.targets[count.index]
}
"""
JOBS = """
variable "jobs" { default = %s }
resource "aws_sns_topic" "it" {
  for_each = %s
  name     = each.value.topic
}
"""
NAMED = '[{ id = "a", topic = "a" }, { id = "b", topic = "b" }]'
UNNAMED = '[{ id = null, topic = "a" }, { id = null, topic = "b" }]'
FALLBACKS = {
    "coalesce": 'coalesce(job.id, "job-${i}")',
    "try": "try(job.id, i)",
    "both": "coalesce(try(job.id, null), tostring(i))",
    "lookup": 'lookup(job, "id", i)',
    "conditional": "job.id != null ? job.id : i",
}
POSITIONS = {
    "beside": '"${coalesce(job.id, "none")}-${i}"',
    "first": "coalesce(i, job.id)",
    "untested": "length(var.jobs) > 5 ? job.id : i",
}
LIBRARY = 'variable "names" { default = [] }\n' + TOPICS % {"list": "var.names"}
FOUR = '["a", "b", "c", "d"]'


def keyed(key, jobs=NAMED, more=""):
    by_key = f"{{ for i, job in var.jobs : ({key}) => job }}"
    return AWS + JOBS % (jobs, f"merge({by_key}, {more})" if more else by_key)


def call(source, names):
    return f'module "m" {{\n  source = "{source}"\n  names = {names}\n}}\n'


def wrapped(folder, names, applied):
    files = {
        f"{folder}/modules/topics/main.tf": LIBRARY,
        f"{folder}/modules/preset/main.tf": call("../topics", names),
    }
    return files | ({f"{folder}/app/main.tf": AWS + call(*applied)} if applied else {})


FILES = {
    "undeclared/main.tf": AWS + TOPICS % {"list": "var.names"},
    "declared/main.tf": AWS + 'variable "names" {}' + TOPICS % {"list": "var.names"},
    "unread/main.tf": AWS + UNREAD + TOPICS % {"list": "module.net.gateways"},
    "passed/main.tf": AWS + UNREAD + TOPICS % {"list": "module.net.labels"},
    "same/main.tf": SUBNETS % ('"main"', '"us-east1"'),
    "numbered/main.tf": SUBNETS % ('"main-${count.index}"', '"us-east1"'),
    "regional/main.tf": SUBNETS % ('"main"', '"us-east${count.index + 1}"'),
    "records/main.tf": RECORDS,
    **{f"{name}/main.tf": keyed(key) for name, key in (FALLBACKS | POSITIONS).items()},
    "unnamed/main.tf": keyed(FALLBACKS["coalesce"], UNNAMED),
    "stand_in/main.tf": keyed(
        FALLBACKS["coalesce"],
        '[{ id = "a", topic = "a" }]',
        'length(var.jobs) == 0 ? { only = { id = "x", topic = "x" } } : {}',
    ),
    **wrapped("idle", FOUR, ("../modules/topics", "[]")),
    **wrapped("outranked", FOUR, ("../modules/topics", '["x", "y"]')),
    **wrapped("beside_one", FOUR, ("../modules/topics", '["x"]')),
    **wrapped("template", "concat(var.generated, [])", ("../modules/topics", "[]")),
    **wrapped("published", FOUR, None),
    "one_parent/main.tf": ACCESS % '"me"',
    "parents/main.tf": ACCESS % "var.grants[count.index].id",
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    audit = audit_of(tmp_path_factory, FILES)
    rows = audit.objects("FROM findings WHERE rule IN ('index-drift', 'positional-key')")
    return {row["module_dir"].partition("/")[0]: row for row in rows}


@pytest.mark.parametrize(
    ("name", "severity", "confidence", "words"),
    [
        ("undeclared", "low", "low", "var.names is not declared"),
        ("declared", "medium", "high", "var.names has no value"),
        ("unread", "low", "low", "module.net was not read"),
        ("passed", "medium", "medium", "the list passed as labels"),
        ("same", "info", "high", "every instance has the same name"),
        ("one_parent", "info", "high", "the same key_vault_id, object_id and tenant_id"),
        ("unnamed", "medium", "high", "With the default, removing"),
        ("stand_in", "low", "high", "The default has one element"),
        ("idle", "medium", "high", "calls or applies idle/modules/preset"),
        ("beside_one", "medium", "high", "calls or applies beside_one/modules/preset"),
        ("outranked", "medium", "high", "in outranked/app"),
        ("published", "high", "high", "needlessly replaces 3 instances"),
    ],
)
def test_severity_and_confidence_follow_the_message(found, name, severity, confidence, words):
    assert words in found[name]["message"]
    assert (found[name]["severity"], found[name]["confidence"]) == (severity, confidence)


@pytest.mark.parametrize("name", ["numbered", "regional", "records", "parents"])
def test_a_name_may_repeat_where_something_else_tells_instances_apart(found, name):
    assert found[name]["severity"] != "info"


@pytest.mark.parametrize("name", FALLBACKS)
def test_named_elements_are_not_said_to_shift(found, name):
    assert "The key of an element without id holds its position" in found[name]["message"]
    assert "Require id" in found[name]["advice"]
    assert found[name]["severity"] == "low"


@pytest.mark.parametrize("name", POSITIONS)
def test_a_position_that_no_name_displaces_is_in_every_key(found, name):
    assert found[name]["message"].startswith("The keys hold a position")


def test_a_template_that_does_not_evaluate_is_no_environment(found):
    assert "does not evaluate" not in found["template"]["message"]
    assert found["template"]["severity"] == "low"
