"""What an edit newly asks of the Terraform that runs it, whose version is not known."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pipeline.analysis.blind_spots import BlindSpot
from pipeline.hcl.syntax import Call
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.references import unguarded
from pipeline.terraform.evaluation.calls import is_understood


def new_functions(before: Sequence[Module], after: Sequence[Module]) -> Iterator[BlindSpot]:
    """Yield each function that tfaudit does not know, and that no module called before."""
    found = _unknown_functions(after)
    old = _unknown_functions(before) if found else {}
    for name in sorted(found.keys() - old.keys()):
        why = "which is misspelt, or newer than tfaudit"
        yield BlindSpot(found[name], f"{found[name]} now calls {name}(), {why}")


def _unknown_functions(modules: Sequence[Module]) -> dict[str, str]:
    """Return a file that calls each. Types, such as `list(string)`, only look like calls."""
    return {
        node.name: argument.file.path
        for module in modules
        for each in module.declarations
        for name, argument in (*each.meta.all_arguments(), *each.body.all_arguments())
        if "(" in argument.text and not (name == "type" and each.kind in ("variable", "output"))
        for node in unguarded(argument.expr)
        if isinstance(node, Call) and not is_understood(node.name)
    }


def new_versions(before: Sequence[Module], after: Sequence[Module]) -> list[str]:
    """Return an assumption for each `required_version` that no module had before."""
    added = _required_versions(after) - _required_versions(before)
    return [f'a Terraform version that meets "{each}"' for each in sorted(added)]


def _required_versions(modules: Sequence[Module]) -> set[str]:
    blocks = (block for module in modules for block in module.of_kind("terraform"))
    wanted = (literal_string(block.body.arguments.get("required_version")) for block in blocks)
    return {each for each in wanted if each}
