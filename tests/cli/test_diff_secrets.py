"""A secret in any place of a state or plan is in no output of `diff`, nor is a copy of it."""

import json

import pytest

from tests.support.cli import tfaudit
from tests.support.states import change, instance, plan, resource, state, wrapped

SECRET = "canary plain word"
WORD = "canaryword"
SOURCE = """
resource "terraform_data" "copy" {
  for_each = toset(["kept"])
  input    = substr(local.stored, 0, 8)
}

data "terraform_remote_state" "other" {
  backend = "local"
}

locals {
  stored = data.terraform_remote_state.other.outputs.copied
}
"""
READERS = """
resource "terraform_data" "keyed" {
  for_each = toset([local.stored, upper(local.stored), base64encode(local.stored)])
}

resource "terraform_data" "failing" {
  input = [tonumber(local.stored)]
}

resource "terraform_data" "missing" {
  input = terraform_data.copy[local.stored].id
}
"""


def other(address="acme_thing.a", marks=(), **attributes):
    return [resource(address, instance(id="i", marks=marks, **attributes))]


def indexed(text):
    stored = instance(id="i", words=["harmless", text])
    steps = [{"type": "get_attr", "value": "words"}]
    stored["sensitive_attributes"] = [[*steps, {"type": "index", "value": wrapped(1)}]]
    return [resource("acme_thing.a", stored)]


IN_A_STATE = {
    "marked": (SECRET, other(marks=["word"], word=SECRET), {}),
    "marked within": (SECRET, other(marks=["a.value"], a=wrapped({"value": SECRET})), {}),
    "marked element": (SECRET, indexed(SECRET), {}),
    "by the schema": (SECRET, other("random_password.a", result=SECRET), {}),
    "by its name": (SECRET, other(tags={"db_password": SECRET}), {}),
    "in a data source": (SECRET, other("data.acme_thing.a", token=SECRET), {}),
    "deposed": (SECRET, other(deposed="0badc0de", password=SECRET), {}),
    "flat": (SECRET, [resource("a_b.c", {"attributes_flat": {"db.0.password": SECRET}})], {}),
    "in JSON": (SECRET, other(body=json.dumps([{"name": "API_KEY", "value": SECRET}])), {}),
    "in secret JSON": (SECRET, other(secret_string=json.dumps({"word": SECRET})), {}),
    "in a URL": (WORD, other(url=f"postgres://app:{WORD}@db/app"), {}),
    "in a script": (WORD, other(script=f"#!/bin/sh\nexport TOKEN={WORD}\n"), {}),
    "a line of a key": (SECRET, other(private_key=f"BEGIN\n{SECRET}\nEND"), {}),
    "a sensitive output": (SECRET, [], {"word": wrapped(SECRET) | {"sensitive": True}}),
    "an output's name": (SECRET, [], {"password": wrapped(SECRET)}),
}
MARKED = {"word": SECRET}, {"word": True}
IN_A_PLAN = {
    "before": {"changes": [change("a_b.c", "delete", MARKED[0], before_sensitive=MARKED[1])]},
    "after": {"changes": [change("a_b.c", "create", None, MARKED[0], after_sensitive=MARKED[1])]},
    "unchanged": {"changes": [change("a_b.c", "no-op", {"password": SECRET})]},
    "drift": {"resource_drift": [change("a_b.c", "update", MARKED[0], before_sensitive=True)]},
    "an output": {
        "output_changes": {"o": {"actions": ["update"], "after": SECRET, "after_sensitive": True}}
    },
    "a planned output": {
        "planned_values": {"outputs": {"o": {"value": SECRET, "sensitive": True}}}
    },
    "a prior output": {
        "prior_state": {"values": {"outputs": {"o": {"value": SECRET, "sensitive": True}}}}
    },
    "a variable": {
        "variables": {"word": {"value": [SECRET]}},
        "configuration": {"root_module": {"variables": {"word": {"sensitive": True}}}},
    },
    "a variable's name": {"variables": {"api_key": {"value": SECRET}}},
    "a module's input": {
        "configuration": {
            "root_module": {
                "module_calls": {
                    "m": {
                        "expressions": {"word": {"constant_value": SECRET}},
                        "module": {"variables": {"word": {"sensitive": True}}},
                    }
                }
            }
        }
    },
    "a provider's setting": {
        "configuration": {
            "provider_config": {"p": {"expressions": {"token": {"constant_value": SECRET}}}}
        }
    },
}


def printed(folder, option, text, after=SOURCE):
    for side, source in (("before", SOURCE), ("after", after)):
        (folder / side).mkdir()
        (folder / side / "main.tf").write_text(source)
    (folder / "file").write_text(text)
    given = set(folder.rglob("*"))
    results = [
        tfaudit("diff", "before", "after", option, "file", "--format", each, cwd=folder)
        for each in ("text", "json", "markdown")
    ]
    assert all(each.status == 0 and "(sensitive value)" in each.stdout for each in results)
    written = [path.read_bytes() for path in set(folder.rglob("*")) - given if path.is_file()]
    return "".join([*(each.stdout + each.stderr for each in results), str(written)]).lower()


@pytest.mark.parametrize("place", IN_A_STATE)
def test_a_secret_in_a_state(place, tmp_path):
    secret, resources, outputs = IN_A_STATE[place]
    long = "x" * 90 + secret
    copies = resource(
        "terraform_data.copy",
        instance("kept", input={"whole": secret, "cut": long, "in": [f"a {secret} b"]}),
        instance(f"key-{secret}"),
    )
    read = instance(id=None, backend="local", outputs=wrapped({"copied": secret}))
    text = state(
        copies, resource("data.terraform_remote_state.other", read), *resources, outputs=outputs
    )
    found = printed(tmp_path, "--state", text, SOURCE + READERS)
    assert "canary" not in found
    assert "y2fuyxj5" not in found


@pytest.mark.parametrize("place", IN_A_PLAN)
def test_a_secret_in_a_plan(place, tmp_path):
    more = dict(IN_A_PLAN[place])
    old, new = {"input": SECRET, "map": {SECRET: 1}}, {"input": f"a {SECRET}", "map": {SECRET: 2}}
    copies = [
        change("terraform_data.copy", "update", old, new, key="kept"),
        change("terraform_data.copy", "delete", old, key=SECRET),
        change(
            "terraform_data.copy", "update", old, new, key=0, previous_address=f'a.b["{SECRET}"]'
        ),
    ]
    assert "canary" not in printed(
        tmp_path, "--plan", plan(*copies, *more.pop("changes", ()), **more)
    )
