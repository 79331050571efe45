"""Turns the plan probe's observations into facts about each member."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from pipeline.terraform.providers.schema import Member, ResourceType
from tools.provider_facts.fields import UNKNOWN, FieldPath, has_unknown
from tools.provider_facts.samples import AWS_PROVIDER, AZURE_ID, GOOGLE_PROVIDER

Record = Mapping[str, Any]

# A planned value that holds one of these came from the provider block, and is no default.
_SETTINGS = (AWS_PROVIDER["region"], AZURE_ID, *GOOGLE_PROVIDER.values())


def with_plan_facts(resource: ResourceType, raw: Record) -> ResourceType:
    trials: dict[FieldPath, list[Record]] = defaultdict(list)
    creates: dict[FieldPath, list[Record]] = defaultdict(list)
    for trial in raw["trials"]:
        blames_another = _blames_another(trial, resource)
        trials[tuple(trial["path"])].append(trial | {"blames_another": blames_another})
    for create in raw["creates"]:
        creates[tuple(create["block"])].append(create)

    def judged(members: Mapping[str, Member], parent: FieldPath) -> dict[str, Member]:
        result = {}
        for name, member in members.items():
            path = (*parent, name)
            if path in trials and member.members:
                member = replace(member, members=judged(member.members, path))
            member = _with_at_create(member, name, creates[parent])
            result[name] = _with_on_change(member, path, _credible(member, trials.get(path, [])))
        return result

    updates = [trial for trial in raw["trials"] if "unknown" in trial]
    members = judged(resource.members, ())
    members = {name: _with_at_update(each, name, updates) for name, each in members.items()}
    return replace(resource, members=members)


def _credible(member: Member, trials: list[Record]) -> list[Record]:
    """Leave out `set` where it started from a state that no real instance has.

    That is so if the provider would have filled the member in, and if the blame fell on another
    argument: then the configuration could not be created without this one.
    """
    edits = {trial["edit"] for trial in trials if trial["outcome"] in ("update", "replace")}
    if edits <= {"set"}:
        return trials
    filled_in = member.at_create == "unknown" and "grow" not in edits
    return [t for t in trials if t["edit"] != "set" or not (filled_in or t["blames_another"])]


def _blames_another(trial: Record, resource: ResourceType) -> bool:
    """Whether only other arguments forced replacement. A computed attribute is no argument."""
    blamed = {cause[0] for cause in trial.get("causes", ())}
    others = {name for name, each in resource.members.items() if each.is_argument}
    return bool(blamed) and blamed <= others - {trial["path"][0]}


def _with_on_change(member: Member, path: FieldPath, trials: list[Record]) -> Member:
    replacing = {trial["edit"] for trial in trials if trial["outcome"] == "replace"}
    updating = {trial["edit"] for trial in trials if trial["outcome"] == "update"}
    if replacing and all(trial["blames_another"] for trial in trials if "causes" in trial):
        # Typically a computed argument that any edit turns unknown, unless it is configured.
        return replace(member, on_change="conditional")
    inside = {each.on_change for each in member.members.values()}
    if member.members:
        # A block's `change` edits only some members, so the members' own answers outrank it.
        if inside & {"replace", "conditional"}:
            replacing.add("change")
        if inside & {"update", "conditional"}:
            updating.add("change")
        if "change" in replacing & updating:
            replacing = replacing - {"change"} | {"inside"}
    if replacing and updating:
        # An edit that went both ways depends on the values, which no list of edits can say.
        edits = () if replacing & updating else tuple(sorted(replacing))
        return replace(member, on_change="conditional", replace_when=edits)
    if replacing or updating:
        return replace(member, on_change="replace" if replacing else "update")
    if path == ("timeouts",) and any(trial["outcome"] == "same" for trial in trials):
        return replace(member, on_change="update", inert=True)
    return member


def _with_at_create(member: Member, name: str, creates: list[Record]) -> Member:
    plans = [create for create in creates if name in create["planned"]]
    filled = [plan for plan in plans if plan["planned"][name] != UNKNOWN]
    if not filled:
        return replace(member, at_create="unknown") if plans else member
    values = [plan["planned"][name] for plan in filled]
    needs = _needs(filled, [plan for plan in plans if plan["planned"][name] == UNKNOWN])
    if partial := [value for value in values if has_unknown(value)]:
        return replace(member, at_create="partial", members=_fields(member, partial), needs=needs)
    constant = len(filled) == len(plans) and all(value == values[0] for value in values)
    if constant and not any(setting in str(values[0]) for setting in _SETTINGS):
        return replace(member, at_create="known", default=None if member.nesting else values[0])
    if not (member.computed or member.nesting or any(values)):
        # The older SDK plans null or empty for the same absent argument, as the mood takes it.
        return replace(member, at_create="known")
    if not member.computed and not member.nesting:
        return _with_varying_default(member, values)
    return replace(member, at_create="early", copies=_copied(name, filled), needs=needs)


def _with_varying_default(member: Member, values: list[Any]) -> Member:
    """A default that some plans drop, because another argument makes it irrelevant."""
    stated = [value for value in values if value is not None]
    if all(value == stated[0] for value in stated):
        return replace(member, at_create="known", default=stated[0])
    return replace(member, at_create="early")


def _needs(filled: list[Record], unfilled: list[Record]) -> tuple[str, ...]:
    """What every plan with a value added to the first without, unless that does not suffice."""
    common = set.intersection(*(set(plan["given"]) for plan in filled))
    if not unfilled or any(common <= plan["given"].keys() for plan in unfilled):
        return ()
    return tuple(sorted(common - unfilled[0]["given"].keys()))


def _fields(member: Member, values: list[Any]) -> dict[str, Member]:
    elements = [
        each for value in values for each in (value if isinstance(value, list) else [value])
    ]
    objects = [each for each in elements if isinstance(each, dict)]
    return {
        name: replace(
            field,
            at_create="unknown" if any(has_unknown(o.get(name)) for o in objects) else "early",
        )
        for name, field in member.members.items()
    }


def _copied(name: str, plans: list[Record]) -> str | None:
    """The one argument that the value equalled in every plan, as it took different values."""
    plans = [plan for plan in plans if plan["planned"][name]]
    if len({repr(plan["planned"][name]) for plan in plans}) < 2:
        return None
    equal = (
        {argument for argument, value in plan["given"].items() if value == plan["planned"][name]}
        for plan in plans
    )
    arguments: set[str] = set.intersection(*equal)
    return arguments.pop() if len(arguments) == 1 else None


def _with_at_update(member: Member, name: str, updates: Iterable[Record]) -> Member:
    others = [trial for trial in updates if trial["path"][0] != name]
    if not others or not (member.computed or member.at_create == "unknown"):
        return member
    tried = {trial["path"][0] for trial in others}
    causes = {trial["path"][0] for trial in others if name in trial["unknown"]}
    if not causes:
        return replace(member, at_update="kept")
    recomputed_by = () if causes == tried else tuple(sorted(causes))
    return replace(member, at_update="unknown", recomputed_by=recomputed_by)
