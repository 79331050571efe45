"""What the real apply and plans against moto show.

Each plan is its `resource_changes`, with the names of the arguments `configured` for each.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from pipeline.terraform.providers.schema import ResourceType
from tools.provider_facts.isolation import ToolError

Plans = Mapping[str, list[dict[str, Any]]]

_EDIT = "edit_"


def id_copies(plans: Plans) -> dict[str, str]:
    """For each type, the one configured argument that `id` equalled in every instance."""
    instances = defaultdict(list)
    for resource in plans.get("applied", []):
        instances[resource["type"]].append(resource)
    copies = {}
    for type, resources in instances.items():
        states = [each["change"]["before"] for each in resources]
        configured = {name for each in resources for name in each["configured"]}
        equal = [n for n in configured if all("id" in s and s[n] == s["id"] for s in states)]
        if len(equal) == 1:
            copies[type] = equal[0]
    return copies


def confirmed_answers(plans: Plans, catalogue: Mapping[str, ResourceType]) -> int:
    """Count the edits that were planned as the catalogue says. Any other is an error."""
    idle = {each["address"]: _action(each) for each in plans.get("applied", [])}
    edits = [each for each in plans.get("edited", []) if each["name"].startswith(_EDIT)]
    faults = []
    for edit in edits:
        address, argument = edit["address"], edit["name"].removeprefix(_EDIT)
        answer = catalogue[edit["type"]].members[argument].on_change
        if idle[address] != "no-op":
            faults.append(f"{address} plans {idle[address]} with no edit, so it shows nothing")
        elif _action(edit) != answer:
            faults.append(f"{address} plans {_action(edit)}, but the catalogue says {answer}")
    if faults:
        raise ToolError("\n".join(["the plans against moto disagree:", *faults]))
    return len(edits)


def _action(resource: Mapping[str, Any]) -> str:
    actions = resource["change"]["actions"]
    return "replace" if len(actions) == 2 else str(actions[0])
