"""Finds names for the elements of a list whose values may be unknown before an apply.

`[aws_subnet.a.id, aws_subnet.b.id]` can become `{ a = aws_subnet.a.id, b = aws_subnet.b.id }`.
A list that a `for` makes from a map, as in `[for s in aws_subnet.a : s.id]`, keeps that map's keys.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipeline.fix.source.expressions import Code, block_at, code_of, defined, steps_of
from pipeline.fix.strategies.evaluating import evaluate
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Expr, For, Literal, ObjectOf, Template, TupleOf, ungroup
from pipeline.terraform.configs.model import Argument, Module
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.values.model import Map, Seq, Value
from pipeline.terraform.values.secrets import looks_like_credential

_LAST_PART = re.compile(r"[:/]([A-Za-z][\w.-]*)$")
_NAME = re.compile(r"[\w.@-]+")


class NamedLiteral(NamedTuple):
    """A list literal with a name for each element, or a `for` over a map or set with none."""

    argument: Argument
    names: tuple[str, ...]
    is_over_a_set: bool = False

    @property
    def is_keyed(self) -> bool:
        return isinstance(code_of(self.argument).expr, For)


def named_literal(
    usage: ModuleUsage, owner: Module, argument: Argument, *, is_sample: bool
) -> NamedLiteral | None:
    """Return the argument with its names. Any string names itself in a list that `is_sample`."""
    made = code_of(argument)
    if argument.file.is_json:
        return None
    if isinstance(made.expr, For) and not made.expr.key and owner.tree is usage.loader.tree:
        over = made.part(made.expr.collection)
        is_set = defined(owner, over).operand_of("toset") is not None
        return NamedLiteral(argument, (), is_set) if _is_keyed(usage, owner, over) else None
    if not isinstance(made.expr, TupleOf):
        return None
    names = _names_for([_steps(item, is_sample) for item in made.expr.items])
    return None if names is None else NamedLiteral(argument, names)


def _is_keyed(usage: ModuleUsage, owner: Module, code: Code) -> bool:
    block = block_at(owner, address_of(code.expr))
    values = [evaluate(use, code) for use in usage.uses(owner)]
    return bool(block and block.for_each) or (bool(values) and all(map(_has_keys, values)))


def _has_keys(value: Value) -> bool:
    if isinstance(value, Seq) and value.kind == "set":
        return all(isinstance(each, str) for each in value.items)
    return isinstance(value, Map)


def _steps(item: Expr, is_sample: bool) -> list[str] | None:
    """Return the names in a reference, or the one at the end of an ARN or a path.

    A sample's object goes by its first field that has any.
    """
    match ungroup(item):
        case ObjectOf(pairs) if is_sample:
            return next(filter(None, (_steps(value, True) for _, value in pairs)), None)
        case Literal(str(text)) | Template((*_, Literal(str(text)))):
            found = _LAST_PART.search(text)
            is_whole = is_sample and isinstance(ungroup(item), Literal)
            word = found[1] if found else re.split("[:/]", text)[-1] if is_whole else ""
            word = word if not word or _NAME.fullmatch(word) else "example"
            return ["", word] if word and not looks_like_credential(word) else None
    return steps_of(ungroup(item))


def _names_for(references: Sequence[list[str] | None]) -> tuple[str, ...] | None:
    """Return the shortest names that tell the references apart, each given by its steps."""
    if not all(steps and len(steps) > 1 for steps in references):
        return None
    for names in zip(*(_names(steps) for steps in references if steps), strict=True):
        if len(set(names)) == len(names):
            return names
    return None if references else ()


def _names(steps: list[str]) -> Iterator[str]:
    """Yield ever longer names for a reference.

    The block's name, then with its instance key, then with the attribute, then with the type.
    """
    steps = steps[1:] if steps[0] == "data" and len(steps) > 2 else steps
    for part in (steps[1:2], steps[1:-1] or steps[1:], steps[1:], steps):
        yield "_".join(filter(None, part))
