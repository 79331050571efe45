"""Date and time functions."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction

from pipeline.terraform.functions.registry import function
from pipeline.terraform.values.model import NUMBER, STRING, Cause, EvalError, Undecided, Value

_TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(\.\d+)?(Z|[-+]\d\d:[0-5]\d)", re.ASCII
)
_NANOSECONDS = {"h": 3600 * 10**9, "m": 60 * 10**9, "s": 10**9, "ms": 10**6, "ns": 1}
_NANOSECONDS |= dict.fromkeys(("us", "\u00b5s", "\u03bcs"), 1000)
_TERM = re.compile(r"([0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})([^0-9.]+)")
_LAYOUT = re.compile(r"''|'(?>[^']|'')*+'|([A-Za-z])\1*|.", re.DOTALL)
_MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def zone_of(text: str) -> timezone:
    if text == "Z":
        return UTC
    offset = timedelta(hours=int(text[1:3]), minutes=int(text[4:]))
    return timezone(-offset if text[0] == "-" else offset)


def format_timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def _out_of_range() -> Undecided:
    return Undecided(Cause.UNSUPPORTED, "a year outside 1 to 9999")


def _parse(text: str) -> tuple[datetime, Fraction]:
    """Return a timestamp and, apart, its fraction of a second, which goes down to nanoseconds."""
    if text.startswith("0000-"):
        raise _out_of_range()
    found = _TIMESTAMP.fullmatch(text)
    try:
        if found:
            year, month, day, hour, minute, second = map(int, found.groups()[:6])
            moment = datetime(year, month, day, hour, minute, second, tzinfo=zone_of(found[8]))
            return moment, Fraction((found[7] or "0")[:10])
    except ValueError:
        pass
    raise EvalError("not an RFC 3339 timestamp")


def _duration(text: str) -> Fraction:
    terms = text[1:] if text.startswith(("+", "-")) else text
    if terms == "0":
        return Fraction(0)
    pairs = _TERM.findall(terms)
    if not pairs or _TERM.sub("", terms) or any(unit not in _NANOSECONDS for _, unit in pairs):
        raise EvalError("invalid duration")
    total = sum(int(Fraction(amount) * _NANOSECONDS[unit]) for amount, unit in pairs)
    if total >= 1 << 63:
        raise EvalError("the duration is too long")
    return Fraction(-total if text.startswith("-") else total, 10**9)


@function("timeadd", STRING, STRING, returns=STRING)
def _timeadd(timestamp: str, duration: str) -> Value:
    moment, fraction = _parse(timestamp)
    try:
        return format_timestamp(moment + timedelta(seconds=(fraction + _duration(duration)) // 1))
    except OverflowError:
        raise _out_of_range() from None


@function("timecmp", STRING, STRING, returns=NUMBER)
def _timecmp(first: str, second: str) -> Value:
    left, right = _parse(first), _parse(second)
    return (left > right) - (left < right)


@function("formatdate", STRING, STRING, returns=STRING)
def _formatdate(layout: str, timestamp: str) -> Value:
    fields = _fields(_parse(timestamp)[0])
    parts = []
    for token in _LAYOUT.finditer(layout):
        text = token[0]
        if text == "'" or (token[1] and text not in fields):
            raise EvalError("invalid date format")
        if text.startswith("'"):
            parts.append(text[1:-1].replace("''", "'") or "'")
        else:
            parts.append(fields.get(text, text))
    return "".join(parts)


def _fields(moment: datetime) -> dict[str, str]:
    numbers = {"M": moment.month, "D": moment.day, "h": moment.hour, "H": moment.hour % 12 or 12}
    numbers |= {"m": moment.minute, "s": moment.second}
    month, day = _MONTHS[moment.month - 1], _DAYS[moment.weekday()]
    offset = moment.isoformat()[-6:]
    compact = offset.replace(":", "")
    return {
        **{letter: str(number) for letter, number in numbers.items()},
        **{letter * 2: f"{number:02}" for letter, number in numbers.items()},
        "YYYY": f"{moment.year:04}",
        "YY": f"{moment.year % 100:02}",
        "MMMM": month,
        "MMM": month[:3],
        "EEEE": day,
        "EEE": day[:3],
        "AA": "AM" if moment.hour < 12 else "PM",
        "aa": "am" if moment.hour < 12 else "pm",
        "ZZZZZ": offset,
        "ZZZZ": compact,
        "ZZZ": compact if moment.utcoffset() else "UTC",
        "Z": offset if moment.utcoffset() else "Z",
    }
