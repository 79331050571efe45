"""Asks a provider to plan edits to one resource type, and records what it answers."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Mapping
from typing import Any

from tools.provider_facts import samples
from tools.provider_facts.configs import Config, Configurer, Variant, without
from tools.provider_facts.fields import (
    UNKNOWN,
    Field,
    FieldPath,
    applied,
    placeholder,
    proposed,
    value_at,
)
from tools.provider_facts.protocol import Diagnostic, Provider, Reply

_MAX_FAILURES = 3
_MAX_DEPTH = 3
_NESTED_PLANS = 200
# Planning time grows with the schema, and a web ACL's or a dashboard's runs to megabytes.
# In bytes of JSON: above the first, only required blocks are entered; above the second, one edit
# must do.
_LARGE_SCHEMA = 150_000
_HUGE_SCHEMA = 400_000


def probe_plans(provider: Provider, type: str, root: Field, seeds: Mapping[str, Any]) -> Any:
    """Raw observations, which `verdicts` turns into facts.

    `creates` holds, for each block that a create plan had ("" is the resource itself), the values
    configured and those planned for the rest. `trials` holds the outcome of each edit.
    """
    probe = _Probe(provider, type, root, seeds)
    probe.run()
    return {"creates": probe.creates, "trials": probe.trials, "error": probe.error}


class _Probe:
    def __init__(
        self, provider: Provider, type: str, root: Field, seeds: Mapping[str, Any]
    ) -> None:
        self.creates: list[dict[str, Any]] = []
        self.trials: list[dict[str, Any]] = []
        self.error: str | None = None
        self._provider, self._type, self._root = provider, type, root
        self._configurer = Configurer(provider, type, root, seeds)
        self._failure_limit = provider.failures + _MAX_FAILURES
        self._size = len(json.dumps(root.schema))
        self._replies: dict[str, Reply] = {}
        self._create_failure: Reply | None = None
        self._recorded: set[str] = set()
        self._strings: dict[str, Any] = {placeholder("region"): samples.AWS_PROVIDER["region"]}

    def run(self) -> None:
        base = self._plannable(self._configurer.minimal(), ())
        if errors := self._create(base).errors:
            self.error = errors[0].text
        else:
            self._blank_placeholders(base)
        blocks: deque[tuple[FieldPath, Config]] = deque()
        for name, field in self._root.children.items():
            if field.settable and not (name == "id" and field.schema.get("computed")):
                config = self._argument(base, (name,))
                if field.children and (self._size <= _LARGE_SCHEMA or field.required):
                    blocks.append(((name,), config))
        limit = len(self._replies) + _NESTED_PLANS
        while blocks and len(self._replies) < limit:
            blocks.extend(self._inside(*blocks.popleft()))

    def _argument(self, base: Config, path: FieldPath) -> Config:
        field = self._root.at(path)
        first = self._configurer.adding(base, path)
        if first != base:
            first = self._plannable(self._configurer.settled(first, path), path)
        second = first | {path: Variant.SECOND}
        is_number = field.kind == "number"
        outcome = self._trial(path, "increase" if is_number else "change", first, second)
        if self._size > _HUGE_SCHEMA:
            return first
        if not field.children:
            self._trial(path, "decrease" if is_number else "change", second, first)
        if outcome in ("same", "error") and not field.is_block:
            # No second value was found that counts as different, but one not yet known always does.
            self._trial(path, "change", first, first | {path: Variant.UNKNOWN})
        if not field.required:
            self._presence(path, first, second)
        if field.repeats:
            both = first | {path: Variant.BOTH}
            self._trial(path, "grow", first, both)
            self._trial(path, "shrink", both, first)
        return first

    def _presence(self, path: FieldPath, first: Config, second: Config) -> None:
        absent = without(first, path)
        # The first value may be the default, and so no edit at all.
        for config in (first, second):
            if self._trial(path, "set", absent, config) != "same":
                self._trial(path, "unset", config, absent)
                break

    def _inside(self, path: FieldPath, config: Config) -> list[tuple[FieldPath, Config]]:
        """Probe a block's own arguments, and return the blocks within it."""
        fields = self._root.at(path).children
        settable = {(*path, name): each for name, each in fields.items() if each.settable}
        self._create(config, path)
        self._together(config, [each for each, field in settable.items() if not field.children])
        blocks = []
        for inner, field in settable.items():
            if field.children and len(inner) <= _MAX_DEPTH:
                present = self._configurer.adding(config, inner)
                if field.required:
                    self._trial(inner, "change", present, present | {inner: Variant.SECOND})
                else:
                    self._trial(inner, "set", without(present, inner), present)
                    self._trial(inner, "unset", present, without(present, inner))
                blocks.append((inner, present))
        return blocks

    def _together(self, config: Config, paths: list[FieldPath]) -> None:
        """Change many arguments in one plan. Most update, and then one plan answers for all."""
        first = config | dict.fromkeys(paths, Variant.FIRST)
        second = config | dict.fromkeys(paths, Variant.SECOND)
        outcomes = {path: self._outcome(path, first, second) for path in paths}
        unclear = [path for path, each in outcomes.items() if not _stands_alone(path, each)]
        for path, outcome in outcomes.items():
            if path not in unclear:
                self.trials.append({"path": path, "edit": "change", **outcome})
        for path in unclear:
            alone = config | {path: Variant.FIRST}
            if self._create(alone).errors:
                alone = self._configurer.settled(alone, path)
            self._trial(path, "change", alone, alone | {path: Variant.SECOND})

    def _plannable(self, config: Config, keep: FieldPath) -> Config:
        """Some rules are only checked while planning."""
        attempt: Config | None = config
        for _ in range(1 if self.error else 6):
            if attempt is None:
                break
            errors = self._create(attempt).errors
            if not errors:
                return attempt
            attempt = self._configurer.mended(attempt, list(errors), keep)
        return config

    def _trial(self, path: FieldPath, edit: str, before: Config, after: Config) -> str:
        outcome = self._outcome(path, before, after)
        self.trials.append({"path": path, "edit": edit, **outcome})
        return str(outcome["outcome"])

    def _outcome(self, path: FieldPath, before: Config, after: Config) -> dict[str, Any]:
        reply = self._plan(prior := self._state(before), after)
        while self._mend_placeholders(reply):
            reply = self._plan(prior := self._state(before), after)
        if reply.errors:
            return {"outcome": "error", "error": reply.errors[0].text[:300]}
        if _same(value_at(prior, path), value_at(reply.state, path)):
            return {"outcome": "same"}
        causes = _causes(prior, reply)
        unknown = _unknown_names(reply.state)
        if unknown or any(not _overlap(cause, path) for cause in causes):
            # What a plan of no edit also reports comes from our made-up state.
            idle = self._plan(prior, before)
            noise = _causes(prior, idle)
            causes = [cause for cause in causes if _overlap(cause, path) or cause not in noise]
            if not causes and (noise or _unknown_names(idle.state)):
                return {"outcome": "update"}
        if causes:
            return {"outcome": "replace", "causes": causes}
        return {"outcome": "update", "unknown": unknown}

    def _blank_placeholders(self, base: Config) -> None:
        """If made-up values fail a plan of no edit, and empty ones do not, use empty ones."""
        reply = self._plan(self._state(base), base)
        if reply.errors and not self._mend_placeholders(reply):
            blank = {placeholder(name): "" for name in self._root.children if name != "id"}
            state = applied(self._root, self._create(base).state, blank | self._strings)
            if not self._plan(state, base).errors:
                self._strings = blank | self._strings

    def _mend_placeholders(self, reply: Reply) -> bool:
        """Some providers parse the made-up values in a state. Give those what they ask, or null."""
        known = len(self._strings)
        for error in reply.errors:
            for refused in re.findall(r"(?:Given )?Value: (\S+-made)", error.text):
                wanted = samples.suggested(error.text, "string")
                self._strings.setdefault(refused, wanted[0][0] if wanted else None)
        return len(self._strings) > known

    def _state(self, config: Config) -> Any:
        """A state for the configuration. Where it cannot be created, it may still be updated."""
        planned = self._create(config).state
        if planned is None:
            planned = self._configurer.render(config)
            for name, field in self._root.children.items():
                if field.schema.get("computed") and planned[name] is None:
                    planned[name] = UNKNOWN
        return applied(self._root, planned, self._strings)

    def _create(self, config: Config, block: FieldPath = ()) -> Reply:
        if self._create_failure:
            return self._create_failure
        failures = self._provider.failures
        reply = self._plan(None, config)
        if self._provider.failures > failures and not self.creates:
            # Creating needs the cloud, say to check that a name is free. Updating may not.
            self._create_failure = reply
        planned = _element(value_at(reply.state, block))
        if isinstance(planned, dict):
            rendered = _element(value_at(self._configurer.render(config), block))
            given = {name: each for name, each in rendered.items() if (*block, name) in config}
            rest = {name: each for name, each in planned.items() if name not in given}
            record = {"block": block, "given": given, "planned": rest}
            if (key := repr(record)) not in self._recorded:
                self._recorded.add(key)
                self.creates.append(record)
        return reply

    def _plan(self, prior: Any, config: Config) -> Reply:
        values = self._configurer.render(config)
        key = repr((prior, values))
        if key not in self._replies:
            if self._provider.failures >= self._failure_limit:
                return Reply(errors=(Diagnostic("gave up: the provider keeps failing"),))
            draft = proposed(self._root, prior, values)
            self._replies[key] = self._provider.plan(self._type, prior, draft, values)
        return self._replies[key]


def _causes(prior: Any, reply: Reply) -> list[FieldPath]:
    """Terraform replaces only for a listed path whose value changed. `id` is always listed."""
    return sorted(
        path
        for path in set(reply.requires_replace)
        if path != ("id",) and not _same(value_at(prior, path), value_at(reply.state, path))
    )


def _stands_alone(path: FieldPath, outcome: dict[str, Any]) -> bool:
    """Whether the outcome of changing many arguments at once holds for this one."""
    return outcome["outcome"] == "update" or path in outcome.get("causes", ())


def _same(before: Any, after: Any) -> bool:
    # The older SDK does not tell null from an empty value.
    return bool(before == after) or not (before or after)


def _overlap(one: FieldPath, other: FieldPath) -> bool:
    return one[: len(other)] == other[: len(one)]


def _unknown_names(state: Any) -> list[str]:
    return [name for name, value in (state or {}).items() if value == UNKNOWN]


def _element(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else value
