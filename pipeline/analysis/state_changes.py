"""Edits that reach a plan through state: another backend, or an output that others read."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence

from pipeline.analysis.blind_spots import BlindSpot
from pipeline.analysis.changed_files import code_files
from pipeline.sources.tree import Tree, folder_of
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.roots.backends import backend_of

# The names after `.outputs` in a file. Where there is none, it takes them all.
_OUTPUT = re.compile(rb'\.outputs\b(?:\.([\w-]+)|\["([\w-]+)"\]|,\s*"([\w-]+)")?')


def other_state(old: Loader, was: Environment, new: Loader, now: Environment) -> list[BlindSpot]:
    """Return a blind spot if the settings that say where the state is have changed."""
    one, other = backend_of(old, was), backend_of(new, now)
    if one.place == other.place:
        return []
    path = other.path or one.path
    return [BlindSpot(path, "the backend names another state, which may hold anything")]


class OutputReaders:
    """The files that read outputs from a state, by `terraform_remote_state` or `dependency`.

    Which state they read is seldom written out, so an output's name is taken as the sign.
    """

    def __init__(self, tree: Tree) -> None:
        self._files = [
            (path, text, {b"".join(names).decode() for names in _OUTPUT.findall(text)})
            for path, text in code_files(tree)
            if b".outputs" in text and (b"terraform_remote_state" in text or b"dependency" in text)
        ]

    def of(self, environment: Environment, outputs: Sequence[str]) -> Iterator[BlindSpot]:
        """Yield the first file that may read each of the environment's changed outputs."""
        folder = posixpath.basename(environment.root).encode(errors="surrogateescape")
        for name in outputs:
            for path, text, names in self._files:
                if folder_of(path) != environment.root and (
                    name in names or ("" in names and folder in text)
                ):
                    yield BlindSpot(path, f"the output {name} changes, and {path} may read it")
                    break
