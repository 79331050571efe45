"""Real git repositories for tests.

repo = GitRepo(tmp_path / "network")
first = repo.commit({"main.tf": "...", "old.tf": None}, date="2026-03-01")
"""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Link:
    """In place of a file's content: a symlink to `target`."""

    target: str


def write_files(folder, files):
    """Values are text, bytes, a `Link`, or None to delete. Returns the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content.target)
        elif content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


class GitRepo:
    """A checkout on `branch`. With `files`, it starts with one commit that holds them."""

    def __init__(self, path, files=None, *, branch="main", date=None):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--template=", f"--initial-branch={branch}")
        if files is not None:
            self.commit(files, date=date)

    def __fspath__(self):
        return str(self.path)

    def __str__(self):
        return str(self.path)

    @property
    def git_dir(self):
        return self.path / ".git"

    @property
    def url(self):
        return self.path.as_uri()

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def git(self, *args, date=None, stdin=None):
        """Runs git here, untouched by the user's own configuration."""
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": "platform", f"GIT_{role}_EMAIL": "platform@example.com"}
            if date is not None:
                text = str(date)
                env[f"GIT_{role}_DATE"] = f"{text}T12:00:00Z" if len(text) == 10 else text
        done = subprocess.run(
            ["git", *map(str, args)], cwd=self.path, env=env, input=stdin, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().strip()

    def commit(self, files=None, message="Change", *, date=None):
        """Writes `files` as `write_files` does, commits everything, and returns the sha."""
        write_files(self.path, files or {})
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--message", message, date=date)
        return self.head

    def tag(self, name):
        self.git("tag", "--force", name)

    def clone_bare(self, path, *options):
        """A bare clone at `path`, which is returned. Options are git's, such as `--depth=1`."""
        self.git("clone", "--quiet", "--bare", "--template=", *options, self.url, path)
        return Path(path)
