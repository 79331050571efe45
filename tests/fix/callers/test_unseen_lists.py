"""A key for callers out of sight must suit any list that the block accepts today."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import block, fixed

BACKEND = block("terraform", 'backend "local" {}')
REMOTE = "git::https://example.com/infra.git//modules/m?ref=v1"


def note(type_, resource, arguments, items, *, name="items", is_published=True):
    """Return the fix's note for a module whose one known caller passes the items."""
    lines = (line.replace("@", f"var.{name}[count.index]") for line in arguments)
    module = block(f'variable "{name}"', f"type = list({type_})")
    module += block(f'resource "{resource}" "a"', f"count = length(var.{name})", *lines)
    call = block('module "m"', 'source = "../modules/m"', f"{name} = {items}")
    files = {"modules/m/main.tf": module, "live/main.tf": BACKEND + call}
    if is_published:
        files["other/main.tf"] = BACKEND + block('module "m"', f'source = "{REMOTE}"')
    return fixed(files, Flag.BREAKING).note(f"{resource}.a")


def is_keyed_by_a_field(said):
    return "element." in said


@pytest.mark.parametrize("field", ["endpoint", "webhook_url", "queue_arn", "targetId"])
@pytest.mark.parametrize("is_published", [True, False])
def test_an_address_is_a_key_only_for_callers_in_sight(field, is_published):
    said = note(
        f"object({{ protocol = string, {field} = string }})",
        "aws_sns_topic_subscription",
        ["protocol = @.protocol", f"endpoint = @.{field}"],
        f'[{{ protocol = "sqs", {field} = "a" }}, {{ protocol = "sqs", {field} = "b" }}]',
        is_published=is_published,
    )
    assert is_keyed_by_a_field(said) is not is_published


@pytest.mark.parametrize(
    ("name", "is_key"), [("queue_urls", False), ("endpoints", True), ("email_ids", True)]
)
def test_a_list_of_urls_is_not_keyed_by_them(name, is_key):
    said = note("string", "terraform_data", ["input = @"], '["a", "b"]', name=name)
    assert ("Keyed by the element" in said) is is_key


@pytest.mark.parametrize(
    ("cidrs", "more", "is_key"),
    [
        ("list(string)", [], True),
        ("optional(list(string), [])", [], True),
        ("optional(list(string))", [], False),
        ("list(string)", ["prefix_list_ids = @.lists"], False),
    ],
)
def test_a_composite_key_has_every_telling_field_and_none_that_may_be_null(cidrs, more, is_key):
    said = note(
        f"object({{ port = number, cidrs = {cidrs}, lists = optional(list(string)) }})",
        "aws_security_group_rule",
        ["from_port = @.port", "cidr_blocks = @.cidrs", *more],
        '[{ port = 1, cidrs = ["10.0.0.0/8"] }, { port = 2, cidrs = ["10.0.0.0/8"] }]',
    )
    assert is_keyed_by_a_field(said) is is_key


@pytest.mark.parametrize(
    ("field", "name", "is_key"),
    [
        ("urgency", "${@.urgency}", True),
        ("urgency", "${@.urgency}-${count.index}", False),
        ("name", "${@.name}-${count.index}", False),
        ("severity", "${count.index + 1}-${@.severity}", False),
    ],
)
def test_a_field_that_is_unique_by_luck_is_no_key(field, name, is_key):
    said = note(
        f"object({{ {field} = string, threshold = number }})",
        "aws_cloudwatch_metric_alarm",
        [f'alarm_name = "a-{name}"', "threshold = @.threshold"],
        f'[{{ {field} = "high", threshold = 1 }}]',
    )
    assert is_keyed_by_a_field(said) is is_key


@pytest.mark.parametrize("is_published", [True, False])
def test_a_grant_is_keyed_by_its_member_and_its_role(is_published):
    said = note(
        "object({ email = string, role = string })",
        "google_project_iam_member",
        ['member = "user:${@.email}"', "role = @.role"],
        '[{ email = "a", role = "viewer" }, { email = "b", role = "editor" }]',
        is_published=is_published,
    )
    assert "${element.email}:${element.role}" in said


def test_two_names_that_an_unknown_provider_takes_make_the_key_together():
    said = note(
        "object({ login_name = string, database_name = string })",
        "acme_user",
        ["login_name = @.login_name", "database_name = @.database_name"],
        '[{ login_name = "a", database_name = "x" }, { login_name = "b", database_name = "y" }]',
    )
    assert "${element.database_name}:${element.login_name}" in said


def test_a_field_that_only_a_switched_block_reads_is_no_key():
    users = "var.users[count.index]"
    module = block('variable "users"', "type = any") + block('variable "is_stored"', "type = bool")
    module += block(
        'resource "acme_secret" "a"',
        "count = var.is_stored ? length(var.users) : 0",
        f"name = {users}.name",
    )
    module += block(
        'resource "acme_user" "a"',
        "count = length(var.users)",
        f"login = {users}.username",
        "secret = var.is_stored ? acme_secret.a[count.index].id : null",
    )
    result = fixed({"modules/m/main.tf": module}, Flag.BREAKING)
    assert "Keyed by element.username" in result.note("acme_user.a")
