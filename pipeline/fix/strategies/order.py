"""The strategies, in the order in which each is offered what those before it refused."""

from __future__ import annotations

from pipeline.fix.proposals import Strategy
from pipeline.fix.reasons import FixReason
from pipeline.fix.strategies import import_id, missing_id
from pipeline.fix.strategies.for_each import strategy as for_each
from pipeline.fix.strategies.frozen_values import strategy as frozen_values
from pipeline.fix.strategies.key_attribute import strategy as key_attribute
from pipeline.fix.strategies.named_elements import as_maps
from pipeline.fix.strategies.named_elements import strategy as named_elements
from pipeline.fix.strategies.numbered_elements import strategy as numbered_elements
from pipeline.fix.strategies.pinned_map import strategy as pinned_map
from pipeline.fix.targets import positional_targets

_DUE_TO_OTHER_BLOCKS = frozenset(
    {FixReason.FOLLOWS_UNFIXED_BLOCK, FixReason.SENSITIVE_KEY, FixReason.STATIC_REFERENCE}
)

STRATEGIES = (
    # These two come first: until they are made, there is no plan to keep empty.
    Strategy(missing_id.find, missing_id.propose),
    Strategy(import_id.find, import_id.propose),
    Strategy(
        positional_targets,
        for_each.propose,
        preparers=(named_elements.propose, key_attribute.propose, named_elements.propose_published),
    ),
    Strategy(for_each.find_leaders, for_each.propose_leaders),
    Strategy(frozen_values.find, frozen_values.propose),
    Strategy(pinned_map.find, pinned_map.propose, remaining=positional_targets),
    Strategy(positional_targets, for_each.propose, lifted=_DUE_TO_OTHER_BLOCKS),
)

SIMPLIFIERS = (as_maps.propose, numbered_elements.propose)
"""Each takes the source before and after the fixes, and proposes a plainer form of the latter."""
