"""Functions of files, paths and templates. Files are read only through the repository's tree."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager

from pipeline.sources.tree import Missing, Unreadable, join
from pipeline.terraform.convert import convert, make_set
from pipeline.terraform.functions.encoding import to_base64
from pipeline.terraform.functions.globs import matching
from pipeline.terraform.functions.limits import check_characters
from pipeline.terraform.functions.registry import Host, Pending, function
from pipeline.terraform.unknowns import mark, peel
from pipeline.terraform.values import (
    ANY,
    BOOL,
    STRING,
    Cause,
    EvalError,
    Map,
    Reason,
    Sensitive,
    Type,
    Undecided,
    Unknown,
    Value,
)

# Stands for the absolute path of the checkout, which we cannot know. No real path has a NUL.
CHECKOUT = "/\0checkout"

_WILDCARD = re.compile(r"[*?\[{\\]")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_BYTES_PER_STEP = 2000
_PATHS_PER_STEP = 8


def clean(path: str) -> str:
    return re.sub("^//", "/", posixpath.normpath(path))


def locate(cwd: str, path: str) -> str:
    """The path in the repository. Raises `Undecided` if it is elsewhere."""
    if path == CHECKOUT or path.startswith(CHECKOUT + "/"):
        return "." + path.removeprefix(CHECKOUT)
    if path.startswith(("/", "~")):
        raise Undecided(Cause.OUTSIDE, "a file outside the repository")
    return join(cwd, path)


def absolute(cwd: str, path: str) -> str:
    """Starts with `CHECKOUT` if it is in the repository."""
    return clean(posixpath.join(CHECKOUT, cwd, path))


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except Missing:
        # It may be generated, ignored by git or in a submodule: Terraform may well find it.
        raise Undecided(Cause.OUTSIDE, f"{clean(path)} is not in the repository") from None
    except Unreadable as error:
        raise Undecided(Cause.OUTSIDE, str(error)) from None


def read_file(host: Host, path: str) -> bytes:
    located = locate(host.cwd, path)
    with _reading(located):
        data = host.tree.read(located)
    if data.startswith(_LFS_POINTER):
        raise Undecided(Cause.OUTSIDE, f"{clean(located)} is a Git LFS pointer")
    host.spend(len(data) // _BYTES_PER_STEP)
    return data


@function("file", STRING, returns=STRING, hosted=True)
def _file(host: Host, path: str) -> str:
    data = read_file(host, path)
    check_characters(len(data))
    try:
        return data.decode()
    except UnicodeError:
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise EvalError("the file is UTF-16; Terraform reads only UTF-8") from None
        # Terraform would refuse it, but a stray Latin-1 comment should not hide the data.
        return data.decode(errors="replace")


@function("filebase64", STRING, returns=STRING, hosted=True)
def _filebase64(host: Host, path: str) -> Value:
    data = read_file(host, path)
    check_characters(len(data))
    return to_base64(data)


@function("fileexists", STRING, returns=BOOL, hosted=True)
def _fileexists(host: Host, path: str) -> Value:
    located = locate(host.cwd, path)
    with _reading(located):
        if host.tree.is_folder(located):
            raise EvalError("the path is a folder")
        return host.tree.is_file(located)


@function("fileset", STRING, STRING, returns=Type("set", STRING), hosted=True)
def _fileset(host: Host, path: str, pattern: str) -> Value:
    base = clean(locate(host.cwd, path))
    parts = clean(pattern.lstrip("/")).split("/")
    fixed = next((at for at, part in enumerate(parts) if _WILDCARD.search(part)), len(parts) - 1)
    folder = clean("/".join([base, *parts[:fixed]]))
    with _reading(base):
        if not host.tree.is_folder(base):
            raise Missing
        names = host.tree.below(folder)
    host.spend(len(names) // _PATHS_PER_STEP)
    found = [join(folder, name) for name in matching("/".join(parts[fixed:]), names)]
    with _reading(folder):
        files = [name for name in found if host.tree.is_file(name)]
    return make_set((posixpath.relpath("/" + name, "/" + base) for name in files), STRING)


def _render(host: Host, template: str, variables: Value) -> Value:
    names = peel(variables)
    if isinstance(names, Unknown):
        raise Pending
    if not isinstance(names, Map):
        raise EvalError("the variables must be a map or an object")
    result = host.render(template, names.items)
    return mark(result) if isinstance(variables, Sensitive) else result


@function("templatefile", STRING, ANY, needs="shape", marks="top", hosted=True, walks=False)
def _templatefile(host: Host, path: str, variables: Value) -> Value:
    return _render(host, _file(host, path), variables)


@function("templatestring", STRING, ANY, needs="shape", marks="top", hosted=True, walks=False)
def _templatestring(host: Host, template: str, variables: Value) -> Value:
    return convert(_render(host, template, variables), STRING)


@function("basename", STRING, returns=STRING)
def _basename(path: str) -> Value:
    return posixpath.basename(path.rstrip("/")) or ("/" if path else ".")


@function("dirname", STRING, returns=STRING)
def _dirname(path: str) -> Value:
    return clean(posixpath.dirname(path))


@function("pathexpand", STRING, returns=STRING)
def _pathexpand(path: str) -> Value:
    if path.startswith("~"):
        raise Undecided(Cause.OUTSIDE, "the home folder")
    return path


@function("abspath", STRING, returns=STRING, hosted=True)
def _abspath(host: Host, path: str) -> Value:
    if path.startswith("/"):
        return clean(path)
    reason = Reason(Cause.OUTSIDE, "where the repository is checked out")
    return Unknown(absolute(host.cwd, path), frozenset({reason}), STRING, True, prefix="/")
