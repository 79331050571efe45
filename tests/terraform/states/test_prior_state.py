"""A plan from a prior state that is only a list of objects, with no configuration behind it."""

import pytest

from pipeline.terraform.configs.addresses import names_of, spell
from pipeline.terraform.plan.changes import BlockName
from pipeline.terraform.plan.moves import address_in
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.roots.environments import environments
from pipeline.terraform.states.prior import PriorInstance, PriorState
from tests.support.plans import block, call, load, moved, resource, short


class ListedInstance(PriorInstance):
    def __init__(self, address, values):
        self.address, self.values = address, values
        self.type = "" if self.is_module else address[-1].name.partition(".")[0]

    @property
    def argument_names(self):
        return [name for name in self.values if name not in ("id", "output")]

    def argument(self, name):
        return self.values.get(name)

    def attribute(self, name):
        return self.values.get(name)

    def nested_attribute(self, path, member):
        raise AssertionError("terraform_data has no nested blocks")

    def has_listed_contents(self):
        return self.is_module


class ListedState(PriorState):
    def __init__(self, objects, outputs=None):
        self._all = [ListedInstance(address(text), values) for text, values in objects.items()]
        self._outputs = outputs or {}

    def find(self, address):
        for each in self._all:
            if each.address[: len(address)] == address:
                return each if each.address == address else ListedInstance(address, {})
        return None

    def instances(self, is_wanted):
        for each in self._all:
            names = names_of(each.address)
            if all(is_wanted(names[: end + 1]) for end in range(len(names))):
                yield each

    def instances_under(self, module, block):
        inside = (each for each in self._all if each.address[: len(module)] == module)
        return [each for each in inside if each.address[len(module)].name == block]

    def outputs(self):
        return self._outputs


def address(text):
    """`module.m.a[0]` is `module.m.terraform_data.a[0]`."""
    module, dot, name = text.rpartition(".")
    root = load(block("moved", f"to = {module}{dot}terraform_data.{name}")).module(".")
    return address_in(next(iter(root.of_kind("moved"))), "to")


def predicted(objects, files, outputs=None):
    loader = load(files)
    state = ListedState(objects, outputs)
    return Prediction(state, loader, environments(loader, ".")[0], Catalogue())


def actions(objects, files, only=None):
    return {short(each): each.action for each in predicted(objects, files).plan(only).changes}


NAMES = {f"a[{at}]": {"id": f"id-{name}", "input": name} for at, name in enumerate("xyz")}
KEYED = resource("a", 'for_each = toset(["x", "y", "z"]); input = each.key')
MOVES = "".join(
    moved(f"terraform_data.a[{at}]", f'terraform_data.a["{name}"]') for at, name in enumerate("xyz")
)


def test_each_kind_of_action():
    state = {
        "kept": {"input": "same"},
        "updated": {"input": "old"},
        "unset": {"input": "old"},
        "replaced": {"triggers_replace": "old"},
        "deleted": {},
    }
    text = resource("kept", 'input = "same"') + resource("updated", 'input = "new"')
    text += resource("unset") + resource("replaced", 'triggers_replace = "new"') + resource("new")
    assert actions(state, text) == {
        "updated": "update",
        "unset": "update",
        "replaced": "replace",
        "deleted": "delete",
        "new": "create",
    }


def test_removing_the_first_element_shifts_the_rest():
    text = resource("a", 'count = 2; input = ["y", "z"][count.index]')
    first, second, last = predicted(NAMES, text).plan().changes
    assert [(d.before, d.after) for d in first.differences] == [("x", "y")]
    assert (second.action, last.action, short(last)) == ("update", "delete", "a[2]")
    assert last.declaration is None


def test_new_keys_lose_every_instance_unless_it_is_moved():
    assert sorted(actions(NAMES, KEYED).values()) == ["create"] * 3 + ["delete"] * 3
    assert actions(NAMES, KEYED + MOVES) == {}


def test_a_moved_instance_is_compared_with_what_it_was():
    changes = predicted(NAMES, KEYED.replace("each.key", '"y"') + MOVES).plan().changes
    assert [(short(each), each.action, spell(each.moved_from)) for each in changes] == [
        ('a["x"]', "update", "terraform_data.a[0]"),
        ('a["z"]', "update", "terraform_data.a[2]"),
    ]


def test_gaining_count_implies_a_move():
    assert actions({"a": {}}, resource("a", "count = 2")) == {"a[1]": "create"}


def test_a_module_moves_with_all_that_it_holds():
    state = {"module.old.a": {"input": "x"}, "module.old.b": {}}
    files = {
        "main.tf": call("new") + moved("module.old", "module.new"),
        "m/main.tf": resource("a", 'input = "x"'),
    }
    assert actions(state, files) == {"module.new.b": "delete"}


def test_a_module_that_cannot_be_followed_is_unknown_and_not_deleted():
    found = actions({"module.m.a": {}}, call("m", source="example/not/here"))
    assert found == {"module.m": "unknown", "module.m.a": "unknown"}


@pytest.mark.parametrize(
    ("trigger", "expected"), [("old", {}), ("new", {"a": "replace", "b": "update"})]
)
def test_a_reader_sees_the_recorded_id_until_its_source_is_replaced(trigger, expected):
    state = {"a": {"id": "id-1", "triggers_replace": "old"}, "b": {"input": "id-1"}}
    text = resource("a", f'triggers_replace = "{trigger}"')
    assert actions(state, text + resource("b", "input = terraform_data.a.id")) == expected


@pytest.mark.parametrize(("count", "expected"), [(3, "unknown"), (2, "update")])
def test_a_data_source_waits_for_a_deletion(count, expected):
    text = resource("a", f'count = {count}; input = ["x", "y", "z"][count.index]')
    text += block('data "aws_region" "r"', "depends_on = [terraform_data.a]")
    text += resource("b", "input = data.aws_region.r.name")
    assert actions(NAMES | {"b": {"input": "eu-west-1"}}, text)["b"] == expected


def test_lifecycle_settings_apply():
    state = {"a": {"input": "old"}, "b": {"triggers_replace": "old"}, "c": {}}
    text = resource("a", 'input = "new"; lifecycle {; ignore_changes = [input]; }')
    text += resource("b", 'triggers_replace = "new"; lifecycle {; prevent_destroy = true; }')
    text += block("removed", "from = terraform_data.c; lifecycle {; destroy = false; }")
    assert actions(state, text) == {"b": "replace", "c": "forget"}
    assert predicted(state, text).plan().errors == (
        "terraform_data.b would be destroyed, but has prevent_destroy",
    )


def test_only_the_chosen_blocks_are_planned():
    only = [BlockName(".", "terraform_data.b")]
    assert actions({"a": {}, "b": {}}, resource("c"), only) == {"b": "delete"}


def test_outputs_are_compared_with_the_recorded_ones():
    text = resource("a") + block('output "id"', "value = terraform_data.a.id")
    outputs = predicted({"a": {"id": "id-1"}}, text, {"id": "id-1", "gone": "x"}).outputs()
    assert {each.name: each.is_same for each in outputs} == {"id": True, "gone": False}
