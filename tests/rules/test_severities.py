"""Each finding has the severity that docs/ranking.md gives it, for effects that are its own."""

import pytest

from pipeline.conventions import DEFAULT_CONVENTIONS
from tests.support.cli import Audit
from tests.support.git import write_files

TOPICS = """
variable "names" { %s }
resource "aws_sns_topic" "each" {
  count = length(var.names)
  name  = var.names[count.index]
}
"""
EXAMPLE = 'module "it" {\n  source = "../.."\n  %s\n}\n'
UNSEEN = """
variable "names" { default = ["only"] }
variable "more" { default = ["other"] }
module "roles" { source = "acme/roles/aws" }
resource "aws_iam_role_policy_attachment" "each" {
  count      = length(%s)
  role       = module.roles.names[count.index]
  policy_arn = "arn:aws:iam::1:policy/${%s[count.index]}"
}
"""
NETWORK = """
locals { ranges = ["10.0.1.0/24", "10.0.2.0/24", "10.0.3.0/24"] }
resource "aws_subnet" "app" {
  count      = length(local.ranges)
  cidr_block = local.ranges[count.index]
}
resource "aws_route_table" "app" {
  count = length(local.ranges)
  tags  = { Name = local.ranges[count.index] }
}
resource "aws_route_table_association" "app" {
  count          = length(local.ranges)
  subnet_id      = aws_subnet.app[count.index].id
  route_table_id = aws_route_table.app[count.index].id
}
"""
PEOPLE = """
locals {
  names    = ["ada", "bo", "cy"]
  policies = ["arn:aws:iam::aws:policy/ReadOnlyAccess", aws_iam_policy.own.arn]
}
resource "aws_iam_user" "person" {
  count = length(local.names)
  name  = local.names[count.index]
}
resource "aws_iam_access_key" "person" {
  count = length(local.names)
  user  = aws_iam_user.person[count.index].name
}
resource "aws_iam_policy" "own" { name = "own" }
resource "aws_iam_role_policy_attachment" "each" {
  count      = length(local.policies)
  role       = "app"
  policy_arn = local.policies[count.index]
}
"""
SERVERS = """
variable "subnets" { type = list(string) }
data "aws_subnets" "all" {}
resource "aws_instance" "first" {
  subnet_id = data.aws_subnets.all.ids[0]
  ebs_block_device { %s }
}
resource "aws_instance" "each" {
  count     = length(var.subnets)
  subnet_id = var.subnets[count.index]
  ebs_block_device { %s }
}
"""
PRODUCTS = """
variable "products" { type = list(string) }
module "database" {
  source  = "./database"
  count   = length(var.products)
  product = var.products[count.index]
}
"""
DATABASE = """
variable "product" { type = string }
locals { name = "db_${var.product}" }
resource "aws_db_instance" "this" { %s = local.name }
"""
TWICE = """
variable "names" { type = list(string) }
resource "terraform_data" "each" { for_each = { for name in var.names : name => name } }
"""
LATE = """
variable "on" { default = true }
resource "aws_vpc" "main" {}
resource "terraform_data" "chosen" { for_each = aws_vpc.main.id != "" ? toset(["only"]) : [] }
resource "terraform_data" "keyed" { for_each = var.on ? toset(compact([aws_vpc.main.id])) : [] }
"""
SHUFFLE = """
resource "random_shuffle" "zones" {
  count        = 1
  result_count = 3
}
resource "aws_subnet" "each" { count = "${random_shuffle.zones.result_count}" }
"""
LIBRARIES = [
    ("default = []", None, "low"),
    ("default = []", "", "medium"),
    ("default = []", 'names = ["a"]', "medium"),
    ("default = []", 'names = ["a", "b", "c", "d"]', "medium"),
    ('default = ["a"]', None, "low"),
    ('default = ["a"]', "", "low"),
    ("type = list(string)", None, "medium"),
    ("type = list(string)", 'names = ["a"]', "medium"),
]


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """The findings above `info` on a block of a module."""
    folder = tmp_path_factory.mktemp("severities")
    joined = "concat(var.names, var.more)"
    modules = {
        "unseen": UNSEEN % ("var.names", "var.names"),
        "joined": UNSEEN % (joined, joined),
        "network": NETWORK,
        "people": PEOPLE,
        "volumes": SERVERS % (("volume_size = 9",) * 2),
        "kept": SERVERS % (("delete_on_termination = false",) * 2),
        "named": PRODUCTS,
        "named/database": DATABASE % "db_name",
        "resized": PRODUCTS,
        "resized/database": DATABASE % "instance_class",
        "twice": TWICE,
        "twice/examples/basic": EXAMPLE % 'names = ["a", "a"]',
        "late": LATE,
        "shuffle": SHUFFLE,
    }
    for number, (variable, passed, _) in enumerate(LIBRARIES):
        modules[f"library{number}"] = TOPICS % variable
        if passed is not None:
            modules[f"library{number}/examples/basic"] = EXAMPLE % passed
    write_files(folder / "repo", {f"{name}/main.tf": text for name, text in modules.items()})
    audit = Audit(folder)
    audit.run(folder / "repo", "--no-history", "--jobs", "1")
    rows = audit.objects("SELECT * FROM findings WHERE severity <> 'info'")
    return lambda *place: [row for row in rows if (row["module_dir"], row["address"]) == place]


def severities(rows):
    return [row["severity"] for row in rows]


@pytest.mark.parametrize("number", range(len(LIBRARIES)))
def test_the_input_of_a_library_is_as_long_as_its_longest_value(found, number):
    assert severities(found(f"library{number}", "aws_sns_topic.each")) == [LIBRARIES[number][2]]


def test_one_element_is_low_even_without_a_blast_radius(found):
    (row,) = found("unseen", "aws_iam_role_policy_attachment.each")
    assert row["severity"] == "low"
    assert "one element" in row["message"]


def test_two_lists_of_one_element_make_one_of_two(found):
    assert severities(found("joined", "aws_iam_role_policy_attachment.each")) == ["medium"]


def test_a_block_does_not_answer_for_what_another_replaces(found):
    (table,), (subnet,) = (
        found("network", "aws_route_table.app"),
        found("network", "aws_subnet.app"),
    )
    assert (table["severity"], subnet["severity"]) == ("low", "high")
    assert "aws_route_table_association" not in table["message"]
    assert "aws_route_table_association" in subnet["message"]


def test_an_update_answers_for_the_readers_that_it_replaces(found):
    (row,) = found("people", "aws_iam_user.person")
    assert "replaces 2 instances (aws_iam_access_key)" in row["message"]


def test_a_policy_of_the_cloud_is_never_one_of_the_configuration(found):
    (row,) = found("people", "aws_iam_role_policy_attachment.each")
    assert "replaces 1 instance" in row["message"]


@pytest.mark.parametrize(
    ("module", "expected"), [("volumes", ["medium", "high"]), ("kept", ["low", "medium"])]
)
def test_a_server_holds_the_data_of_volumes_that_go_with_it(found, module, expected):
    rows = found(module, "aws_instance.first") + found(module, "aws_instance.each")
    assert severities(rows) == expected


def test_a_module_holds_the_data_that_its_shifted_input_replaces(found):
    assert severities(found("named", "module.database")) == ["high"]
    assert severities(found("resized", "module.database")) == ["medium"]


def test_an_error_with_only_the_values_of_an_example_is_low(found):
    assert severities(found("twice", "terraform_data.each")) == ["low"]


def test_an_unknown_condition_is_told_from_unknown_keys(found):
    (chosen,), (keyed,) = (found("late", f"terraform_data.{name}") for name in ("chosen", "keyed"))
    assert chosen["advice"].startswith("Decide the condition from configuration")
    assert keyed["message"].startswith("The keys need")


def test_terraform_0_11_reads_an_only_instance_without_an_index(found):
    assert found("shuffle", "aws_subnet.each") == []


@pytest.mark.parametrize(
    "name", ["production-test", "aws/prod_dev/vpc", "old/production", "infra/archived/prod/dns"]
)
def test_what_tests_production_or_is_put_away_is_not_production(name):
    assert not DEFAULT_CONVENTIONS.is_production(name)


@pytest.mark.parametrize("name", ["production/test-runner", "prod-devops", "gold/production"])
def test_similar_names_are_still_production(name):
    assert DEFAULT_CONVENTIONS.is_production(name)
