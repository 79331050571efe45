"""Errors in a configuration as it is written, which hold whether or not a block has instances."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from pipeline.hcl.syntax import Expr, ObjectOf
from pipeline.terraform.configs.declarations import declarations_in
from pipeline.terraform.configs.dependencies import Dependencies, evaluated_meta, named
from pipeline.terraform.configs.loader import Loader, is_override_file
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.configs.references import FreeNames, attributes_read, references, traversal

Fault = tuple[Declaration, str]

# `ingress.value` is a dynamic block's iterator, and a resource's type has an underscore.
DECLARABLE = re.compile(r"(?:var|local|module|data)\..+|\w+_[\w-]+\.(?!key$|value$).+")
_READING_KINDS = ("check", "import")


def static_errors(
    loader: Loader, root: Module, free_names: FreeNames, *, may_lack_code: bool
) -> Iterator[Fault]:
    """Yield the errors of every module. `may_lack_code` leaves out those of the root module."""
    dependencies = Dependencies(loader, free_names)
    for module in modules_from(loader, root):
        if not module.is_complete or (module is root and may_lack_code):
            continue
        yield from _in_references(module, free_names)
        yield from _in_meta_blocks(module, free_names)
        yield from _in_overrides(module)
        yield from _in_calls(loader, module)
        if cycle := dependencies.cycle_in(module):
            first = next(each for each in named(module) if each.address == cycle[0])
            yield first, f"there is a cycle through {', '.join(cycle)}"
        if module is root:
            yield from _in_provider_references(root)
            yield from _in_backends(root)


def modules_from(loader: Loader, top: Module) -> list[Module]:
    """Return the module and all that it calls, directly or not."""
    modules, seen = [top], {top}
    for module in modules:
        for child in (loader.child(module, call) for call in module.calls.values()):
            if isinstance(child, Module) and child not in seen:
                seen.add(child)
                modules.append(child)
    return modules


def _in_references(module: Module, free_names: FreeNames) -> Iterator[Fault]:
    """Yield each reference to something that is not declared."""
    declared = {each.address for each in named(module)}
    for each in (*named(module), *(d for kind in _READING_KINDS for d in module.of_kind(kind))):
        for name, argument in (*each.body.all_arguments(), *evaluated_meta(each)):
            if each.kind == "variable" and not name.startswith("validation."):
                continue
            if each.kind == "check" and not name.startswith("assert."):
                continue
            for address in _addresses_in(argument, free_names):
                if address not in declared and DECLARABLE.fullmatch(address):
                    yield each, f"{address} is not declared"


def _addresses_in(argument: Argument, free_names: FreeNames) -> list[str]:
    free = free_names.of(argument.expr)
    read = (each for each in references(argument.expr) if traversal(each)[0] in free)
    return [address for each in read for address, _ in attributes_read(each)]


def _in_meta_blocks(module: Module, free_names: FreeNames) -> Iterator[Fault]:
    """Yield what a provisioner or a condition reads, and may not."""
    for each in module.resources.values():
        read = {name for _, a in evaluated_meta(each) for name in free_names.of(a.expr)}
        if "count" in read and not each.count:
            yield each, f"{each.address} reads count.index, but has no count"
        if "each" in read and not each.for_each:
            yield each, f"{each.address} reads each, but has no for_each"
        for block in each.meta.blocks:
            when = block.body.arguments.get("when")
            if when and when.text.strip('"') == "destroy":
                arguments = (argument for _, argument in block.body.all_arguments())
                for address in (found for a in arguments for found in _addresses_in(a, free_names)):
                    if DECLARABLE.fullmatch(address):
                        yield each, f"a destroy provisioner of {each.address} reads {address}"


def _in_overrides(module: Module) -> Iterator[Fault]:
    primary = [f for f in module.files if not is_override_file(posixpath.basename(f.path))]
    if len(primary) < len(module.files):
        bases = {d.address for file in primary for d in declarations_in(file, file.document.blocks)}
        for each in (each for each in named(module) if each.address not in bases):
            yield each, f"{each.address} is overridden, but not declared"


def _in_calls(loader: Loader, module: Module) -> Iterator[Fault]:
    """Yield each call that is repeated or ordered, and leads to a provider's configuration."""
    for call in module.calls.values():
        used = [name for name in ("count", "for_each", "depends_on") if name in call.meta.arguments]
        if used and isinstance(child := loader.child(module, call), Module):
            providers = (p for m in modules_from(loader, child) for p in m.of_kind("provider"))
            if any(p.body.blocks or p.body.arguments.keys() - {"alias"} for p in providers):
                yield call, f"{call.address} configures a provider, so it cannot have {used[0]}"


def _in_provider_references(root: Module) -> Iterator[Fault]:
    aliases = {
        (block.name, alias.text.strip('"'))
        for block in root.of_kind("provider")
        if (alias := block.body.arguments.get("alias"))
    }
    for each in (*root.resources.values(), *root.calls.values()):
        for names in (tuple(traversal(expr)) for expr in _providers_of(each)):
            is_missing = len(names) == 2 and names not in aliases
            if is_missing and not any("configuration_aliases" in f.code for f in root.files):
                yield each, f"the provider {'.'.join(names)} is not configured"


def _providers_of(block: Declaration) -> list[Expr]:
    given = block.meta.arguments.get("provider") or block.meta.arguments.get("providers")
    if given and isinstance(given.expr, ObjectOf):
        return [value for _, value in given.expr.items]
    return [given.expr] if given else []


def _in_backends(root: Module) -> Iterator[Fault]:
    holders = [
        settings
        for settings in root.of_kind("terraform")
        if not is_override_file(posixpath.basename(settings.file.path))
        for block in settings.body.blocks
        if block.type in ("backend", "cloud")
    ]
    if len(holders) > 1:
        yield holders[1], "there is more than one backend"
