"""The secrets in a state or plan file, so that each is hidden wherever else it turns up.

Marks are incomplete: `terraform_data.output` repeats a sensitive `input` without one.
"""

from __future__ import annotations

import json
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cached_property, lru_cache
from urllib.parse import quote_plus

from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.evaluation.stored import Json, StateFile, StoredObject, is_wrapped
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.values.secrets import is_secret_name

MIN_PART = 6
"""A shorter secret is hidden where it is a whole value or word, not within a longer word."""

_MAX_TEXT = 2048
_IN_URL = re.compile(r"://[^:/@\s]*:([^/@\s]+)@")
_ASSIGNMENT = re.compile(r"""(?<![\w.-])([\w.-]{3,64})["']? ?[=:] ?["']?([^\s"',;&]{4,})""")
_WORD = re.compile(r"[^\W_]+")
_is_secret_name = lru_cache(maxsize=1 << 16)(is_secret_name)


class Secrets:
    """The texts that are secret in some file, gathered by the `add` methods."""

    def __init__(self) -> None:
        self._texts: set[str] = set()

    def add_state(self, state: StateFile, catalogue: Catalogue) -> Secrets:
        for each in (*state.objects.values(), *state.deposed):
            self.add_object(each, catalogue)
        for name, output in state.outputs.items():
            self.add({name: output.get("value")}, bool(output.get("sensitive")))
        return self

    def add_object(self, stored: StoredObject, catalogue: Catalogue) -> None:
        find = catalogue.data_source if stored.is_data else catalogue.resource
        schema = find(stored.type)
        self.add(
            stored.attributes or stored.flat,
            stored.marks,
            schema.members if schema else {},
            stored.wraps,
        )

    def add(
        self,
        data: Json,
        marks: Json = None,
        members: Mapping[str, Member] | None = None,
        wraps: bool = False,
    ) -> None:
        """Add what is secret in JSON: by its `marks`, by the schema, or by its name."""
        for cached in ("_index", "_joined"):
            self.__dict__.pop(cached, None)
        waiting = [(data, marks, members)]
        while waiting:
            data, marks, members = waiting.pop()
            if type(data) is str:
                waiting += self._add_text(data, marks is True)
            elif isinstance(data, dict):
                is_wrapper = wraps and "type" in data and is_wrapped(data)
                waiting += (
                    [(data["value"], marks, None)] if is_wrapper else _entries(data, marks, members)
                )
            elif isinstance(data, list):
                waiting += [(each, _at(marks, at), members) for at, each in enumerate(data)]
            elif marks is True and type(data) in (int, Decimal) and len(str(data)) > 3:
                self._texts.add(str(data))

    def _add_text(self, text: str, is_secret: bool) -> list[tuple[Json, Json, None]]:
        """Add the text or the secrets within it, and return the JSON that it holds, if any."""
        if is_secret and text.strip():
            self._texts.add(text.strip()[:_MAX_TEXT])
            if "\n" in text:
                lines = (line.strip() for line in text.splitlines())
                self._texts.update(line[:_MAX_TEXT] for line in lines if len(line) >= 2 * MIN_PART)
        if text[:1] in ("{", "["):
            try:
                return [(json.loads(text, parse_float=Decimal), is_secret or None, None)]
            except (ValueError, ArithmeticError, RecursionError):
                pass
        if "@" in text:
            self._texts.update(_IN_URL.findall(text))
        if ("=" in text or ": " in text) and is_secret_name(text[: 1 << 16]):
            found = _ASSIGNMENT.findall(text)
            self._texts.update(value[:_MAX_TEXT] for name, value in found if _is_secret_name(name))
        return []

    @cached_property
    def _index(self) -> tuple[set[str], dict[str, set[int]]]:
        """Each spelling of each secret, and the lengths of the long ones by how they start."""
        spellings = {each.casefold() for text in self._texts for each in _spellings(text)}
        lengths: dict[str, set[int]] = {}
        for each in spellings:
            if len(each) >= MIN_PART:
                lengths.setdefault(each[:MIN_PART], set()).add(len(each))
        return spellings, lengths

    @cached_property
    def _joined(self) -> str:
        return "\0".join(self._texts)

    def holds(self, text: str) -> bool:
        """Return whether the text is a secret, or has one within it."""
        return text.strip().casefold() in self._index[0] or any(self._spans(text))

    def has_part(self, text: str) -> bool:
        """Return whether the text may have been cut out of a secret, as by `split`."""
        return len(text) >= MIN_PART and text in self._joined

    def starts_one(self, text: str) -> bool:
        """Return whether the text may be a secret that was cut short."""
        return text.casefold()[:MIN_PART] in self._index[1]

    def hide(self, text: str, mask: str) -> str:
        """Return the text with `mask` in place of each secret."""
        parts: list[str] = []
        done = 0
        for start, end in sorted(self._spans(text)):
            if start >= done:
                parts += (text[done:start], mask)
            done = max(done, end)
        return "".join([*parts, text[done:]])

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        spellings, lengths = self._index
        folded = text.casefold()
        if len(folded) != len(text):
            if next(self._spans(folded), None):
                yield 0, len(text)
            return
        for at in range(len(folded) - MIN_PART + 1) if lengths else ():
            for length in lengths.get(folded[at : at + MIN_PART], ()):
                if folded[at : at + length] in spellings:
                    yield at, at + length
        yield from (word.span() for word in _WORD.finditer(folded) if word[0] in spellings)


def _spellings(text: str) -> set[str]:
    """Return the text as it is, and as a configuration or a message is likely to write it."""
    if len(text) < MIN_PART:
        return {text}
    data = text.encode(errors="replace")
    found = {text, b64encode(data).decode().rstrip("=")}
    if not text.isalnum() and len(text) < _MAX_TEXT // 8:
        found |= {quote(text)[1:-1], json.dumps(text)[1:-1], quote_plus(data)}
    return found


def _entries(
    data: dict[str, Json], marks: Json, members: Mapping[str, Member] | None
) -> Iterator[tuple[Json, Json, Mapping[str, Member] | None]]:
    # `{name = "DB_PASSWORD", value = ...}`, as in a container's environment.
    label = data.get("name") or data.get("key") if "value" in data else None
    for name, part in data.items():
        if not part or part is True:
            continue
        member = members.get(name) if members else None
        is_named = _is_secret_name(name) or (
            name == "value" and isinstance(label, str) and _is_secret_name(label)
        )
        is_secret = is_named or (member is not None and member.sensitive)
        yield part, is_secret or _at(marks, name), member.members if member else members and None


def _at(marks: Json, key: str | int) -> Json:
    if isinstance(marks, dict):
        return marks.get(key)
    if isinstance(marks, list):
        return marks[key] if isinstance(key, int) and key < len(marks) else None
    return marks
