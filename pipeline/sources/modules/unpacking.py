"""Writing a package's files into a folder: within limits, and nowhere else."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

from pipeline.sources.modules.policy import FetchError
from pipeline.sources.tree import HIDDEN, Tree, Unreadable

MAX_DOWNLOAD_BYTES = 200 * 2**20
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_ENTRIES = 50_000
MAX_LEVELS = 100

_CHUNK = 2**15
_DECOMPRESSORS: Mapping[str, Callable[[IO[bytes]], Any]] = {
    "gz": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
    "tar": lambda stream: stream,
}
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, ValueError, RuntimeError, OverflowError),
)


def unpack_archive(data: bytes, archive: str, root: Path) -> None:
    """Write the archive's files. As in Terraform, a link in it becomes a plain file."""
    writer = _Writer(root)
    try:
        if archive == "zip":
            _unzip(data, writer)
        else:
            decompress = next(f for end, f in _DECOMPRESSORS.items() if archive.endswith(end))
            _untar(decompress(io.BytesIO(data)), writer)
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error)[:200]
        raise FetchError(f"the download cannot be unpacked as {archive}: {cause}") from None


def copy_tree(tree: Tree, root: Path) -> None:
    """Write a commit's files.

    What cannot be had (a submodule, an oversized file, a link that leaves the package) becomes a
    link to nothing, so that reading it fails instead of finding a module without it.
    """
    writer, links = _Writer(root), {}
    for name in tree.paths():
        if (path := writer.place(name)) is None:
            continue
        try:
            if target := tree.link_target(name):
                tree.resolve(name)
                links[path] = target
            else:
                writer.write(path, io.BytesIO(tree.read(name)))
        except Unreadable as error:
            links[path] = f"(not fetched: {str(error).replace('/', ' ')[-180:]})"
    # Last, when every folder exists, so that nothing is ever written through one.
    for path, target in links.items():
        path.symlink_to(target)


class _Writer:
    def __init__(self, root: Path) -> None:
        root.mkdir()
        self._root, self._entries, self._bytes = root, 0, 0

    def place(self, name: str) -> Path | None:
        """Return where an entry goes, with its folders made; None for one that is never read."""
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.startswith("/") or ".." in name.replace("\\", "/").split("/"):
            raise FetchError(f"the package has an entry that leads outside it: {name[:200]!r}")
        if len(parts) > MAX_LEVELS:
            raise FetchError(f"the package has more than {MAX_LEVELS} levels of folders")
        self._count()
        if not parts or HIDDEN.intersection(parts):
            return None
        folder = self._root
        for part in parts[:-1]:
            if not (folder := folder / part).is_dir():
                self._count()
                folder.mkdir()
        return folder / parts[-1]

    def write(self, path: Path, content: IO[bytes]) -> None:
        with path.open("wb") as file:
            self._bytes += _copy(content, file, MAX_UNPACKED_BYTES - self._bytes)

    def _count(self) -> None:
        self._entries += 1
        _check_entries(self._entries)


class _TarFile(io.FileIO):
    """A file that refuses long reads, since `tarfile` loads a header of any size at once."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= 2 * _CHUNK:
            raise ValueError("it has an oversized header")
        return super().read(size)


def _untar(stream: IO[bytes], writer: _Writer) -> None:
    with tempfile.TemporaryFile() as plain:
        _copy(stream, plain, MAX_UNPACKED_BYTES)
        plain.flush()
        file = _TarFile(plain.fileno(), closefd=False)
        file.seek(0)
        with tarfile.open(fileobj=file, mode="r:") as archive:
            for member in archive:
                if (path := writer.place(member.name)) is None:
                    continue
                if member.isdir():
                    path.mkdir(exist_ok=True)
                else:
                    content = archive.extractfile(member) if member.isreg() else None
                    writer.write(path, content or io.BytesIO())


def _unzip(data: bytes, writer: _Writer) -> None:
    _check_entries(data.count(b"PK\x01\x02"))  # Before `zipfile` loads the whole directory.
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.infolist():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it uses a compression that Terraform does not read")
            if (path := writer.place(member.filename)) is None:
                continue
            if member.is_dir():
                path.mkdir(exist_ok=True)
            else:
                with archive.open(member) as content:
                    writer.write(path, content)


def _copy(source: IO[bytes], target: IO[bytes], allowance: int) -> int:
    copied = 0
    while chunk := source.read(_CHUNK):
        if (copied := copied + len(chunk)) > allowance:
            raise FetchError(f"the package unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
        target.write(chunk)
    return copied


def _check_entries(count: int) -> None:
    if count > MAX_ENTRIES:
        raise FetchError(f"the package has more than {MAX_ENTRIES:,} files and folders")
