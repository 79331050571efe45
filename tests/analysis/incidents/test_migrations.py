import shlex

import pytest

from tests.support.commits import KEYED_NAMES, NAMES, cells, facts_of, moved, names

A = "terraform_data.a"
XY = names("xy")
CALL = 'module "m" {\n  source = "./lib"\n}\n'
UNKNOWN = 'variable "names" {}\nlocals {\n  names = var.names\n}\n'


def switch(folder, after, before=NAMES, values=XY):
    return facts_of(folder, {"main.tf": before, "n.tf": values}, {"main.tf": after})


def lost(facts):
    return cells(facts, "migration_facts", "former_address", "address", "construct", "instances")


def moves(facts):
    return [tuple(shlex.split(line)[3:]) for (line,) in cells(facts, "missing_moves", "state_mv")]


def test_count_to_for_each(tmp_path):
    facts = switch(tmp_path, KEYED_NAMES, values=names("yx"))
    assert lost(facts) == [(A, A, "for_each", 2)]
    assert moves(facts) == [(f"{A}[0]", f'{A}["y"]'), (f"{A}[1]", f'{A}["x"]')]


def test_for_each_to_count(tmp_path):
    facts = switch(tmp_path, NAMES, KEYED_NAMES, names("yx"))
    assert lost(facts) == [(A, A, "count", 2)]
    assert moves(facts) == [(f'{A}["x"]', f"{A}[1]"), (f'{A}["y"]', f"{A}[0]")]


def test_instances_are_not_paired_without_evidence(tmp_path):
    facts = switch(tmp_path, KEYED_NAMES.replace("local.names", '["p", "q"]'))
    assert (lost(facts), moves(facts)) == ([(A, A, "for_each", 2)], [])


@pytest.mark.parametrize(
    ("blocks", "missing"),
    [
        (moved(f"{A}[0]", f'{A}["x"]') + moved(f"{A}[1]", f'{A}["y"]'), []),
        (moved(f"{A}[0]", f'{A}["x"]'), [f"{A}[1]"]),
        (moved("terraform_data.older", A), [f"{A}[0]", f"{A}[1]"]),
    ],
)
def test_moved_blocks_cover_the_instances_that_they_name(tmp_path, blocks, missing):
    facts = switch(tmp_path, KEYED_NAMES + blocks)
    assert [source for source, _ in moves(facts)] == missing
    assert lost(facts) == ([(A, A, "for_each", len(missing))] if missing else [])


def test_an_element_dropped_beside_moved_blocks_is_no_loss(tmp_path):
    edit = {"main.tf": KEYED_NAMES + names("xz") + moved(f"{A}[0]", f'{A}["x"]')}
    assert facts_of(tmp_path, {"main.tf": NAMES + names("xy")}, edit) == {}


@pytest.mark.parametrize(
    ("blocks", "is_lost"),
    [("", True), (moved(f"{A}[0]", f'{A}["x"]'), False), (moved(f'{A}["x"]', f"{A}[0]"), True)],
)
def test_with_unknown_values_any_move_in_the_right_direction_covers(tmp_path, blocks, is_lost):
    facts = switch(tmp_path, KEYED_NAMES + blocks, values=UNKNOWN)
    assert lost(facts) == ([(A, A, "for_each", None)] if is_lost else [])


@pytest.mark.parametrize("values", [names("x"), 'locals {\n  names = split(",", uuid())\n}\n'])
def test_a_caller_may_hold_the_moved_blocks(tmp_path, values):
    files = {"one/main.tf": CALL.replace("./", "../"), "main.tf": CALL, "lib/n.tf": values}
    edit = {"lib/main.tf": KEYED_NAMES, "m.tf": moved(f"module.m.{A}[0]", f'module.m.{A}["x"]')}
    facts = facts_of(tmp_path, files | {"lib/main.tf": NAMES}, edit)
    assert cells(facts, "migration_facts", "module_dir", "root") == [("lib", "one")]


def test_a_rename_with_the_same_type_and_collection(tmp_path):
    facts = switch(tmp_path, KEYED_NAMES.replace('"a"', '"b"'))
    assert lost(facts) == [(A, "terraform_data.b", "for_each", 2)]
    assert moves(facts)[0] == (f"{A}[0]", 'terraform_data.b["x"]')


@pytest.mark.parametrize(
    ("old", "new"), [("terraform_data", "null_resource"), ("local.names", '["p"]')]
)
def test_another_type_or_collection_is_another_block(tmp_path, old, new):
    assert switch(tmp_path, KEYED_NAMES.replace('"a"', '"b"').replace(old, new)) == {}


def test_a_removed_block_lets_the_old_instances_go(tmp_path):
    removed = f"removed {{\n  from = {A}\n  lifecycle {{\n    destroy = false\n  }}\n}}\n"
    assert switch(tmp_path, KEYED_NAMES.replace('"a"', '"b"') + removed) == {}


@pytest.mark.parametrize(
    ("values", "expected"),
    [(names(""), []), (UNKNOWN.replace("{}", "{ default = [] }"), [(A, A, "for_each", None)])],
)
def test_no_instances_is_no_loss_unless_by_default(tmp_path, values, expected):
    assert lost(switch(tmp_path, KEYED_NAMES, values=values)) == expected


def test_a_module_call(tmp_path):
    files = {
        "lib/main.tf": 'variable "name" {}\nresource "terraform_data" "a" {}\n',
        "n.tf": names("xy"),
        "main.tf": CALL.replace("}", "count = 2\nname = local.names[count.index]\n}"),
    }
    keyed = CALL.replace("}", "for_each = toset(local.names)\nname = each.key\n}")
    edit = {"main.tf": keyed + moved("module.m[0]", 'module.m["x"]')}
    assert moves(facts_of(tmp_path, files, edit)) == [("module.m[1]", 'module.m["y"]')]


def test_data_sources_and_comments_have_no_state(tmp_path):
    before = NAMES.replace("resource", "data") + f"/*\n{NAMES}*/\n"
    assert switch(tmp_path, KEYED_NAMES.replace("resource", "data") + KEYED_NAMES, before) == {}
