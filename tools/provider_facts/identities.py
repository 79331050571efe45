"""What identifies an instance: its import IDs, and the attributes that they are made of.

A false alarm is the worst result, so an ID counts as refused only on a complaint about its shape.
One that fails later, say because a part is not a number, had an accepted form.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pipeline.terraform.providers.schema import ImportFormat, ResourceType
from tools.provider_facts import import_probe as probe

Answers = Mapping[str, Mapping[str, Any]]

_ABOUT_SHAPE = re.compile(
    r"format|\bform\b|expect|\bparts\b|separated|should be|must be|invalid (resource |import )?id"
    r"|no answer: UNAVAILABLE",
    re.IGNORECASE,
)
_ABOUT_A_VALUE = re.compile(r"strconv|arn: |as an ARN|Enum Value")


def with_import_facts(resource: ResourceType, answers: Answers) -> ResourceType:
    single = answers["tokena"]
    if single["error"] is None:
        name = _filled(resource, single, "tokena") or _sole_identifier(resource)
        return replace(resource, import_formats=(ImportFormat(None, (name,)),))
    if probe.is_unsupported(single["error"]) or probe.ARN not in answers:
        return resource
    forms = tuple(form for each in probe.SEPARATORS for form in _forms(resource, answers, each))
    arn = answers[probe.ARN]
    past_the_shape = probe.signature(arn["error"]) != probe.signature(single["error"])
    if past_the_shape and not forms and re.search(r"(?i)\barn\b", single["error"]):
        name = _filled(resource, arn, probe.ARN) or "arn"
        return replace(resource, import_formats=(ImportFormat(None, (name,)),), imports_arn=True)
    if not _is_about_shape(single["error"]) or _gave_up(answers):
        return resource
    # An ARN has colons and a slash, and so can pass for parts.
    by_chance = any(_fits(form, probe.ARN) for form in forms)
    taken = bool(forms) and not by_chance and not _is_refused(arn["error"], single["error"])
    return replace(resource, import_formats=forms, imports_arn=taken)


def with_identity(resource: ResourceType) -> ResourceType:
    """The best evidence first: import parts, the identity schema, a copy, then the schema."""
    members = resource.members
    fixed = tuple(n for n, each in members.items() if each.required and each.on_change == "replace")
    choices = [form.parts for form in resource.import_formats]
    choices += [resource.identity, (resource.id_copies or "",)]
    if not resource.has_id:
        has_own_arn = "arn" in members and not members["arn"].is_argument
        # A type with nothing else to tell instances apart has one in each region.
        choices += [("arn",) if has_own_arn else (), fixed, ("region",)]
    elif "name" in fixed:
        choices.append(("name",))
    usable = (names for names in choices if names and all(name in members for name in names))
    return replace(resource, identity=next((names for names in usable if names != ("id",)), ()))


def _forms(resource: ResourceType, answers: Answers, separator: str) -> Iterator[ImportFormat]:
    generic = answers["tokena"]["error"]
    ids = {count: separator.join(probe.tokens(count)) for count in range(2, probe.MAX_PARTS + 1)}
    counts = [
        count
        for count, id in ids.items()
        if id in answers and not _is_refused(answers[id]["error"], generic)
    ]
    needed = {*resource.identity, *(n for n, each in resource.members.items() if each.required)}
    for count in counts:
        # From here on every count is taken, as far as we tried.
        unbounded = set(range(count, probe.MAX_PARTS + 1)) <= set(counts)
        parts = _part_names(resource, answers[ids[count]], separator, count, generic)
        # An empty part that was never tried gets the benefit of the doubt. One that the type
        # cannot do without fails in the cloud, even where the provider lets it through.
        empties = _taken_with(answers, separator, count, "")
        may_be_empty = tuple(
            at for at, taken in enumerate(empties) if taken is not False and parts[at] not in needed
        )
        # Some types allow extra separators only within an ARN.
        open_ended = unbounded or any(_taken_with(answers, separator, count, probe.ARN))
        yield ImportFormat(separator, parts, may_be_empty, open_ended)
        if unbounded:
            return


def _taken_with(answers: Answers, separator: str, count: int, part: str) -> list[bool | None]:
    """For each position, whether the ID was accepted with that part there. None if not tried."""
    ids = (separator.join(probe.with_part(count, at, part)) for at in range(count))
    whole = answers[separator.join(probe.tokens(count))]

    def taken(answer: Mapping[str, Any]) -> bool:
        crippled = answer["unsent"] and not whole["unsent"]
        return not (crippled or _is_refused(answer["error"], answers["tokena"]["error"]))

    return [taken(answers[id]) if id in answers else None for id in ids]


def _is_refused(error: str | None, generic: str) -> bool:
    if error is None:
        return False
    return probe.signature(error) == probe.signature(generic) or _is_about_shape(error)


def _is_about_shape(error: str) -> bool:
    return bool(_ABOUT_SHAPE.search(error)) and not _ABOUT_A_VALUE.search(error)


def _gave_up(answers: Answers) -> bool:
    return any(separator.join(probe.tokens(2)) not in answers for separator in probe.SEPARATORS)


def _fits(form: ImportFormat, id: str) -> bool:
    count = len(id.split(form.separator))
    return count == len(form.parts) or (form.open_ended and count > len(form.parts))


def _part_names(
    resource: ResourceType, answer: Mapping[str, Any], separator: str, count: int, complaint: str
) -> tuple[str, ...]:
    """The attribute where each token landed, or else what the provider's complaint calls it."""
    quoted = _quoted_names(complaint, separator, count)
    members = {name.replace("_", ""): name for name in resource.members}
    return tuple(
        _filled(resource, answer, token)
        or (members.get(quoted[at].replace("_", ""), quoted[at]) if quoted else f"part{at + 1}")
        for at, token in enumerate(probe.tokens(count))
    )


def _quoted_names(complaint: str, separator: str, count: int) -> list[str]:
    word = r"[A-Za-z][A-Za-z0-9-]*" if separator == "_" else r"[A-Za-z][\w-]*"
    part = rf"(?:<[\w -]+>|{word})"
    for form in re.findall(rf"{part}(?:{re.escape(separator)}{part})+", complaint):
        names = form.split(separator)
        if len(names) == count:
            spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip("<>")) for name in names)
            return [re.sub(r"\W", "_", name).lower() for name in spaced]
    return []


def _filled(resource: ResourceType, answer: Mapping[str, Any], token: str) -> str | None:
    names = [name for name, value in answer["filled"].items() if value == token and name != "id"]
    return min(names, key=lambda name: (not resource.members[name].required, name), default=None)


def _sole_identifier(resource: ResourceType) -> str:
    return resource.identity[0] if len(resource.identity) == 1 else resource.id_copies or "id"
