"""Followers of a value that is made from the leader's index, each beside one of an element."""

import pytest

from tests.support.cli import audit_of
from tests.support.plans import block, call

NAMES = block('variable "names"', 'default = ["a", "b", "c"]') + block('variable "prefix"')
NUMBERED = '"x-${count.index}"'
ELEMENT = "var.names[count.index]"
USERS = "aws_iam_user.u"


def counted(header, body):
    return block(header, f"count = length(var.names); {body}")


def follower(read):
    return counted('resource "aws_sqs_queue" "x"', f"name = {read}")


def users(name=NUMBERED):
    tags = f"{{ Name = {NUMBERED}, Of = {ELEMENT} }}"
    body = f"name = {name}; path = {ELEMENT}; tags = {tags}"
    return NAMES + counted('resource "aws_iam_user" "u"', body)


def listed(made, step=""):
    return users() + block("locals", f"all = {made}") + follower(f"local.all[count.index]{step}")


def chained(attribute):
    user = f"{USERS}[count.index]"
    body = f"name = {user}.{attribute}; path = {user}.path"
    roles = counted('resource "aws_iam_role" "r"', body)
    return users() + roles + follower("aws_iam_role.r[count.index].name")


def called(name, attribute):
    inputs = f"count = length(var.names); name = {NUMBERED}; path = {ELEMENT}"
    return {
        name: NAMES + call("m", inputs) + follower("module.m[count.index].o"),
        f"{name}/m": block('variable "name"')
        + block('variable "path"')
        + block('resource "aws_iam_user" "u"', "name = var.name; path = var.path")
        + block('output "o"', f"value = {USERS}.{attribute}"),
    }


NAME = follower(f"{USERS}[count.index].name")
STABLE = {
    "direct": users() + NAME,
    "splat": listed(f"{USERS}[*].name"),
    "loop": listed(f"[for u in {USERS} : upper(u.name)]"),
    "two_loops": listed(f"[for n in {USERS}[*].name : upper(n)]"),
    "field": listed(f"[for u in {USERS} : {{ n = u.name, p = u.path }}]", ".n"),
    "converted": listed(f"tolist({USERS}[*].name)"),
    "padded": listed(f'concat({USERS}[*].name, [""])'),
    "null_in_text": users('"nullable-${count.index}"') + NAME,
    "null_tested": users(f'var.prefix == null ? {NUMBERED} : "y-${{count.index}}"') + NAME,
    "tag": users() + follower(f"{USERS}[count.index].tags.Name"),
    "chain": chained("name"),
    **called("output", "name"),
}
SHIFTING = {
    "element": users(ELEMENT) + NAME,
    "mixed": listed(f'[for u in {USERS} : "${{u.name}}${{u.path}}"]'),
    "whole": listed(f"[for u in {USERS} : jsonencode(u)]"),
    "other_field": listed(f"[for u in {USERS} : {{ name = u.path, p = u.name }}]", ".name"),
    "second_list": listed(f'[for i, u in {USERS} : "${{u.name}}${{var.names[i]}}"]'),
    "second_read": listed(f'[for i, u in {USERS} : "${{u.name}}${{{USERS}[i].path}}"]'),
    "filtered": listed(f'[for u in {USERS} : u.name if u.path != "b"]'),
    "reversed": listed(f"tolist(reverse({USERS}[*].name))"),
    "twice": listed(f"concat({USERS}[*].name, {USERS}[*].name)"),
    "null_branch": users(f'var.prefix == "" ? null : {NUMBERED}') + NAME,
    "other_tag": users() + follower(f"{USERS}[count.index].tags.Of"),
    "chained_element": chained("path"),
    **called("generated_output", "unique_id"),
    # Terraform does not know the output of an instance that it replaces.
    "stored": NAMES
    + counted('resource "terraform_data" "u"', f"input = {NUMBERED}; triggers_replace = {ELEMENT}")
    + follower("terraform_data.u[count.index].output"),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    files = {f"{name}/main.tf": text for name, text in (STABLE | SHIFTING).items()}
    audit = audit_of(tmp_path_factory, files, "--no-history", "--jobs", "1")
    query = "FROM findings WHERE rule = 'index-drift' AND address = 'aws_sqs_queue.x'"
    return {row["module_dir"] for row in audit.objects(query)}


@pytest.mark.parametrize("name", [name for name in STABLE | SHIFTING if "/" not in name])
def test_only_what_comes_from_an_element_is_reported(found, name):
    assert (name in found) == (name in SHIFTING)
