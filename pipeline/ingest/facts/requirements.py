"""The versions of Terraform and of providers that a module asks for, or that bind it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pipeline.conventions import Conventions
from pipeline.hcl import syntax
from pipeline.ingest.facts.rows import Rows
from pipeline.sources.tree import join
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Argument, Module, SourceFile
from pipeline.terraform.configs.moved import allows_moved_blocks
from pipeline.terraform.evaluation.legacy import is_legacy
from pipeline.terraform.lineage.contexts import Lineage
from pipeline.terraform.roots.automation import terraform_that_runs

LOCK_FILE = ".terraform.lock.hcl"
_PUBLIC_REGISTRY = re.compile(r"^registry\.(terraform\.io|opentofu\.org)/")
_TERM = re.compile(r"(~>|[<>!]?=|[<>])?\s*v?(\d{1,6})((?:\.\d+)*)")


class _Requirement(NamedTuple):
    """A constraint, or a locked version. `provider` is a local name, or `terraform` itself."""

    provider: str
    versions: str | None
    path: str
    line: int
    source: str | None


def record(
    rows: Rows, lineage: Lineage, conventions: Conventions, modules: Sequence[Module]
) -> None:
    @cache
    def stated(module: Module) -> list[_Requirement]:
        found = [*_locked(lineage.loader, module), *_constrained(module)]
        return [each for each in found if each.versions and each.source]

    allows_moves = cache(allows_moved_blocks)

    @cache
    def before_moves(module: Module) -> list[tuple[str, str]]:
        """Return each file that holds it to a Terraform without `moved`, and the version."""
        own = (each for each in _constrained(module) if each.source is None)
        found = [(each.path, each.versions) for each in own if each.versions]
        if not lineage.callers[module]:
            pin = terraform_that_runs(module.tree, module.folder, module)
            found += [pin] if pin else []
        return [(path, versions) for path, versions in found if not allows_moves(versions)]

    for module in modules:
        _record_own(rows, lineage.loader, module)
        used = {declaration.type.partition("_")[0] for declaration in module.resources.values()}
        chain, seen = [module], {module}
        for member in chain:
            callers = dict.fromkeys(c for c, _ in lineage.callers[member] if c not in seen)
            chain += callers
            seen.update(callers)
        binding = (
            each for each in chain if each is module or not conventions.is_example(each.folder)
        )
        old = next((min(held) for each in binding if (held := before_moves(each))), (None, None))
        is_old = is_legacy(module)
        if old[0] or is_old:
            rows.add(
                "old_terraform_facts",
                module_dir=module.folder,
                path=old[0],
                versions=old[1],
                is_legacy=is_old,
            )
        found: dict[tuple[str, str | None], _Requirement] = {}
        for requirement in (each for member in chain for each in stated(member)):
            if requirement.provider in used or module.calls:
                found.setdefault(requirement[:2], requirement)
        for provider, versions, path, *_ in found.values():
            lowest, highest = _majors(versions or "")
            rows.add(
                "provider_requirements",
                module_dir=module.folder,
                provider=provider,
                versions=versions,
                path=path,
                lowest_major=lowest,
                highest_major=highest,
            )


def _record_own(rows: Rows, loader: Loader, module: Module) -> None:
    """Add what the module itself requires, and what only its lock file names."""
    locks = {each.source: each for each in _locked(loader, module)}
    required = list(_constrained(module))
    sources = {each.source for each in required}
    unstated = (
        lock._replace(versions=None) for lock in locks.values() if lock.source not in sources
    )
    for each in (*required, *unstated):
        rows.add(
            "version_requirements",
            module_dir=module.folder,
            name=each.provider,
            source=each.source,
            version_constraint=each.versions,
            locked_version=lock.versions if (lock := locks.get(each.source)) else None,
            path=each.path,
            line=each.line,
        )


def _locked(loader: Loader, module: Module) -> Iterator[_Requirement]:
    if LOCK_FILE not in module.tree.names(module.folder):
        return
    file = loader.document(module.tree, join(module.folder, LOCK_FILE))
    if not isinstance(file, SourceFile):
        return
    for block in file.document.blocks:
        for name, expr, *_ in block.attributes:
            if name == "version" and block.labels and isinstance(expr, syntax.Literal):
                source, line = _address(block.labels[0]), file.line(block.start)
                yield _Requirement(
                    source.rpartition("/")[2], str(expr.value), file.path, line, source
                )


def _constrained(module: Module) -> Iterator[_Requirement]:
    settings = module.of_kind("terraform")
    entries = [
        (name, argument)
        for block in (block for each in settings for block in each.body.blocks)
        if block.type == "required_providers"
        for name, argument in block.body.arguments.items()
    ]
    sources = {name: _field(argument.expr, "source") for name, argument in entries}
    for provider in module.of_kind("provider"):
        if argument := provider.body.arguments.get("version"):
            source = _address(sources.get(provider.name) or provider.name)
            yield _requirement(provider.name, argument, source)
    for name, argument in entries:
        yield _requirement(name, argument, _address(sources[name] or name))
    for each in settings:
        if argument := each.body.arguments.get("required_version"):
            yield _requirement("terraform", argument, None)


def _requirement(name: str, argument: Argument, source: str | None) -> _Requirement:
    versions = literal_string(argument) or _field(argument.expr, "version")
    return _Requirement(name, versions, argument.file.path, argument.line, source)


def _field(expr: syntax.Expr, name: str) -> str | None:
    for pair in expr.items if isinstance(expr, syntax.ObjectOf) else ():
        match pair:
            case syntax.Literal(key), syntax.Literal(str(text)) if key == name:
                return text
    return None


def _address(source: str) -> str:
    """Return a provider's source in one spelling: in lower case, and without a public registry."""
    short = _PUBLIC_REGISTRY.sub("", source.lower())
    return short if "/" in short else f"hashicorp/{short}"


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
