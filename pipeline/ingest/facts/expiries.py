"""The dates in a waiver comment: the day it ends, and any that may have been meant as that."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date, datetime

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DASH = r"[-\u2010-\u2015\u2212]"
_MARK = rf"(?:{_DASH}|[/._])"
_GAP = r"[\s,/-]{1,3}"
# The guards on each side keep out addresses, ranges and versions.
_DATE = rf"""
    (?<!\d)\d{{4}}{_MARK}\d\d?{_MARK}\d\d?(?!\d)(?:T\d[\d:.+-]*Z?)?
    | (?<![\w./-])(?:
        \d\d?{_MARK}\d\d?{_MARK}\d{{4}} | \d\d?[/-]\d\d?[/-]\d\d | [0-3]\d\.[01]\d\.\d\d
        | 20\d\d[/-]\d\d? | \d\d?/20\d\d | 20\d\d[01]\d[0-3]\d
        | {_DAY}(?:\sof)?{_GAP}{_MONTH}(?:{_GAP}\d{{2,4}})?
        | {_MONTH}{_GAP}(?:(?:{_DAY}{_GAP})?\d{{4}}|{_DAY})
        | [QH][1-4]{_GAP}20\d\d | 20\d\d[\s-]?[QH][1-4] | (?:end\sof|eoy)\s20\d\d
    )(?!\w|[./]\d)
"""
_QUOTE = r"""["'`\u2018\u2019\u201c\u201d]"""
_FLAGS = re.IGNORECASE | re.VERBOSE
DATE_LIKE = re.compile(_DATE, _FLAGS)
EXPIRY = re.compile(
    rf"""
    [(\[]?\b(?:expir(?:es?|ed|y|ation|ing)|(?:valid[\s_-]?)?until)
    (?:[\s_-]?(?:on|at|after|date))?{_QUOTE}?
    (?:\s*[=:]\s*|\s+(?={_QUOTE}?(?:\d|{_DATE})))
    {_QUOTE}?(?P<day>{_DATE}|[^\s"',;)\]]*){_QUOTE}?[)\]]?[.,;]?
    """,
    _FLAGS,
)
# None of these can be taken two ways, as 01/02/2027 can.
_FORMATS = ("%Y %m %d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")


def day_of(text: str) -> date | None:
    """Return the day that the text names, or None if it is impossible, partial or ambiguous."""
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    words = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)|\bof\b", "", text.lower()))
    for form in _FORMATS:
        with suppress(ValueError):
            return datetime.strptime(" ".join(words), form).date()
    return None
