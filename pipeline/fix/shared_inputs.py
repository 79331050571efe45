"""Declines a fix that sets a variable in a file from which an unchecked root module takes it."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from contextlib import suppress

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.usage import ModuleUsage, describe
from pipeline.hcl.syntax import Document
from pipeline.sources.tree import Tree, Unreadable, folder_of, overview
from pipeline.terraform.configs.loader import is_configuration
from pipeline.terraform.configs.model import SourceFile
from pipeline.terraform.configs.overlay import RepoPath
from pipeline.terraform.evaluation.environment import Environment


def check_not_shared(
    usage: ModuleUsage, files: Mapping[RepoPath, Document], checked: Collection[Environment]
) -> None:
    """Raise Declined if an edited variables file also gives another root module a new value."""
    tree, project = usage.loader.tree, usage.group.project
    known = {(each.root, path) for each in checked for path in each.var_files}
    for at, document in files.items():
        if at.repo != tree.repo or is_configuration(at.path.rpartition("/")[2]):
            continue
        old = usage.loader.document(tree, at.path)
        kept = _assignments(old.document) if isinstance(old, SourceFile) else {}
        names = sorted(n for n, text in _assignments(document).items() if kept.get(n) != text)
        for folder in _declaring(tree, *names) if names else ():
            for environment in project.environments(folder):
                paths = (
                    p for p in environment.var_files if (folder, p) not in known or p != at.path
                )
                if any(_is_one_file(tree, path, at.path) for path in paths):
                    raise Declined(
                        FixReason.SHARED_FILE,
                        f"{at.path} would set a variable that {describe(environment)} reads too",
                        "Give this root module its own copy first",
                    )


def _assignments(document: Document) -> dict[str, str]:
    return {each.name: document.text[each.start : each.end] for each in document.attributes}


def _is_one_file(tree: Tree, one: str, other: str) -> bool:
    try:
        return tree.resolve(one) == tree.resolve(other)
    except Unreadable:
        return False


@overview
def _declaring(tree: Tree, *names: str) -> list[str]:
    """Return the folders whose code may declare one of the variables."""
    choice = "|".join(map(re.escape, names))
    declares = re.compile(rf'variable\s+"?(?:{choice})["\s{{]|"(?:{choice})"\s*:'.encode())
    found = set()
    for path in tree.paths():
        with suppress(Unreadable):
            if is_configuration(path.rpartition("/")[2]) and declares.search(tree.read(path)):
                found.add(folder_of(path))
    return sorted(found)
