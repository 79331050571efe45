"""What a module call's `source` points at."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple
from urllib.parse import parse_qs

from pipeline.urls import parse_url

_PUBLIC_REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")
_SHORTHAND_HOSTS = ("github.com", "bitbucket.org")
_REGISTRY = re.compile(r"(?:([^/.]+\.[^/]+)/)?([\w-]+)/([\w-]+)/([0-9a-zA-Z]+)")


class ModuleAddress(NamedTuple):
    """The repository, folder and ref that a module source names.

    `host` and `path` are the repository's, in lower case. A private registry has no host. A
    registry's module lives in the repository `namespace/terraform-provider-name`.
    """

    host: str | None
    path: str
    folder: str
    ref: str | None = None
    registry: bool = False


def parse_module_source(source: str) -> ModuleAddress | None:
    """Return the address, or None for a source in neither git nor a registry."""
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
