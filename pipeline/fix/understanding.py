"""Declines a fix where the modules on the way use a part of the language that is not understood."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import arguments_of
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Call, walk
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.understood import (
    Unfamiliar,
    legacy_files,
    unfamiliar_arguments,
    unfamiliar_blocks,
    unfamiliar_settings,
)
from pipeline.terraform.evaluation.calls import is_understood


def check_understood(usage: ModuleUsage, module: Module) -> None:
    """Raise Declined unless all of the module, and of those that call it, is understood."""
    on_the_way = usage.with_callers(module)
    found = [each for one in on_the_way for each in usage.once(_unfamiliar_in, one)]
    for child in on_the_way:
        calls = (call for m, call in usage.lineage.callers.get(child, ()) if m in on_the_way)
        found += [each for call in calls for each in unfamiliar_arguments(call, child)]
    if found:
        raise Declined(
            FixReason.NOT_UNDERSTOOD,
            f"tfaudit does not understand {found[0]}, so it cannot predict the plan",
            "Convert it by hand, and read the plan",
        )


def _unfamiliar_in(_: ModuleUsage, module: Module) -> list[Unfamiliar]:
    settings = (each for block in module.declarations for each in unfamiliar_settings(block))
    return [*legacy_files(module), *unfamiliar_blocks(module), *settings, *_functions(module)]


def _functions(module: Module) -> Iterator[Unfamiliar]:
    for declaration in module.declarations:
        for name, argument in arguments_of(declaration):
            is_type = name == "type" and declaration.kind in ("variable", "output")
            for node in walk(argument.expr) if not is_type and "(" in argument.text else ():
                if isinstance(node, Call) and not is_understood(node.name):
                    yield Unfamiliar(f"the function {node.name}", declaration, (argument,))
