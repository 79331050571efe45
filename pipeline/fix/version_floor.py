"""Raises a `required_version` that would let an older Terraform meet what a fix writes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.sources.tree import folder_of
from pipeline.terraform.configs.loader import Loader, is_configuration
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.overlay import RepoPath

_SINCE = {"moved": 1, "precondition": 2}
_NEW_BLOCK = re.compile(rf"^\s*({'|'.join(_SINCE)}) \{{\r?$", re.MULTILINE)
_FLOOR = re.compile(r"(~>|>=?)\s*(\d+)(?:\.(\d+))?(\.\d+)?")


def least_minor(texts: Iterable[str]) -> int:
    """Return the first release of Terraform 1 that has the blocks in these texts."""
    return max((_SINCE[kind] for text in texts for kind in _NEW_BLOCK.findall(text)), default=0)


def requires(module: Module, minor: int) -> bool:
    """Return whether the module's `required_version` rules out every release before 1.`minor`."""
    wanted = (block.body.arguments.get("required_version") for block in module.of_kind("terraform"))
    floors = (_FLOOR.search(each.text) for each in wanted if each)
    return any(_release(floor) >= (1, minor) for floor in floors if floor)


def _release(floor: re.Match[str]) -> tuple[int, int]:
    return int(floor[2]), int(floor[3] or 0)


def _blocks_in(module: Module) -> Counter[str]:
    return Counter(kind for file in module.files for kind in _NEW_BLOCK.findall(file.code))


def floor_splices(
    loader: Loader, edited: Loader, paths: Iterable[RepoPath]
) -> Iterator[FileSplice]:
    """Yield a splice for the lower bound of each module of ours that gets blocks too new for it."""
    own = (at.path for at in paths if at.repo == loader.tree.repo)
    for folder in sorted({folder_of(p) for p in own if is_configuration(p.rpartition("/")[2])}):
        added = _blocks_in(edited.module(folder)) - _blocks_in(loader.module(folder))
        minor = max((_SINCE[kind] for kind in added), default=0)
        for block in edited.module(folder).of_kind("terraform") if minor else ():
            wanted = block.body.arguments.get("required_version")
            floor = _FLOOR.search(wanted.text) if wanted else None
            if not (wanted and floor) or _release(floor) >= (1, minor):
                continue
            is_capped = floor[1] == "~>"
            if not is_capped or (floor[2] == "1" and not floor[4]):
                start, end = (wanted.expr.start + at for at in floor.span())
                yield wanted.file, Splice(start, end, f"{'~>' if is_capped else '>='} 1.{minor}")
