"""What the resolver is asked, and what it answers."""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from pipeline.sources.snapshot import Snapshot
from pipeline.sources.tree import Tree


class Supplier(StrEnum):
    """Where a remote module's code is found, in the order in which they are tried."""

    AUDITED = "audited"
    INSTALLED = "installed"
    MIRROR = "mirror"
    CACHE = "cache"


class ModulePackage(NamedTuple):
    """The repository or archive that a remote module is in.

    `name` is the source without subfolder or query. `version` is a registry's version, a tag, or a
    commit that the call names; a branch has none. `installed_in` is the package's folder, relative
    to the project, if `terraform init` put it there.
    """

    name: str
    version: str | None = None
    supplier: Supplier = Supplier.AUDITED
    installed_in: str | None = None

    def __str__(self) -> str:
        return f"{self.name}@{self.version}" if self.version else self.name


class ModuleRequest(NamedTuple):
    """A remote `source` and its `version` constraint.

    `folder` and `name` are the call's, if it is in the project or in a package installed there.
    They say which record of `.terraform/modules` is its own.
    """

    source: str
    version: str | None = None
    folder: str | None = None
    name: str | None = None


class ResolvedModule(NamedTuple):
    """Where a module is: a folder in one state of a repository or a download."""

    snapshot: Snapshot
    folder: str
    package: ModulePackage


class RemoteModule(NamedTuple):
    """A module's files. Unless it is audited, `tree.repo` names the package and its version."""

    tree: Tree
    folder: str
    package: ModulePackage


Remote: TypeAlias = Callable[[ModuleRequest], RemoteModule | str]
"""Answers with the module, or with why it cannot be followed."""
