"""What the user asked to audit, under the names it will have in every table."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pipeline.sources.tree import decode_name
from pipeline.urls import GitUrl, parse_url, redact

_SCHEMES = ("https", "http", "ssh", "git+ssh", "ssh+git", "git", "file")
_TRANSPORT_HELPER = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*::")


class SourceError(Exception):
    """A source cannot be used as it is written. The message holds no credentials."""


@dataclass(frozen=True)
class Source:
    """A repository to audit.

    With `error`, it is already known that the repository cannot be read this time. If it
    `was_repaired`, its clone was damaged, so what was read from it before is not to be trusted.
    """

    name: str
    location: GitUrl | Path
    former_names: tuple[str, ...] = ()
    forge: str | None = None
    error: str | None = None
    was_repaired: bool = False

    @property
    def identity(self) -> str:
        """A text that is equal for two ways to write one location."""
        if isinstance(self.location, Path):
            return os.path.realpath(self.location)
        return self.location.identity

    @property
    def shown(self) -> str:
        return str(self.location) if isinstance(self.location, Path) else self.location.address


def parse_source(text: str, name: str | None = None, former_names: tuple[str, ...] = ()) -> Source:
    location = _location(text)
    name = name or _default_name(location)
    if not name:
        raise SourceError(f"source {redact(text)} has no name: give it one in the configuration")
    return Source(decode_name(os.fsencode(name)), location, former_names)


def _location(text: str) -> GitUrl | Path:
    if not text.strip():
        raise SourceError("a source is empty")
    if text.startswith("-") or _TRANSPORT_HELPER.match(text):
        start = "-" if text.startswith("-") else text.partition("::")[0] + "::"
        raise SourceError(f"a source that starts with {start} is refused")
    if os.path.lexists(text):
        return Path(os.path.abspath(text))
    url = parse_url(text)
    if url is None and "://" not in text and redact(text) == text:
        return Path(os.path.abspath(os.path.expanduser(text)))
    # An unescaped password can spill into what looks like the path, so none of that is echoed.
    if url is None or (url.scheme != "file" and re.search(r"[@?#\s]", url.path)):
        shown = re.split(r"[?#]", text.rpartition("@")[2])[0]
        raise SourceError(f"source ...{shown} is no git URL; percent-encode a password in one")
    if url.scheme not in _SCHEMES or url.host.startswith("-"):
        raise SourceError(f"source {url.address} is refused: use https, http, ssh, git or file")
    return url


def _default_name(location: GitUrl | Path) -> str:
    if isinstance(location, Path):
        return (location.parent if location.name == ".git" else location).name.removesuffix(".git")
    if location.scheme == "file":
        return "/".join(location.path.split("/")[-2:])
    return location.path


def check_names(sources: Iterable[Source]) -> None:
    """Raise SourceError unless each name, present or former, stands for one source."""
    claimed: dict[str, Source] = {}
    for source in sources:
        for name in dict.fromkeys((source.name, *source.former_names)):
            if name in claimed:
                raise SourceError(
                    f"two sources are named {name}: {claimed[name].shown} and {source.shown}."
                    " Give one another name in the configuration"
                )
            claimed[name] = source


def folder_name(name: str) -> str:
    """Return one harmless path component for any name, distinct even where case is ignored."""
    readable = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("-_")[-60:]
    return f"{readable or 'repo'}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}"
