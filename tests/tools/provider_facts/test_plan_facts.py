"""The plan probe and its verdicts, against a small provider whose rules the test knows."""

import json

import pytest

from pipeline.terraform.providers.schema_json import DeclaredType
from tools.provider_facts.fields import UNKNOWN, Field, value_at
from tools.provider_facts.plan_probe import probe_plans
from tools.provider_facts.protocol import Diagnostic, Reply
from tools.provider_facts.verdicts import with_plan_facts

TEXT = {"type": "string", "optional": True}
COMPUTED = {"type": "string", "computed": True}
BLOCK = {
    "attributes": {
        "name": {"type": "string", "required": True},
        "tier": {"type": "string", "required": True},
        "only": {"type": "string", "required": True},
        "size": {"type": "number", "optional": True},
        "path": TEXT,
        "by_key": TEXT,
        "by_name": TEXT,
        "ignored": TEXT,
        **dict.fromkeys(("id", "label", "revision", "created", "summary"), COMPUTED),
    },
    "block_types": {
        "disk": {
            "nesting_mode": "list",
            "max_items": 1,
            "block": {"attributes": {"image": TEXT, "note": TEXT}},
        }
    },
}
CHOICES = {"tier": ["gold", "iron"], "only": ["one"]}


class Boxes:
    failures = 0

    def validate(self, type, config):
        errors = [
            Diagnostic(f"expected {name} to be one of {json.dumps(allowed)}", (name,))
            for name, allowed in CHOICES.items()
            if config[name] not in (*allowed, UNKNOWN)
        ]
        if config["by_key"] and config["by_name"]:
            errors.append(Diagnostic("only one of `by_key,by_name` can be specified", ("by_key",)))
        if not (config["by_key"] or config["by_name"]):
            errors.append(Diagnostic("one of `by_key,by_name` must be specified", ("by_key",)))
        return Reply(errors=tuple(errors))

    def plan(self, type, prior, proposed, config):
        if errors := self.validate(type, config).errors:
            return Reply(errors=errors)
        state = proposed | {"path": config["path"] or "/", "label": config["name"]}
        if prior is None:
            unknown = dict.fromkeys(("id", "revision", "created"), UNKNOWN)
            return Reply(state | unknown | {"summary": config["path"] or UNKNOWN})
        if prior["created"] == "created-made":
            return Reply(errors=(Diagnostic("Not RFC3339. Given Value: created-made"),))
        state["ignored"] = prior["ignored"]
        if state["tier"] != prior["tier"]:
            state["revision"] = UNKNOWN
        # Like the older SDK, it lists `id` and paths that did not change.
        paths = [("id",), ("name",), ("only",), ("by_name",)]
        if all(value_at(each, ("disk", "image")) for each in (prior, state)):
            paths.append(("disk", "image"))
        if state["size"] and prior["size"] and state["size"] < prior["size"]:
            paths.append(("size",))
        return Reply(state, tuple(paths))


@pytest.fixture(scope="module")
def members():
    raw = json.loads(json.dumps(probe_plans(Boxes(), "acme_box", Field.root(BLOCK), {})))
    declared = DeclaredType("resource", "acme_box", "acme", BLOCK, ()).build()
    return with_plan_facts(declared, raw).members


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("name", "replace"),
        ("path", "update"),
        ("tier", "update"),  # Its values are only learnt from the error.
        ("only", "replace"),  # It has one valid value, so only an unknown one differs.
        ("by_key", "update"),
        ("by_name", "replace"),  # Its sibling has to be removed first.
        ("ignored", "unknown"),  # No plan showed a change, so none says it updates.
    ],
)
def test_on_change(members, name, answer):
    assert members[name].on_change == answer


def test_mixed_answers_say_which_edits_replace(members):
    assert (members["size"].on_change, members["size"].replace_when) == (
        "conditional",
        ("decrease",),
    )


def test_a_block_is_judged_by_its_members(members):
    disk = members["disk"]
    assert (disk.on_change, disk.replace_when) == ("conditional", ("inside",))
    assert [each.on_change for each in disk.members.values()] == ["replace", "update"]


def test_at_create(members):
    assert (members["path"].at_create, members["path"].default) == ("known", "/")
    assert (members["size"].at_create, members["size"].default) == ("known", None)
    assert (members["label"].at_create, members["label"].copies) == ("early", "name")
    assert (members["summary"].at_create, members["summary"].needs) == ("early", ("path",))
    assert members["id"].at_create == "unknown"


def test_at_update(members):
    assert members["id"].at_update == "kept"
    assert (members["revision"].at_update, members["revision"].recomputed_by) == (
        "unknown",
        ("tier",),
    )


def test_a_provider_that_keeps_panicking_is_left_alone():
    class Panics(Boxes):
        def plan(self, *_):
            self.failures += 1
            return Reply(errors=(Diagnostic("no answer"),))

    provider = Panics()
    raw = probe_plans(provider, "acme_box", Field.root(BLOCK), {})
    assert provider.failures == 3
    assert {trial["outcome"] for trial in raw["trials"]} == {"error"}
