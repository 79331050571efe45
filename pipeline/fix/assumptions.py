"""What a fix takes for granted about the inputs of a root module, in words for its note."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence, Set

from pipeline.fix.moves import PLACEHOLDER, Move
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.usage import ModuleUsage, ModuleUse
from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.roots.automation import (
    script_that_exports,
    script_that_sets,
    script_with_var_file,
)
from pipeline.terraform.roots.layout import is_automatic
from pipeline.terraform.roots.stray_files import encrypted_file
from pipeline.terraform.values.model import Cause, Reason
from pipeline.terraform.values.unknowns import reasons_in

MAX_NAMED = 4
A_DEFAULT = "a variable's default"
DEFAULT_WORKSPACE = "the default workspace"
A_GUESS = "a guess at Terragrunt's get_env or dependency"
_GET_ENV = re.compile(r'the default of get_env\("(.*)"\)')


def overridable_inputs(
    usage: ModuleUsage, use: ModuleUse, blocks: Iterable[Declaration], lists: Iterable[Expr]
) -> set[str]:
    """Return the root variables and guesses without which the instances or lists are unknown.

    Raises Declined if the repository's own automation overrides one that a list rests on.
    """
    listed = _unset(usage, use, (r for e in lists for r in reasons_in(use.module.scope.attempt(e))))
    check_not_overridden(usage, use.environment, listed)
    found = listed | deciding_inputs(usage, use, blocks)
    return found or {A_GUESS if use.environment.is_terragrunt else A_DEFAULT}


def deciding_inputs(usage: ModuleUsage, use: ModuleUse, blocks: Iterable[Declaration]) -> set[str]:
    """Return those without which it is unknown what instances the blocks have."""
    reasons = (each for block in blocks for each in use.module.block_for(block).expansion.reasons)
    return _unset(usage, use, reasons)


def check_not_overridden(usage: ModuleUsage, environment: Environment, inputs: Set[str]) -> None:
    """Raise Declined if CI, a script or a deployment sets one, unless environments are stated."""
    owner = usage.owner(environment)
    if owner.group.project.settings.lists_environments(environment.root):
        return
    if inputs and (template := _file_to_fill_in(environment)):
        raise Declined(
            FixReason.UNKNOWN_CALLERS,
            f"{template} holds a placeholder, so each deployment edits it, and may set"
            f" {min(inputs)} too",
            "Fill it in first, or state the environments",
        )
    if inputs and (path := encrypted_file(owner.loader.tree, environment.root)):
        raise Declined(
            FixReason.UNREAD_CALLER,
            f"{path} is encrypted, and may set {min(inputs)}",
            "Give its decrypted copy with --var-file, or state the environments",
        )
    for each in sorted(inputs):
        if each.startswith("var."):
            path = script_that_sets(owner.loader.tree, environment.root, name := each[4:])
        elif found := _GET_ENV.fullmatch(each):
            path = script_that_exports(owner.loader.tree, environment.root, name := found[1])
        else:
            continue
        if path:
            raise Declined(
                FixReason.UNREAD_CALLER,
                f"{path} sets {name}, so its default is not what is applied",
                "Give the real value with --var or --state, or state the environments",
            )


def _file_to_fill_in(environment: Environment) -> str | None:
    given = (each for each in environment.variables.values() if each.path in environment.var_files)
    blanks = (e for e in given if isinstance(e.value, str) and PLACEHOLDER.fullmatch(e.value))
    return min((each.path for each in blanks), default=None)


def scripts_with_other_files(usage: ModuleUsage, environments: Sequence[Environment]) -> set[str]:
    """Return the scripts that may pass `-var-file` to a root module for which we know of none."""
    files = ((each.root, path) for each in environments for path in each.var_files)
    served = {root for root, path in files if not is_automatic(posixpath.basename(path))}
    scripts = (
        script_with_var_file(usage.owner(each).loader.tree, each.root)
        for each in environments
        if not (each.root in served or each.is_terragrunt)
        if not usage.owner(each).group.project.settings.lists_environments(each.root)
    )
    return set(filter(None, scripts))


def _unset(usage: ModuleUsage, use: ModuleUse, reasons: Iterable[Reason]) -> set[str]:
    environment = use.environment
    root = environment.root_module(usage.loader_of(environment))
    defaults = {
        variable.address
        for name, variable in root.variables.items()
        if "default" in variable.body.arguments and name not in environment.variables
    }
    unset = {each.subject for each in reasons if each.cause is Cause.INPUT}
    guesses = {guess for each in environment.variables.values() for guess in each.assumptions}
    return unset & (defaults | guesses)


def about_assumed(assumed: Collection[str], scripts: Collection[str] = ()) -> str:
    """Return why `--assume-defaults` is needed. The scripts pass a file that we have not got."""
    variables = sorted(each for each in assumed if each.startswith("var."))
    others = sorted(set(assumed).difference(variables, [A_DEFAULT] if variables else []))
    if len(variables) > MAX_NAMED:
        variables[MAX_NAMED - 1 :] = [f"{len(variables) - MAX_NAMED + 1} more"]
    if len(variables) > 1:
        others.insert(0, f"the defaults of {', '.join(variables[:-1])} and {variables[-1]}")
    elif variables:
        others.insert(0, f"the default of {variables[0]}")
    who = f"the -var-file in {min(scripts)}" if variables and scripts else "a deployment"
    return f"it rests on {' and on '.join(others)}, which {who} may override"


def chosen_files(moves: Iterable[Move], supplied: Mapping[str, Set[str]]) -> set[str]:
    """Return the files, given by `-var-file`, that set a `supplied` variable of the moves' roots.

    A `moved` block acts in every state of its root module, also one that is run with another file.
    """
    return {
        given.path
        for environment in {move.environment for move in moves}
        for name, given in environment.variables.items()
        if name in supplied.get(environment.module, ()) and given.path in environment.var_files
        if not is_automatic(posixpath.basename(given.path))
    }
