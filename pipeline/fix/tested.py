"""Finds what a module's own tests give to it and assert of it, which a fix must keep working."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Block, Document, Literal
from pipeline.sources.tree import Tree, Unreadable, folder_of, overview
from pipeline.terraform.configs.model import Argument, Declaration, Module, SourceFile


def settings_in_tests(
    usage: ModuleUsage, module: Module, variable: Declaration
) -> list[Argument] | None:
    """Return each setting of the variable, or None if a test does anything else with its name."""
    if any(mentions(module.tree, path, variable.name) for path in _tests_of_others(usage, module)):
        return None
    found: list[Argument] = []
    word = re.compile(rf"(?<![\w-]){re.escape(variable.name)}(?![\w-])")
    for path in _own_tests(module):
        if variable.name.encode() not in module.tree.read(path):
            continue
        file = usage.loader.document(module.tree, path)
        if not isinstance(file, SourceFile) or file.is_json or not _runs_against(module, path):
            return None
        own = [
            Argument(name, expr, file, start, end)
            for block in _for_the_module(file.document)
            for name, expr, start, end in block.attributes
            if name == variable.name
        ]
        if len(own) != len(word.findall(file.code)):
            return None
        found += own
    return found


def assertions(usage: ModuleUsage, module: Module, word: str) -> Iterator[Argument]:
    """Yield the conditions and messages that hold the word, in runs of the module itself."""
    for path in _own_tests(module):
        if _runs_against(module, path) and word.encode() in module.tree.read(path):
            file = usage.loader.document(module.tree, path)
            if isinstance(file, SourceFile) and not file.is_json:
                blocks = (each for run in _own_runs(file.document) for each in run.blocks)
                found = (a for block in blocks if block.type == "assert" for a in block.attributes)
                arguments = (Argument(name, expr, file, *span) for name, expr, *span in found)
                yield from (each for each in arguments if word in each.text)


@overview
def is_tested(tree: Tree, address: str) -> bool:
    """Return whether any test file may read what has this address."""
    return any(mentions(tree, path, address) for path in _test_files(tree))


def mentions(tree: Tree, path: str, name: str) -> bool:
    word = re.compile(rb"(?<![\w-])%b(?![\w-])" % re.escape(name.encode()))
    try:
        return word.search(tree.read(path)) is not None
    except Unreadable:
        return True


def _own_runs(document: Document) -> list[Block]:
    runs = (block for block in document.blocks if block.type == "run")
    return [run for run in runs if all(block.type != "module" for block in run.blocks)]


@overview
def _test_files(tree: Tree) -> list[str]:
    return [path for path in tree.paths() if path.endswith(("test.hcl", "test.json"))]


def _own_tests(module: Module) -> Iterator[str]:
    tests = _test_files(module.tree)
    return (p for p in tests if module.folder == "." or p.startswith(f"{module.folder}/"))


def _tests_of_others(usage: ModuleUsage, module: Module) -> Iterator[str]:
    """Yield the tests of other modules with a run whose `module` block names this one."""
    for path in set(_test_files(module.tree)).difference(_own_tests(module)):
        file = usage.loader.document(module.tree, path)
        runs = file.document.blocks if isinstance(file, SourceFile) else ()
        blocks = (block for run in runs for block in run.blocks if block.type == "module")
        sources = (a.expr for block in blocks for a in block.attributes if a.name == "source")
        # A source is relative to the module under test, which holds the file or its `tests`.
        bases = folder_of(path), folder_of(folder_of(path))
        folders = (
            posixpath.normpath(f"{base}/{each.value}")
            for each in sources
            if isinstance(each, Literal)
            for base in bases
        )
        if module.folder in folders:
            yield path


def _runs_against(module: Module, path: str) -> bool:
    """Return whether the test is this module's, and not that of a module in a folder below."""
    return folder_of(path) in (module.folder, f"{module.folder}/tests".removeprefix("./"))


def _for_the_module(document: Document) -> list[Block]:
    """Return the `variables` blocks that reach no module but the one under test."""
    runs = [block for block in document.blocks if block.type == "run"]
    own = _own_runs(document)
    blocks = [block for run in own for block in run.blocks]
    blocks += document.blocks if len(own) == len(runs) else ()
    return [block for block in blocks if block.type == "variables"]
