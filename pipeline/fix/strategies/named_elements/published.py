"""Finds all that sets a published module's variable, as far as we can see."""

from __future__ import annotations

from pipeline.fix.callers.wider_usage import outside_callers
from pipeline.fix.reasons import Declined
from pipeline.fix.safety import is_overridden, unfollowed_callers
from pipeline.fix.tested import settings_in_tests
from pipeline.fix.usage import ModuleUsage
from pipeline.fix.written_lists import WrittenList
from pipeline.terraform.configs.model import Declaration, Module


def published_settings(
    usage: ModuleUsage, module: Module, variable: Declaration
) -> WrittenList | None:
    """Return its default, and what calls and tests give it, if a fix may rewrite all of that."""
    environments = usage.environments(module)
    if any(each.module == module.folder and not usage.is_library(each) for each in environments):
        return None
    if "sensitive" in variable.body.arguments or not _has_callers_elsewhere(usage, module):
        return None
    callers = list(dict.fromkeys(caller for caller, _ in usage.lineage.callers.get(module, [])))
    if any(map(is_overridden, (module, *callers))):
        return None
    if (tested := settings_in_tests(usage, module, variable)) is None:
        return None
    groups = (usage, *outside_callers(usage, module))
    calls = dict.fromkeys(call for each in groups for call in each.lineage.callers.get(module, ()))
    given = [(caller, call.body.arguments.get(variable.name)) for caller, call in calls]
    given += [(module, each) for each in (variable.body.arguments.get("default"), *tested)]
    return WrittenList([(owner, argument) for owner, argument in given if argument], callers)


def _has_callers_elsewhere(usage: ModuleUsage, module: Module) -> bool:
    try:
        is_remote = any(each.is_remote for each in usage.once(unfollowed_callers, module))
    except Declined:
        return False
    is_library = any(map(usage.is_library, usage.environments(module)))
    return is_library or is_remote or bool(outside_callers(usage, module))
