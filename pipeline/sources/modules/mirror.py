"""The clones in a folder given with `--module-mirror`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from pipeline.sources.git import is_bare
from pipeline.sources.snapshot import Snapshot, take_snapshot
from pipeline.sources.source import Source
from pipeline.sources.tree import decode_name

# Deep enough for host/group/subgroup/name.
_MAX_DEPTH = 5


def mirrored_snapshots(mirror: Path, data_dir: Path) -> list[Snapshot]:
    """Return each clone in the folder, named by its path there, as in `owner/name`."""
    top = mirror.resolve()
    snapshots = (take_snapshot(_source(top, path), data_dir) for path in _clones(top, _MAX_DEPTH))
    return list(filter(None, snapshots))


def _clones(folder: Path, depth: int) -> Iterator[Path]:
    if is_bare(folder) or os.path.exists(folder / ".git"):
        yield folder
    elif depth:
        for inner in sorted(folder.glob("[!.]*/")):
            yield from _clones(inner, depth - 1)


def _source(top: Path, path: Path) -> Source:
    parts = path.relative_to(top).parts or (path.name,)
    name = decode_name(os.fsencode("/".join(parts))).removesuffix(".git")
    # The first folder may be the host's.
    return Source(name, path, (name.partition("/")[2],) if len(parts) > 1 else ())
