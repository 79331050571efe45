"""Findings in third-party modules, which are reported on the call, and keys across repositories."""

import json

import pytest

from tests.support.cli import Audit
from tests.support.git import GitRepo, write_files

FIREWALL = """
variable "allow" { default = [] }
variable "deny" { default = [] }
variable "logged" { default = [] }
variable "log" { default = false }
variable "targets" { default = {} }
variable "named" { default = {} }
variable "grants" { default = [] }
variable "ranked" { default = [] }
variable "builtin" { default = ["x", "y"] }
resource "terraform_data" "allow" {
  count            = length(var.allow)
  triggers_replace = var.allow[count.index]
}
resource "terraform_data" "follower" {
  count            = length(terraform_data.allow)
  triggers_replace = terraform_data.allow[count.index].id
}
resource "terraform_data" "deny" {
  count            = length(var.deny)
  triggers_replace = var.deny[count.index]
}
resource "terraform_data" "logged" {
  count            = var.log ? length(var.logged) : 0
  triggers_replace = var.logged[count.index]
}
resource "terraform_data" "builtin" {
  count            = length(var.builtin)
  triggers_replace = var.builtin[count.index]
}
resource "null_resource" "target" {
  for_each = var.targets
  triggers = { to = each.value }
}
resource "aws_iam_role_policy_attachment" "grant" {
  for_each   = toset(var.grants)
  policy_arn = each.value
}
resource "aws_lb_listener_rule" "ranked" {
  for_each = { for at, name in var.ranked : name => at }
  priority = each.value
}
"""
KEYED = FIREWALL + 'resource "terraform_data" "named" { for_each = var.named }'
WRAPPER = """
variable "ports" {}
module "inner" {
  source = "example/firewall/aws"
  allow  = var.ports
}
"""
NETWORK = """
variable "cidrs" {}
variable "names" { default = [] }
variable "zones" { default = [] }
resource "aws_subnet" "this" {
  count             = length(var.cidrs)
  cidr_block        = var.cidrs[count.index]
  availability_zone = element(var.zones, count.index)
  tags              = { Name = try(var.names[count.index], "subnet") }
}
resource "aws_nat_gateway" "this" {
  count     = 3
  subnet_id = element(aws_subnet.this[*].id, count.index)
}
resource "aws_eip" "this" {
  count = 3
  tags  = { Zone = element(var.zones, count.index) }
}
output "ids" { value = aws_subnet.this[*].id }
"""
FOLLOWER = """
resource "terraform_data" "probe" {
  count = length(module.wall.ids)
  input = module.wall.ids[count.index]
}
"""
ABC = '["a", "b", "c"]'
POLICY = 'resource "aws_iam_policy" "p" { name = "p" }\n'


def call(*lines, name="wall", source="example/firewall/aws"):
    return f'module "{name}" {{\n  source = "{source}"\n' + "\n".join(lines) + "\n}\n"


def installed(main, module=FIREWALL, version="1.0.0"):
    """A root module after `terraform init`."""
    records = [
        {"Key": key, "Source": f"example/{name}/aws", "Version": version}
        | {"Dir": f".terraform/modules/{name}"}
        for key, name in (("wall", "firewall"), ("wrap", "wrapper"))
    ]
    return {
        "main.tf": main,
        ".terraform/modules/modules.json": json.dumps({"Modules": records}),
        ".terraform/modules/firewall/main.tf": module,
        ".terraform/modules/wrapper/main.tf": WRAPPER,
    }


def copied(folder, **beside):
    files = {f"{folder}/{name.replace('_', '.')}": text for name, text in beside.items()}
    main = call(f"allow = {ABC}", source=f"./{folder}")
    return files | {"main.tf": main, f"{folder}/main.tf": FIREWALL}


REPOS = {
    "plain": installed(call(f"allow = {ABC}", f"logged = {ABC}", "deny = []"))
    | {"CODEOWNERS": "* @acme/edge\n"},
    "switched": installed(call(f"logged = {ABC}", "log = true"), KEYED),
    "two_lists": installed(call(f"allow = {ABC}", 'deny = ["x", "y"]')),
    "one_list": installed(
        f"locals {{ all = {ABC} }}\n"
        + call("deny = local.all", "allow = [for each in local.all : upper(each)]")
    ),
    "two_calls": installed(
        f"locals {{ all = {ABC} }}\n"
        + call("targets = { for at, each in local.all : at => each }")
        + call("targets = { for each in local.all : each => each }", name="sound")
        + call("allow = range(3)", name="numbers")
        + call("count = 0", "allow = local.all", name="off")
    ),
    "unknown": installed('variable "ports" { type = list(string) }\n' + call("allow = var.ports")),
    "nested": installed(call(f"ports = {ABC}", name="wrap", source="example/wrapper/aws")),
    "network": installed(
        'data "aws_availability_zones" "z" {}\n'
        + call(f"cidrs = {ABC}", f"names = {ABC}", "zones = data.aws_availability_zones.z.names"),
        NETWORK,
    ),
    "follower": installed('variable "cidrs" {}\n' + call("cidrs = var.cidrs") + FOLLOWER, NETWORK),
    "values": installed(call(f"ranked = {ABC}")),
    "late": installed(POLICY + call("grants = [aws_iam_policy.p.arn]")),
    "late_value": installed(POLICY + call("targets = { p = aws_iam_policy.p.arn }")),
    "impure": installed(call("grants = [uuid()]")),
    "secret": installed(call('grants = sensitive(["a"])')),
    "invalid": installed(call(f"targets = {ABC}")),
    "unfollowed": {
        "main.tf": f"locals {{ all = {ABC} }}\n"
        + call("by_index = { for at, each in local.all : at => each }")
        + call("by_name = { for at, each in local.all : each => at }", name="named")
        + call("numbered = { for at in range(3) : at => at }", name="numbers")
    },
    "in_vendor": copied("vendor/firewall"),
    "licensed": copied("modules/wall", LICENSE="", README_md='source = "example/firewall/aws"'),
    "signed": copied(
        "modules/wall",
        versions_tf='terraform {\n provider_meta "aws" {\n'
        ' user_agent = ["github.com/example/terraform-aws-firewall"]\n }\n}',
    ),
    "own": copied("modules/wall", LICENSE="", README_md='source = "./modules/wall"'),
    "applied_in_vendor": {"vendor/okta/main.tf": FIREWALL + 'provider "aws" {}'},
    "acme+terraform-aws-firewall": {"main.tf": FIREWALL},
    "library_caller": {
        "main.tf": POLICY
        + call(
            "grants = [aws_iam_policy.p.arn]",
            f"targets = {{ for at, each in {ABC} : at => each }}",
            source="github.com/acme/terraform-aws-firewall",
        )
    },
}


def audit_of(folder, repos):
    sources = [write_files(folder / repo, files) for repo, files in repos.items()]
    audit = Audit(folder / "audit")
    audit.run(*sources, "--no-history", "--jobs", "1")
    return audit


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    return audit_of(tmp_path_factory.mktemp("calls"), REPOS)


@pytest.fixture(scope="module")
def found(audit):
    rows = audit.objects("SELECT * FROM findings WHERE severity <> 'info' ORDER BY message")
    return lambda repo: [row for row in rows if row["repo"] == repo]


@pytest.mark.parametrize(
    ("repo", "rules"),
    [
        ("plain", ["index-drift"]),
        ("switched", ["index-drift"]),
        ("two_lists", ["index-drift"] * 2),
        ("one_list", ["index-drift"]),
        ("two_calls", ["positional-key"]),
        ("unknown", ["index-drift"]),
        ("values", ["positional-value"]),
        ("late", ["unknown-key"]),
        ("late_value", []),
        ("impure", ["impure-key"]),
        ("secret", ["sensitive-key"]),
        ("invalid", ["invalid-repetition"]),
        ("unfollowed", ["positional-key"]),
        ("in_vendor", ["index-drift"]),
        ("licensed", ["index-drift"]),
        ("signed", ["index-drift"]),
        ("library_caller", []),
    ],
)
def test_one_finding_for_each_rule_and_list(found, repo, rules):
    assert [(row["address"], row["rule"]) for row in found(repo)] == [
        ("module.wall", rule) for rule in rules
    ]
    assert all(row["fix_reason"] == "third-party-module" for row in found(repo))


def test_the_finding_is_the_callers_and_says_what_shifts(found, audit):
    (row,) = found("plain")

    assert (row["path"], row["line"], row["owner"]) == ("main.tf", 1, "@acme/edge")
    assert (row["collection"], row["collection_repo"]) == ("module.wall.allow", "plain")
    assert "terraform_data.allow and terraform_data.follower" in row["message"]
    assert "input allow" in row["message"]
    assert "removing a needlessly replaces 4 instances" in row["message"]
    assert row["advice"].startswith("Only append to this list. Before you apply")
    assert (row["severity"], row["fix_status"]) == ("high", "declined")
    assert row["score_damage"] > 0
    query = (
        f"SELECT replaced, destroyed FROM impacts WHERE repetition_id = '{row['repetition_id']}'"
    )
    assert audit.rows(query) == [(4, 2)]


def test_one_list_for_two_inputs_names_both_and_adds_up(found):
    (row,) = found("one_list")

    assert "inputs allow and deny, from local.all" in row["message"]
    assert "replaces 6 instances" in row["message"]


def test_a_keyed_input_is_advised_where_the_module_has_one(found):
    assert "also takes named" in found("switched")[0]["advice"]


def test_a_list_without_a_value_has_an_unknown_cost(found):
    assert "not known: var.ports has no value" in found("unknown")[0]["message"]


def test_each_of_several_parallel_lists_answers_for_what_it_sets(found):
    rows = {row["collection"]: row for row in found("network")}
    cidrs, names = rows["module.wall.cidrs"], rows["module.wall.names"]
    zones = rows["data.aws_availability_zones.z.names"]

    assert "destroys and recreates" in cidrs["message"]
    assert cidrs["advice"].startswith("Only append")
    assert "in place" in names["message"]
    assert "interrupting" not in zones["message"]
    assert zones["advice"].startswith("Write out the list")


def test_a_block_that_follows_the_modules_output_points_at_the_callers_list(found):
    assert {
        (row["address"], row["collection"], row["collection_repo"]) for row in found("follower")
    } == {(address, "var.cidrs", "follower") for address in ("module.wall", "terraform_data.probe")}


def test_a_nested_call_is_reported_on_the_audited_one(found):
    (row,) = found("nested")

    assert row["address"] == "module.wrap"
    assert "module.inner.terraform_data.allow" in row["message"]
    assert "input ports" in row["message"]


def test_keys_that_the_caller_makes_are_the_callers_to_change(found):
    (followed,), (unfollowed,) = found("two_calls"), found("unfollowed")

    assert (followed["confidence"], unfollowed["confidence"]) == ("high", "low")
    assert followed["collection"] == unfollowed["collection"] == "local.all"
    assert followed["advice"].startswith("Key the map by a name")


def test_a_late_key_names_the_input_the_block_and_the_cause(found):
    message = found("late")[0]["message"]

    assert "input grants in the for_each of aws_iam_role_policy_attachment.grant" in message
    assert "aws_iam_policy.p.arn" in message


@pytest.mark.parametrize("repo", ["own", "applied_in_vendor"])
def test_an_organisations_own_module_keeps_its_findings(found, repo):
    addresses = {row["address"] for row in found(repo)}

    assert "terraform_data.deny" in addresses
    assert "module.wall" not in addresses


def test_a_late_key_from_another_repository_is_the_librarys_finding(found):
    (row,) = (r for r in found("acme+terraform-aws-firewall") if r["rule"] == "unknown-key")

    assert row["address"] == "aws_iam_role_policy_attachment.grant"
    assert "aws_iam_policy.p.arn (main.tf in library_caller)" in row["message"]


def test_keys_from_positions_in_another_repository_are_the_librarys_finding(found):
    (row,) = (r for r in found("acme+terraform-aws-firewall") if r["rule"] == "positional-key")

    assert (row["address"], row["collection_repo"]) == ("null_resource.target", "library_caller")
    assert "replaces 2 instances" in row["message"]


def test_a_fingerprint_survives_a_new_version_and_an_edit_to_the_list(found, tmp_path):
    renamed = FIREWALL.replace('"terraform_data" "allow"', '"terraform_data" "this"')
    module = renamed.replace("terraform_data.allow", "terraform_data.this")
    bumped = installed("\n" + call('allow = ["a", "b"]'), module, "2.0.0")

    audit = audit_of(tmp_path, {"plain": bumped})

    assert audit.rows("SELECT fingerprint FROM findings") == [(found("plain")[0]["fingerprint"],)]


def test_the_config_says_what_is_vendored(tmp_path):
    Audit(tmp_path / "audit").configure('vendored_paths = ["modules/wall/*", "!vendor/*"]')
    repos = {name: REPOS[name] for name in ("own", "in_vendor")}

    audit = audit_of(tmp_path, repos)

    assert audit.rows("SELECT repo FROM findings WHERE address = 'module.wall'") == [("own",)]


def test_a_terragrunt_unit_answers_for_its_remote_source(tmp_path):
    # Terraform reads Terragrunt's input as text unless the variable has a type.
    typed = FIREWALL.replace('"allow" { default = [] }', '"allow" { type = list(string) }')
    module = GitRepo(tmp_path / "mirror" / "example+terraform-aws-firewall", {"main.tf": typed})
    module.git("tag", "v1.0.0")
    unit = 'terraform { source = "tfr:///example/firewall/aws?version=1.0.0" }\n'
    unit += f"inputs = {{\n allow = {ABC}\n targets = {ABC}\n}}"
    live = write_files(tmp_path / "live", {"edge/terragrunt.hcl": unit})
    audit = Audit(tmp_path / "audit")

    audit.run(live, "--no-history", "--jobs", "1", "--module-mirror", tmp_path / "mirror")

    drift, invalid = audit.objects("SELECT * FROM findings ORDER BY rule")
    assert (drift["path"], drift["address"]) == ("edge/terragrunt.hcl", "terraform.source")
    assert (drift["collection_repo"], drift["collection_line"]) == ("live", 3)
    assert "replaces 4 instances" in drift["message"]
    assert "input targets" in invalid["message"]
