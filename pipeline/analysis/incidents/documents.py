"""Parsed files, shared between the commits that a process reads, up to a limit."""

from __future__ import annotations

from collections import OrderedDict
from functools import partial

from pipeline.hcl.parser import parse
from pipeline.hcl.syntax import Document, HclError
from pipeline.sources.tree import Tree
from pipeline.terraform.configs.loader import Loader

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


_DOCUMENTS = RecentDocuments(MAX_CHARACTERS)


def legacy_loader(tree: Tree) -> Loader:
    """Also reads Terraform 0.11. It follows no remote source, so a commit's facts never change."""
    return Loader(tree, documents=_DOCUMENTS, read=partial(parse, legacy=True))
