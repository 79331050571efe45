"""Tells a list of a block's IDs inside a module, where the splat that made it is out of sight."""

from __future__ import annotations

from pipeline.terraform.lineage.budget import Budget
from pipeline.terraform.lineage.marks import Taint
from pipeline.terraform.lineage.repetitions import Dependence
from pipeline.terraform.providers.quirks import IDENTIFIERS


def picks_passed_id(pick: Dependence) -> bool:
    """Return whether it takes a whole element, which is an ID of each block behind its list."""
    return not pick.path and Budget().attempt(lambda: _has_only_ids(pick)) is True


def _has_only_ids(pick: Dependence) -> bool:
    element = pick.source.element
    late = [m for m in element.marks if type(m) is Taint and m.kind == "after_apply"]
    blocks = {origin.declaration for origin, _ in pick.source.routes() if origin.kind == "block"}
    return (
        bool(blocks)
        # A template may join an ID to something that does change.
        and element.text is None
        and blocks <= {each.declaration for each in late}
        and all(each.subject in IDENTIFIERS for each in late)
    )
