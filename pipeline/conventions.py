"""Which folders are examples and which names are production, for every command and for SQL."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property

_EXAMPLE_FOLDERS = ("example", "examples", "sample", "samples", "fixture", "fixtures")
_TEST_FOLDERS = ("tests", "testdata")
EXAMPLE_PATHS = (
    *(
        f"{above}{hidden}{name}/*"
        for name in (*_EXAMPLE_FOLDERS, *_TEST_FOLDERS)
        for above in ("", "*/")
        for hidden in ("", "[._]")
    ),
    # Anywhere else, a folder named `test` is often an environment that is applied.
    "test/*/*",
    "*modules/*/test/*",
    # Anywhere else, a folder named `docs` may deploy a site.
    "docs/*/*",
    "*modules/docs/*/*",
    *(
        f"{above}{name}"
        for word in ("example", "sample")
        for name in (f"{word}[_-]inventory/*", f"{word}.tfvars")
        for above in ("", "*/")
    ),
    "*[._-]example.tfvars",
    "*[._-]sample.tfvars",
    ".github/workflows/*",
    "*[_-]examples/*",
)

VENDORED_PATHS = tuple(
    f"{above}{name}/*"
    for name in ("vendor", "vendored", "vendor[_-]modules", "third[_-]party", ".external_modules")
    for above in ("", "*/")
)

_PRODUCTION_WORDS = ("prod", "production", "prd", "live")
_WORD_STARTS = ("", "*[/_.-]")
_WORD_ENDS = ("", "[/_.0-9-]*")
PRODUCTION_NAMES = (
    *(
        f"{before}{name}{after}"
        for name in _PRODUCTION_WORDS
        for before in _WORD_STARTS
        for after in _WORD_ENDS
    ),
    *(
        f"!{before}{denial}{joint}{name}*"
        for name in ("prod", "prd", "live")
        for before in _WORD_STARTS
        for denial in ("non", "not", "pre")
        for joint in ("", "[_.-]")
    ),
    # Terragrunt's custom is to keep every deployed environment under `live`.
    *(
        f"!*live/{name}{after}"
        for name in ("dev", "development", "qa", "sandbox", "stage", "staging", "test", "uat")
        for after in _WORD_ENDS
    ),
    # `production-test` tests production, and what is put away is no longer applied.
    *(
        f"!*{word}[_.-]{name}{after}"
        for word in _PRODUCTION_WORDS
        for name in ("test", "testing", "dev", "sandbox", "staging")
        for after in ("", "[/_.-]*")
    ),
    *(f"!{above}{name}/*" for name in ("old", "archived", "deprecated") for above in ("", "*/")),
    # The innermost name decides: `production/reports-dev` is a development stack.
    *(
        f"!*prod*/{before}{name}"
        for name in ("dev", "development", "sandbox", "staging")
        for before in ("", "*[_.-]")
    ),
)


@dataclass(frozen=True)
class Conventions:
    """The config's `low_priority_paths`, `production_environments` and `vendored_paths`."""

    examples: tuple[str, ...] = EXAMPLE_PATHS
    production: tuple[str, ...] = PRODUCTION_NAMES
    vendored: tuple[str, ...] = VENDORED_PATHS

    def is_example_file(self, path: str) -> bool:
        return self._examples.match(path) is not None

    def is_example(self, folder: str) -> bool:
        """Return whether every file in the folder is an example or a test."""
        return self.is_example_file("" if folder == "." else f"{folder}/")

    def is_production(self, name: str) -> bool:
        wanted, ruled_out = self._production
        return bool(wanted.match(name.lower())) and not ruled_out.match(name.lower())

    def is_vendored(self, folder: str) -> bool | None:
        """Return whether the globs call the folder a copy, or None if none of them matches it."""
        copies, ruled_out = self._vendored
        if ruled_out.match(f"{folder}/"):
            return False
        return True if copies.match(f"{folder}/") else None

    @cached_property
    def _vendored(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        return _wanted_and_ruled_out(self.vendored)

    @cached_property
    def _examples(self) -> re.Pattern[str]:
        return _any_of(self.examples)

    @cached_property
    def _production(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        return _wanted_and_ruled_out([glob.lower() for glob in self.production])


DEFAULT_CONVENTIONS = Conventions()


def _wanted_and_ruled_out(globs: Sequence[str]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    return (
        _any_of(glob for glob in globs if not glob.startswith("!")),
        _any_of(glob[1:] for glob in globs if glob.startswith("!")),
    )


def _any_of(globs: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs)) or "(?!)")
