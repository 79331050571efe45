"""Listing the repositories of a GitHub organisation, a GitLab group, or a user of either."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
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
    """`listings` has the path of each kind of listing. `read` gives None for what is to go."""

    name: str
    api_url: str
    token_env: str
    listings: Mapping[str, str]
    read: Callable[[Any], _Listed | None]


class _Listing(NamedTuple):
    """An owner's repositories, and the kinds of listing that gave them."""

    anonymous: bool
    kinds: Sequence[str]
    repositories: Sequence[_Listed]


def _from_github(item: Any) -> _Listed:
    flags = bool(item.get("archived")), bool(item.get("fork"))
    return _Listed(item["full_name"], item["clone_url"], item.get("ssh_url", ""), *flags)


def _from_gitlab(item: Any) -> _Listed | None:
    # GitLab renames a deleted project and lists it for weeks, so its findings would all be new.
    if item.get("marked_for_deletion_on") or item.get("marked_for_deletion_at"):
        return None
    urls = item["http_url_to_repo"], item.get("ssh_url_to_repo", "")
    flags = bool(item.get("archived")), bool(item.get("forked_from_project"))
    return _Listed(item["path_with_namespace"], *urls, *flags)


# Oldest first, so that a repository created meanwhile does not shift the pages.
_GITHUB_PAGES = "per_page=100&sort=created&direction=asc"
_GITLAB_PAGES = "per_page=100&order_by=id&sort=asc"
_GITHUB = _Forge(
    "github",
    "https://api.github.com",
    "GITHUB_TOKEN",
    {
        "group": f"orgs/{{}}/repos?{_GITHUB_PAGES}&type=all",
        "user": f"users/{{}}/repos?{_GITHUB_PAGES}&type=owner",
        # A user's listing has only public repositories, whatever the token.
        "token": f"user/repos?{_GITHUB_PAGES}&affiliation=owner,collaborator",
    },
    _from_github,
)
_GITLAB = _Forge(
    "gitlab",
    "https://gitlab.com/api/v4",
    "GITLAB_TOKEN",
    {
        "group": f"groups/{{}}/projects?{_GITLAB_PAGES}&include_subgroups=true&with_shared=false",
        "user": f"users/{{}}/projects?{_GITLAB_PAGES}",
    },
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
    memory = data_dir / "discovery" / f"{folder_name(f'{api_url}/{owner}')}.json"
    variable = forge.token_env if query.token_env is None else query.token_env
    token = os.environ.get(variable, "").strip()
    last = _recall(memory)
    try:
        # Without its token a listing would succeed, and the private repositories look dropped.
        if variable and not token and (query.token_env or not last.anonymous):
            raise ApiError(f"the variable {variable} holds no token")
        listing = _list(Api(token or None, timeout, sleep), api_url, forge, owner, last)
        sources = _select(listing.repositories, query, owner, forge)
    except (ApiError, SourceError) as error:
        reason = f"{owner} could not be listed: {error}"
        known = _select(last.repositories, query, owner, forge)
        # With nothing remembered, the organisation itself stands in as the failed repository.
        known = known or [Source(f"{owner}/*", memory, forge=forge.name)]
        return [replace(source, error=reason) for source in known]
    write_json(memory, listing._asdict())
    return sources


def _list(api: Api, api_url: str, forge: _Forge, owner: str, last: _Listing) -> _Listing:
    """Return the repositories of the group with this name, or else of the user.

    A kind of listing that answered last time must answer again: what it held would look dropped.
    """
    found: dict[str, list[_Listed]] = {}

    def attempt(kind: str, *refusals: int) -> bool:
        url = f"{api_url}/{forge.listings[kind].format(quote(owner, safe=''))}"
        items = []
        try:
            for item in api.items(url):
                items.append(item)
        except ApiError as error:
            is_refused = str(error).startswith(tuple(f"HTTP {status}" for status in refusals))
            if items or kind in last.kinds or not is_refused:
                raise
            return False
        found[kind] = _read(items, forge)
        return True

    if not attempt("group", 404):
        attempt("user")
        # An app's token is no user's, and is refused here.
        if api.token and "token" in forge.listings and attempt("token", 403, 404):
            own = f"{owner.lower()}/"
            found["token"] = [each for each in found["token"] if each.name.lower().startswith(own)]
    return _Listing(not api.token, list(found), sorted(set(chain(*found.values()))))


def _read(items: Sequence[Any], forge: _Forge) -> list[_Listed]:
    try:
        listed = list(filter(None, map(forge.read, items)))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise ApiError("the answer is not a list of repositories; check api_url") from None
    if not all(isinstance(text, str) for entry in listed for text in entry[:3]):
        raise ApiError("a repository in the answer has no name or URL")
    return [_without_credentials(entry) for entry in listed]


def _without_credentials(entry: _Listed) -> _Listed:
    return entry._replace(https=url.address) if (url := parse_url(entry.https)) else entry


def _recall(memory: Path) -> _Listing:
    """Return the last listing that succeeded, or an empty one."""
    try:
        stored = json.loads(memory.read_bytes())
        listed = [_Listed(*entry) for entry in stored["repositories"]]
        return _Listing(stored["anonymous"], stored.get("kinds", ["group"]), listed)
    except (OSError, ValueError, KeyError, TypeError):
        return _Listing(True, [], [])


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
