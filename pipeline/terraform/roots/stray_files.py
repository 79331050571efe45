"""Finds the variables files that may be a root module's, whether or not an environment has them."""

from __future__ import annotations

import posixpath
import re

from pipeline.sources.tree import Tree, folder_of, join, overview
from pipeline.terraform.configs.loader import VARIABLE_SUFFIXES, Loader
from pipeline.terraform.configs.model import SourceFile
from pipeline.terraform.roots.layout import CONTAINERS, layout_of
from pipeline.terraform.roots.templates import set_in_template

_SAMPLE = re.compile(r"(?:^|[-_.])(?:example|sample|template)[-_.]")
_OTHER_KIND = re.compile(r"\.(tf|tofu|hcl|ya?ml|toml|md|txt|sh|py|tpl|tftpl|j2|ini|conf|cfg)$")
_ENCRYPTED = re.compile(r"\.tfvars(\.json)?\.(vault|enc|encrypted|gpg|asc|age|sops|secret)$")


@overview
def encrypted_file(tree: Tree, folder: str) -> str | None:
    """Return a variables file of the root module that is kept encrypted, and may set anything."""
    found = (join(folder, each) for each in tree.below(folder) if _ENCRYPTED.search(each))
    return min((path for path in found if layout_of(tree).owner_of(path) == folder), default=None)


@overview
def files_that_set(tree: Tree, folder: str, *names: str) -> list[tuple[str, bool]]:
    """Return the files that could be the module's, each with whether its place says so.

    One elsewhere could be if it sets only the module's variables, and a nearer module has no use
    for it.
    """
    loader, layout = _loader(tree), layout_of(tree)
    found = []
    for path, assigned in _assigned(tree).items():
        if assigned.isdisjoint(names):
            continue
        declared = loader.module(folder).variables.keys()
        owner = layout.owner_of(path)
        is_inside = owner == folder and (path.endswith(VARIABLE_SUFFIXES) or assigned <= declared)
        if is_inside or folder_of(path) == _scaffold_folder(folder):
            found.append((path, True))
        elif owner is None and assigned <= declared and not _names_another(tree, path, folder):
            found.append((path, False))
    return found


def _scaffold_folder(folder: str) -> str | None:
    """Return the `etc` of tfscaffold, whose files all the root modules in `components` share.

    Only a command line says which environment and group a component is planned with.
    """
    top, parent = posixpath.split(folder_of(folder))
    return join(top or ".", "etc") if parent == "components" else None


def _names_another(tree: Tree, path: str, folder: str) -> bool:
    """Return whether the path is named after another folder of code, and not after this one."""
    words = {part.partition(".")[0] for part in path.split("/")} - CONTAINERS
    others = (posixpath.basename(each) for each in layout_of(tree).configured)
    return posixpath.basename(folder) not in words and not words.isdisjoint(others)


@overview
def _loader(tree: Tree) -> Loader:
    return Loader(tree)


@overview
def _assigned(tree: Tree) -> dict[str, set[str]]:
    """Return the names that each file sets, of those that `-var-file` might be given."""
    found = {}
    for path in tree.paths():
        # `-var-file` takes any name, and so does a script that links the file into place.
        is_kept = posixpath.basename(folder_of(path)) in {*CONTAINERS, "profiles"}
        is_data = is_kept and not _OTHER_KIND.search(path)
        is_sample = _SAMPLE.search(posixpath.basename(path))
        if not is_sample and (names := set_in_template(tree, path)):
            found[path] = names
        elif (is_data or path.endswith(VARIABLE_SUFFIXES)) and not is_sample:
            file = _loader(tree).document(tree, path)
            if isinstance(file, SourceFile):
                found[path] = {each.name for each in file.document.attributes}
    return found
