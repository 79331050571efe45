"""Which moves become `moved` blocks, and where."""

import pytest

from tests.support.moves import blocks_of, counted, keyed, left, moves_of, names, proposal, ways
from tests.support.plans import block, call, moved, resource

FROM_VARIABLE = block('variable "names"', "type = list(string)") + block(
    "locals", "names = var.names"
)


def in_environments(main, **lists):
    files = {
        f"{name}.tfvars": f"names = {list(each)}".replace("'", '"') for name, each in lists.items()
    }
    return {"main.tf": FROM_VARIABLE + main, **files}


def test_a_renamed_block_gets_one_moved_block_even_if_its_keys_are_not_known():
    for head in (names("ab"), FROM_VARIABLE):
        found = proposal(head + counted(), head + counted("person"))
        assert blocks_of(found) == [(".", "user > person")] and left(found.roots[0]) == {}


def test_environments_that_agree_share_the_blocks():
    found = proposal(*(in_environments(e, dev="a", prod="ab") for e in (counted(), keyed())))
    assert blocks_of(found) == [(".", 'user[0] > user["a"]'), (".", 'user[1] > user["b"]')]
    assert [each.script for each in found.roots] == [None, None]


def test_environments_that_disagree_get_scripts():
    found = proposal(*(in_environments(e, dev="b", prod="ab") for e in (counted(), keyed())))
    assert not found.blocks
    assert [moves_of(each)[0] for each in found.roots] == [
        'user[0] > user["b"]',
        'user[0] > user["a"]',
    ]


@pytest.mark.parametrize(("dev", "way"), [("abc", "state_mv"), ("xy", "moved")])
def test_an_environment_that_the_edit_does_not_reach_is_minded(dev, way):
    each = (
        'for_each = { for i, v in local.names : "${i}-${v}" => v }; triggers_replace = each.value'
    )
    sides = (in_environments(resource("user", each), dev=dev, prod=prod) for prod in ("abc", "ac"))
    (root,) = proposal(*sides).roots
    assert (moves_of(root), ways(root)) == (['user["2-c"] > user["1-c"]'], {way})


def with_callers(child):
    calls = call("x", 'names = ["a", "b"]') + call("y", 'names = ["b"]')
    return {"main.tf": calls, "m/main.tf": FROM_VARIABLE + child}


def test_a_rename_is_stated_in_its_module_for_every_caller():
    found = proposal(with_callers(keyed()), with_callers(keyed("person")))
    assert blocks_of(found) == [("m", "user > person")]


def test_keys_that_callers_decide_are_stated_in_the_root():
    found = proposal(with_callers(counted()), with_callers(keyed()))
    assert {folder for folder, _ in blocks_of(found)} == {"."}
    assert (".", 'module.y.user[0] > module.y.user["b"]') in blocks_of(found)


def test_a_renamed_call_gets_one_block():
    child = {"m/main.tf": resource("a") + resource("b")}
    found = proposal({"main.tf": call("old"), **child}, {"main.tf": call("new"), **child})
    assert blocks_of(found) == [(".", "module.old > module.new")]


def test_a_new_block_continues_a_chain_from_its_end():
    half = moved("terraform_data.a", "terraform_data.b")
    found = proposal(resource("a", "input = 1"), resource("c", "input = 1") + half)
    assert blocks_of(found) == [(".", "b > c")] and moves_of(found.roots[0]) == ["a > c"]


@pytest.mark.parametrize(
    "obstacle",
    [
        block("terraform", 'required_version = "~> 0.14"'),
        moved("terraform_data.other", "terraform_data.b"),
    ],
)
def test_a_block_that_terraform_would_refuse_becomes_a_command(obstacle):
    found = proposal(resource("a", "input = 1"), resource("b", "input = 1") + obstacle)
    assert not found.blocks and ways(found.roots[0]) == {"state_mv"}


def test_units_that_share_a_module_get_terragrunt_scripts():
    def units(child):
        source = block("terraform", 'source = "../m"')
        files = {f"{n}/terragrunt.hcl": f'{source}inputs = {{ names = ["{n}"] }}\n' for n in "ab"}
        return {"m/main.tf": FROM_VARIABLE + child, **files}

    found = proposal(units(counted()), units(keyed()))
    assert (
        not found.blocks and ["terragrunt state mv" in e.script for e in found.roots] == [True] * 2
    )


def test_a_block_joins_those_in_the_modules_file_for_them():
    earlier = {"moved.tf": "moved {\n  from = terraform_data.a\n  to = terraform_data.b\n}\n"}
    main = (names("ab") + resource("b") + each for each in (counted(), counted("person")))
    found = proposal(*({"main.tf": each, **earlier} for each in main))
    assert [each.anchor.file.path for each in found.blocks] == ["moved.tf"]
