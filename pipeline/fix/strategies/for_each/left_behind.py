"""What a conversion leaves undone, such as blocks that go on reading the chain by position."""

from __future__ import annotations

from collections.abc import Container, Mapping

from pipeline.fix.outcomes import Flag
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import code_of, defined
from pipeline.fix.strategies.for_each.chains import Chain
from pipeline.fix.strategies.for_each.counts import is_same, ungated
from pipeline.fix.strategies.for_each.selections import NumberUse, PositionUses
from pipeline.hcl.syntax import Literal
from pipeline.terraform.configs.model import Declaration

_ONE_MAP = "Give the module one map with all that belongs to an element, by hand"


def about_followers_left(chain: Chain, declined: Container[Declaration]) -> list[str]:
    """Return a sentence for the note, if any are left."""
    left = [block.address for block in _left(chain, declined)]
    return [f"Still read by position in {' and '.join(left)}, which may shift."] if left else []


def check_none_left_with_a_fixed_count(
    chain: Chain, declined: Mapping[Declaration, Declined]
) -> None:
    """Raise Declined if a block would keep the `count = 3` that it shares with the chain.

    The chain would then follow the list's length, and the block that is paired with it would not.
    """
    own = {_fixed_count(chain, loop.declaration) for loop in chain.loops} - {None}
    for block in _left(chain, declined):
        if _fixed_count(chain, block) in own:
            raise Declined(
                FixReason.PAIRED_BLOCK,
                f"{block.address} reads its instances one to one, and cannot be converted with it"
                f" ({declined[block].code.value})",
                "Convert both by hand",
            )


def check_no_twin_left(chain: Chain, converted: Container[Declaration]) -> None:
    """Raise Declined if a name keeps its number, while another block's follows the same list."""
    module = chain.module
    numbered = [x for x in chain.loops if any(each.argument == "name" for each in x.numbers)]
    for block in module.resources.values() if numbered and chain.maps else ():
        name = block.body.arguments.get("name")
        if block in converted or not (block.count and name):
            continue
        uses = PositionUses(module, ["count.index"]).in_code("name", code_of(name))
        size = defined(module, ungated(module, code_of(block.count))[0]).operand_of("length")
        is_alike = size and is_same(module, size, numbered[0].whole)
        if is_alike and any(isinstance(each, NumberUse) for each in uses):
            raise Declined(
                FixReason.PAIRED_BLOCK,
                f"Its name shares a number with that of {block.address}, which would still shift",
                "Convert both by hand",
            )


def check_worth_a_release(chain: Chain) -> None:
    """Raise Declined if callers out of sight would have to act, and instances would still shift."""
    is_library = any(map(chain.usage.is_library, chain.usage.environments(chain.module)))
    if is_library and Flag.BREAKING in chain.placement.flags:
        for block in _outside(chain):
            reason = f"It takes a breaking release, after which {block.address} would still shift"
            raise Declined(FixReason.PAIRED_BLOCK, reason, _ONE_MAP)


def check_worth_a_map(chain: Chain, declined: Mapping[Declaration, Declined]) -> None:
    """Raise Declined if people would have a map to keep up, and instances would still shift."""
    for block in _outside(chain) if chain.maps else ():
        # One that makes keys of its own from the chain's is not converted with it either.
        if block not in declined and not block.for_each:
            continue
        why = f" ({declined[block].code.value})" if block in declined else ""
        raise Declined(
            FixReason.PAIRED_BLOCK,
            f"It takes a map of numbers, after which {block.address} would still shift{why}",
            "Key both by one name for each element, by hand",
        )


def check_nothing_of_worth_left(chain: Chain, declined: Mapping[Declaration, Declined]) -> None:
    """Raise Declined if what the chain serves holds data or an address, and would still shift."""
    for block in _left(chain, declined):
        schema = chain.usage.catalogue.resource(block.type) if block.type else None
        if schema and schema.holds:
            raise Declined(
                FixReason.PAIRED_BLOCK,
                f"{block.address} follows it, and would still shift ({declined[block].code.value})",
                "Convert both by hand",
            )


def _fixed_count(chain: Chain, block: Declaration) -> str | None:
    if not block.count:
        return None
    number = defined(chain.module, ungated(chain.module, code_of(block.count))[0]).expr
    return str(number.value) if isinstance(number, Literal) else None


def _left(chain: Chain, declined: Container[Declaration]) -> list[Declaration]:
    return [block for block in _outside(chain) if block in declined]


def _outside(chain: Chain) -> list[Declaration]:
    """Return the other blocks of the module that read the chain's instances by position."""
    blocks, positions = {loop.declaration for loop in chain.loops}, chain.usage.positions
    return [
        each.declaration
        for each in positions.repetitions
        if each.module is chain.module and each.declaration not in blocks
        if any(source.block in blocks for source in positions.positional.get(each, ()))
        or any(leader.declaration in blocks for leader in positions.leaders.get(each, ())[:1])
        or any(leader.declaration in blocks for leader in positions.value_leaders(each))
    ]
