"""Tells examples, and modules that are there to be called, from root modules that are applied."""

from __future__ import annotations

import re
from functools import cache, cached_property

from pipeline.analysis.tracing import TracedGroup
from pipeline.conventions import DEFAULT_CONVENTIONS
from pipeline.sources.tree import join, text_or_empty
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.roots.environments import has_backend
from pipeline.terraform.roots.layout import layout_of
from pipeline.terraform.roots.terragrunt.units import is_unit

_LIBRARY_FOLDERS = frozenset({"module", "modules", "_modules", "terraform-modules"})
_REGISTRY_NAME = re.compile(r"(?:^|[/+])terraform-(?:aws|google|azurerm|oci|kubernetes)-[^/+]+$")
_OF_MODULES = re.compile(r"[-_.]modules$", re.IGNORECASE)
_OF_A_ROOT = (*VARIABLE_SUFFIXES, ".tfvars.example", ".tfvars.sample", ".terraform.lock.hcl")
_SOURCE = re.compile(r'\bsource\s*=\s*"([^"\n]+)"')
_DEMO = re.compile(r"(?:^|[/_-])(?:demo|example|sample|e2e)s?(?:$|[/_-])")


class FolderRoles:
    """What each folder of a traced group is for."""

    def __init__(self, group: TracedGroup) -> None:
        self._group, self._loader = group, group.lineage.loader
        self._conventions = group.project.conventions
        self.is_example = cache(self._is_example)
        self.is_showcase = cache(self._is_showcase)
        self.is_library = cache(self._is_library)

    def _is_example(self, folder: str) -> bool:
        """Return whether the folder is only an example or a test, and so has no state.

        Users also list applied folders, such as sandboxes, among the config's low-priority paths.
        """
        if not self._conventions.is_example(folder):
            return False
        return folder not in self._called_for_real and not self._is_applied(folder)

    def _is_showcase(self, folder: str) -> bool:
        """Return whether the folder only shows or tests what others call, even if it is applied.

        An applied sandbox does not, nor does an environment that is named `test`.
        """
        if not self._conventions.is_example(folder):
            return False
        if self.is_published or self.is_example(folder) or _DEMO.search(folder):
            return True
        top, _, below = folder.partition("/")
        if top != "test" or DEFAULT_CONVENTIONS.is_example(below):
            return DEFAULT_CONVENTIONS.is_example(folder)
        beside = {each.partition("/")[0] for each in layout_of(self._loader.tree).configured}
        return not (self._is_stated(folder) or any(map(self._conventions.is_production, beside)))

    def _is_stated(self, folder: str) -> bool:
        # A bare `*` is said of every root module, and so says nothing about this one.
        stated = (each for each in self._group.project.settings.environments if each.root != "*")
        return any(each.covers(folder) for each in stated)

    def _is_applied(self, folder: str) -> bool:
        return (
            self._is_stated(folder)
            or any(each.state and each.root == folder for each in self._group.environments)
            or is_unit(self._loader, folder)
            or has_backend(self._loader.module(folder))
        )

    @cached_property
    def _called_for_real(self) -> set[str]:
        """Return the folders that an applied root, or a module that is no example, leads to."""

        def is_real(folder: str) -> bool:
            return not self._conventions.is_example(folder) or self._is_applied(folder)

        found = {each.module for each in self._group.environments if is_real(each.root)}
        found |= {module.folder for module in self._group.modules if is_real(module.folder)}
        pending = [module for module in self._group.modules if module.folder in found]
        for module in pending:
            for call in module.calls.values():
                child = self._loader.child(module, call)
                if not isinstance(child, Module) or child.tree is not module.tree:
                    continue
                if child.folder not in found:
                    found.add(child.folder)
                    pending.append(child)
        return found

    def _is_library(self, environment: Environment) -> bool:
        """Return whether its root is there to be called, with no sign that it is applied."""
        module = self._loader.module(environment.module)
        if environment.variables or environment.is_terragrunt or environment.state:
            return False
        is_in_library_folder = not _LIBRARY_FOLDERS.isdisjoint(module.folder.split("/"))
        # Some modules that are there to be called configure their own provider.
        is_the_product = (module.folder == "." and self.is_published) or (
            is_offered(module) and bool(module.required_variables)
        )
        is_the_product |= is_in_library_folder and not _has_files_of_a_root(module)
        # Terragrunt, in a repository of its own, fills in a backend that has no settings.
        is_blank = not any(each.body.arguments or each.body.blocks for each in module.backends)
        if has_backend(module) and not (is_blank and is_the_product and is_offered(module)):
            return False
        if module.of_kind("provider") and not is_the_product:
            return False
        is_meant = is_in_library_folder or self.is_published or _waits_for_a_caller(module)
        return (is_meant or is_offered(module)) and not self._conventions.is_example(module.folder)

    @cached_property
    def is_published(self) -> bool:
        """Return whether the repository itself is a module, by its layout or its name."""
        top = [module for module in self._group.modules if module.folder == "."]
        is_called = any(self._group.lineage.callers.get(module) for module in top)
        is_named = bool(top and _REGISTRY_NAME.search(self._loader.tree.repo))
        return is_called or (is_named and not has_backend(top[0]))


def _has_files_of_a_root(module: Module) -> bool:
    return any(path.endswith(_OF_A_ROOT) for path in module.tree.below(module.folder))


def _waits_for_a_caller(module: Module) -> bool:
    """Return whether it is laid out as a module, and nothing below it gives it any inputs.

    It names providers and requires inputs, or has a README, inputs and outputs of its own.
    """
    if _has_files_of_a_root(module):
        return False
    is_documented = module.folder != "." and module.tree.is_file(join(module.folder, "README.md"))
    if is_documented and module.variables and module.outputs:
        return True
    settings = (
        name for each in module.of_kind("terraform") for name, _ in each.body.all_arguments()
    )
    is_required = bool(module.required_variables)
    return is_required and any(name.startswith("required_providers.") for name in settings)


def is_offered(module: Module) -> bool:
    """Return whether it is in a repository of modules, or its README calls it from elsewhere."""
    parent, below, _ = module.folder.partition("/modules/")
    is_nested = bool(below) and parent in layout_of(module.tree).configured
    if module.folder != "." and _OF_MODULES.search(module.tree.repo) and not is_nested:
        return True
    text = text_or_empty(module.tree, join(module.folder, "README.md"))
    if module.folder == ".":
        return any(_is_source_of(module.tree.repo, each) for each in _SOURCE.findall(text))
    return bool(re.search(rf'source\s*=\s*"[^"\n]*//{re.escape(module.folder)}/?["?]', text))


def _is_source_of(repo: str, source: str) -> bool:
    """Return whether a registry address or a git URL names the top folder of the repository."""
    name = re.split("[/+]", repo)[-1].lower()
    *_, parent, last = ["", *source.lower().partition("?")[0].removesuffix(".git").split("/")]
    is_remote = parent != "" and not source.startswith(".")
    return is_remote and name in (last, f"terraform-{last}-{parent}")
