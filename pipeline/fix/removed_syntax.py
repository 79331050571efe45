"""Declines a fix to code that only a Terraform without `moved` blocks can run."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.fix.reasons import needs_upgrade
from pipeline.fix.source.expressions import arguments_of
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Call, walk
from pipeline.terraform.configs.model import Module


def check_syntax(usage: ModuleUsage, module: Module) -> None:
    """Raise Declined if the module or a caller has a quoted type, or calls `list` or `map`."""
    for each in usage.with_callers(module):
        for path, line, syntax in _removed_in(each):
            obstacle = f"{path}:{line} {syntax}, which no Terraform with moved blocks accepts"
            raise needs_upgrade(path, obstacle)


def _removed_in(module: Module) -> Iterator[tuple[str, int, str]]:
    for declaration in module.declarations:
        for name, argument in arguments_of(declaration):
            file, text = argument.file, argument.text
            if file.is_json:
                continue
            if name == "type" and declaration.kind in ("variable", "output"):
                if text.startswith('"'):
                    yield file.path, argument.line, "has a type in quotes"
            elif "list(" in text or "map(" in text:
                called = {node.name for node in walk(argument.expr) if isinstance(node, Call)}
                for function in sorted(called & {"list", "map"}):
                    yield file.path, argument.line, f"calls {function}()"
