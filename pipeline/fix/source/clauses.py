"""The text of a `for` expression."""

from __future__ import annotations

from typing import NamedTuple

MAX_LINE = 100


class Clause(NamedTuple):
    """A `for name in list`, and any `if` that goes after the result."""

    head: str
    name: str
    tail: str

    def listing(self, result: str) -> str:
        return f"[{self.head} : {result}{self.tail}]"

    def mapping(self, key: str, value: str, indent: str | None = None, used: int = 0) -> str:
        """Return the `for` as a map. With the `indent` of its line, a long one takes several.

        Other code has `used` so much of the line.
        """
        text = f"{{ {self.head} : {key} => {value}{self.tail} }}"
        if indent is None or used + len(text) <= MAX_LINE:
            return text
        lines = [f"{self.head} :", f"{key} => {value}", *filter(None, [self.tail.strip()])]
        return "".join(["{", *(f"{indent}  {line}" for line in lines), indent, "}"])
