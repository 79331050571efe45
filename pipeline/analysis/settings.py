"""The part of the configuration that changes which facts are recorded."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.conventions import DEFAULT_CONVENTIONS, Conventions
from pipeline.terraform.configs.tools import Tool
from pipeline.terraform.roots.environments import StatedEnvironment

if TYPE_CHECKING:
    from pipeline.config import Config


@dataclass(frozen=True)
class Settings:
    provider_schemas: tuple[Path, ...] = ()
    environments: tuple[StatedEnvironment, ...] = ()
    conventions: Conventions = DEFAULT_CONVENTIONS
    tool: Tool | None = None


def settings_for(config: Config, *names: str) -> Settings:
    """Return the settings of the repository that goes by these names."""
    environments = tuple(
        StatedEnvironment(e.root, e.name, e.var_files, e.workspace, e.variables)
        for e in config.environments
        if any(fnmatchcase(name, e.repo) for name in names)
    )
    return Settings(
        tuple(path.absolute() for path in config.provider_schemas),
        environments,
        Conventions(
            config.low_priority_paths, config.production_environments, config.vendored_paths
        ),
        tool=Tool(config.tool) if config.tool else None,
    )
