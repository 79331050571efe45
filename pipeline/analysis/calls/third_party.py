"""Which modules are somebody else's, so that what happens in them is reported on the call."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from pipeline.analysis.calls.entries import ModuleEntry
from pipeline.conventions import Conventions
from pipeline.sources.tree import Tree, Unreadable, folder_of, join
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.roots.environments import has_backend

_LICENCE = re.compile(r"(?i)(licen[cs]e|copying)(\.md|\.txt)?")
_README = re.compile(r"(?i)readme(\.\w+)?")
_PROVIDER_META = re.compile(r'provider_meta\s+"\w+"\s*\{[^}]*?/(terraform-\w+-[\w-]+)')
_REGISTRY_SOURCE = re.compile(r'source\s*=\s*"([\w-]+)/[\w-]+/\w+["/]')


class ThirdParty:
    """The modules that are not audited, and the vendored copies in audited repositories."""

    def __init__(self, conventions: Conventions, environments: Iterable[Environment]) -> None:
        self._conventions = conventions
        self._run_by_units = {each.module for each in environments if each.is_terragrunt}
        self._is_copy = cache(self._is_in_copy)
        self.includes = cache(self._includes)

    def _includes(self, module: Module) -> bool:
        if not module.is_audited:
            return True
        stated = self._conventions.is_vendored(module.folder)
        is_vendored = self._is_copy(module.tree, module.folder) if stated is None else stated
        return is_vendored and not self._is_applied(module)

    def entry(self, instance: ModuleInstance) -> ModuleEntry | None:
        """Return where audited code reaches a third-party module instance, if it does."""
        for each in instance.ancestry():
            if not self.includes(each.module):
                break
            if each.call is None:
                return ModuleEntry(each) if each.evaluation.environment.remote else None
            if not self.includes(each.call.block.parent.module):
                return ModuleEntry(each)
        return None

    def _is_applied(self, module: Module) -> bool:
        """Return whether it is a root module, which has no call to report on."""
        if self._conventions.is_example(module.folder):
            return False
        names = module.tree.names(module.folder)
        return (
            has_backend(module)
            or bool(module.of_kind("provider"))
            or module.folder in self._run_by_units
            or any(name.endswith(VARIABLE_SUFFIXES) for name in names)
        )

    def _is_in_copy(self, tree: Tree, folder: str) -> bool:
        """Return whether the folder, or one above, has a publisher that the repository is not."""
        if folder == ".":
            return False
        if publisher := next(_publishers(tree, folder), None):
            return (
                publisher.lower() not in " ".join([tree.repo, *_texts(tree, ".", _README)]).lower()
            )
        return self._is_copy(tree, folder_of(folder))


def _publishers(tree: Tree, folder: str) -> Iterator[str]:
    """Yield the package that the module says it is, or its namespace if it has its own licence."""
    for text in _texts(tree, folder, re.compile(r"versions\.tf")):
        yield from _PROVIDER_META.findall(text)
    if any(map(_LICENCE.fullmatch, tree.names(folder))):
        for text in _texts(tree, folder, _README):
            yield from _REGISTRY_SOURCE.findall(text)


def _texts(tree: Tree, folder: str, names: re.Pattern[str]) -> Iterator[str]:
    for name in filter(names.fullmatch, tree.names(folder)):
        with suppress(Unreadable):
            yield tree.read(join(folder, name)).decode(errors="replace")
