"""Moves that a Terragrunt unit states for itself, in a file that it generates beside its source."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from pipeline.fix.moves import Move, Renames
from pipeline.fix.source.splicing import FileSplice, Splice, line_end
from pipeline.fix.usage import ModuleUsage
from pipeline.sources.tree import join
from pipeline.terraform.configs.model import SourceFile
from pipeline.terraform.configs.moved import moved_text
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.roots.layout import TERRAGRUNT_FILE, is_above_terragrunt
from pipeline.terraform.roots.terragrunt.config import Unit
from pipeline.terraform.roots.terragrunt.units import is_unit


def can_state(usage: ModuleUsage, environment: Environment, moves: Sequence[Move]) -> bool:
    """Return whether the environment's unit can generate these moves for its state alone."""
    owner = usage.owner(environment)
    if not environment.is_terragrunt or is_above_terragrunt(owner.loader.tree, environment.root):
        return False
    # Without a source the file would be generated among the module's own.
    is_apart = environment.remote is not None or environment.module != environment.root
    siblings = [each for each in owner.group.environments if each.root == environment.root]
    file = unit_file(owner, environment)
    return (
        is_apart
        and len(siblings) == 1
        and file is not None
        and all(each.name != "generate" for each in file.document.attributes)
        and file.path not in owner.once(_read_by_others, None)
        # A heredoc would read these as its own templates.
        and not any(mark in moved_text(m.ends({}) for m in moves) for mark in ("${", "%{"))
    )


def unit_file(owner: ModuleUsage, environment: Environment) -> SourceFile | None:
    file = owner.loader.document(owner.loader.tree, join(environment.root, TERRAGRUNT_FILE))
    return file if isinstance(file, SourceFile) else None


def _read_by_others(usage: ModuleUsage, _: None) -> set[str]:
    """Return the files that some unit includes."""
    roots = {each.root for each in usage.group.environments if is_unit(usage.loader, each.root)}
    units = [Unit(usage.loader, root) for root in roots]
    return {path for unit in units if unit.layers for path in unit.opened - {unit.path}}


def generate_blocks(
    usage: ModuleUsage, moves: Sequence[Move], renames: Renames
) -> Iterator[FileSplice]:
    """Yield the splices that end each unit's file with a `generate` block for its moves."""
    by_unit: dict[Environment, list[Move]] = defaultdict(list)
    for move in moves:
        by_unit[move.environment].append(move)
    for environment, own in by_unit.items():
        file = unit_file(owner := usage.owner(environment), environment)
        assert file
        text, name = file.document.text, _free_name(owner, environment)
        body = moved_text(move.ends(renames) for move in own).strip().split("\n")
        lines = [
            *([""] if text.endswith("\n") else ["", ""]),
            "# These keys are this unit's own. The block can go once it has been applied.",
            f'generate "{name}" {{',
            f'  path      = "{name}.tf"',
            '  if_exists = "overwrite_terragrunt"',
            "  contents  = <<-EOT",
            *(f"    {line}" if line else "" for line in body),
            "  EOT",
            "}",
        ]
        yield file, Splice(len(text), len(text), "".join(each + line_end(text) for each in lines))


def _free_name(owner: ModuleUsage, environment: Environment) -> str:
    """Return a name that no file of the working folder has, nor any of the unit's blocks."""
    root, unit = environment.root_module(owner.loader), Unit(owner.loader, environment.root)
    files = {*root.tree.names(root.folder), *owner.loader.tree.names(environment.root)}
    read = (
        owner.loader.document(owner.loader.tree, p) for p in (unit.opened if unit.layers else ())
    )
    code = "".join(each.code for each in read if isinstance(each, SourceFile))
    names = ("moved" if n == 1 else f"moved_{n}" for n in count(1))
    return next(
        name
        for name in names
        if files.isdisjoint((f"{name}.tf", f"{name}.tofu"))
        and f'"{name}"' not in code
        and f"{name}.tf" not in code
    )
