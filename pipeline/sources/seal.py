"""Knowing that a clone is as its last fetch left it, without reading every object each night."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from pathlib import Path

_SEAL = "tfaudit-seal"


def seal(clone: Path) -> None:
    (clone / _SEAL).write_bytes(_digest(clone))


def is_sealed(clone: Path) -> bool:
    """Return whether no file of the clone has come, gone or been written since it was sealed."""
    try:
        return (clone / _SEAL).read_bytes() == _digest(clone)
    except OSError:
        return False


def break_seal(git_dir: Path) -> None:
    """Have the next fetch check the clone. A repository that is not our clone has no seal."""
    with suppress(OSError):
        (git_dir / _SEAL).unlink()


def _digest(clone: Path) -> bytes:
    files = ((p, p.stat()) for p in sorted(clone.rglob("*")) if p.name != _SEAL and p.is_file())
    listing = [(p.relative_to(clone).parts, s.st_size, s.st_ctime_ns) for p, s in files]
    return hashlib.sha256(repr(listing).encode()).hexdigest().encode()
