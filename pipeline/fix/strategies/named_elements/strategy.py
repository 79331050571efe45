"""Proposes names for the elements of each list that has no keys."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pipeline.fix.callers.trials import trials_for
from pipeline.fix.outcomes import Flag, Target
from pipeline.fix.placement import Placement
from pipeline.fix.proposals import JointSplices, Offer, Rewrite
from pipeline.fix.reasons import Declined
from pipeline.fix.source.expressions import addresses_in, arguments_of, may_read
from pipeline.fix.strategies.for_each.keyless import keyless_loops
from pipeline.fix.strategies.for_each.loops import Loops
from pipeline.fix.strategies.named_elements.lists import NamedList, named_list
from pipeline.fix.strategies.named_elements.rewriting import naming_splices
from pipeline.fix.targets import positional_blocks
from pipeline.fix.usage import ModuleUsage, Trial
from pipeline.fix.written_lists import retyping_warning
from pipeline.hcl.syntax import Call, walk
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.selections import as_selection
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.values.model import Map, Seq, Value


def propose(usage: ModuleUsage, offer: Offer) -> Iterator[Rewrite]:
    """Yield the rewrites of lists whose every writer is in sight."""
    for plain, targets in _lists(usage, offer, is_breaking=False).items():
        is_unused = not any(each.names or each.is_keyed for each in plain.literals)
        readers = _readers(usage, plain) if plain.is_map else []
        named = (is_unused and _labelled_if_numbered(usage, plain, readers)) or plain
        maps = _trial_maps(usage, named, readers) if is_unused else {}
        yield Rewrite(
            targets,
            JointSplices(naming_splices, named),
            named.modules,
            warning=retyping_warning([holder for _, holder in named.holders]),
            reshaped=named.reshaped,
            placement=Placement(elsewhere=list(maps)),
            trial_inputs=maps,
            companions=_companions(named, readers),
        )


def propose_published(usage: ModuleUsage, offer: Offer) -> Iterator[Rewrite]:
    """Yield the rewrites of lists that callers out of sight pass as well."""
    for plain, targets in _lists(usage, offer, is_breaking=True).items():
        readers = _readers(usage, plain)
        if not (named := _labelled_if_numbered(usage, plain, readers)):
            continue
        if not named.is_labelled and _is_one_singled_out(usage, named, readers):
            continue
        if _is_searched(named, readers):
            continue
        keys = "today's indexes" if named.is_labelled else "names that each caller chooses"
        if maps := _trial_maps(usage, named, readers):
            yield Rewrite(
                targets,
                JointSplices(naming_splices, named),
                named.modules,
                warning=f"{named.holders[0][1].address} becomes a map, whose keys are {keys}."
                + _about_wrappers(named)
                + _about_order(named, readers),
                reshaped=named.reshaped,
                placement=Placement(flags={Flag.BREAKING}, elsewhere=list(maps)),
                trial_inputs=maps,
                companions=_companions(named, readers),
            )


def _lists(usage: ModuleUsage, offer: Offer, *, is_breaking: bool) -> dict[NamedList, list[Target]]:
    served: dict[NamedList, list[Target]] = defaultdict(list)
    taken: dict[Declaration, NamedList] = {}
    for target, module, loop in keyless_loops(usage, offer, or_numbered=is_breaking):
        named = named_list(usage, module, loop.items)
        if not named or named.is_breaking is not is_breaking:
            continue
        # A holder that two lists share can take only one shape, which the first decides.
        if all(taken.get(each, named).is_map == named.is_map for _, each in named.holders):
            taken |= {holder: named for _, holder in named.holders}
            served[named].append(target)
    return served


def _readers(usage: ModuleUsage, named: NamedList) -> list[Declaration]:
    """Return the positional blocks that select from the list or repeat over it."""
    module, holder = named.holders[0]

    selects = re.compile(rf"(?<!length\(){re.escape(holder.address)}(?![\w-])")

    def reads(block: Declaration) -> bool:
        texts = (each.text for _, each in may_read(block, holder.name))
        if any(selects.search(text) for text in texts):
            return True
        try:
            return named_list(usage, module, usage.once(Loops, module).of(block).items) is named
        except Declined:
            return False

    return [b for b in positional_blocks(usage).get(module, ()) if b.kind != "data" and reads(b)]


def _companions(named: NamedList, readers: Sequence[Declaration]) -> list[tuple[str, str]]:
    """Return the blocks that must take the map's keys. With a count, a new key would shift them."""
    return [(named.holders[0][0].folder, block.address) for block in readers]


def _labelled_if_numbered(
    usage: ModuleUsage, named: NamedList, readers: Sequence[Declaration]
) -> NamedList | None:
    """Return the list, with keys for numbers if its readers need any. None if one is declined."""
    try:
        loops = [usage.once(Loops, named.holders[0][0]).of(block) for block in readers]
    except Declined:
        return None
    is_plain = all(loop.is_only_numbered and not loop.numbers_are_fallbacks for loop in loops)
    return named.labelled() if is_plain and any(loop.numbers for loop in loops) else named


def _is_one_singled_out(
    usage: ModuleUsage, named: NamedList, readers: Sequence[Declaration]
) -> bool:
    """Return whether a block takes one element or instance by its place, such as the first.

    In a map that would be whichever key a caller happens to sort there.
    """
    module, holder = named.holders[0]
    addresses = {holder.address, *(each.address for each in readers)}
    converted = positional_blocks(usage).get(module, ())
    others = (b for b in (*module.resources.values(), *module.calls.values()) if b not in converted)
    nodes = (n for block in others for _, each in arguments_of(block) for n in walk(each.expr))
    selections = (each for each in map(as_selection, nodes) if each and each.is_one_element)
    return any(addresses.intersection(addresses_in(each.collection)[:1]) for each in selections)


def _is_searched(named: NamedList, readers: Sequence[Declaration]) -> bool:
    """Return whether something else asks for an element's position, which would still shift."""
    module, holder = named.holders[0]
    others = (each for each in module.declarations if each not in readers)
    nodes = (n for block in others for _, a in may_read(block, holder.name) for n in walk(a.expr))
    searches = (n.args[0] for n in nodes if isinstance(n, Call) and n.name == "index" and n.args)
    return any(holder.address in addresses_in(each) for each in searches)


def _about_wrappers(named: NamedList) -> str:
    others = [(module, each) for module, each in named.holders[1:] if each.kind == "variable"]
    folders = {m: "the top folder" if m.folder == "." else m.folder for m, _ in others}
    places = " and ".join(f"{each.address} of {folders[module]}" for module, each in others)
    return f" So does {places}, which is handed on to it." if others else ""


def _about_order(named: NamedList, converted: Sequence[Declaration]) -> str:
    """Return a warning if other blocks take the elements in order, which the keys now decide."""
    module, holder = named.holders[0]
    blocks = (*module.resources.values(), *module.calls.values())
    for block in (each for each in blocks if each not in converted and not named.is_labelled):
        for name, argument in may_read(block, holder.name):
            reads = re.findall(rf"(length\()?{re.escape(holder.address)}(?![\w-])", argument.text)
            if "" in reads and argument not in (block.count, block.for_each):
                return (
                    f" {block.address} takes its values in the order of the keys, so callers need"
                    f" keys that sort in today's order, or its {name} may change."
                )
    return ""


def _trial_maps(
    usage: ModuleUsage, named: NamedList, blocks: Sequence[Declaration]
) -> dict[Environment, dict[str, Value]]:
    """Return the trials of the blocks, each with its list as a map in the same order."""
    module, variable = named.holders[0]
    trials: list[Trial] = [each for block in blocks for each in trials_for(usage, module, block)]
    found: dict[Environment, dict[str, Value]] = {}
    key = "{}" if named.is_labelled else "key{:06}"
    for trial in trials if variable.kind == "variable" else ():
        given = trial.variables.get(variable.name)
        if given and isinstance(given.value, Seq):
            items = {key.format(at): item for at, item in enumerate(given.value.items)}
            found[trial] = {variable.name: Map(items)}
    # The fix rewrites the default, so a trial that leaves the variable to it needs no map.
    unset = (each for each in trials if found and variable.name not in each.variables)
    return found | {each: {} for each in unset}
