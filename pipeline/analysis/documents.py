"""Parsed files, shared between the commits or module groups that a process reads, up to a limit."""

from __future__ import annotations

from collections import OrderedDict
from typing import TypeVar

from pipeline.hcl.syntax import Document, HclError
from pipeline.terraform.configs.loader import DeclaredFile

# A syntax tree takes some twenty times the room of its text.
MAX_CHARACTERS = 6 * 2**20

Parsed = TypeVar("Parsed", bound=Document | HclError | DeclaredFile)


class RecentDocuments(OrderedDict[str, Parsed]):
    def __init__(self, limit: int) -> None:
        super().__init__()
        self._room = limit

    def get(self, key: str, default: None = None) -> Parsed | None:  # type: ignore[override]
        if key in self:
            self.move_to_end(key)
        return super().get(key, default)

    def __setitem__(self, key: str, parsed: Parsed) -> None:
        super().__setitem__(key, parsed)
        self._room -= _size(parsed)
        while self._room < 0 and len(self) > 1:
            self._room += _size(self.popitem(last=False)[1])


def _size(parsed: Document | HclError | DeclaredFile) -> int:
    if isinstance(parsed, DeclaredFile):
        return 2 * len(parsed.file.document.text)
    # An error holds on to the frames that raised it.
    return len(parsed.text) if isinstance(parsed, Document) else 10_000


# Apart, because history also reads the syntax of Terraform 0.11.
HISTORY_DOCUMENTS = RecentDocuments[Document | HclError](MAX_CHARACTERS)
REMOTE_DOCUMENTS = RecentDocuments[Document | HclError](MAX_CHARACTERS)
REMOTE_FILES = RecentDocuments[DeclaredFile](MAX_CHARACTERS)
