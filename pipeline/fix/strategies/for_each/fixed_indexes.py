"""Blocks that pick an instance by a written or searched index, and so mean one element."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pipeline.fix.moves import variables_behind
from pipeline.fix.outcomes import Flag
from pipeline.fix.source.expressions import Code, addresses_behind, defined
from pipeline.fix.strategies.for_each.chains import Chain
from pipeline.fix.strategies.for_each.counts import is_same
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.hcl.syntax import Call, GetAttr, Literal, Splat, SplatItem
from pipeline.terraform.configs.model import Declaration


def has_roles(chain: Chain, loop: Loop) -> bool:
    """Return whether such indexes may become keys, since only the module writes the list."""
    if Flag.BREAKING in chain.placement.flags or not _readers(chain, loop):
        return False
    # A key here and an index into the list there would come to mean two elements.
    indexed = re.compile(rf"(?<![\w.-]){re.escape(loop.whole.text)}\[\d+\]")
    if any(indexed.search(file.code) for file in chain.module.files):
        return False
    names, usage = variables_behind(chain.module, [loop.items.expr]), chain.usage
    given = [call.body.arguments for _, call in usage.lineage.callers.get(chain.module, ())]
    own = (each for each in usage.environments(chain.module) if each.module == chain.module.folder)
    return all(names.isdisjoint(each) for each in (*given, *(each.variables for each in own)))


def about_fixed_indexes(chain: Chain) -> list[str]:
    """Return a sentence for the note, if any such index stays."""
    left = (x for x in chain.loops if not has_roles(chain, x))
    own = (block.address for x in left for block in _readers(chain, x))
    names = " and ".join(dict.fromkeys([*own, *_reads_by_callers(chain)]))
    return [f"Fixed indexes in {names} still go by the order of the list."] if names else []


def _readers(chain: Chain, loop: Loop) -> list[Declaration]:
    later = _later_element(loop.declaration.address)
    return [
        block
        for block in chain.module.declarations
        if block.kind in ("resource", "data", "module", "local")
        if any(later.search(each.text) for _, each in block.body.all_arguments())
    ]


def _reads_by_callers(chain: Chain) -> Iterator[str]:
    """Yield each output of the converted blocks that a caller reads past its first element."""
    module, blocks = chain.module, {loop.declaration.address for loop in chain.loops}
    outputs = [
        name
        for name, output in module.outputs.items()
        if (value := output.body.arguments.get("value"))
        if blocks.intersection(addresses_behind(module, [value.expr], blocks=False))
    ]
    for caller, call in chain.usage.lineage.callers.get(module, ()):
        for read in (f"{call.address}.{name}" for name in outputs):
            if any(_later_element(read).search(file.code) for file in caller.files):
                yield read


def _later_element(address: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.-]){re.escape(address)}\[[1-9]\d*\]")


def searched_key(chain: Chain, loop: Loop, index: Code) -> Code | None:
    """Return the `x` of `index(keys, x)`, which is then the key of the instance at that index.

    The call may be in a local value, if `x` is written out.
    """
    meaning, items = defined(chain.module, index), loop.items
    match meaning.expr:
        case Call("index", (searched, sought), False) if not loop.mapping:
            listed = defined(chain.module, meaning.part(searched))
        case _:
            return None
    if meaning is not index and not isinstance(sought, Literal):
        return None
    match listed.expr:
        case Splat(source, GetAttr(SplatItem(), name)) if not chain.key.is_element:
            is_key = chain.key.spell("x") == f"x.{name}"
            listed = listed.part(source)
        case _:
            is_key = chain.key.is_element
    return meaning.part(sought) if is_key and is_same(chain.module, listed, items) else None
