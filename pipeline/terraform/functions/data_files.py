"""Which data files an evaluation reads, and which of them are at fault when it fails.

Values do not say where they came from, and a failure becomes an unknown far from its cause. So an
audit keeps a log beside the evaluation. Nothing is logged, or changes, outside `logged`.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from pipeline.hcl.parser import parse_template
from pipeline.hcl.syntax import HclError
from pipeline.sources.tree import Missing, Tree, Unreadable, join
from pipeline.terraform.functions.filesystem import LFS_POINTER, in_repository
from pipeline.terraform.functions.registry import Host, call
from pipeline.terraform.values.model import EvalError, Map, NoAttribute, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import peel

DECODERS = frozenset({"csvdecode", "jsondecode", "yamldecode"})
TEXT_READERS = frozenset({"file", "templatefile"})
_WATCHED = DECODERS | TEXT_READERS | {"fileexists"}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_SEPARATORS = {";": "semicolons", "\t": "tabs", "|": "bars"}


class FaultKind(Enum):
    """`MISSING` may be by design, as of a generated file. `MISFIT` may be the code's fault."""

    BROKEN = auto()
    MISSING = auto()
    MISFIT = auto()


class DataFault(NamedTuple):
    """Why a data file cannot be used. `reason` quotes nothing of its content."""

    kind: FaultKind
    reason: str
    line: int | None = None


class DataFile(NamedTuple):
    """A file, and the folder that Terraform or Terragrunt reads it from."""

    tree: Tree
    path: str
    cwd: str


@dataclass
class DataLog:
    """The data files that were asked for, each with its fault, if it has one."""

    files: dict[DataFile, DataFault | None] = field(default_factory=dict)
    _tested: set[DataFile] = field(default_factory=set)
    _texts: dict[str, dict[DataFile, None]] = field(default_factory=dict)
    _decoded: dict[DataFile, tuple[str, Value]] = field(default_factory=dict)
    _blamed: set[tuple[str, object]] = field(default_factory=set)

    def call(self, name: str, arguments: Sequence[Value], host: Host) -> Value:
        """Return the result of a function that reads or decodes a file, and note how it went."""
        first = peel(arguments[0])
        if name in DECODERS:
            return self._decode(name, arguments, host)
        if (file := _named(host, first)) is None:
            return call(name, arguments, host)
        if name == "fileexists":
            self._tested.add(file)
            return call(name, arguments, host)
        if file not in self.files:
            fault = _fault_in(file, is_template=name == "templatefile")
            if not (fault and fault.kind is FaultKind.MISSING and file in self._tested):
                self.files[file] = fault
        result = call(name, arguments, host)
        if isinstance(text := peel(result), str):
            self._texts.setdefault(text, {})[file] = None
        return result

    def _decode(self, name: str, arguments: Sequence[Value], host: Host) -> Value:
        text = peel(arguments[0])
        files = self._texts.get(text, ()) if isinstance(text, str) else ()
        try:
            result = call(name, arguments, host)
        except EvalError as error:
            # As in try(jsondecode(x), yamldecode(x)), it is enough that one decoder reads it.
            for file in files:
                if file not in self._decoded and not self.files.get(file):
                    self.files[file] = DataFault(FaultKind.BROKEN, str(error))
            raise
        for file in files:
            if file not in self._decoded:
                fault = self.files.get(file)
                if fault is None or "decode()" in fault.reason:
                    self.files[file] = _separator_fault(result) if name == "csvdecode" else None
            self._decoded[file] = name, peel(result)
        return result

    def blame(self, error: NoAttribute, code: str) -> None:
        """Note a fault in the file whose content lacks an attribute that `code` asks for."""
        holder = error.holder
        key = (error.name, tuple(holder.items) if isinstance(holder, Map) else type(holder))
        if not self._decoded or key in self._blamed:
            return
        self._blamed.add(key)
        # A computed key, such as the workspace, may be one that no real plan uses.
        if not re.search(rf'[."]{re.escape(error.name)}\b', code):
            return
        for file, (decoder, value) in self._decoded.items():
            if not self.files.get(file) and _holds(value, holder):
                if decoder == "csvdecode":
                    fault = DataFault(FaultKind.BROKEN, f'it has no column "{error.name}"', 1)
                else:
                    fault = DataFault(FaultKind.MISFIT, f'it lacks the key "{error.name}"')
                self.files[file] = fault


_LOG: ContextVar[DataLog | None] = ContextVar("data_log", default=None)


@contextmanager
def logged() -> Iterator[DataLog]:
    """Yield the log of what is evaluated meanwhile, except within another `logged`."""
    token = _LOG.set(log := DataLog())
    try:
        yield log
    finally:
        _LOG.reset(token)


def logged_call(name: str, arguments: Sequence[Value], host: Host) -> Value:
    """Return the result of a function, as `call` does."""
    if name in _WATCHED and arguments and (log := _LOG.get()):
        return log.call(name, arguments, host)
    return call(name, arguments, host)


def log_failure(error: EvalError, code: str) -> None:
    """Note an error that no `try` caught. `code` is the text of the file that it arose in."""
    if isinstance(error, NoAttribute) and (log := _LOG.get()):
        log.blame(error, code)


def log_candidate(file: DataFile, error: Exception | None) -> None:
    """Note a file whose error tells only if it was read before, as when a path may not name it."""
    if log := _LOG.get():
        log.files.setdefault(file, DataFault(FaultKind.MISFIT, str(error)) if error else None)


def _named(host: Host, path: Value) -> DataFile | None:
    text = path.symbol if isinstance(path, Unknown) else path
    if not isinstance(text, str) or text.startswith("~"):
        return None
    if (inside := in_repository(host.cwd, text)) is None or inside == ".":
        return None
    if isinstance(path, Unknown) and not text.startswith("/"):
        return None
    if not text.startswith("/") and ".." in text:
        try:  # A symlinked folder has another parent.
            inside = host.tree.resolve(join(host.cwd, text))
        except Unreadable:
            return None
    return DataFile(host.tree, posixpath.normpath(inside), host.cwd)


def _fault_in(file: DataFile, *, is_template: bool) -> DataFault | None:
    try:
        data = file.tree.read(file.path)
    except Missing:
        return DataFault(FaultKind.MISSING, "the code reads it, and there is no such file")
    except Unreadable as error:
        return DataFault(FaultKind.BROKEN, str(error))
    if data.startswith(LFS_POINTER):
        return DataFault(FaultKind.MISSING, "it is a Git LFS pointer")
    text = data.decode(errors="replace")
    if "\ufffd" in text and _CONTROL.search(data):
        return DataFault(FaultKind.BROKEN, "it is not UTF-8 text")
    try:
        if is_template:
            parse_template(text)
    except HclError as error:
        return DataFault(FaultKind.BROKEN, error.reason, error.line)
    return None


def _separator_fault(table: Value) -> DataFault | None:
    match peel(table):
        case Seq([Map(row), *_]) if len(row) == 1:
            for separator, name in _SEPARATORS.items():
                if separator in next(iter(row)):
                    reason = f"its columns are separated by {name}; csvdecode() needs commas"
                    return DataFault(FaultKind.BROKEN, reason, 1)
    return None


def _holds(whole: Value, part: object) -> bool:
    """Return whether a decoded value is the part, or has it as one of its objects."""
    if not isinstance(part, Map):
        return whole is part
    pending, seen = [whole], set()
    while pending:
        if (value := pending.pop()) == part:
            return True
        if isinstance(value, Seq | Map) and id(value) not in seen:
            seen.add(id(value))
            pending += value.items.values() if isinstance(value, Map) else value.items
    return False
