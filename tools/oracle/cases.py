"""A case from its seed, tfaudit's answer to it, and how that compares with Terraform's."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from random import Random

from pipeline.analysis.project import Project, open_project
from pipeline.analysis.settings import Settings
from pipeline.sources.tree import MemoryTree
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.states.inferred import InferredState
from tools.oracle.edits import edit
from tools.oracle.generator import new_module
from tools.oracle.model import Files, render

Actions = dict[str, str]
"""The action for each address that changes."""


@dataclass(frozen=True)
class Case:
    """Both sides need the variable `hidden`, which Terraform is given and tfaudit is not."""

    seed: int
    before: Files
    after: Files

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.before, self.after)).encode()).hexdigest()[:8]


def generate(seed: int) -> Case:
    random = Random(seed)
    module = new_module(random)
    if random.random() < 0.2:
        edit(random, module)  # Leaves `moved` blocks that have long been applied.
    before = render(module)
    for _ in range(random.choice((1, 1, 2, 3))):
        edit(random, module)
    while render(module) == before:
        edit(random, module)
    return Case(seed, before, render(module))


def project_of(files: Files) -> Project:
    tree = MemoryTree({path: text.encode() for path, text in files.items()})
    return open_project(tree, Settings(), None)


def predict(before: Files, after: Files) -> Actions:
    old, new = project_of(before), project_of(after)
    state = InferredState(old.loader, old.environments(".")[0], old.catalogue)
    plan = Prediction(state, new.loader, new.environments(".")[0], new.catalogue).plan()
    return {change.address: change.action.value for change in plan.changes}


def wrong_answers(predicted: Actions, real: Actions) -> list[str]:
    """`unknown` is never wrong. At `x[*]` it covers every instance of `x`."""
    unknown = [address for address, action in predicted.items() if action == "unknown"]
    covered = "|".join(re.escape(a).replace(r"\[\*\]", r"(\[[^\]]*\])?") for a in unknown)
    return [
        f"{address} is {real.get(address)}, not {predicted.get(address)}"
        for address in sorted(real | predicted)
        if real.get(address) != predicted.get(address) and not re.fullmatch(covered, address)
    ]
