"""A copy of the state bucket on disk: which files it has, and what they hold."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from pipeline.errors import UserError

T = TypeVar("T")

_BESIDE_STATES = (".tflock", ".backup", ".lock.info", ".tfplan")
_SIGNS_OF_A_STATE = (b'"terraform_version"', b'"lineage"', b'"encrypted_data"')
_HEAD_BYTES = 1024


class Claim(NamedTuple):
    """A root module whose backend fits a file. A greater `strength` is a more exact fit."""

    repo: str
    root: str
    strength: int


@dataclass(frozen=True)
class StateFolder:
    """The files of a folder of states, by their paths within it.

    `contested` has those that several root modules claim. `watch` is told of each question with
    its argument and answer, none of which shows what a file holds.
    """

    folder: Path
    paths: Sequence[str]
    contested: Mapping[str, Sequence[Claim]] = field(default_factory=dict)
    watch: Callable[[str, str, object], None] | None = None
    _digests: dict[str, str] = field(default_factory=dict)

    @classmethod
    def open(cls, folder: Path) -> StateFolder:
        if not folder.is_dir():
            raise UserError(f"states: there is no folder {folder}")
        return cls(folder.resolve(), sorted(_files_in(folder)))

    def is_named(self, name: str) -> bool:
        return self._told("is_named", name, self.folder.name == name)

    def containing(self, text: str) -> list[str]:
        """Return the paths that have the text in them."""
        return self._told("containing", text, [path for path in self.paths if text in path])

    def claims(self, path: str) -> Sequence[Claim]:
        """Return the claims on a file, if there are several."""
        return self._told("claims", path, self.contested.get(path, ()))

    def digest(self, path: str) -> str:
        """Return what changes whenever the file, or the reason why it cannot be read, does."""
        if path not in self._digests:
            try:
                with (self.folder / path).open("rb") as file:
                    self._digests[path] = hashlib.file_digest(file, "sha256").hexdigest()
            except OSError as error:
                self._digests[path] = str(error.strerror)
        return self._told("digest", path, self._digests[path])

    def file(self, path: str) -> Path:
        """Return where to read a file. What is made of it is outdated when the file changes."""
        self.digest(path)
        return self.folder / path

    def is_state(self, path: str) -> bool:
        """Return whether a file is named like a state or begins like one."""
        try:
            with (self.folder / path).open("rb") as file:
                head = file.read(_HEAD_BYTES)
        except OSError:
            head = b""
        return ".tfstate" in path.rpartition("/")[2] or any(s in head for s in _SIGNS_OF_A_STATE)

    def _told(self, question: str, argument: str, answer: T) -> T:
        if self.watch:
            self.watch(question, argument, answer)
        return answer


def _files_in(top: Path) -> Iterator[str]:
    """Yield the regular files. Links to folders are followed, but not in circles."""

    def refuse(error: OSError) -> None:
        raise UserError(f"states: {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        here = Path(parent)
        above = {
            each.resolve() for each in (here, *here.parents[: len(here.relative_to(top).parts)])
        }
        folders[:] = [f for f in folders if f[0] != "." and (here / f).resolve() not in above]
        for name in names:
            if not name.endswith(_BESIDE_STATES) and (here / name).is_file():
                yield (here / name).relative_to(top).as_posix()
