"""Lineage through `file` and the decoding functions, to the data file that someone edits."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import yaml

from pipeline.hcl.syntax import Call
from pipeline.sources.tree import Tree, Unreadable, join
from pipeline.terraform import functions
from pipeline.terraform.functions.data_files import DataFile, log_candidate
from pipeline.terraform.lineage.inputs import decoded
from pipeline.terraform.lineage.marks import Origin, Taint, computed
from pipeline.terraform.lineage.shapes import WILDCARD, Shape, either
from pipeline.terraform.values.model import Cause, EvalError, Unknown, Value

if TYPE_CHECKING:
    from pipeline.terraform.lineage.expressions import Tracer

TOP = "\1"
"""Starts a path that is relative to the repository, as `path.module` is here."""
MAX_MATCHES = 40


class _Decoder:
    """The little that the decoding functions need of an evaluation."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.cwd = tree, "."

    def render(self, template: str, variables: object) -> Value:
        raise EvalError("lineage renders no templates")

    def spend(self, steps: int) -> None:
        """Charge nothing: decoding has limits of its own."""


def content(tracer: Tracer, node: Call, path: Shape) -> Shape:
    """Return the shape of `file(path)`, whose origins are the files that the path could name."""
    module = tracer.module
    origins = tuple(
        Origin("file", match, module.tree.repo, match, 1, node, module=module)
        for match in _matches(module.tree, module.folder, path.text or WILDCARD)
    )
    return Shape("string", computed(path.marks), sources=origins, not_null=True)


def _matches(tree: Tree, folder: str, path: str) -> list[str]:
    """Return the files that a path could name, where only the end of it varies."""
    path = path[1:] if path.startswith(TOP) else join(folder, path)
    fixed, varies, rest = path.partition(WILDCARD)
    try:
        if not varies:
            return [tree.resolve(path)] if tree.is_file(path) else []
        if not rest or ".." in rest or rest.count(WILDCARD) > 2:
            return []
        base, _, start = fixed.rpartition("/")
        pattern = re.compile("[^/]+".join(map(re.escape, [start, *rest.split(WILDCARD)])))
        names = tree.below(base or ".") if "/" in rest else tree.names(base or ".")
        found = [tree.resolve(f"{base or '.'}/{name}") for name in names if pattern.fullmatch(name)]
    except Unreadable:
        return []
    return found if len(found) <= MAX_MATCHES else []


def decode(tracer: Tracer, node: Call, text: Shape) -> Shape:
    """Return the shape of `jsondecode`, `yamldecode` or `csvdecode` of the text."""
    name, tree, marks = (
        node.name.removeprefix("core::"),
        tracer.module.tree,
        computed(text.all_marks),
    )
    shapes = []
    for origin, _ in text.routes():
        if origin.kind == "file" and not origin.steps and origin.repo == tree.repo:
            file = DataFile(tree, origin.path, tracer.module.folder)
            try:
                source = tree.read(origin.path).decode(errors="replace")
                value = functions.call(name, [source], _Decoder(tree))
            except (Unreadable, EvalError) as error:
                log_candidate(file, error)
                continue
            log_candidate(file, None)
            if isinstance(value, Unknown):
                limits = [reason for reason in value.reasons if reason.cause is Cause.LIMIT]
                marks |= {Taint("gap", f"{origin.path} holds {each.subject}") for each in limits}
            else:
                shapes.append(decoded(value, replace(origin, node=node)))
    if text.constant is not None:
        with suppress(EvalError):
            value = functions.call(name, [text.constant], _Decoder(tree))
            if not isinstance(value, Unknown):
                shapes.append(decoded(value, tracer.origin(node)))
    if shapes:
        return either(shapes).marked(marks)
    origin = replace(tracer.origin(node), kind="outside", name=f"{name}() in {tracer.label}")
    return Shape("list" if name == "csvdecode" else "any", marks, sources=(origin,))


def is_document(origin: Origin) -> bool:
    """Return whether it is text that is decoded, and that could not be read."""
    node = origin.node
    return origin.kind == "outside" and isinstance(node, Call) and node.name.endswith("decode")


def line_of(origin: Origin) -> int:
    """Return the line of the collection itself, also within a JSON or YAML file."""
    if origin.kind != "file" or not origin.steps or origin.module is None:
        return origin.line
    if isinstance(origin.node, Call) and origin.node.name.endswith("csvdecode"):
        # Only what was decoded as JSON or YAML is known to be shallow enough to compose.
        return origin.line
    line, node = origin.line, _composed(origin.module.tree, origin.path)
    for step in origin.steps:
        if isinstance(node, yaml.MappingNode):
            key, node = next((pair for pair in node.value if pair[0].value == step), (None, None))
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            key = node = node.value[step] if step < len(node.value) else None
        else:
            break
        line = key.start_mark.line + 1 if key else line
    return line


@lru_cache(maxsize=4)
def _composed(tree: Tree, path: str) -> Any:
    try:
        text = tree.read(path).decode(errors="replace")
        return yaml.compose(text.replace("\t", " "), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (Unreadable, yaml.YAMLError):
        return None
