"""The part of the configuration that changes which facts are recorded."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from pipeline.terraform.environments import StatedEnvironment


@dataclass(frozen=True)
class Settings:
    provider_schemas: tuple[Path, ...] = ()
    environments: tuple[StatedEnvironment, ...] = ()
