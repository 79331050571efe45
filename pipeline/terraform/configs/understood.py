"""The parts of the language that tfaudit understands. A newer release may add others."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pipeline.terraform.configs.declarations import LABEL_COUNTS, RESOURCE_KINDS
from pipeline.terraform.configs.model import Argument, Declaration, Module, NestedBlock

_BLOCK_TYPES = frozenset({*LABEL_COUNTS, "local", "language"})
_CONDITIONS = frozenset({"enabled", "precondition", "postcondition"})
_LIFECYCLE = {
    **dict.fromkeys(RESOURCE_KINDS, _CONDITIONS),
    "resource": _CONDITIONS
    | {"create_before_destroy", "prevent_destroy", "destroy"}
    | {"ignore_changes", "replace_triggered_by", "action_trigger"},
    "module": frozenset({"enabled"}),
}
_ESCAPING_BLOCK = "_"
_ABOUT_WARNINGS = "ignore_nested_deprecations"


class Unfamiliar(NamedTuple):
    """Something in the source that tfaudit does not understand, and the arguments it holds."""

    what: str
    declaration: Declaration
    arguments: tuple[Argument, ...]

    def __str__(self) -> str:
        return f"{self.what} ({self.declaration.file.path}:{self.declaration.line})"


def unfamiliar_blocks(module: Module) -> Iterator[Unfamiliar]:
    """Yield the top-level blocks of a type that is not understood."""
    for each in module.declarations:
        if each.kind not in _BLOCK_TYPES:
            arguments = tuple(argument for _, argument in each.body.all_arguments())
            yield Unfamiliar(f"the block type {each.kind}", each, arguments)


def legacy_files(module: Module) -> Iterator[Unfamiliar]:
    """Yield a block of each file that only Terraform 0.11 accepts, which has no `moved` blocks."""
    firsts = {each.file: each for each in reversed(module.declarations)}
    for file, first in firsts.items():
        if file.document.is_legacy:
            yield Unfamiliar("a file in the syntax of Terraform 0.11", first, ())


def unfamiliar_settings(declaration: Declaration) -> Iterator[Unfamiliar]:
    """Yield what is not understood in a resource or module call, and is not its provider's."""
    if (understood := _LIFECYCLE.get(declaration.kind)) is None:
        return
    is_call = declaration.kind == "module"
    for block in (*declaration.meta.blocks, *declaration.body.blocks):
        if block.type == "lifecycle":
            for name, argument in block.body.arguments.items():
                if name not in understood:
                    yield Unfamiliar(f"the lifecycle setting {name}", declaration, (argument,))
            inner = (each for each in block.body.blocks if each.type not in understood)
            yield from (_nested(each, declaration) for each in inner)
        elif is_call or block.type == _ESCAPING_BLOCK:
            yield _nested(block, declaration)


def unfamiliar_arguments(call: Declaration, child: Module) -> Iterator[Unfamiliar]:
    """Yield the arguments of a call that are neither variables nor known meta-arguments."""
    for name, argument in call.body.arguments.items() if child.is_complete else ():
        if name not in child.variables and name != _ABOUT_WARNINGS:
            yield Unfamiliar(f"the argument {name} of {call.address}", call, (argument,))


def _nested(block: NestedBlock, declaration: Declaration) -> Unfamiliar:
    arguments = tuple(argument for _, argument in block.body.all_arguments())
    return Unfamiliar(f"the nested block {block.type}", declaration, arguments)
