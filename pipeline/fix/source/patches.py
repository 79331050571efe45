"""New file contents as a patch that `git apply` accepts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from difflib import diff_bytes, unified_diff
from typing import NamedTuple


class FileChange(NamedTuple):
    """One file's old and new content.

    `path` is relative to the folder being fixed, and passes through no symlink.
    """

    path: str
    old: bytes
    new: bytes


def patch(changes: Sequence[FileChange]) -> bytes:
    """Return the changes as a unified diff.

    Without git's own header, `git apply` takes the paths from the folder that it is run in.
    """
    return b"".join(line for change in changes for line in _diff(change))


def _diff(change: FileChange) -> Iterator[bytes]:
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", side) for side in (change.old, change.new))
    for line in diff_bytes(
        unified_diff, old, new, _name("a", change.path), _name("b", change.path)
    ):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _name(side: str, path: str) -> bytes:
    name = os.fsencode(f"{side}/{path}")
    escaped = re.sub(rb'[\x00-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], name)
    return b'"%b"' % escaped if escaped != name else name + b"\t" * (b" " in name)
