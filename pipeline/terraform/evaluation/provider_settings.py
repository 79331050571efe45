"""Finds the `provider` block that a resource uses, through the module calls around it."""

from __future__ import annotations

from dataclasses import replace

from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.model import Body, Declaration
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.provider_references import (
    ProviderReference,
    passed_as,
    provider_of,
)
from pipeline.terraform.providers.quirks import HARMLESS_SETTING_PREFIXES, HARMLESS_SETTINGS
from pipeline.terraform.values.conversion import to_string
from pipeline.terraform.values.model import Map, Seq, Unknown, Value
from pipeline.terraform.values.unknowns import peel, symbol_of


class ProviderSettings:
    """The arguments of the provider configurations in one evaluation, each looked up once."""

    def __init__(self) -> None:
        self._found: dict[tuple[ModuleInstance, str, object], Map] = {}

    def of(self, instance: Instance) -> Map:
        """Return the arguments of the instance's provider that can affect a resource."""
        return self._named(instance.block.parent, provider_of(instance))

    def _named(self, module: ModuleInstance, reference: ProviderReference) -> Map:
        key = module, reference.name, reference.key and symbol_of(reference.key)
        if key not in self._found:
            own = _declared(module, reference)
            if not own.items and module.call:
                own = self._named(module.call.block.parent, passed_as(module.call, reference))
            self._found[key] = own
        return self._found[key]


def _declared(module: ModuleInstance, reference: ProviderReference) -> Map:
    for declaration in module.module.of_kind("provider"):
        alias = literal_string(declaration.body.arguments.get("alias"))
        if reference.name == (f"{declaration.name}.{alias}" if alias else declaration.name):
            items = _arguments(module, declaration, peel(reference.key))
            return Map({key: value for key, value in items.items() if _matters(key)})
    return Map({})


def _arguments(module: ModuleInstance, provider: Declaration, key: Value) -> dict[str, Value]:
    arguments = dict(provider.body.arguments)
    if (for_each := arguments.pop("for_each", None)) is None:
        return module.block_for(provider).instance(None).arguments().items
    # Only here is it a meta-argument: the configurations have no state, so no other part repeats.
    body, meta = provider.body._replace(arguments=arguments), Body({"for_each": for_each}, ())
    block = module.block_for(replace(provider, body=body, meta=meta))
    name = None if key is None or isinstance(key, Unknown | Seq | Map) else to_string(key)
    if name in block.expansion.elements:
        return block.instance(name).arguments().items
    every = Seq(tuple(each.arguments() for each in block.instances()))
    return {"for_each": Seq((key, every))}


def _matters(name: str) -> bool:
    return name not in HARMLESS_SETTINGS and not name.startswith(HARMLESS_SETTING_PREFIXES)
