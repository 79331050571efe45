"""Findings say no more than a plan would do, and rank by what would be lost."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files

SERVICES = """
variable "names" { type = list(string) }
variable "disable" { default = %s }
resource "google_project_service" "each" {
  count              = length(var.names)
  service            = var.names[count.index]
  disable_on_destroy = var.disable
}
"""
MODULES = {
    "kept": SERVICES % "false",
    "disabled": SERVICES % "true",
    "streams": """
variable "names" { type = list(string) }
resource "aws_cloudwatch_log_stream" "each" {
  count = length(var.names)
  name  = var.names[count.index]
}
""",
    "placed": """
data "google_compute_zones" "all" {}
resource "random_shuffle" "zones" { input = data.google_compute_zones.all.names }
locals { zone = random_shuffle.zones.result[0] }
resource "google_compute_disk" "queue" { zone = local.zone }
""",
    "unwrapped": """
variable "tokens" {
  type      = map(string)
  sensitive = true
}
resource "terraform_data" "plain" { for_each = try(nonsensitive(var.tokens), var.tokens) }
resource "terraform_data" "secret" { for_each = var.tokens }
""",
    "converted": 'resource "terraform_data" "port" { for_each = toset(sort([80, 443])) }',
    "older": """
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 4.0" }
  }
}
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
module "routes" {
  source = "./routes"
  vpc_id = aws_vpc.main.id
}
resource "terraform_data" "id" { for_each = toset([aws_vpc.main.id]) }
""",
    "older/routes": """
variable "vpc_id" {}
data "aws_vpc" "main" { id = var.vpc_id }
resource "terraform_data" "range" { for_each = toset([data.aws_vpc.main.cidr_block]) }
""",
    "pool": """
resource "aws_instance" "nat" {
  count     = 2
  subnet_id = ["subnet-1", "subnet-2"][count.index]
}
resource "aws_eip_association" "nat" {
  count         = 2
  instance_id   = aws_instance.nat[count.index].id
  allocation_id = ["eipalloc-1", "eipalloc-2"][count.index]
}
""",
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("losses")
    write_files(folder / "estate", {f"{name}/main.tf": text for name, text in MODULES.items()})
    audit = Audit(tmp_path_factory.mktemp("audit"))
    audit.run(folder / "estate", "--no-history", "--jobs", "1")
    rows = audit.objects("SELECT * FROM findings WHERE severity <> 'info'")
    return {(row["module_dir"], row["address"]): row for row in rows}


@pytest.mark.parametrize(
    ("module", "address", "severity"),
    [
        ("kept", "google_project_service.each", "low"),
        ("disabled", "google_project_service.each", "medium"),
        ("streams", "aws_cloudwatch_log_stream.each", "high"),
        ("placed", "random_shuffle.zones", "medium"),
        ("pool", "aws_eip_association.nat", "low"),
        ("unwrapped", "terraform_data.secret", "high"),
    ],
)
def test_the_severity(found, module, address, severity):
    assert found[module, address]["severity"] == severity


def test_an_order_names_the_data_that_it_places(found):
    assert "google_compute_disk.queue" in found["placed", "random_shuffle.zones"]["message"]


@pytest.mark.parametrize(
    "block", [("unwrapped", "terraform_data.plain"), ("converted", "terraform_data.port")]
)
def test_what_terraform_plans_is_not_said_to_fail(found, block):
    assert block not in found


def test_no_provider_version_knows_an_id_sooner(found):
    assert "may differ" not in found["older", "terraform_data.id"]["message"]


def test_a_value_that_is_looked_up_late_is_taken_from_where_it_is_set(found):
    row = found["older/routes", "terraform_data.range"]
    assert row["advice"].startswith("Take cidr_block from")
