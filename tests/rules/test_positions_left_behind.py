"""Advice names no key that may be null or holds a position, and leaves no position in use."""

import pytest

from tests.support.cli import Audit
from tests.support.fixes import block
from tests.support.git import write_files

ITEMS = block('variable "items"')
EACH = "var.items[count.index]"
COUNT = "count = length(var.items)"


def resource(address, *lines):
    return block('resource "{}" "{}"'.format(*address.split(".")), *lines)


def typed(fields):
    return block('variable "items"', f"type = list(object({{ {fields} }}))")


def queue(name):
    return resource("aws_sqs_queue.it", COUNT, f"name = {name}")


def over_local(value, address, *lines):
    count = "count = length(local.all)"
    return block("locals", f"all = {value}") + resource(address, count, *lines)


NAMED = "name = local.all[count.index].name"
MODULES = {
    "optional": typed("name = optional(string)") + queue(f"{EACH}.name"),
    "defaulted": typed('name = optional(string, "main")') + queue(f"{EACH}.name"),
    "tried": ITEMS + queue(f"try({EACH}.name, null)"),
    "looked_up": ITEMS + queue(f'lookup({EACH}, "name", null)'),
    "required": ITEMS + resource("aws_iam_user.it", COUNT, f'name = lookup({EACH}, "name", null)'),
    "tried_earlier": ITEMS
    + over_local("[for x in var.items : { name = try(x.name, null) }]", "aws_sqs_queue.it", NAMED),
    "written_null": over_local('[{ name = "a" }, { name = null }]', "aws_sqs_queue.it", NAMED),
    "null_default": block('variable "extra"', "default = null")
    + over_local('[{ name = "a" }, { name = var.extra }]', "aws_sqs_queue.it", NAMED),
    "numbered": typed("size = number")
    + over_local(
        '[for i, x in var.items : { name = "q${i}", size = x.size }]',
        "aws_sqs_queue.it",
        NAMED,
        "max_message_size = local.all[count.index].size",
    ),
    "chunks": ITEMS
    + over_local(
        "chunklist(var.items, 9)",
        "aws_security_group_rule.it",
        "cidr_blocks = local.all[count.index]",
    ),
    "pairs": ITEMS
    + over_local(
        "chunklist(var.items, 2)",
        "aws_iam_user.it",
        "name = local.all[count.index][0]",
        "path = local.all[count.index][1]",
    ),
    "listener": typed("port = number, protocol = string, pool_name = optional(string)")
    + resource(
        "aws_lb_listener.it",
        COUNT,
        f"port = {EACH}.port",
        f"protocol = {EACH}.protocol",
        f"default_action {{ target_group_arn = {EACH}.pool_name }}",
    ),
    "acl": typed("number = string, protocol = string")
    + resource(
        "aws_network_acl_rule.it",
        COUNT,
        f"rule_number = {EACH}.number",
        f"protocol = {EACH}.protocol",
    ),
    "all_but_first": block('variable "items"', "type = list(string)")
    + resource(
        "aws_iam_user.it",
        "for_each = { for n, item in var.items : n => item if n != 0 }",
        "name = each.value",
    )
    + resource(
        "aws_iam_access_key.it",
        "for_each = aws_iam_user.it",
        "user = aws_iam_user.it[each.key].name",
    ),
    "first_differs": ITEMS
    + resource(
        "aws_iam_user.it", COUNT, f"name = {EACH}", 'path = count.index == 0 ? "/boss/" : "/"'
    ),
    "skips_first": ITEMS
    + resource(
        "aws_iam_user.it", "count = length(var.items) - 1", "name = var.items[count.index + 1]"
    ),
    "output": ITEMS
    + block('module "far"', 'source = "acme/far/aws"', "names = var.items")
    + resource("aws_route_table_association.it", COUNT, "subnet_id = module.far.ids[count.index]"),
    "product": ITEMS
    + block('variable "ranges"')
    + block("locals", "tables = length(var.items)", "ranges = length(var.ranges)")
    + resource(
        "aws_route.it",
        "count = local.tables * local.ranges",
        "route_table_id = var.items[floor(count.index / local.ranges)]",
        "destination_cidr_block = var.ranges[count.index % local.ranges]",
    ),
    "readers": ITEMS
    + resource("aws_iam_user.it", COUNT, f"name = {EACH}")
    + resource("aws_iam_access_key.key", COUNT, "user = aws_iam_user.it[count.index].name")
    + block('output "whole"', "value = aws_iam_user.it")
    + block('output "size"', "value = length(aws_iam_user.it)"),
    "manifests": ITEMS + resource("kubernetes_manifest.it", COUNT, f"manifest = {EACH}"),
    "label": block("locals", 'hosts = ["a.test", "b.test"]')
    + resource(
        "aws_iam_user.token_reader",
        'for_each = toset(formatlist("%s", range(length(local.hosts))))',
        "name = local.hosts[each.value]",
    ),
}


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("advice")
    write_files(folder / "repo", {f"{name}/main.tf": text for name, text in MODULES.items()})
    audit = Audit(folder)
    audit.run(folder / "repo", "--no-history", "--jobs", "1")
    return audit


@pytest.fixture(scope="module")
def advice(audit):
    query = "SELECT module_dir, advice FROM findings WHERE address LIKE '%.it' AND rule IN "
    return dict(audit.rows(query + "('index-drift', 'positional-key')"))


@pytest.mark.parametrize(
    "module", ["optional", "tried", "looked_up", "tried_earlier", "written_null", "null_default"]
)
def test_a_field_that_may_be_null_is_no_key(advice, module):
    assert "keyed by the element" not in advice[module]
    assert "a unique name" in advice[module] or "Write a name" in advice[module]


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("defaulted", "keyed by the element's name"),
        ("required", "keyed by a unique name"),
        ("numbered", "it holds a position itself"),
        ("chunks", "Write today's groups out"),
        ("listener", "keyed by a unique name"),
        ("acl", "keyed by a unique name"),
        ("all_but_first", "n != 0 singles out elements by position"),
        ("all_but_first", "aws_iam_access_key.it, which reads the instances by today's keys"),
        ("first_differs", "count.index == 0 singles out"),
        ("skips_first", "count.index + 1 singles out"),
        ("output", "Select from module.far by name too"),
        ("readers", "Update aws_iam_access_key.key and output.whole, which"),
        ("readers", "Keep the order of outputs"),
        ("manifests", "its kind, any namespace and its name"),
    ],
)
def test_what_is_advised(advice, module, words):
    assert words in advice[module]


@pytest.mark.parametrize(("module", "words"), [("pairs", "groups"), ("product", "also decides")])
def test_what_is_left_unsaid(advice, module, words):
    assert words not in advice[module]


def test_the_label_of_a_block_does_not_make_its_list_secret(audit):
    query = "SELECT fix_status FROM findings WHERE module_dir = 'label' AND rule = 'positional-key'"
    assert audit.rows(query) == [("available",)]
