"""Converts the positional blocks of a project to `for_each` on their natural keys."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf

from pipeline.analysis.identity.positional import positional
from pipeline.fix.moves import disputed_hosts
from pipeline.fix.outcomes import (
    INDEX_DRIFT,
    POSITIONAL_KEY,
    FixRequest,
    FixStatus,
    Flag,
    Outcome,
    Target,
    target_of,
)
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.safety import Writable, is_tested
from pipeline.fix.source.expressions import addresses_in, block_at
from pipeline.fix.source.splicing import Splice, edited
from pipeline.fix.statements import import_targets, moved_blocks, renames_in, scripts, with_state
from pipeline.fix.strategies.for_each.chains import Chain, chain_of, check_loop, linked
from pipeline.fix.strategies.for_each.loops import Loop, Loops, follows
from pipeline.fix.strategies.for_each.rewriting import Rewriter
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.verification import Verifier
from pipeline.hcl.syntax import Document, HclError
from pipeline.terraform.configs.model import Declaration, Module, SourceFile

# A check reads the whole module, and it takes several to single out each chain that fails. In a
# hurry, checks times chains stay within the budget, which is enough for any 31 chains.
CHECK_BUDGET = 2000
MIN_CHECKS = 12
_WHY = {
    Flag.ASSUME_DEFAULTS: "the keys rest on a variable's default or on the default workspace,"
    " which TF_VAR_ or a remote workspace may override",
    Flag.STATE_MV: "environments give one position different keys, so no moved block serves them"
    " all and each state must be moved by a script",
}


@dataclass
class Fixes:
    """`files` holds the new content by path. `applied` are the findings that it fixes.

    `keyless` has the loops of those that were declined because their elements are not known.
    `refused` has all that were declined, whether the request selects them or not.
    """

    files: dict[str, Document] = field(default_factory=dict)
    outcomes: list[Outcome] = field(default_factory=list)
    applied: list[Target] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    keyless: dict[Target, Loop] = field(default_factory=dict)
    refused: list[Target] = field(default_factory=list)

    def located(self, usage: ModuleUsage) -> Fixes:
        """For the fixes of an edited project: each finding at the line that it has in `usage`."""

        def there(target: Target) -> Target:
            block = block_at(usage.loader.module(target.folder), target.address)
            return target._replace(line=block.line) if block else target

        return replace(
            self,
            outcomes=[each._replace(target=there(each.target)) for each in self.outcomes],
            applied=list(map(there, self.applied)),
            keyless={there(target): loop for target, loop in self.keyless.items()},
            refused=list(map(there, self.refused)),
        )


class Converter:
    def __init__(self, usage: ModuleUsage, request: FixRequest) -> None:
        self._usage, self._request = usage, request
        self._writable = Writable(usage.loader.tree, request)
        self._verifier = Verifier(usage)
        self._declined: dict[Declaration, Declined] = {}
        self._targets: dict[Declaration, Target] = {}
        self._keyless: dict[Target, Loop] = {}
        self._files: dict[tuple[Chain, ...], dict[str, Document]] = {(): {}}
        self._checks_left = inf

    @cached_property
    def _unchecked(self) -> list[Chain]:
        return list(self._chains())

    def prospects(self) -> Fixes:
        """Without the cost of a check: what is `applied` if all pass, and what is `keyless`."""
        chains = (chain for chain in self._unchecked if chain.flags <= self._request.flags)
        applied = [target for chain in chains for target in self._targets_in(chain)]
        return Fixes(applied=applied, keyless=self._keyless)

    @cached_property
    def fixes(self) -> Fixes:
        chains = self._unchecked
        if self._request.is_hurried and chains:
            self._checks_left = max(MIN_CHECKS, CHECK_BUDGET // len(chains))
        sound = self._sound(chains)
        self._checks_left = inf
        flags = self._request.flags
        chosen = self._sound([chain for chain in sound if chain.flags <= flags])
        scripted = [chain for chain in sound if chain.flags <= {*flags, Flag.STATE_MV}]
        outcomes = [
            Outcome(self._targets[block], FixStatus.DECLINED, str(why))
            for block, why in self._declined.items()
            if block in self._targets and self._request.wants(self._targets[block])
        ]
        outcomes += [
            outcome
            for chain in sound
            if chain.loops[0].declaration not in self._declined
            for outcome in _offered(chain, self._targets_in(chain))
        ]
        applied = [target for chain in chosen for target in self._targets_in(chain)]
        refused = [self._targets[block] for block in self._declined if block in self._targets]
        files = self._files[tuple(chosen)]
        return Fixes(files, outcomes, applied, scripts(scripted), self._keyless, refused)

    def _targets_in(self, chain: Chain) -> list[Target]:
        blocks = (loop.declaration for loop in chain.loops)
        return [self._targets[block] for block in blocks if block in self._targets]

    def _chains(self) -> Iterator[Chain]:
        for module, blocks in positional_blocks(self._usage).items():
            self._targets |= targets_among(module, blocks)
            reader = Loops(module)
            blocks += _triggered_by(module, blocks)
            for group in linked(list(self._loops(reader, blocks))):
                if self._is_wanted(group):
                    yield from self._chains_of(module, group)

    def _is_wanted(self, loops: Iterable[Loop]) -> bool:
        targets = (self._targets.get(loop.declaration) for loop in loops)
        return any(target and self._request.wants(target) for target in targets)

    def _loops(self, reader: Loops, blocks: Iterable[Declaration]) -> Iterator[Loop]:
        for block in blocks:
            with self._declining([block]):
                yield reader.of(block)

    def _chains_of(self, module: Module, group: list[Loop]) -> Iterator[Chain]:
        for loop in group:
            with self._declining([loop.declaration]):
                for other in loop.followed:
                    if other.declaration in self._declined:
                        raise follows(other.declaration)
                check_loop(self._usage, module, loop)
        for loops in linked([loop for loop in group if loop.declaration not in self._declined]):
            if self._is_wanted(loops):
                with self._declining([loop.declaration for loop in loops]):
                    yield chain_of(self._usage, module, loops)
                why = self._declined.get(loops[0].declaration)
                if why and why.code in (FixReason.UNKNOWN_KEY, FixReason.SENSITIVE_KEY):
                    targets = ((self._targets.get(loop.declaration), loop) for loop in loops)
                    self._keyless |= {target: loop for target, loop in targets if target}

    @contextmanager
    def _declining(self, blocks: Sequence[Declaration]) -> Iterator[None]:
        try:
            yield
        except Declined as declined:
            self._declined |= dict.fromkeys(blocks, declined)
        except (HclError, RecursionError):
            why = Declined(
                FixReason.TOO_COMPLEX,
                "Its expressions are too intricate to rewrite",
                "Convert it by hand",
            )
            self._declined |= dict.fromkeys(blocks, why)

    def _sound(self, chains: list[Chain], passed: Sequence[Chain] = ()) -> list[Chain]:
        """Those that pass together. Most do at the first try, which costs one check for all."""
        together = (*passed, *chains)
        blamed = [loop.declaration for loop in chains[0].loops] if len(chains) == 1 else []
        if together not in self._files:
            if self._checks_left <= 0:
                why = Declined(
                    FixReason.NOT_CHECKED,
                    "So many blocks around it failed their check that the audit did not get to it",
                    "Run tfaudit fix, which checks them all",
                )
                self._declined |= {x.declaration: why for chain in chains for x in chain.loops}
                return list(passed)
            self._checks_left -= 1
            with self._declining(blamed):
                files = edited_files(self._splices(together), self._writable)
                self._verifier.check(together, files)
                self._files[together] = files
        if together in self._files:
            return list(together)
        if blamed:
            return list(passed)
        half = len(chains) // 2
        return self._sound(chains[half:], self._sound(chains[:half], passed))

    def _splices(self, chains: Sequence[Chain]) -> Iterator[tuple[SourceFile, Splice]]:
        for module in dict.fromkeys(chain.module for chain in chains):
            rewriter = Rewriter(module, [chain for chain in chains if chain.module is module])
            yield from ((file, each) for file in module.files for each in rewriter.splices(file))
        renames = renames_in(chains)
        moves = with_state(move for chain in chains for move in chain.moves)
        if disputed_hosts(moves, renames):
            raise Declined(
                FixReason.CONFLICTING_MOVES,
                "Its moves contradict those of a module call around it",
                "Fix and apply that call first",
            )
        yield from moved_blocks(moves, renames)
        for folder in sorted({environment.module for environment, _ in renames}):
            yield from import_targets(self._usage.loader.module(folder), renames)


def positional_blocks(usage: ModuleUsage) -> dict[Module, list[Declaration]]:
    found: dict[Module, list[Declaration]] = defaultdict(list)
    own = set(usage.modules)
    for each in positional(usage.traced, usage.conventions):
        if each.module in own and each.declaration.kind in ("resource", "module", "data"):
            found[each.module].append(each.declaration)
    return found


def targets_among(module: Module, blocks: Iterable[Declaration]) -> dict[Declaration, Target]:
    return {
        block: target_of(INDEX_DRIFT if block.count else POSITIONAL_KEY, module, block)
        for block in blocks
        if block.kind != "data"
    }


def _triggered_by(module: Module, blocks: Sequence[Declaration]) -> list[Declaration]:
    """`replace_triggered_by` takes no key but the block's own, so these must change as well."""
    addresses = {block.address for block in blocks}
    return [
        block
        for block in module.resources.values()
        if block.address not in addresses and (block.count or block.for_each)
        if (trigger := block.lifecycle("replace_triggered_by"))
        if addresses.intersection(found := addresses_in(trigger.expr))
        if {"count.index", "each.key"}.intersection(found)
    ]


def edited_files(
    splices: Iterable[tuple[SourceFile, Splice]], writable: Writable
) -> dict[str, Document]:
    by_file: dict[SourceFile, list[Splice]] = defaultdict(list)
    for file, splice in splices:
        if file.document.text[splice.start : splice.end] != splice.text:
            by_file[file].append(splice)
    files = {}
    for file, own in by_file.items():
        writable.check(file)
        try:
            files[file.path] = edited(file.document, own)
        except HclError:
            raise Declined(
                FixReason.INVALID_REWRITE,
                f"The rewrite of {file.path} is not valid HCL",
                "Convert it by hand",
            ) from None
        if _comments(file.document) - _comments(files[file.path]):
            raise Declined(
                FixReason.COMMENT_IN_EXPRESSION,
                f"A comment in {file.path} is inside an expression that would be replaced",
                "Move the comment above the argument, and run the fix again",
            )
    return files


def _comments(document: Document) -> Counter[str]:
    return Counter(document.text[start:end] for start, end in document.comments)


def _offered(chain: Chain, targets: Iterable[Target]) -> list[Outcome]:
    status, note = FixStatus.NEEDS_FLAG if chain.flags else FixStatus.AVAILABLE, _note(chain)
    return [Outcome(target, status, note, frozenset(chain.exposed)) for target in targets]


def _note(chain: Chain) -> str:
    needs = "".join(f" Needs {flag}: {_WHY[flag]}." for flag in sorted(chain.flags))
    hosts = sorted({move.anchor.file.path for move in with_state(chain.moves)})
    more = f" and {len(hosts) - 1} more" if len(hosts) > 1 else ""
    key = chain.key.spell("element")
    where = f", with moved blocks in {hosts[0]}{more}" if hosts else ""
    if any(is_tested(chain.module.tree, loop.declaration.address) for loop in chain.loops):
        needs += " A test file names it, and is not rewritten."
    itself = "the map's keys" if chain.loops[0].mapping else "the element"
    return f"Keyed by {itself if key == 'element' else key}{where}.{needs}"
