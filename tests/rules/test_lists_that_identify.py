"""Advice takes keys from what a block reads, and covers every use of the list that shifts it."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files
from tests.support.plans import block, call

BACKEND = block("terraform", 'backend "local" {}')
INPUTS = block('variable "fronts"') + block('variable "backs"') + block('variable "size"')
FRONTS, SIZE = "length(var.fronts)", "var.size"
UNREAD = "git::https://example.invalid/parts.git"


def counted(type, count, body, name="x"):
    return block(f'resource "{type}" "{name}"', f"count = {count}; {body}")


def validated(condition):
    rule = block("validation", f'condition = {condition}; error_message = "No."')
    return f'variable "ips" {{\n{rule}}}\n' + counted(
        "aws_sqs_queue", "length(var.ips)", "name = var.ips[count.index]"
    )


def logs(days):
    group = f"name = var.logs[count.index]; retention_in_days = {days}"
    return {
        "prod/main.tf": BACKEND
        + block('variable "logs"', 'default = ["ash", "birch", "cedar"]')
        + counted("aws_cloudwatch_log_group", "length(var.logs)", group)
    }


def disks(zones, name="x"):
    return counted(
        "aws_ebs_volume", SIZE, f"availability_zone = element({zones}, count.index)", name
    )


ATTACHED = counted("aws_volume_attachment", SIZE, "volume_id = aws_ebs_volume.d[count.index].id")
REPOS = {
    "tiers": INPUTS
    + counted("aws_subnet", FRONTS, "cidr_block = var.fronts[count.index]", "front")
    + counted("aws_subnet", FRONTS, "cidr_block = var.backs[count.index]"),
    "tables": {
        "main.tf": INPUTS
        + counted("aws_subnet", "length(var.backs)", "cidr_block = var.backs[count.index]", "back")
        + call(
            "routes", "fronts = var.fronts; backs = aws_subnet.back[*].id; size = 1", "./routes"
        ),
        "routes/main.tf": INPUTS
        + counted("aws_route_table", FRONTS, 'vpc_id = "v"', "t")
        + block('output "tables"', "value = aws_route_table.t[*].id")
        + counted(
            "aws_route_table_association",
            FRONTS,
            "subnet_id = var.backs[count.index];"
            " route_table_id = aws_route_table.t[count.index].id",
        ),
    },
    "fixed": INPUTS
    + counted("aws_instance", 3, "private_ip = var.backs[count.index]", "web")
    + block(
        'resource "aws_route53_record" "x"',
        "name = aws_instance.web[1].id; records = [var.backs[1]]",
    ),
    "shared": INPUTS
    + call("vms", "zones = var.backs", UNREAD)
    + disks("var.backs", "d")
    + ATTACHED,
    "output": INPUTS + call("net", "azs = var.backs", UNREAD) + disks("module.net.azs"),
    "attached": INPUTS
    + call("net", "azs = var.backs", UNREAD)
    + disks("module.net.azs", "d")
    + ATTACHED,
    "odd": validated("length(var.ips) == 3 || length(var.ips) == 1"),
    "near": validated("length(var.ips) == 3 || length(var.ips) == 2"),
    "expiring": logs(14),
    "lasting": logs(0),
    "toggle": INPUTS
    + block('data "aws_lb" "one"', "count = var.size > 0 ? 1 : 0")
    + counted(
        "aws_sqs_queue",
        FRONTS,
        "name = var.fronts[count.index]; policy = data.aws_lb.one[0].subnets[count.index]",
    ),
    "scripted": INPUTS
    + block(
        'data "template_file" "boot"', f"count = {SIZE}; template = element(var.backs, count.index)"
    )
    + block('variable "anew"')
    + counted(
        "aws_instance",
        SIZE,
        "user_data = data.template_file.boot[count.index].rendered; "
        "user_data_replace_on_change = var.anew",
        "web",
    )
    + counted("aws_route53_record", SIZE, "records = [aws_instance.web[count.index].private_ip]"),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """The finding on each repository's block `x`."""
    folder = tmp_path_factory.mktemp("lists")
    for name, files in REPOS.items():
        write_files(folder / name, {"main.tf": files} if isinstance(files, str) else files)
    audit = Audit(folder)
    audit.run(*(folder / name for name in REPOS), "--no-history", "--jobs", "1")
    rules = "rule IN ('index-drift', 'pinned-index')"
    rows = audit.objects(f"SELECT * FROM findings WHERE address LIKE '%.x' AND {rules}")
    return {row["repo"]: row for row in rows}


@pytest.mark.parametrize(
    ("repo", "column", "said"),
    [
        ("tiers", "advice", "a name that is written in the configuration"),
        ("tables", "advice", "Keep reading the same instance of aws_route_table.t"),
        ("fixed", "advice", "also reads var.backs by a fixed index"),
        ("shared", "advice", "Also pin any such assignment from var.backs in module.vms"),
        ("output", "advice", "Pin the assignment"),
        ("attached", "advice", "Pin the assignment in aws_ebs_volume.d"),
        ("odd", "message", "refuses one element more or fewer, but reordering"),
        ("near", "message", "Removing or inserting an element"),
        ("expiring", "severity", "high"),
        ("lasting", "severity", "critical"),
        ("scripted", "message", "may reach these too"),
        ("scripted", "advice", "Pin the assignment in data.template_file.boot"),
    ],
)
def test_says(found, repo, column, said):
    assert said in found[repo][column]


@pytest.mark.parametrize(
    ("repo", "unsaid"),
    [
        ("tiers", "front"),
        ("output", "Also pin"),
        ("tables", "output.tables"),
        ("toggle", "data.aws_lb.one"),
    ],
)
def test_advice_leaves_out(found, repo, unsaid):
    assert unsaid not in found[repo]["advice"]
