"""Where OpenTofu differs, and what either tool has that is newer than most of the language."""

import pytest

from tests.support.plans import actions, block, call, edited, evaluation, prediction, resource

TOFU, TERRAFORM = {".opentofu-version": "1.11.5"}, {".terraform-version": "1.15.5"}
KEPT = "lifecycle {; destroy = false; }"
LACKING = block('variable "lacking"')


def enabled(condition):
    return f"lifecycle {{ enabled = {condition} }}"


def value(expr, files=None, text=""):
    root = evaluation({"main.tf": text + block("locals", f"v = {expr}")} | (files or {})).root
    return root.local("v")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "count = 1"),
        ("count = 1", ""),
        ("count = 1", enabled("true")),
        (enabled("true"), "count = 1"),
    ],
)
def test_a_call_moves_to_and_from_its_first_index(old, new):
    files = {
        "main.tf": call("m", "@"),
        "m/main.tf": call("m", "@"),
        "m/m/main.tf": resource("x", "@"),
    }
    assert actions(*edited(files | TOFU, old, new)) == {}


def test_a_disabled_block_reads_as_null():
    text = resource("a", enabled("@")) + resource("b", "count = terraform_data.a == null ? 1 : 0")
    assert actions(*edited(text, "true", "false")) == {"a": "delete", "b[0]": "create"}


@pytest.mark.parametrize(
    ("child", "is_null"), [("", True), (block('output "o"', "value = 1"), False)]
)
def test_an_enabled_call_without_outputs_reads_as_null_too(child, is_null):
    assert value("module.m == null", {"m/main.tf": child}, call("m", enabled("true"))) is is_null


def test_a_block_that_may_be_disabled_may_be_null():
    text = LACKING + resource("a", enabled("var.lacking")) + resource("b", "input = @")
    assert actions(*edited(text, "true", "terraform_data.a != null")) == {"b": "unknown"}


@pytest.mark.parametrize(
    ("pin", "action"), [(TOFU, "forget"), (TERRAFORM, "delete"), ({}, "unknown")]
)
@pytest.mark.parametrize(
    ("old", "new"),
    [(resource("a"), block("removed", "from = terraform_data.a")), (resource("a", KEPT), "")],
)
def test_only_opentofu_forgets_without_being_told(old, new, pin, action):
    assert actions({"main.tf": old} | pin, {"main.tf": new} | pin) == {"a": action}


def test_destroy_false_forgets_on_removal_and_on_replacement():
    text = resource("a", f"count = length(@); triggers_replace = @[count.index]; {KEPT}")
    changes = prediction(*edited(text, '["x", "y"]', '["y"]')).plan().changes
    assert [(c.steps[0].key, c.action) for c in changes] == [
        (0, "create"),
        (0, "forget"),
        (1, "forget"),
    ]


def test_a_provider_with_for_each_reaches_only_its_own_resources():
    text = block('provider "aws"', 'alias = "by"; for_each = @; region = each.value')
    text += resource("a", 'for_each = toset(["p", "q"]); provider = aws.by[each.key]', "aws_vpc")
    sides = edited(text, '{ p = "one", q = "two" }', '{ p = "one", q = "three", r = "four" }')
    assert actions(*sides) == {'aws_vpc.a["q"]': "unknown"}


@pytest.mark.parametrize(
    ("expr", "result"),
    [
        ('urldecode("a+b%20%C3%A9")', "a b é"),
        ('can(urldecode("%zz"))', False),
        ('cidrcontains("10.0.0.0/8", "10.1.0.0/16")', True),
        ('cidrcontains("10.0.0.0/8", "11.0.0.1")', False),
        ('can(cidrcontains("10.0.0.0/8", "::1"))', False),
        ('base64gunzip("H4sIAAAAAAAAA8vIBACsKpPYAgAAAA==")', "hi"),
        ('can(base64gunzip("aGk="))', False),
    ],
)
def test_its_own_functions(expr, result):
    assert value(expr, TOFU) == result


@pytest.mark.parametrize("expr", ["novel(1)", "novel(1, string)", 'urldecode("a")'])
def test_try_does_not_swallow_a_function_that_may_exist(expr):
    text = resource("a", "input = @")
    assert actions(*edited(text, '"x"', f'try({expr}, "x")')) == {"a": "unknown"}


def test_ephemeralasnull_nulls_only_what_is_ephemeral():
    text = block('variable "e"', 'default = "a"; ephemeral = true')
    expr = "{ b = 1, c = [var.e], d = upper(var.e), e = merge({ x = var.e }, { y = 1 }) }"
    found = value(f"jsonencode(ephemeralasnull({expr}))", text=text)
    assert found == '{"b":1,"c":[null],"d":null,"e":{"x":null,"y":1}}'


@pytest.mark.parametrize(
    ("text", "address"),
    [
        (resource("a", "lifecycle {; novel = @; }"), "a[*]"),
        (resource("a", "input = @; lifecycle {; novel {; }; }"), "a[*]"),
        (block("locals", "n = @") + block('novel "a"', "x = local.n"), "novel.a"),
        (call("m", "novel = @"), "module.m"),
    ],
)
def test_an_edit_to_what_is_not_understood_is_unknown(text, address):
    files = {"main.tf": text, "m/main.tf": resource("x")}
    assert actions(*edited(files, "1", "2")) == {address: "unknown"}
    assert actions(*edited(files, "1", "1")) == {}


@pytest.mark.parametrize(
    "expr",
    [
        "slice(var.lacking, 1, 3)",
        "cidrsubnets(var.lacking, 4, 4)",
        "formatlist(var.lacking, [1, 2])",
    ],
)
def test_a_length_that_does_not_depend_on_what_is_lacking(expr):
    assert value(f"length({expr})", text=LACKING) == 2
    assert value(f"try(length({expr}), 0)", text=LACKING) not in (0, 2)
