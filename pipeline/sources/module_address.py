"""What a module call's `source` points at, and which tag its `version` selects."""

from __future__ import annotations

import operator
import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import parse_qs

from pipeline.sources.urls import parse_url

_PUBLIC_REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")
_SHORTHAND_HOSTS = ("github.com", "bitbucket.org")
_REGISTRY = re.compile(r"(?:([^/.]+\.[^/]+)/)?([\w-]+)/([\w-]+)/([0-9a-zA-Z]+)")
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


class ModuleAddress(NamedTuple):
    """`host` and `path` are the repository's, in lower case. A private registry has no host.

    A registry's module lives in the repository `namespace/terraform-provider-name`.
    """

    host: str | None
    path: str
    folder: str
    ref: str | None = None
    registry: bool = False


def parse_module_source(source: str) -> ModuleAddress | None:
    """None for a source that is neither in git nor in a registry."""
    forced = source.startswith("git::")
    location, _, query = source.removeprefix("git::").partition("?")
    start = location.find("://") + 3 if "://" in location else 0
    package, _, subfolder = location[start:].partition("//")
    package = location[:start] + package
    ref = parse_qs(query.replace("+", "%2B")).get("ref", [None])[0]
    parts = package.split("/")
    if parts[0] in _SHORTHAND_HOSTS and len(parts) >= 3:
        package, subfolder = "https://" + "/".join(parts[:3]), "/".join([*parts[3:], subfolder])
        forced = True
    folder = posixpath.normpath(subfolder.strip("/") or ".")
    if folder.split("/")[0] == "..":
        return None
    if url := parse_url(package):
        is_git = forced or url.scheme == "ssh" or package.endswith(".git")
        return ModuleAddress(url.host, url.path.lower(), folder, ref) if is_git else None
    if not forced and not query and (found := _REGISTRY.fullmatch(package.lower())):
        registry, namespace, name, provider = found.groups()
        host = "github.com" if registry is None or registry in _PUBLIC_REGISTRIES else None
        return ModuleAddress(host, f"{namespace}/terraform-{provider}-{name}", folder, None, True)
    return None


def select_version(tags: Iterable[str], constraints: str | None) -> str | None:
    """The newest tag that meets the constraints. A pre-release must be asked for exactly."""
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
