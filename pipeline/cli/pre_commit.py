"""`tfaudit-pre-commit`: `tfaudit diff` of what is about to be committed or pushed."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from pipeline import cli
from pipeline.cli.exits import exit_statuses
from pipeline.errors import UserError
from pipeline.sources.git import GitError, find_git_dir, run_git


def main(options: Sequence[str] | None = None) -> None:
    """Always ends in SystemExit. The options are those of `diff`."""
    with exit_statuses():
        try:
            revisions = _revisions()
        except GitError as error:
            raise UserError(str(error)) from None
    if revisions is None:
        raise SystemExit(0)
    cli.main(["diff", *revisions, "--repo", ".", *(sys.argv[1:] if options is None else options)])


def _revisions() -> tuple[str, str] | None:
    """Return BEFORE and AFTER, or None if there is no edit of Terraform to judge."""
    if (found := find_git_dir(Path.cwd())) is None:
        raise UserError("this folder is not in a git repository")

    def git(*arguments: str) -> str:
        return os.fsdecode(run_git(found[0], *arguments)).strip()

    pushed = [os.environ.get(f"PRE_COMMIT_{end}_REF", "") for end in ("FROM", "TO")]
    if all(pushed):
        return git("merge-base", "--end-of-options", *pushed), pushed[1]
    # The first commit has nothing before it, and what a merge brings was judged where it was made.
    if not git("rev-list", "--ignore-missing", "-1", "HEAD") or git(
        "rev-list", "--ignore-missing", "-1", "MERGE_HEAD"
    ):
        return None
    return "HEAD", git("write-tree")
