"""One HTTP request, within limits on size and time. Callers decide which redirects to follow."""

from __future__ import annotations

import os
import ssl
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from functools import lru_cache
from http.client import responses
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

MAX_JSON_BYTES = 32 * 2**20
REDIRECTS = (301, 302, 303, 307, 308)


class RequestFailed(Exception):
    """No whole answer came. The message holds neither the URL nor a header."""


class ConnectionFailed(RequestFailed):
    """The server could not be reached at all."""


class LimitExceeded(RequestFailed):
    """The answer was too large or too slow, so asking again would not help."""


class Reply(NamedTuple):
    """A server's answer. The names of `headers` ignore case."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def status_line(self) -> str:
        return f"HTTP {self.status} {responses.get(self.status, '')}".strip()


def get(
    url: str,
    headers: Mapping[str, str],
    *,
    patience: float,
    timeout: float,
    max_bytes: int = MAX_JSON_BYTES,
) -> Reply:
    """Return the answer, waiting `patience` seconds for each part of it and `timeout` for all."""
    outcome: Future[Reply] = Future()

    def request() -> None:
        try:
            outcome.set_result(_get(url, headers, patience, time.monotonic() + timeout, max_bytes))
        except Exception as error:
            outcome.set_exception(error)

    # httpx times only single reads, which a server that drips its headers would never exceed.
    threading.Thread(target=request, daemon=True).start()
    try:
        return outcome.result(timeout)
    except TimeoutError:
        raise LimitExceeded(f"the answer took more than {timeout:g} s") from None


def _get(
    url: str, headers: Mapping[str, str], patience: float, deadline: float, max_bytes: int
) -> Reply:
    import httpx  # Costs 0.1 s, which a run that asks no server need not pay.

    # Uncompressed, so that the limit is on what is held in memory.
    sent = {"User-Agent": "tfaudit", "Accept-Encoding": "identity", **headers}
    trust = _trust(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
    try:
        with (
            httpx.Client(verify=trust, proxy=_proxy(url), trust_env=False) as client,
            client.stream("GET", url, headers=sent, timeout=patience) as answer,
        ):
            body = bytearray()
            for chunk in answer.iter_raw():
                body += chunk
                if len(body) > max_bytes:
                    raise LimitExceeded(f"the answer has more than {max_bytes:,} bytes")
                if time.monotonic() > deadline:
                    raise TimeoutError
            return Reply(answer.status_code, answer.headers, bytes(body))
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        raise ConnectionFailed(str(error) or "timed out") from None
    except httpx.TimeoutException:
        raise RequestFailed(f"timed out after {patience:g} s of silence") from None
    except httpx.HTTPError:
        raise RequestFailed("the answer was cut short, or is not valid HTTP") from None
    except (httpx.InvalidURL, ValueError, ImportError):
        raise RequestFailed("the URL, or that of the proxy, is not a valid http(s) URL") from None


@lru_cache(maxsize=1)
def _trust(*_variables: str | None) -> ssl.SSLContext:
    """Return the system's certificate authorities, which hold a company's own. httpx's do not."""
    return ssl.create_default_context()


def _proxy(url: str) -> str | None:
    """Return the proxy for this URL. httpx's own choice fails on a SOCKS proxy that is not used."""
    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
