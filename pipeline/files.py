"""Writing a small file so that a reader finds the old content or the new, never a part."""

from __future__ import annotations

import json
from pathlib import Path


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".new")
    draft.write_text(json.dumps(value, separators=(",", ":")), encoding="ascii")
    draft.replace(path)
