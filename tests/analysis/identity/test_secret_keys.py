"""What a report hides because it may be secret, no fix writes into an address."""

import pytest

from tests.support.fixes import block, counted, fixed, resource
from tests.support.impacts import impacts

PLAIN = block("locals", 'all = ["hidden", "b"]')
EACH = ("count = length(local.all)",)
PARAMETER = 'resource "aws_ssm_parameter" "user"'
HIDDEN = {
    "the list's name": block("locals", 'passwords = ["hidden", "b"]') + counted("local.passwords"),
    "a name that may be harmless": block("locals", 'secret_ids = ["hidden", "b"]')
    + counted("local.secret_ids"),
    "a name on the way": block("locals", 'a = ["hidden", "b"]', "psks = local.a")
    + counted("local.psks"),
    "the argument": PLAIN + block('resource "x_y" "user"', *EACH, "token = local.all[count.index]"),
    "the provider": PLAIN + block(PARAMETER, *EACH, "value = local.all[count.index]"),
    "the look": block("locals", 'all = ["ghp_hidden", "b"]') + counted("local.all"),
    "a secret called name": block(
        "locals", 'passwords = ["hidden", "b"]', "all = [for p in local.passwords : { name = p }]"
    )
    + resource("user", *EACH, "input = local.all[count.index].name"),
    "a field that feeds a secret": block("locals", 'all = [{ v = "hidden" }, { v = "b" }]')
    + block(PARAMETER, *EACH, "value = local.all[count.index].v"),
    "a module's variable": {
        "main.tf": PLAIN
        + block('module "user"', 'source = "./m"', *EACH, "x = local.all[count.index]"),
        "m/main.tf": block('variable "x"', "sensitive = true") + resource("a", "input = var.x"),
    },
}


@pytest.mark.parametrize("files", HIDDEN.values(), ids=HIDDEN)
def test_neither_shows_it(files):
    (row,), result = impacts(files), fixed(files)
    (outcome,) = result.fixes.outcomes

    assert row["removed_element"] == "element 0"
    assert (outcome.status, result.moves) == ("declined", [])
    assert "may be secret" in outcome.note
    assert "hidden" not in str(row) + outcome.note


@pytest.mark.parametrize(
    ("lines", "is_hidden"),
    [
        (["for_each = toset(local.all)", "password = each.value"], True),
        ([*EACH, "password = element(local.all, count.index)"], True),
        ([*EACH, "password = var.by_user[local.all[count.index]]"], False),
    ],
)
def test_what_another_block_uses_as_a_secret_is_one(lines, is_hidden):
    text = PLAIN + counted("local.all") + block('resource "x_y" "other"', *lines)
    text += block('variable "by_user"')
    (row,) = impacts(text, "terraform_data.user")

    assert row["removed_element"] == ("element 0" if is_hidden else "hidden")
    assert fixed(text).status() == ("declined" if is_hidden else "available")


def test_a_field_called_key_that_feeds_a_password_is_hidden_whatever_else_it_feeds():
    text = block("locals", 'all = [{ key = "hidden" }, { key = "b" }]')
    feeds = (f"{name} = local.all[count.index].key" for name in ("password", "note"))
    text += block('resource "x_y" "user"', *EACH, *feeds)

    assert "hidden" not in str(impacts(text))
    assert fixed(text).moves == []


def test_both_use_the_name_of_an_object_that_holds_a_secret():
    text = block("locals", 'secrets = [{ name = "db", v = "x" }, { name = "mq", v = "y" }]')
    text += counted("local.secrets")

    assert impacts(text)[0]["removed_element"] == "db"
    assert fixed(text).moves[0][2].endswith('["db"]')


def test_a_parallel_list_of_secrets_does_not_taint_the_names():
    text = block("locals", 'all = ["ada", "bo"]', 'passwords = ["hidden", "b"]') + resource(
        "user", *EACH, "input = [local.all[count.index], local.passwords[count.index]]"
    )

    assert fixed(text).moves[0][2].endswith('["ada"]')


def test_a_key_that_the_fix_writes_leaves_out_what_feeds_a_secret():
    objects = [f'{{ n = terraform_data.{x}.id, v = "hidden-{x}", pin = {ord(x)} }}' for x in "ab"]
    text = resource("a") + resource("b") + block("locals", f"all = [{', '.join(objects)}]")
    feeds = {"name": "n", "password": "v", "token": "pin"}
    reads = (f"{argument} = local.all[count.index].{field}" for argument, field in feeds.items())
    text += block('resource "x_y" "user"', *EACH, *reads)

    assert [move[2] for move in fixed(text).moves] == ['x_y.user["a"]', 'x_y.user["b"]']


def test_a_field_read_through_each_value_is_judged_by_what_it_feeds():
    rows = '[for i, x in local.xs : { key = "k${i}", v = x.inner.a }]'
    text = block(
        "locals",
        'xs = [{ inner = { a = "hidden" } }, { inner = { a = "b" } }]',
        f"all = merge({{ for row in {rows} : row.key => {{ v = row.v }} }})",
    )
    result = fixed(text + block(PARAMETER, "for_each = local.all", "value = each.value.v"))

    assert "may be secret" in result.note("aws_ssm_parameter.user")


def test_an_element_that_only_selects_a_secret_is_none():
    text = block("locals", 'all = ["ada", "bo"]', 'by_user = { ada = "x", bo = "y" }')
    feeds = ("name = local.all[count.index]", "password = local.by_user[local.all[count.index]]")

    assert (
        fixed(text + block('resource "x_y" "user"', *EACH, *feeds)).moves[0][2].endswith('"ada"]')
    )
