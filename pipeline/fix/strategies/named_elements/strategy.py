"""Proposes names for the elements of each list of references that has no keys."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from pipeline.fix.outcomes import Flag, Target
from pipeline.fix.placement import Placement
from pipeline.fix.proposals import JointSplices, Offer, Rewrite
from pipeline.fix.reasons import Declined
from pipeline.fix.source.expressions import variable_at
from pipeline.fix.strategies.for_each.keyless import keyless_loops
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.strategies.for_each.loops import Loops
from pipeline.fix.strategies.named_elements.names import NamedList, named_list
from pipeline.fix.strategies.named_elements.published import labelled, published_list, trial_maps
from pipeline.fix.strategies.named_elements.rewriting import naming_splices
from pipeline.fix.targets import positional_blocks
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.written_lists import retyping_warning
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import address_of


def propose_published(usage: ModuleUsage, offer: Offer) -> Iterator[Rewrite]:
    served: dict[NamedList, dict[Target, Loop]] = defaultdict(dict)
    for target, module, loop in keyless_loops(usage, offer):
        variable = variable_at(module, address_of(loop.items.expr))
        if variable and (named := usage.once(published_list, (module, variable))):
            served[named][target] = loop
    for plain, by_target in served.items():
        loops = by_target.values()
        others = [x for x in _loops_over(usage, *plain.holders[0]) if x not in loops]
        every = [*loops, *others]
        is_label = any(x.numbers for x in every) and all(x.is_only_labelled for x in every)
        named = labelled(plain) if is_label else plain
        keyed = "by each element's old index" if named.is_labelled else "by each caller"
        left = " and ".join(loop.declaration.address for loop in others)
        order = f" The order of the keys then decides the positions in {left}." if left else ""
        if maps := trial_maps(usage, named, [loop.declaration for loop in loops]):
            yield Rewrite(
                list(by_target),
                JointSplices(naming_splices, named),
                named.modules,
                warning=f"{named.holders[0][1].address} becomes a map, keyed {keyed}.{order}",
                reshaped=named.reshaped,
                placement=Placement(flags={Flag.BREAKING}, elsewhere=list(maps)),
                trial_inputs=dict(maps.items()),
            )


def _loops_over(usage: ModuleUsage, module: Module, variable: Declaration) -> Iterator[Loop]:
    for block in positional_blocks(usage).get(module, ()):
        try:
            loop = usage.once(Loops, module).of(block)
        except Declined:
            continue
        if block.kind != "data" and address_of(loop.items.expr) == variable.address:
            yield loop


def propose(usage: ModuleUsage, offer: Offer) -> Iterator[Rewrite]:
    served: dict[NamedList, list[Target]] = defaultdict(list)
    # A local value that two lists share can take only one shape, which the first decides.
    is_map: dict[Declaration, bool] = {}
    for target, module, loop in keyless_loops(usage, offer):
        named = named_list(usage, module, loop.items)
        if named and all(is_map.get(h, named.is_map) == named.is_map for _, h in named.holders):
            is_map |= {holder: named.is_map for _, holder in named.holders}
            served[named].append(target)
    for named, targets in served.items():
        yield Rewrite(
            targets,
            JointSplices(naming_splices, named),
            named.modules,
            warning=retyping_warning([holder for _, holder in named.holders]),
            reshaped=named.reshaped,
        )
