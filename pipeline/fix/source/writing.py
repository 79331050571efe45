"""Changes several files as one: all or none, or else finished by the next run.

No system call replaces two files at once. So a journal of the whole change is saved first, and
removed last. If the process is killed in between, `finish` does the rest.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from pipeline.errors import UserError
from pipeline.fix.source.patches import FileChange
from pipeline.terraform.configs.loader import is_configuration

JOURNAL = ".tfaudit-unfinished-fix.json"
_STOPPING = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGALRM, signal.SIGXCPU}


def save_scripts(folder: Path, scripts: Sequence[bytes]) -> list[Path]:
    """Return the files that hold the scripts."""
    return [save_once(folder, "tfaudit-state-mv", ".sh", script) for script in scripts]


def save_once(folder: Path, stem: str, suffix: str, content: bytes) -> Path:
    """Return a numbered file with the content. One that may be unused is never replaced."""
    paths = (folder / f"{stem}-{number}{suffix}" for number in count(1))
    path = next(p for p in paths if not os.path.lexists(p) or _content(p) == content)
    _replace(path, content)
    return path


def write(folder: Path, changes: Sequence[FileChange]) -> None:
    """Make the changes, whose paths start at the folder. An error puts the originals back."""
    for change in changes:
        path = folder / change.path
        if path.read_bytes() != change.old:
            raise UserError(f"{path} changed while the fix was made; nothing was written")
        if not os.access(path, os.W_OK):
            raise UserError(f"{path} is read-only; nothing was written")
    if not changes:
        return
    entries = [(path, old.hex(), new.hex()) for path, old, new in changes]
    with _uninterrupted():
        _replace(folder / JOURNAL, json.dumps(entries).encode())
        try:
            _apply(folder, changes)
        except OSError:
            # If this fails too, the journal stays for the next run.
            _apply(folder, [FileChange(path, new, old) for path, old, new in changes])
            (folder / JOURNAL).unlink()
            raise
        (folder / JOURNAL).unlink()


def unfinished(top: Path) -> list[Path]:
    """Return the folders, anywhere in a checkout, in which a `write` was cut short."""
    found = []
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        found += [Path(folder)] if JOURNAL in names else []
    return sorted(found)


def finish(folder: Path) -> None:
    """Complete the `write` that was cut short in the folder."""
    journal = folder / JOURNAL
    way_out = f"restore the files from version control, and delete {journal}"
    try:
        entries = json.loads(journal.read_bytes())
        changes = [FileChange(p, bytes.fromhex(old), bytes.fromhex(new)) for p, old, new in entries]
        paths = [(folder / change.path).resolve() for change in changes]
    except (ValueError, TypeError):
        raise UserError(f"an interrupted fix left a damaged journal; {way_out}") from None
    for path, change in zip(paths, changes, strict=True):
        # The journal lies in the repository, so anyone may have written it.
        if not path.is_relative_to(folder.resolve()) or not _may_be_fixed(path.name):
            raise UserError(f"a fix would not change {change.path}; {way_out}")
        if _content(path) not in (change.old, change.new):
            raise UserError(f"{path} has changed since a fix was interrupted; {way_out}")
    with _uninterrupted():
        _apply(folder, changes)
        journal.unlink()


def _may_be_fixed(name: str) -> bool:
    """Return whether a file is code, a variables file or Terragrunt's."""
    return is_configuration(name) or name.endswith((".tfvars", ".hcl"))


def _apply(folder: Path, changes: Sequence[FileChange]) -> None:
    """Draft every file before any is replaced, so that a full disk changes none."""
    with ExitStack() as cleanup:
        pending = [each for each in changes if _content(folder / each.path) != each.new]
        drafts = [_draft(folder / each.path, each.new, cleanup) for each in pending]
        for change, draft in zip(pending, drafts, strict=True):
            os.replace(draft, folder / change.path)


def _replace(path: Path, content: bytes) -> None:
    with ExitStack() as cleanup:
        os.replace(_draft(path, content, cleanup), path)


def _draft(path: Path, content: bytes, cleanup: ExitStack) -> Path:
    """Return a new file beside the path, safely on disk.

    Terraform skips hidden files, and the next run reuses the name of one that a kill left behind.
    """
    draft = path.with_name(f".tfaudit-draft-{path.name}")
    draft.unlink(missing_ok=True)
    cleanup.callback(draft.unlink, missing_ok=True)
    with draft.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, draft)
    return draft


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back the signals that would stop the process, until the block is done."""
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPPING)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
