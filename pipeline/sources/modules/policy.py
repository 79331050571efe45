"""Which hosts modules may be fetched from. Audited code names them, so none is trusted unasked."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from pipeline.config import Config
from pipeline.sources.git import find_git_dir
from pipeline.sources.snapshot import origin_of
from pipeline.sources.source import Source
from pipeline.urls import GitUrl

PUBLIC_HOSTS = (
    "registry.terraform.io",
    "registry.opentofu.org",
    "github.com",
    "gitlab.com",
    "bitbucket.org",
    # Where GitHub serves archives and the files of releases.
    "api.github.com",
    "codeload.github.com",
    "raw.githubusercontent.com",
    "objects.githubusercontent.com",
    "release-assets.githubusercontent.com",
)
MAX_REDIRECTS = 10
USUAL_PORTS = {"https": 443, "ssh": 22, "http": 80, "git": 9418}

_HOST = re.compile(r"[a-z0-9_][a-z0-9_.-]*|\[[0-9a-f:]+\]")


class FetchError(Exception):
    """A module was refused, or could not be fetched. `reason` says why, and holds no secret."""

    @property
    def reason(self) -> str:
        return str(self)


@dataclass(frozen=True)
class FetchPolicy:
    """Where modules may come from, and how long that may take.

    `hosts` are patterns with an optional port. The origins of the `folders` are allowed too.
    `patience` is the seconds of one wait for a server, and `timeout` those of one download.
    """

    hosts: tuple[str, ...] = ()
    folders: tuple[Path, ...] = ()
    patience: float = 30
    timeout: float = 600

    def check(self, url: GitUrl) -> None:
        """Raise FetchError unless the URL's server may be asked."""
        if url.scheme not in USUAL_PORTS:
            raise FetchError(f"{url.scheme}:// addresses are not fetched; use https or ssh")
        if not _HOST.fullmatch(url.host) or not re.fullmatch(r"[0-9]{0,5}", url.port):
            raise FetchError("the address has no valid host name")
        if not _is_among(url, self.hosts) and not _is_among(url, self._origins):
            raise FetchError(
                f"{_entry(url)} is not a host that modules are fetched from;"
                " add it to module_hosts in tfaudit.toml if you trust it"
            )

    @cached_property
    def _origins(self) -> list[str]:
        # Only on demand, since it takes a git process for each folder.
        git_dirs = {found[0] for folder in self.folders if (found := find_git_dir(folder))}
        return list(_entries(filter(None, map(origin_of, git_dirs))))


def fetch_policy(config: Config, sources: Iterable[Source]) -> FetchPolicy:
    """Return the policy that allows the public hosts, the config's, and those of the sources."""
    places = [source.location for source in sources]
    audited = _entries(place for place in places if isinstance(place, GitUrl))
    return FetchPolicy(
        tuple(dict.fromkeys([*PUBLIC_HOSTS, *config.module_hosts, *audited])),
        tuple(place for place in places if isinstance(place, Path)),
        config.timeouts.api,
        config.timeouts.git,
    )


def _entries(urls: Iterable[GitUrl]) -> Iterator[str]:
    for url in urls:
        if _HOST.fullmatch(url.host):
            yield from (url.host, _entry(url))


def _entry(url: GitUrl) -> str:
    """Return the host as `module_hosts` lists it: with its port, unless that of https or ssh."""
    usual = USUAL_PORTS.get(url.scheme, 22)
    port = int(url.port or usual)
    return url.host if port == usual and url.scheme in ("https", "ssh") else f"{url.host}:{port}"


def _is_among(url: GitUrl, patterns: Iterable[str]) -> bool:
    port = int(url.port or USUAL_PORTS[url.scheme])
    for pattern in patterns:
        host, stated = (*re.split(r":(?=\d+$)", pattern), "")[:2]
        fits_port = int(stated) == port if stated else _entry(url) == url.host
        if fits_port and (host == url.host or ("*" in host and fnmatchcase(url.host, host))):
            return True
    return False
