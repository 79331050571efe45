"""What a repository's CI jobs and scripts decide: inputs, workspaces, and which Terraform."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from pipeline.conventions import DEFAULT_CONVENTIONS
from pipeline.sources.modules.versions import select_version
from pipeline.sources.tree import Tree, overview, text_or_empty
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.model import Module
from pipeline.terraform.configs.tools import pinned_terraform
from pipeline.terraform.roots.layout import ancestors, layout_of

_SCRIPT = re.compile(r"\.(sh|bash|ps1|mk)$|(^|/)(Makefile|Jenkinsfile|[Jj]ustfile)$")
_JOB = re.compile(
    r"(^\.github/|\.circleci/|\.buildkite/|gitlab-ci|\.travis|pipeline|buildspec|cloudbuild|Taskfile|atlantis)"
    r".*\.ya?ml$"
)
_IMAGE = re.compile(r"(^|[/.])(Dockerfile|Containerfile)(\.[\w-]+)?$")
_RELEASE = re.compile(
    r"""\b(?:(?:terraform|tf)[-_]?version *[:=] *["']?|tfenv use +"""
    r"|hashicorp/terraform:|releases\.hashicorp\.com/terraform/)"
    r"(\d\d?\.\d\d?(?:\.\d+)?)\b",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_VARIABLE = re.compile(
    r"""\bTF_VAR_([\w-]+)["']?[ \t]*[=:]"""
    r"""|(?<![\w-])--?var[= ]+\\?["']?([\w-]+)="""
    r"""|\b(?:echo|printf) +["']([\w-]+) *=.*> *\S*\.tfvars"""
)
_EXPORTED = re.compile(
    r"""^[ \t]*(?:export +|- +|echo +["']?)?([A-Z]\w*)(?:=|: +)\S""", re.MULTILINE
)
_PLAN = re.compile(r"\b(?:terraform|tofu) +(?:-chdir=\S+ +)?(?:plan|apply)\b")
_WORKSPACE = re.compile(
    r"\bworkspace[-_ ]+(?:select|new)\b|(?<![\w./-])(?:(?:tf|terraform)[-_]?)?workspace(?:_?name)?"
    r"""["']? *[:=]""",
    re.IGNORECASE,
)


class _Settings(NamedTuple):
    variables: set[str]
    exported: set[str]
    has_var_file: bool
    plans_with_file: bool
    selects_workspace: bool


@overview
def script_that_sets(tree: Tree, root: str, variable: str) -> str | None:
    """Return a file that sets the variable by `TF_VAR_`, `-var` or writing a `.tfvars` file."""
    return _nearest(tree, root, [p for p, s in _settings(tree).items() if variable in s.variables])


@overview
def script_that_exports(tree: Tree, root: str, name: str) -> str | None:
    """Return a file that sets the environment variable, which Terragrunt's `get_env` would read."""
    return _nearest(tree, root, [p for p, s in _settings(tree).items() if name in s.exported])


@overview
def script_with_var_file(tree: Tree, root: str) -> str | None:
    """Return a file that passes `-var-file`."""
    return _nearest(tree, root, [p for p, s in _settings(tree).items() if s.has_var_file])


@overview
def jobs_use_default_workspace(tree: Tree, root: str) -> bool:
    """Return whether a CI job plans with `-var-file`, and none may select a workspace.

    A script that does counts only if a job names it: others are for people's own workspaces.
    """
    settings = _settings(tree)
    jobs = [path for path in settings if _JOB.search(path)]
    if not _nearest(tree, root, [path for path in jobs if settings[path].plans_with_file]):
        return False
    text = "\n".join(text_or_empty(tree, path) for path in jobs)
    selecting = [path for path, each in settings.items() if each.selects_workspace]
    run = [path for path in selecting if path in jobs or posixpath.basename(path) in text]
    return _nearest(tree, root, run) is None


def _nearest(tree: Tree, root: str, paths: list[str]) -> str | None:
    """Return the first that may run the root module. One in another's folder runs that one."""
    others = set(layout_of(tree).configured).difference([root], ancestors(root))
    near = (path for path in paths if others.isdisjoint(ancestors(path)))
    return min(near, key=lambda path: (not path.startswith(f"{root}/"), path), default=None)


@overview
def _settings(tree: Tree) -> dict[str, _Settings]:
    found = {}
    for path in filter(_may_deploy, tree.paths()):
        text = _COMMENT.sub("", text_or_empty(tree, path))
        variables = {"".join(each) for each in _VARIABLE.findall(text)}
        has_var_file = "-var-file" in text
        found[path] = _Settings(
            variables,
            set(_EXPORTED.findall(text)),
            has_var_file,
            has_var_file and _plans_with_file(text),
            _WORKSPACE.search(text) is not None,
        )
    return found


@overview
def terraform_in_jobs(tree: Tree) -> list[tuple[str, str]]:
    """Return each file of CI jobs with each release of Terraform that it sets up."""
    return _releases(tree, _JOB)


@overview
def terraform_in_images(tree: Tree) -> list[tuple[str, str]]:
    """Return the same for Dockerfiles, which do not say whether anything is applied from them."""
    return _releases(tree, _IMAGE)


def _releases(tree: Tree, kind: re.Pattern[str]) -> list[tuple[str, str]]:
    texts = {p: _COMMENT.sub("", text_or_empty(tree, p)) for p in tree.paths() if kind.search(p)}
    return sorted({(path, v) for path, text in texts.items() for v in _RELEASE.findall(text)})


def terraform_that_runs(tree: Tree, folder: str, root: Module) -> tuple[str, str] | None:
    """Return the file that decides the release of Terraform in the folder, and that release.

    Without a version file, it is a job's exact release, if no job names another and the root
    module's `required_version` allows it.
    """
    if pin := pinned_terraform(tree, folder):
        return pin
    found = terraform_in_jobs(tree)
    if len({release for _, release in found}) != 1 or found[0][1].count(".") != 2:
        return None
    blocks = root.of_kind("terraform")
    wanted = (literal_string(each.body.arguments.get("required_version")) for each in blocks)
    return found[0] if all(select_version([found[0][1]], w) for w in wanted if w) else None


def _plans_with_file(script: str) -> bool:
    commands = script.replace("\\\n", " ").splitlines()
    return any("-var-file" in command and _PLAN.search(command) for command in commands)


def _may_deploy(path: str) -> bool:
    is_test = re.search(r"(^|[-_.])tests?[-_.]", posixpath.basename(path))
    is_run = _SCRIPT.search(path) or _JOB.search(path)
    # Terraform code among the workflows is a fixture, but the workflows themselves are not.
    is_example = DEFAULT_CONVENTIONS.is_example_file(path.removeprefix(".github/"))
    return bool(is_run) and not (is_test or is_example)
