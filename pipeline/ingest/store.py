"""Facts as Parquet files under `DATA_DIR/facts`. All of it can be deleted and made again.

Each part (one repository's code, the list of repositories) has a folder with `part.json`, which
names its current generation of files. `manifest.json` lists the files of the last whole ingest.
Both are replaced by rename, and files are deleted only when neither names them, so a run that is
killed leaves the last ingest whole and keeps the parts that it had finished.
"""

from __future__ import annotations

import io
import json
import shutil
import uuid
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from pipeline.files import write_json
from pipeline.sources.source import folder_name

Frames = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class Ingest:
    """What one ingest left. `extractor` changes when the same code could give other facts.

    `files` has the tables that have rows. A table's files may differ in their columns.
    `history_since` is how far back it looked for incidents, or None if it read no history.
    """

    files: Mapping[str, Sequence[Path]]
    ingest_id: str
    extractor: str
    as_of: date | None
    history_since: date | None


@dataclass(frozen=True)
class StoredPart:
    """The facts of one part, on disk.

    `key` says what made it, `note` is its maker's, and `checksums` has one for each file.
    """

    folder: Path
    key: str
    note: Any
    checksums: Mapping[str, int]

    @property
    def files(self) -> dict[str, Path]:
        names = (name for name in self.checksums if name.endswith(".parquet"))
        return {name.removesuffix(".parquet"): self.folder / name for name in names}

    def frames(self) -> Frames:
        return {table: pl.read_parquet(path, glob=False) for table, path in self.files.items()}

    def details(self) -> Any:
        """Return what its maker needs only when the part must be made again."""
        return json.loads((self.folder / "details.json").read_bytes())


class Store:
    def __init__(self, data_dir: Path) -> None:
        self._root = data_dir.absolute() / "facts"

    def load(self, name: str, key: str) -> StoredPart | None:
        """Return the part, if it was saved with this key and is whole."""
        home = self._root / folder_name(name)
        try:
            stored = json.loads((home / "part.json").read_bytes())
            part = StoredPart(
                home / stored["generation"], stored["key"], stored["note"], stored["checksums"]
            )
            return part if part.key == key and _checksums(part.folder) == part.checksums else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def save(
        self, name: str, key: str, frames: Frames, note: object = None, details: object = None
    ) -> StoredPart:
        folder = self._root / folder_name(name) / uuid.uuid4().hex[:12]
        folder.mkdir(parents=True)
        for table, frame in frames.items():
            if frame.height:
                # A column of no type would clash with the typed one in another file.
                typed = [column for column, dtype in frame.schema.items() if dtype != pl.Null]
                # Written by Python, so that a full disk is a plain OSError.
                buffer = io.BytesIO()
                frame.select(typed).write_parquet(buffer, compression="lz4", statistics=False)
                (folder / f"{table}.parquet").write_bytes(buffer.getvalue())
        write_json(folder / "details.json", details)
        part = StoredPart(folder, key, note, _checksums(folder))
        stored = {"generation": folder.name, "key": key, "note": note, "checksums": part.checksums}
        write_json(folder.parent / "part.json", stored)
        return part

    def forget(self, name: str) -> None:
        """Make the part unknown to `load`. Its files stay for the last ingest, which lists them."""
        (self._root / folder_name(name) / "part.json").unlink(missing_ok=True)

    def publish(
        self,
        parts: Iterable[StoredPart],
        spare: Iterable[str],
        extractor: str,
        as_of: date | None,
        history_since: date | None,
    ) -> None:
        """Make these parts the facts, and delete all others but those named in `spare`."""
        tables: dict[str, list[str]] = defaultdict(list)
        current = {}
        for part in parts:
            current[part.folder.parent] = part.folder
            for table, path in part.files.items():
                tables[table].append(path.relative_to(self._root).as_posix())
        manifest = {
            "ingest_id": uuid.uuid4().hex,
            "extractor": extractor,
            "as_of": as_of and as_of.isoformat(),
            "history_since": history_since and history_since.isoformat(),
            "tables": tables,
        }
        write_json(self._root / "manifest.json", manifest)
        spared = set(map(folder_name, spare))
        for home in filter(Path.is_dir, list(self._root.iterdir())):
            if home in current:
                for old in set(filter(Path.is_dir, home.iterdir())) - {current[home]}:
                    shutil.rmtree(old, ignore_errors=True)
            elif home.name not in spared:
                shutil.rmtree(home, ignore_errors=True)


def last_ingest(data_dir: Path) -> Ingest | None:
    """Return the last finished ingest, or None if there is none that this version can read."""
    root = data_dir.absolute() / "facts"
    try:
        stored = json.loads((root / "manifest.json").read_bytes())
        as_of, since = (
            date.fromisoformat(day) if day else None
            for day in (stored["as_of"], stored["history_since"])
        )
    except (FileNotFoundError, ValueError, KeyError):
        return None
    files = {table: [root / name for name in names] for table, names in stored["tables"].items()}
    return Ingest(files, stored["ingest_id"], stored["extractor"], as_of, since)


def combine(pieces: Iterable[Frames]) -> Frames:
    """Return each table's rows, in the order given."""
    tables: dict[str, list[pl.DataFrame]] = defaultdict(list)
    for frames in pieces:
        for table, frame in frames.items():
            if frame.height:
                tables[table].append(frame)
    return {t: pl.concat(f, how="diagonal_relaxed", rechunk=True) for t, f in tables.items()}


def _checksums(folder: Path) -> dict[str, int]:
    return {path.name: zlib.crc32(path.read_bytes()) for path in sorted(folder.iterdir())}
