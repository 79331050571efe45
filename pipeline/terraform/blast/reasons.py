"""Why an impact is not known, in words that can follow "is not known:"."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from pipeline.terraform.blast.subjects import Subject
from pipeline.terraform.evaluation.blocks import Block
from pipeline.terraform.plan.shifts import selected, selections
from pipeline.terraform.values import Cause, Reason, Unknown

NO_INSTANCES = "the block has no instances in any known environment"
FAILS = "removing an element makes the plan fail until something else is edited too"
UNWRITTEN = "no list that is written out in the audited repositories decides its positions"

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
    """For the most useful of the reasons. No value or instance key is quoted."""
    causes = list(Cause)
    first = min(reasons, key=lambda each: (causes.index(each.cause), each.subject), default=None)
    if first is None:
        return UNWRITTEN
    if first.cause is Cause.INPUT:
        return f"{first.subject} has no value in the audited repositories"
    if first.cause is Cause.OUTSIDE and (call := _MODULE.search(first.subject)):
        return f"it depends on {call[1]}, whose source is not audited"
    if first.cause is Cause.OUTSIDE and (data := _DATA.search(first.subject)):
        return f"it depends on {data[0]}, which is read at plan time"
    return _PLAINLY[first.cause]


def unedited(blocks: Sequence[Block], subject: Subject) -> str:
    """For a block with known instances that no written collection reaches."""
    first = blocks[0].instances()[0]
    picks = (
        selected(first, expr) for name in subject.arguments for expr in selections(first, name)
    )
    reasons = [reason for pick in picks if isinstance(pick, Unknown) for reason in pick.reasons]
    # The ID of a resource is lacking too, but is not why the list is.
    return lacking(reason for reason in reasons if not reason.subject.endswith("in the state"))
