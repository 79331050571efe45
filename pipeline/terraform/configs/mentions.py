"""Which folders a folder may call, from its text alone. A guess errs towards a call."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from pipeline.sources.tree import Tree, Unreadable, decode_name, folder_of, join, overview
from pipeline.terraform.configs.loader import is_configuration

ANY_NAME = "*"

_RELATIVE_PATH = re.compile(rb'"(\.\.?(?:[/\\][^"\n]*)?)"')
_BARE_SOURCE = re.compile(rb'\bsource"?[ \t]*[=:][ \t]*"([\w-]+(?:/[\w./-]*)?)"')
# An expression, or a template that does not start as a remote address does.
_COMPUTED_SOURCE = re.compile(rb'source"?[ \t]*[=:][ \t]*([^"\s].*|"(?:\.[^"\n]*)?[$%]\{.*)')
_STARTS_ARGUMENT = re.compile(rb'(?:^|[\s{,"])$')
_MAY_BE_CONSTANT = re.compile(rb"\b(?:var|local|path|terraform|tofu)\.|\(|\?")
_LAST_NAME = re.compile(rb'"(?:[^"]*\})?[^"{}]*/([\w-][\w.-]*)/?"\s*,?\s*')
_MODULE_BLOCK = re.compile(rb'(?m)^\W*module\b|"module"')


class CallMentions(NamedTuple):
    """The folders that literal paths lead to, and the `computed_names` of other sources."""

    folders: frozenset[str]
    names: frozenset[str]


def computed_names(content: bytes) -> frozenset[str]:
    """Return the last name of each computed source that may be a local path, or `ANY_NAME`."""
    sources = [
        found[1]
        for found in _COMPUTED_SOURCE.finditer(content)
        if _STARTS_ARGUMENT.match(content[max(found.start() - 1, 0) : found.start()])
        and _MAY_BE_CONSTANT.search(found[1])
    ]
    if not sources or not _MODULE_BLOCK.search(content):
        return frozenset()
    names = map(_LAST_NAME.fullmatch, sources)
    return frozenset(decode_name(name[1]) if name else ANY_NAME for name in names)


def mentions_in(tree: Tree, folder: str) -> CallMentions:
    return _mentions(tree, folder, _files_with_calls(tree, folder))


def mentions_in_file(tree: Tree, path: str) -> CallMentions:
    with suppress(Unreadable):
        if _MODULE_BLOCK.search(content := tree.read(path)):
            return _mentions(tree, folder_of(path), [content])
    return CallMentions(frozenset(), frozenset())


def _mentions(tree: Tree, folder: str, contents: Iterable[bytes]) -> CallMentions:
    folders, names = set(), set[str]()
    for content in contents:
        names |= computed_names(content)
        for path in {*_RELATIVE_PATH.findall(content), *_BARE_SOURCE.findall(content)}:
            relative = path.decode(errors="surrogateescape").replace("\\", "/")
            with suppress(Unreadable):
                folders.add(tree.resolve(join(folder, relative)))
    return CallMentions(frozenset(folders), frozenset(names))


@overview
def folders_mentioning(tree: Tree, folder: str) -> tuple[list[str], list[str]]:
    """Return the folders that seem to call this one, and those that may call any at all."""
    by_folder, by_name = _mentioned(tree)
    naming = {*by_folder.get(folder, ()), *by_name.get(posixpath.basename(folder), ())}
    return sorted(naming - {folder}), sorted(by_name.get(ANY_NAME, set()) - naming - {folder})


@overview
def _mentioned(tree: Tree) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    by_folder, by_name = defaultdict(set), defaultdict(set)
    for caller in {folder_of(p) for p in tree.paths() if is_configuration(posixpath.basename(p))}:
        mentions = mentions_in(tree, caller)
        for folder in mentions.folders:
            by_folder[folder].add(caller)
        for name in mentions.names:
            by_name[name].add(caller)
    return by_folder, by_name


def _files_with_calls(tree: Tree, folder: str) -> Iterator[bytes]:
    for name in filter(is_configuration, tree.names(folder)):
        with suppress(Unreadable):
            if b"module" in (content := tree.read(join(folder, name))):
                yield content
