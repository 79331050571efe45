import json
from pathlib import Path

import pytest

from pipeline.analysis.affected_roots import diff_projects
from pipeline.sources.folder import FolderTree
from pipeline.terraform.evaluation.edits import Edit
from pipeline.terraform.plan.changes import BlockName
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.values.model import Seq
from tests.support.plans import (
    actions,
    baseline,
    block,
    call,
    edited,
    moved,
    prediction,
    resource,
    short,
)
from tests.support.projects import project_of

CASES = sorted((Path(__file__).parents[2] / "cases" / "plan").iterdir())
LACKING = block('variable "lacking"')


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_recorded_plan(case):
    before, after = (FolderTree(case / side, "case") for side in ("before", "after"))
    diff = diff_projects(project_of(before), project_of(after))
    predicted = {c.address: c.action for each in diff.plans for c in each.plan.changes}
    assert predicted == json.loads((case / "expected.json").read_text())["changes"]


@pytest.mark.parametrize(
    ("old", "new", "path", "is_ignored"),
    [
        ("tomap({ b = 1 })", "tomap({ a = 2, b = 1 })", 'input["a"]', True),
        ("tomap({ a = 1 })", "tomap({ a = 2 })", "input.a", False),
        ("{ a = 1, b = 1 }", "{ a = 2, b = 1 }", "input.a", True),
        ("{ b = 1 }", "{ a = 2, b = 1 }", "input.a", False),
        ("{ a = 1, b = 1 }", "{ a = 1, b = 2 }", 'input["a"]', True),
        ("{ a = { c = 1 } }", "{ a = { c = 2 } }", 'input["a"].c', False),
        ("tomap({ a = { c = 1 } })", "tomap({ a = { c = 2 } })", 'input["a"].c', True),
        ("[1, 2]", "[3, 2]", "input[0]", True),
    ],
)
def test_ignored_paths(old, new, path, is_ignored):
    text = resource("x", f"input = @; lifecycle {{; ignore_changes = [{path}]; }}")
    assert actions(*edited(text, old, new)) == ({} if is_ignored else {"x": "update"})


def test_an_ignored_argument_keeps_its_old_value_for_readers():
    text = resource("a", "input = @; lifecycle {; ignore_changes = all; }")
    assert actions(*edited(text + resource("b", "input = terraform_data.a.input"), "1", "2")) == {}


def test_what_is_still_known_of_a_replaced_id():
    readers = {"text": '@ != ""', "nothing": "@ != null", "size": "length([@])", "tried": "can(@)"}
    text = resource("a", "triggers_replace = @") + "".join(
        resource(name, f"input = {expr.replace('@', 'terraform_data.a.id')}")
        for name, expr in readers.items()
    )
    assert actions(*edited(text, "1", "2")) == {"a": "replace", "text": "update", "tried": "update"}


def test_becoming_sensitive_is_an_update_that_goes_no_further():
    text = resource("a", "input = @") + resource("b", "input = terraform_data.a.output")
    assert actions(*edited(text, '"x"', 'sensitive("x")')) == {"a": "update"}


def test_creating_or_destroying_triggers_no_replacement():
    text = resource("a", "count = @")
    text += resource("b", "lifecycle {; replace_triggered_by = [terraform_data.a]; }")
    assert actions(*edited(text, "1", "2")) == {"a[1]": "create"}
    assert actions(*edited(text, "2", "1")) == {"a[1]": "delete"}


def test_a_chain_of_moves_stops_at_an_occupied_address():
    moves = moved("terraform_data.a", "terraform_data.b") + moved(
        "terraform_data.b", "terraform_data.c"
    )
    assert actions(resource("a"), resource("c") + moves) == {}
    assert actions(resource("a") + resource("b"), resource("c") + moves) == {"a": "delete"}


def test_moves_in_the_caller_and_the_module_combine():
    before = {"main.tf": call("a"), "m/m.tf": resource("i")}
    root = call("b") + moved("module.a", "module.b")
    renamed = resource("j") + moved("terraform_data.i", "terraform_data.j")
    assert actions(before, {"main.tf": root, "m/m.tf": renamed}) == {}
    counted = {"main.tf": root, "m/m.tf": resource("i", "count = 1")}
    assert actions(before, counted) == {"module.b.i": "delete", "module.b.i[0]": "create"}


def test_a_data_source_waits_for_a_changing_resource():
    text = resource("a", "count = @") + block('data "x_y" "d"', "depends_on = [terraform_data.a]")
    text += resource("b", "input = data.x_y.d.value")
    assert actions(*edited(text, "2", "1")) == {"a[1]": "delete", "b": "update"}


@pytest.mark.parametrize(
    ("old", "new", "action"),
    [
        ('"${var.lacking}-a"', 'format("%s-a", var.lacking)', None),
        ("[for x in var.lacking : x.a]", "[for y in var.lacking : y.a]", None),
        ('"${var.lacking}-a"', '"${var.lacking}-b"', "update"),
        ('jsonencode([var.lacking, "a"])', 'jsonencode([var.lacking, "b"])', "update"),
        ("terraform_data.p.id", "terraform_data.q.id", "update"),
        ("var.lacking", '"a"', "unknown"),
        ("try(var.lacking.a, 1)", "try(var.lacking.a, 2)", "unknown"),
        ("var.lacking ? 1 : 2", "var.lacking ? 1 : 3", "unknown"),
        ("[for x in var.lacking : x.a]", "[for x in var.lacking : x.b]", "unknown"),
    ],
)
def test_values_we_lack(old, new, action):
    text = LACKING + resource("p") + resource("q") + resource("x", "input = @")
    assert actions(*edited(text, old, new)).get("x") == action


def test_unknown_keys_matter_only_where_something_changes():
    text = LACKING + resource("a", "count = var.lacking; input = @")
    text += resource("b", "count = var.lacking; input = terraform_data.a[count.index].id")
    assert actions(*edited(text, "1", "1")) == {}
    assert actions(*edited(text, "1", "2")) == {"a[*]": "unknown"}
    grown = edited(LACKING + resource("a", "count = var.lacking + @"), "1", "2")
    assert actions(*grown) == {"a[*]": "unknown"}


def test_a_move_out_of_unknown_keys_is_no_confident_create():
    after = resource("a", 'for_each = toset(["k"])') + moved(
        "terraform_data.a[0]", 'terraform_data.a["k"]'
    )
    found = actions(LACKING + resource("a", "count = var.lacking"), after)
    assert set(found.values()) == {"unknown"}


def test_a_module_that_cannot_be_followed():
    text = call("far", "size = @", "a/b/c") + resource("x", "input = module.far.id")
    assert actions(*edited(text, "1", "1")) == {}
    assert actions(*edited(text, "1", "2")) == {"module.far": "unknown", "x": "unknown"}
    renamed = text.replace("far", "near") + moved("module.far", "module.near")
    assert actions(text.replace("@", "1"), renamed.replace("@", "1")) == {}


def test_a_module_that_cannot_be_followed_may_feed_itself():
    text = call("far", "role = terraform_data.role.id; size = @", "a/b/c")
    text += resource("role", "triggers_replace = module.far.name") + resource("other", "input = 1")
    assert actions(*edited(text, "1", "1")) == {}
    sides = edited(text, "1", "2")
    assert actions(*sides) == {"role": "unknown", "module.far": "unknown"}
    assert prediction(*sides).plan().errors == ()


def test_an_unread_file_is_no_deletion():
    before = {"main.tf": resource("a"), "b.tf": resource("b")}
    (change,) = prediction(before, before | {"b.tf": "resource {{"}).plan().changes
    assert (change.action, change.reason) == ("unknown", "b.tf could not be read")


def test_an_import_is_no_creation():
    after = resource("a", "", "aws_vpc") + block("import", 'to = aws_vpc.a; id = "1"')
    assert actions(LACKING, after) == {"aws_vpc.a": "unknown"}
    assert actions(after, after) == {}


@pytest.mark.parametrize(
    ("type", "body", "old", "new", "action"),
    [
        ("aws_iam_user", 'name = "a"; path = @', "null", '"/"', None),
        ("aws_iam_user", 'name = "a"; tags = { n = @ }', "1", '"1"', None),
        ("aws_iam_user", 'name = "a"; tags = @', "null", "{}", None),
        ("aws_subnet", "availability_zone = @", '"a"', "null", None),
        ("aws_subnet", "availability_zone = @", "null", '"a"', "unknown"),
        ("aws_subnet", "availability_zone = @", '"a"', '"b"', "replace"),
        ("aws_instance", "vpc_security_group_ids = @", '["a", "b"]', '["b", "a"]', None),
        ("aws_iam_policy", "policy = jsonencode({ Action = @ })", '["a"]', '"a"', "unknown"),
        ("nobody_knows", "name = @", '"a"', '"b"', "unknown"),
        ("nobody_knows", "size = @", "1", '"1"', None),
    ],
)
def test_provider_facts(type, body, old, new, action):
    assert actions(*edited(resource("x", body, type), old, new)).get(f"{type}.x") == action


def test_the_order_of_a_list_block_matters():
    content = block("content", "path_pattern = it.value")
    dynamic = block('dynamic "ordered_cache_behavior"', f"for_each = @; iterator = it; {content}")
    text = resource("x", dynamic, "aws_cloudfront_distribution")
    (change,) = prediction(*edited(text, '["a", "b"]', '["b", "a"]')).plan().changes
    assert change.expected == "update"
    assert change.differences[0].spelling == "ordered_cache_behavior[0].path_pattern"


def test_a_providers_configuration_reaches_its_resources():
    user = resource("x", 'name = "a"', "aws_iam_user")
    for body, action in (
        ("region = @", "unknown"),
        ("default_tags {; tags = { a = @ }; }", "update"),
    ):
        files = {
            "main.tf": block('provider "aws"', body) + call("m") + resource("y"),
            "m/m.tf": user,
        }
        assert actions(*edited(files, '"1"', '"2"')) == {"module.m.aws_iam_user.x": action}


def test_plans_that_terraform_would_refuse():
    guarded = resource("a", "triggers_replace = @; lifecycle {; prevent_destroy = true; }")
    assert "prevent_destroy" in prediction(*edited(guarded, "1", "2")).plan().errors[0]
    still = resource("a") + resource("b") + moved("terraform_data.a", "terraform_data.b")
    assert "still declared" in prediction(resource("a"), still).plan().errors[0]
    past_end = edited(resource("a", "input = [1][@]"), "0", "1")
    assert "past the end" in prediction(*past_end).plan().errors[0]


def with_edits(state, edits):
    old = state.configuration
    return Prediction(state, old.loader, old.environment, old.catalogue, edits)


def test_edits_and_chosen_blocks_reuse_one_baseline():
    text = block("locals", 'names = ["a", "b"]; unused = []')
    for name in "xy":
        text += resource(name, "count = length(local.names); input = local.names[count.index]")
    before = baseline(text)
    used, unused = (
        d.body.arguments["value"].expr for d in before.configuration.root.module.locals.values()
    )
    for keep, expected in ((0, {"x[1]": "delete"}), (1, {"x[0]": "update", "x[1]": "delete"})):
        edits = [Edit(n, lambda old, at=keep: Seq((old.items[at],))) for n in (used, unused)]
        after = with_edits(before, edits)
        plan = after.plan([BlockName(".", "terraform_data.x")])
        assert {short(change): change.action for change in plan.changes} == expected


def test_an_input_takes_an_edit_of_the_whole_and_one_of_a_part():
    text = block('variable "v"') + block('output "v"', "value = var.v")
    before = baseline({"main.tf": text, "terraform.tfvars": 'v = ["a", "b"]'})
    whole = before.configuration.environment.variables["v"].argument.expr
    edits = [Edit(whole, lambda old: Seq(old.items[1:])), Edit(whole.items[1], str.upper)]
    assert with_edits(before, edits).outputs()[0].after == Seq(("B",))


def test_outputs_keep_their_value_across_a_move():
    before = resource("a", "count = 1") + block('output "ids"', "value = terraform_data.a[*].id")
    after = resource("a", 'for_each = toset(["k"])')
    after += block('output "ids"', "value = [for a in terraform_data.a : a.id]")
    move = moved("terraform_data.a[0]", 'terraform_data.a["k"]')
    assert [output.is_same for output in prediction(before, after + move).outputs()] == [True]
    assert [output.is_same for output in prediction(before, after).outputs()] == [False]
