"""What became of each finding that a fix was considered for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from pipeline.terraform.configs.model import Declaration, Module

INDEX_DRIFT, POSITIONAL_KEY = "index-drift", "positional-key"
MISSING_ID, IMPORT_ID_FORMAT = "missing-id", "import-id-format"
RULES = (INDEX_DRIFT, POSITIONAL_KEY, MISSING_ID, IMPORT_ID_FORMAT)


class Flag(StrEnum):
    """What the user must vouch for before a fix is made."""

    ASSUME_DEFAULTS = "--assume-defaults"
    STATE_MV = "--state-mv"


class FixStatus(StrEnum):
    AVAILABLE = "available"
    NEEDS_FLAG = "needs flag"
    DECLINED = "declined"


class Target(NamedTuple):
    """A finding: a rule and a block."""

    rule: str
    folder: str
    address: str
    path: str
    line: int


def target_of(rule: str, module: Module, block: Declaration) -> Target:
    return Target(rule, module.folder, block.address, block.file.path, block.line)


class Outcome(NamedTuple):
    """`exposed` has the folders whose callers in other repositories would lack their moves."""

    target: Target
    status: FixStatus
    note: str
    exposed: frozenset[str] = frozenset()


@dataclass(frozen=True)
class FixRequest:
    """`folder` bounds what may be written. `is_hurried` bounds the number of checks."""

    flags: frozenset[Flag] = frozenset()
    selects: Callable[[Target], bool] = lambda _: True
    folder: str = "."
    is_hurried: bool = False

    def covers(self, path: str) -> bool:
        return self.folder in (".", path) or path.startswith(f"{self.folder}/")

    def wants(self, target: Target) -> bool:
        return self.covers(target.folder) and self.selects(target)
