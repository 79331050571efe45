"""What turns a tree into facts, and a digest that changes whenever its results could."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from pipeline.analysis.module_groups import ModuleGroup, module_groups
from pipeline.analysis.project import Project
from pipeline.config import Config
from pipeline.ingest.root_cache import RootCache
from pipeline.ingest.store import Frames

_PACKAGES = ("sources", "hcl", "terraform", "analysis", "fix", "ingest")
_LIBRARIES = ("python-hcl2", "lark", "pyyaml", "regex", "google-re2", "webencodings")


@dataclass(frozen=True)
class Extractor:
    """What turns a project into facts. Both functions are pure, and can be pickled by name."""

    module_groups: Callable[[Project], Sequence[ModuleGroup]]
    extract: Callable[[Project, ModuleGroup, RootCache], Frames]
    digest: str


def terraform_extractor(config: Config) -> Extractor:
    return Extractor(module_groups, _extract, _digest(config.provider_schemas))


def _extract(project: Project, group: ModuleGroup, cache: RootCache) -> Frames:
    # It takes a while to import, and a night without changes has no use for it.
    from pipeline.ingest.extract import extract

    return extract(project, group, cache)


def _digest(provider_schemas: Sequence[Path]) -> str:
    top = Path(__file__).parents[1]
    # The provider catalogue is among these files.
    ours = [
        path
        for package in _PACKAGES
        for path in sorted((top / package).rglob("*"))
        if path.is_file() and "__pycache__" not in path.relative_to(top).parts
    ]
    ours += sorted(top.glob("*.py"))
    digest = hashlib.sha256(" ".join(map(version, _LIBRARIES)).encode())
    for path in (*ours, *provider_schemas):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
