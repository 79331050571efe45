"""Version constraints, and the release that one selects."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable

_VERSION = re.compile(r"v?(\d{1,18}(?:\.\d{1,18}){0,2})(-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?")
_CONSTRAINT = re.compile(rf"\s*(=|!=|>=|<=|>|<|~>)?\s*{_VERSION.pattern}\s*")
_COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}


def select_version(tags: Iterable[str], constraints: str | None) -> str | None:
    """Return the newest tag that meets the constraints. A pre-release must be asked for exactly."""
    wanted = []
    for text in constraints.split(",") if constraints and constraints.strip() else ():
        if (found := _CONSTRAINT.fullmatch(text)) is None:
            return None
        wanted.append((found[1] or "=", _numbers(found[2]), found[3]))
    fitting = []
    for tag in tags:
        if (found := _VERSION.fullmatch(tag)) and found[1].count(".") == 2:
            version, pre = _numbers(found[1]), found[2]
            asked_for = pre is None or ("=", version, pre) in wanted
            if asked_for and all(_meets(version, pre, *constraint) for constraint in wanted):
                fitting.append((version, tag))
    return max(fitting)[1] if fitting else None


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(".")))


def _meets(
    version: tuple[int, ...],
    pre: str | None,
    sign: str,
    bound: tuple[int, ...],
    bound_pre: str | None,
) -> bool:
    # A release sorts after its pre-releases.
    ours, theirs = (version, pre or "~"), ((*bound, 0, 0)[:3], bound_pre or "~")
    if sign == "~>":
        return ours >= theirs and version[: len(bound) - 1] == bound[:-1]
    return bool(_COMPARISONS[sign](ours, theirs))
