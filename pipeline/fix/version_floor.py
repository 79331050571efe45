"""Raises a `required_version` that would let an older Terraform meet what a fix writes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.sources.tree import folder_of
from pipeline.terraform.configs.loader import Loader, is_configuration
from pipeline.terraform.configs.model import Module, SourceFile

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


def floor_splices(
    loader: Loader, edits: Mapping[SourceFile, Sequence[Splice]]
) -> Iterator[FileSplice]:
    """Yield a splice for the lower bound of each edited module of ours, where it is too low."""
    own = [file for file in edits if file.repo == loader.tree.repo]
    minor = least_minor(splice.text for file in own for splice in edits[file])
    sources = (file.path for file in own if is_configuration(file.path.rpartition("/")[2]))
    for folder in sorted(set(map(folder_of, sources))) if minor else ():
        for block in loader.module(folder).of_kind("terraform"):
            wanted = block.body.arguments.get("required_version")
            floor = _FLOOR.search(wanted.text) if wanted else None
            if not (wanted and floor) or _release(floor) >= (1, minor):
                continue
            is_capped = floor[1] == "~>"
            if not is_capped or (floor[2] == "1" and not floor[4]):
                start, end = (wanted.expr.start + at for at in floor.span())
                yield wanted.file, Splice(start, end, f"{'~>' if is_capped else '>='} 1.{minor}")
