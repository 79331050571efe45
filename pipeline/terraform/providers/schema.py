"""What is known about one resource type."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

OnChange = Literal["replace", "update", "conditional", "unknown"]


@dataclass(frozen=True, slots=True)
class Member:
    """An attribute, or a nested block if it has `nesting`.

    `kind` is string, number, bool, list, set, map, object or any; `element_kind` that of a
    collection's elements. `members` are a block's, or the fields of an object or of its elements.
    A block that may not be repeated is `at_most_one`.

    `at_create` is what the provider's create plan holds when the configuration leaves it out:
    `known` (null or `default`), `early` (filled in from other arguments), `partial` (elements
    known, but not those `members` that are themselves `unknown`), `unknown` (after apply) or
    `unprobed`. `at_update` is whether such a value is `kept` or turns `unknown` when the instance
    is updated in place; `recomputed_by` names the arguments whose update turns it unknown, where
    only some do. An `early` value that equals another argument names it in `copies`; one that is
    filled in only when certain arguments are set, and is otherwise unknown, names them in `needs`.

    For a `conditional` member, `replace_when` lists the edits seen to replace the instance, the
    others having updated it: `change` (one value to another), `increase`, `decrease`, `set`,
    `unset`, `grow` and `shrink` (a collection), or `inside` (some of a block's own members).
    It is empty where the answer depends on another argument; if that is a switch, `replace_if`
    names it. Editing only an `inert` member, such as most `timeouts`, plans nothing.
    """

    kind: str = "any"
    element_kind: str = "any"
    nesting: Literal["single", "list", "set", "map"] | None = None
    members: Mapping[str, Member] = field(default_factory=dict)
    required: bool = False
    optional: bool = False
    computed: bool = False
    sensitive: bool = False
    on_change: OnChange = "unknown"
    at_create: Literal["known", "early", "partial", "unknown", "unprobed"] = "unprobed"
    at_update: Literal["kept", "unknown", "unprobed"] = "unprobed"
    default: Any = None
    copies: str | None = None
    needs: tuple[str, ...] = ()
    recomputed_by: tuple[str, ...] = ()
    replace_when: tuple[str, ...] = ()
    replace_if: str | None = None
    inert: bool = False
    at_most_one: bool = False

    @property
    def is_argument(self) -> bool:
        """Whether a configuration can set it."""
        return self.required or self.optional


@dataclass(frozen=True, slots=True)
class ImportFormat:
    """One accepted form of an import ID. A single opaque part has no `separator`.

    `parts` names each part; `may_be_empty` lists positions. With `open_ended`, the last part may
    itself contain the separator.
    """

    separator: str | None
    parts: tuple[str, ...]
    may_be_empty: tuple[int, ...] = ()
    open_ended: bool = False


@dataclass(frozen=True, slots=True)
class ImportPattern:
    """One accepted form of an import ID with fixed words: RE2 to search with, and for display."""

    regex: str
    shown: str


@dataclass(frozen=True, slots=True)
class ResourceType:
    """A resource type or data source. `id_copies` is the argument that `id` is known to repeat.

    `identity` lists the attributes that identify an instance, in import order where known.
    `import_formats` or else `import_patterns` holds every accepted form, where they are known.
    `version` is None for a type read from a schema file, which does not record one.
    `holds` is `data` or `address` for a type whose replacement loses one.
    """

    name: str
    provider: str
    version: str | None
    members: Mapping[str, Member]
    id_copies: str | None = None
    identity: tuple[str, ...] = ()
    import_formats: tuple[ImportFormat, ...] = ()
    import_patterns: tuple[ImportPattern, ...] = ()
    imports_arn: bool = False
    regional: bool = False
    holds: Literal["data", "address"] | None = None

    @property
    def has_id(self) -> bool:
        return "id" in self.members
