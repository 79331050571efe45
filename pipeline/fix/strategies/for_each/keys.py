"""Chooses the natural key: the best-ranked one that is unique, known and no secret everywhere."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from decimal import Decimal
from typing import NamedTuple

from pipeline.analysis.identity.keys import (
    FieldPath,
    KeyRanking,
    field_rank,
    is_category,
    is_label,
    is_prose,
    is_setting,
    is_shared,
    may_be_unshowable,
)
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.strategies.for_each.elements import InstanceElements, unusable
from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Map, Seq, Value
from pipeline.terraform.values.name_fields import NameRank
from pipeline.terraform.values.secrets import looks_like_credential
from pipeline.terraform.values.unknowns import is_known, is_sensitive

MAX_KEY_LENGTH = 256
MAX_FIELDS = 6
DOCUMENT = re.compile(r"(\w+_)?(policy|document|content|body|json|yaml|xml|user_data)")
_IDENTIFIER = re.compile(r"[A-Za-z_][\w-]*")


class KeyField(NamedTuple):
    """A field of the element, optional with a `default`. `is_list` if its items are joined."""

    path: FieldPath
    is_list: bool = False
    default: str | int | None = None

    def spell(self, element: str) -> str:
        if self.default is not None:
            default = (
                quote(self.default) if isinstance(self.default, str) else to_string(self.default)
            )
            return f"lookup({element}, {quote(str(self.path[0]))}, {default})"
        steps = "".join(map(_step, self.path))
        return f'join(",", {element}{steps})' if self.is_list else element + steps


class NaturalKey(NamedTuple):
    """The fields that make a key together. `is_element` if each string is its own key.

    One that `skips_nulls` leaves out the parts that an element has no value for.
    """

    parts: tuple[KeyField, ...]
    is_element: bool = False
    skips_nulls: bool = False

    def spell(self, element: str) -> str:
        texts = [part.spell(element) for part in self.parts]
        if self.skips_nulls:
            return f'join(":", compact([{", ".join(texts)}]))'
        return texts[0] if len(texts) == 1 else '"' + ":".join(f"${{{t}}}" for t in texts) + '"'

    @property
    def paths(self) -> list[FieldPath]:
        return [part.path for part in self.parts]

    @property
    def fields(self) -> tuple[str, ...]:
        """The parts by name, such as `owner.login`. Empty if the key is the whole element."""
        return tuple("".join(map(_step, part.path)).lstrip(".") for part in self.parts if part.path)

    def of(self, element: Value) -> str | None:
        """Return the element's key, or None if a part is missing, unknown or may be secret."""
        parts = (p for p in self.parts if not (self.skips_nulls and _is_blank(p, element)))
        texts = [_text(part, element) for part in parts]
        if any(text is None or looks_like_credential(text) for text in texts):
            return None
        return ":".join(map(str, texts))


class UnseenLists(NamedTuple):
    """The lists of callers out of sight, which a key must suit by design.

    Elements may lack the `nullable` fields. The block puts its index into the `numbered` arguments.
    `holds_references` if the list is called like one of IDs or URLs.
    """

    nullable: Set[str]
    numbered: Set[str]
    holds_references: bool


def natural_key(
    listings: Sequence[InstanceElements],
    ranking: KeyRanking,
    unseen: UnseenLists | None = None,
    written: Sequence[FieldPath] = (),
) -> NaturalKey:
    """Return the best key that tells the elements apart in every listing, or raise Declined.

    Today's keys have the `written` fields beside the index. Their author needed them all.
    """
    elements = [element for listing in listings for element in listing.elements.values()]
    known = [
        part
        for part in _parts(elements[0], ())
        if all(_text(part, element) is not None for element in elements)
        and (ranking.is_own_number(part.path) or not _is_key_today(part, listings))
        and not _is_a_document(part, ranking)
    ]
    secrets = {part: why for part in known if (why := _why_secret(part, elements, ranking))}
    parts = [part for part in known if part not in secrets]
    missing = {part for each in elements for part in _parts(each, ())}.difference(known)
    lacking = [
        part
        for part in missing
        if _describes(part, elements) or (is_shared(part.path) and ranking.reads(part.path))
        if not _is_key_today(part, listings) and not ranking.may_be_secret(part.path)
    ]
    # A scope or an account that may not be shown still tells the next element from these.
    hidden = [part for part in secrets if is_shared(part.path) and ranking.replaces(part.path)]
    lacking += hidden
    rivals = [KeyField(path) for path in _rival_names(unseen, ranking)] if unseen else []
    first = [NaturalKey(tuple(rivals))] if rivals and set(rivals) <= set(parts) else []
    candidates = [*first, *_candidates(parts, elements, ranking, lacking)]
    if len(written) > 1 and {*map(KeyField, written)} <= {*parts}:
        whole = [key for key in candidates if {*map(KeyField, written)} <= {*key.parts}]
        candidates = [NaturalKey(tuple(map(KeyField, written))), *whole, *candidates * (not unseen)]
    for key in candidates:
        is_fit = unseen is None or _suits(key, unseen, elements, ranking)
        if is_fit and all(is_unique(key, listing) for listing in listings):
            return key
    if unseen:
        raise Declined(
            FixReason.NO_KEY,
            "Nothing in the elements is sure to be unique, known and no secret for every caller",
            "Turn the list into a map whose keys each caller chooses, or require a unique name",
        )
    for listing in listings:
        for element in listing.elements.values():
            if not is_known(element) or is_sensitive(element):
                raise unusable(listing.use, "What tells the elements apart", element)
    for part, why in secrets.items():
        if len({_text(part, element) for element in elements}) > 1 or not parts or part in hidden:
            raise Declined(
                FixReason.SENSITIVE_KEY,
                f"What tells the elements apart may be secret ({why}), and keys show in every plan",
                "Give each element a name that is no secret, or convert it by hand if this is none",
            )
    if parts and not isinstance(elements[0], Map | Seq):
        raise Declined(
            FixReason.DUPLICATE_ELEMENTS,
            "The list holds the same element twice, so keys would collide",
            "Remove the duplicates, or give each element a name",
        )
    raise Declined(
        FixReason.NO_KEY,
        "Nothing in the elements is fit to be a key",
        "Give each element a unique name",
    )


def _suits(
    key: NaturalKey, unseen: UnseenLists, elements: list[Value], ranking: KeyRanking
) -> bool:
    """Return whether the key should serve any list that the block accepts today."""
    paths = key.paths
    if paths == [()]:
        return not unseen.holds_references
    given = (path for path in paths if not ranking.is_chosen_id(path))
    if any(map(may_be_unshowable, given)) or any(path[0] in unseen.nullable for path in paths):
        return False
    if isinstance(elements[0], Seq):
        return True
    is_name = len(paths) == 1 and field_rank(paths[0]) <= NameRank.SOME_ID
    if rivals := _rival_names(unseen, ranking):
        return set(rivals) <= set(paths)
    if numbered := ranking.numbered_names(unseen.numbered):
        # The index keeps the names apart, so the fields beside it may well repeat.
        return is_name and all(use.path != paths[0] for use in numbered)
    is_identity = bool(ranking.identity) and set(ranking.identity) <= set(paths)
    if is_name or is_identity or ranking.make_a_name(paths):
        return True
    read: set[FieldPath] = {use.path for use in ranking.uses if use.path}
    # An element that is handed on whole may be told from the next by any of its fields.
    read = read or {part.path for part in _parts(elements[0], ())}
    others = [path for path in read if all(own[0] != path[0] for own in paths)]
    is_arbitrary = len(paths) == 1 and not (is_shared(paths[0]) or is_label(paths[0]))
    if all(map(ranking.replaces, paths)) and not is_arbitrary:
        return not any(map(ranking.replaces, others))
    return not any(ranking.replaces(path) or _may_describe(path, elements) for path in others)


def _rival_names(unseen: UnseenLists, ranking: KeyRanking) -> list[FieldPath]:
    """Return the fields that are called like names, if nothing says which is the instance's own."""
    if ranking.identity or any(use.argument in ("name", "metadata.name") for use in ranking.uses):
        return []
    paths = dict.fromkeys(
        use.path
        for use in ranking.uses
        if len(use.path) == 1 and use.argument == use.path[0] and use.path[0] not in unseen.nullable
    )
    names: list[FieldPath] = [path for path in paths if field_rank(path) is NameRank.SOME_NAME]
    return sorted(names) if len(names) > 1 and not any(map(ranking.replaces, paths)) else []


def _may_describe(path: FieldPath, elements: list[Value]) -> bool:
    """Return whether the field describes elements, or might if any of these had it."""
    if all(_at(element, path) is None for element in elements):
        return not (any(map(is_prose, path)) or is_setting(path))
    return _describes(KeyField(path), elements)


def _is_a_document(part: KeyField, ranking: KeyRanking) -> bool:
    """Return whether the field is the text of a policy or the like, which is edited in place."""
    uses = [use for use in ranking.uses if part.path and use.path == part.path]
    is_named = bool(uses) and DOCUMENT.fullmatch(str(part.path[-1])) is not None
    return is_named and all(DOCUMENT.fullmatch(u.argument) and not u.replaces for u in uses)


def _why_secret(part: KeyField, elements: list[Value], ranking: KeyRanking) -> str | None:
    if ranking.may_be_secret(part.path):
        return "judging by its name, the name of its list or the argument that it feeds"
    if any(looks_like_credential(_text(part, element) or "") for element in elements):
        return "a value looks like a credential"
    return None


def _is_key_today(part: KeyField, listings: Sequence[InstanceElements]) -> bool:
    pairs = [pair for listing in listings for pair in listing.elements.items()]
    # A port of 0 in a list's only element is no index.
    is_telling = bool(part.path) and any(key != 0 for key, _ in pairs)
    return is_telling and all(NaturalKey((part,)).of(each) == str(key) for key, each in pairs)


def is_unique(key: NaturalKey, listing: InstanceElements) -> bool:
    keys = {key.of(element) for element in listing.elements.values()}
    return None not in keys and len(keys) == len(listing.elements)


def _candidates(
    parts: list[KeyField], elements: list[Value], ranking: KeyRanking, lacking: list[KeyField]
) -> Iterator[NaturalKey]:
    """Yield the keys to try: the identity, each name, and then several fields together.

    Each must suit the next element as well, so being unique today is not enough. The
    `lacking` fields may tell elements apart, and are not among the parts.
    """
    if KeyField(()) in parts:
        yield NaturalKey((KeyField(()),), all(isinstance(element, str) for element in elements))
        return
    ranked = sorted(parts, key=lambda part: ranking.rank(part.path))
    if isinstance(elements[0], Seq):
        # A pair from setproduct() is told from the others by both of its halves.
        halves = [[p for p in ranked if p.path[0] == i] for i in range(len(elements[0].items))]
        sizes = {len(each.items) if isinstance(each, Seq) else 0 for each in elements}
        if len(halves) > 1 and all(halves) and len(sizes) == 1:
            yield NaturalKey(tuple(half[0] for half in halves))
        if len(sizes) > 1 or len(halves) < 2:
            return  # The parts of a list of any length are positions themselves.
    strings = [p for p in ranked if not p.is_list and isinstance(_at(elements[0], p.path), str)]
    identity = [KeyField(path) for path in ranking.identity]
    # A number in the identity, such as a rule's priority, is often renumbered with the positions.
    if identity and all(part in strings for part in identity):
        yield NaturalKey(tuple(sorted((p for p in parts if p in identity), key=_names_first)))
    is_nameless = not any(field_rank(part.path) <= NameRank.ID for part in strings)
    pieces = [part for part in parts if part.path in ranking.name_parts]
    if pieces and is_nameless:
        # The next element may share any one piece of the name.
        strings = [part for part in strings if part not in pieces]
        if len(pieces) == len(ranking.name_parts):
            yield NaturalKey(tuple(sorted(pieces, key=_names_first)))
    numbers = [part for part in parts if ranking.is_own_number(part.path)]
    if numbers and is_nameless:
        # Elements that need a number of their own have their other names in common.
        names = [p for p in ranked if field_rank(p.path) is NameRank.SOME_NAME and not p.is_list]
        yield NaturalKey((*names[:1], numbers[0]))
    for part in strings:
        is_named = len(part.path) == 1 and field_rank(part.path) <= NameRank.SOME_ID
        is_whole_identity = len(identity) < 2 or part not in identity
        others = (each.path for each in (*parts, *lacking) if each != part)
        is_half = is_shared(part.path) and any(is_shared(p) and ranking.replaces(p) for p in others)
        is_naming = is_whole_identity and ranking.identifies(part.path) and not is_half
        is_own_name = (
            is_named and not is_shared(part.path) and not _is_a_party(part, parts, ranking)
        )
        if is_own_name or (is_naming and not (is_category(part.path) or is_setting(part.path))):
            yield NaturalKey((part,))
    if any(ranking.replaces(part.path) and not is_category(part.path) for part in lacking):
        # The next element may differ in that alone, as a second target on one port does.
        return
    plain = [p for p in parts if not (any(map(is_prose, p.path)) or ranking.only_acts(p.path))]
    fixed = [part for part in plain if ranking.replaces(part.path)]
    if _can_tell_apart(fixed):
        yield NaturalKey(tuple(sorted(fixed, key=_names_first)))
    described = [part for part in plain if _describes(part, elements)]
    if len(elements) > 1:
        yield from (NaturalKey((p,)) for p in strings if p in described and not is_shared(p.path))
    if not lacking and (_can_tell_apart(described) or described == plain):
        # Two elements that agree in all of these are one thing, configured twice. An edit to a
        # field that only another block reads should not replace this one.
        read = [part for part in described if ranking.is_read_by_any(part.path)]
        for each in (read if _can_tell_apart(read) else [], described, plain):
            if 0 < len(each) <= MAX_FIELDS:
                yield NaturalKey(tuple(sorted(each, key=_names_first)))
    if identity and all(part in parts for part in identity):
        yield NaturalKey(tuple(identity))


def _is_a_party(part: KeyField, parts: list[KeyField], ranking: KeyRanking) -> bool:
    """Return whether the field names one of several things that the instance ties together.

    A grant's `email` is such: the same member may be given a second role.
    """
    is_own = field_rank(part.path) <= NameRank.ID or ranking.make_a_name([part.path])
    others = (each for each in parts if each.path[:1] != part.path[:1])
    is_tied = any(ranking.replaces(each.path) and is_shared(each.path) for each in others)
    return is_tied and ranking.replaces(part.path) and not is_own


def _describes(part: KeyField, elements: list[Value]) -> bool:
    """Return whether the field says what an element is, rather than how it is set up.

    A size or a switch is a setting: editing it must not replace anything.
    """
    if any(map(is_prose, part.path)) or is_setting(part.path):
        return False
    values = [value for each in elements if (value := _at(each, part.path)) is not None]
    is_plain_number = all(isinstance(value, int | Decimal) for value in values)
    return bool(values) and (is_shared(part.path) or not is_plain_number)


def _can_tell_apart(parts: list[KeyField]) -> bool:
    is_telling = any(not (is_category(part.path) or is_setting(part.path)) for part in parts)
    return is_telling and len(parts) <= MAX_FIELDS


def _names_first(part: KeyField) -> tuple[NameRank, int, bool]:
    """Return a part's place within a key: names, any protocol, then the fields as written."""
    return min(field_rank(part.path), NameRank.LABEL), len(part.path), "protocol" not in part.path


def _parts(value: Value, path: FieldPath) -> Iterator[KeyField]:
    if isinstance(value, Map) and len(path) < 2:
        for name, item in value.items.items():
            yield from _parts(item, (*path, name))
    elif isinstance(value, Seq) and not path and value.kind != "set":
        for index, item in enumerate(value.items):
            yield from _parts(item, (index,))
    elif path or not isinstance(value, Seq):
        yield KeyField(path, isinstance(value, Seq))


def _at(value: Value, path: FieldPath) -> Value:
    for step in path:
        if isinstance(value, Map) and isinstance(step, str):
            value = value.items.get(step)
        elif isinstance(value, Seq) and isinstance(step, int) and step < len(value.items):
            value = value.items[step]
        else:
            return None
    return value


def _is_blank(part: KeyField, element: Value) -> bool:
    is_null = isinstance(element, Map) and element.items.get(str(part.path[0]), "") is None
    return is_null or _text(part, element) == ""


def _text(part: KeyField, element: Value) -> str | None:
    is_absent = isinstance(element, Map) and part.path and part.path[0] not in element.items
    return _as_text(part.default if is_absent else _at(element, part.path), part.is_list)


def _as_text(value: Value, is_list: bool) -> str | None:
    if is_list:
        texts = (
            [_as_text(item, False) for item in value.items] if isinstance(value, Seq) else [None]
        )
        return None if None in texts else ",".join(map(str, texts))
    if value is None or isinstance(value, Seq | Map) or not is_known(value) or is_sensitive(value):
        return None
    text = to_string(value)
    return text if len(text) <= MAX_KEY_LENGTH and text.isprintable() else None


def _step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if _IDENTIFIER.fullmatch(step) else f"[{quote(step)}]"
