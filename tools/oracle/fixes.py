"""`tfaudit fix` on generated configurations, judged by real plans."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from pipeline.analysis.tracing import trace_group
from pipeline.fix.driver import propose
from pipeline.fix.outcomes import Fixes, FixRequest, Flag
from pipeline.fix.usage import ModuleUsage
from tools.oracle.cases import Actions, project_of
from tools.oracle.generator import new_module
from tools.oracle.keyless import new_keyless
from tools.oracle.model import Block, Files, Module, render
from tools.oracle.terraform import Batch, write_files

BATCH = 12
_READS_MANY = re.compile(r"<list>|<all:|<first:|var\.label")
_PAIRED = re.compile(r"<paired:(\w+):")


class FixCase(NamedTuple):
    """One configuration before and after its fix.

    `edited` is `fixed` without a middle element, or with another in its place. `collateral` gives
    the changes in its plan that the edit should not cause.
    """

    before: Files
    fixed: Files
    edited: Files
    collateral: Callable[[Actions], Iterable[str]] = lambda _: ()


@dataclass(frozen=True)
class Removal:
    module: Module
    removed: str
    converted: frozenset[str]


def fix(files: Files) -> tuple[Files, Fixes]:
    project = project_of(files)
    usage = ModuleUsage(trace_group(project, project.loader.folders()))
    fixes = propose(usage, FixRequest(frozenset([Flag.ASSUME_DEFAULTS])))
    return files | {at.path: document.text for at, document in fixes.files.items()}, fixes


def counted_fix(files: Files, tally: Counter[str]) -> tuple[Files, Fixes]:
    fixed, fixes = fix(files)
    tally.update(blocks=len(fixes.outcomes), converted=len(fixes.applied))
    return fixed, fixes


def fix_case(seed: int, tally: Counter[str]) -> FixCase:
    module = new_module(Random(seed))
    before = render(module)
    fixed, fixes = counted_fix(before, tally)
    converted = frozenset(target.address for target in fixes.applied)
    used = [block.collection for block in module.blocks if block.address in converted]
    listed = next((each for each in (*used, *module.collections) if len(each.items) > 2), None)
    if listed is None:
        return FixCase(before, fixed, fixed)
    shorter = replace(listed, items=[listed.items[0], *listed.items[2:]])
    shortened = fixed | {"main.tf": fixed["main.tf"].replace(listed.source(), shorter.source())}
    removal = Removal(module, listed.items[1], converted)
    return FixCase(before, fixed, shortened, partial(collateral_of, removal))


def keyless_case(seed: int, tally: Counter[str]) -> FixCase:
    before, edit, expects = new_keyless(Random(seed))
    fixed, _ = counted_fix(before, tally)

    def collateral(plan: Actions) -> Iterator[str]:
        for address, action in plan.items():
            if not expects(address, action):
                yield f"the edit would {action} {address}"

    return FixCase(before, fixed, fixed | {"main.tf": edit(fixed["main.tf"])}, collateral)


def collateral_of(case: Removal, plan: Actions) -> Iterator[str]:
    """Yield changes to converted blocks that neither are the removed element's nor aggregate."""
    for prefix, module, block in _converted(case, case.module, ""):
        pattern = re.compile(re.escape(prefix + block.address) + r'\["([^"]*)"\]')
        for address, action in plan.items():
            if not (found := pattern.match(address)):
                continue
            key, removed = found[1].lower(), case.removed
            is_gone = action == "delete" and (removed in key or key == removed[0])
            enters_slice = action == "create" and "slice(" in _leader(module, block).view
            is_inside = action in ("update", "replace") or block.child is not None
            if not (is_gone or enters_slice or (is_inside and _aggregates(case, module, block))):
                yield f"removing {removed} would {action} {address}"


def _converted(case: Removal, module: Module, prefix: str) -> Iterator[tuple[str, Module, Block]]:
    """Yield the converted blocks, each with its address prefix and module.

    Not inside repeated calls, whose instances hold other lists than the one that is edited.
    """
    for block in module.blocks:
        if block.address in case.converted:
            yield prefix, module, block
        elif block.child and module.style_of(block) == "single":
            yield from _converted(case, block.child, f"{prefix}{block.address}.")


def _leader(module: Module, block: Block) -> Block:
    followed = module.find(block.follows) if module.style_of(block).startswith("follow") else None
    return _leader(module, followed) if followed else block


def _aggregates(case: Removal, module: Module, block: Block) -> bool:
    """Return whether it reads a whole list, or an instance that may change for such a reason."""
    text = " ".join(block.arguments.values())
    watched = [block.triggered_by[0]] if block.triggered_by else []
    others = filter(None, map(module.find, [*_PAIRED.findall(text), *watched]))
    return bool(_READS_MANY.search(text)) or any(
        other.address not in case.converted or _aggregates(case, module, other) for other in others
    )


def _real_faults(binary: str, cases: dict[int, FixCase], tally: Counter[str]) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        batch = Batch(binary, Path(folder))
        batch.apply({seed: case.before for seed, case in cases.items()})
        # Terraform can store a type that it then replaces in every plan, fixed or not.
        usual = batch.plan({seed: case.before for seed, case in cases.items()})
        invalid = {*batch.refused, *(seed for seed, plan in usual.items() if plan)}
        tally.update(invalid=len(invalid))
        plans = batch.plan({seed: case.fixed for seed, case in cases.items()})
        later = batch.plan({seed: case.edited for seed, case in cases.items()})
        # With nothing applied, a key that is known only after an apply fails the plan.
        (Path(folder) / "terraform.tfstate").unlink(missing_ok=True)
        batch.plan({seed: case.fixed for seed, case in cases.items()})
    for seed in cases.keys() - invalid:
        case = cases[seed]
        tally.update(planned=1, edited=case.edited != case.fixed)
        faults = [f"the plan would {what} {where}" for where, what in plans.get(seed, {}).items()]
        faults += [f"refused: {batch.refused[seed]}"] if seed in batch.refused else []
        faults += case.collateral(later.get(seed, {}))
        faults += ["a second run changes it again"] if fix(case.fixed)[1].files else []
        yield from (f"seed {seed}: {fault}" for fault in faults)


def _format_faults(binary: str, cases: dict[int, FixCase]) -> Iterator[str]:
    """Yield a fault for each case that passed `terraform fmt` and no longer does."""
    with tempfile.TemporaryDirectory() as name:
        command = [binary, f"-chdir={name}", "fmt", "-recursive"]
        folders = {seed: Path(name, str(seed)) for seed in cases}
        for seed, case in cases.items():
            write_files(case.before, folders[seed])
        subprocess.run(command, capture_output=True, check=True)
        for seed, case in cases.items():
            formatted = {path: (folders[seed] / path).read_text() for path in case.before}
            write_files(fix(formatted)[0], folders[seed])
        done = subprocess.run([*command, "-check"], capture_output=True, text=True, check=False)
    yield from (f"seed {path} no longer passes fmt" for path in done.stdout.split())


def check_fixes(binary: str, seeds: range) -> bool:
    is_sound = check_kind(binary, "cases", fix_case, seeds)
    fewer = seeds[: -(-len(seeds) // 2)]
    return check_kind(binary, "cases without keys", keyless_case, fewer) and is_sound


def check_kind(
    binary: str, kind: str, make: Callable[[int, Counter[str]], FixCase], seeds: range
) -> bool:
    tally: Counter[str] = Counter()
    cases = [(seed, case) for seed in seeds if (case := make(seed, tally)).fixed != case.before]
    for start in range(0, len(cases), BATCH):
        batch = dict(cases[start : start + BATCH])
        for fault in (*_real_faults(binary, batch, tally), *_format_faults(binary, batch)):
            print(fault, flush=True)
            tally.update(faults=1)
    print(
        f"{len(seeds)} {kind}, {tally['converted']} of {tally['blocks']} positional blocks fixed;"
        f" {tally['planned']} real plans after a fix and {tally['edited']} after an edit to the"
        f" list: {tally['faults']} faults; {tally['invalid']} left out, whose own plan is not empty"
    )
    return not tally["faults"]
