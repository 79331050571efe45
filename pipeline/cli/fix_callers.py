"""`tfaudit fix --breaking`: the patches for other repositories, and the order of their release."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.analysis.settings import Settings, settings_for
from pipeline.config import Config
from pipeline.errors import UserError
from pipeline.fix.callers.releases import (
    Dependency,
    dependency_chains,
    release_order,
    with_release,
    wrappers,
)
from pipeline.fix.callers.search import find_callers
from pipeline.fix.other_repositories import OtherRepositories
from pipeline.fix.outcomes import Fixes
from pipeline.fix.source.patches import FileChange, patch
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.parser import encoded, parse
from pipeline.hcl.syntax import Document
from pipeline.sources.gather import known_sources
from pipeline.sources.modules.audited import AuditedModules
from pipeline.sources.snapshot import take_snapshot
from pipeline.sources.source import Source
from pipeline.terraform.configs.overlay import RepoPath


def audited_callers(
    top: Path, config: Config, audited: AuditedModules, release: str | None
) -> Rollout:
    """Return the rollout to the audited repositories that call the checkout."""
    names = audited.names()
    sources = [Source(top.name, top), *(s for s in known_sources(config) if s.name not in names)]
    own, *others = filter(None, (take_snapshot(each, config.data_dir) for each in sources))

    def settings_of(repo: str) -> Settings:
        return settings_for(config, *(names if repo in names else [repo]))

    callers = find_callers(own, set(names), others, audited, settings_of)
    warnings = [
        f"warning: {each.repo} was not searched for callers: {each.error or 'it is not cloned'}"
        for each in others
        if not each.version
    ]
    return Rollout(top.name, callers, release, warnings)


def check_release(release: str | None, is_breaking: bool) -> None:
    if release is not None and not is_breaking:
        raise UserError("--release needs --breaking")
    if release is not None and not re.fullmatch(r"\w[\w.+-]*(/[\w.+-]+)*", release, re.ASCII):
        raise UserError(f"--release takes a tag such as v2.0.0, not {release!r}")


@dataclass
class Rollout:
    """What the fixes of one repository, `own`, ask of the `others`."""

    own: str
    others: OtherRepositories = field(default_factory=OtherRepositories)
    release: str | None = None
    warnings: Sequence[str] = ()
    _chains: set[tuple[Dependency, ...]] = field(default_factory=set)
    _raised: set[Dependency] = field(default_factory=set)
    _wrappers: set[RepoPath] = field(default_factory=set)

    def add(self, usage: ModuleUsage, fixes: Fixes) -> None:
        """Take in a group's fixes. A later group's are made on top of them."""
        applied = set(fixes.applied)
        folders = {o.target.folder for o in fixes.outcomes if o.exposed and o.target in applied}
        for folder in folders:
            self._chains |= dependency_chains(usage, usage.loader.module(folder))
            self._wrappers |= wrappers(usage, usage.loader.module(folder))
        self.others = self.others.edited(fixes.files)

    def patches(self) -> dict[str, bytes]:
        """Return the patch of each other repository that has one, from its top folder."""
        files = {at: new for at, new in self.others.files.items() if at.repo in self.others.callers}
        for each in self._dependencies() if self.release else ():
            if each.is_pinned and each.callee == self.own:
                document = files.get(each.at) or parse(self._read(each.at))
                if raised := with_release(document, each, str(self.release)):
                    files[each.at] = raised
                    self._raised.add(each)
        return {repo: self._patch(repo, files) for repo in sorted({at.repo for at in files})}

    def _patch(self, repo: str, files: Mapping[RepoPath, Document]) -> bytes:
        tree = self.others.callers[repo].project.tree
        own = (at for at in sorted(files) if at.repo == repo)
        return patch(
            [FileChange(tree.resolve(a.path), self._read(a), encoded(files[a].text)) for a in own]
        )

    def _read(self, at: RepoPath) -> bytes:
        return self.others.callers[at.repo].project.tree.read(at.path)

    def _dependencies(self) -> list[Dependency]:
        return sorted({each for chain in self._chains for each in chain}, key=str)

    def steps(self, saved: Mapping[str, str]) -> Iterator[str]:
        """Yield the lines that say what to do in which order. `saved` names each patch."""
        if not self._chains:
            return
        order = release_order(self.own, self._chains)
        yield (
            "Release in this order:" if order else "Stop automatic applies, and merge all of these:"
        )
        repos: Sequence[str] = order or [
            self.own,
            *sorted({d.at.repo for d in self._dependencies()}),
        ]
        for number, repo in enumerate(repos, 1):
            yield f"  {number}. {repo}: {self._step(repo, saved.get(repo))}"

    def _step(self, repo: str, patch_name: str | None) -> str:
        own = [each for each in self._dependencies() if each.at.repo == repo]
        is_tagged = any(each.callee == repo and each.is_pinned for each in self._dependencies())
        if repo == self.own:
            release = self.release or "a new major version"
            return (
                f"merge this fix, and release it as {release}." if is_tagged else "merge this fix."
            )
        tasks = [f"apply {patch_name}"] if patch_name else []
        if stale := sorted({d.at.path for d in own if d.is_pinned and d not in self._raised}):
            tasks.append(f"name the new release in {', '.join(stale)}")
        step = " and, in the same commit, ".join(tasks) or "nothing changes here"
        step += ", then release it." if is_tagged and tasks else "."
        if patch_name and not all(each.is_pinned for each in own):
            step += " It follows a branch, so its plans fail until the module's fix is merged."
        if folders := sorted(each.path for each in self._wrappers if each.repo == repo):
            step += (
                f" If the callers of {', '.join(folders)} decide the list, that release is breaking"
                " too, and they must run tfaudit moves."
            )
        return step
