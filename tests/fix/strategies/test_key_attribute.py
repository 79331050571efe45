"""Objects that only unknown values tell apart are given a key."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import block, counted, fixed, output, resource

SOURCES = resource("web") + resource("db")
WEB = "{ port = 443, source = terraform_data.web.id }"
DB = "{ port = 443, source = terraform_data.db.id }"
BOTH = f"[{WEB}, {DB}]"
RULE = "object({ port = number, source = string })"


def numbering(items, *lines, name="user"):
    lines = lines or ["input = [each.value.port, each.value.source]"]
    return resource(name, f"for_each = {{ for i, rule in {items} : i => rule }}", *lines)


def listing(items=BOTH, *more):
    return SOURCES + block("locals", f"rules = {items}", *more)


def keys(result):
    return [target.partition("[")[2][1:-2] for _, _, target in result.moves]


def is_untouched(result):
    return (result.status(), result.fixes.files) == ("declined", {})


def test_each_object_takes_a_key_from_how_it_is_written():
    result = fixed(listing() + numbering("local.rules"))
    assert result.added == [
        'rules = [{ key = "443_web", port = 443, source = terraform_data.web.id },'
        ' { key = "443_db", port = 443, source = terraform_data.db.id }]',
        "for_each = { for rule in local.rules : rule.key => rule }",
    ]
    assert keys(result) == ["443_web", "443_db"]


def test_a_count_is_converted_too():
    user = resource(
        "user", "count = length(local.rules)", "input = local.rules[count.index].source"
    )
    assert "input = each.value.source" in fixed(listing() + user).added


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_key_gets_a_line_of_its_own_and_findings_keep_theirs(end):
    first = (
        "{ # open\n      # https\n      port   = 443\n      source = terraform_data.web.id\n    }"
    )
    source = listing(f"[\n    {first},\n    {DB},\n  ]") + numbering("local.rules")
    result = fixed(source.replace("\n", end))
    expected = '{ # open\n      key = "443_web"\n      # https\n      port   = 443\n'
    assert expected.replace("\n", end) in result.after["main.tf"]
    line = source[: source.index('"user"')].count("\n") + 1
    assert [target.line for target in result.fixes.applied] == [line]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("self = true, off = false, no = null", "cidr = var.net.vpc_cidr", ["self", "vpc_cidr"]),
        ("at = [80]", 'at = "${module.a.ip}/32"', ["80", "a_ip"]),
        ('a = 1, b = "plain"', "a = 2, b = sensitive(1234), db_pwd = 5678", ["1", "2"]),
        ("a = 1, description = 2", 'a = 2, password = "hunter2"', ["1", "2"]),
        ("a = 1, b = 2, c = 3, d = 4, e = 5", "a = 1, b = 2, c = 3, d = 4, e = 6", ["5", "6"]),
    ],
)
def test_what_goes_into_a_key(first, second, expected):
    web, db = "source = terraform_data.web.id", "source = terraform_data.db.id"
    items = f"[{{ {first}, {web} }}, {{ {db}, {second} }}]"
    others = block('variable "net"') + block('module "a"', 'source = "example/a/aws"')
    result = fixed(listing(items) + others + numbering("local.rules", "input = each.value.source"))
    assert keys(result) == [f"{expected[0]}_web", f"db_{expected[1]}"]


def test_references_that_end_alike_are_spelled_out():
    items = "[{ source = terraform_data.web.id }, { source = terraform_data.web.output }]"
    result = fixed(listing(items) + numbering("local.rules", "input = each.value.source"))
    assert keys(result) == ["terraform_data_web_id", "terraform_data_web_output"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (('via = "tcp", same = "s"', 'via = "udp", same = "s"'), ["web_tcp", "web_udp"]),
        (("value = terraform_data.db.id", "value = null"), ["web_db", "web"]),
        (('url = "a://u:p@h"', 'url = "b://u:p@h"'), []),
    ],
)
def test_more_goes_into_keys_that_would_be_alike(fields, expected):
    rows = ", ".join(f"{{ source = terraform_data.web.id, {each} }}" for each in fields)
    first = '{ source = terraform_data.db.id, via = "tcp", same = "s", url = "a://u:p@h" }'
    source = listing(f"[{rows}, {first}]") + numbering("local.rules", "input = each.value.source")
    assert keys(fixed(source))[:2] == expected


def test_objects_in_a_branch_that_is_off_need_keys_of_their_own_too():
    def chosen(items):
        return fixed(listing(items, "on = false") + numbering("local.rules"))

    assert is_untouched(chosen(f"concat({BOTH}, local.on ? [{DB}] : [])"))
    assert keys(chosen(f"local.on ? [{DB}] : {BOTH}")) == ["443_web", "443_db"]


MIXED = "[{ groups = [terraform_data.web.id] }, { hosts = [terraform_data.db.id] }]"


@pytest.mark.parametrize(
    ("items", "status"),
    [
        (MIXED, "available"),
        (f"concat({MIXED}, local.on ? [{WEB}] : [])", "available"),
        (f"local.on ? {MIXED} : []", "declined"),
        (f"tolist({MIXED})", "declined"),
        (f"concat(local.on ? [{WEB}] : [], local.on ? [{{ port = 443 }}] : [])", "declined"),
    ],
)
def test_objects_that_are_unified_as_maps_have_no_room_for_a_key(items, status):
    user = numbering("local.rules", 'input = lookup(each.value, "groups", null)')
    assert fixed(listing(items, "on = true") + user).status() == status


def test_a_key_keeps_the_alignment_of_a_field_beside_the_brace():
    first = "{ longer_name = 443\n      source      = terraform_data.web.id\n    }"
    user = numbering("local.rules", "input = each.value.source")
    after = fixed(listing(f"[\n    {first},\n    {{ source = terraform_data.db.id }},\n  ]") + user)
    assert '= 443\n      key         = "443_web"\n      source      =' in after.after["main.tf"]


def test_a_key_goes_beside_the_brace_if_the_last_field_does():
    items = BOTH.replace("443, ", "1,\n    ").replace("[", "[\n    ").replace("}, ", "},\n    ")
    assert fixed(listing(items) + numbering("local.rules")).added[0] == '{ key = "1_web", port = 1,'


def test_a_local_value_that_a_test_reads_keeps_its_shape():
    files = {"main.tf": listing() + numbering("local.rules"), "a.tftest.hcl": "# local.rules"}
    assert is_untouched(fixed(files))


def test_a_variable_of_an_object_type_drops_the_key():
    def handing(type_):
        user = call("user", "for_each = { for i, r in local.rules : i => r }", "rule = each.value")
        module = block('variable "rule"', f"type = {type_}") + resource("a", "input = var.rule")
        return fixed({"main.tf": listing() + user, "team/main.tf": module})

    assert keys(handing(RULE)) == ["443_web", "443_db"]
    assert not handing("any").fixes.files


def test_objects_that_are_written_alike_are_declined():
    assert is_untouched(fixed(listing(f"[{WEB}, {WEB}]") + numbering("local.rules")))


def test_a_field_that_a_reader_asks_for_is_not_taken():
    user = numbering("local.rules", 'input = lookup(each.value, "key", each.value.source)')
    assert (
        "for_each = { for rule in local.rules : rule.name => rule }"
        in fixed(listing() + user).added
    )


def test_lists_that_share_objects_share_their_keys():
    more = f"extra = [{DB}]", "all = concat(local.rules, local.on ? local.extra : [])", "on = true"
    source = listing(f"[{WEB}]", *more) + numbering("local.all")
    result = fixed(source + numbering("concat(local.extra, local.rules)", name="other"))
    assert keys(result) == ["443_web", "443_db", "443_db", "443_web"]


def dynamic(value):
    content = f"content {{\n      description = {value}\n    }}"
    ingress = f'dynamic "ingress" {{\n    for_each = local.rules\n    {content}\n  }}'
    return block('resource "aws_security_group" "all"', ingress)


@pytest.mark.parametrize(
    "reader",
    [
        output("length(local.rules)"),
        output("local.rules != null"),
        output('local.rules[0]["port"]'),
        output("element(local.rules, 1).source"),
        output("local.rules[*].source"),
        output("[for rule in [for x in local.rules : x if x.port > 0] : rule.port]"),
        output('"%{ for rule in local.rules }${rule.port}%{ endfor }"'),
        dynamic("ingress.value.source"),
    ],
)
def test_readers_that_name_their_fields_do_not_notice(reader):
    assert fixed(listing() + numbering("local.rules") + reader).status() == "available"


@pytest.mark.parametrize(
    "reader",
    [
        output("local.rules"),
        output("local.rules[0]"),
        output("local.rules[*]"),
        output("[for rule in local.rules : keys(rule)]"),
        output("[for rule in local.rules : rule]"),
        output("local.rules[0][terraform.workspace]"),
        output("length(concat(local.rules, [terraform_data.db]))"),
        resource("off", "count = 0", "input = jsonencode(local.rules)"),
        resource("whole", "for_each = { for r in local.rules : r.port => r... }", "input = each"),
        block('module "far"', 'source = "example/far/aws"', "rules = local.rules"),
        dynamic("jsonencode(ingress.value)"),
    ],
)
def test_a_reader_of_whole_objects_would_notice(reader):
    assert is_untouched(fixed(listing() + numbering("local.rules") + reader))


def test_a_block_that_stores_the_whole_object_would_notice():
    assert is_untouched(fixed(listing() + counted("local.rules")))


def test_a_key_must_not_change_the_type_of_other_fields():
    """Objects with different fields share a list as maps, and a string makes those of strings."""
    items = "[{ a = 1, n = length(terraform_data.web.id) }, { n = length(terraform_data.db.id) }]"
    user = numbering("var.rules", "input = try(each.value.a, 0)")
    files = passing(items, "type = list(any)", user=user)
    assert is_untouched(fixed(files))


def call(name, *lines):
    return block(f'module "{name}"', 'source = "./team"', *lines)


def passing(items, *lines, user=None, more=""):
    return {
        "main.tf": SOURCES + call("one", f"rules = {items}") + more,
        "team/main.tf": block('variable "rules"', *lines) + (user or numbering("var.rules")),
    }


def test_a_variable_takes_the_key_with_its_default_and_every_caller():
    files = passing(
        f"[{WEB}]",
        f"type = list({RULE})",
        'default = [{ port = 22, source = "a" }]',
        more=call("two", f"rules = {BOTH}") + call("three"),
    )
    result = fixed(files)
    assert "type = list(object({ key = string, port = number, source = string }))" in result.added
    assert keys(result) == ["443_web", "443_web", "443_db", "22"]
    assert "Changes the type of var.rules" in result.note()


def test_objects_are_followed_through_modules_that_hand_them_on():
    variable = block('variable "rules"', f"type = list({RULE})")
    files = passing(BOTH, f"type = list({RULE})", user=call("inner", "rules = var.rules"))
    result = fixed(files | {"team/team/main.tf": variable + numbering("var.rules")})
    assert [text.count("key = string") for text in result.after.values()] == [0, 1, 1]
    assert {path for path, _, _ in result.moves} == {"main.tf"}


@pytest.mark.parametrize(
    "files",
    [
        passing(
            "local.rules",
            f"type = set({RULE})",
            user=output("length(var.rules)"),
            more=block("locals", f"rules = {BOTH}") + numbering("local.rules"),
        ),
        passing(BOTH, "type = list(map(any))"),
        passing(BOTH, "sensitive = true"),
        passing(BOTH, more=call("two", 'rules = jsondecode("[]")')),
        passing(BOTH)
        | {"examples/a/main.tf": block('module "a"', 'source = "../../team"', "rules = []")},
        passing(BOTH) | {"override.tf": block('module "one"', f"rules = {BOTH}")},
        {
            "main.tf": listing(f"concat({BOTH}, var.more)")
            + block('variable "more"', "default = []")
            + numbering("local.rules")
        },
    ],
)
def test_nothing_changes_unless_all_that_gives_objects_can(files):
    assert is_untouched(fixed(files, Flag.ASSUME_DEFAULTS))
