"""Declines a fix to code that only a Terraform without `moved` blocks can run."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.fix.reasons import needs_upgrade
from pipeline.fix.source.expressions import arguments_of
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Call, walk
from pipeline.terraform.configs.model import Module
from pipeline.terraform.providers.catalogue import Catalogue


def check_syntax(usage: ModuleUsage, module: Module) -> None:
    """Raise Declined if the module or a caller has syntax that Terraform has since removed."""
    for each in usage.with_callers(module):
        for path, line, syntax in _removed_in(each, usage.catalogue):
            obstacle = f"{path}:{line} {syntax}, which no Terraform with moved blocks accepts"
            raise needs_upgrade(path, obstacle)


def _removed_in(module: Module, catalogue: Catalogue) -> Iterator[tuple[str, int, str]]:
    for declaration in module.declarations:
        is_resource = declaration.kind == "resource" and not declaration.file.is_json
        schema = catalogue.resource(declaration.type) if is_resource else None
        for block in declaration.body.blocks if schema else ():
            member = schema and schema.members.get(block.type)
            if member and member.kind == "map" and not member.nesting:
                yield block.file.path, block.file.line(block.start), f"has {block.type} as a block"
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
