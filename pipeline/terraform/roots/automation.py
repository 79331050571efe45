"""What a repository's CI jobs and scripts decide: inputs of root modules, and which Terraform."""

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
_RELEASE = re.compile(
    r"""\b(?:(?:terraform|tf)[-_]?version *[:=] *["']?|hashicorp/terraform:|tfenv use +)"""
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


class _Settings(NamedTuple):
    variables: set[str]
    exported: set[str]
    has_var_file: bool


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
        found[path] = _Settings(variables, set(_EXPORTED.findall(text)), "-var-file" in text)
    return found


@overview
def terraform_in_jobs(tree: Tree) -> list[tuple[str, str]]:
    """Return each file of CI jobs with each release of Terraform that it sets up."""
    jobs = {p: _COMMENT.sub("", text_or_empty(tree, p)) for p in tree.paths() if _JOB.search(p)}
    return sorted({(path, v) for path, text in jobs.items() for v in _RELEASE.findall(text)})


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


def _may_deploy(path: str) -> bool:
    is_test = re.search(r"(^|[-_.])tests?[-_.]", posixpath.basename(path))
    is_run = _SCRIPT.search(path) or _JOB.search(path)
    # Terraform code among the workflows is a fixture, but the workflows themselves are not.
    is_example = DEFAULT_CONVENTIONS.is_example_file(path.removeprefix(".github/"))
    return bool(is_run) and not (is_test or is_example)
