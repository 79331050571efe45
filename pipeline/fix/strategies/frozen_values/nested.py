"""Freezes the index of a `for` within a `for`, by the keys of both elements."""

from __future__ import annotations

from pipeline.analysis.identity.keys import KeyRanking
from pipeline.fix.placement import no_instances
from pipeline.fix.reasons import FixReason
from pipeline.fix.source.expressions import Code, parsed
from pipeline.fix.strategies.evaluating import evaluate
from pipeline.fix.strategies.for_each.elements import InstanceElements, unusable
from pipeline.fix.strategies.for_each.freezing import Freezing, number_map
from pipeline.fix.strategies.for_each.keys import KeyField, NaturalKey, natural_key
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.strategies.for_each.selections import NumberUse, PositionUses, needs_position
from pipeline.fix.strategies.frozen.maps import Entries, noun
from pipeline.fix.strategies.frozen_values.rewriting import FrozenSite
from pipeline.fix.strategies.frozen_values.sites import PositionSite
from pipeline.fix.usage import ModuleUsage, ModuleUse
from pipeline.hcl.syntax import For
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.values.model import Map, Seq, Value

_ITSELF = NaturalKey((KeyField(()),), is_element=True)


def nested_site(
    usage: ModuleUsage, module: Module, block: Declaration, site: PositionSite, ranking: KeyRanking
) -> FrozenSite | None:
    """Return the site with one map for all its lists, or None if they are maps. Raises Declined."""
    outer = site.outer
    assert outer
    groups, uses = site.items.part(outer.collection), usage.uses(module)
    is_named = all(isinstance(evaluate(use, groups), Map) for use in uses)
    label = outer.key_name if is_named and outer.key_name else outer.value_name
    head = _head(outer, groups)
    test = f" if {groups.part(outer.condition).text}" if outer.condition else ""
    rows = parsed(f"[{head} : [{label}, {site.items.text}]{test}]")
    found = {use: _rows(use, rows) for use in uses}
    for use in (use for use in uses if found[use] is None):
        raise unusable(use, "The list", evaluate(use, rows), FixReason.UNKNOWN_COLLECTION)
    lists = [(use, items) for use in uses for _, items in found[use] or ()]
    if any(not isinstance(items, Seq) or items.kind == "set" for _, items in lists):
        return None
    inner = [_listing(use, items.items) for use, items in lists if isinstance(items, Seq)]
    if not (inner := [each for each in inner if each.elements]):
        raise no_instances(usage, module)
    labels = [_listing(use, tuple(each for each, _ in own)) for use, own in found.items() if own]
    first = _ITSELF if label == outer.key_name else natural_key(labels, ranking)
    second = natural_key(inner, ranking)

    def entries_in(use: ModuleUse) -> Entries | None:
        own = _rows(use, rows)
        keys = [
            (first.of(group), second.of(element), at)
            for group, items in own or ()
            for at, element in enumerate(items.items if isinstance(items, Seq) else [None])
        ]
        entries = {f"{one}:{other}": at for one, other, at in keys if one and other}
        return entries if own is not None and len(entries) == len(keys) else None

    loop = Loop(block, site.items, positions=(site.position,))
    for each in PositionUses(module, loop.positions).in_code(site.argument.name, site.region):
        if not isinstance(each, NumberUse) or each.lengths:
            raise needs_position(each.argument, "is more than a number in a for within a for")
        loop.numbers.append(each)
    numbers = number_map(usage, module, groups, noun(module, site.items, block.name), entries_in)
    for use in (use for use in uses if use not in numbers.entries):
        raise unusable(use, "A key", evaluate(use, rows))
    parts = [p.spell(label) for p in first.parts] + [p.spell(site.element) for p in second.parts]
    key = '"' + ":".join(f"${{{part}}}" for part in parts) + '"'
    keys = f"flatten([{head} : [for {site.element} in {site.items.text} : {key}]{test}])"
    return FrozenSite(module, site, loop, second, Freezing(numbers=numbers), (key, keys))


def _head(outer: For, groups: Code) -> str:
    return f"for {', '.join(filter(None, [outer.key_name, outer.value_name]))} in {groups.text}"


def _rows(use: ModuleUse, rows: Code) -> list[tuple[Value, Value]] | None:
    found = evaluate(use, rows)
    pairs = (
        [row.items for row in found.items if isinstance(row, Seq)]
        if isinstance(found, Seq)
        else None
    )
    is_known = pairs is not None and all(isinstance(items, Seq | Map) for _, items in pairs)
    return [(label, items) for label, items in pairs or ()] if is_known else None


def _listing(use: ModuleUse, elements: tuple[Value, ...]) -> InstanceElements:
    return InstanceElements(use, dict(enumerate(elements)))
