"""Opens both sides of an edit and plans it, for `diff` and `moves`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pipeline.errors import UserError

if TYPE_CHECKING:
    from pipeline.analysis.project import Project
    from pipeline.analysis.root_plans import TreeDiff
    from pipeline.analysis.selection import Selection
    from pipeline.cli.options import Selected
    from pipeline.config import Config
    from pipeline.sources.tree import Tree
    from pipeline.terraform.states.secrets import Secrets


class Comparison(NamedTuple):
    """The plans of an edit, with its two sides. Values in `diff` may be among the `secrets`."""

    diff: TreeDiff
    old: Project
    new: Project
    selection: Selection | None

    def secrets(self) -> Secrets:
        from pipeline.terraform.states.secrets import Secrets

        return self.selection.secrets(self.new) if self.selection else Secrets()


def compare(
    before: str, after: str, repo: Path | None, config: Config, selected: Selected
) -> Comparison:
    """Return the plans between two folders, or two revisions of `repo`."""
    from pipeline.analysis.affected_roots import diff_projects
    from pipeline.analysis.module_groups import is_recorded
    from pipeline.analysis.project import open_project
    from pipeline.analysis.settings import settings_for
    from pipeline.sources.modules.audited import AuditedModules
    from pipeline.sources.tree import Unreadable
    from pipeline.terraform.providers.catalogue import SchemaError

    selection = selected.read([repo] if repo else [Path(before), Path(after)])
    audited = AuditedModules(config, repo or Path(after))
    names = audited.names()
    # The last is the one that waivers and fingerprints go by.
    settings, name = settings_for(config, *names), names[-1]
    try:
        old, new = _open(before, repo, name), _open(after, repo, name)
        if not any(is_recorded(path.rpartition("/")[2]) for path in (*old.paths(), *new.paths())):
            raise UserError(f"there are no Terraform files in {before} or {after}")
        # A side where `init` was never run uses the other's downloads, where they fit its calls.
        sides = [repo or Path(before), repo or Path(after)]
        sides = [side for side in sides if audited.installed(side).roots] or sides
        was, now = sides[0], sides[-1]
        projects = (
            open_project(old, settings, audited.remote_for(was)),
            open_project(new, settings, audited.remote_for(now)),
        )
        reinstalled = audited.installed(now).reinstalled_since(audited.installed(was))
        return Comparison(diff_projects(*projects, reinstalled, selection), *projects, selection)
    except (Unreadable, SchemaError) as error:
        raise UserError(str(error)) from None


def _open(side: str, repo: Path | None, name: str) -> Tree:
    if repo is not None:
        from pipeline.sources.commit import CommitTree

        return CommitTree(repo, side, name)
    from pipeline.sources.folder import FolderTree

    if not Path(side).is_dir():
        raise UserError(f"{side} is not a folder; to compare revisions, add --repo PATH")
    return FolderTree(side, name)
