"""Templates from which a program writes code or inputs: the modules they call, what they set."""

from __future__ import annotations

import glob
import posixpath
import re
from pathlib import PurePosixPath

from pipeline.sources.tree import Tree, overview, text_or_empty
from pipeline.terraform.roots.spellings import ANYTHING, is_path, may_name, subfolder

_SUFFIX = r"(\.json)?\.(j2|jinja2?|(go)?tmpl|(tf)?tpl|template|erb|ejs|mustache|hbs|liquid|in)$"
_TEMPLATE = re.compile(rf"\.(tf|tofu|hcl){_SUFFIX}")
_OF_VARIABLES = re.compile(rf"\.tfvars{_SUFFIX}")
_ASSIGNED = re.compile(r"^([A-Za-z_][\w-]*)[ \t]*=", re.MULTILINE)
_PLACEHOLDER = re.compile(r"\$*\{\{.*?\}\}+|<%.*?%>|\$+\{.*?\}|\$[A-Za-z_]\w*")
_SOURCE = re.compile(r'^(?![ \t]*(?:#|//)).*?\bsource"?[ \t]*[=:][ \t]*"([^"\n]*)"', re.MULTILINE)
_START = re.compile(rf"^[./{ANYTHING}]*/")


def templates_that_name(tree: Tree, folder: str) -> list[tuple[str, str]]:
    """Return each template with a source that may be the folder, and that source."""
    return [(path, source) for path, source in _sources(tree) if _may_be(source, folder)]


def set_in_template(tree: Tree, path: str) -> set[str]:
    """Return the variables that a file such as `prod.tfvars.j2` sets, if it is filled in at all."""
    text = text_or_empty(tree, path) if _OF_VARIABLES.search(path) else ""
    return set(_ASSIGNED.findall(text)) if _PLACEHOLDER.search(text) else set()


def _may_be(source: str, folder: str) -> bool:
    if not (is_path(source) or source.startswith(ANYTHING)):
        return subfolder(source) != "." and may_name(source, ".", folder)
    # Where the code is written is not known, so only the end of a path says where it leads.
    end = _START.sub("", posixpath.normpath(source))
    if not end.strip(f"./{ANYTHING}"):
        return False
    pattern = glob.escape(end).replace(ANYTHING, "*")
    return f"/{end}".endswith(f"/{folder}") or PurePosixPath(folder).match(pattern)


@overview
def _sources(tree: Tree) -> list[tuple[str, str]]:
    return [
        (path, source)
        for path in filter(_TEMPLATE.search, tree.paths())
        for source in _SOURCE.findall(_PLACEHOLDER.sub(ANYTHING, text_or_empty(tree, path)))
    ]
