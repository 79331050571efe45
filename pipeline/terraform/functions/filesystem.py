"""Functions of files, paths and templates. Files are read only through the repository's tree."""

from __future__ import annotations

import hashlib
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from weakref import WeakKeyDictionary

from pipeline.sources.tree import Missing, Tree, Unreadable, join
from pipeline.terraform.functions.encoding import to_base64
from pipeline.terraform.functions.globs import matching
from pipeline.terraform.functions.limits import MAX_CHARACTERS
from pipeline.terraform.functions.registry import Host, Pending, function
from pipeline.terraform.values.conversion import convert, make_set
from pipeline.terraform.values.model import (
    ANY,
    BOOL,
    STRING,
    Cause,
    EvalError,
    Map,
    Reason,
    Type,
    Undecided,
    Unknown,
    Value,
)
from pipeline.terraform.values.unknowns import derived

# Stands for the absolute path of the checkout, which we cannot know. No real path has a NUL.
CHECKOUT = "/\0checkout"

_WILDCARD = re.compile(r"[*?\[{\\]")
_LONGEST_PATH_SHOWN = 255
LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_BYTES_PER_STEP = 2000
_PATHS_PER_STEP = 8
_NOT_DATA = (".tf", ".tf.json", ".tofu", ".tofu.json", ".tfvars", ".tfvars.json", ".hcl", ".md")
_MAX_CANDIDATES = 200
_DATA_DIGESTS: WeakKeyDictionary[Tree, dict[str, str]] = WeakKeyDictionary()

path_function = partial(function, hosted=True, needs="nothing")


def clean(path: str) -> str:
    return re.sub("^//", "/", posixpath.normpath(path))


def _in_checkout(path: str) -> bool:
    return path == CHECKOUT or path.startswith(CHECKOUT + "/")


def in_repository(cwd: str, path: str) -> str | None:
    """Return the path from the top of the repository, unless it leads out."""
    full = absolute(cwd, path)
    return (full.removeprefix(CHECKOUT).lstrip("/") or ".") if _in_checkout(full) else None


def _locate(host: Host, path: str | Unknown) -> str:
    """Return the path in the tree, with `..` left for the tree to resolve after symlinks."""
    try:
        text = _path_of(path)
    except Pending:
        prefix = path.prefix if isinstance(path, Unknown) else path
        folder = in_repository(host.cwd, posixpath.dirname(prefix)) or host.cwd
        raise Pending(evidence=_data_digest(host.tree, folder)) from None
    if _in_checkout(text):
        return "." + text.removeprefix(CHECKOUT)
    if text.startswith(("/", "~")):
        raise Undecided(Cause.OUTSIDE, "a file outside the repository")
    return join(host.cwd, text)


def _data_digest(tree: Tree, folder: str) -> str:
    """Return a digest of the data files that a path we cannot compute might name."""
    digests = _DATA_DIGESTS.setdefault(tree, {})
    if folder not in digests:
        digest = hashlib.blake2b()
        with suppress(Unreadable):
            names = [name for name in tree.below(folder) if not name.endswith(_NOT_DATA)]
            for name in sorted(names, key=lambda name: name.count("/"))[:_MAX_CANDIDATES]:
                with suppress(Unreadable):
                    digest.update(ascii((name, tree.digest(join(folder, name)))).encode())
        digests[folder] = digest.hexdigest()
    return digests[folder]


def absolute(cwd: str, path: str) -> str:
    """Return the absolute path. It starts with `CHECKOUT` if it is in the repository."""
    return clean(posixpath.join(CHECKOUT, cwd, path))


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except Missing:
        # It may be generated, ignored by git or in a submodule: Terraform may well find it.
        raise Undecided(Cause.OUTSIDE, f"{_shown(path)} is not in the repository") from None
    except Unreadable as error:
        raise Undecided(Cause.OUTSIDE, str(error)) from None


def _shown(path: str) -> str:
    """Return the path for a reason, unless it is a key or a document given in place of one."""
    is_content = any(mark in path for mark in '\n"=+') or len(path) > _LONGEST_PATH_SHOWN
    return "the file" if is_content else clean(path)


def _path_of(path: str | Unknown) -> str:
    """Return the path that a value names, even where `abspath` has made its text unknown."""
    if isinstance(path, str):
        return path
    if isinstance(path.symbol, str) and _in_checkout(path.symbol):
        return path.symbol
    raise Pending


def _hidden(path: str) -> Value:
    reason = Reason(Cause.OUTSIDE, "where the repository is checked out")
    return Unknown(path, frozenset({reason}), STRING, not_null=True, prefix="/")


def read_file(host: Host, path: str | Unknown, limit: int | None = None) -> bytes:
    located = _locate(host, path)
    with _reading(located):
        data = host.tree.read(located)
    host.spend(len(data) // _BYTES_PER_STEP)
    if data.startswith(LFS_POINTER):
        cause, problem = Cause.OUTSIDE, "is a Git LFS pointer"
    elif limit and len(data) > limit:
        cause, problem = Cause.LIMIT, f"has more than {limit:,} bytes"
    else:
        return data
    raise Undecided(cause, f"{clean(located)} {problem}", host.tree.digest(located))


@path_function("file", STRING, returns=STRING)
def _file(host: Host, path: str | Unknown) -> str:
    data = read_file(host, path, MAX_CHARACTERS)
    try:
        return data.decode()
    except UnicodeError:
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise EvalError("the file is UTF-16; Terraform reads only UTF-8") from None
        # Terraform would refuse it, but a stray Latin-1 comment should not hide the data.
        return data.decode(errors="replace")


@path_function("filebase64", STRING, returns=STRING)
def _filebase64(host: Host, path: str | Unknown) -> Value:
    return to_base64(read_file(host, path, MAX_CHARACTERS // 4 * 3))


@path_function("fileexists", STRING, returns=BOOL)
def _fileexists(host: Host, path: str | Unknown) -> Value:
    located = _locate(host, path)
    with _reading(located):
        if host.tree.is_folder(located):
            raise EvalError("the path is a folder")
        return host.tree.is_file(located)


@path_function("fileset", STRING, STRING, returns=Type("set", STRING))
def _fileset(host: Host, path: str | Unknown, pattern: str | Unknown) -> Value:
    base = clean(_locate(host, path))
    if isinstance(pattern, Unknown):
        raise Pending(evidence=_data_digest(host.tree, base))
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
    if isinstance(variables, Unknown):
        # The result changes with the template, which is no argument of `templatefile`.
        return derived("template", template, variables)
    if not isinstance(variables, Map):
        raise EvalError("the variables must be a map or an object")
    return host.render(template, variables.items)


@path_function("templatefile", STRING, ANY, walks=False)
def _templatefile(host: Host, path: str | Unknown, variables: Value) -> Value:
    return _render(host, _file(host, path), variables)


@function("templatestring", STRING, ANY, needs="shape", hosted=True, walks=False)
def _templatestring(host: Host, template: str, variables: Value) -> Value:
    return convert(_render(host, template, variables), STRING)


@function("basename", STRING, returns=STRING, needs="nothing")
def _basename(path: str | Unknown) -> Value:
    if isinstance(path, Unknown) and path.symbol == CHECKOUT:
        raise Pending
    return posixpath.basename(_path_of(path).rstrip("/")) or ("/" if path else ".")


@function("dirname", STRING, returns=STRING, needs="nothing")
def _dirname(path: str | Unknown) -> Value:
    parent = clean(posixpath.dirname(_path_of(path)))
    if isinstance(path, Unknown) and path.symbol == CHECKOUT:
        raise Pending
    return parent if isinstance(path, str) else _hidden(parent)


@function("pathexpand", STRING, returns=STRING)
def _pathexpand(path: str) -> Value:
    if path.startswith("~"):
        raise Undecided(Cause.OUTSIDE, "the home folder")
    return path


@path_function("abspath", STRING, returns=STRING)
def _abspath(host: Host, path: str | Unknown) -> Value:
    if isinstance(path, str) and path.startswith("/"):
        return clean(path)
    full = absolute(host.cwd, _path_of(path))
    if not _in_checkout(full):
        raise Undecided(Cause.OUTSIDE, "a path outside the repository")
    return _hidden(full)
