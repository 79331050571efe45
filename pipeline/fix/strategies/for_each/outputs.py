"""The outputs that take a block's new keys in a breaking fix."""

from __future__ import annotations

import re

from pipeline.fix.outcomes import Flag
from pipeline.fix.source.expressions import code_of, names_in
from pipeline.fix.strategies.for_each.chains import Chain
from pipeline.fix.tested import is_tested
from pipeline.hcl.syntax import For, GetAttr, Name
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import address_of


def rekeyed_outputs(chain: Chain) -> list[Declaration]:
    """Return the outputs with a block's keys that nothing in sight reads."""
    if Flag.BREAKING not in chain.placement.flags or chain.usage.outside(chain.module):
        return []
    keyed = {loop.declaration.address for loop in chain.loops if loop.declaration.for_each}
    outputs = chain.module.outputs.values()
    return [each for each in outputs if _has_keys_of(each, keyed) and not _is_read(chain, each)]


def _has_keys_of(output: Declaration, blocks: set[str]) -> bool:
    value = output.body.arguments.get("value")
    match code_of(value).expr if value and not output.meta.blocks else None:
        case For(str(index), element, over, Name(key), part, None) if key == index:
            return address_of(over) in blocks and names_in([part]) <= {element}
        case GetAttr() as whole:
            return address_of(whole) in blocks
    return False


def _is_read(chain: Chain, output: Declaration) -> bool:
    """Return whether a test names it, or a caller reads it or all of its module's outputs."""
    for caller, call in chain.usage.lineage.callers.get(chain.module, ()):
        other = rf"(?!\.(?!{re.escape(output.name)}(?![\w-]))\w)"
        read = re.compile(rf"{re.escape(call.address)}(?![\w-])(\[[^\]]*\])?+{other}")
        if any(read.search(file.code) for file in caller.files):
            return True
    return is_tested(chain.module.tree, output.address)
