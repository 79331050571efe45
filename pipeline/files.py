"""Reading the text files that people edit, and replacing a file in one step."""

from __future__ import annotations

import json
import os
from pathlib import Path

import webencodings


def decode_text(data: bytes) -> str:
    """Return the text of a config or CODEOWNERS file: UTF-8, or as its byte order mark says.

    A byte that does not fit becomes U+FFFD and spoils nothing around it. Decoders that guess one
    encoding for the whole file garble every accent in it for the sake of one Latin-1 comment.
    """
    return webencodings.decode(data, webencodings.UTF8, errors="replace")[0]


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a run after a killed one, never finds a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A name of its own, since several processes may write the same file at once.
    draft = path.with_name(f".tfaudit-{os.urandom(8).hex()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, separators=(",", ":")).encode())
