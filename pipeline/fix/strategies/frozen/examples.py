"""The instances of a module in examples, which have no state but must still plan after a fix."""

from __future__ import annotations

from collections.abc import Iterator

from pipeline.fix.usage import ModuleUsage, ModuleUse
from pipeline.terraform.configs.model import Module
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation


def example_uses(usage: ModuleUsage, module: Module) -> list[ModuleUse]:
    """Return the module's instances in the environments that do not count as its callers."""
    above = [module]
    for each in above:
        above += {caller for caller, _ in usage.lineage.callers.get(each, ())}.difference(above)
    counted, folders = usage.environments(module), {each.folder for each in above[1:]}

    def instances(instance: ModuleInstance) -> Iterator[ModuleInstance]:
        if instance.module is module:
            yield instance
            return
        for call in instance.module.calls.values():
            if usage.loader.child(instance.module, call) in above:
                for each in instance.block_for(call).instances():
                    yield from instances(each.child) if each.child else ()

    return [
        ModuleUse(environment, instance)
        for environment in usage.group.environments
        if environment.module in folders and environment not in counted
        for instance in instances(Evaluation(usage.loader, environment, usage.catalogue).root)
    ]
