"""Requests to the hosts that the policy allows, checked again at each redirect."""

from __future__ import annotations

import time
from collections.abc import Callable
from urllib.parse import urljoin

from pipeline.sources.modules.policy import MAX_REDIRECTS, USUAL_PORTS, FetchError, FetchPolicy
from pipeline.sources.web import (
    MAX_JSON_BYTES,
    REDIRECTS,
    ConnectionFailed,
    LimitExceeded,
    Reply,
    RequestFailed,
    get,
)
from pipeline.urls import GitUrl, parse_url

PAUSES = (1.0, 3.0)

# The `Authorization` header for a URL, if it gets one.
Authorize = Callable[[GitUrl], str | None]


class Hosts:
    """The servers of one run. One that cannot be reached is waited for only once."""

    def __init__(self, policy: FetchPolicy) -> None:
        self.policy = policy
        self._unreachable: dict[str, str] = {}

    def admit(self, url: GitUrl) -> None:
        """Raise FetchError unless the server may be asked, and may answer."""
        self.policy.check(url)
        if url.server in self._unreachable:
            raise FetchError(self._unreachable[url.server])

    def give_up(self, url: GitUrl, cause: Exception) -> FetchError:
        """Return the error for an unreachable server, which later requests get too."""
        self._unreachable[url.server] = f"{url.server} could not be reached: {cause}"
        return FetchError(self._unreachable[url.server])

    def get(
        self, url: str, authorize: Authorize, max_bytes: int = MAX_JSON_BYTES
    ) -> tuple[str, Reply]:
        """Return the URL after redirects, and its answer of any status.

        Errors name only the server, since the path or the query of a download may be its password.
        """
        was_secure = False
        for _ in range(MAX_REDIRECTS + 1):
            target, query = split_web_url(url)
            self.admit(target)
            if was_secure and target.scheme != "https":
                raise FetchError(f"a redirect from https to {target.server} is not followed")
            was_secure = target.scheme == "https"
            reply = self._ask(target, query, authorize(target), max_bytes)
            if reply.status not in REDIRECTS:
                return url, reply
            url = resolve_link(url, reply.headers.get("Location", ""))
        raise FetchError(f"{target.server} redirects more than {MAX_REDIRECTS} times")

    def _ask(self, url: GitUrl, query: str, authorization: str | None, max_bytes: int) -> Reply:
        headers = {"Authorization": authorization} if authorization else {}
        pauses = list(PAUSES)
        while True:
            try:
                # Rebuilt from the host that was checked, so that no other is read into it.
                reply = get(
                    url.address + query,
                    headers,
                    patience=self.policy.patience,
                    timeout=self.policy.timeout,
                    max_bytes=max_bytes,
                )
            except RequestFailed as error:
                if isinstance(error, ConnectionFailed) and not pauses:
                    raise self.give_up(url, error) from None
                if isinstance(error, LimitExceeded) or not pauses:
                    raise FetchError(f"{url.server}: {error}") from None
            else:
                if not pauses or (reply.status < 500 and reply.status != 429):
                    return reply
            time.sleep(pauses.pop(0))


def split_web_url(url: str) -> tuple[GitUrl, str]:
    """Return an http(s) URL's parts, and its query with the `?`."""
    address, mark, query = url.partition("#")[0].partition("?")
    parts = parse_url(address)
    if parts is None or parts.scheme not in ("http", "https"):
        raise FetchError("a server pointed to an address that is not an http(s) URL")
    return parts, mark + query


def resolve_link(base: str, link: str) -> str:
    """Return the link as an absolute URL. Unlike `urljoin`, this keeps a `//` before a folder."""
    path, mark, query = link.partition("?")
    head, double, folder = path[1:].partition("//") if "://" not in path else (path[1:], "", "")
    try:
        return urljoin(base, path[:1] + head).partition("?")[0] + double + folder + mark + query
    except ValueError:
        raise FetchError("a server pointed to an address that is not a valid URL") from None


def is_same_server(one: GitUrl, other: GitUrl) -> bool:
    usual = USUAL_PORTS.get(one.scheme, 0)
    ports = {int(url.port or usual) for url in (one, other)}
    return (one.scheme, one.host) == (other.scheme, other.host) and len(ports) == 1
