"""State and plan files, written as Terraform writes them."""

import json


def instance(key=None, marks=(), **attributes):
    """An instance of `terraform_data`, unless `id` is given."""
    extra = {name: attributes.pop(name) for name in ("status", "deposed") if name in attributes}
    if "id" not in attributes:
        attributes = {"input": None, "triggers_replace": None, **attributes}
        attributes = {name: wrapped(value) for name, value in attributes.items()}
        attributes |= {"id": f"id-{key}", "output": attributes["input"]}
    paths = [[{"type": "get_attr", "value": step} for step in path.split(".")] for path in marks]
    found = {"attributes": attributes, "sensitive_attributes": paths, **extra}
    return found if key is None else {"index_key": key, **found}


def wrapped(value):
    return None if value is None else {"value": value, "type": _type(value)}


def _type(value):
    if isinstance(value, dict):
        return ["object", {name: _type(part) for name, part in value.items()}]
    if isinstance(value, list):
        return ["tuple", [_type(part) for part in value]]
    return "string" if isinstance(value, str) else "number"


def resource(address, *instances, module=None):
    *data, type_, name = address.split(".")
    found = {"mode": "data" if data else "managed", "type": type_, "name": name}
    return found | {"instances": list(instances)} | ({"module": module} if module else {})


def counted(address, values, argument="triggers_replace", module=None):
    instances = (instance(at, **{argument: value}) for at, value in enumerate(values))
    return resource(address, *instances, module=module)


def state(*resources, outputs=None):
    document = {"version": 4, "serial": 1, "lineage": "l", "outputs": outputs or {}}
    return json.dumps(document | {"resources": list(resources)})


def change(address, actions, before=None, after=None, *, key=None, module=None, **more):
    """An entry of `resource_changes`. `more` goes into its `change`, or beside it."""
    type_, name = address.split(".")
    beside = {n: more.pop(n) for n in ("previous_address", "action_reason", "deposed") if n in more}
    return {
        "mode": "managed",
        "type": type_,
        "name": name,
        "change": {"actions": actions.split(), "before": before, "after": after, **more},
        **({} if key is None else {"index": key}),
        **({"module_address": module} if module else {}),
        **beside,
    }


def plan(*changes, **more):
    return json.dumps({"format_version": "1.2", "resource_changes": list(changes), **more})
