"""What a conversion leaves undone, such as blocks that go on reading the chain by position."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping

from pipeline.fix.outcomes import Flag
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import arguments_of, code_of, defined
from pipeline.fix.strategies.for_each.chains import Chain
from pipeline.fix.strategies.for_each.counts import ungated
from pipeline.fix.strategies.for_each.freezing import Freezing
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.hcl.syntax import Binary, Call, Conditional, Expr, Literal, ungroup, walk
from pipeline.terraform.configs.model import Argument, Declaration

_ONE_MAP = "Give the module one map with all that belongs to an element, by hand"


def about_those_left(chain: Chain, declined: Container[Declaration]) -> list[str]:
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


def check_worth_a_release(chain: Chain) -> None:
    """Raise Declined if callers out of sight would have to act, for a poor result.

    Instances may still shift, or a new input may only repeat what callers already pass.
    """
    is_library = any(map(chain.usage.is_library, chain.usage.environments(chain.module)))
    if is_library and Flag.BREAKING in chain.placement.flags:
        for block in _outside(chain):
            reason = f"It takes a breaking release, after which {block.address} would still shift"
            raise Declined(FixReason.PAIRED_BLOCK, reason, _ONE_MAP)
        for frozen in (each for each in chain.maps if each.left_to_callers):
            for second in frozen.lists[1:]:
                reason = f"Each caller would have to pass {second.text} twice"
                raise Declined(FixReason.PARALLEL_LIST, reason, _ONE_MAP)
        for loop, freezing in chain.freezings.items():
            check_no_fallback(loop, freezing, (each for _, each in arguments_of(loop.declaration)))


def check_no_fallback(loop: Loop, freezing: Freezing, arguments: Iterable[Argument]) -> None:
    """Raise Declined if callers would have to number even elements that have their own value."""
    numbers = {id(each.code.expr) for each in loop.numbers}
    for argument in arguments if any(each.left_to_callers for each in freezing.maps) else ():
        fallbacks = (each for node in walk(argument.expr) for each in _fallbacks(node))
        if any(id(node) in numbers for each in fallbacks for node in walk(each)):
            raise Declined(
                FixReason.INDEX_AS_VALUE,
                f"The position is only a fallback for {argument.name}, which callers may set",
                "Require that value of each element, and run the fix again",
            )


def _fallbacks(expr: Expr) -> Iterator[Expr]:
    """Yield the part of the expression that counts only if some value is missing."""
    match expr:
        case Call("coalesce" | "try" | "lookup", (_, *_, last)):
            yield last
        case Conditional(test, then, otherwise):
            match ungroup(test):
                case Binary("==", _, Literal(None)):
                    yield then
                case Binary("!=", _, Literal(None)) | Call("can"):
                    yield otherwise


def _fixed_count(chain: Chain, block: Declaration) -> str | None:
    if not block.count:
        return None
    number = defined(chain.module, ungated(chain.module, code_of(block.count))[0]).expr
    return str(number.value) if isinstance(number, Literal) else None


def _left(chain: Chain, declined: Container[Declaration]) -> list[Declaration]:
    return [block for block in _outside(chain) if block in declined]


def _outside(chain: Chain) -> list[Declaration]:
    """Return the other blocks of the module that read the chain's instances by position."""
    blocks = {loop.declaration for loop in chain.loops}
    return [
        each.declaration
        for each, sources in chain.usage.positions.positional.items()
        if each.module is chain.module and each.declaration not in blocks
        if any(source.block in blocks for source in sources)
    ]
