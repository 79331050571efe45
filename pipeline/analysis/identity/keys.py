"""The one ranking of keys: which part of an element best says which element it is.

A finding's advice, the fixer and the names in reports each take the first part in this ranking
that serves them, and none takes a part that may be secret.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

from pipeline.analysis.identity.field_uses import FieldUse
from pipeline.terraform.lineage.budget import Budget
from pipeline.terraform.lineage.marks import FromElement, Position
from pipeline.terraform.lineage.shapes import ANYTHING, Shape
from pipeline.terraform.values.name_fields import NameRank, name_rank
from pipeline.terraform.values.secrets import is_secret_name

FieldPath: TypeAlias = tuple[str | int, ...]
"""The steps from an element to a part of it. Empty for the whole element."""

_NAMING_ARGUMENT = re.compile(r"(^|_)(name|username|identifier|key|bucket)$|^metadata\.name$")
_DESCRIBING_ARGUMENTS = ("tags", "labels", "description", "provisioner", "connection")
_ACTION = re.compile(r"(default_)?action\.")
_PROSE = re.compile(r"desc|comment|note|^tags$|^labels$|^value$", re.I)
_WORDS = r"(^|_)({})(es|s)?(_|$)"
_CATEGORY = re.compile(
    _WORDS.format(
        "protocol|proto|type|kind|class|category|tier|mode|zone|az|region|location|env|environment"
        "|stage|action|effect|direction|access|level|state|status|method|scheme|os|severity"
    ),
    re.I,
)
_SHARED = re.compile(
    _WORDS.format(
        "port|cidr|range|prefix|source|destination|target|role|policy|permission|scope|team|group"
        "|owner|member|principal|project|account|namespace|network|subnet|vpc|arn|id"
    ),
    re.I,
)
_PARENT_NAME = re.compile(
    r"(^|_)(database|db|cluster|server|zone|group|project|namespace|env|environment)_name$", re.I
)
_OWN_NUMBER = re.compile(r"^(index|idx|number|ordinal)$", re.I)
_GRANTED = re.compile(r"role(_definition)?(_name|_id)?")
_GRANTEE = re.compile(r"(principal|member)(_name|_id)?")
# An account's ID is written out or looked up, unless it is that of a service or for storage.
_NOT_GIVEN = r"(?<!mail)(?:(?<!account)|(?<=service_account)|(?<=storage_account))"
_GENERATED = re.compile(rf"{_NOT_GIVEN}(^|[._])(ids?|arns?|self_links?)$")
_REFERENCE = re.compile(rf"{_NOT_GIVEN}(^|_)(id|arn|self_link|url|uri|webhook)s?$", re.I)
_ENDPOINT = re.compile(r"(^|_)endpoints?$", re.I)
_SETTING = re.compile(
    _WORDS.format("size|sku|version|ami|image|ttl|timeout|weight|priority|count|enabled")
    + "|(instance|machine|node)_(type|class)|^gateway$|^next_?hop|(^|_)(tag|release|digest)$",
    re.I,
)


class KeyRank(NamedTuple):
    """How good a key a field is. The least is the best, and earlier parts weigh more."""

    not_in_identity: bool
    does_not_set_name: bool
    is_category: bool
    own_name: NameRank
    sets_no_naming_argument: bool
    other_name: NameRank
    only_describes: bool
    does_not_replace: bool
    is_not_required: bool
    names_a_parent: bool
    depth: int


@dataclass(frozen=True)
class KeyRanking:
    """The ranking of the fields of one collection's elements, for one block.

    `uses` are that block's. `other_uses` are those of blocks that will take the same keys: they
    can make a field secret, but not better. `collections` hold the elements.
    """

    uses: Sequence[FieldUse]
    collections: Sequence[Shape]
    other_uses: Sequence[FieldUse] = ()

    def rank(self, path: FieldPath) -> KeyRank:
        uses, name = self._uses_of(path), field_rank(path)
        return KeyRank(
            not any(use.in_identity for use in uses),
            not any(use.argument == "name" for use in uses),
            is_category(path),
            name if name <= NameRank.ID else NameRank.OTHER,
            not any(_NAMING_ARGUMENT.search(use.argument) for use in uses),
            name,
            self.only_describes(path),
            not any(use.replaces for use in uses),
            not any(use.is_required for use in uses),
            _is_called(_PARENT_NAME, path),
            len(path),
        )

    @property
    def identity(self) -> list[tuple[str, ...]]:
        """The fields that feed the resource's identity, which make one key together."""
        uses = [use for use in self.uses if use.in_identity and use.path]
        if any(use.argument.endswith("_number") for use in uses):
            # No two rules have one number, whatever their protocols.
            uses = [use for use in uses if not is_category((use.argument,))]
        return sorted({use.path for use in uses} or self._link)

    @property
    def _link(self) -> set[tuple[str, ...]]:
        """The fields of a resource that only links named things, as a grant does role and member.

        It has no name of its own, so the name of one of those things is half of its identity.
        """
        fixed = [use for use in self.uses if use.path and use.replaces]
        paths = {use.path for use in fixed}
        is_link = (
            len({use.argument for use in fixed if use.is_required}) > 1
            and any(field_rank(path) <= NameRank.EMAIL for path in paths)
            and not any(use.argument == "name" for use in self.uses)
            and not any(is_setting((use.argument,)) for use in fixed)
        )
        return paths if is_link and len(paths) > 1 else self._grant

    @property
    def _grant(self) -> set[tuple[str, ...]]:
        """The fields of a role and of its principal, which a module call has no schema to show."""
        roles, principals = (
            {use.path for use in self.uses if use.path and pattern.fullmatch(use.argument)}
            for pattern in (_GRANTED, _GRANTEE)
        )
        is_named = any(use.argument == "name" for use in self.uses)
        return roles | principals if roles and principals and not is_named else set()

    @property
    def is_only_pointed_at(self) -> bool:
        """Whether the block reads no element, and its followers only as an ID that they update."""
        uses = self.other_uses
        is_pointer = (is_reference(u.argument) and u.updates and not u.path for u in uses)
        return not self.uses and bool(uses) and all(is_pointer)

    def is_chosen_id(self, path: FieldPath) -> bool:
        return any(use.is_chosen_id for use in self._uses_of(path))

    def reads(self, path: FieldPath) -> bool:
        return bool(self._uses_of(path))

    def is_read_by_any(self, path: FieldPath) -> bool:
        """Return whether a block that takes these keys reads the field, or something around it."""
        names = _names(path)
        return any(use.path == names[: len(use.path)] for use in (*self.uses, *self.other_uses))

    def identifies(self, path: FieldPath) -> bool:
        """Return whether the field feeds an argument that identifies or names the instance."""
        uses = self._uses_of(path)
        return any(use.in_identity or _NAMING_ARGUMENT.search(use.argument) for use in uses)

    def replaces(self, path: FieldPath) -> bool:
        """Return whether an edit to the field would replace the instance, whatever its key."""
        uses = [use for use in self.uses if use.path and use.path[:1] == _names(path)[:1]]
        return any(use.replaces or use.in_identity for use in uses)

    def make_a_name(self, paths: Sequence[FieldPath]) -> bool:
        """Return whether these are all the fields that feed some naming argument."""
        own = set(map(_names, paths))
        names = {use.argument for use in self.uses if _NAMING_ARGUMENT.search(use.argument)}
        return any({use.path for use in self.uses if use.argument == n} == own for n in names)

    @property
    def name_parts(self) -> set[tuple[str, ...]]:
        """The fields that the `name` argument is put together from, if there are several."""
        paths = {use.path for use in self.uses if use.argument == "name" and use.path}
        return paths if len(paths) > 1 else set()

    def is_own_number(self, path: FieldPath) -> bool:
        """Return whether the field is a number such as `index` that is written in each element."""
        if not (len(path) == 1 and _is_called(_OWN_NUMBER, path) and self.is_read_by_any(path)):
            return False
        attempts = (partial(_holds_position, each, str(path[0])) for each in self.collections)
        return bool(self.collections) and all(Budget().attempt(e) is False for e in attempts)

    def numbered_names(self, numbered: Set[str]) -> list[FieldUse]:
        """Return the uses in those of the `numbered` arguments that name the instance."""
        uses = (use for use in self.uses if use.argument in numbered)
        return [use for use in uses if use.in_identity or _NAMING_ARGUMENT.search(use.argument)]

    def only_describes(self, path: FieldPath) -> bool:
        """Return whether the field is no name, and feeds nothing but tags and the like."""
        tops = {use.argument.partition(".")[0] for use in self._uses_of(path)}
        is_name = field_rank(path) <= NameRank.SOME_NAME
        return bool(tops) and tops.issubset(_DESCRIBING_ARGUMENTS) and not is_name

    def only_acts(self, path: FieldPath) -> bool:
        """Return whether the field only says what a listener or rule does, which is edited."""
        uses = self._uses_of(path)
        return bool(uses) and all(_ACTION.match(u.argument) and not u.replaces for u in uses)

    def may_be_secret(self, path: FieldPath) -> bool:
        """Return whether the part's name, its list's name or what it feeds suggests a secret.

        An object's name is not the secret that the object holds, so `name` serves in a list of
        secrets. What a value looks like is a separate test, `looks_like_credential`.
        """
        names, uses = _names(path), [*self.uses, *self.other_uses]
        if any(map(is_secret_name, names)):
            return True
        if not path or isinstance(path[-1], int):
            return self._is_named_secret or any(use.is_secret or use.holds_secret for use in uses)
        rank = field_rank(path)
        if is_label(path) and not self._is_made_from_plain_value(names):
            own = [use.is_secret and not use.in_identity for use in uses if use.path == names]
            if rank in (NameRank.NAME, NameRank.SOME_NAME):
                # A name often feeds a secret too, by selecting it or by being a part of it.
                return False
            return any(own)
        feeding = (use for use in uses if use.path == names[: len(use.path)])
        return self._is_named_secret or any(use.is_secret for use in feeding)

    def _uses_of(self, path: FieldPath) -> list[FieldUse]:
        names = _names(path)
        return [use for use in self.uses if use.path == names]

    @cached_property
    def _is_named_secret(self) -> bool:
        """Whether a list is written under a secret-sounding name, or passes through one."""
        routes = (route for each in self.collections for route in each.routes())
        # A `range` holds only numbers, and is named after the block or value that it is in.
        routes = (route for route in routes if route.origin.kind != "range")
        names = (name for origin, via in routes for name in (origin.name, *_own_names(via)))
        return any(map(is_secret_name, names))

    def _is_made_from_plain_value(self, names: tuple[str, ...]) -> bool:
        """Return whether the field is a list's element in disguise, as in `{ name = password }`."""
        attempts = (partial(_holds_whole_element, each, names) for each in self.collections)
        return any(Budget().attempt(each) is not False for each in attempts)


def _holds_whole_element(collection: Shape, names: tuple[str, ...]) -> bool:
    shape = collection.element
    for name in names:
        shape = shape.attribute(name) or ANYTHING
    reads = (mark for mark in shape.marks if type(mark) is FromElement)
    return any(not read.path and read.source.kind != "map" for read in reads)


def _holds_position(collection: Shape, name: str) -> bool:
    marks = (collection.element.attribute(name) or ANYTHING).marks
    return any(type(mark) is Position for mark in marks)


def _own_names(via: Iterable[str]) -> list[str]:
    """Return the last name of each address: `module.secrets.zones` is a list of zones."""
    return [address.rpartition(".")[2] for address in via]


def _names(path: FieldPath) -> tuple[str, ...]:
    return tuple(map(str, path))


def field_rank(path: FieldPath) -> NameRank:
    """Return how much a part is called like a name, whatever it is used for."""
    return name_rank(str(path[-1])) if path else NameRank.OTHER


def is_label(path: FieldPath) -> bool:
    """Return whether a field is called like something that is there to be shown.

    `license_key` and `client_id` tell elements apart as well, but need not be public.
    """
    return field_rank(path) not in (NameRank.SOME_ID, NameRank.OTHER)


def is_generated(name: str) -> bool:
    """Return whether a list or field is called like something that is known only after apply."""
    return bool(_GENERATED.search(name))


def is_reference(name: str) -> bool:
    """Return whether a list or field is called like an ID, an ARN or a URL."""
    return _is_called(_REFERENCE, (name,))


def may_be_unshowable(path: FieldPath) -> bool:
    """Return whether callers often fill such a field from a new resource, or with a secret.

    A field named `endpoint` is an address, although a list of endpoints often holds names.
    """
    return _is_called(_REFERENCE, path) or _is_called(_ENDPOINT, path)


def is_prose(field: str | int) -> bool:
    """Return whether a field is called like free text, which is edited too often to be a key."""
    return bool(_PROSE.search(str(field)))


def is_category(path: FieldPath) -> bool:
    """Return whether a field is called like a choice among a few values, such as `protocol`."""
    return _is_called(_CATEGORY, path) and field_rank(path) is NameRank.OTHER


def is_shared(path: FieldPath) -> bool:
    """Return whether elements often have the field in common, however distinct it is today."""
    is_own_name = field_rank(path) <= NameRank.EMAIL and path[-1:] != ("role_definition_name",)
    return not is_own_name and (is_category(path) or _is_called(_SHARED, path))


def is_setting(path: FieldPath) -> bool:
    """Return whether a field is called like something to tune, which must not change the key."""
    return _is_called(_SETTING, path) and field_rank(path) is NameRank.OTHER


def _is_called(pattern: re.Pattern[str], path: FieldPath) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", str(path[-1])) if path else ""
    return pattern.search(words) is not None
