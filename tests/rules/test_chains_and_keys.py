"""What a finding advises and how it ranks where a block reads several lists or other blocks."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files

PARALLEL = """
variable "zones" { type = list(string) }
variable "labels" { type = list(string) }
resource "aws_subnet" "app" {
  count             = length(var.zones)
  availability_zone = var.zones[count.index]
  cidr_block        = cidrsubnet("10.0.0.0/16", 8, count.index)
}
resource "aws_security_group_rule" "from_subnet" {
  count       = length(aws_subnet.app)
  description = var.labels[count.index]
  cidr_blocks = [aws_subnet.app[count.index].cidr_block]
}
resource "aws_route53_record" "zone" {
  count   = length(var.zones)
  name    = var.labels[count.index]
  records = [aws_subnet.app[count.index].id]
}
variable "on" { type = bool }
variable "single" { type = bool }
resource "aws_nat_gateway" "out" {
  count     = var.on ? (var.single ? 1 : length(var.zones)) : 0
  subnet_id = aws_subnet.app[count.index].id
}
"""
UNKEYED = """
variable "protected" { type = list(string) }
resource "aws_wafv2_web_acl_association" "each" {
  count        = length(var.protected)
  resource_arn = var.protected[count.index]
}
variable "peers" { type = list(object({ port = number })) }
resource "aws_security_group" "peer" {
  count = length(var.peers)
  name  = "peer-${count.index}"
}
resource "aws_security_group_rule" "peer" {
  count             = length(var.peers)
  security_group_id = aws_security_group.peer[count.index].id
  from_port         = var.peers[count.index].port
}
"""
DATABASES = """
variable "teams" { type = list(string) }
resource "aws_db_subnet_group" "team" {
  count = length(var.teams)
  name  = var.teams[count.index]
}
resource "aws_rds_cluster" "team" {
  count                = length(var.teams)
  cluster_identifier   = var.teams[count.index]
  db_subnet_group_name = aws_db_subnet_group.team[count.index].name
}
"""
GROUPS = """
locals { apps = ["a", "b", "c", "d", "e"] }
resource "aws_security_group" "app" {
  count = length(local.apps)
  name  = local.apps[count.index]
}
resource "aws_security_group_rule" "out" {
  count             = length(local.apps)
  security_group_id = aws_security_group.app[count.index].id
}
"""
QUEUES = """
variable "names" { type = list(string) }
resource "aws_sqs_queue" "each" {
  count = length(var.names)
  name  = var.names[count.index]
}
"""
CALLER = """
variable "prefix" { type = string }
module "queues" {
  source = "../../queues"
  names  = var.prefix == "" ? [] : ["${var.prefix}-in", "${var.prefix}-out"]
}
"""
FALLBACK = """
variable "extra" { default = [] }
locals { names = length(var.extra) == 0 ? ["main"] : var.extra }
resource "aws_sqs_queue" "each" {
  count = length(local.names)
  name  = local.names[count.index]
}
"""
LOOKUP = """
resource "aws_ecr_repository" "app" { name = "app" }
locals { image = "built-${sha256(aws_ecr_repository.app.repository_url)}" }
data "aws_ami_ids" "built" {
  owners = ["self"]
  filter {
    name   = "name"
    values = [local.image]
  }
}
resource "null_resource" "build" { count = length(data.aws_ami_ids.built.ids) == 0 ? 1 : 0 }
"""
DECLARED = "".join(f'variable "v{number}" {{}}\n' for number in range(4))
ASSIGNED = "".join(f"v{number} = 1\n" for number in range(4)) + 'names = ["a", "b", "c"]\n'


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """The `index-drift` or `unknown-key` finding on a block of a module."""
    folder = tmp_path_factory.mktemp("chains")
    modules = {
        "parallel": PARALLEL,
        "unkeyed": UNKEYED,
        "databases": DATABASES,
        "groups": GROUPS,
        "queues": QUEUES,
        "live/dev": CALLER,
        "live/prod": CALLER,
        "fallback": FALLBACK,
        "lookup": LOOKUP,
        "stacks/app": QUEUES + DECLARED,
        "stacks/other": QUEUES,
    }
    files = {f"{name}/main.tf": text for name, text in modules.items()}
    write_files(folder / "repo", files | {"stacks/config/prod.tfvars": ASSIGNED + "retired = 1\n"})
    audit = Audit(folder)
    audit.run(folder / "repo", "--no-history", "--jobs", "1")
    rows = audit.objects("SELECT * FROM findings WHERE rule IN ('index-drift', 'unknown-key')")
    return lambda *place: {(row["module_dir"], row["address"]): row for row in rows}[place]


@pytest.mark.parametrize(
    "address", ["aws_security_group_rule.from_subnet", "aws_route53_record.zone"]
)
def test_a_parallel_list_gives_no_key_where_a_block_can_be_followed(found, address):
    assert found("parallel", address)["advice"].startswith(
        "Give aws_subnet.app stable keys first, then use for_each = aws_subnet.app here"
    )


def test_all_of_several_conditions_are_kept(found):
    assert "Keep every condition of the count" in found("parallel", "aws_nat_gateway.out")["advice"]


def test_an_element_that_is_passed_as_an_arn_may_be_unknown(found):
    advice = found("unkeyed", "aws_wafv2_web_acl_association.each")["advice"]
    assert advice.startswith("Do not use the element as a key: it may be known only after apply.")


def test_a_port_is_no_key_for_rules_of_different_groups(found):
    advice = found("unkeyed", "aws_security_group_rule.peer")["advice"]
    assert advice.startswith("Use for_each keyed by a unique name")
    assert advice.endswith("Give aws_security_group.peer the same keys, and select by key.")


def test_a_follower_that_is_worse_than_its_head_ranks_above_it(found):
    head = found("databases", "aws_db_subnet_group.team")
    cluster = found("databases", "aws_rds_cluster.team")
    assert (cluster["head_fingerprint"], cluster["score_weight"]) == (head["fingerprint"], 1)
    assert cluster["rank"] < head["rank"]


def test_a_follower_that_holds_nothing_is_at_most_medium(found):
    assert found("groups", "aws_security_group.app")["severity"] == "high"
    assert found("groups", "aws_security_group_rule.out")["severity"] == "medium"


def test_production_s_list_is_named_among_several_callers(found):
    assert found("queues", "aws_sqs_queue.each")["collection_path"] == "live/prod/main.tf"


def test_a_variable_that_can_grow_is_named_before_a_single_element(found):
    assert found("fallback", "aws_sqs_queue.each")["collection"] == "var.extra"


def test_a_variables_file_may_set_a_variable_that_is_gone(found):
    assert "Today, removing a in prod" in found("stacks/app", "aws_sqs_queue.each")["message"]
    assert "has no value" in found("stacks/other", "aws_sqs_queue.each")["message"]


def test_the_data_source_between_a_count_and_an_unknown_value_is_named(found):
    assert found("lookup", "null_resource.build")["message"].startswith(
        "The count needs data.aws_ami_ids.built, and that needs aws_ecr_repository.app."
    )
