"""Paged JSON from the REST APIs of GitHub and GitLab, within their rate limits.

A rate limit is waited out until the time that it names, or else for a minute, doubling each time.
After a server error, a timeout or a lost connection the wait starts at a second. Any other error
is final.
"""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urljoin, urlsplit

from pipeline.sources.web import REDIRECTS, LimitExceeded, Reply, RequestFailed, get

ATTEMPTS = 5
MAX_WAIT = 3700  # GitHub's primary limit resets within an hour.
_MAX_REDIRECTS = 5
_MAX_PAGES = 2000
_WAITS_FOR_A_PAGE = 20
_NEXT = re.compile(r'<([^>]*)>[^<]*\brel="?next\b')


class ApiError(Exception):
    """The listing could not be had. The message never holds the token."""


@dataclass(frozen=True)
class Api:
    token: str | None = field(repr=False)
    timeout: float
    sleep: Callable[[float], None] = time.sleep

    def items(self, url: str) -> Iterator[Any]:
        """Yield every item of every page. No request goes to another server than `url`'s."""
        for _ in range(_MAX_PAGES):
            url, reply = self._follow(url)
            try:
                page = json.loads(reply.body)
            except ValueError:
                page = None
            if not isinstance(page, list):
                raise ApiError("the answer is not a JSON list; check api_url")
            yield from page
            if not (link := _NEXT.search(reply.headers.get("Link", ""))):
                return
            url = _on_same_server(url, link[1])
            if wait := _until_reset(reply.headers):
                self._wait(wait)
        raise ApiError(f"the listing has more than {_MAX_PAGES} pages")

    def _follow(self, url: str) -> tuple[str, Reply]:
        for _ in range(_MAX_REDIRECTS):
            reply = self._retry(url)
            if reply.status == 200:
                return url, reply
            if reply.status not in REDIRECTS:
                raise ApiError(_status(reply))
            url = _on_same_server(url, reply.headers.get("Location", ""))
        raise ApiError("too many redirects")

    def _retry(self, url: str) -> Reply:
        for attempt in range(ATTEMPTS):
            try:
                reply = self._get(url)
            except LimitExceeded as error:
                raise ApiError(str(error)) from None
            except RequestFailed as error:
                problem, wait = str(error), 2.0**attempt
            else:
                if (asked := _delay(reply, attempt)) is None:
                    return reply
                problem, wait = _status(reply), asked
            if attempt + 1 < ATTEMPTS:
                self._wait(wait)
        raise ApiError(f"{problem}, after {ATTEMPTS} attempts")

    def _get(self, url: str) -> Reply:
        headers = {"Accept": "application/json"}
        if self.token:
            if not re.fullmatch(r"[!-~]+", self.token):
                raise ApiError("the token holds spaces or other characters that no token has")
            headers["Authorization"] = f"Bearer {self.token}"
        return get(url, headers, patience=self.timeout, timeout=self.timeout * _WAITS_FOR_A_PAGE)

    def _wait(self, seconds: float) -> None:
        if seconds > MAX_WAIT:
            raise ApiError(f"the rate limit lifts only in {seconds / 60:.0f} minutes")
        self.sleep(seconds)


def _on_same_server(url: str, link: str) -> str:
    target = urljoin(url, link)
    if _server(target) != _server(url):
        raise ApiError("it pointed to another server, which is not followed; check api_url")
    return target


def _server(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return parts.scheme, parts.netloc.lower().removesuffix(usual_port)


def _delay(reply: Reply, attempt: int) -> float | None:
    """Return how long to wait before asking again; None if asking again would not help."""
    asked = _retry_after(reply.headers) or _until_reset(reply.headers)
    if reply.status >= 500:
        return asked or 2.0**attempt
    if reply.status == 429 or (reply.status == 403 and (asked or b"rate limit" in reply.body)):
        # GitHub asks for a minute, then ever longer, when it names no time.
        return asked or 60 * 2.0**attempt
    return None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    text = headers.get("Retry-After", "").strip()
    try:
        seconds = (
            int(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
        )
    except ValueError:
        return None
    return max(1.0, seconds)


def _until_reset(headers: Mapping[str, str]) -> float | None:
    for prefix in ("X-RateLimit-", "RateLimit-"):  # GitHub's and GitLab's.
        reset = headers.get(f"{prefix}Reset", "")
        if headers.get(f"{prefix}Remaining") == "0" and reset.isdigit():
            return max(0.0, int(reset) - time.time()) + 1
    return None


def _status(reply: Reply) -> str:
    advice = "; check the name and the token" if reply.status in (401, 403, 404) else ""
    return reply.status_line + advice
