"""How far back an ingest looked for incidents, kept beside its facts for a later `model`."""

from __future__ import annotations

import json
from datetime import date
from pathlib import Path

from pipeline.files import write_json
from pipeline.ingest.store import Ingest, last_ingest

_FILE = "facts/incident_window.json"


def save_window(data_dir: Path, since: date | None) -> None:
    ingest = last_ingest(data_dir)
    write_json(data_dir / _FILE, {ingest.ingest_id: str(since)} if ingest and since else {})


def window_of(data_dir: Path, ingest: Ingest) -> date | None:
    """None if it read no history, or was killed before it could say so."""
    try:
        return date.fromisoformat(json.loads((data_dir / _FILE).read_bytes())[ingest.ingest_id])
    except (OSError, ValueError, KeyError):
        return None
