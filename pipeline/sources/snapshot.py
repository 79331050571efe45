"""Bringing a source up to date, and pinning down the state of it that a run audits."""

from __future__ import annotations

import hashlib
import os
import time
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from pipeline.sources.clone import update_clone
from pipeline.sources.commit import CommitTree
from pipeline.sources.folder import FolderTree
from pipeline.sources.git import GitError, find_git_dir, is_bare, run_git
from pipeline.sources.revisions import Commit, commit_as_of, default_commit
from pipeline.sources.source import Source, folder_name
from pipeline.sources.tree import HIDDEN, MemoryTree, Missing, Tree, Unreadable
from pipeline.urls import GitUrl, parse_url

# A file can change twice within one tick of its file system's clock.
_CLOCK_TICK_NS = 2 * 10**9


@dataclass(frozen=True)
class Snapshot:
    """One repository as a run sees it.

    Files come from `folder` if it is set, else from `prefix` in `commit`. `version` changes
    whenever they may have. A failed snapshot has `error`, and may still have the last commit
    fetched, so that the modules other repositories take from it stay known.
    """

    repo: str
    former_names: tuple[str, ...] = ()
    error: str | None = None
    folder: Path | None = None
    git_dir: Path | None = None
    prefix: str = "."
    commit: Commit | None = None
    version: str = ""
    origin: GitUrl | None = None
    forge: str | None = None

    def tree(self) -> Tree:
        if self.folder:
            return FolderTree(self.folder, self.repo)
        if self.git_dir and self.commit:
            return CommitTree(self.git_dir, self.commit.sha, self.repo, self.prefix)
        return MemoryTree({}, self.repo)

    @property
    def web_url(self) -> str | None:
        return self.origin.web_url if self.origin else None


def fetch_source(source: Source, data_dir: Path, timeout: float) -> Source:
    """Update the clone of a URL. A failure comes back as the source's `error`."""
    if isinstance(source.location, GitUrl) and not source.error:
        try:
            was_repaired = update_clone(source.location, _clone_of(source, data_dir), timeout)
        except (GitError, OSError) as error:
            return replace(source, error=str(error))
        return replace(source, was_repaired=was_repaired)
    return source


def take_snapshot(source: Source, data_dir: Path, as_of: date | None = None) -> Snapshot | None:
    """Return the source as it stands, or None if it did not exist on the day `as_of`."""
    snapshot = Snapshot(source.name, source.former_names, source.error, forge=source.forge)
    try:
        if isinstance(source.location, GitUrl):
            snapshot = _with_origin(snapshot, source.location)
            clone = _clone_of(source, data_dir)
            snapshot = _at_head(snapshot, clone) if is_bare(clone) else snapshot
        else:
            snapshot = _local(snapshot, source.location, data_dir)
        return _backdated(snapshot, as_of) if as_of else snapshot
    except (GitError, Unreadable, OSError) as error:
        reason = snapshot.error or str(error)
        return replace(snapshot, error=reason, folder=None, git_dir=None, commit=None)


def _clone_of(source: Source, data_dir: Path) -> Path:
    return data_dir.absolute() / "clones" / f"{folder_name(source.name)}.git"


def _at_head(snapshot: Snapshot, git_dir: Path) -> Snapshot:
    commit = default_commit(git_dir)
    return replace(snapshot, git_dir=git_dir, commit=commit, version=commit.sha if commit else "")


def _local(snapshot: Snapshot, path: Path, data_dir: Path) -> Snapshot:
    if not path.is_dir():
        raise Unreadable(f"{path} is not a folder" if path.exists() else f"{path} does not exist")
    if is_bare(path):
        return _with_origin(_at_head(snapshot, path.resolve()), origin_of(path))
    if path.name.endswith(".git") and (path / "refs").is_dir():
        raise Unreadable(f"{path} is a damaged git repository")
    snapshot = replace(_with_history(snapshot, path), folder=path)
    return replace(snapshot, version=folder_version(path, data_dir))


def _with_history(snapshot: Snapshot, path: Path) -> Snapshot:
    """Return the snapshot with the git history around its folder, if that is usable."""
    if (found := find_git_dir(path)) is None:
        return snapshot
    git_dir, prefix = found
    try:
        tracked = _at_head(replace(snapshot, prefix=prefix), git_dir)
        tracked.tree()
    except (GitError, Unreadable):
        return snapshot
    return _with_origin(tracked, origin_of(git_dir))


def origin_of(git_dir: Path) -> GitUrl | None:
    try:
        text = run_git(git_dir, "config", "--get", "remote.origin.url")
    except GitError:
        return None
    url = parse_url(text.decode(errors="replace").strip())
    # Either sign may be a token or a password that was not escaped.
    return None if url is None or "@" in url.path or "?" in url.path else url


def _with_origin(snapshot: Snapshot, url: GitUrl | None) -> Snapshot:
    if url is None:
        return snapshot
    named = next((forge for forge in ("github", "gitlab") if forge in url.host), None)
    forge = snapshot.forge or named or ("github" if url.host.endswith(".ghe.com") else None)
    return replace(snapshot, origin=replace(url, credentials=None), forge=forge)


def _backdated(snapshot: Snapshot, day: date) -> Snapshot | None:
    if snapshot.git_dir is None or snapshot.commit is None:
        if snapshot.folder or snapshot.error:
            raise Unreadable(
                f"it is a folder without git history, so its state on {day} is unknown"
            )
        return None
    if (commit := commit_as_of(snapshot.git_dir, snapshot.commit.sha, day)) is None:
        return None
    then = replace(snapshot, folder=None, commit=commit, version=commit.sha)
    try:
        then.tree()
    except Missing:
        return None
    return then


def folder_version(top: Path, data_dir: Path) -> str:
    """Return a text that changes whenever a file below the folder may have."""
    digest, newest = hashlib.sha256(), 0
    pending, own = [os.path.realpath(top)], os.path.realpath(data_dir)
    while pending:
        with os.scandir(pending.pop()) as items:
            for item in sorted(items, key=lambda item: item.name):
                if item.name in HIDDEN or item.path == own:
                    continue
                digest.update(os.fsencode(item.path) + b"\0")
                if item.is_dir(follow_symlinks=False):
                    pending.append(item.path)
                    continue
                status = item.stat(follow_symlinks=False)
                digest.update(
                    b"%d %d %d\0" % (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                )
                newest = max(newest, status.st_ctime_ns)
    if (now := time.time_ns()) - newest < _CLOCK_TICK_NS:
        digest.update(b"%d" % now)
    return digest.hexdigest()
