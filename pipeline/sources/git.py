"""Running git so that it never prompts, hangs, or runs anything a repository asks for."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pipeline.urls import redact

DEFAULT_TIMEOUT = 600.0

_OPTIONS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "log.showSignature=false",
    "protocol.ext.allow=never",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
)
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
}
# A partial clone would otherwise fetch what it lacks, with whatever command its config names.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none"}


class GitError(Exception):
    """Git failed. The message holds no credentials."""


class GitTimeout(GitError):
    """Git was stopped because it took too long."""


def start_git(
    git_dir: Path, *args: str, online: Mapping[str, str] | None = None, **popen: Any
) -> Any:
    """Return a running git, as GitPython's handle that ends it when dropped.

    It can reach a remote only if `online` is given, which holds extra environment variables.
    """
    try:
        from git import Git  # Costs 0.1 s, which an audit of plain folders need not pay.
    except ImportError as error:
        raise GitError("git is not installed, or not on the PATH") from error
    options = [part for option in _OPTIONS for part in ("-c", option)]
    return Git().execute(
        ["git", *options, f"--git-dir={git_dir}", *args],
        as_process=True,
        env=_ENVIRONMENT | dict(_OFFLINE if online is None else online),
        # With no terminal of its own, ssh cannot ask for a passphrase either.
        start_new_session=True,
        **popen,
    )


def run_git(
    git_dir: Path,
    *args: str,
    timeout: float = DEFAULT_TIMEOUT,
    online: Mapping[str, str] | None = None,
) -> bytes:
    """Return what the command printed.

    Pass `--no-textconv --no-ext-diff` to one that shows patches.
    """
    handle = start_git(git_dir, *args, online=online)
    process: subprocess.Popen[bytes] = handle.proc
    try:
        with contextlib.nullcontext() if online is None else _ending_with_us(process.pid):
            output, errors = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        raise GitTimeout(f"git {args[0]} timed out after {timeout:g} s") from None
    finally:
        if process.returncode is None:
            # The whole group, or ssh and git's transport helpers would live on.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if process.returncode:
        raise GitError(f"git {args[0]} failed: {_complaint(errors) or process.returncode}")
    return output


@contextlib.contextmanager
def _ending_with_us(group: int) -> Iterator[None]:
    """End a process group if we are killed, so that no fetch writes on into the next run."""
    # The shell's `read` fails only if the pipe closes without the line written below.
    command = ["sh", "-c", f"read -r _ || kill -s KILL -- -{group}"]
    guard = subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
    )
    try:
        yield
    finally:
        guard.communicate(b"\n")


def _complaint(errors: bytes) -> str:
    lines = (line.strip() for line in redact(errors.decode(errors="replace")).splitlines())
    kept = [line.removeprefix("fatal: ") for line in lines if line and not line.startswith("hint")]
    return " ".join(kept)[:500]


def find_git_dir(path: Path) -> tuple[Path, str] | None:
    """Return the repository that a folder is or lies in, and the folder's path inside it."""
    path = path.resolve()
    if is_bare(path):
        return path, "."
    for top in (path, *path.parents):
        marker = top / ".git"
        if marker.is_file() or is_bare(marker):  # A file in a linked worktree or a submodule.
            return marker, path.relative_to(top).as_posix()
    return None


def is_bare(path: Path) -> bool:
    return os.path.isfile(path / "HEAD") and os.path.isdir(path / "objects")
