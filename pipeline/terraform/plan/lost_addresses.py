"""Pairs an instance that is destroyed with the one that is created only to take its place."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from pipeline.terraform.configs.addresses import EVERY, names_of
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.lookup import declaration_at
from pipeline.terraform.evaluation.meter import POSITION
from pipeline.terraform.evaluation.symbols import is_pending, unknowns_in
from pipeline.terraform.plan.changes import Why
from pipeline.terraform.plan.comparison import loosened
from pipeline.terraform.plan.shifts import element_of
from pipeline.terraform.states.prior import PriorInstance, configured
from pipeline.terraform.values.model import Map, Reason, Seq
from pipeline.terraform.values.name_fields import NameRank, by_name, name_rank, own_name_fields
from pipeline.terraform.values.unknowns import is_known, peel, symbol_of

_MAX_ROUNDS = 20
_OWN_NAMES = ("bucket", "identifier", "cluster_identifier", "function_name", "account_id")
_DIGITS = re.compile(r"\d+")

Pairs = dict[Instance, tuple[Instance, Why]]


class _Matcher:
    """The pairs found so far between deleted and created instances."""

    def __init__(self, deleted: Sequence[Instance], created: Sequence[Instance]) -> None:
        self.deleted = deleted
        self.created = created
        self.pairs: Pairs = {}

    def match(
        self,
        signature: Callable[[Instance], Hashable],
        accept: Callable[[Instance, Instance], Why | None],
        created: Iterable[Instance] | None = None,
    ) -> None:
        """Pair the unpaired that share a signature, in order. None is no signature."""
        wanted = [
            new for new in (self.created if created is None else created) if new not in self.pairs
        ]
        types = {new.declaration.type for new in wanted}
        waiting: defaultdict[Hashable, list[Instance]] = defaultdict(list)
        for old in reversed(self.deleted):
            if old not in self.pairs and old.declaration.type in types:
                waiting[signature(old)].append(old)
        waiting.pop(None, None)
        for new in wanted if waiting else ():
            candidates = waiting.get(signature(new))
            if candidates and (why := accept(candidates[-1], new)):
                old = candidates.pop()
                self.pairs[old], self.pairs[new] = (new, why), (old, why)


def lost_addresses(
    deleted: Sequence[Instance],
    created: Sequence[Instance],
    moved: Iterable[PriorInstance],
    sources: Mapping[Reason, Instance | PriorInstance],
) -> Pairs:
    """Return each instance of a pair with its counterpart.

    `moved` are priors that keep their object.
    """
    matcher = _Matcher(deleted, created)
    if not deleted or not created:
        return matcher.pairs
    matcher.match(_block_and_elements, _same_element)
    matcher.match(_block_and_unnumbered_keys, _renumbered)
    for _ in range(_MAX_ROUNDS):
        paired = len(matcher.pairs)
        for names, group in _by_pending_arguments(matcher, sources).items():
            matcher.match(_arguments_except(names), _same_object, group)
            matcher.match(_identity_except(names), _renamed, group)
        if len(matcher.pairs) == paired:
            break
    matcher.match(_call_by_name, _renamed)
    moved_blocks = {names_of(prior.address) for prior in moved}
    matcher.match(
        lambda instance: names_of(instance.address),
        lambda old, new: (
            Why.LOST_ADDRESS
            if _is_rekeyed(old, new) and names_of(old.address) not in moved_blocks
            else None
        ),
    )
    return matcher.pairs


def _is_rekeyed(old: Instance, new: Instance) -> bool:
    """Return whether some block on the way changed between `count`, `for_each` and neither."""
    return [_repetition(each) for each in old.ancestry()] != [
        _repetition(e) for e in new.ancestry()
    ]


def _repetition(instance: Instance) -> tuple[bool, bool]:
    return bool(instance.declaration.count), bool(instance.declaration.for_each)


def _has_positional_keys(instance: Instance) -> bool:
    return isinstance(instance.key, str) and POSITION in instance.block.expansion_cell.trace


def _block_and_elements(instance: Instance) -> Hashable:
    elements: list[Hashable] = []
    for each in instance.ancestry():
        element = None if each.key in (None, EVERY) else by_name(element_of(each))
        elements.append(each.key if element is None else symbol_of(loosened(element)))
    return names_of(instance.address), tuple(elements)


def _same_element(old: Instance, new: Instance) -> Why | None:
    if _is_rekeyed(old, new):
        return Why.LOST_ADDRESS
    return _renumbered(old, new)


def _block_and_unnumbered_keys(instance: Instance) -> Hashable:
    keys = [
        _DIGITS.sub("", str(each.key)) if element_of(each) == each.key else each.key
        for each in instance.ancestry()
        if _has_positional_keys(each)
    ]
    others = [each.key for each in instance.ancestry() if not _has_positional_keys(each)]
    is_distinctive = any(str(key).strip("-_./: ") for key in keys)
    return (names_of(instance.address), *keys, *others) if is_distinctive else None


def _renumbered(old: Instance, new: Instance) -> Why | None:
    steps = [b for a, b in zip(old.ancestry(), new.ancestry(), strict=True) if a.key != b.key]
    return Why.SHIFTED if steps and all(map(_has_positional_keys, steps)) else None


def _by_pending_arguments(
    matcher: _Matcher, sources: Mapping[Reason, Instance | PriorInstance]
) -> dict[frozenset[str], list[Instance]]:
    """Return new instances by the arguments that wait for an instance that lost its address."""
    groups: defaultdict[frozenset[str], list[Instance]] = defaultdict(list)
    types = {old.declaration.type for old in matcher.deleted if old not in matcher.pairs}
    for new in matcher.created:
        if new in matcher.pairs or new.declaration.type not in types:
            continue
        waits = {
            name: [r for leaf in unknowns_in(value) if is_pending(leaf) for r in leaf.reasons]
            for name, value in new.arguments().items.items()
        }
        upstream = [sources.get(reason) for reasons in waits.values() for reason in reasons]
        if all(source is None or configured(source) in matcher.pairs for source in upstream):
            groups[frozenset(name for name in waits if waits[name])].append(new)
    return groups


def _arguments_except(names: frozenset[str]) -> Callable[[Instance], Hashable]:
    def signature(instance: Instance) -> Hashable:
        items = instance.arguments().items
        kept = Map({name: value for name, value in items.items() if name not in names})
        return instance.declaration.type, _source(instance), symbol_of(loosened(kept))

    return signature


def _identity_except(names: frozenset[str]) -> Callable[[Instance], Hashable]:
    """Return a signature of a named resource that leaves out what an update can change."""

    def signature(instance: Instance) -> Hashable:
        items = {n: value for n, value in instance.arguments().items.items() if n not in names}
        naming = {name for name in items if is_own_name(name, instance)}
        if instance.declaration.kind != "resource" or not naming:
            return None
        members = {name: instance.member(name) for name in items.keys() - naming}
        updated = {name for name, each in members.items() if each and each.on_change == "update"}
        kept = Map({name: value for name, value in items.items() if name not in updated})
        return instance.declaration.type, symbol_of(loosened(kept))

    return signature


def is_own_name(name: str, instance: Instance) -> bool:
    """Return whether the argument is the name of the instance's object."""
    value = peel(instance.argument(name))
    is_name = name_rank(name) is NameRank.NAME or name in _OWN_NAMES
    return is_name and not isinstance(value, Seq | Map) and (not is_known(value) or bool(value))


def _source(instance: Instance) -> str | None:
    """Return a module call's source without its ref, which may be raised in the same edit."""
    source = instance.declaration.meta.arguments.get("source")
    return source.text.strip('"').partition("?")[0] if source else None


def _call_by_name(instance: Instance) -> Hashable:
    """Return the source of a call that is not followed, with the inputs that name what it makes."""
    if instance.declaration.kind != "module":
        return None
    items = instance.arguments().items
    names = {key: items[key] for key in items if name_rank(key) <= NameRank.SOME_NAME}
    if not own_name_fields(names):
        return None
    return _source(instance), instance.key, symbol_of(loosened(Map(names)))


def _renamed(old: Instance, new: Instance) -> Why | None:
    is_another_block = names_of(old.address) != names_of(new.address)
    return Why.LOST_ADDRESS if is_another_block and _is_renamed(old, new) else None


def _same_object(old: Instance, new: Instance) -> Why | None:
    """Return why two instances with equal arguments are one object, if they are.

    They are not where one element simply gives way to another.
    """
    if names_of(old.address) != names_of(new.address):
        return _renamed(old, new)
    if _is_rekeyed(old, new):
        return Why.LOST_ADDRESS
    steps = [
        pair
        for pair in zip(old.ancestry(), new.ancestry(), strict=True)
        if pair[0].key != pair[1].key
    ]
    is_key_renamed = all(_is_same_map_value(a, b) for a, b in steps)
    return _renumbered(old, new) or (Why.LOST_ADDRESS if is_key_renamed else None)


def _is_renamed(old: Instance, new: Instance) -> bool:
    """Return whether the old block is gone or the new one is new.

    One block shrinking as another grows is no renaming.
    """
    return not _declares(new, old) or not _declares(old, new)


def _declares(side: Instance, instance: Instance) -> bool:
    return declaration_at(side.evaluation, names_of(instance.address)) is not None


def _is_same_map_value(old: Instance, new: Instance) -> bool:
    """Return whether only the key of a map element was renamed."""
    if not isinstance(new.key, str) or not isinstance(element := element_of(new), Map | str):
        return False
    is_distinctive = bool(element.items if isinstance(element, Map) else element)
    return is_distinctive and symbol_of(element) == symbol_of(element_of(old))
