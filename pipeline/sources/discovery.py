"""Listing the repositories of a GitHub organisation or a GitLab group."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from pipeline.config import Discovery
from pipeline.files import write_json
from pipeline.sources.api import Api, ApiError
from pipeline.sources.source import Source, SourceError, folder_name, parse_source
from pipeline.urls import parse_url


class _Listed(NamedTuple):
    name: str
    https: str
    ssh: str
    archived: bool
    fork: bool


class _Forge(NamedTuple):
    name: str
    api_url: str
    token_env: str
    listing: str
    read: Callable[[Any], _Listed]


def _from_github(item: Any) -> _Listed:
    flags = bool(item.get("archived")), bool(item.get("fork"))
    return _Listed(item["full_name"], item["clone_url"], item.get("ssh_url", ""), *flags)


def _from_gitlab(item: Any) -> _Listed:
    urls = item["http_url_to_repo"], item.get("ssh_url_to_repo", "")
    flags = bool(item.get("archived")), bool(item.get("forked_from_project"))
    return _Listed(item["path_with_namespace"], *urls, *flags)


# Oldest first, so that a repository created meanwhile does not shift the pages.
_GITHUB = _Forge(
    "github",
    "https://api.github.com",
    "GITHUB_TOKEN",
    "orgs/{}/repos?per_page=100&type=all&sort=created&direction=asc",
    _from_github,
)
_GITLAB = _Forge(
    "gitlab",
    "https://gitlab.com/api/v4",
    "GITLAB_TOKEN",
    "groups/{}/projects?per_page=100&include_subgroups=true&with_shared=false&order_by=id&sort=asc",
    _from_gitlab,
)


def discover(
    query: Discovery, data_dir: Path, timeout: float, sleep: Callable[[float], None] = time.sleep
) -> list[Source]:
    """Return the repositories that match the query.

    If the listing fails, the repositories listed last time come back, each with the error.
    """
    forge, owner = (_GITHUB, query.github) if query.github else (_GITLAB, str(query.gitlab))
    api_url = (query.api_url or forge.api_url).rstrip("/")
    url = f"{api_url}/{forge.listing.format(quote(owner, safe=''))}"
    memory = data_dir / "discovery" / f"{folder_name(f'{api_url}/{owner}')}.json"
    variable = forge.token_env if query.token_env is None else query.token_env
    token = os.environ.get(variable, "").strip()
    was_anonymous, remembered = _recall(memory)
    try:
        # Without its token a listing would succeed, and the private repositories look dropped.
        if variable and not token and (query.token_env or not was_anonymous):
            raise ApiError(f"the variable {variable} holds no token")
        listed = _list(Api(token or None, timeout, sleep), url, forge)
        sources = _select(listed, query, owner, forge)
    except (ApiError, SourceError) as error:
        reason = f"{owner} could not be listed: {error}"
        known = _select(remembered, query, owner, forge)
        # With nothing remembered, the organisation itself stands in as the failed repository.
        known = known or [Source(f"{owner}/*", memory, forge=forge.name)]
        return [replace(source, error=reason) for source in known]
    write_json(memory, {"anonymous": not token, "repositories": listed})
    return sources


def _list(api: Api, url: str, forge: _Forge) -> list[_Listed]:
    try:
        listed = [forge.read(item) for item in api.items(url)]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise ApiError("the answer is not a list of repositories; check api_url") from None
    if not all(isinstance(text, str) for entry in listed for text in entry[:3]):
        raise ApiError("a repository in the answer has no name or URL")
    return sorted({_without_credentials(entry) for entry in listed})


def _without_credentials(entry: _Listed) -> _Listed:
    return entry._replace(https=url.address) if (url := parse_url(entry.https)) else entry


def _recall(memory: Path) -> tuple[bool, list[_Listed]]:
    """Return whether the last listing was made without a token, and what it held."""
    try:
        stored = json.loads(memory.read_bytes())
        return stored["anonymous"], [_Listed(*entry) for entry in stored["repositories"]]
    except (OSError, ValueError, KeyError, TypeError):
        return True, []


def _select(listed: Sequence[_Listed], query: Discovery, owner: str, forge: _Forge) -> list[Source]:
    sources = []
    for entry in listed:
        if (entry.archived and not query.archived) or (entry.fork and not query.forks):
            continue
        names = (entry.name.lower(), entry.name.lower().removeprefix(f"{owner.lower()}/"))
        if _any_match(names, query.include) and not _any_match(names, query.exclude):
            address = entry.ssh if query.protocol == "ssh" else entry.https
            source = parse_source(address, entry.name)
            if isinstance(source.location, Path):
                raise SourceError(f"{entry.name} has no {query.protocol} URL")
            sources.append(replace(source, forge=forge.name))
    return sources


def _any_match(names: Sequence[str], patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern.lower()) for name in names for pattern in patterns)
