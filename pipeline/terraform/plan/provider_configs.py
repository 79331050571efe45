"""Changes to a provider's configuration, which reach every resource that uses it."""

from __future__ import annotations

from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.plan.changes import Action, Difference
from pipeline.terraform.plan.comparison import doubt_about, loosened, same
from pipeline.terraform.providers.quirks import DEFAULT_TAGS, PUBLIC_SETTINGS
from pipeline.terraform.values.model import Map, Seq, Value
from pipeline.terraform.values.unknowns import mark, peel, unmark

_MAY_REACH = "the provider's configuration changes, which may reach any of its resources"


def provider_differences(old: Map, new: Map, instance: Instance) -> list[Difference]:
    """Return what a change of its provider's settings does, or may do, to the instance."""
    if same(old, new):
        return []
    found = []
    for name in dict.fromkeys([*old.items, *new.items]):
        before, after = old.items.get(name), new.items.get(name)
        if same(loosened(before), loosened(after)):
            continue
        if name == DEFAULT_TAGS.setting and instance.block.schema:
            found += _default_tags(before, after, instance)
        else:
            shown = (before, after) if name in PUBLIC_SETTINGS else (mark(before), mark(after))
            found.append(Difference(("provider", name), *shown, Action.UNKNOWN, _MAY_REACH))
    return found


def _default_tags(before: Value, after: Value, instance: Instance) -> list[Difference]:
    if instance.member(DEFAULT_TAGS.attribute) is None:
        return []
    own = unmark(instance.argument(DEFAULT_TAGS.argument))
    old, new = _effective(before, own), _effective(after, own)
    verdict = same(loosened(old), loosened(new))
    doubt = doubt_about(old, new) if verdict is None else None
    if verdict is False and not isinstance(own, Map | None):
        doubt = "the resource's own tags, which are not known, may override the changed ones"
    return (
        [] if verdict else [Difference((DEFAULT_TAGS.attribute,), old, new, Action.UPDATE, doubt)]
    )


def _effective(blocks: Value, own: Value) -> Value:
    """Return the default tags that the resource does not override."""
    block = blocks.items[0] if isinstance(blocks, Seq) and blocks.items else blocks
    tags = block.items.get(DEFAULT_TAGS.argument) if isinstance(block, Map) else block
    if peel(tags) is None or tags == Seq(()):
        return Map({})
    if isinstance(tags, Map) and isinstance(own, Map):
        return Map({key: value for key, value in tags.items.items() if key not in own.items})
    return tags
