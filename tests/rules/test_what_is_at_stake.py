"""A finding claims only the state, the loss and the list that there are."""

import pytest

from tests.support.cli import audit_of

CALL = """
module "%s" {
  source = "../modules/%s"
  count  = length(var.names)
  name   = var.names[count.index]
}
"""
NAMES = 'variable "names" { default = ["a", "b", "c", "d"] }\n'
NAME = 'variable "name" {}\noutput "name" { value = var.name }\n'
INNER = NAME + 'module "inner" {\n  source = "%s"\n  name = var.name\n}\n'
BUCKETS = """
resource "aws_s3_bucket" "%s" {
  count  = length(var.names)
  bucket = var.names[count.index]
  lifecycle { prevent_destroy = %s }
}
"""
SUBNETS = """
resource "aws_default_subnet" "%s" {
  count             = length(var.names)
  availability_zone = var.names[count.index]
  %s
}
"""
GROUPS = """
variable "names" { type = list(string) }
resource "aws_security_group" "each" {
  count = length(var.names)
  name  = var.names[count.index]
}
output "ids" { value = aws_security_group.each[*].id }
"""
GROUPS_CALL = 'module "%s" {\n  source = "%s"\n  names = %s\n}\n'
FOUR = '["a", "b", "c", "d"]'
CALLED = ("text", "wraps_text", "queue", "wraps_queue", "unread", "unfollowed")
FILES = {
    "modules/text/main.tf": NAME + 'data "aws_region" "here" {}\n',
    "modules/wraps_text/main.tf": INNER % "../text",
    "modules/queue/main.tf": NAME + 'resource "aws_sqs_queue" "it" { name = var.name }\n',
    "modules/wraps_queue/main.tf": INNER % "../queue",
    "modules/unread/main.tf": NAME,
    "modules/unread/broken.tf": "resource {{{",
    "modules/unfollowed/main.tf": INNER % "../missing",
    "calls/main.tf": NAMES + "".join(CALL % (name, name) for name in CALLED),
    "calls/reader.tf": """
resource "aws_sqs_queue" "reader" {
  count = length(module.text)
  name  = module.text[count.index].name
}
""",
    "prod/main.tf": NAMES + BUCKETS % ("guarded", "true") + BUCKETS % ("open", "false"),
    "defaults/main.tf": NAMES
    + SUBNETS % ("adopted", "")
    + SUBNETS % ("forced", "force_destroy = true"),
    "pairs/broken.tf": "variable {{{",
    "pairs/main.tf": """
resource "aws_iam_role_policy_attachment" "pair" {
  count      = length(var.roles)
  role       = var.roles[count.index]
  policy_arn = var.policies[count.index]
}
""",
    "modules/groups/main.tf": GROUPS,
    "pins/main.tf": 'locals {\n  left = ["a", "b"]\n  right = ["c", "d"]\n}\n'
    + GROUPS_CALL % ("left", "../modules/groups", "local.left")
    + GROUPS_CALL % ("right", "../modules/groups", "local.right")
    + 'resource "terraform_data" "pin" { input = module.right.ids[1] }\n',
    "tested/main.tf": GROUPS,
    "tested/test/plain/main.tf": GROUPS_CALL % ("it", "../..", FOUR),
    "staged/main.tf": GROUPS,
    "staged/test/main.tf": GROUPS_CALL % ("it", "../", FOUR),
    "staged/qa/main.tf": GROUPS_CALL % ("it", "../", '["a"]'),
    "tables/main.tf": """
variable "columns" { type = list(string) }
resource "aws_keyspaces_table" "it" {
  schema_definition {
    dynamic "partition_key" {
      for_each = var.columns
      content { name = partition_key.value }
    }
  }
}
""",
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    audit = audit_of(tmp_path_factory, FILES, "--no-history", "--jobs", "1")
    rows = audit.objects("SELECT * FROM findings WHERE rule <> 'redundant-id'")
    return {(row["module_dir"], row["address"]): row for row in rows}


@pytest.mark.parametrize("name", CALLED)
def test_only_a_module_that_is_read_and_has_no_resources_has_no_state(found, name):
    assert (("calls", f"module.{name}") in found) == (name not in ("text", "wraps_text"))


def test_a_resource_that_follows_a_module_without_state_still_drifts(found):
    reader = found["calls", "aws_sqs_queue.reader"]
    assert "var.names" in reader["message"]
    assert reader["severity"] == "high"


def test_prevent_destroy_fails_the_plan_and_loses_nothing(found):
    guarded, bare = (found["prod", f"aws_s3_bucket.{name}"] for name in ("guarded", "open"))
    assert "prevent_destroy fails any plan that replaces them" in guarded["message"]
    assert "destroys and recreates" not in guarded["message"]
    assert (guarded["severity"], guarded["score_data"]) == ("high", 0)
    assert (bare["severity"], bare["score_data"]) == ("critical", 20)


def test_an_adopted_object_is_only_forgotten_unless_that_is_forced(found):
    adopted = found["defaults", "aws_default_subnet.adopted"]
    assert adopted["severity"] == "low"
    assert "leaves the object in place" in adopted["message"]
    assert "destroys and recreates" in found["defaults", "aws_default_subnet.forced"]["message"]


def test_each_argument_is_tied_to_its_own_list_though_none_has_an_origin(found):
    message = found["pairs", "aws_iam_role_policy_attachment.pair"]["message"]
    assert "role by position from var.roles, and policy_arn from var.policies." in message


def test_a_pinned_index_names_the_call_and_its_list(found):
    message = found["pins", "terraform_data.pin"]["message"]
    assert "in module.right, and which instance has that index depends on local.right" in message


def test_a_modules_own_test_is_an_example_unless_an_environment_is_beside_it(found):
    assert "In an example, removing" in found["tested", "aws_security_group.each"]["message"]
    assert "Today, removing" in found["staged", "aws_security_group.each"]["message"]


def test_the_order_of_a_composite_key_is_its_meaning(found):
    assert ("tables", "aws_keyspaces_table.it") not in found
