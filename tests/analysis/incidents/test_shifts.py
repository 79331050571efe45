import json

import pytest

from pipeline.analysis.incidents import scenarios
from tests.support.commits import KEYED_NAMES, NAMES, cells, facts_of, listed, moved, names
from tests.support.git import Link

FROM_VARIABLE = NAMES.replace("local.", "var.")
MODULE = {"lib/main.tf": 'variable "names" {\n  type = list(any)\n}\n' + FROM_VARIABLE}


@pytest.fixture
def shifts(tmp_path):
    """`<>` in the files stands for `before`, and then for `after`."""

    def run(files, before='["a", "b", "c"]', after='["b", "c"]', columns=("address", "instances")):
        old, new = (
            {k: v.replace("<>", value) if isinstance(v, str) else v for k, v in files.items()}
            for value in (before, after)
        )
        return cells(facts_of(tmp_path, old, new), "shift_facts", *columns)

    return run


def with_names(*blocks):
    return {"main.tf": "locals {\n  names = <>\n}\n" + "".join(blocks)}


@pytest.mark.parametrize(
    ("after", "count"),
    [("abde", 2), ("zabcde", 5), ("bacde", 2), ("abcdef", 0), ("abcd", 0), ("abXde", 0), ("", 0)],
)
def test_only_surviving_elements_that_move_count(tmp_path, after, count):
    files = {"main.tf": NAMES, "names.tf": names("abcde")}
    facts = facts_of(tmp_path, files, {"names.tf": names(after)})
    assert cells(facts, "shift_facts", "path", "collection", "instances") == (
        [("main.tf", "local.names", count)] if count else []
    )
    assert cells(facts, "collection_edits", "module_dir", "address") == [(".", "terraform_data.a")]


PLACES = {
    "default": {"main.tf": 'variable "names" {\n  default = <>\n}\n' + FROM_VARIABLE},
    "tfvars": {"main.tf": MODULE["lib/main.tf"], "terraform.tfvars": "names = <>\n"},
    "distant tfvars": {**MODULE, "variables/prod/lib.tfvars": "names = <>\n"},
    "data file": {
        "main.tf": 'locals {\n  names = jsondecode(file("n.json"))\n}\n' + NAMES,
        "n.json": "<>",
    },
    "distant data file": {
        "app/main.tf": 'locals {\n  names = yamldecode(file("../data/${"n"}.yaml"))\n}\n' + NAMES,
        "data/n.yaml": "<>",
    },
    "call": {**MODULE, "main.tf": 'module "m" {\n  source = "./lib"\n  names = <>\n}\n'},
    "output": {
        "lib/main.tf": 'output "names" {\n  value = <>\n}\n',
        "main.tf": 'module "m" {\n  source = "./lib"\n}\n' + NAMES.replace("local.", "module.m."),
    },
    "terragrunt": {
        **MODULE,
        "live/terragrunt.hcl": 'terraform {\n  source = "../lib"\n}\ninputs = {\n  names = <>\n}\n',
    },
    "symlink": {
        "shared/names.txt": "locals {\n  names = <>\n}\n",
        "app/names.tf": Link("../shared/names.txt"),
        "app/main.tf": NAMES,
    },
    "json": {"main.tf": NAMES, "names.tf.json": '{"locals": {"names": <>}}'},
    "0.11": {
        "lib/main.tf": 'variable "names" {\n  type = "list"\n}\n'
        'resource "terraform_data" "a" {\n  count = "${length(var.names)}",\n'
        '  "input" = "${element(var.names, count.index)}"\n}\n',
        "main.tf": 'locals {\n  names = <>\n}\nmodule "m" {\n  source = "./lib"\n'
        '  names = ["${local.names}"]\n}\n',
    },
}


@pytest.mark.parametrize("place", PLACES)
def test_the_list_may_be_anywhere(shifts, place):
    assert shifts(PLACES[place]) == [("terraform_data.a", 2)]


def test_only_the_edited_environment_is_named(shifts):
    files = {
        "main.tf": MODULE["lib/main.tf"],
        "env/prod.tfvars": "names = <>\n",
        "env/dev.tfvars": 'names = ["a", "b"]\n',
    }
    columns = ("environment", "old_position", "new_position")
    assert shifts(files, columns=columns) == [("prod", "[1]", "[0]")]


def test_a_default_that_every_caller_overrides_shifts_nothing(shifts):
    call = 'module "m" {\n  source = "./lib"\n  names = ["x"]\n}\n'
    assert shifts({"lib/main.tf": PLACES["default"]["main.tf"], "main.tf": call}) == []


def test_an_example_does_not_hide_a_library_default(shifts):
    call = 'module "m" {\n  source = "../.."\n  names = ["x"]\n}\n'
    assert shifts({**PLACES["default"], "examples/a/main.tf": call}) == [("terraform_data.a", 2)]


def test_a_module_that_defaults_never_call_stands_on_its_own(shifts):
    call = (
        'variable "x" {\n  default = {}\n}\nmodule "m" {\nsource = "./lib"\nfor_each = var.x\n}\n'
    )
    files = {"lib/main.tf": with_names(NAMES)["main.tf"], "main.tf": call}
    assert shifts(files) == [("terraform_data.a", None)]


def test_positional_keys_may_come_from_the_caller(shifts):
    call = 'module "m" {\nsource = "./lib"\nnames = { for i, n in <> : i => n }\n}\n'
    block = KEYED_NAMES.replace("toset(local.names)", "var.names")
    files = {"lib/main.tf": 'variable "names" {}\n' + block, "main.tf": call}
    assert shifts(files) == [("terraform_data.a", 2)]


def test_a_look_up_by_name_is_no_position(shifts):
    block = NAMES.replace("local.names[count.index]", "local.sizes[local.names[count.index]]")
    files = {"main.tf": names("ab") + "locals {\n  sizes = <>\n}\n" + block}
    assert shifts(files, '{ a = "s", b = "m" }', '{ a = "m", b = "s" }') == []


def test_values_we_lack_are_recognised_by_their_source(shifts):
    files = with_names(NAMES, 'variable "x" {}\nresource "terraform_data" "b" {}\n')
    before, after = "[var.x, terraform_data.b.id]", '["new", var.x, terraform_data.b.id]'
    assert shifts(files, before, after) == [("terraform_data.a", 2)]


@pytest.mark.parametrize(
    ("count", "default", "expected"),
    [
        ("var.on ? length(local.names) : 0", "default = true", [(2,)]),
        ("var.on ? length(local.names) : 0", "default = false", [(None,)]),
        ("var.on ? length(local.names) : 0", "", [(None,)]),
        ("var.on * length(local.names)", "", [(None,)]),
        ('endswith(sha1(terraform.workspace), "xx") ? length(local.names) : 0', "", [(None,)]),
        ("false ? length(local.names) : 0", "", []),
    ],
)
def test_a_doubtful_gate_hides_nothing(shifts, count, default, expected):
    block = NAMES.replace("length(local.names)", count)
    files = with_names(block, f'variable "on" {{ {default} }}\n')
    assert shifts(files, columns=["instances"]) == expected


@pytest.mark.parametrize(
    "wrapped", ["concat(<>, var.more)", "var.on ? <> : []", "[for n in <> : n if var.on]"]
)
def test_a_gate_inside_the_collection_hides_nothing(shifts, wrapped):
    variables = 'variable "more" {}\nvariable "on" {\n  default = false\n}\n'
    files = {"main.tf": f"locals {{\n  names = {wrapped}\n}}\n{NAMES}{variables}"}
    assert shifts(files) == [("terraform_data.a", None)]


def test_a_new_option_that_is_off_shifts_nothing(tmp_path):
    option = 'locals {\n  names = concat(var.on ? ["z"] : [], ["a"])\n}\n'
    option += 'variable "on" {\n  default = false\n}\n'
    assert facts_of(tmp_path, {"main.tf": NAMES, "n.tf": names("a")}, {"n.tf": option}) == {}


def rules(*pairs, **extra):
    return json.dumps([{"cidr": cidr, "priority": at, **extra} for cidr, at in pairs])


def test_an_object_is_followed_while_it_is_edited(shifts):
    before, after = rules(("a", 1), ("b", 2)), rules(("z", 1), ("a", 2), ("b", 3), note="new")
    assert shifts(with_names(NAMES), before, after) == [("terraform_data.a", 2)]


def test_swapping_a_field_moves_no_element(shifts):
    before, after = rules(("a", 1), ("b", 2)), rules(("a", 2), ("b", 1))
    assert shifts(with_names(NAMES), before, after) == []


@pytest.mark.parametrize(("after", "count"), [("ml", 0), ("ms", 2)])
def test_a_parallel_list_shifts_only_if_it_is_reordered(shifts, after, count):
    block = NAMES.replace("input =", "triggers_replace = local.sizes[count.index]\n  input =")
    files = {"main.tf": names("ab") + "locals {\n  sizes = <>\n}\n" + block}
    found = shifts(files, listed("sm"), listed(after), ["collection", "instances"])
    assert found == ([("local.sizes", count)] if count else [])


@pytest.mark.parametrize(
    "pick", ["terraform_data.a[count.index].id", "element(terraform_data.a.*.id, count.index)"]
)
def test_a_follower_shifts_too(shifts, pick):
    block = NAMES.replace('"a"', '"b"').replace("local.names[count.index]", pick)
    block = block.replace("local.names", "terraform_data.a")
    assert shifts(with_names(NAMES, block)) == [("terraform_data.a", 2), ("terraform_data.b", 2)]


@pytest.mark.parametrize(
    ("keys", "value", "count"),
    [
        ("toset(local.names)", "each.value", 0),
        ("{ for n in local.names : n => n }", "each.value", 0),
        ("{ for i, n in local.names : n => i }", "each.key", 0),
        ("{ for k, n in local.names : k => n }", "each.value", 2),
        ('{ for i, n in local.names : "${i}-${n}" => n }', "each.value", 2),
        ("toset([for i in range(length(local.names)) : tostring(i)])", "local.names[each.key]", 2),
        ("toset(local.names)", "index(local.names, each.key)", 2),
    ],
)
def test_for_each_shifts_only_by_position(shifts, keys, value, count):
    block = KEYED_NAMES.replace("toset(local.names)", keys).replace("each.value", value)
    assert shifts(with_names(block)) == ([("terraform_data.a", count)] if count else [])


def test_a_counted_module_call_is_the_block(shifts):
    call = 'module "m" {\n  source = "example/x/aws"\n  count = length(local.names)\n'
    assert shifts(with_names(call + "  name = local.names[count.index]\n}\n")) == [("module.m", 2)]


def test_moved_blocks_that_follow_the_elements_are_no_shift(tmp_path):
    edit = names("za") + moved("terraform_data.a[0]", "terraform_data.a[1]")
    facts = facts_of(tmp_path, {"main.tf": NAMES, "n.tf": names("a")}, {"n.tf": edit})
    assert list(facts) == ["collection_edits"]


def test_an_unrelated_edit_is_not_evaluated(tmp_path, monkeypatch):
    monkeypatch.delattr(scenarios.Scenarios, "prior_blocks")
    files = {"main.tf": NAMES + names("ab") + "locals {\n  other = 1\n}\n", "n.json": "1"}
    edit = {"main.tf": files["main.tf"].replace("= 1", "= 2") + "# Note\n", "n.json": "2"}
    assert facts_of(tmp_path, files, edit) == {}


def test_a_file_that_does_not_parse_is_a_gap(tmp_path):
    files = {"main.tf": NAMES, "n.tf": names("ab")}
    facts = facts_of(tmp_path, files, {"n.tf": 'locals {\n  names = ["b"\n}\n'})
    assert list(facts) == ["history_gaps"]
    assert facts["history_gaps"][0]["reason"].startswith("n.tf:")
