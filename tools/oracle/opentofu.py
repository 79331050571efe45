"""Configurations that use what OpenTofu does differently, judged by the real `tofu`."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from pipeline.terraform.plan.changes import Plan
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.states.inferred import InferredState
from tools.oracle.cases import Actions, Case, project_of, wrong_answers
from tools.oracle.fixes import fix
from tools.oracle.model import Files
from tools.oracle.terraform import Batch, write_files

BATCH = 20
_FIRST_WITH_DESTROY = (1, 12)
_WORDS = ("ash", "birch", "cedar", "elm", "fir", "oak")
_SINGLE = ("", "enabled = true", "enabled = false", "enabled = length(local.names) > 2")
_STYLES = (*_SINGLE, "count = 0", "count = 1", "count = 2", "count = length(local.names)")


@dataclass
class _Block:
    """A resource, or with `child` a module call. `style` is its `count` or `enabled`, if any."""

    name: str
    style: str
    child: _Module | None = None
    version: int = 0
    is_kept: bool = False

    @property
    def address(self) -> str:
        return f"{'module' if self.child else 'terraform_data'}.{self.name}"

    def source(self) -> str:
        value = "local.names[count.index]" if self.style == _STYLES[-1] else '"one"'
        value = f'"${{{value}}}-{self.version}"'
        lifecycle = [self.style] if self.style.startswith("enabled") else []
        lines = [self.style] if self.style.startswith("count") else []
        if self.child:
            header = f'module "{self.name}"'
            lines += [f'source = "./{self.child.folder}"', f"hidden = {value}"]
        else:
            header = f'resource "terraform_data" "{self.name}"'
            lines += [f"triggers_replace = {value}"]
            lifecycle += ["destroy = false"] if self.is_kept else []
        return _braced(header, *lines, _braced("lifecycle", *lifecycle) if lifecycle else "")


@dataclass
class _Module:
    """`guard` names a block that adds an element to the list while it is not null."""

    folder: str
    names: list[str]
    blocks: list[_Block]
    guard: str
    statements: list[str] = field(default_factory=list)

    def modules(self) -> list[_Module]:
        return [self, *(m for block in self.blocks if block.child for m in block.child.modules())]

    def files(self, prefix: str = "") -> Files:
        guards = [b for b in self.blocks if b.name == self.guard and b.style in _SINGLE[:3]]
        names = json.dumps(self.names)
        for guard in guards:
            names = f'concat({guard.address} != null ? ["guard"] : [], {names})'
        parts = ['variable "hidden" {}\n', _braced("locals", f"names = {names}")]
        parts += [*(block.source() for block in self.blocks), *self.statements]
        if prefix:
            parts += [_braced('output "given"', "value = var.hidden")] if self.guard else []
            parts += [_braced('resource "terraform_data" "given"', "input = var.hidden")]
        files = {f"{prefix}main.tf": "\n".join(parts)}
        for child in (block.child for block in self.blocks if block.child):
            files |= child.files(f"{prefix}{child.folder}/")
        return files


def _braced(header: str, *lines: str) -> str:
    inner = "".join(f"  {part}\n" for line in lines for part in line.splitlines())
    return f"{header} {{\n{inner}}}\n"


def _new_module(random: Random, folder: str, depth: int, may_keep: bool) -> _Module:
    def style() -> str:
        return random.choice((*_STYLES, "", "count = 1", _STYLES[-1]))

    blocks = [_Block(f"r{n}", style(), is_kept=may_keep and random.random() < 0.3) for n in (0, 1)]
    for name in ("m0", "m1")[: random.randint(depth == 0, 2 - depth)]:
        blocks.append(_Block(name, style(), _new_module(random, name, depth + 1, may_keep)))
    return _Module(folder, random.sample(_WORDS, 3), blocks, random.choice(("r0", "m0", "")))


def _edit(random: Random, module: _Module, may_keep: bool) -> None:
    if not module.blocks:
        return
    block = random.choice(module.blocks)
    match random.choice(("style",) * 5 + ("list", "list", "value", "remove", "rename", "move")):
        case "style":
            block.style = random.choice((*_STYLES, "", "count = 1"))
        case "list" if module.names:
            module.names.pop(random.randrange(len(module.names)))
        case "value":
            block.version += 1
            block.is_kept = may_keep and random.random() < 0.5
        case "remove":
            module.blocks.remove(block)
            flags = [_braced("lifecycle", f"destroy = {flag}") for flag in ("true", "false")]
            removed = _braced("removed", f"from = {block.address}", random.choice(("", *flags)))
            module.statements += [removed] if random.random() < 0.8 else []
        case "rename":
            old, block.name = block.address, f"{block.name}x"
            module.statements.append(_braced("moved", f"from = {old}", f"to = {block.address}"))
        case "move":  # Many of these are refused.
            kind = block.address.partition(".")[0]
            ends = (block.address, f"{block.address}[0]", f"{kind}.gone", f"{kind}.lost")
            for _ in range(random.randint(1, 2)):
                source, target = random.choice(ends), random.choice(ends)
                module.statements.append(_braced("moved", f"from = {source}", f"to = {target}"))


def generate(seed: int, may_keep: bool) -> Case:
    """Return a seed's case. With `may_keep`, resources may have `destroy = false`."""
    random = Random(seed)
    before = _new_module(random, ".", 0, may_keep)
    after = deepcopy(before)
    for _ in range(random.randint(2, 4)):
        _edit(random, random.choice((after, *after.modules())), may_keep)
    pin = {".opentofu-version": "latest\n"}
    return Case(seed, before.files() | pin, after.files() | pin)


def _predicted(case: Case) -> Plan:
    old, new = project_of(case.before), project_of(case.after)
    state = InferredState(old.loader, old.environments(".")[0], old.catalogue)
    return Prediction(state, new.loader, new.environments(".")[0], new.catalogue).plan()


def _plan_faults(case: Case, real: Actions | str, tally: Counter[str]) -> list[str]:
    """Return how the prediction differs from the real plan, or from the error that stopped it."""
    plan = _predicted(case)
    if isinstance(real, str):
        tally.update(refused=1)
        return [] if plan.errors else [f"tofu refuses the plan: {real}"]
    predicted: Actions = {}
    for change in plan.changes:
        # An instance that is both forgotten and created has two actions, as a replaced one has.
        predicted[change.address] = "replace" if change.address in predicted else change.action
    tally.update(changes=len(real | predicted), unknown=list(predicted.values()).count("unknown"))
    return [*wrong_answers(predicted, real), *(f"tofu accepts it: {e}" for e in plan.errors)]


def _faults(binary: str, cases: dict[int, Case], tally: Counter[str]) -> Iterator[tuple[int, str]]:
    with tempfile.TemporaryDirectory() as folder:
        batch = Batch(binary, Path(folder))
        batch.apply({seed: case.before for seed, case in cases.items()})
        invalid = dict(batch.refused)
        tally.update(invalid=len(invalid))
        plans = batch.plan({seed: case.after for seed, case in cases.items()})
        refused, batch.refused = batch.refused, dict(invalid)
        fixed = {seed: fix(case.before)[0] for seed, case in cases.items()}
        after_fix = batch.plan(fixed)
    for seed in sorted(cases.keys() - invalid.keys()):
        real = plans[seed] if seed in plans else refused[seed]
        faults = _plan_faults(cases[seed], real, tally)
        tally.update(fixed=fixed[seed] != cases[seed].before)
        faults += [f"the fix would {a} {at}" for at, a in after_fix.get(seed, {}).items()]
        faults += [f"the fix is refused: {batch.refused[seed]}"] if seed in batch.refused else []
        yield from ((seed, fault) for fault in faults)


def check_opentofu(binary: str, seeds: range, keep: Path | None = None) -> bool:
    """Return whether `tofu` bears out every prediction, refusal and fix. Prints what it finds."""
    shown = subprocess.run([binary, "version", "-json"], capture_output=True, check=True).stdout
    version = json.loads(shown)["terraform_version"]
    may_keep = tuple(map(int, version.split(".")[:2])) >= _FIRST_WITH_DESTROY
    tally: Counter[str] = Counter()
    for start in range(0, len(seeds), BATCH):
        cases = {seed: generate(seed, may_keep) for seed in seeds[start : start + BATCH]}
        for seed, fault in _faults(binary, cases, tally):
            print(f"OpenTofu seed {seed}: {fault}", flush=True)
            tally.update(faults=1)
            if keep:
                write_files(cases[seed].before, keep / f"opentofu-{seed}" / "before")
                write_files(cases[seed].after, keep / f"opentofu-{seed}" / "after")
    lacking = "" if may_keep else ", which lacks destroy = false"
    print(
        f"{len(seeds)} cases for OpenTofu {version}{lacking}: {tally['changes']} changes,"
        f" {tally['unknown']} unknown, {tally['refused']} refused plans, {tally['fixed']} fixed,"
        f" {tally['invalid']} left out as invalid; {tally['faults']} faults"
    )
    return not tally["faults"]
