"""What a patch leaves to the user: READMEs, samples, schemas and the Terraform version."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from pipeline.files import decode_text
from pipeline.fix.version_floor import least_minor
from pipeline.hcl.syntax import Document
from pipeline.sources.tree import Tree, folder_of, join, text_or_empty
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.overlay import EditedLoader, RepoPath

_SETTINGS = (".yaml", ".yml", ".json", ".py")


def reminders(loader: Loader, files: Mapping[RepoPath, Document]) -> Iterator[str]:
    edited, tree = EditedLoader(loader, files), loader.tree
    own = {at.path: document.text for at, document in files.items() if at.repo == tree.repo}
    for folder in sorted(set(map(folder_of, own))):
        old, new = (_inputs(each.module(folder)) for each in (loader, edited))
        changed = [name for name in {**old, **new} if old.get(name) != new.get(name)]
        words = _words(tree, path := join(folder, "README.md")) if changed else set()
        if words.intersection(changed) or (words and words.issuperset(old)):
            names = " and ".join(f"var.{name}" for name in changed)
            yield f"warning: update {path} for {names}, with terraform-docs if you use it"
        retyped = set(changed).intersection(old)
        near = (join(at, n) for at in {folder, folder_of(folder)} for n in tree.names(at))
        for other in sorted(p for p in near if retyped and p.endswith(_SETTINGS) and p not in own):
            for name in sorted(retyped & _words(tree, other)):
                yield f"warning: {other} names {name}, whose type changes"
        for name, beside in zip(list(new)[1:], new, strict=False):
            if name not in old and beside in old:
                paths = (each for each in tree.below(folder) if ".tfvars" in each)
                lacking = [p for p in paths if p not in own and beside in _words(tree, p)]
                yield from (f"warning: {p} sets {beside}, and now needs {name}" for p in lacking)
    minor = least_minor(own.values())
    if minor > least_minor(decode_text(tree.read(path)) for path in own):
        yield f"The patch needs Terraform 1.{minor} or later."


def _words(tree: Tree, path: str) -> set[str]:
    return set(re.findall(r"[\w-]+", text_or_empty(tree, path).replace("\\", "")))


def _inputs(module: Module) -> dict[str, list[str]]:
    return {
        name: [argument.text for argument in variable.body.arguments.values()]
        for name, variable in module.variables.items()
    }
