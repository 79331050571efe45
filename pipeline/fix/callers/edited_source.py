"""The source of every repository after some rewrites, and each environment's plan for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pipeline.fix.additions import with_added_inputs
from pipeline.fix.proposals import Rewrite
from pipeline.fix.statements import renames_in
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.parser import encoded, parse
from pipeline.hcl.syntax import Document
from pipeline.sources.tree import join
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.moved import moved_text
from pipeline.terraform.configs.overlay import RepoPath
from pipeline.terraform.evaluation.environment import Environment, Input
from pipeline.terraform.plan.prediction import Prediction
from pipeline.terraform.states.prior import PriorState

_SCRIPT_AS_FILE = "~state-mv.tf"


class EditedSource:
    """Every repository with some files replaced."""

    def __init__(self, usage: ModuleUsage, files: Mapping[RepoPath, Document]) -> None:
        self._usage, self._files = usage, files
        # A caller elsewhere may already have its moves for the fixes of another group.
        self._own = usage.loader_with({**usage.others.files, **files})
        self._others = usage.others.edited(files).loaders(self._own)

    def loader(self, owner: ModuleUsage) -> Loader:
        return self._own if owner is self._usage else self._others[owner.loader.tree.repo]

    def prediction(
        self,
        before: PriorState,
        environment: Environment,
        owner: ModuleUsage,
        rewrites: Sequence[Rewrite],
    ) -> Prediction:
        """Return the environment's plan, with the moves that no module states put in its root."""
        placements = [each.placement for each in rewrites]
        moves = (m for p in placements for m in (*p.in_units, *p.scripted, *p.rehearsed))
        own = [m for m in moves if m.environment is environment and m.changes_state]
        renames = renames_in(rewrites) if own else {}
        source = self
        if text := moved_text(move.ends(renames) for move in own):
            root = environment.root_module(owner.loader)
            script = RepoPath(root.tree.repo, join(root.folder, _SCRIPT_AS_FILE))
            source = EditedSource(self._usage, {**self._files, script: parse(encoded(text))})
        edited = [at for at in self._files if at.repo == owner.loader.tree.repo]
        given = with_added_inputs(environment, owner.group.project, self.loader(owner), edited)
        added = (each.trial_inputs.get(environment, {}) for each in rewrites)
        if more := {name: Input(value, "") for each in added for name, value in each.items()}:
            given = replace(given, variables={**given.variables, **more})
        return Prediction(before, source.loader(owner), given, owner.catalogue)
