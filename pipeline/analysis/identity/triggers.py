"""When the provisioners of a `null_resource` or `terraform_data` run again."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal

from pipeline.analysis.identity.keepers import held_addresses, held_parts
from pipeline.hcl.syntax import Call, Name, walk
from pipeline.terraform.configs.local_values import through_locals
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import (
    collections_in,
    referenced_names,
    references,
    traversal,
)
from pipeline.terraform.configs.selections import iterator_of, selections_in
from pipeline.terraform.lineage.functions.registry import IMPURE
from pipeline.terraform.plan.lifecycle import EVERYTHING, ignored_paths
from pipeline.terraform.providers.quirks import TRIGGER_ARGUMENTS


def always_reruns(module: Module, declaration: Declaration) -> bool:
    """Return whether the triggers hold all of a value that is new on every run, such as a time."""
    name = TRIGGER_ARGUMENTS.get(declaration.type, "")
    argument, ignored = declaration.body.arguments.get(name), ignored_paths(declaration)
    if argument is None or name in ignored or EVERYTHING in ignored:
        return False
    values = filter(None, through_locals(module, [argument.expr], held_addresses).values())
    parts = (part for each in (argument, *values) for part in held_parts(each.expr))
    return any(isinstance(part, Call) and part.name in IMPURE for part in parts)


def shared_triggers(
    declaration: Declaration, leaders: Collection[str]
) -> Literal["lists", "leaders", "other"] | None:
    """Return what the triggers hold, if they can change and are the same for every instance.

    That is all the `lists` that the block selects from, or else one of the `leaders` that it
    follows, or some `other` value.
    """
    argument = declaration.body.arguments.get(TRIGGER_ARGUMENTS.get(declaration.type, ""))
    if argument is None:
        return None
    names = {node.name for node in walk(argument.expr) if isinstance(node, Name)}
    if not names or iterator_of(declaration) in names:
        return None
    held = {".".join(referenced_names(each)[:2]) for each in references(argument.expr)}
    selected = [selection.collection for selection in selections_in(declaration)]
    stored = [
        any(traversal(each)[0] == "self" for each in references(collection))
        or (bool(read := collections_in(collection)) and read <= held)
        for collection in selected
    ]
    if stored and all(stored):
        return "lists"
    return "other" if held.isdisjoint(leaders) else "leaders"
