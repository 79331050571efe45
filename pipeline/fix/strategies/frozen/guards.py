"""Tells whoever adds an element, in the plan's error, to give it an entry in a frozen map."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pipeline.fix.source.expressions import Code, arguments_of
from pipeline.fix.source.insertions import (
    assignments,
    block_lines,
    in_lifecycle,
)
from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.fix.strategies.frozen.maps import FrozenMap
from pipeline.sources.modules.versions import select_version
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.roots.automation import terraform_that_runs

HINT = "# Give each new key {what} in {name}."
_WITH_PRECONDITIONS = [f"1.{minor}.{patch}" for minor in range(2, 30) for patch in range(15)]


class Reader(NamedTuple):
    """A block that reads a frozen map, under the name `reference`.

    Inside the block, `key` is the key that it looks up; it is None if the map is read before the
    block has instances. The map takes the place of `read`. Readers of one `repetition` look up the
    same keys.
    """

    frozen: FrozenMap
    reference: str
    block: Declaration
    key: str | None
    read: Code
    repetition: tuple[str, ...]


def guard_splices(readers: list[Reader]) -> Iterator[FileSplice]:
    """Yield one precondition for each map and set of keys, or a hint if no resource can have it."""
    alike: dict[object, list[Reader]] = defaultdict(list)
    for reader in readers:
        alike[reader.frozen.module, reader.reference, reader.repetition].append(reader)
    conditions: dict[Declaration, list[str]] = defaultdict(list)
    hints: dict[object, FileSplice] = {}
    for group in alike.values():
        own = next((r for r in group if r.key and r.block.kind == "resource"), None)
        # A `for_each` that reads the map fails before any precondition is looked at.
        early = [each for each in group if not each.key]
        if own and not early and _has_preconditions(own.frozen):
            conditions[own.block] += ["", *_own_precondition(own)]
        else:
            hinted = (hint for each in early or group for hint in _hint(each))
            hints |= {(file, at.start): (file, at) for file, at in hinted}
    yield from hints.values()
    yield from (in_lifecycle(block, lines[1:]) for block, lines in conditions.items())


def _own_precondition(reader: Reader) -> list[str]:
    frozen, name, key = reader.frozen, reader.reference, reader.key
    what = f"one of {frozen.choices.text}" if frozen.choices else frozen.what
    test = f"{has_entry(name)}{key})"
    if frozen.choices:
        test = f'contains({frozen.choices.text}, lookup({name}, {key}, ""))'
    shown = re.sub(r"^tostring\((.*)\)$", r"\1", key or "")
    subject = "instance ${count.index}" if shown == "count.index" else f"${{{shown}}}"
    return _precondition(test, f"Give {subject} {what} in {name}.")


def has_entry(name: str) -> str:
    """Return the start of the condition that the map has an entry for some key."""
    return f"contains(keys({name}), "


def _hint(reader: Reader) -> Iterator[FileSplice]:
    """Yield a comment for the end of the read's line, which Terraform's `Invalid index` quotes."""
    frozen, (read, text) = reader.frozen, reader.read
    for file in (each for each in frozen.module.files if each.document.text is text):
        end = read.end + len(re.split(r"[ \t]*\r?\n", text[read.end :], maxsplit=1)[0])
        has_comment = any(read.end <= start < end for start, _ in file.document.comments)
        arguments = (
            each for block in frozen.module.declarations for _, each in arguments_of(block)
        )
        around = [a.text for a in arguments if a.file is file and a.start <= read.start < a.end]
        if not (has_comment or any("<<" in each for each in around)):
            hint = HINT.format(what=frozen.what, name=reader.reference)
            yield file, Splice(end, end, f" {hint}")


def _precondition(test: str, message: str) -> list[str]:
    pairs = [("condition", [test]), ("error_message", [f'"{message}"'])]
    return block_lines("precondition", assignments(pairs))


def _has_preconditions(frozen: FrozenMap) -> bool:
    """Return whether `required_version`, version files and CI jobs allow Terraform 1.2."""
    usage, module = frozen.usage, frozen.module
    versions = [
        literal_string(block.body.arguments.get("required_version"))
        for each in usage.with_callers(module)
        for block in each.of_kind("terraform")
    ]
    roots = ((each.root, each.root_module(usage.loader)) for each in usage.environments(module))
    pins = (terraform_that_runs(usage.loader.tree, *each) for each in roots)
    versions += [version for _, version in filter(None, pins)]
    return all(select_version(_WITH_PRECONDITIONS, each) for each in versions if each)
