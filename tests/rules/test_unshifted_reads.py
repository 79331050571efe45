"""Reads by index that no edit to a list changes, each beside one that an edit does change."""

import pytest

from tests.support.cli import Audit
from tests.support.git import write_files
from tests.support.plans import block, call

NAMES = block('variable "names"', "type = list(string)")
SIZE = block('variable "size"', "type = number")
SUBNETS = NAMES + block(
    'resource "aws_subnet" "s"',
    "count = length(var.names); availability_zone = var.names[count.index]; "
    'cidr_block = cidrsubnet("10.0.0.0/16", 4, count.index)',
)
TABLES = block(
    'resource "aws_route_table" "t"',
    "count = length(var.names); tags = { Name = var.names[count.index] }",
)


def pool(name):
    return SIZE + block('resource "aws_sqs_queue" "x"', f"count = var.size; name = {name}")


def labelled(inputs):
    labels = block('module "labels"', f'source = "acme/labels/null"; {inputs}')
    return NAMES + labels + pool("module.labels.all[count.index]")


def cycled(index):
    return block("locals", 'sides = ["east", "west"]') + pool(f"local.sides[{index}]")


def exported(name, value, read):
    return {
        name: NAMES + call("m", "names = var.names") + pool(f"module.m.all[count.index].{read}"),
        f"{name}/m": SUBNETS + block('output "all"', f"value = {value}"),
    }


def pinned(read):
    return SUBNETS + TABLES + block('resource "terraform_data" "x"', f"input = {read}")


STABLE = {
    "same_number": labelled("copies = var.size"),
    "modulus": cycled("(count.index + 1) % 2"),
    "bools": pool("element([true, false], count.index)"),
    "retagged": pinned("aws_route_table.t[0].id"),
    **exported("range", "aws_subnet.s", "cidr_block"),
}
SHIFTING = {
    "other_number": labelled("copies = 3"),
    "number_and_list": labelled("copies = var.size; stems = var.names"),
    "by_length": cycled("count.index % length(local.sides)"),
    "tag": pinned("aws_route_table.t[0].tags"),
    "replaced": pinned("aws_subnet.s[0].id"),
    **exported("zone", "aws_subnet.s", "availability_zone"),
    **exported("reversed", "reverse(aws_subnet.s)", "cidr_block"),
}
WORDED = {
    "undeclared": pool("data.terraform_remote_state.net.outputs.names[count.index]"),
    "ignored": SUBNETS
    + TABLES
    + block(
        'resource "aws_route_table_association" "x"',
        "count = length(var.names); subnet_id = aws_subnet.s[count.index].id; "
        "route_table_id = aws_route_table.t[count.index].id; "
        "lifecycle {; ignore_changes = [subnet_id]; }",
    ),
    "sorted": NAMES
    + block(
        'resource "aws_sqs_queue" "x"',
        "for_each = toset(var.names); delay_seconds = index(sort(var.names), each.key)",
    ),
    "wrapper": NAMES + call("m", "stems = var.names"),
    "wrapper/m": block('variable "stems"', "type = list(string)")
    + block(
        'resource "aws_sqs_queue" "x"', "count = length(var.stems); name = var.stems[count.index]"
    ),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """The message about positions on each module's block `x`."""
    folder = tmp_path_factory.mktemp("reads")
    modules = STABLE | SHIFTING | WORDED
    write_files(folder / "repo", {f"{name}/main.tf": text for name, text in modules.items()})
    audit = Audit(folder)
    audit.run(folder / "repo", "--no-history", "--jobs", "1")
    rows = audit.objects("FROM findings WHERE regexp_matches(rule, 'index|positional')")
    return {row["module_dir"]: row["message"] for row in rows if row["address"].endswith(".x")}


@pytest.mark.parametrize("name", [name for name in STABLE | SHIFTING if "/" not in name])
def test_only_what_an_edit_changes_is_found(found, name):
    assert (name in found) == (name in SHIFTING)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("undeclared", "from data.terraform_remote_state.net.outputs.names."),
        ("undeclared", "an output of another state"),
        ("ignored", "ignore_changes hides that"),
        ("sorted", "sorted on the way"),
        ("wrapper/m", "var.stems, which a call sets from var.names"),
    ],
)
def test_message(found, name, words):
    assert words in found[name]
