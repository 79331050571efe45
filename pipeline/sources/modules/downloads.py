"""Following a source to its files, which are stored whole or not at all, and never change."""

from __future__ import annotations

import base64
import hashlib
import netrc
import os
import posixpath
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

from pipeline.sources.git import GitError
from pipeline.sources.modules import unpacking
from pipeline.sources.modules.git_remote import GitRemote
from pipeline.sources.modules.hosts import Authorize, Hosts, resolve_link, split_web_url
from pipeline.sources.modules.packages import GitPackage, WebPackage, parse_package
from pipeline.sources.modules.policy import MAX_REDIRECTS, FetchError
from pipeline.sources.source import folder_name
from pipeline.sources.tree import Unreadable
from pipeline.sources.web import Reply
from pipeline.urls import GitUrl

_ALGORITHMS = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}
_DENIED = re.compile(r"prompts disabled|Authentication failed|Permission denied|not found")
_PAGE_HEAD = 2**15


class StoredPackage(NamedTuple):
    """A download: its `name` in the store, and the `folder` in it that the source means.

    It `is_exact` if asking again could bring nothing else.
    """

    name: str
    folder: str
    version: str | None
    is_exact: bool


class Downloader:
    """Downloads into `store`, by way of `scratch` on the same file system."""

    def __init__(self, hosts: Hosts, store: Path, scratch: Path) -> None:
        self._hosts, self._store, self._scratch = hosts, store, scratch

    def download(
        self, package: GitPackage | WebPackage, authorize: Authorize | None = None
    ) -> StoredPackage:
        if isinstance(package, WebPackage) and not package.archive:
            # The page may name something else tomorrow.
            return self.follow(self._named_by(package, authorize))._replace(is_exact=False)
        if isinstance(package, WebPackage):
            return self._archive(package, authorize)
        try:
            return self._commit(package)
        except (GitError, Unreadable) as error:
            advice = "; check the name, and that git can log in without a prompt"
            raise FetchError(f"{error}{advice if _DENIED.search(str(error)) else ''}") from None

    def follow(self, source: str, authorize: Authorize | None = None) -> StoredPackage:
        """Download the source that a registry or a page gave."""
        folders: list[str] = []
        for _ in range(MAX_REDIRECTS):
            package, folder = parse_package(source)
            folders.insert(0, folder)
            if not isinstance(package, GitPackage | WebPackage):
                raise FetchError("the server named a registry address where a download must be")
            if isinstance(package, GitPackage) or package.archive:
                stored = self.download(package, authorize)
                return stored._replace(folder=posixpath.normpath(posixpath.join(*folders)))
            source = self._named_by(package, authorize)
        raise FetchError(f"X-Terraform-Get redirects more than {MAX_REDIRECTS} times")

    def _commit(self, package: GitPackage) -> StoredPackage:
        # A folder of its own, since git processes that read objects are kept by their folder.
        remote = GitRemote(package, self._hosts, Path(tempfile.mkdtemp(dir=self._scratch)))
        revision = remote.revision()
        commit = revision.commit
        if not (self._store / _commit_name(package.url, commit)).is_dir():
            tree = remote.download(revision)
            commit = tree.sha
            self._keep(_commit_name(package.url, commit), lambda to: unpacking.copy_tree(tree, to))
        return StoredPackage(_commit_name(package.url, commit), ".", commit, revision.is_exact)

    def _archive(self, package: WebPackage, authorize: Authorize | None) -> StoredPackage:
        data = self._get(package.url, authorize, unpacking.MAX_DOWNLOAD_BYTES)[1].body
        if package.checksum:
            _verify(data, package.checksum)
        name = f"archive-{hashlib.sha256(data).hexdigest()[:32]}"
        self._keep(name, lambda to: unpacking.unpack_archive(data, package.archive or "", to))
        return StoredPackage(name, ".", None, bool(package.checksum))

    def _named_by(self, page: WebPackage, authorize: Authorize | None) -> str:
        url, reply = self._get(
            f"{page.url}{'&' if '?' in page.url else '?'}terraform-get=1", authorize
        )
        source = reply.headers.get("X-Terraform-Get") or _MetaTag(reply.body[:_PAGE_HEAD]).source
        if not source:
            raise FetchError(
                f"{split_web_url(url)[0].server} named no source in X-Terraform-Get;"
                " write git:: before a repository, or ?archive=zip after an archive"
            )
        return resolve_link(url, source) if source.startswith(("/", "./", "../")) else source

    def _get(self, url: str, authorize: Authorize | None, *limit: int) -> tuple[str, Reply]:
        url, reply = self._hosts.get(url, authorize or _basic_authorization, *limit)
        if not 200 <= reply.status < 300 or reply.status == 206:
            server = split_web_url(url)[0].server
            advice = "; check the address, and ~/.netrc" if reply.status in (401, 403, 404) else ""
            raise FetchError(f"{server} answered {reply.status_line} for the download{advice}")
        return url, reply

    def _keep(self, name: str, write: Callable[[Path], None]) -> None:
        if (final := self._store / name).is_dir():
            return
        write(draft := self._scratch / "files")
        self._store.mkdir(exist_ok=True)
        try:
            draft.rename(final)
        except OSError:
            if not final.is_dir():  # Else another source led to the same files meanwhile.
                raise


class _MetaTag(HTMLParser):
    """The `terraform-get` meta tag of a page."""

    def __init__(self, page: bytes) -> None:
        super().__init__()
        self.source: str | None = None
        with suppress(AssertionError):  # How the parser refuses a malformed declaration.
            self.feed(page.decode(errors="replace"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "meta" and ("name", "terraform-get") in attrs:
            self.source = self.source or dict(attrs).get("content")


def _commit_name(url: GitUrl, commit: str) -> str:
    return f"{folder_name(url.identity)}-{commit}"


def _basic_authorization(url: GitUrl) -> str | None:
    """Return the login in the URL or, over https, the one that `.netrc` has for that very host."""
    login = url.credentials
    if login is None and url.scheme == "https":
        with suppress(OSError, netrc.NetrcParseError, UnicodeError):
            machines = netrc.netrc(os.environ.get("NETRC") or os.path.expanduser("~/.netrc")).hosts
            if entry := machines.get(url.server.removeprefix("https://")):
                login = entry[0], entry[2] or ""
    return login and "Basic " + base64.b64encode(":".join(login).encode()).decode()


def _verify(data: bytes, checksum: str) -> None:
    stated, _, digest = checksum.lower().rpartition(":")
    algorithm = _ALGORITHMS.get(len(digest))
    if algorithm is None or stated not in ("", algorithm):
        raise FetchError("checksum= must be a digest in md5, sha1, sha256 or sha512")
    if (actual := hashlib.new(algorithm, data).hexdigest()) != digest:
        raise FetchError(f"the archive does not match its checksum: its {algorithm} is {actual}")
