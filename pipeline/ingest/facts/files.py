"""Which files a folder has, and whether each could be read."""

from __future__ import annotations

import hashlib

from pipeline.analysis.module_groups import is_recorded
from pipeline.ingest.facts.rows import Rows
from pipeline.sources.tree import Tree, Unreadable, join
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Module, Problem


def record(rows: Rows, loader: Loader, module: Module) -> None:
    tree = module.tree
    paths = [join(module.folder, name) for name in tree.names(module.folder) if is_recorded(name)]
    problems = {problem.path: problem for problem in reversed(module.problems)}
    failed = []
    for path in paths:
        outcome = problems.get(path) or loader.document(tree, path)
        if isinstance(outcome, Problem):
            error = f"line {outcome.line}: {outcome.reason}" if outcome.line else outcome.reason
            rows.add("files", path=path, status=outcome.status, error=error, line=outcome.line)
            failed += [path] if outcome.status == "failed" else []
        else:
            rows.add("files", path=path, status="parsed", error=None, line=None)
    rows.add(
        "modules",
        module_dir=module.folder,
        content_digest=_digest_of_all(tree, paths),
        unread_digest=_digest_of_all(tree, failed) if failed else None,
    )


def _digest_of_all(tree: Tree, paths: list[str]) -> str:
    content = repr([(path, _digest(tree, path)) for path in paths]).encode()
    return hashlib.sha256(content).hexdigest()[:16]


def _digest(tree: Tree, path: str) -> str | None:
    try:
        return tree.digest(path)
    except Unreadable:
        return None
