"""What a module source that is only partly known may be, and which folders it may then name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping
from itertools import islice, product

from pipeline.hcl.syntax import Conditional, Expr, GetAttr, Name, Template, ungroup
from pipeline.terraform.configs.model import Argument
from pipeline.terraform.functions.filesystem import CHECKOUT, in_repository
from pipeline.terraform.values.model import Unknown, Value
from pipeline.terraform.values.unknowns import peel

ANYTHING = "\x01"
"""Stands for text that is not known."""

_MAX_SPELLINGS = 16
_MAX_DEPTH = 6
_SHORTHAND = re.compile(r"(?:github\.com|bitbucket\.org|gitlab\.com)/[^/]+/[^/]+(?=/[^/])")
_SCHEME = re.compile(r"(?:\w+::)?(?:[\w+]+://)?")


def spellings(
    argument: Argument, evaluate: Callable[[Argument], Value], locals: Mapping[str, Argument]
) -> list[str]:
    """Return each text that the argument may have, with `ANYTHING` for the parts we lack."""

    def spell(within: Argument, expr: Expr, depth: int) -> list[str]:
        value = peel(evaluate(within._replace(expr=expr)))
        if not isinstance(value, Unknown):
            return [value if isinstance(value, str) else ANYTHING]
        match ungroup(expr) if depth < _MAX_DEPTH else None:
            case Conditional(_, then, otherwise):
                found = [*spell(within, then, depth + 1), *spell(within, otherwise, depth + 1)]
            case GetAttr(Name("local"), name) if name in locals:
                found = spell(locals[name], locals[name].expr, depth + 1)
            case Template(parts):
                choices = product(*(spell(within, part, depth + 1) for part in parts))
                found = list(map("".join, islice(choices, _MAX_SPELLINGS + 1)))
            case _:
                found = [value.prefix + ANYTHING]
        return found if len(found) <= _MAX_SPELLINGS else [ANYTHING]

    return spell(argument, argument.expr, 0)


def subfolder(spelling: str) -> str:
    """Return the folder that a remote source names within its package, `.` for the top."""
    location, _, query = spelling.partition("?")
    location = _SCHEME.sub("", location, count=1)
    if shorthand := _SHORTHAND.match(location):
        inside = location[shorthand.end() :]
    else:
        inside = location.partition("//")[2] or query.partition("//")[2]
    return posixpath.normpath(inside.strip("/") or ".")


def is_path(spelling: str) -> bool:
    """Return whether the source is a path on disk, be it read by git or not."""
    return re.match(r"(?:\w+::)?(?:file:|[./\\]|[A-Za-z]:[/\\])", spelling) is not None


def may_name(spelling: str, start: str, folder: str) -> bool:
    """Return whether a source written in `start` may be this folder of the same repository.

    A repository has many addresses, and mirrors, so only the folder is compared. That says nothing
    about the top folder of a remote package, for which this is False.
    """
    location = spelling.partition("?")[0].replace("\\", "/")
    if is_path(location):
        path = re.sub(r"^\w+::", "", location)
        inside = in_repository(start, path) if path.startswith((".", CHECKOUT)) else None
        if inside is not None:
            return _pattern(inside).fullmatch(folder) is not None
        return _may_end_in(posixpath.normpath(path), folder)
    inside = subfolder(spelling)
    if inside == "." and ANYTHING in location:
        return _may_end_in(posixpath.normpath(location), folder)
    return folder != "." and _may_end_in(inside, folder)


def _may_end_in(path: str, folder: str) -> bool:
    """Return whether the path may lead to the folder from its top or, as in an archive, above."""
    _, unknown, tail = path.rpartition(ANYTHING)
    is_below = f"/{path}".endswith(f"/{folder}")
    return is_below or bool(unknown and (not tail or f"/{folder}".endswith(tail)))


def _pattern(path: str) -> re.Pattern[str]:
    head, unknown, rest = path.partition(ANYTHING)
    tail = rest.rpartition(ANYTHING)[2]
    return re.compile(re.escape(head) + (".*" + re.escape(tail) if unknown else ""), re.DOTALL)
