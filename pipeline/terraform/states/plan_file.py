"""Reads the output of `terraform show -json` for a saved plan."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pipeline.hcl.parser import collector_paused, parse_expression
from pipeline.terraform.configs.addresses import Address, Step, parse_address
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.stored import Json, StateFile, StoredObject
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.states.reading import (
    MALFORMED,
    UnusableFile,
    block_name,
    check_format,
    instance_key,
    is_plan,
    module_address,
    name_of,
    read_json,
    state_from,
)
from pipeline.terraform.states.secrets import Secrets


class ResourceChange(NamedTuple):
    """One entry of `resource_changes`. `after` lacks the parts that are true in `unknown`."""

    before: StoredObject
    after: StoredObject
    actions: tuple[str, ...]
    unknown: Json
    replace_paths: tuple[tuple[str | int, ...], ...]
    reason: str | None
    is_import: bool

    @property
    def address(self) -> Address:
        return self.after.address


@dataclass(frozen=True, eq=False)
class PlanFile:
    """A real plan.

    `prior` is the state that it starts from, with the addresses that it had before any move.
    `variables` are as they were given, not converted to their types. `outputs` are those that
    change. `is_complete` is false for a plan that was targeted or has deferred changes.
    """

    name: str
    changes: tuple[ResourceChange, ...]
    prior: StateFile
    variables: Mapping[str, Json]
    outputs: tuple[str, ...]
    is_errored: bool
    is_complete: bool
    document: Mapping[str, Json]

    @cached_property
    def touched(self) -> StateFile:
        """Every instance that it has, before or after, which shows what root module it is of."""
        planned = {each.address: each.after for each in self.changes}
        return StateFile(self.name, {**self.prior.objects, **planned})

    def secrets(self, catalogue: Catalogue) -> Secrets:
        found = Secrets().add_state(self.prior, catalogue)
        drifted = map(_change, self.document.get("resource_drift") or ())
        for change in (*self.changes, *drifted):
            found.add_object(change.before, catalogue)
            found.add_object(change.after, catalogue)
        for given, marks in _other_values(self.document):
            found.add(given, marks)
        return found


def _other_values(document: Mapping[str, Json]) -> Iterator[tuple[Json, Json]]:
    """Yield what a plan holds outside its resources, each part with its marks."""
    for name, output in (document.get("output_changes") or {}).items():
        for side in ("before", "after"):
            yield {name: output.get(side)}, {name: output.get(f"{side}_sensitive")}
    for name, output in ((document.get("planned_values") or {}).get("outputs") or {}).items():
        yield {name: output.get("value")}, {name: output.get("sensitive")}
    configuration = document.get("configuration") or {}
    root = configuration.get("root_module") or {}
    marks = {name: each.get("sensitive") for name, each in (root.get("variables") or {}).items()}
    yield {n: each.get("value") for n, each in (document.get("variables") or {}).items()}, marks
    for provider in (configuration.get("provider_config") or {}).values():
        yield _constants(provider), None
    yield from _sensitive_inputs(root)


def _constants(block: Mapping[str, Json]) -> dict[str, Json]:
    arguments = (block.get("expressions") or {}).items()
    return {name: each.get("constant_value") for name, each in arguments if isinstance(each, dict)}


def _sensitive_inputs(module: Mapping[str, Json]) -> Iterator[tuple[Json, Json]]:
    """Yield the defaults of variables and the constants passed to them, each with its marks."""
    variables = module.get("variables") or {}
    marks = {name: each.get("sensitive") for name, each in variables.items()}
    yield {name: each.get("default") for name, each in variables.items()}, marks
    for call in (module.get("module_calls") or {}).values():
        child = call.get("module") or {}
        marks = {n: each.get("sensitive") for n, each in (child.get("variables") or {}).items()}
        yield _constants(call), marks
        yield from _sensitive_inputs(child)


def read_plan(path: Path | str) -> PlanFile:
    """Return the plan in a file, or on stdin for `-`. Raises UnusableFile."""
    return plan_from(read_json(path), name_of(path))


def plan_from(document: Mapping[str, Json], name: str) -> PlanFile:
    """Return the plan in a parsed file. Raises UnusableFile."""
    if not is_plan(document):
        is_state = "values" in document or "lineage" in document
        what = "a state, not a plan; give it to --state" if is_state else "JSON, but not a plan"
        raise UnusableFile(name, f"it is {what}")
    check_format(document, name)
    try:
        with collector_paused():
            plan = _plan(document, name)
            # What only the search for secrets reads must be well formed too.
            list(map(_change, document.get("resource_drift") or ()))
            list(_other_values(document))
            return plan
    except MALFORMED:
        raise UnusableFile(name, "it is damaged: a part is not as Terraform writes it") from None


def _plan(document: Mapping[str, Json], name: str) -> PlanFile:
    changes = tuple(map(_change, document.get("resource_changes") or ()))
    shown = {"format_version": "1.0", **(document.get("prior_state") or {})}
    prior = state_from(shown, name)
    earlier = {each.address: each.before.address for each in changes if not each.before.deposed}
    imported = {each.address for each in changes if each.is_import}
    prior.objects = {
        (was := earlier.get(address, address)): each._replace(address=was)
        for address, each in prior.objects.items()
        if address not in imported
    }
    outputs = (document.get("output_changes") or {}).items()
    return PlanFile(
        name,
        changes,
        prior,
        {n: each.get("value") for n, each in (document.get("variables") or {}).items()},
        tuple(sorted(n for n, each in outputs if each["actions"] != ["no-op"])),
        document.get("errored") is True,
        document.get("complete") is not False,
        document,
    )


def _change(entry: Mapping[str, Json]) -> ResourceChange:
    change, module = entry["change"], module_address(entry.get("module_address", ""))
    address = was = (*module, Step(block_name(entry), instance_key(entry.get("index"))))
    if previous := entry.get("previous_address"):
        was = parse_address(parse_expression(previous), evaluate_constant)

    def side(name: str, at: Address) -> StoredObject:
        values = None if change.get(name) is None else {**change[name]}
        marks, deposed = change.get(f"{name}_sensitive"), entry.get("deposed")
        return StoredObject(at, entry["type"], values, marks, False, deposed, wraps=False)

    if not change["actions"] or not all(isinstance(each, str) for each in change["actions"]):
        raise ValueError("actions are words")
    return ResourceChange(
        side("before", was),
        side("after", address),
        tuple(change["actions"]),
        change.get("after_unknown"),
        tuple(map(tuple, change.get("replace_paths") or ())),
        str(entry["action_reason"]) if entry.get("action_reason") else None,
        "importing" in change,
    )
