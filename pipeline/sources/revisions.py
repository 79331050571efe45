"""Which commit a branch, a tag or a date stands for."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import NamedTuple

from pipeline.sources.git import GitError, run_git
from pipeline.sources.objects import objects_of
from pipeline.sources.tree import decode_name

_COMMITTER = re.compile(rb"^committer .*> (\d{1,11}) ", re.MULTILINE)


class Commit(NamedTuple):
    sha: str
    committed_at: datetime


class Ref(NamedTuple):
    sha: str
    created: int


def find_commit(git_dir: Path, revision: str) -> Commit | None:
    if (found := objects_of(git_dir).get(f"{revision}^{{commit}}")) is None:
        return None
    stamp = _COMMITTER.search(found.data)
    return Commit(found.sha, datetime.fromtimestamp(int(stamp[1]) if stamp else 0, UTC))


def default_commit(git_dir: Path) -> Commit | None:
    """Return the tip of the default branch; None if the repository is empty."""
    if head := find_commit(git_dir, "HEAD"):
        return head
    refs = list_refs(git_dir)
    if not refs:
        # Git passes over a damaged ref in silence, and damaged must not pass for empty.
        run_git(git_dir, "symbolic-ref", "HEAD")
        return None
    branches = [name for name in refs if name.startswith("refs/heads/")]
    if len(branches) > 1:
        branches = [name for name in branches if name in ("refs/heads/main", "refs/heads/master")]
    if len(branches) == 1 and (tip := find_commit(git_dir, refs[branches[0]].sha)):
        return tip
    raise GitError("its HEAD names no commit, so its default branch is unknown")


def list_refs(git_dir: Path) -> dict[str, Ref]:
    listed = run_git(
        git_dir, "for-each-ref", "--format=%(refname) %(objectname) %(creatordate:unix)"
    )
    rows = (decode_name(line).split(" ") for line in listed.splitlines())
    return {name: Ref(sha, int(created or 0)) for name, sha, created in rows}


def commit_as_of(git_dir: Path, tip: str, day: date) -> Commit | None:
    """Return the last first-parent commit before the day ends; None if there was none yet."""
    sha = run_git(
        git_dir, "rev-list", "-1", "--first-parent", f"--min-age={end_of(day)}", tip, "--"
    )
    if sha:
        return find_commit(git_dir, sha.decode().strip())
    if run_git(git_dir, "rev-parse", "--is-shallow-repository").strip() == b"true":
        raise GitError(f"it is a shallow clone whose history does not reach back to {day}")
    return None


def end_of(day: date) -> int:
    """Return the day's last second in UTC, as a Unix time."""
    return max(0, int(datetime.combine(day, time.max, UTC).timestamp()))
