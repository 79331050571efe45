"""Parsed files, shared between the commits or module groups that a process reads, up to a limit."""

from __future__ import annotations

from collections import OrderedDict

from pipeline.hcl.syntax import Document, HclError

# A syntax tree takes some twenty times the room of its text.
MAX_CHARACTERS = 6 * 2**20


class RecentDocuments(OrderedDict[str, Document | HclError]):
    def __init__(self, limit: int) -> None:
        super().__init__()
        self._room = limit

    def get(self, key: str, default: None = None) -> Document | HclError | None:  # type: ignore[override]
        if key in self:
            self.move_to_end(key)
        return super().get(key, default)

    def __setitem__(self, key: str, parsed: Document | HclError) -> None:
        super().__setitem__(key, parsed)
        self._room -= _size(parsed)
        while self._room < 0 and len(self) > 1:
            self._room += _size(self.popitem(last=False)[1])


def _size(parsed: Document | HclError) -> int:
    # An error holds on to the frames that raised it.
    return len(parsed.text) if isinstance(parsed, Document) else 10_000


# Apart, because history also reads the syntax of Terraform 0.11.
HISTORY_DOCUMENTS = RecentDocuments(MAX_CHARACTERS)
REMOTE_DOCUMENTS = RecentDocuments(MAX_CHARACTERS)
