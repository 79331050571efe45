"""Why an impact is not known, in words that can follow "is not known:"."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pipeline.analysis.blast_radius.matching import picks_of
from pipeline.analysis.blast_radius.positional_blocks import PositionalBlock, SourceCollection
from pipeline.terraform.evaluation.blocks import ExpandedBlock
from pipeline.terraform.values.model import Cause, Reason, Unknown

NO_INSTANCES = "the block has no instances in any known environment"
TOO_MANY = "the block has more than {:,} instances"
FAILS = "removing an element makes the plan fail until something else is edited too"
_UNWRITTEN = "no list that is written out in the audited repositories decides its positions"

_READ = "it depends on {}, which is read at plan time"
_UNSEEN = "it depends on {}, whose source is not audited"
_DATA = re.compile(r"\bdata\.[\w-]+\.[\w-]+")
_MODULE = re.compile(r"(module\.[\w-]+)(?:\[[^\]]*\])?\.[\w-]+: ")
_PLAINLY = {
    Cause.OUTSIDE: "it depends on a value from outside the audited repositories",
    Cause.AFTER_APPLY: "it depends on a value that is known only after apply",
    Cause.IMPURE: "it depends on a value that differs on every run",
    Cause.UNSUPPORTED: "it depends on an expression that tfaudit cannot evaluate",
    Cause.LIMIT: "evaluating it goes past a limit",
    Cause.ERROR: "the configuration does not evaluate with the known inputs",
}


def lacking(reasons: Iterable[Reason]) -> str:
    """Return the most useful of the reasons in words. No value or instance key is quoted."""
    causes = list(Cause)
    first = min(reasons, key=lambda each: (causes.index(each.cause), each.subject), default=None)
    if first is None:
        return _PLAINLY[Cause.OUTSIDE]
    if first.cause is Cause.INPUT:
        return f"{first.subject} has no value in the audited repositories"
    if first.cause is Cause.OUTSIDE and (call := _MODULE.search(first.subject)):
        return _UNSEEN.format(call[1])
    if first.cause is Cause.OUTSIDE and (data := _DATA.search(first.subject)):
        return _READ.format(data[0])
    return _PLAINLY[first.cause]


def unedited(
    block: ExpandedBlock, positional: PositionalBlock, behind: Iterable[SourceCollection]
) -> str:
    """Return why no written collection reaches a block whose instances are known."""
    picks = picks_of(block.instances()[0], positional)
    lacked = [reason for pick in picks if isinstance(pick, Unknown) for reason in pick.reasons]
    if inputs := [reason for reason in lacked if reason.cause is Cause.INPUT]:
        return lacking(inputs)
    name = min((name for source in behind for name in source.outside), default=None)
    if name is None:
        return lacking(lacked) if lacked else _UNWRITTEN
    if data := _DATA.match(name):
        return _READ.format(data[0])
    if name.startswith("module."):
        return _UNSEEN.format(".".join(name.split(".")[:2]))
    if "()" in name:
        return f"the list comes from {name} and is not written out"
    return f"the list is {name}, which the provider fills in"
