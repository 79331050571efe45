import pytest

from pipeline.terraform.providers.schema import Member, ResourceType
from tools.provider_facts.isolation import ToolError
from tools.provider_facts.moto_facts import confirmed_answers, id_copies

TYPES = {"box": ResourceType("box", "acme", "1", {"name": Member(on_change="replace")})}


def change(type, name="this", actions=("no-op",), **state):
    return {
        "address": f"{type}.{name}",
        "type": type,
        "name": name,
        "configured": ["name"],
        "change": {"actions": list(actions), "before": state | {"name": "a"}},
    }


def test_id_copies_a_configured_argument_only_if_every_instance_agrees():
    applied = [
        change("box", id="a"),
        change("box", "named_by_provider", id="a") | {"configured": []},
        change("rule", id="a"),
        change("rule", "on_bus", id="bus/a"),
        change("key", id="generated", arn="generated"),
        change("without_id"),
    ]
    assert id_copies({"applied": applied}) == {"box": "name"}


def plans(idle, edited):
    return {
        "applied": [change("box", "edit_name", idle)],
        "edited": [change("box", "edit_name", edited)],
    }


def test_an_agreeing_plan_is_counted():
    assert confirmed_answers(plans(["no-op"], ["delete", "create"]), TYPES) == 1


@pytest.mark.parametrize(
    ("idle", "edited", "complaint"),
    [
        (["no-op"], ["update"], "plans update, but the catalogue says replace"),
        (["delete", "create"], ["delete", "create"], "plans replace with no edit"),
    ],
)
def test_any_other_stops_the_build(idle, edited, complaint):
    with pytest.raises(ToolError, match=complaint):
        confirmed_answers(plans(idle, edited), TYPES)
