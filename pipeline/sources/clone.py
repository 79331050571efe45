"""Keeping a bare clone of a URL up to date.

The URL is passed to each fetch and never stored, and its credentials travel in the environment,
so they are in no git config and no process list.
"""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from pipeline.sources.git import GitError, GitTimeout, is_bare, run_git
from pipeline.sources.seal import is_sealed, seal
from pipeline.urls import GitUrl

# Fetching the remote's HEAD by that name follows a change of default branch with no second call.
_DEFAULT = "refs/tfaudit/default"
_REFSPECS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_FETCH = ("fetch", "--quiet", "--prune", "--no-tags", "--update-shallow", "--no-recurse-submodules")
_HELPER = (
    '!f() { test "$1" != get || printf "username=%s\\npassword=%s\\n"'
    ' "$TFAUDIT_GIT_USER" "$TFAUDIT_GIT_PASSWORD"; }; f'
)


def update_clone(url: GitUrl, clone: Path, timeout: float) -> bool:
    """Create or fetch a clone, and return whether it took the place of a damaged one.

    On failure the clone stays as it was. Only one process at a time may call this for it.
    """
    if is_bare(clone):
        _clear_leftovers(clone)
        if is_sealed(clone) or _is_sound(clone, timeout):
            try:
                _fetch(url, clone, timeout)
            except GitTimeout:
                raise
            except GitError:
                pass  # The clone itself may be what is broken. A new one will tell.
            else:
                seal(clone)
                return False
    existed = clone.exists()
    fresh = clone.with_name(clone.name + ".new")
    try:
        _clone(url, fresh, timeout)
        shutil.rmtree(clone, ignore_errors=True)
        fresh.rename(clone)
    finally:
        shutil.rmtree(fresh, ignore_errors=True)
    seal(clone)
    return existed


def _is_sound(clone: Path, timeout: float) -> bool:
    """Return whether every object and ref is whole. A fetch looks only at what it brings."""
    try:
        # Given no commit to start from, fsck would object that HEAD is not a branch.
        run_git(clone, "fsck", "--full", "--no-dangling", "--no-progress", "HEAD", timeout=timeout)
        run_git(clone, "rev-list", "--all", "--objects", "--quiet", timeout=timeout)
        head = run_git(clone, "symbolic-ref", "HEAD")
    except GitError:
        return False
    return head.strip() == _DEFAULT.encode()


def _clone(url: GitUrl, clone: Path, timeout: float, hashes: str = "sha1") -> None:
    shutil.rmtree(clone, ignore_errors=True)
    clone.mkdir(parents=True)
    run_git(clone, "init", "--quiet", "--bare", "--template=", f"--object-format={hashes}")
    run_git(clone, "symbolic-ref", "HEAD", _DEFAULT)
    try:
        _fetch(url, clone, timeout)
    except GitError as error:
        if hashes != "sha1" or "mismatched algorithms" not in str(error):
            raise
        _clone(url, clone, timeout, "sha256")


def _fetch(url: GitUrl, clone: Path, timeout: float) -> None:
    fetch = (*_FETCH, "--", url.address, *_REFSPECS)
    environment = online_environment(url)
    try:
        run_git(clone, *fetch, f"+HEAD:{_DEFAULT}", timeout=timeout, online=environment)
    except GitError as error:
        if "find remote ref HEAD" not in str(error):
            raise
        # The repository is empty, or its HEAD names a branch that was never pushed.
        run_git(clone, *fetch, timeout=timeout, online=environment)
        run_git(clone, "update-ref", "-d", _DEFAULT)


def online_environment(url: GitUrl) -> dict[str, str]:
    """Return the variables with which git reaches the URL, and never prompts."""
    environment = {"SSH_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never"}
    if url.credentials is None or url.scheme not in ("http", "https"):
        return environment
    user, password = url.credentials
    environment |= {"TFAUDIT_GIT_USER": user, "TFAUDIT_GIT_PASSWORD": password}
    # Scoped to the host, so a redirect does not get them. An empty helper drops the user's own,
    # which would store the password. A lone user name may be a token, or may need those helpers.
    scope = f"credential.{url.server}"
    first = (f"{scope}.helper", "") if password else (f"{scope}.username", user)
    taken = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    for number, (key, value) in enumerate([first, (f"{scope}.helper", _HELPER)], taken):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment | {"GIT_CONFIG_COUNT": str(taken + 2)}


def _clear_leftovers(clone: Path) -> None:
    """Remove the locks and half-written packs of a git that was killed."""
    for pattern in ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*", "objects/*.lock"):
        for leftover in clone.glob(pattern):
            leftover.unlink()
