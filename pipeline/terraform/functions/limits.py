"""How much one function call may build. Each check comes before the memory is spent."""

from __future__ import annotations

from pipeline.terraform.values.conversion import MAX_VALUES, TOO_MANY_VALUES
from pipeline.terraform.values.model import Cause, Undecided

MAX_CHARACTERS = 4_000_000
MAX_NESTING = 100
REGEX_SECONDS = 0.5
MAX_REGEX_STEPS = 200_000_000
MAX_REGEX_GROUPS = 100


def check_characters(count: int) -> None:
    if count > MAX_CHARACTERS:
        raise Undecided(Cause.LIMIT, f"a string of more than {MAX_CHARACTERS:,} characters")


def check_values(count: int) -> None:
    if count > MAX_VALUES:
        raise Undecided(*TOO_MANY_VALUES)


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise Undecided(Cause.LIMIT, f"data nested more than {MAX_NESTING} deep")
