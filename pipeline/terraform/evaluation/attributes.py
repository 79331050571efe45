"""What the attributes of an instance hold, which depends on what has been applied before."""

from __future__ import annotations

from dataclasses import replace

from pipeline.terraform.configs.addresses import Address, spell
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import (
    AttributePath,
    complete,
    default_of,
    is_absent,
    is_computed,
    type_for,
)
from pipeline.terraform.evaluation.dependencies import waits_for
from pipeline.terraform.evaluation.expansion import Expansion
from pipeline.terraform.evaluation.provider_references import provider_of
from pipeline.terraform.evaluation.symbols import (
    ENCODING,
    is_pending,
    operation_symbol,
    unknown_result,
    unknowns_in,
)
from pipeline.terraform.evaluation.variables import as_ephemeral
from pipeline.terraform.providers import quirks
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.values.model import STRING, Cause, Map, Reason, Unknown, Value
from pipeline.terraform.values.types import type_of
from pipeline.terraform.values.unknowns import mark, peel, unmark

_LATE = Member("string", computed=True, at_create="unknown", at_update="kept")


class FirstPlanAttributes:
    """What attributes hold in the first plan, when nothing has been applied.

    Subclasses refine `computed` and `configured` for a state, and for a plan that starts from one.
    """

    def attribute(self, instance: Instance, name: str) -> Value:
        """Return what a reference to the attribute yields."""
        if instance.declaration.kind == "module":
            return self.unfollowed_output(instance, name)
        if instance.declaration.kind == "ephemeral":
            address = attribute_address(instance, (name,))
            return as_ephemeral(address, self._from_arguments(instance, (name,), None, "opened"))
        member = instance.member(name)
        value = self.configured(instance, name)
        if is_absent(value, member):
            return self._unset(instance, (name,), member)
        return complete(value, member, (name,), lambda at, inner: self._unset(instance, at, inner))

    def configured(self, instance: Instance, name: str) -> Value:
        """Return the attribute as far as the configuration sets it."""
        return instance.argument(name)

    def origin(self, instance: Instance) -> Address:
        """Return where the instance was before any move."""
        return instance.address

    def delays(self, reader: Instance) -> list[Reason]:
        """Return why a data source has to wait for the apply, or may have to.

        Empty if it need not.
        """
        reasons: list[Reason] = []
        for block in waits_for(reader):
            if block.expansion.unknown:
                reasons += block.expansion.reasons
            elif block.expansion.elements:
                reasons.append(Reason(Cause.AFTER_APPLY, spell(block.address)))
        return reasons

    def computed(self, instance: Instance, path: AttributePath, member: Member | None) -> Value:
        """Return an attribute that the provider fills in, here as it does on creation."""
        if member and is_early(instance, member):
            return self.early(instance, path, member)
        if source := stored_argument(instance, path):
            given = peel(instance.argument(source))
            typed = replace(pending(instance, path, member), type=type_of(given))
            return None if given is None else typed
        if path[-1] in quirks.IDENTIFIERS or (member and member.at_create != "unprobed"):
            return pending(instance, path, member)
        why = f"{attribute_address(instance, path)}, which the provider may know at plan time"
        return replace(
            pending(instance, path, member), reasons=frozenset([Reason(Cause.OUTSIDE, why)])
        )

    def early(self, instance: Instance, path: AttributePath, member: Member) -> Value:
        """Return an attribute that the provider fills in while planning."""
        if member.at_create == "known":
            return default_of(member)
        if member.copies and len(path) == 1:
            return instance.attribute(member.copies)
        options = None
        if quirk := quirks.VALIDATION_OPTIONS.get((instance.declaration.type, *path)):
            options = quirk.value(
                instance.argument, lambda *at: self.computed(instance, (*path, *at), _LATE)
            )
        return options or self._from_arguments(instance, path, member, "filled in by the provider")

    def _from_arguments(
        self, instance: Instance, path: AttributePath, member: Member | None, why: str
    ) -> Unknown:
        """Return a value we lack that is the same as long as the instance's arguments are."""
        source = (instance.declaration.type, *provider_of(instance), repr(path))
        reason = Reason(Cause.OUTSIDE, f"{attribute_address(instance, path)}, {why}")
        result = unknown_result("read", (*source, query_of(instance)), [reason])
        return replace(result, type=type_for(member)) if member else result

    def _unset(self, instance: Instance, path: AttributePath, member: Member | None) -> Value:
        if member and not is_computed(member):
            return default_of(member)
        is_managed = instance.declaration.kind == "resource"
        value = (self.computed if is_managed else self._read)(instance, path, member)
        return mark(value) if member and member.sensitive else value

    def _read(self, instance: Instance, path: AttributePath, member: Member | None) -> Value:
        result = self._from_arguments(instance, path, member, "from a data source")
        arguments = query_of(instance)
        if (instance.declaration.type, path[0]) in quirks.RENDERED_ATTRIBUTES:
            symbol = operation_symbol(
                ENCODING, (f"{instance.declaration.type}.{path[0]}", arguments)
            )
            result = replace(result, symbol=symbol, type=STRING, not_null=True)
        delays = self.delays(instance)
        certain = {reason for reason in delays if reason.cause is Cause.AFTER_APPLY}
        certain.update(*[leaf.reasons for leaf in unknowns_in(arguments) if is_pending(leaf)])
        if not delays and not certain:
            return self.result(instance, path, member, result)
        return unknown_result(
            "deferred", (result,), certain or [*delays, *result.reasons], result.type
        )

    def result(
        self, reader: Instance, path: AttributePath, member: Member | None, unknown: Unknown
    ) -> Value:
        """Return what a data source that need not wait reads, or else the `unknown` for it."""
        outputs = remote_outputs(reader, path)
        return unknown if outputs is None else outputs

    def expansion(self, block: ExpandedBlock, unknown: Expansion) -> Expansion:
        """Return the instances of a block for which the source leaves the keys `unknown`."""
        return unknown

    def unfollowed_output(self, instance: Instance, name: str) -> Value:
        """Return an output of a module that cannot be followed."""
        reason = Reason(Cause.OUTSIDE, f"{instance.spelling}.{name}: {instance.block.target}")
        return unknown_result("output", (spell(self.origin(instance)), name), [reason])


def remote_outputs(reader: Instance, path: AttributePath) -> Map | None:
    """Return the outputs that a `terraform_remote_state` reads, if that state is at hand."""
    look_up = reader.evaluation.environment.remote_outputs
    if not look_up or (reader.declaration.type, *path) != ("terraform_remote_state", "outputs"):
        return None
    defaults = unmark(reader.argument("defaults")) or Map({})
    found = look_up(query_of(reader)) if isinstance(defaults, Map) else None
    return Map({**defaults.items, **found.items}) if found and isinstance(defaults, Map) else None


def is_early(instance: Instance, member: Member) -> bool:
    """Return whether the provider fills in the attribute, or part of it, while planning."""
    if member.needs and all(instance.argument(name) is None for name in member.needs):
        return False
    return member.at_create in ("known", "early", "partial")


def stored_argument(instance: Instance, path: AttributePath) -> str | None:
    """Return the argument whose value the attribute holds once it has been applied, if any."""
    return quirks.STORED_ARGUMENTS.get((instance.declaration.type, *path))


def pending(instance: Instance, path: AttributePath, member: Member | None) -> Unknown:
    """Return a value that Terraform shows as "known after apply"."""
    reasons = frozenset([Reason(Cause.AFTER_APPLY, attribute_address(instance, path))])
    not_null = (instance.declaration.type, *path) in quirks.NEVER_NULL
    result = Unknown(f"pending {instance.spelling} {path!r}", reasons, not_null=not_null)
    return replace(result, type=type_for(member)) if member else result


def attribute_address(instance: Instance, path: AttributePath) -> str:
    """Return the address of the top-level attribute that the path lies in."""
    return f"{instance.spelling}.{path[0]}"


def query_of(instance: Instance) -> Map:
    """Return the arguments that are set, without marks."""
    items = instance.arguments().items.items()
    return Map({k: unmark(v) for k, v in items if not is_absent(v, instance.member(k))})
