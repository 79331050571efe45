"""Raises a `required_version` that would let an older Terraform meet what a fix writes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.sources.tree import folder_of
from pipeline.terraform.configs.loader import Loader, is_configuration
from pipeline.terraform.configs.model import SourceFile

_SINCE = {"moved": 1, "precondition": 2}
_NEW_BLOCK = re.compile(rf"^\s*({'|'.join(_SINCE)}) \{{\r?$", re.MULTILINE)
_FLOOR = re.compile(r"(?<!~)>=?\s*((\d+)(?:\.(\d+))?(?:\.\d+)?)")


def floor_splices(
    loader: Loader, edits: Mapping[SourceFile, Sequence[Splice]]
) -> Iterator[FileSplice]:
    """Yield a splice for the lower bound of each of our modules that needs a newer one."""
    needed: dict[str, int] = {}
    for file, splices in edits.items():
        if file.repo == loader.tree.repo and is_configuration(file.path.rpartition("/")[2]):
            minors = [_SINCE[kind] for each in splices for kind in _NEW_BLOCK.findall(each.text)]
            needed[folder_of(file.path)] = max([needed.get(folder_of(file.path), 0), *minors])
    for folder, minor in needed.items():
        for block in loader.module(folder).of_kind("terraform") if minor else ():
            wanted = block.body.arguments.get("required_version")
            floor = _FLOOR.search(wanted.text) if wanted else None
            if wanted and floor and (int(floor[2]), int(floor[3] or 0)) < (1, minor):
                start, end = (wanted.expr.start + at for at in floor.span())
                yield wanted.file, Splice(start, end, f">= 1.{minor}")
