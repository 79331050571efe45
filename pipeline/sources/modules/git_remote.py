"""Fetching one commit from a git server that audited code named."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pipeline.sources.clone import online_environment
from pipeline.sources.commit import CommitTree
from pipeline.sources.git import GitError, GitTimeout, run_git
from pipeline.sources.modules import unpacking
from pipeline.sources.modules.hosts import Hosts, is_same_server, resolve_link
from pipeline.sources.modules.packages import GitPackage, git_url
from pipeline.sources.modules.policy import MAX_REDIRECTS, USUAL_PORTS, FetchError
from pipeline.sources.tree import decode_name

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_UNREACHABLE = re.compile(r"Could not resolve host|Failed to connect|connect to host")
_LOCATION = re.compile(r"<= Recv header: location: *(\S+)", re.IGNORECASE)
_EVERYTHING = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
# Git has no limit on what it downloads, so it keeps all in one file, whose size the shell limits.
_CONFIG = """
[alias]
download = !ulimit -f {blocks} && exec git fetch --quiet --no-tags --no-recurse-submodules
[fetch]
unpackLimit = 1
[gc]
auto = 0
[maintenance]
auto = false
[http]
followRedirects = false
"""


class RemoteRevision(NamedTuple):
    """What a ref is on the server: the name to ask for, and its commit, perhaps abbreviated."""

    name: str
    commit: str

    @property
    def is_exact(self) -> bool:
        return self.name == self.commit or self.name.startswith("refs/tags/")


class GitRemote:
    """One package's server, and a repository in `scratch` to fetch into. Nothing is checked out."""

    def __init__(self, package: GitPackage, hosts: Hosts, scratch: Path) -> None:
        hosts.admit(package.url)
        self._package, self._url = package, package.url
        self._hosts, self._scratch = hosts, scratch

    def revision(self) -> RemoteRevision:
        """Return what the package's ref is now, as `git checkout` in a clone would read it."""
        ref = self._package.ref
        if ref and _COMMIT.fullmatch(ref.lower()):
            return RemoteRevision(ref.lower(), ref.lower())
        names = ["HEAD"]
        if ref:
            kinds = ("heads", "tags") if self._package.shallow else ("tags", "heads")
            names = [ref] if ref.startswith("refs/") else [f"refs/{ref}"]
            names += [f"refs/{kind}/{ref}" for kind in kinds]
            names.append(f"refs/heads/{ref.removeprefix('origin/')}")
        # An annotated tag's commit is listed under its name with `^{}`.
        patterns = [name + suffix for name in names for suffix in ("^{}", "")]
        listed = self._run(self._repository("sha1"), ("ls-remote",), *patterns)
        commits = dict(decode_name(line).split("\t", 1)[::-1] for line in listed.splitlines())
        if found := next((pattern for pattern in patterns if pattern in commits), None):
            return RemoteRevision(found.removesuffix("^{}"), commits[found])
        if ref and re.fullmatch(r"[0-9a-fA-F]{4,63}", ref):
            return RemoteRevision(ref.lower(), ref.lower())
        missing = f"branch or tag {ref}" if ref else "default branch"
        raise FetchError(f"{self._package} has no {missing}")

    def download(self, revision: RemoteRevision) -> CommitTree:
        git_dir = self._repository("sha256" if len(revision.commit) == 64 else "sha1")
        by_name = revision.name != revision.commit
        wanted = f"+{revision.name}:refs/wanted"
        if not _COMMIT.fullmatch(revision.commit):
            self._run(git_dir, ("download",), *_EVERYTHING)
        else:
            try:
                self._run(git_dir, ("download", "--depth=1"), wanted)
            except GitError as error:
                # Not every server gives a commit without its history, or one that no ref names.
                if not re.search(r"shallow|unadvertised|not our ref", str(error)):
                    raise
                self._run(git_dir, ("download",), *([wanted] if by_name else _EVERYTHING))
        return CommitTree(
            git_dir, "refs/wanted" if by_name else revision.commit, str(self._package)
        )

    def _repository(self, hashes: str) -> Path:
        if not (git_dir := self._scratch / f"{hashes}.git").exists():
            run_git(
                git_dir, "init", "--quiet", "--bare", "--template=", f"--object-format={hashes}"
            )
            with (git_dir / "config").open("a") as config:
                config.write(_CONFIG.format(blocks=unpacking.MAX_DOWNLOAD_BYTES // 512))
        return git_dir

    def _run(self, git_dir: Path, command: tuple[str, ...], *refs: str) -> bytes:
        """Return git's output. Git follows no redirect; its trace tells where one leads."""
        trace = self._scratch / "trace"
        for _ in range(MAX_REDIRECTS + 1):
            trace.write_bytes(b"")
            environment = online_environment(self._url) | {
                "GIT_ALLOW_PROTOCOL": ":".join(USUAL_PORTS),
                "GIT_TRACE_CURL": str(trace),
                "GIT_TRACE_CURL_NO_DATA": "1",
                "GIT_TRACE_REDACT": "1",
                "LC_ALL": "C",
            }
            arguments = (*command, "--", self._url.address, *refs)
            try:
                return run_git(
                    git_dir, *arguments, timeout=self._hosts.policy.timeout, online=environment
                )
            except GitTimeout:
                raise
            except GitError as error:
                if _UNREACHABLE.search(str(error)):
                    raise self._hosts.give_up(self._url, error) from None
                _check_size(git_dir)
                locations = _LOCATION.findall(trace.read_text(errors="replace"))
                if not locations:
                    raise
            self._redirect(locations[-1])
        raise FetchError(f"{self._package} redirects more than {MAX_REDIRECTS} times")

    def _redirect(self, location: str) -> None:
        old = self._url
        target = resolve_link(f"{old.address}/info/refs", location).partition("?")[0]
        if not re.fullmatch(r"https?://.*/info/refs", target):
            raise FetchError(f"{self._package} redirects to something that is no git repository")
        new = git_url(target.removesuffix("/info/refs"))
        self._hosts.admit(new)
        if old.scheme == "https" and new.scheme != "https":
            raise FetchError(f"a redirect from https to {new.server} is not followed")
        self._url = replace(new, credentials=old.credentials) if is_same_server(old, new) else new


def _check_size(git_dir: Path) -> None:
    limit = unpacking.MAX_DOWNLOAD_BYTES
    if any(file.stat().st_size >= limit for file in git_dir.glob("objects/*/*")):
        raise FetchError(
            f"the repository's download has more than {limit:,} bytes;"
            " supply a clone with --module-mirror"
        )
