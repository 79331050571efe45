"""The repositories under measurement. The originals are only read."""

from __future__ import annotations

import os
import re
import subprocess
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from posixpath import normpath

from pipeline.sources.commit import CommitTree
from pipeline.sources.git import is_bare
from pipeline.sources.objects import objects_of
from pipeline.sources.tree import Unreadable, folder_of, join
from tools.bench.measure import BenchError

_LOCAL_SOURCE = re.compile(rb'source\s*=\s*"(\.\.?/[^"]*)"')
_AUTHOR = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")


@dataclass(frozen=True)
class Clone:
    """A bare repository whose HEAD the benchmark may move."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.name.removesuffix(".git")

    def git(self, *arguments: str, given: bytes = b"") -> str:
        command = ["git", *_AUTHOR, f"--git-dir={self.path}", *arguments]
        environment = os.environ | {"GIT_ALLOW_PROTOCOL": "file", "GIT_NO_LAZY_FETCH": "1"}
        done = subprocess.run(command, input=given, capture_output=True, env=environment)
        if done.returncode:
            raise BenchError(f"{self.name}: git {arguments[0]}: {done.stderr.decode().strip()}")
        return done.stdout.decode(errors="replace").strip()

    def files(self, suffix: str = "") -> dict[str, bytes]:
        """Those at HEAD that tfaudit could read."""
        tree, found = CommitTree(self.path, "HEAD", self.name), {}
        for path in tree.paths():
            if path.endswith(suffix):
                with suppress(Unreadable):
                    found[path] = tree.read(path)
        objects_of.cache_clear()  # Ends its git, which `measure` would wait for.
        return found

    def move_to(self, commit: str) -> None:
        self.git("update-ref", "HEAD", commit)

    def last_changes(self, number: int) -> list[str]:
        """The latest commits that changed a `.tf` file, oldest first."""
        wanted = ("--first-parent", "--reverse", f"--max-count={number}", "HEAD", "--", "*.tf")
        return self.git("rev-list", *wanted).split()

    def most_called_module(self) -> str | None:
        """The folder that most other folders call."""
        calls = {
            (folder_of(path), normpath(join(folder_of(path), source.decode(errors="replace"))))
            for path, content in self.files(".tf").items()
            for source in _LOCAL_SOURCE.findall(content)
        }
        callers = Counter(module for _, module in calls if not module.startswith(".."))
        return max(sorted(callers), key=callers.__getitem__, default=None)

    def commit(self, files: dict[str, str]) -> None:
        """Adds or replaces the files, on top of HEAD."""
        branch = self.git("symbolic-ref", "HEAD")
        parent = self.git("for-each-ref", "--format=%(objectname)", branch)
        lines = [f"commit {branch}", "committer Benchmark <benchmark@example.com> now", "data 0"]
        lines += [f"from {parent}"] if parent else []
        for path, text in files.items():
            lines += [f"M 644 inline {path}", f"data {len(text.encode())}", text]
        self.git("fast-import", "--quiet", "--date-format=now", given="\n".join(lines).encode())


def create(path: Path) -> Clone:
    clone = Clone(path.absolute())
    path.mkdir(parents=True)
    clone.git("init", "--quiet", "--bare", "--template=")
    return clone


def borrow_all(folder: Path, into: Path) -> list[Clone]:
    """A clone of each repository in the folder."""
    found = [borrow(path, into) for path in sorted(folder.iterdir()) if _git_dir(path)]
    if not found:
        raise BenchError(f"{folder} holds no git repositories")
    return found


def _git_dir(repository: Path) -> Path | None:
    return next(filter(is_bare, (repository, repository / ".git")), None)


def borrow(repository: Path, into: Path) -> Clone:
    """A clone of a repository, bare or checked out, that shares its objects."""
    if (git_dir := _git_dir(repository)) is None:
        raise BenchError(f"{repository} is not a git repository")
    original, path = Clone(git_dir.resolve()), into / f"{repository.name.removesuffix('.git')}.git"
    # By hand, since `git clone --shared` copies a shallow repository and fails on a partial one.
    clone = create(path)
    (path / "objects/info/alternates").write_text(f"{original.path / 'objects'}\n")
    if (original.path / "shallow").is_file():
        (path / "shallow").write_bytes((original.path / "shallow").read_bytes())
    tags = original.git("for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
    clone.git("update-ref", "--stdin", given=f"{tags}\n".lstrip().encode())
    clone.move_to(original.git("rev-parse", "HEAD"))
    return clone
