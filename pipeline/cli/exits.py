"""Exit statuses, and which one each kind of failure gets."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from pipeline.cli.terminal import printable
from pipeline.errors import UserError


class Status(IntEnum):
    DONE = 0
    FAIL_ON = 1
    NOT_DONE = 2
    UNREAD = 3


@contextmanager
def exit_statuses() -> Iterator[None]:
    """Python exits with 1 on any exception, which a CI job would take for `--fail-on`."""
    try:
        yield
    except (UserError, OSError) as error:
        print(f"error: {printable(_describe(error), keep_lines=True)}", file=sys.stderr)
        sys.exit(Status.NOT_DONE)
    except Exception:
        print(printable(traceback.format_exc(), keep_lines=True), file=sys.stderr)
        print("error: this is a bug in tfaudit; please report it", file=sys.stderr)
        sys.exit(Status.NOT_DONE)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
