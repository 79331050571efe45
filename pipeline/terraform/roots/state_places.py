"""Which state a module keeps and which it reads, where the settings are written out."""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Iterator, Mapping

from pipeline.hcl.syntax import Expr, Literal, ObjectOf, Template
from pipeline.sources.tree import Tree, Unreadable, folder_of, overview, text_or_empty
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import Loader, is_configuration
from pipeline.terraform.configs.model import Body, Declaration, Module
from pipeline.terraform.configs.references import traversal
from pipeline.terraform.roots.backends import LOCAL

BUCKET_SETTINGS = {
    "s3": ("bucket",),
    "gcs": ("bucket",),
    "azurerm": ("storage_account_name", "container_name"),
}
"""The settings that name the bucket, outermost first."""
LOCAL_FILE = "terraform.tfstate"


def kept_places(module: Module) -> Iterator[tuple[str, str]]:
    """Yield the file of the module's backend, and a digest of where in a bucket its state is."""
    for block in module.backends:
        if place := _place("".join(block.labels), _settings(block.body)):
            yield block.file.path, place


def read_place(data: Declaration) -> str | None:
    """Return the same digest for the state that a `terraform_remote_state` reads."""
    return _place(_kind(data), _config(data.body))


def state_writer(loader: Loader, reader: Module, data: Declaration) -> Module | None:
    """Return the one module of the repository whose state a `terraform_remote_state` reads."""
    if reader.tree is not loader.tree:
        return None
    if _kind(data) == LOCAL:
        return _local_writer(loader, _file(reader, _config(data.body).get("path")))
    place = read_place(data)
    folders = folders_keeping(loader.tree, place) if place else []
    return loader.module(folders[0]) if len(folders) == 1 else None


@overview
def folders_keeping(tree: Tree, place: str) -> list[str]:
    """Return the folders whose backend names that place."""
    return [folder for folder, kept in places_in(tree) if kept == place]


@overview
def places_in(tree: Tree) -> list[tuple[str, str]]:
    """Return each folder whose backend names a place, with that place."""
    paths = [path for path in tree.paths() if is_configuration(posixpath.basename(path))]
    tree.preload(paths)
    folders = {folder_of(path) for path in paths if "backend" in text_or_empty(tree, path)}
    # A loader for each, so that a large repository is not held in memory.
    return [
        (folder, place)
        for folder in sorted(folders)
        for _, place in kept_places(Loader(tree).module(folder))
    ]


def _local_writer(loader: Loader, file: str | None) -> Module | None:
    """Return the module in the file's folder, if it keeps its state in that file."""
    if file is None or file.startswith(("/", "..")):
        return None
    try:
        if not any(map(is_configuration, loader.tree.names(folder_of(file)))):
            return None
    except Unreadable:
        return None
    module, path = loader.module(folder_of(file)), None
    for block in module.backends:
        if "".join(block.labels) != LOCAL:
            return None
        path = _settings(block.body).get("path")
    is_kept = _file(module, path) == file if path else posixpath.basename(file) == LOCAL_FILE
    return module if is_kept else None


def _file(module: Module, path: Expr | None) -> str | None:
    """Return the file that a path names, if Terraform runs in the module's folder."""
    match path:
        case Literal(value=str(name)):
            return posixpath.normpath(posixpath.join(module.folder, name))
        case Template((start, Literal(value=str(rest)))) if traversal(start) == ["path", "module"]:
            return posixpath.normpath(module.folder + rest)
    return None


def _kind(data: Declaration) -> str:
    return literal_string(data.body.arguments.get("backend")) or ""


def _settings(body: Body) -> dict[str, Expr]:
    return {name: argument.expr for name, argument in body.arguments.items()}


def _config(body: Body) -> dict[str, Expr]:
    """Return the settings in `config`, which Terraform 0.11 also takes as a block."""
    if isinstance(config := _settings(body).get("config"), ObjectOf):
        return {str(key.value): value for key, value in config.items if isinstance(key, Literal)}
    return next((_settings(each.body) for each in body.blocks if each.type == "config"), {})


def _place(kind: str, settings: Mapping[str, Expr]) -> str | None:
    names = (*BUCKET_SETTINGS.get(kind, ()), "prefix" if "prefix" in settings else "key")
    values = [each.value for name in names if isinstance(each := settings.get(name), Literal)]
    if kind not in BUCKET_SETTINGS or len(values) < len(names):
        return None
    return hashlib.sha256(repr((kind, values)).encode()).hexdigest()
