"""Finds the `provider` block that a resource uses, through the module calls around it."""

from __future__ import annotations

from pipeline.hcl.syntax import ObjectOf, ungroup
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.providers.quirks import HARMLESS_SETTING_PREFIXES, HARMLESS_SETTINGS
from pipeline.terraform.values.model import Map


class ProviderSettings:
    """The arguments of the provider configurations in one evaluation, each looked up once."""

    def __init__(self) -> None:
        self._found: dict[tuple[ModuleInstance, str], Map] = {}

    def of(self, instance: Instance) -> Map:
        """Return the arguments of the instance's provider that can affect a resource."""
        chosen = instance.declaration.meta.arguments.get("provider")
        name = chosen.text.strip('"') if chosen else instance.declaration.type.partition("_")[0]
        return self._named(instance.block.parent, name)

    def _named(self, module: ModuleInstance, name: str) -> Map:
        if (module, name) not in self._found:
            own = _declared(module, name)
            if not own.items and module.call:
                own = self._named(module.call.block.parent, _passed_as(module.call, name))
            self._found[module, name] = own
        return self._found[module, name]


def _declared(module: ModuleInstance, name: str) -> Map:
    for declaration in module.module.of_kind("provider"):
        alias = literal_string(declaration.body.arguments.get("alias"))
        if name == (f"{declaration.name}.{alias}" if alias else declaration.name):
            items = module.block_for(declaration).instance(None).arguments().items
            return Map({key: value for key, value in items.items() if _matters(key)})
    return Map({})


def _matters(name: str) -> bool:
    return name not in HARMLESS_SETTINGS and not name.startswith(HARMLESS_SETTING_PREFIXES)


def _passed_as(call: Instance, name: str) -> str:
    """Return the caller's name for the provider configuration that the module knows by this one."""
    argument = call.declaration.meta.arguments.get("providers")
    expr = ungroup(argument.expr) if argument else None
    if argument and isinstance(expr, ObjectOf):
        for inner, outer in expr.items:
            if argument.file.text(inner).strip('"()') == name:
                return argument.file.text(outer).strip('"')
    return name
