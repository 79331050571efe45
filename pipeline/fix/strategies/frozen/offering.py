"""What a rewrite that adds frozen maps tells the driver and the user."""

from __future__ import annotations

from collections.abc import Sequence

from pipeline.fix.assumptions import DEFAULT_WORKSPACE, overridable_inputs
from pipeline.fix.moves import Move
from pipeline.fix.placement import Placement, Rekeying, place, unseen_callers
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import check_no_part_of_secret, check_no_secret
from pipeline.fix.strategies.frozen.maps import FrozenMap
from pipeline.fix.strategies.frozen.writer import MapWriter
from pipeline.fix.usage import ModuleUsage, ModuleUse, Scenario
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.values.model import Value


def placement_of(
    usage: ModuleUsage, module: Module, block: Declaration, maps: Sequence[FrozenMap]
) -> Placement:
    """Return the flags and checks for maps that move nothing: each caller must get its own."""

    def moves_in(use: ModuleUse, _: bool) -> list[Move]:
        has_instances = use.module.block_for(block).expansion.keys != []
        is_unknown = has_instances and any(frozen.entries_in(use) is None for frozen in maps)
        if is_unknown and usage.is_library(use.environment):
            raise unseen_callers()
        return []

    def holds_in(use: ModuleUse) -> bool:
        return not any(use in frozen.left_to_callers for frozen in maps)

    lists = [code.expr for frozen in maps for code in (*frozen.lists, *frozen.inputs)]
    placement = place(usage, Rekeying(module, [block], lists, moves_in, holds_in))
    vouch_for(placement, usage, maps)
    return placement


def vouch_for(placement: Placement, usage: ModuleUsage, maps: Sequence[FrozenMap]) -> None:
    """Add the flag that the maps need.

    Raises Declined if they would copy a state's secret, or no patch could fill them in.
    """
    for frozen in (each for each in maps if each.left_to_callers):
        if usage.is_widened and not usage.outside(frozen.module):
            raise Declined(
                FixReason.INDEX_AS_VALUE,
                "An argument needs the position, and callers out of sight would have to keep a"
                " second map beside their list",
                "Let each element bring that value, and run the fix again",
            )
    for frozen in maps:
        _check_has_entries(usage, frozen)
    values = [v for frozen in maps for each in frozen.entries.values() for v in each.values()]
    texts = [value for value in values if isinstance(value, str)]
    check_no_secret(usage, texts)
    check_no_part_of_secret(usage, texts)
    for frozen in maps:
        lists = [code.expr for code in frozen.lists]
        for use in frozen.differing(Scenario.NO_DEFAULTS):
            placement.assume(*overridable_inputs(usage, use, (), lists))
        if frozen.differing(Scenario.OTHER_WORKSPACE):
            placement.assume(DEFAULT_WORKSPACE)


def _check_has_entries(usage: ModuleUsage, frozen: FrozenMap) -> None:
    """Raise Declined if the map would be empty, while a deployment may well have elements."""
    is_filled = any(
        each and not usage.is_trial(u.environment) for u, each in frozen.entries.items()
    )
    overridable = () if is_filled else frozen.differing(Scenario.NO_DEFAULTS)
    if not all(usage.is_library(use.environment) for use in overridable):
        raise Declined(
            FixReason.INDEX_AS_VALUE,
            "An argument needs the position, and only a deployment knows the elements: the default"
            " has none",
            "Give --var or --var-file, or state the environment in tfaudit.toml",
        )


def trial_inputs(
    maps: Sequence[FrozenMap], reader: Declaration
) -> dict[Environment, dict[str, Value]]:
    """Return the new variables of each trial. Raises Declined if a map has no place to go."""
    writer = MapWriter()
    for frozen in maps:
        writer.reference(frozen, reader)
    return dict(writer.trial_inputs)


def frozen_note(maps: Sequence[FrozenMap]) -> str:
    """Return a sentence about the maps, after a space, or nothing if there are none."""
    if names := " and ".join(dict.fromkeys(each.name for each in maps if each.left_to_callers)):
        duty = "which each caller must set or its plan fails"
        return f" What each has today is written down in {names}, {duty}."
    return (
        " Values that come from a position are written out, in or beside the list." if maps else ""
    )
