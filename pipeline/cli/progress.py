"""Progress on standard error: a live line on a terminal, timestamped lines in a log."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from pipeline.report.escaping import printable


def note(message: str) -> None:
    """A line that stays."""
    stamp = "" if sys.stderr.isatty() else f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} "
    print(stamp + printable(message), file=sys.stderr, flush=True)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


# Python's own last resort would print warnings with no timestamp, and control characters raw.
logging.getLogger("pipeline").addHandler(_Notes())
logging.getLogger("pipeline").setLevel(logging.INFO)


@contextmanager
def progress(activity: str, *, is_quiet: bool = False) -> Iterator[Callable[[str], None]]:
    """Yields a function that tells how far the activity has come.

    One that `is_quiet` shows on a terminal while it lasts, and leaves nothing in a log.
    """
    if is_quiet and not sys.stderr.isatty():
        yield lambda _: None
        return
    if not sys.stderr.isatty():
        note(activity)
        yield note
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(activity)) as status:
        yield lambda message: status.update(Text(printable(f"{activity}: {message}")))
