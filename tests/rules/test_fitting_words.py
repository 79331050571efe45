"""A finding names the list that sets it off, in words that fit the block."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files
from tests.support.plans import block, call

BACKEND = block("terraform", 'backend "local" {}')
NAMES = block('variable "names"')
TREES = BACKEND + block('variable "names"', 'default = ["ash", "birch", "cedar"]')
ZONES = block('data "aws_availability_zones" "all"')
SIZE = block('variable "size"', "default = 2")


def counted(type, body, count="length(var.names)"):
    return block(f'resource "{type}" "x"', f"count = {count}; {body}")


QUEUES = counted("aws_sqs_queue", "name = var.names[count.index]")


def old_style(listed):
    """Calls as Terraform 0.11 allows them: bare paths, and `count` as an input."""
    size = 'count = "${var.size}"'
    own_size, reads = 'count = "${var.count}"', 'user_data = "${element(var.names, count.index)}"'
    return {
        "main.tf": SIZE
        + call("boot", size, "parts/boot")
        + call("nodes", f"{size}; names = {listed}", "parts/nodes")
        + block('output "all"', 'value = "${module.boot.scripts} ${module.nodes.ids}"'),
        "parts/boot/main.tf": block('variable "count"')
        + block('data "template_file" "t"', own_size + '; template = "n${count.index}"')
        + block('output "scripts"', 'value = ["${data.template_file.t.*.rendered}"]'),
        "parts/nodes/main.tf": block('variable "count"')
        + NAMES
        + block('resource "aws_instance" "x"', f"{own_size}; {reads}")
        + block('output "ids"', 'value = "${aws_instance.x.*.id}"'),
    }


def validated(version):
    option = "aws_acm_certificate.c.domain_validation_options[count.index]"
    return (
        TREES
        + block('provider "aws"', f'version = "{version}"')
        + block('resource "aws_acm_certificate" "c"', "subject_alternative_names = var.names")
        + counted("aws_route53_record", f"name = {option}.resource_record_name")
    )


def targets(name):
    body = f'rule = "failed"; target_id = {name}; arn = var.names[count.index]'
    return NAMES + counted("aws_cloudwatch_event_target", body)


def wrapped(argument):
    source = "terraform-aws-modules/rds/aws"
    return {
        "main.tf": NAMES + call("x", "count = length(var.names); given = var.names[count.index]"),
        "m/main.tf": block('variable "given"') + call("db", f"{argument} = var.given", source),
    }


def reader(name):
    body = f"count = length(var.names); name = {name}; policy = aws_sqs_queue.x[count.index].id"
    return block('resource "aws_iam_role_policy" "reader"', body)


REPOS = {
    "generated": old_style('"${module.boot.scripts}"'),
    "written": old_style('["ash", "birch"]'),
    "passed": {
        "main.tf": BACKEND + call("jobs", 'names = ["ash", "birch"]'),
        "m/main.tf": NAMES + QUEUES,
    },
    "tested": {
        "m/main.tf": NAMES + QUEUES,
        "m/testing/main.tf": call("jobs", 'names = ["a", "b", "c", "d", "e"]', "../"),
    },
    "filed": {"main.tf": BACKEND + NAMES + QUEUES, "input.tfvars": 'names = ["ash", "birch"]\n'},
    "piped": {"main.tf": TREES + QUEUES, ".gitlab-ci.yml": "variables:\n  TF_VERSION: 0.14.2\n"},
    "rotated": TREES
    + block('variable "groups"', 'default = [{ size = 2, kind = "a" }, { size = 1, kind = "b" }]')
    + block(
        "locals",
        "hosts = flatten([for g in var.groups : [for n in range(g.size) : "
        "{ kind = g.kind, zone = element(var.names, n) }]])",
    )
    + block(
        'resource "aws_instance" "x"',
        "for_each = { for i, host in local.hosts : i => host }; ami = each.value.kind",
    ),
    "followed": TREES
    + SIZE
    + block(
        'resource "aws_instance" "pool"',
        "count = var.size; subnet_id = element(var.names, count.index)",
    )
    + block(
        'resource "aws_lb_target_group_attachment" "x"',
        "for_each = { for i, node in aws_instance.pool : i => node }; target_id = each.value.id",
    ),
    "parallel": TREES
    + SIZE
    + ZONES
    + counted(
        "aws_subnet",
        "cidr_block = var.names[count.index]; "
        "availability_zone = data.aws_availability_zones.all.names[count.index]",
        "var.size",
    ),
    "zoned": {
        "main.tf": BACKEND
        + ZONES
        + call("net", "zones = slice(data.aws_availability_zones.all.names, 0, 2)"),
        "m/main.tf": block('variable "zones"')
        + block('variable "ranges"', 'default = ["10.0.1.0/24", "10.0.2.0/24"]')
        + counted(
            "aws_subnet",
            "cidr_block = var.ranges[count.index]; availability_zone = var.zones[count.index]",
            "length(var.zones)",
        ),
    },
    "read": TREES + QUEUES + reader('"fixed-${count.index}"'),
    "read_and_renamed": TREES + QUEUES + reader("var.names[count.index]"),
    "old_provider": validated("~> 2.50"),
    "new_provider": validated("~> 4.0"),
    "one_target": targets('"alerts"'),
    "own_target": targets('"alerts-${count.index}"'),
    "database": wrapped("db_name"),
    "resized": wrapped("instance_class"),
    "many": TREES
    + counted(
        "aws_sqs_queue",
        "; ".join(
            f"{name} = var.names[count.index]"
            for name in ("delay_seconds", "kms_master_key_id", "max_message_size", "name", "policy")
        )
        + "; lifecycle {; ignore_changes = [delay_seconds]; }",
    ),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """The drift finding on each repository's block `x`."""
    folder = tmp_path_factory.mktemp("causes")
    for name, files in REPOS.items():
        write_files(folder / name, {"main.tf": files} if isinstance(files, str) else files)
    audit = Audit(folder)
    audit.run(*(folder / name for name in REPOS), "--no-history", "--jobs", "1")
    rules = "rule IN ('index-drift', 'positional-key')"
    rows = audit.objects(f"SELECT * FROM findings WHERE address LIKE '%.x' AND {rules}")
    return {row["repo"]: row for row in rows}


@pytest.mark.parametrize(
    ("repo", "column", "said"),
    [
        ("passed", "message", "from the names argument of module.jobs (main.tf:"),
        ("passed", "collection", "module.jobs.names"),
        ("filed", "message", "removing ash in environment input needlessly"),
        ("rotated", "message", "hold a position in var.groups"),
        ("followed", "message", "tied by index to aws_instance.pool, which is assigned"),
        ("many", "message", "take name, kms_master_key_id, max_message_size and 1 more by"),
        ("piped", "advice", "(0.14.2, in .gitlab-ci.yml) cannot make these moves"),
        ("parallel", "advice", "which sets cidr_block"),
        ("parallel", "advice", "also decides availability_zone:"),
    ],
)
def test_a_finding_says(found, repo, column, said):
    assert said in found[repo][column]


@pytest.mark.parametrize(
    ("repo", "other", "column", "said"),
    [
        ("old_provider", "new_provider", "advice", "upgrade the AWS provider (~> 2.50"),
        ("one_target", "own_target", "message", "the same rule and target_id"),
        ("one_target", "own_target", "advice", "its own rule or target_id"),
        ("database", "resized", "message", "losing the data they hold"),
        ("passed", "tested", "message", "Today, removing"),
        ("read", "read_and_renamed", "message", "updates 2 instances (aws_iam_role_policy)"),
    ],
)
def test_only_the_finding_that_it_fits_says(found, repo, other, column, said):
    assert said in found[repo][column]
    assert said not in found[other][column]


def test_a_list_that_terraform_0_11_makes_for_each_number_is_a_pool(found):
    assert "generated" not in found
    assert "written" in found


def test_advice_quotes_no_for_each_over_another_list_than_it_describes(found):
    advice = found["zoned"]["advice"]
    assert "which sets availability_zone" in advice
    assert "var.ranges)" not in advice


def test_a_data_source_is_blamed_only_in_the_root_that_has_it(tmp_path):
    files = {
        "m/main.tf": NAMES + QUEUES,
        "listed/main.tf": BACKEND
        + ZONES
        + call("jobs", "names = data.aws_availability_zones.all.names", "../m"),
        "written/main.tf": BACKEND + call("jobs", 'names = ["ash"]', "../m"),
    }
    write_files(tmp_path / "repo", files)
    audit = Audit(tmp_path)
    audit.run(tmp_path / "repo", "--no-history", "--jobs", "1")
    reasons = dict(audit.rows("SELECT root, unknown_reason FROM impacts"))
    assert "data.aws_availability_zones.all" in reasons["listed"]
    assert reasons["written"] is None
