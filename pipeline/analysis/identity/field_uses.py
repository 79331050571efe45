"""Which argument each field of an element feeds, and what that argument means to its block."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from typing import NamedTuple

from pipeline.analysis.identity.lookups import looked_up_arguments
from pipeline.hcl.syntax import Index, Literal, walk
from pipeline.terraform.configs.model import Declaration
from pipeline.terraform.configs.references import references, traversal
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.lineage.repetitions import Dependence, Repetition, picked_part
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.quirks import MERGED_ATTRIBUTES
from pipeline.terraform.providers.schema import Member, OnChange, ResourceType
from pipeline.terraform.values.model import Sensitive, Value
from pipeline.terraform.values.secrets import is_secret_name
from pipeline.terraform.values.unknowns import is_sensitive

_LABELS = frozenset(MERGED_ATTRIBUTES.values())


class FieldUse(NamedTuple):
    """The part of an element at `path`, which is empty for all of it, feeding `argument`.

    The argument is `in_identity` if the provider identifies the resource by it. It `is_secret` as a
    whole, or else `holds_secret` beside whatever the element gives it. If it neither `replaces`
    nor `updates`, the effect of a change is not known.
    """

    path: tuple[str, ...]
    argument: str
    in_identity: bool
    replaces: bool
    updates: bool
    is_chosen_id: bool
    is_required: bool
    is_secret: bool
    holds_secret: bool


def field_uses(
    dependences: Iterable[Dependence],
    schema: ResourceType | None,
    instances: Iterable[Instance] = (),
    *,
    as_written: bool,
) -> list[FieldUse]:
    """Return what one block does with the elements of the dependences' collections.

    With `as_written`, fields are named as in the list that someone edits, and otherwise as in the
    list that the block reads, which may be made from it. `instances` of the block add what only
    evaluation shows to be sensitive.
    """
    found, instances = [], list(instances)
    # An element that only selects a secret from a map is none itself.
    selecting = looked_up_arguments(instances[0].declaration) if instances else set()
    for each in dependences:
        if each.role == "driver":
            continue
        path = picked_part(each)[0] if as_written and each.role == "pick" else each.path or ()
        argument = each.argument or ""
        members = _members(schema, argument)
        top = argument.partition(".")[0]
        values = [_value(instance, top) for instance in instances]
        is_marked = any(m.sensitive for m in members) or any(type(v) is Sensitive for v in values)
        is_fed = argument not in selecting
        use = FieldUse(
            path,
            argument,
            in_identity=schema is not None and _identifies(schema, argument),
            replaces=bool(members and members[0].on_change == "replace"),
            updates=updates_in_place(schema, argument),
            is_chosen_id=is_chosen_id(schema, argument),
            is_required=bool(members and members[0].required),
            is_secret=is_fed and (is_marked or is_secret_name(argument)),
            holds_secret=is_fed and any(map(is_sensitive, values)),
        )
        found.append(use)
    return found


def only_selects(declaration: Declaration, use: FieldUse) -> bool:
    """Return whether the argument has the field only as a key, as in `nics[each.value.name].id`."""
    arguments = (each for name, each in declaration.body.all_arguments() if name == use.argument)
    nodes = [node for each in arguments for node in walk(each.expr)]
    reads = {id(node) for node in nodes if traversal(node) == ["each", "value", *use.path]}
    keys = {id(part) for node in nodes if isinstance(node, Index) for part in walk(node.key)}
    is_key = bool(use.path and reads) and reads <= keys
    return is_key or use.argument in looked_up_arguments(declaration)


def is_chosen_id(schema: ResourceType | None, argument: str) -> bool:
    """Return whether the argument is the resource's own ID, which its author makes up."""
    member = schema.members.get(argument) if schema and argument.endswith("_id") else None
    return bool(schema and member and member.required and schema.name.endswith(f"_{argument[:-3]}"))


def _identifies(schema: ResourceType, argument: str) -> bool:
    if argument.partition(".")[0] in schema.identity or argument == schema.id_copies:
        return True
    return not schema.identity and is_chosen_id(schema, argument)


def each_value_reads(repetition: Repetition) -> Iterator[Dependence]:
    """Yield the reads of `each.value`. Lineage records only those of the list that is numbered."""
    for name, argument in repetition.declaration.body.all_arguments():
        for names in map(traversal, references(argument.expr) if "each" in argument.text else ()):
            if names[:2] == ["each", "value"]:
                yield Dependence("pick", repetition.shape, "element", name, tuple(names[2:]))


def configured_schema(catalogue: Catalogue, block: Declaration) -> ResourceType | None:
    """Return the resource's type, with each effect decided that rests on a constant switch.

    `user_data` replaces a server only with `user_data_replace_on_change`.
    """
    schema = catalogue.resource(block.type)
    if schema is None:
        return None
    decided = {}
    for name in block.body.arguments.keys() & schema.members.keys():
        if switch := schema.members[name].replace_if:
            given = block.body.arguments[switch].expr if switch in block.body.arguments else None
            if given is None or isinstance(given, Literal):
                effect: OnChange = (
                    "replace" if given and given.value in (True, "true") else "update"
                )
                decided[name] = replace(schema.members[name], on_change=effect)
    return replace(schema, members={**schema.members, **decided}) if decided else schema


def is_generated_name(catalogue: Catalogue, block: Declaration, attribute: str) -> bool:
    """Return whether the provider chooses it for an instance's life, as it does an ID."""
    schema = catalogue.resource(block.type) if block.kind == "resource" else None
    member = schema.members.get(attribute) if schema else None
    is_for_life = member is not None and member.computed and member.on_change == "replace"
    return is_for_life and attribute not in block.body.arguments


def outlasts_update(
    catalogue: Catalogue, block: Declaration, attribute: str, updated: Set[str]
) -> bool:
    """Return whether the provider fills it in, and keeps it when only tags or labels change."""
    schema = catalogue.resource(block.type) if block.kind == "resource" else None
    member = schema.members.get(attribute) if schema else None
    if member is None or not member.computed or attribute in block.body.arguments or not updated:
        return False
    if member.copies or attribute in MERGED_ATTRIBUTES or member.nesting:
        return False
    # Of other updates, nothing says what the service makes of them.
    return updated <= _LABELS and updated.isdisjoint(member.recomputed_by)


def forces_replacement(schema: ResourceType | None, argument: str) -> bool:
    """Return whether a change to the argument always replaces, however deeply it is nested."""
    members = _members(schema, argument)
    if not members:
        # An older provider's name for where a resource is placed.
        return schema is not None and argument in ("zone", "zones", "availability_zone")
    return members[-1].on_change == "replace"


def updates_in_place(schema: ResourceType | None, argument: str) -> bool:
    """Return whether the catalogue knows that a change to the argument never replaces."""
    members = _members(schema, argument)
    return (
        len(members) == argument.count(".") + 1
        and members[-1].on_change == "update"
        and all(each.on_change != "replace" for each in members)
    )


def _members(schema: ResourceType | None, argument: str) -> list[Member]:
    """Return the nested blocks on the way to an argument, then the argument, if known."""
    found: list[Member] = []
    members = schema.members if schema else {}
    for name in argument.split("."):
        if name not in members:
            break
        found.append(members[name])
        members = members[name].members
    return found


def _value(instance: Instance, name: str) -> Value:
    """Return an argument's value, as a called module sees it: its variable may add a mark."""
    child = instance.child
    is_input = child is not None and name in child.module.variables
    return child.variable(name) if child and is_input else instance.argument(name)
