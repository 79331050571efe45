"""What a module call's `source` points at."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple
from urllib.parse import parse_qs

from pipeline.urls import parse_url, redact

_PUBLIC_REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")
_SHORTHAND_HOSTS = ("github.com", "bitbucket.org")
_REGISTRY = re.compile(r"(?:([^/.]+\.[^/]+)/)?([\w-]+)/([\w-]+)/([0-9a-zA-Z]+)")
_SSH_LOGIN = re.compile(r"(?:\w+::)?(?:git\+)?ssh://[\w.-]+@")
_NO_SECRET = re.compile(r"([?&](?:ref|checksum)=[^&]*)")


class SourceParts(NamedTuple):
    """Any remote source, taken apart. `folder` is `.` at the top of the package."""

    package: str
    folder: str
    query: str

    @property
    def ref(self) -> str | None:
        return _parameter(self.query, "ref")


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


def split_source(source: str) -> SourceParts:
    location, _, query = source.partition("?")
    start = location.find("://") + 3 if "://" in location else 0
    package, _, subfolder = location[start:].partition("//")
    package = location[:start] + package
    parts = package.split("/")
    if parts[0].removeprefix("git::") in _SHORTHAND_HOSTS and len(parts) >= 3:
        package, subfolder = "/".join(parts[:3]), "/".join([*parts[3:], subfolder])
    return SourceParts(package, posixpath.normpath(subfolder.strip("/") or "."), query)


def parse_module_source(source: str) -> ModuleAddress | None:
    """Return the address, or None for a source in neither git nor a registry."""
    parts = split_source(source)
    forced, package = parts.package.startswith("git::"), parts.package.removeprefix("git::")
    if parts.folder.split("/")[0] == "..":
        return None
    if package.partition("/")[0] in _SHORTHAND_HOSTS and package.count("/") == 2:
        package, forced = f"https://{package}", True
    if url := parse_url(package):
        if forced or url.scheme == "ssh" or package.endswith(".git"):
            return ModuleAddress(url.host, url.path.lower(), parts.folder, parts.ref)
    elif not forced and not parts.query and (found := _REGISTRY.fullmatch(package.lower())):
        registry, namespace, name, provider = found.groups()
        host = "github.com" if registry is None or registry in _PUBLIC_REGISTRIES else None
        path = f"{namespace}/terraform-{provider}-{name}"
        return ModuleAddress(host, path, parts.folder, None, True)
    return None


def package_identity(source: str) -> tuple[str | None, ...]:
    """Return what is equal for two ways to write one package, at one ref."""
    parts, address = split_source(source), parse_module_source(source)
    if address is None:
        return parts.package.split("::")[-1], parts.query
    if address.registry:
        name = parts.package.lower()
        return ("/".join(name.split("/")[-3:]) if address.host else name,)
    return address.host, address.path, address.ref


def from_terragrunt(source: str) -> tuple[str, str | None]:
    """Return the `source` and `version` that a module block would have for a Terragrunt source.

    `tfr://HOST/NAMESPACE/NAME/SYSTEM?version=V` names a registry's module, by default the public
    registry's. Any other source is written as Terraform's are.
    """
    if not source.startswith("tfr://"):
        return source, None
    location, _, query = source.removeprefix("tfr://").partition("?")
    return location.lstrip("/"), _parameter(query, "version")


def without_secrets(source: str) -> str:
    """Return the source less any credentials. It still names the same module.

    `redact` alone would take the account of an ssh URL, and a ref such as `vpc@1.2`, for some.
    """
    login = found[0] if (found := _SSH_LOGIN.match(source)) else ""
    pieces = _NO_SECRET.split(source.removeprefix(login))
    pieces[::2] = map(redact, pieces[::2])
    return login + "".join(pieces)


def _parameter(query: str, name: str) -> str | None:
    return parse_qs(query.replace("+", "%2B")).get(name, [None])[0]
