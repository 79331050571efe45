"""The package that a remote source asks for, with all that it takes to download it."""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import unquote

from pipeline.sources.modules.addresses import split_source
from pipeline.sources.modules.policy import FetchError
from pipeline.urls import GitUrl, parse_url

DEFAULT_REGISTRY = "registry.terraform.io"

_SHORTHANDS = ("github.com/", "bitbucket.org/")
_NAME = r"[0-9a-z](?:[\w-]{0,62}[0-9a-z])?"
_REGISTRY = re.compile(
    rf"(?:([\w-]+(?:\.[\w-]+)+(?::\d+)?)/)?({_NAME}/{_NAME}/[0-9a-z]{{1,64}})",
    re.ASCII | re.IGNORECASE,
)
_BUCKETS = {"s3": r"[^/]*\.amazonaws\.com/", "gcs": r"[^/]*\bgoogleapis\.com/"}


class RegistryPackage(NamedTuple):
    """A module in a registry. `path` is `namespace/name/system`."""

    host: str
    path: str
    constraints: str | None

    def __str__(self) -> str:
        return self.path if self.host == DEFAULT_REGISTRY else f"{self.host}/{self.path}"


class GitPackage(NamedTuple):
    """A git repository at a ref. If `shallow`, a branch wins over a tag of the same name."""

    url: GitUrl
    ref: str | None
    shallow: bool

    def __str__(self) -> str:
        return f"{self.url.server}/{self.url.path}"


class WebPackage(NamedTuple):
    """An archive of the format `archive`, or else a page that names another source."""

    url: str
    archive: str | None
    checksum: str | None

    def __str__(self) -> str:
        parts = parse_url(self.url.partition("?")[0])
        return parts.address if parts else "an archive"


Package = RegistryPackage | GitPackage | WebPackage

ARCHIVE_FORMATS = ("zip", "tar.gz", "tgz", "tar.bz2", "tar.tbz2", "tbz2", "tar.xz", "txz", "tar")


def parse_package(source: str, version: str | None = None) -> tuple[Package, str]:
    """Return the package and the folder in it. Raises FetchError for one that is never fetched."""
    if not source.isprintable():
        raise FetchError("the source holds control characters")
    address, folder, query = split_source(source)
    if folder.split("/")[0] == "..":
        raise FetchError("the folder after // leads outside the package")
    forced = re.match(r"([A-Za-z0-9]+)::", address)
    getter, address = (forced[1], address[forced.end() :]) if forced else (None, address)
    if getter not in (None, "git", "http", "https"):
        raise _not_fetched(f"{getter}::")
    if address.startswith(_SHORTHANDS):
        getter, address = "git", f"https://{address.removesuffix('.git')}.git"
    elif not getter and not query and (found := _REGISTRY.fullmatch(address)):
        host = (found[1] or DEFAULT_REGISTRY).lower().removesuffix(":443")
        return RegistryPackage(host, found[2], version), folder
    return _remote_package(getter, address, query), folder


def _remote_package(getter: str | None, address: str, query: str) -> GitPackage | WebPackage:
    for kind, pattern in _BUCKETS.items():
        if re.match(pattern, address):
            raise _not_fetched(f"{kind}::")
    url = parse_url(address)
    if address.startswith(("/", ".", "~")) or (url and url.scheme == "file"):
        raise FetchError("local paths and file:// addresses are not fetched")
    if url is None:
        raise FetchError("the source is not a registry address, a git URL or an http(s) URL")
    if getter == "git" or url.scheme in ("ssh", "git") or (not getter and address.endswith(".git")):
        depth = _parameter(query, "depth") or ""
        return GitPackage(git_url(address), _ref(query), bool(re.fullmatch(r"0*[1-9]\d*", depth)))
    if url.scheme not in ("http", "https"):
        raise _not_fetched(f"{url.scheme}://")
    by_name = next((each for each in ARCHIVE_FORMATS if address.endswith(f".{each}")), None)
    archive = _parameter(query, "archive") or by_name
    if archive not in (None, "false", *ARCHIVE_FORMATS):
        raise FetchError(f"archive= must be one of {', '.join(ARCHIVE_FORMATS)}")
    # The other parameters stay as they are written, since they may be signed.
    kept = [p for p in query.split("&") if p and not p.startswith(("archive=", "checksum="))]
    return WebPackage(
        address + ("?" + "&".join(kept) if kept else ""),
        None if archive == "false" else archive,
        _parameter(query, "checksum"),
    )


def git_url(address: str) -> GitUrl:
    """Return the URL, unless git or ssh might read another host or an option into it."""
    if "://" not in address:  # As in Terraform, `user@host:path` is `ssh://user@host/path`.
        address = "ssh://" + re.sub(r":/?", "/", address, count=1)
    url = parse_url(address)
    if (
        url is None
        or not re.fullmatch(r"\w+://(\w[\w.+-]*@)?[^@/]*/.+", url.address, re.ASCII)
        or not url.path.isprintable()
        or not "".join(url.credentials or ()).isprintable()
        or re.search(r"^-|[\[\]\\?#]|(^|/)\.\.(/|$)", url.path)
    ):
        raise FetchError("the git URL is not valid; write https://host/path or ssh://git@host/path")
    return url


def _ref(query: str) -> str | None:
    ref = _parameter(query, "ref")
    if ref and (not ref.isprintable() or re.search(r"^[-+/]|[ ~^:?*\[\\]|\.\.|@\{|//", ref)):
        raise FetchError("ref= must be the name of a branch, a tag or a commit")
    return None if ref == "HEAD" else ref


def _parameter(query: str, name: str) -> str | None:
    pairs = (pair.partition("=") for pair in query.split("&"))
    return next((unquote(value) for key, _, value in pairs if key == name), None) or None


def _not_fetched(kind: str) -> FetchError:
    return FetchError(
        f"{kind} sources are not fetched; run terraform init, or supply the module's repository"
        " with --module-mirror"
    )
