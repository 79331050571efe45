"""Calendar quarters."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date, timedelta

from pipeline.errors import UserError

_QUARTER = re.compile(r"(19[7-9][0-9]|2[0-9]{3})-?[Qq]([1-4])")


@dataclass(frozen=True)
class Quarter:
    year: int
    number: int

    def __str__(self) -> str:
        return f"{self.year}Q{self.number}"

    def shifted(self, quarters: int) -> Quarter:
        year, index = divmod(4 * self.year + self.number - 1 + quarters, 4)
        return Quarter(year, index + 1)

    @property
    def first_day(self) -> date:
        return date(self.year, 3 * self.number - 2, 1)

    @property
    def last_day(self) -> date:
        return self.shifted(1).first_day - timedelta(days=1)


def parse_quarter(text: str) -> Quarter:
    if not (found := _QUARTER.fullmatch(text)):
        raise UserError(f"{text!r} is not a quarter: give a year and Q1 to Q4, such as 2026Q4")
    return Quarter(int(found[1]), int(found[2]))
