"""Writes a key into each object of a list whose values cannot tell them apart before an apply.

`{ port = 443, source = aws_security_group.web.id }` gets `key = "443_web"`. The key is made from
how the object is written, and stays when its other fields are edited.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pipeline.fix.code import Reshaped, steps_of
from pipeline.fix.flow import Flow, Lost, flow_through, holders_in
from pipeline.fix.keys import MAX_KEY_LENGTH, is_prose, is_secret
from pipeline.fix.loops import Loop
from pipeline.fix.project import Project
from pipeline.fix.splicing import Splice, line_end
from pipeline.hcl.syntax import Call, Expr, Literal, Name, ObjectOf, children, ungroup
from pipeline.terraform.convert import to_string
from pipeline.terraform.evaluation.addresses import quote
from pipeline.terraform.model import Argument, Declaration, Module, SourceFile

FIELD_NAMES = ("key", "name", "instance_key")
MAX_FIELDS = 5
_END_OF_LINE = re.compile(r"[ \t]*(?:(?:#|//)[^\n]*)?\r?\n")


class LabelledList(NamedTuple):
    """`retyped` has the variables whose callers must now give the key."""

    splices: frozenset[tuple[SourceFile, Splice]]
    modules: frozenset[Module]
    reshaped: Reshaped
    retyped: frozenset[Declaration]


def labelled_list(project: Project, module: Module, loop: Loop) -> LabelledList | None:
    """The list that the loop runs over, if all its objects are written out and can take a key."""
    holders = holders_in(module, loop.items.expr)
    return project.once(_labelled, (module, holders[0])) if holders else None


def _labelled(project: Project, about: tuple[Module, Declaration]) -> LabelledList | None:
    with suppress(Lost, RecursionError):
        flow = flow_through(project, *about)
        variables = [holder for holder in flow.holders if holder.kind == "variable"]
        types = [type_ for each in variables if (type_ := each.body.arguments.get("type"))]
        typed = [(each.file, made) for each in types if (made := _object_type(each))]
        name = _unused_name(flow, [made for _, made in typed])
        splices = [(file, _prepended(file, made, f"{name} = string")) for file, made in typed]
        labels = _labels(list(flow.objects.values()))
        for ((file, _), made), label in zip(flow.objects.items(), labels, strict=True):
            splices.append((file, _prepended(file, made, f"{name} = {quote(label)}")))
        return LabelledList(
            frozenset(splices),
            frozenset([*flow.holders.values(), *flow.callers]),
            Reshaped.of([*flow.carriers, *types], flow.readers),
            frozenset(variables),
        )
    return None


def _object_type(type_: Argument) -> ObjectOf | None:
    """None if the type has room for any field. A set would change its order with a new one."""
    match type_.expr:
        case Call("list" | "map", (Call("object", (ObjectOf() as made,)),)):
            return made
        case Name("any") | Call("list" | "map", (Name("any") | Call("map", (Name(),)),)):
            return None
    raise Lost


def _unused_name(flow: Flow, types: list[ObjectOf]) -> str:
    taken = flow.fields.union(*map(_fields, [*flow.objects.values(), *types]))
    for name in FIELD_NAMES:
        if name not in taken:
            return name
    raise Lost


def _fields(made: ObjectOf) -> dict[str, Expr]:
    fields = {k.value: v for k, v in made.items if type(k) is Literal and type(k.value) is str}
    if not fields or len(fields) < len(made.items):
        raise Lost
    return fields


def _prepended(file: SourceFile, made: ObjectOf, pair: str) -> Splice:
    text, first = file.document.text, made.items[0][0].start
    indent = text[text.rfind("\n", 0, first) + 1 : first]
    if (opening := _END_OF_LINE.match(text, made.start + 1)) and not indent.strip():
        return Splice(opening.end(), opening.end(), indent + pair + line_end(text))
    return Splice(first, first, f"{pair}, ")


def _labels(objects: Sequence[ObjectOf]) -> list[str]:
    """As short as leaves objects that are written differently with different labels."""
    rows = [{k: v for k, v in _fields(made).items() if not is_secret(k)} for made in objects]
    plain = [{name: value for name, value in row.items() if not is_prose(name)} for row in rows]
    shortest = _varying(plain) if max(map(len, plain), default=0) > MAX_FIELDS else plain
    tries = [
        [_label(row, is_full) for row in table]
        for table, is_full in ((shortest, False), (plain, False), (plain, True))
    ]
    fit = [labels for labels in tries if all(0 < len(each) <= MAX_KEY_LENGTH for each in labels)]
    if not fit:
        raise Lost
    return max(fit, key=lambda labels: len(set(labels)))


def _varying(rows: list[dict[str, Expr]]) -> list[dict[str, Expr]]:
    def varies(name: str) -> bool:
        return len({_label({name: row[name]}, True) if name in row else "" for row in rows}) > 1

    names = set(filter(varies, {name for row in rows for name in row}))
    return [{name: value for name, value in row.items() if name in names} for row in rows]


def _label(row: dict[str, Expr], is_full: bool) -> str:
    words = [word for name, value in row.items() for word in _words(name, value, is_full)]
    return "_".join(words if is_full else dict.fromkeys(words))


def _words(name: str, value: Expr, is_full: bool) -> Iterator[str]:
    value = ungroup(value)
    if steps := steps_of(value):
        yield from steps if is_full else _telling(steps)
    elif isinstance(value, ObjectOf):
        for key, item in value.items:
            inner = str(key.value) if isinstance(key, Literal) else name
            if not (is_secret(inner) or is_prose(inner)):
                yield from _words(inner, item, is_full)
    elif not isinstance(value, Literal):
        for child in children(value):
            yield from _words(name, child, is_full)
    elif value.value is True:
        yield name
    elif value.value is not None and value.value is not False:
        yield from re.findall(r"[\w.:/*@-]+", to_string(value.value))


def _telling(steps: list[str]) -> list[str]:
    """A value goes by its own name, an attribute by that of its block."""
    match steps:
        case ["var" | "local", *_, last]:
            return [last]
        case ["module", *rest]:
            return rest
        case ["data", _, *rest] | [_, *rest]:
            return rest[:-1] or rest
    return steps
