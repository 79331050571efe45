"""What a fix takes for granted about the inputs of a root module, in words for its note."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Mapping, Set

from pipeline.fix.moves import Move
from pipeline.fix.usage import ModuleUsage, ModuleUse
from pipeline.hcl.syntax import Expr
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.roots.layout import is_automatic
from pipeline.terraform.values.model import Cause
from pipeline.terraform.values.unknowns import reasons_in

MAX_NAMED = 4
A_DEFAULT = "a variable's default"
DEFAULT_WORKSPACE = "the default workspace"
A_GUESS = "a guess at Terragrunt's get_env or dependency"


def overridable_inputs(
    usage: ModuleUsage, use: ModuleUse, blocks: Iterable[Declaration], lists: Iterable[Expr]
) -> set[str]:
    """Return the root variables and guesses without which the instances or lists are unknown."""
    reasons = {each for block in blocks for each in use.module.block_for(block).expansion.reasons}
    reasons |= {each for expr in lists for each in reasons_in(use.module.scope.attempt(expr))}
    environment = use.environment
    root = environment.root_module(usage.loader_of(environment))
    defaults = {
        variable.address
        for name, variable in root.variables.items()
        if "default" in variable.body.arguments and name not in environment.variables
    }
    unset = {each.subject for each in reasons if each.cause is Cause.INPUT}
    found = unset & defaults
    found |= unset.intersection(
        a for each in environment.variables.values() for a in each.assumptions
    )
    return found or {A_GUESS if environment.is_terragrunt else A_DEFAULT}


def about_assumed(assumed: Collection[str]) -> str:
    """Return why `--assume-defaults` is needed."""
    variables = sorted(each for each in assumed if each.startswith("var."))
    others = sorted(set(assumed).difference(variables, [A_DEFAULT] if variables else []))
    if len(variables) > MAX_NAMED:
        variables[MAX_NAMED - 1 :] = [f"{len(variables) - MAX_NAMED + 1} more"]
    if len(variables) > 1:
        others.insert(0, f"the defaults of {', '.join(variables[:-1])} and {variables[-1]}")
    elif variables:
        others.insert(0, f"the default of {variables[0]}")
    return f"it rests on {' and on '.join(others)}, which a deployment may override"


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
