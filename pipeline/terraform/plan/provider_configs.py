"""Changes to a provider's configuration, which reach every resource that uses it."""

from __future__ import annotations

from pipeline.hcl.syntax import ObjectOf, ungroup
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.plan.changes import Action, Difference
from pipeline.terraform.plan.comparison import doubt_about, loosened, same
from pipeline.terraform.values.model import Map, Seq, Value
from pipeline.terraform.values.unknowns import mark, peel, unmark

_HARMLESS = frozenset({"alias", "version", "max_retries", "retry_mode", "request_timeout"})
_HARMLESS_PREFIXES = ("skip_", "allowed_", "forbidden_")
_PLACES = ("region", "zone", "project")  # The rest may be credentials.
_MAY_REACH = "the provider's configuration changes, which may reach any of its resources"


class ProviderChanges:
    def __init__(self) -> None:
        self._configurations: dict[tuple[ModuleInstance, str], Map] = {}

    def between(self, prior: Instance, instance: Instance) -> list[Difference]:
        if instance.declaration.kind == "module":
            return []
        old, new = self._configuration_of(prior), self._configuration_of(instance)
        if same(old, new):
            return []
        found = []
        for name in dict.fromkeys([*old.items, *new.items]):
            before, after = old.items.get(name), new.items.get(name)
            if same(loosened(before), loosened(after)):
                continue
            if name == "default_tags" and instance.block.schema:
                found += _default_tags(before, after, instance)
            else:
                shown = (before, after) if name in _PLACES else (mark(before), mark(after))
                found.append(Difference(("provider", name), *shown, Action.UNKNOWN, _MAY_REACH))
        return found

    def _configuration_of(self, instance: Instance) -> Map:
        chosen = instance.declaration.meta.arguments.get("provider")
        name = chosen.text.strip('"') if chosen else instance.declaration.type.partition("_")[0]
        return self._configuration(instance.block.parent, name)

    def _configuration(self, module: ModuleInstance, name: str) -> Map:
        if (module, name) not in self._configurations:
            own = _declared(module, name)
            if not own.items and module.call:
                own = self._configuration(module.call.block.parent, _passed_as(module.call, name))
            self._configurations[module, name] = own
        return self._configurations[module, name]


def _declared(module: ModuleInstance, name: str) -> Map:
    for declaration in module.module.of_kind("provider"):
        alias = literal_string(declaration.body.arguments.get("alias"))
        if name == (f"{declaration.name}.{alias}" if alias else declaration.name):
            items = module.block_for(declaration).instance(None).arguments().items
            return Map({key: value for key, value in items.items() if _matters(key)})
    return Map({})


def _matters(name: str) -> bool:
    return name not in _HARMLESS and not name.startswith(_HARMLESS_PREFIXES)


def _passed_as(call: Instance, name: str) -> str:
    """What the caller calls the provider configuration that the module knows by this name."""
    argument = call.declaration.meta.arguments.get("providers")
    expr = ungroup(argument.expr) if argument else None
    if argument and isinstance(expr, ObjectOf):
        for inner, outer in expr.items:
            if argument.file.text(inner).strip('"()') == name:
                return argument.file.text(outer).strip('"')
    return name


def _default_tags(before: Value, after: Value, instance: Instance) -> list[Difference]:
    if instance.member("tags_all") is None:
        return []
    own = unmark(instance.argument("tags"))
    old, new = _effective(before, own), _effective(after, own)
    verdict = same(loosened(old), loosened(new))
    doubt = doubt_about(old, new) if verdict is None else None
    if verdict is False and not isinstance(own, Map | None):
        doubt = "the resource's own tags, which are not known, may override the changed ones"
    return [] if verdict else [Difference(("tags_all",), old, new, Action.UPDATE, doubt)]


def _effective(blocks: Value, own: Value) -> Value:
    """The default tags that the resource does not override."""
    block = blocks.items[0] if isinstance(blocks, Seq) and blocks.items else blocks
    tags = block.items.get("tags") if isinstance(block, Map) else block
    if peel(tags) is None or tags == Seq(()):
        return Map({})
    if isinstance(tags, Map) and isinstance(own, Map):
        return Map({key: value for key, value in tags.items.items() if key not in own.items})
    return tags
