"""The files that a backend's settings name in a copy of the bucket, by workspace.

Backend   default                  Workspace W
s3        KEY                      WORKSPACE_KEY_PREFIX/W/KEY
gcs       PREFIX/default.tfstate   PREFIX/W.tfstate
azurerm   KEY                      KEYenv:W
local     PATH                     WORKSPACE_DIR/W/terraform.tfstate
"""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from pipeline.sources.state_folder import StateFolder
from pipeline.terraform.evaluation.environment import DEFAULT
from pipeline.terraform.functions.filesystem import in_repository
from pipeline.terraform.roots.backends import LOCAL, Backend
from pipeline.terraform.roots.state_places import BUCKET_SETTINGS, LOCAL_FILE

WORKSPACE = "\0"
"""Stands for the name of a workspace in a path."""


class Fit(IntEnum):
    """How much of a backend's settings the place of a file bears out."""

    NO_BACKEND = 1
    SOME_BUCKET = 2
    KEY = 3
    BUCKET = 4
    ACCOUNT_AND_BUCKET = 5
    STATED = 6


class Located(NamedTuple):
    """The files of each workspace: more than one if the bucket is in doubt.

    `expected` is where they would be, and `reason` says why there is no such place. One that
    `is_exact` names a single file, whatever the workspace.
    """

    files: dict[str, list[str]]
    fit: Fit = Fit.NO_BACKEND
    expected: Sequence[str] = ()
    reason: str | None = None
    is_exact: bool = False

    def place_of(self, workspace: str) -> str:
        template = self.expected[0 if workspace == DEFAULT else -1]
        return template.replace(WORKSPACE, workspace)


class _Partial(Exception):
    """A setting that the place depends on is not given, or not known."""


def locate_states(
    states: StateFolder, backend: Backend, repo: str, root: str, *, is_private: bool = False
) -> Located:
    """Return the files that a backend names from a root module.

    Settings that are `is_private` may come from a state, and so are kept out of the questions
    that the folder is asked, which are stored.
    """
    everything = states.containing("") if is_private else None

    def containing(text: str) -> list[str]:
        return states.containing(text) if everything is None else everything

    try:
        templates = _templates(backend)
    except _Partial as partial:
        return Located({}, reason=str(partial))
    found: dict[Fit, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for template in templates:
        if backend.type == LOCAL:
            fits = _local_files(containing, template, repo, root, is_written=bool(backend.path))
        else:
            fits = _bucket_files(containing, template, backend, None if is_private else states)
        for fit, workspace, path in fits:
            found[fit][workspace].add(path)
    best = max(found, default=Fit.NO_BACKEND)
    if backend.type == LOCAL:
        templates = [in_repository(root, each) or each for each in templates]
    return Located({name: sorted(paths) for name, paths in found[best].items()}, best, templates)


def _templates(backend: Backend) -> list[str]:
    """Return the default workspace's path, and that of the others with a mark for the name."""

    def setting(name: str, default: str | None = None) -> str:
        value = backend.settings.get(name, default)
        if not isinstance(value, str):
            how = "is not given in the source" if value is None else "is not known"
            raise _Partial(f"the {name} of the {backend.type} backend {how}")
        return value.replace(WORKSPACE, "")

    match backend.type:
        case "s3":
            key = setting("key")
            paths = [key, f"{setting('workspace_key_prefix', 'env:')}/{WORKSPACE}/{key}"]
        case "gcs":
            prefix = setting("prefix", "" if "bucket" in backend.settings else None)
            paths = [f"{prefix}/{WORKSPACE}.tfstate"]
        case "azurerm":
            paths = [setting("key"), f"{setting('key')}env:{WORKSPACE}"]
        case "local":
            others = setting("workspace_dir", f"{LOCAL_FILE}.d")
            return [setting("path", LOCAL_FILE), f"{others}/{WORKSPACE}/{LOCAL_FILE}"]
        case str(other):
            raise _Partial(f"the {other} backend keeps no files in a bucket")
        case _:
            raise _Partial("the backend is not known")
    return [posixpath.normpath(path).lstrip("/") for path in paths]


def _endings(containing: Callable[[str], list[str]], template: str) -> Iterator[tuple[str, ...]]:
    """Yield each path that ends as the template does, after its folder and workspace."""
    before, mark, after = template.partition(WORKSPACE)
    depth = template.count("/") + 1
    for path in containing(max(before, after, key=len)):
        steps = path.split("/")
        home, tail = "/".join(steps[:-depth]), "/".join(steps[-depth:])
        if not mark and tail == template:
            yield home, DEFAULT, path
        elif mark and len(steps) >= depth and tail.startswith(before) and tail.endswith(after):
            workspace = tail[len(before) : len(tail) - len(after)]
            if workspace:
                yield home, workspace, path


def _bucket_files(
    containing: Callable[[str], list[str]],
    template: str,
    backend: Backend,
    states: StateFolder | None,
) -> Iterator[tuple[Fit, str, str]]:
    values = [backend.settings.get(name) for name in BUCKET_SETTINGS[str(backend.type)]]
    names = [value if isinstance(value, str) else None for value in values]
    is_the_bucket = bool(states and names[-1] and states.is_named(names[-1]))
    for home, workspace, path in _endings(containing, template):
        if fit := _fit_of(home.split("/") if home else [], names, is_the_bucket=is_the_bucket):
            yield fit, workspace, path


def _fit_of(home: list[str], names: list[str | None], *, is_the_bucket: bool) -> Fit | None:
    """Return how well the folders above a key fit the bucket's names, of which some may lack."""
    if not home:
        return Fit.BUCKET if is_the_bucket else Fit.KEY
    if "env:" in home or len(home) > len(names) + 1:
        return None
    if home[-len(names) :] == names:
        return Fit.ACCOUNT_AND_BUCKET if len(names) > 1 else Fit.BUCKET
    if len(home) == 1 and home[0] in names:
        return Fit.BUCKET
    is_possible = all(
        name in (None, step) for step, name in zip(home[::-1], names[::-1], strict=False)
    )
    return Fit.SOME_BUCKET if is_possible and len(home) <= len(names) else None


def _local_files(
    containing: Callable[[str], list[str]], template: str, repo: str, root: str, *, is_written: bool
) -> Iterator[tuple[Fit, str, str]]:
    """Yield the files at the path from the repository's top, in its own folder or not.

    A path that leads out of the repository fits a file by as much of its end as any does.
    """
    if inside := in_repository(root, template):
        for home, workspace, path in _endings(containing, inside):
            if home in (repo, posixpath.basename(repo)):
                yield Fit.BUCKET, workspace, path
            elif not home:
                yield Fit.KEY if is_written else Fit.NO_BACKEND, workspace, path
        return
    steps = [step for step in posixpath.normpath(template).split("/") if step not in ("", "..")]
    for start in range(len(steps) - (WORKSPACE in template)):
        ending = _endings(containing, "/".join(steps[start:]))
        if found := [(Fit.KEY, workspace, path) for home, workspace, path in ending if not home]:
            yield from found
            return
