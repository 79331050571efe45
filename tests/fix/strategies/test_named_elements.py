"""A list of references is keyed by the names in them."""

import pytest

from pipeline.fix.outcomes import Flag
from tests.support.fixes import block, counted, fixed, output, resource

SOURCES = resource("a", 'input = "x"') + resource("b", "input = 5")
IN_ORDER = "[terraform_data.a.id, terraform_data.b.id]"


def listing(items, *more):
    return SOURCES + block("locals", f"ids = {items}", *more)


def keys(result):
    return [target.partition("[")[2][1:-2] for _, _, target in result.moves]


def test_the_list_becomes_a_map_and_other_readers_take_its_values():
    result = fixed(listing(IN_ORDER) + counted("local.ids") + output("local.ids[1]"))
    assert result.added == [
        "ids = { a = terraform_data.a.id, b = terraform_data.b.id }",
        "for_each = local.ids",
        "input = each.value",
        "value = values(local.ids)[1]",
    ]
    assert keys(result) == ["a", "b"]


def test_a_list_over_several_lines_keeps_its_comments():
    items = "[\n    terraform_data.a.id, # first\n    terraform_data.b.id,\n  ]"
    after = fixed(listing(items) + counted("local.ids")).after["main.tf"]
    assert "{\n    a = terraform_data.a.id # first\n    b = terraform_data.b.id\n  }" in after


def test_names_that_a_map_would_reorder_stay_in_a_list():
    readers = output("local.ids") + output("local.ids[0]", "p") + output("local.ids[*]", "q")
    items = "[terraform_data.b.id, terraform_data.a.id]"
    result = fixed(listing(items) + counted("local.ids") + readers)
    assert result.added == [
        'ids = [{ name = "b", value = terraform_data.b.id },'
        ' { name = "a", value = terraform_data.a.id }]',
        "for_each = { for id in local.ids : id.name => id }",
        "input = each.value.value",
        "value = local.ids[*].value",
        "value = local.ids[0].value",
        "value = (local.ids[*].value)[*]",
    ]
    assert keys(result) == ["b", "a"]


def test_attributes_tell_references_to_one_block_apart():
    items = "[terraform_data.a.id, terraform_data.a.output]"
    assert keys(fixed(listing(items) + counted("local.ids"))) == ["a_id", "a_output"]


def test_a_gate_does_not_force_values_of_unknown_types_into_one():
    gated = resource(
        "user", "count = local.on ? length(local.ids) : 0", "input = local.ids[count.index]"
    )
    result = fixed(
        listing("[terraform_data.a.output, terraform_data.b.output]", "on = true") + gated
    )
    assert "for_each = { for key, value in local.ids : key => value if local.on }" in result.added


@pytest.mark.parametrize(
    "items",
    [
        "[terraform_data.a.id, terraform_data.a.id]",
        '[terraform_data.a.id, "fixed"]',
        "[terraform_data.pool[0].id, terraform_data.pool[1].id]",
    ],
)
def test_references_without_distinct_names_are_declined(items):
    result = fixed(listing(items) + resource("pool", "count = 2") + counted("local.ids"))
    assert (result.status(), result.fixes.files) == ("declined", {})


def test_a_list_is_left_alone_if_its_names_lead_to_no_fix():
    numbered = resource(
        "user",
        "for_each = { for i, x in local.ids : i => x }",
        "input = [each.value, slice([1, 2], 0, each.key)]",
    )
    result = fixed(
        listing(IN_ORDER, f"more = {IN_ORDER}") + numbered + counted("local.more", "key")
    )
    assert (result.status(), result.status("terraform_data.key")) == ("declined", "available")
    assert not [line for line in result.added if "local.ids" in line or line.startswith("ids")]


def test_a_published_modules_list_of_ids_becomes_a_map_only_as_a_breaking_change():
    variable = block('variable "topic_arns"', "type = list(string)", "default = []")
    call = block('module "m"', 'source = "../.."', "topic_arns = [terraform_data.alerts.id]")
    files = {
        "main.tf": variable + counted("var.topic_arns"),
        "examples/one/main.tf": resource("alerts") + call,
    }
    assert (fixed(files).status(), fixed(files).fixes.files) == ("needs flag", {})
    assert fixed(files, Flag.BREAKING).added == [
        "type = map(string)",
        "default = {}",
        "for_each = var.topic_arns",
        "input = each.value",
        "topic_arns = { alerts = terraform_data.alerts.id }",
    ]


def test_names_serve_every_environment():
    source = listing(IN_ORDER) + counted("local.ids") + block('variable "stage"')
    files = {"main.tf": source, "dev.tfvars": 'stage = "dev"', "prod.tfvars": 'stage = "prod"'}
    assert keys(fixed(files)) == ["a", "b"]


def test_a_for_that_numbers_the_list_takes_the_names():
    rows = "{ for i, x in local.ids : i => [x, [for x in [x] : upper(x)]] }"
    result = fixed(listing(IN_ORDER) + resource("user", f"for_each = {rows}", "input = each.value"))
    assert result.added[1] == (
        "for_each = { for x in local.ids : x.name => [x.value, [for x in [x.value] : upper(x)]] }"
    )
    assert keys(result) == ["a", "b"]


REVERSED = "[terraform_data.b.id, terraform_data.a.id]"
STRINGS = "type = list(string)"


def call(name, *lines, source="./team"):
    return block(f'module "{name}"', f'source = "{source}"', *lines)


def team(*lines):
    return block('variable "ids"', *lines) + counted("var.ids") + output("var.ids")


def passing(*more, module=None):
    root = SOURCES + call("one", f"ids = {IN_ORDER}") + "".join(more)
    return {"main.tf": root, "team/main.tf": module or team(STRINGS)}


def test_a_variable_changes_together_with_its_default_its_readers_and_every_caller():
    more = call("two", "ids = [terraform_data.b.id]"), call("three")
    result = fixed(passing(*more, module=team(STRINGS, "default = []")))
    assert result.added == [
        "ids = { a = terraform_data.a.id, b = terraform_data.b.id }",
        "ids = { b = terraform_data.b.id }",
        "type = map(string)",
        "default = {}",
        "for_each = var.ids",
        "input = each.value",
        "value = values(var.ids)",
    ]
    assert [(path, target) for path, _, target in result.moves] == [
        ("main.tf", 'module.one.terraform_data.user["a"]'),
        ("main.tf", 'module.one.terraform_data.user["b"]'),
        ("main.tf", 'module.two.terraform_data.user["b"]'),
    ]
    assert "Changes the type of var.ids" in result.note()


def test_one_caller_with_another_order_keeps_the_variable_a_list():
    result = fixed(passing(call("two", f"ids = {REVERSED}")))
    assert "type = list(object({ name = string, value = string }))" in result.added
    assert "value = var.ids[*].value" in result.added
    assert keys(result) == ["a", "b", "b", "a"]


def test_a_callers_local_value_takes_the_names_and_keeps_its_other_readers():
    more = block("locals", f"ids = {IN_ORDER}"), call("two", "ids = local.ids"), output("local.ids")
    after = fixed(passing(*more)).after["main.tf"]
    assert "ids = local.ids\n" in after
    assert "value = values(local.ids)\n" in after


@pytest.mark.parametrize(
    "files",
    [
        passing(call("two", f"ids = concat({IN_ORDER})")),
        passing(call("two", 'ids = ["fixed"]')),
        passing(module=team(STRINGS, "default = null")),
        passing(module=team(STRINGS, 'default = ["fixed"]')),
        passing(module=team(STRINGS, "sensitive = true")),
        passing(call("two", f"ids = {REVERSED}"), module=team("type = list(any)")),
        passing(module=team(STRINGS) + block("terraform", 'backend "local" {}')),
        passing() | {"examples/a/main.tf": call("a", "ids = []", source="../../team")},
        passing() | {"team/tests/a.tftest.hcl": block("variables", 'ids = ["x"]')},
        passing() | {"team/prod.tfvars": 'ids = ["x"]'},
        passing() | {"override.tf": block('module "one"', f"ids = {REVERSED}")},
    ],
)
def test_a_variable_keeps_its_type_unless_all_that_sets_it_can_change(files):
    result = fixed(files)
    assert (result.status(), result.fixes.files) == ("declined", {})


def test_a_caller_by_a_remote_source_makes_the_change_a_breaking_one():
    result = fixed(passing(call("two", source="git::https://example.com/infra.git//team?ref=v1")))
    assert (result.status(), result.fixes.files) == ("needs flag", {})


def test_a_library_among_the_callers_makes_the_change_a_breaking_one():
    result = fixed(passing() | {"modules/lib/main.tf": call("a", "ids = []", source="../../team")})
    assert (result.status(), result.fixes.files) == ("needs flag", {})


@pytest.mark.parametrize(("old", "new"), [("list(any)", "map(any)"), ("list", "map")])
def test_a_list_of_any_type_becomes_such_a_map(old, new):
    assert f"type = {new}" in fixed(passing(module=team(f"type = {old}"))).added


def test_an_override_of_settings_is_not_in_the_way():
    settings = block("terraform", 'required_version = ">= 1.8"')
    assert fixed(passing() | {"team/override.tf": settings}).status() == "available"


def test_an_arn_among_references_is_named_by_its_end():
    items = '["arn:aws:iam::aws:policy/Audit", terraform_data.a.id]'
    assert keys(fixed(listing(items) + counted("local.ids"))) == ["Audit", "a"]


def wrapped(*more):
    wrapper = block('variable "members"', STRINGS, 'description = "List of IDs"')
    wrapper += call("inner", "ids = var.members", source="../team") + "".join(more)
    return {
        "main.tf": SOURCES + call("outer", f"members = {IN_ORDER}", source="./wrapper"),
        "wrapper/main.tf": wrapper,
        "team/main.tf": team(STRINGS),
    }


def test_a_variable_that_is_only_handed_on_changes_too():
    result = fixed(wrapped())
    assert "members = { a = terraform_data.a.id, b = terraform_data.b.id }" in result.added
    assert result.added.count("type = map(string)") == 2
    assert 'description = "Map of IDs"' in result.added
    assert keys(result) == ["a", "b"]


def test_a_callers_variable_that_has_other_uses_keeps_its_type():
    assert not fixed(wrapped(output("var.members[0]"))).fixes.files


def test_a_list_that_no_call_fills_yet_becomes_a_map():
    files = {"main.tf": call("one"), "team/main.tf": team(STRINGS, "default = []")}
    assert "for_each = var.ids" in fixed(files).added


@pytest.mark.parametrize(
    "lines",
    [
        ("for_each = { for i, arn in var.arns : i => arn }", "input = each.value"),
        ("count = length(flatten(var.arns))", "input = element(flatten(var.arns), count.index)"),
    ],
)
def test_other_ways_to_number_a_published_list_end_in_the_plain_map(lines):
    files = published()
    files["main.tf"] = block('variable "arns"', STRINGS) + resource("user", *lines)
    assert "for_each = var.arns" in fixed(files, Flag.BREAKING).added


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A list of IDs", "A map of IDs"),
        ("An array with IDs", "A map with IDs"),
        ("IDs on the allow list", "IDs on the allow list"),
    ],
)
def test_a_description_no_longer_speaks_of_a_list(old, new):
    result = fixed(passing(module=team(STRINGS, f'description = "{old}"')))
    assert result.moves and f'description = "{new}"' in result.after["team/main.tf"]


def test_a_module_that_configures_its_provider_may_be_published_all_the_same():
    files = passing(block('provider "aws"'))
    assert fixed(files).status() == "available"
    assert "Needs --breaking" in fixed(files, repo="example/terraform-aws-team").note()


def test_a_list_that_cannot_change_does_not_hold_up_another():
    own = block("locals", f"ids = {IN_ORDER}") + counted("local.ids", "key")
    reader = '{"output": {"p": {"value": "${var.ids}"}}}'
    result = fixed(passing(own) | {"team/more.tf.json": reader})
    assert (result.status(), result.status("terraform_data.key")) == ("declined", "available")


def test_a_local_value_that_a_test_reads_keeps_its_shape():
    files = {"main.tf": listing(IN_ORDER) + counted("local.ids"), "a.tftest.hcl": "# local.ids"}
    assert not fixed(files).fixes.files


def test_all_blocks_over_a_published_list_change_whichever_is_selected():
    variable = block('variable "arns"', "type = list(string)", 'description = "ARNs."')
    value = 'input = ["id-${count.index}", var.arns[count.index]]'
    files = {
        "main.tf": variable
        + counted("var.arns")
        + resource("key", "count = length(var.arns)", value),
        "examples/one/main.tf": SOURCES + call("m", f"arns = {IN_ORDER}", source="../.."),
    }
    alone, together = (fixed(files, Flag.BREAKING, only=o) for o in ("terraform_data.user", None))
    assert alone.after == together.after
    assert "count" not in alone.after["main.tf"]


def test_a_published_list_stays_a_list_if_one_of_its_blocks_must_keep_its_count():
    files = published()
    cut = "input = slice(var.arns, 0, count.index)"
    files["main.tf"] += resource("key", "count = length(var.arns)", cut)
    result = fixed(files, Flag.BREAKING)
    assert (result.status(), result.fixes.files) == ("declined", {})


def published(*tests):
    variable = block('variable "arns"', "type = list(string)", 'description = "ARNs."')
    return {
        "main.tf": variable + counted("var.arns"),
        "examples/one/main.tf": SOURCES + call("m", f"arns = {IN_ORDER}", source="../.."),
        **dict(tests),
    }


SET = 'variables {\n  arns = ["arn:aws:sns:one"]\n}\n'


def test_a_published_modules_test_passes_a_map_too():
    after = fixed(published(("tests/a.tftest.hcl", SET)), Flag.BREAKING).after
    assert 'arns = { one = "arn:aws:sns:one" }' in after["tests/a.tftest.hcl"]


@pytest.mark.parametrize(
    "test",
    [
        ("a.tftest.hcl", "variables {\n  arns = run.setup.all\n}\n"),
        ("a.tftest.hcl", SET + block('run "a"', "assert {", "condition = var.arns[0]", "}")),
        ("a.tftest.hcl", SET + block('run "a"', "module {", 'source = "./setup"', "}")),
        ("modules/other/tests/a.tftest.hcl", SET),
    ],
)
def test_a_test_that_does_more_than_list_the_elements_keeps_the_type(test):
    assert not fixed(published(test), Flag.BREAKING).fixes.files


def test_elements_that_are_used_as_arns_are_not_made_keys():
    attachment = block(
        'resource "aws_iam_role_policy_attachment" "more"',
        "count = length(var.policies)",
        "policy_arn = var.policies[count.index]",
    )
    files = {
        "main.tf": block('variable "policies"', "type = list(string)") + attachment,
        "examples/one/main.tf": call("m", "policies = []", source="../.."),
    }
    assert "for_each = var.policies" in fixed(files, Flag.BREAKING).added


def from_an_output(*more):
    return {
        "main.tf": call("net", source="./net") + call("one", "ids = module.net.o") + "".join(more),
        "net/main.tf": SOURCES + output(IN_ORDER),
        "team/main.tf": team(STRINGS),
    }


def test_another_modules_output_takes_the_names_and_keeps_its_other_readers():
    result = fixed(from_an_output(output("module.net.o[0]", "first")))
    assert "value = { a = terraform_data.a.id, b = terraform_data.b.id }" in result.added
    assert "value = values(module.net.o)[0]" in result.added
    assert keys(result) == ["a", "b"]


@pytest.mark.parametrize(
    "files",
    [
        from_an_output(output("module.net", "all")),
        from_an_output(call("again", source="./net")),
        from_an_output() | {"a.tftest.hcl": "# module.net"},
        from_an_output() | {"net/backend.tf": block("terraform", 'backend "local" {}')},
    ],
)
def test_an_output_keeps_its_type_unless_all_that_reads_it_can_change(files):
    assert not fixed(files).fixes.files


def null_as_empty(*more):
    lines = "count = length(coalesce(var.ids, []))", "input = var.ids[count.index]"
    return block('variable "ids"', STRINGS) + resource("user", *lines) + "".join(more)


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_fallback_for_a_null_list_is_kept_for_the_map(names):
    ids = ", ".join(f"terraform_data.{name}.id" for name in names)
    main = SOURCES + call("one", f"ids = [{ids}]")
    result = fixed({"main.tf": main, "team/main.tf": null_as_empty()})
    assert {"for_each = coalesce(var.ids, {})", "input = each.value"} <= set(result.added)
    assert keys(result) == list(names)


@pytest.mark.parametrize(
    ("names", "read"),
    [("ab", "values(coalesce(var.ids, {}))"), ("ba", "coalesce(var.ids, [])[*].value")],
)
def test_so_is_that_of_another_reader(names, read):
    ids = ", ".join(f"terraform_data.{name}.id" for name in names)
    module = null_as_empty(output("coalesce(var.ids, [])"))
    result = fixed({"main.tf": SOURCES + call("one", f"ids = [{ids}]"), "team/main.tf": module})
    assert f"value = {read}" in result.added


@pytest.mark.parametrize(
    ("obstacle", "said"),
    [
        ({".terraform-version": "1.0.11"}, ".terraform-version pins Terraform 1.0.11"),
        ({"other.tf": output("nonsense(1)")}, "tfaudit does not understand the function nonsense"),
    ],
)
def test_the_note_says_what_stops_the_list_from_becoming_a_map(obstacle, said):
    result = fixed(passing() | obstacle)
    assert result.reason() == "unknown-key"
    assert f"is declined too. {said}" in result.note()
