"""The versions of the providers that a root module is run with."""

from __future__ import annotations

from pipeline.hcl.syntax import Literal, ObjectOf
from pipeline.sources.tree import join
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import SourceFile
from pipeline.terraform.evaluation.environment import Environment

LOCK_FILE = ".terraform.lock.hcl"


def provider_versions(loader: Loader, environment: Environment) -> dict[str, tuple[str, str]]:
    """Return the file and version of each provider: as locked, or else as the root requires it."""
    found: dict[str, tuple[str, str]] = {}
    for settings in environment.root_module(loader).of_kind("terraform"):
        for block in (each for each in settings.body.blocks if each.type == "required_providers"):
            for name, argument in block.body.arguments.items():
                match argument.expr:
                    case Literal(str(version)):
                        found[name] = argument.file.path, version
                    case ObjectOf(items):
                        for key, value in items:
                            if argument.file.text(key).strip('"') == "version":
                                found[name] = settings.file.path, argument.file.text(value)[1:-1]
    lock = loader.document(loader.tree, join(environment.root, LOCK_FILE))
    if isinstance(lock, SourceFile):
        for entry in lock.document.blocks:
            for each in entry.attributes:
                if each.name == "version" and isinstance(each.expr, Literal):
                    name = "".join(entry.labels).rpartition("/")[2]
                    found[name] = lock.path, str(each.expr.value)
    return found
