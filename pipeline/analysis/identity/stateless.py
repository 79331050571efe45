"""Module calls that put nothing in a state but what data sources read."""

from __future__ import annotations

from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Declaration, Module


def is_stateless(loader: Loader, module: Module, call: Declaration) -> bool:
    """Return whether the called module, and all that it calls, is read and manages no resource."""
    pending, seen = [loader.child(module, call)], set()
    while pending:
        child = pending.pop()
        if not isinstance(child, Module) or not child.files or not child.is_complete:
            return False
        if child.of_kind("resource"):
            return False
        if child not in seen:
            seen.add(child)
            pending += [loader.child(child, inner) for inner in child.calls.values()]
    return True
