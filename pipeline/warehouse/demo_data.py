"""Lets the demo use the ordinary data directory without ever mixing with a real history."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pipeline.errors import UserError
from pipeline.warehouse.database import WAREHOUSE_FILE

_MARKER = "holds-demo"
_REPOSITORIES = "example"


def claim_for_demo(data_dir: Path) -> Path:
    """Clear any earlier demo, and return the folder for its repositories."""
    warehouse, folder = data_dir / WAREHOUSE_FILE, data_dir / _REPOSITORIES
    if not (data_dir / _MARKER).exists() and (warehouse.exists() or folder.exists()):
        raise UserError(f"{data_dir} holds a real audit; give the demo another with --data-dir")
    (data_dir / _MARKER).touch()
    warehouse.unlink(missing_ok=True)
    return folder


def release_from_demo(data_dir: Path, sources: Sequence[str]) -> bool:
    """Drop the demo's history if other sources are about to be audited. Return whether it did."""
    folder = (data_dir / _REPOSITORIES).resolve()
    is_demo = sources and all(Path(source).resolve().is_relative_to(folder) for source in sources)
    if is_demo or not (data_dir / _MARKER).exists():
        return False
    (data_dir / WAREHOUSE_FILE).unlink(missing_ok=True)
    (data_dir / _MARKER).unlink()
    return True
