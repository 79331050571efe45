"""Where each instance belongs after an edit, judging by the elements of the collections alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Set

from pipeline.analysis.identity.elements import identity, unique_keys
from pipeline.analysis.moves.keys import KeyPairs, is_rekeyed, names_something, surviving_keys
from pipeline.analysis.moves.moved_state import Relocation
from pipeline.terraform.configs.addresses import Address
from pipeline.terraform.configs.meta_arguments import repetition_of
from pipeline.terraform.configs.references import attributes_read, outline
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation

_BlockPair = tuple[ExpandedBlock, ExpandedBlock]
_MANAGED = ("resource", "module")


class Counterparts:
    """The new instance for each old one that stands for the same element, by old address.

    `gone` has the instances whose element was removed. A block whose own source does not tell
    goes in step with one that repeats in the same way, as far as that is `known` to have moved.
    That is all there is in the `outdated` module instances, whose state is of another source.
    """

    def __init__(
        self,
        before: Evaluation | None,
        after: Evaluation,
        known: Relocation,
        outdated: Set[Address],
    ) -> None:
        self._outdated = outdated
        self.of: dict[Address, Instance] = {}
        self.gone: set[Address] = set()
        self._known: dict[Address, KeyPairs] = defaultdict(dict)
        for source, target in known.items():
            for depth, (old, new) in enumerate(zip(source, target, strict=False)):
                if old.name == new.name:
                    self._known[(*source[:depth], old._replace(key=None))][old.key] = new.key
        waiting = [(before.root, after.root)] if before else []
        while waiting:
            waiting += self._pair_within(*waiting.pop())

    def is_gone(self, address: Address) -> bool:
        return any(address[: end + 1] in self.gone for end in range(len(address)))

    def _pair_within(
        self, was: ModuleInstance, now: ModuleInstance
    ) -> Iterator[tuple[ModuleInstance, ModuleInstance]]:
        """Pair the instances of two versions of a module, and yield the modules that they call."""
        pairs = list(_block_pairs(was, now))
        for old, new in pairs:
            is_outdated = was.address in self._outdated and old.repeats
            keys = None if is_outdated else surviving_keys(old, new)
            if keys is None or len(keys) < min(len(_keys(old)), len(_keys(new))):
                keys = self._in_step(old, new, pairs) or keys
            if keys is None:
                keys = {} if is_outdated else _by_arguments(old, new)
            else:
                self.gone.update(i.address for i in old.instances() if i.key not in keys)
            for old_key, new_key in keys.items():
                if old_key in old.expansion.elements and new_key in new.expansion.elements:
                    one, other = old.instance(old_key), new.instance(new_key)
                    self.of[one.address] = other
                    if one.child and other.child:
                        yield one.child, other.child

    def _in_step(
        self, old: ExpandedBlock, new: ExpandedBlock, pairs: list[_BlockPair]
    ) -> KeyPairs | None:
        """Return the keys of a block that moves and that this one repeats like, or over."""
        if not (repetition := repetition_of(old.declaration)) or _differ(old):
            return None
        read = {address for address, _ in attributes_read(repetition.expr)}
        for one, other in pairs if read else ():
            found = self._known.get(one.address, {})
            is_like = _repeats(one) == _repeats(old) or one.declaration.address in read
            has_same_keys = (_keys(one), _keys(other)) == (_keys(old), _keys(new))
            if (
                one is not old
                and is_like
                and has_same_keys
                and any(a != b for a, b in found.items())
            ):
                return {a: b for a, b in found.items() if b in new.expansion.elements}
        return None


def _keys(block: ExpandedBlock) -> set[Hashable]:
    return set(block.expansion.elements)


def _repeats(block: ExpandedBlock) -> str | None:
    repetition = repetition_of(block.declaration)
    return outline(repetition.expr) if repetition else None


def _differ(block: ExpandedBlock) -> bool:
    """Return whether the instances can be told apart by their arguments."""
    instances = block.instances()
    is_varied = len({identity(each.arguments()) for each in instances}) > 1
    return is_varied and any(map(names_something, instances))


def _by_arguments(old: ExpandedBlock, new: ExpandedBlock) -> KeyPairs:
    """Return the keys of a module call whose inputs are the same, and then those that stay."""
    found: KeyPairs = {}
    if old.declaration.kind == "module" and not (old.expansion.unknown or new.expansion.unknown):
        one, other = (
            unique_keys({i.key: i.arguments() for i in b.instances()}) for b in (old, new)
        )
        found = {key: other[symbol] for symbol, key in one.items() if symbol in other}
    if old.declaration.kind != "module" or is_rekeyed(old, new):
        return found
    taken = set(found.values())
    return {key: key for key in old.expansion.elements if key not in taken} | found


def _block_pairs(was: ModuleInstance, now: ModuleInstance) -> Iterator[_BlockPair]:
    """Yield the blocks that keep their names, and the module calls that only lose theirs."""
    old, new = (
        {b.declaration.address: b for b in side.blocks() if b.declaration.kind in _MANAGED}
        for side in (was, now)
    )
    yield from ((block, new[name]) for name, block in old.items() if name in new)
    gone, added = _by_call(old, new), _by_call(new, old)
    for call, blocks in gone.items():
        if len(blocks) == len(added.get(call, ())) == 1:
            yield blocks[0], added[call][0]


def _by_call(
    blocks: dict[str, ExpandedBlock], others: dict[str, ExpandedBlock]
) -> dict[Hashable, list[ExpandedBlock]]:
    """Return the calls that only one side has, by their source and inputs as they are written."""
    found: dict[Hashable, list[ExpandedBlock]] = defaultdict(list)
    for name, block in blocks.items():
        if name not in others and block.declaration.kind == "module":
            source = str(block.constant("source")).partition("?")[0]
            inputs = frozenset(
                (n, outline(a.expr)) for n, a in block.declaration.body.all_arguments()
            )
            found[source, inputs].append(block)
    return found
