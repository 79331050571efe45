"""Links to a line or a commit on GitHub or GitLab, and to a view of index.html."""

from __future__ import annotations

from functools import lru_cache
from urllib.parse import quote, urlencode

from pipeline.report.escaping import printable
from pipeline.report.records import Repo

NO_OWNER = "(none)"
_SEPARATORS = {"github": "/", "gitlab": "/-/"}


def view(**filters: str) -> str:
    """Return the fragment at which index.html has these filters."""
    shown = {name: printable(value, keep_lines=True) for name, value in filters.items()}
    return "#" + urlencode(shown, safe="/", quote_via=quote)


def page_url(reports_url: str) -> str:
    """Return the address of index.html, given that of its folder or its own."""
    folder = reports_url.removesuffix("index.html").rstrip("/")
    return quote(folder, safe=":/%[]") + "/index.html"


def forge_url(repo: Repo | None) -> str | None:
    """Return what comes before `blob/` or `commit/`.

    None unless the repository is on a known forge.
    """
    if not repo or repo.forge not in _SEPARATORS or not repo.web_url:
        return None
    if not repo.web_url.startswith(("https://", "http://")):
        return None
    return quote(repo.web_url.rstrip("/"), safe=":/%[]") + _SEPARATORS[repo.forge]


@lru_cache(maxsize=4096)
def url_path(path: str) -> str:
    return quote(path)


@lru_cache(maxsize=1024)
def files_url(repo: Repo | None) -> str | None:
    """Return what comes before a path, at the audited commit."""
    forge = forge_url(repo)
    if not repo or not forge or not repo.commit_sha:
        return None
    return f"{forge}blob/{repo.commit_sha}/{quote(path_in_checkout(repo, ''))}"


def path_in_checkout(repo: Repo | None, path: str) -> str:
    prefix = ((repo and repo.path_prefix) or "").strip("/")
    return f"{prefix}/{path}" if prefix not in ("", ".") else path


def line_url(repo: Repo | None, path: str | None, line: int | None) -> str | None:
    files = files_url(repo)
    return f"{files}{url_path(path)}{f'#L{line}' if line else ''}" if files and path else None


def commit_url(repo: Repo | None, commit_sha: str) -> str | None:
    forge = forge_url(repo)
    return forge and f"{forge}commit/{quote(commit_sha)}"
