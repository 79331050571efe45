"""Exit statuses, and which one each kind of failure gets."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from pipeline.errors import UserError
from pipeline.report.escaping import printable


class ExitStatus(IntEnum):
    DONE = 0
    FAIL_ON = 1
    NOT_DONE = 2
    UNREAD = 3
    INTERRUPTED = 130


@contextmanager
def exit_statuses() -> Iterator[None]:
    """Python exits with 1 on any exception, which a CI job would take for `--fail-on`."""
    try:
        yield
    except Exception as error:
        if error.args == ("Query interrupted",):  # How DuckDB passes on a Ctrl-C.
            sys.exit(ExitStatus.INTERRUPTED)
        if isinstance(error, _not_our_fault()):
            message = _describe(error)
        else:
            message = f"a bug in tfaudit; please report it.\n{traceback.format_exc()}"
        print(f"error: {printable(message, keep_lines=True)}", file=sys.stderr)
        sys.exit(ExitStatus.NOT_DONE)


def _not_our_fault() -> tuple[type[Exception], ...]:
    from pipeline.config import ConfigError
    from pipeline.terraform.providers.catalogue import SchemaError

    return UserError, ConfigError, SchemaError, OSError, MemoryError


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "tfaudit needed more memory than the system allows"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
