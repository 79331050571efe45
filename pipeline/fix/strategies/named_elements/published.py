"""Turns a published module's list of IDs into a map, whose keys each caller then chooses.

An ID may be known only after apply, so it can be no key. The change of type is a breaking one.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from pipeline.fix.callers.trials import trials_for
from pipeline.fix.callers.wider_usage import outside_callers
from pipeline.fix.reasons import Declined
from pipeline.fix.safety import is_overridden, unfollowed_callers
from pipeline.fix.source.expressions import code_of, steps_of
from pipeline.fix.strategies.named_elements.names import (
    NamedList,
    NamedLiteral,
    can_be_retyped,
    is_numbered,
    names_for,
)
from pipeline.fix.strategies.named_elements.tested import settings_in_tests
from pipeline.fix.usage import ModuleUsage, Trial
from pipeline.hcl.syntax import Expr, Literal, ObjectOf, TupleOf, ungroup
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.values.model import Map, Seq, Value
from pipeline.terraform.values.secrets import looks_like_credential


def published_list(usage: ModuleUsage, about: tuple[Module, Declaration]) -> NamedList | None:
    """Return the variable as a list to be named, if all that sets it and that we see can change."""
    module, variable = about
    type_, environments = variable.body.arguments.get("type"), usage.environments(module)
    if not (type_ and type_.text != "any" and can_be_retyped(type_)):
        return None
    if any(each.module == module.folder and not usage.is_library(each) for each in environments):
        return None
    if not _has_callers_elsewhere(usage, module):
        return None
    if "sensitive" in variable.body.arguments or is_numbered(module, variable):
        return None
    calls = usage.lineage.callers.get(module, [])
    if any(map(is_overridden, (module, *(caller for caller, _ in calls)))):
        return None
    groups = (usage, *outside_callers(usage, module))
    everywhere = dict.fromkeys(
        c for each in groups for _, c in each.lineage.callers.get(module, ())
    )
    given = [call.body.arguments.get(variable.name) for call in everywhere]
    if (tested := settings_in_tests(usage, module, variable)) is None:
        return None
    given += [variable.body.arguments.get("default"), *tested]
    literals = [_named(each) for each in given if each]
    if None in literals:
        return None
    return NamedList(
        tuple(filter(None, literals)),
        (about,),
        True,
        type=type_,
        callers=(*dict.fromkeys(c for c, _ in calls),),
    )


def labelled(named: NamedList) -> NamedList:
    """Return the list with today's indexes as its keys, for blocks that put the index into text.

    The key can then take the index's place there, and callers need pass no second map.
    """
    is_described = named.description and named.description.text.endswith('"')
    # "10" sorts before "2".
    if not is_described or any(len(each.names) > 10 for each in named.literals):
        return named
    literals = (e._replace(names=tuple(map(str, range(len(e.names))))) for e in named.literals)
    return named._replace(literals=tuple(literals), is_labelled=True)


def _has_callers_elsewhere(usage: ModuleUsage, module: Module) -> bool:
    try:
        is_remote = any(each.is_remote for each in usage.once(unfollowed_callers, module))
    except Declined:
        return False
    own = (each for each in usage.environments(module) if each.module == module.folder)
    is_library = any(map(usage.is_library, own))
    return is_library or is_remote or bool(outside_callers(usage, module))


def trial_maps(
    usage: ModuleUsage, named: NamedList, blocks: Sequence[Declaration]
) -> dict[Trial, dict[str, Value]]:
    """Return the trials of the blocks, each with its list as a map in the same order."""
    ((module, variable),) = named.holders
    found: dict[Trial, dict[str, Value]] = {}
    key = "{}" if named.is_labelled else "key{:06}"
    for trial in (each for block in blocks for each in trials_for(usage, module, block)):
        given = trial.variables.get(variable.name)
        if given and isinstance(given.value, Seq):
            items = {key.format(at): item for at, item in enumerate(given.value.items)}
            found[trial] = {variable.name: Map(items)}
    return found


def _named(argument: Argument) -> NamedLiteral | None:
    made = code_of(argument).expr
    if argument.file.is_json or not isinstance(made, TupleOf):
        return None
    names = names_for([_steps(item) for item in made.items])
    return None if names is None else NamedLiteral(argument, names)


def _steps(item: Expr) -> list[str] | None:
    """Return the names in a reference, in an object's first one, or at the end of an ARN."""
    match ungroup(item):
        case ObjectOf(pairs):
            return next(filter(None, (_steps(value) for _, value in pairs)), None)
        case Literal(str(text)):
            word = re.split("[:/]", text)[-1]
            return ["", word] if word and not looks_like_credential(word) else None
    return steps_of(ungroup(item))
