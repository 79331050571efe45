"""Which major versions of each provider a module can run with, by its own word or its callers'."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pipeline.hcl import syntax
from pipeline.ingest.facts.rows import Rows
from pipeline.sources.tree import join
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Module, SourceFile
from pipeline.terraform.lineage.contexts import Lineage

LOCK_FILE = ".terraform.lock.hcl"
_TERM = re.compile(r"(~>|[<>!]?=|[<>])?\s*v?(\d{1,6})((?:\.\d+)*)")


class _Requirement(NamedTuple):
    provider: str
    versions: str
    path: str


def record(rows: Rows, lineage: Lineage, modules: Sequence[Module]) -> None:
    @cache
    def stated(module: Module) -> list[_Requirement]:
        return [*_locked(lineage.loader, module), *_constrained(module)]

    for module in modules:
        used = {declaration.type.partition("_")[0] for declaration in module.resources.values()}
        chain, seen = [module], {module}
        for member in chain:
            callers = dict.fromkeys(c for c, _ in lineage.callers[member] if c not in seen)
            chain += callers
            seen.update(callers)
        found: dict[tuple[str, str], _Requirement] = {}
        for requirement in (each for member in chain for each in stated(member)):
            if requirement.provider in used or module.calls:
                found.setdefault(requirement[:2], requirement)
        for provider, versions, path in found.values():
            lowest, highest = _majors(versions)
            rows.add(
                "provider_requirements",
                module_dir=module.folder,
                provider=provider,
                versions=versions,
                path=path,
                lowest_major=lowest,
                highest_major=highest,
            )


def _locked(loader: Loader, module: Module) -> Iterator[_Requirement]:
    if LOCK_FILE not in module.tree.names(module.folder):
        return
    file = loader.document(module.tree, join(module.folder, LOCK_FILE))
    for block in file.document.blocks if isinstance(file, SourceFile) else ():
        for name, expr, *_ in block.attributes:
            if name == "version" and block.labels and isinstance(expr, syntax.Literal):
                yield _Requirement(block.labels[0].rpartition("/")[2], str(expr.value), file.path)


def _constrained(module: Module) -> Iterator[_Requirement]:
    for provider in module.of_kind("provider"):
        if versions := literal_string(provider.body.arguments.get("version")):
            yield _Requirement(provider.name, versions, provider.file.path)
    for settings in module.of_kind("terraform"):
        for block in settings.body.blocks:
            for name, argument in block.body.arguments.items():
                versions = literal_string(argument) or _version_in(argument.expr)
                if versions and block.type == "required_providers":
                    yield _Requirement(name, versions, argument.file.path)


def _version_in(expr: syntax.Expr) -> str | None:
    for pair in expr.items if isinstance(expr, syntax.ObjectOf) else ():
        match pair:
            case syntax.Literal("version"), syntax.Literal(str(versions)):
                return versions
    return None


def _majors(versions: str) -> tuple[int, int | None]:
    lows, highs = [0], []
    for operator, digits, rest in _TERM.findall(versions):
        major = int(digits)
        if operator in ("", "=", "~>", ">", ">="):
            lows.append(major)
        if operator in ("", "=", "~>", "<="):
            highs.append(major)
        elif operator == "<":
            highs.append(major if rest.strip(".0") else major - 1)
    return max(lows), min(highs, default=None)
