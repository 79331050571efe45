"""The example organisation: small git repositories in which every rule fires once.

`organisation/REPO/` holds each repository as it is today. `commits.toml` lists the edits that
led there, so that its history is built by undoing them. `states/` is its state bucket, in which
identity's last two commits are not yet applied.
"""

from __future__ import annotations

import os
import shutil
import tomllib
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from git import Git

_ORGANISATION = Path(__file__).with_name("organisation")
STATES = Path(__file__).with_name("states")
_AUTHOR = {"NAME": "Example platform team", "EMAIL": "platform@example.com"}


@dataclass(frozen=True)
class _Commit:
    message: str
    days_ago: int
    files: dict[str, str]


def build_organisation(folder: Path, now: datetime) -> list[Path]:
    """Makes the repositories in `folder`, in place of whatever it held."""
    shutil.rmtree(folder, ignore_errors=True)
    listed = tomllib.loads((_ORGANISATION / "commits.toml").read_text(encoding="utf-8"))
    for repo, entries in listed.items():
        _write_repository(folder / repo, _commits(_ORGANISATION / repo, entries), now)
    return [folder / repo for repo in listed]


def _commits(source: Path, entries: list[dict[str, Any]]) -> list[_Commit]:
    files = {
        path.relative_to(source).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(source.rglob("*"))
        if path.is_file()
    }
    commits = []
    for entry in reversed(entries):
        commits.append(_Commit(entry["message"], entry["days_ago"], dict(files)))
        for path in entry.get("adds", ()):
            del files[path]
        for edit in entry.get("edits", ()):
            before, found, after = files[edit["path"]].partition(edit["new"])
            assert found, f"{edit['path']} lacks the text of an edit"
            files[edit["path"]] = before + edit["old"] + after
    return commits[::-1]


def _write_repository(folder: Path, commits: list[_Commit], now: datetime) -> None:
    folder.mkdir(parents=True)
    git = Git(folder)
    # The user's own settings could sign, hook or filter these commits.
    git.update_environment(
        GIT_DIR=str(folder.absolute() / ".git"),
        GIT_WORK_TREE=str(folder.absolute()),
        GIT_INDEX_FILE=str(folder.absolute() / ".git" / "index"),
        GIT_CONFIG_GLOBAL=os.devnull,
        GIT_CONFIG_NOSYSTEM="1",
        **{f"GIT_{who}_{key}": v for who in ("AUTHOR", "COMMITTER") for key, v in _AUTHOR.items()},
    )
    git.init("--initial-branch=main", "--template=")
    for commit in commits:
        for path, text in commit.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8", newline="\n")
        when = (now - timedelta(days=commit.days_ago)).strftime("%Y-%m-%dT10:00:00+00:00")
        git.add("--all")
        git.commit("-m", commit.message, env={"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when})
