"""Sibling blocks that are the same but for some literals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from pipeline.hcl import syntax
from pipeline.ingest.facts.rows import Rows, place
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.model import Body, Declaration, Module

MAX_DIFFERENCES = 4
"""Where a group of look-alikes is cut. The rule asks for more."""
MAX_OPEN_GROUPS = 40
"""How many of the latest groups a block is compared with, so that the work stays linear."""


class _Outline(NamedTuple):
    declaration: Declaration
    structure: list[Hashable]
    literals: list[object]
    arguments: list[str]


def record(rows: Rows, module: Module) -> None:
    siblings: dict[Hashable, list[Declaration]] = defaultdict(list)
    for declaration in module.declarations:
        if declaration.kind in ("resource", "module"):
            source = literal_string(declaration.meta.arguments.get("source"))
            siblings[declaration.type, source, frozenset(declaration.body.arguments)].append(
                declaration
            )
    alike: dict[Hashable, list[_Outline]] = defaultdict(list)
    for key, declarations in siblings.items():
        for outline in map(_outline, declarations if len(declarations) > 2 else ()):
            alike[key, tuple(outline.structure)].append(outline)
    for outlines in alike.values():
        for (first, *others), differing in _groups(outlines):
            rows.add(
                "copy_facts",
                **place(module, first.declaration),
                copies=1 + len(others),
                others=" ".join(other.declaration.address for other in others),
                arguments=sum(1 for _ in first.declaration.body.all_arguments()),
                literals=len(first.literals),
                differing_literals=len(differing),
                differing_arguments=" ".join(sorted({first.arguments[at] for at in differing})),
            )


def _groups(outlines: list[_Outline]) -> list[tuple[list[_Outline], set[int]]]:
    """Return each group with the places of the literals that differ within it."""
    groups: list[tuple[list[_Outline], set[int]]] = []
    for outline in outlines:
        for members, differing in groups[-MAX_OPEN_GROUPS:]:
            pairs = enumerate(zip(members[0].literals, outline.literals, strict=True))
            wider = differing | {at for at, (one, two) in pairs if one != two}
            if len(wider) <= MAX_DIFFERENCES:
                members.append(outline)
                differing |= wider
                break
        else:
            groups.append(([outline], set()))
    return [group for group in groups if len(group[0]) > 1]


def _outline(declaration: Declaration) -> _Outline:
    outline = _Outline(declaration, [], [], [])
    _add_body(outline, declaration.body)
    # `for_each` cannot vary a provider or a lifecycle, so blocks that differ there are no copies.
    fixed = _Outline(declaration, outline.structure, [], [])
    _add_body(fixed, declaration.meta)
    outline.structure.append(tuple(fixed.literals))
    return outline


def _add_body(outline: _Outline, body: Body) -> None:
    for name in sorted(body.arguments):
        outline.structure.append(name)
        _add_expression(outline, name, body.arguments[name].expr)
    for block in body.blocks:
        outline.structure.append((block.type, block.labels))
        if block.for_each:
            _add_expression(outline, block.type, block.for_each.expr)
        _add_body(outline, block.body)
    outline.structure.append(None)


def _add_expression(outline: _Outline, argument: str, expr: syntax.Expr) -> None:
    for node in syntax.walk(expr):
        if type(node) is syntax.Literal:
            outline.literals.append(node.value)
            outline.arguments.append(argument)
        if type(node) is not syntax.Group:
            word = getattr(node, "name", None) or getattr(node, "operator", None)
            keys = _keys(node) if type(node) is syntax.ObjectOf else None
            outline.structure.append((type(node).__name__, word, keys, len(syntax.children(node))))


def _keys(node: syntax.ObjectOf) -> tuple[object, ...]:
    return tuple(key.value for key, _ in node.items if type(key) is syntax.Literal)
