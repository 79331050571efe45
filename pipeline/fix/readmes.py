"""Finds the READMEs that describe inputs which a fix changes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from pipeline.files import decode_text
from pipeline.hcl.syntax import Document
from pipeline.sources.tree import Unreadable, folder_of, join
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.overlay import EditedLoader, RepoPath


def outdated(loader: Loader, files: Mapping[RepoPath, Document]) -> Iterator[str]:
    """Yield a warning for each README that lists the variables of a module whose inputs change."""
    edited, tree = EditedLoader(loader, files), loader.tree
    for folder in sorted({folder_of(at.path) for at in files if at.repo == tree.repo}):
        old, new = (_inputs(each.module(folder)) for each in (loader, edited))
        changed = [name for name in {**old, **new} if old.get(name) != new.get(name)]
        if changed and tree.is_file(path := join(folder, "README.md")):
            with suppress(Unreadable):
                words = set(re.findall(r"[\w-]+", decode_text(tree.read(path)).replace("\\", "")))
                if words.intersection(changed) or words.issuperset(old):
                    names = " and ".join(f"var.{name}" for name in changed)
                    yield f"warning: update {path} for {names}, with terraform-docs if you use it"


def _inputs(module: Module) -> dict[str, list[str]]:
    return {
        name: [argument.text for argument in variable.body.arguments.values()]
        for name, variable in module.variables.items()
    }
