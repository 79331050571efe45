"""New file contents as a patch, or written to disk all together or not at all."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from difflib import diff_bytes, unified_diff
from pathlib import Path
from typing import NamedTuple

from pipeline.errors import UserError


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


def write(folder: Path, changes: Sequence[FileChange]) -> None:
    """Write all the changes or none.

    Every file is drafted before any is replaced, and a failure puts the originals back.
    """
    with ExitStack() as cleanup:
        steps = []
        for change in changes:
            path = folder / change.path
            if path.read_bytes() != change.old:
                raise UserError(f"{path} changed while the fix was made; nothing was written")
            if not os.access(path, os.W_OK):
                raise UserError(f"{path} is read-only; nothing was written")
            steps.append(
                (path, _draft(path, change.new, cleanup), _draft(path, change.old, cleanup))
            )
        with ExitStack() as undo:
            for path, draft, original in steps:
                undo.callback(os.replace, original, path)
                os.replace(draft, path)
            undo.pop_all()


def _draft(path: Path, content: bytes, cleanup: ExitStack) -> Path:
    # Terraform passes over hidden files, should one be left behind.
    handle, name = tempfile.mkstemp(prefix=".tfaudit-", dir=path.parent)
    cleanup.callback(Path(name).unlink, missing_ok=True)
    with os.fdopen(handle, "wb") as file:
        file.write(content)
    shutil.copymode(path, name)
    return Path(name)
