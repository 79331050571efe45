"""Outlines: a folder's files split into top-level blocks, each parsed on demand and cached.

Most of a changed file is unchanged, and most blocks affect no repetition. An outline only decides
what is worth evaluating: evaluation parses whole files.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from pipeline.hcl.parser import parse
from pipeline.hcl.syntax import HclError
from pipeline.terraform.configs.declarations import declarations_in
from pipeline.terraform.configs.json_blocks import parse_configuration
from pipeline.terraform.configs.model import Declaration, SourceFile

_LABEL = r'[ \t]*"?([\w-]+)"?'
_HEADER = re.compile(
    rf"\n[ \t]*(?:(resource|data)\b{_LABEL}{_LABEL}"
    rf"|(module|variable|output)\b{_LABEL}|locals)\s*\{{"
)
_COMMENTED_OUT = re.compile(r"\n[ \t]*/\*(?:[^*\n][^\n]*)?\*?\n.*?\*/", re.DOTALL)
_REPETITION = re.compile(r"\b(?:count|for_each)\s*=")
_LOCALS = "locals"
_ANYTHING = "*"
# Left out, because they share the address of the block that they refer to.
_ADDRESSING = ("moved", "import", "removed")


class BlockText:
    """The text of one block. `declarations` is None if it does not parse."""

    def __init__(self, text: str, is_json: bool) -> None:
        self.text = text
        self._is_json = is_json
        self.may_repeat = is_json or bool(_REPETITION.search(text))

    @cached_property
    def declarations(self) -> dict[str, Declaration] | None:
        data = self.text.encode(errors="surrogateescape")
        try:
            document = parse_configuration(data) if self._is_json else parse(data, legacy=True)
            found = declarations_in(SourceFile("", "", document), document.blocks)
            return {each.address: each for each in found if each.kind not in _ADDRESSING}
        except HclError:
            return None


_block = lru_cache(maxsize=8_000)(BlockText)
BlockTexts = Sequence[tuple[str, BlockText]]


def cut(data: bytes, is_json: bool) -> BlockTexts:
    """Return the text of each top-level block, with the address that its header gives."""
    text = data.decode(errors="surrogateescape").removeprefix("\ufeff")
    if is_json:
        return [(_ANYTHING, _block(text, True))]
    text = _COMMENTED_OUT.sub(_unless_closed_early, f"\n{text}")
    headers = list(_HEADER.finditer(text))
    spans = pairwise([*(header.start() for header in headers), len(text)])
    return [
        (_address(header), _block(text[start:end].strip() + "\n", False))
        for header, (start, end) in zip(headers, spans, strict=True)
    ]


def _unless_closed_early(comment: re.Match[str]) -> str:
    return comment[0] if "*/" in comment[0][:-2] else "\n"


def _address(header: re.Match[str]) -> str:
    words = [word for word in header.groups() if word] or [_LOCALS]
    if words[0] == "variable":
        words[0] = "var"
    return ".".join(words[1:] if words[0] == "resource" else words)


class Outline:
    """The top-level blocks of one folder's files, by address."""

    def __init__(self, files: Sequence[BlockTexts]) -> None:
        self._blocks: dict[str, list[BlockText]] = {}
        for blocks in files:
            for address, block in blocks:
                self._blocks.setdefault(address, []).append(block)
        self._found: dict[str, list[Declaration]] = {}

    def find(self, address: str) -> list[Declaration]:
        """Return the declarations of an address: several if an override file has it too."""
        if address not in self._found:
            blocks = [*self._blocks.get(address, ()), *self._blocks.get(_ANYTHING, ())]
            if address.startswith("local."):
                name = address.removeprefix("local.")
                blocks += [p for p in self._blocks.get(_LOCALS, ()) if _may_assign(p, name)]
            tables = (block.declarations or {} for block in blocks)
            self._found[address] = [table[address] for table in tables if address in table]
        return self._found[address]

    def addresses(self, prefix: str) -> Iterator[str]:
        yield from (address for address in self._blocks if address.startswith(prefix))
        for block in self._blocks.get(_ANYTHING, ()):
            yield from (a for a in block.declarations or () if a.startswith(prefix))

    @cached_property
    def _repeating(self) -> list[BlockText]:
        return [
            block
            for address, blocks in self._blocks.items()
            if not address.startswith(("var.", "output.", "data.")) and address != _LOCALS
            for block in blocks
            if block.may_repeat
        ]

    def repeated(self, unlike: Outline | None = None) -> list[Declaration]:
        """Return the resources and module calls that have `count` or `for_each`.

        Blocks whose text is the same in `unlike` are left out.
        """
        shared = {block.text for block in unlike._repeating} if unlike else ()
        return [
            declaration
            for block in self._repeating
            if block.text not in shared
            for declaration in (block.declarations or {}).values()
            if declaration.kind in ("resource", "module")
            and (declaration.count or declaration.for_each)
        ]

    @property
    def has_unparsed(self) -> bool:
        """Return whether a block that may repeat does not parse."""
        return any(block.declarations is None for block in self._repeating)


def _may_assign(block: BlockText, name: str) -> bool:
    return name in block.text and bool(re.search(rf'{re.escape(name)}"?\s*=', block.text))
