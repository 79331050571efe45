"""A finding is above info only if some edit can have its effect, and ranks by who can make it."""

import pytest

from tests.support.cli import audit_of

PINS = """
variable "names" { default = ["ada", "bo", "cy"] }
variable "nodes" { type = number }
data "aws_availability_zones" "all" {}
resource "aws_sqs_queue" "named" {
  count = length(var.names)
  name  = var.names[count.index]
}
resource "terraform_data" "updated" {
  count = length(var.names)
  input = var.names[count.index]
}
resource "aws_sqs_queue" "ignoring" {
  count = length(var.names)
  name  = var.names[count.index]
  lifecycle { ignore_changes = [name] }
}
resource "aws_instance" "pool" {
  count = var.nodes
  ami   = var.names[count.index]
}
resource "aws_subnet" "zoned" {
  count             = length(data.aws_availability_zones.all.names)
  availability_zone = data.aws_availability_zones.all.names[count.index]
}
resource "aws_sqs_queue" "numbered" {
  for_each = { for at, name in var.names : "q${at}" => name }
  name     = each.value
}
output "plain" { value = aws_sqs_queue.named[0].id }
output "any" { value = element(concat(aws_sqs_queue.named[*].id, [""]), 0) != "" }
output "can" { value = can(aws_sqs_queue.named[0].id) }
output "compared" { value = aws_sqs_queue.named[0].name == "ada" }
output "sole" { value = var.nodes == 1 ? aws_sqs_queue.named[0].id : null }
output "sole_last" { value = 1 < var.nodes ? null : aws_sqs_queue.named[0].id }
output "of_several" { value = var.nodes == 1 ? null : aws_sqs_queue.named[0].id }
output "ignored" { value = aws_sqs_queue.ignoring[1].id }
output "updated" { value = terraform_data.updated[1].id }
output "member" { value = aws_instance.pool[1].id }
output "zone" { value = aws_subnet.zoned[0].id }
output "listed" { value = values(aws_sqs_queue.numbered)[0].id }
"""
QUEUES = """
resource "aws_sqs_queue" "each" {
  count = length(var.names)
  name  = var.names[count.index]
}
"""
LINKS = """
variable "names" { default = [] }
resource "aws_iam_role_policy_attachment" "each" {
  count      = length(var.names)
  policy_arn = var.names[count.index]
}
"""
VALIDATED = """
variable "names" {
  type = list(string)
  validation {
    condition     = %s
    error_message = "No."
  }
}
"""
CONDITIONS = {
    "length(var.names) <= 1": True,
    "2 > length(var.names)": True,
    "length(var.names) > 0 && length(var.names) < 2": True,
    "var.names == null || length(var.names) == 1": True,
    "var.names == null ? true : length(var.names) == 1": True,
    "length(var.names) >= 1": False,
    "length(var.names) <= 2": False,
    "length(var.names) == 1 || length(var.names) == 3": False,
}
FILES = {
    "pins/main.tf": PINS,
    "modules/uncalled/main.tf": LINKS,
    "modules/called/main.tf": LINKS,
    "live/main.tf": """
provider "aws" {}
module "links" { source = "../modules/called" }
""",
    "joined/main.tf": VALIDATED % "length(var.names) <= 1"
    + """
variable "more" { type = list(string) }
locals { all = concat(var.names, var.more) }
"""
    + QUEUES.replace("var.names", "local.all"),
    "tables/main.tf": """
variable "size" { default = 3 }
locals {
  letters = split("", "abcde")
  devices = ["/dev/sdf", "/dev/sdg", "/dev/sdh", "/dev/sdi"]
  places  = [for n in range(var.size) : { n = n, zone = local.letters[n] }]
}
resource "aws_subnet" "lettered" {
  for_each          = { for place in local.places : "zone-${place.n}" => place }
  availability_zone = "eu-west-1${each.value.zone}"
}
resource "aws_volume_attachment" "slotted" {
  count       = var.size
  device_name = element(local.devices, count.index)
}
resource "aws_volume_attachment" "counted" {
  count       = length(local.devices)
  device_name = local.devices[count.index]
}
""",
    "ports/main.tf": """
variable "ports" { default = [80, 443] }
resource "aws_security_group_rule" "out" {
  count     = length(var.ports)
  from_port = var.ports[count.index]
}
""",
    "certified/main.tf": """
variable "domains" { type = list(string) }
variable "zones" { type = list(string) }
resource "aws_acm_certificate" "site" {
  domain_name               = "example.test"
  subject_alternative_names = var.domains
}
resource "aws_route53_record" "proof" {
  for_each = { for o in aws_acm_certificate.site.domain_validation_options : o.domain_name => o }
  name     = each.value.resource_record_name
  zone_id  = var.zones[index(var.domains, each.key)]
}
resource "aws_route53_record" "first" {
  name = tolist(aws_acm_certificate.site.domain_validation_options)[0].resource_record_name
}
""",
    "modules/access/main.tf": """
variable "roles" { type = list(string) }
data "aws_iam_role" "given" {
  count = length(var.roles)
  name  = var.roles[count.index]
}
resource "terraform_data" "grant" { for_each = toset(data.aws_iam_role.given[*].arn) }
""",
    "examples/access/main.tf": """
resource "aws_iam_role" "new" {}
module "access" {
  source = "../../modules/access"
  roles  = [aws_iam_role.new.id]
}
""",
    "modules/zoned/main.tf": """
variable "zones" { default = [] }
data "aws_availability_zones" "all" {}
locals { first = data.aws_availability_zones.all.names[0] }
resource "aws_subnet" "single" { availability_zone = local.first }
resource "aws_subnet" "keyed" {
  for_each          = toset([local.first])
  availability_zone = local.first
}
output "zone" { value = local.first }
""",
    "zoned/main.tf": """
module "one" { source = "../modules/zoned" }
module "two" {
  source = "../modules/zoned"
  zones  = [module.one.zone]
}
""",
    "logs/main.tf": """
provider "aws" {}
locals { apps = ["api", "web", "jobs", "mail", "admin"] }
resource "aws_cloudwatch_log_group" "app" {
  count = length(local.apps)
  name  = local.apps[count.index]
}
module "streams" {
  source = "./streams"
  groups = aws_cloudwatch_log_group.app[*].name
  apps   = local.apps
}
""",
    "logs/streams/main.tf": """
variable "groups" {}
variable "apps" {}
resource "aws_cloudwatch_log_subscription_filter" "each" {
  count          = length(var.groups)
  name           = var.apps[count.index]
  log_group_name = var.groups[count.index]
}
""",
    **{f"held{at}/main.tf": VALIDATED % each + QUEUES for at, each in enumerate(CONDITIONS)},
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    audit = audit_of(tmp_path_factory, FILES, "--no-history", "--jobs", "1")
    rows = audit.objects("SELECT * FROM findings WHERE rule <> 'redundant-id'")
    return {(row["module_dir"], row["address"]): row for row in rows}


@pytest.mark.parametrize("output", ["plain", "updated", "listed"])
def test_an_index_that_an_edit_redirects_is_low(found, output):
    assert found["pins", f"output.{output}"]["severity"] == "low"


@pytest.mark.parametrize("output", ["compared", "of_several"])
def test_a_further_output_that_an_edit_redirects_points_at_the_first(found, output):
    assert "The finding for output.plain stands for" in found["pins", f"output.{output}"]["message"]


@pytest.mark.parametrize("output", ["any", "can", "sole", "sole_last", "ignored", "member", "zone"])
def test_an_index_that_no_edit_is_shown_to_redirect_is_info(found, output):
    assert found["pins", f"output.{output}"]["severity"] == "info"


def test_a_position_among_numbered_keys_is_not_quoted_as_a_key(found):
    assert found["pins", "output.listed"]["message"].startswith(
        "This reads position 0 of a list of the instances of aws_sqs_queue.numbered,"
    )


@pytest.mark.parametrize(("at", "is_held"), list(enumerate(CONDITIONS.values())))
def test_a_list_that_validation_holds_to_one_element_is_info(found, at, is_held):
    assert (found[f"held{at}", "aws_sqs_queue.each"]["severity"] == "info") == is_held


def test_a_held_list_does_not_excuse_one_joined_to_it(found):
    assert found["joined", "aws_sqs_queue.each"]["severity"] != "info"


def test_an_empty_default_is_small_only_where_the_callers_are_in_sight(found):
    address = "aws_iam_role_policy_attachment.each"
    assert found["modules/uncalled", address]["severity"] == "medium"
    assert found["modules/called", address]["severity"] == "low"


def test_a_table_that_names_numbers_is_no_list_to_edit(found):
    assert [address for folder, address in found if folder == "tables"] == [
        "aws_volume_attachment.counted"
    ]


def test_two_ports_are_no_fixed_choice(found):
    assert found["ports", "aws_security_group_rule.out"]["severity"] == "medium"


def test_a_record_that_validates_a_certificate_serves_no_address(found):
    row = found["certified", "aws_route53_record.proof"]
    assert row["severity"] == "medium"
    assert "addresses they serve" not in row["message"]
    assert found["certified", "aws_route53_record.first"]["severity"] == "low"


def test_a_lookup_that_only_an_example_delays_is_not_reported(found):
    assert ("modules/access", "terraform_data.grant") not in found


def test_ignore_changes_is_not_advised_where_a_key_may_change(found):
    assert "ignore_changes" in found["modules/zoned", "aws_subnet.single"]["advice"]
    assert "ignore_changes" not in found["modules/zoned", "aws_subnet.keyed"]["advice"]


def test_a_listing_of_the_called_module_is_not_blamed_on_an_input(found):
    assert ("zoned", "module.two") not in found


def test_a_follower_in_another_module_leaves_the_count_to_its_leader(found):
    assert found["logs", "aws_cloudwatch_log_group.app"]["severity"] == "high"
    follower = found["logs/streams", "aws_cloudwatch_log_subscription_filter.each"]
    assert follower["severity"] == "medium"
