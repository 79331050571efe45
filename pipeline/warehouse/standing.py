"""The tables that follow from the facts and the config alone, and are kept from run to run.

Whatever depends on the day, on the history or on a custom rule is built every time.
"""

from __future__ import annotations

import hashlib
import re
import shutil
import zlib
from collections.abc import Iterable, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from pipeline import __version__, bundled
from pipeline.warehouse.database import Database, execute
from pipeline.warehouse.models import upstream
from pipeline.warehouse.project import SqlProject

_COMMENT_LINE = re.compile(r"^\s*--.*", re.MULTILINE)
_THIS_RUN = "getvariable('run')"


@dataclass(frozen=True)
class StandingTables:
    """The names of the standing `models`, and of the tables that other SQL reads (`wanted`).

    Reads are told from the words of the SQL, which also finds those within scripts and macros.
    """

    models: frozenset[str]
    wanted: frozenset[str]
    sql: tuple[str, ...]

    @classmethod
    def of(cls, project: SqlProject, inputs: Set[str]) -> StandingTables:
        """`inputs` are the tables of facts and of the config."""
        known = set(inputs)
        standing, others = [], _texts("history", "checks")
        for model in upstream(project.models, project.models):
            is_ours = model.name not in project.custom
            if is_ours and model.reads <= known and _THIS_RUN not in model.sql:
                known.add(model.name)
                standing.append(model.sql)
            else:
                others.append(model.sql)
        macros = [path.read_text("utf-8") for path in (bundled.SQL / "schema").glob("*macros.sql")]
        wanted = _words([*others, *macros]) & known
        return cls(frozenset(known - inputs), wanted, (*standing, *sorted(macros)))

    def key(self, database: Database, loaded: Set[str], others: Iterable[bytes]) -> str:
        """Return a digest of all that the tables follow from.

        The `loaded` inputs count as they are now, since the history amends some. `others` stands
        for those that are not loaded.
        """
        # Some of the config reaches the models through variables.
        read = loaded & _words(self.sql) | {name for name in loaded if name.startswith("config_")}
        rows = " UNION ALL ".join(
            f"SELECT '{table}', count(*), sum(hash(whole_row)) FROM {table} AS whole_row"
            for table in read
        )
        made_by = (__version__, duckdb.__version__, self.sql, _texts("schema"), sorted(self.wanted))
        digest = hashlib.sha256(repr((made_by, sorted(execute(database, rows)))).encode())
        for content in others:
            digest.update(hashlib.sha256(content).digest())
        return digest.hexdigest()[:32]


@dataclass(frozen=True)
class StandingCache:
    """One database file in `folder`, named after its key and its checksum."""

    folder: Path
    key: str

    def copy_to(self, target: Path) -> bool:
        """Copy the file if it is there and whole, and return whether it was."""
        for path in self.folder.glob(f"{self.key}-*"):
            with suppress(OSError):
                if path == self._place_for(path):
                    shutil.copyfile(path, target)
                    return True
        target.unlink(missing_ok=True)
        return False

    def save(self, written: Path) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        with suppress(OSError):  # It only spares work, and a part of a file fails its checksum.
            self.folder.mkdir(parents=True)
            shutil.copyfile(written, self._place_for(written))

    def _place_for(self, path: Path) -> Path:
        checksum = 0
        with path.open("rb") as file:
            while block := file.read(2**20):
                checksum = zlib.crc32(block, checksum)
        return self.folder / f"{self.key}-{checksum:08x}"


def _texts(*folders: str) -> list[str]:
    paths = (path for folder in folders for path in sorted((bundled.SQL / folder).rglob("*.sql")))
    return [path.read_text(encoding="utf-8") for path in paths]


def _words(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", _COMMENT_LINE.sub("", "\n".join(texts)).lower()))
