"""A prior state as `terraform state mv` would leave it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

from pipeline.terraform.configs.addresses import Address, names_of
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import AttributePath
from pipeline.terraform.evaluation.expansion import Expansion
from pipeline.terraform.evaluation.lookup import Doubt, UnknownKeys
from pipeline.terraform.evaluation.null_types import ValueSteps
from pipeline.terraform.evaluation.stored import StoredObject
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.states.prior import BlockFilter, PriorInstance, PriorState
from pipeline.terraform.values.model import Map, Type, Value

Relocation: TypeAlias = Mapping[Address, Address]
"""The new address of each instance, by the one that it has in the state."""


class MovedState(PriorState):
    """The state `base`, whose instances are `priors`, with some of them at other addresses.

    What a module instance holds goes with it.
    """

    def __init__(
        self, base: PriorState, priors: Iterable[PriorInstance], relocation: Relocation
    ) -> None:
        self.configuration = base.configuration
        self._base, self._relocation = base, relocation
        moved = ((each, self._new_address(each.address)) for each in priors)
        self._arrived = {address: _Moved(each, address) for each, address in moved if address}

    def _new_address(self, address: Address) -> Address | None:
        for end in range(len(address), 0, -1):
            if target := self._relocation.get(address[:end]):
                return (*target, *address[end:])
        return None

    def find(self, address: Address) -> PriorInstance | Doubt | None:
        if address in self._arrived:
            return self._arrived[address]
        return None if self._new_address(address) else self._base.find(address)

    def instances(self, is_wanted: BlockFilter) -> Iterable[PriorInstance]:
        yield from self._staying(self._base.instances(is_wanted))
        for address, prior in self._arrived.items():
            if all(is_wanted(names_of(address[: end + 1])) for end in range(len(address))):
                yield prior

    def instances_under(self, module: Address, block: str) -> Iterable[PriorInstance]:
        yield from self._staying(self._base.instances_under(module, block))
        for address, prior in self._arrived.items():
            if address[: len(module)] == module and block in names_of(address[len(module) :])[:1]:
                yield prior

    def outputs(self) -> Mapping[str, Value]:
        return self._base.outputs()

    def unread(self, address: Address) -> str | None:
        return self._base.unread(address)

    def deposed(self) -> Iterable[StoredObject]:
        for each in self._base.deposed():
            yield each._replace(address=self._new_address(each.address) or each.address)

    def result_for(self, reader: Instance, origin: Address) -> StoredObject | None:
        return self._base.result_for(
            reader, (*self._origins.get(origin[:-1], origin[:-1]), origin[-1])
        )

    def expansion_for(self, block: ExpandedBlock, unknown: Expansion) -> Expansion:
        return self._base.expansion_for(block, unknown)

    @cached_property
    def _origins(self) -> dict[Address, Address]:
        """The module instance that each one's resources came from, as its data sources do."""
        moved = self._relocation.items()
        return {new[:-1]: old[:-1] for old, new in moved if old[-1] == new[-1]}

    def _staying(self, priors: Iterable[PriorInstance]) -> Iterable[PriorInstance]:
        return (each for each in priors if not self._new_address(each.address))


class _Moved(PriorInstance):
    def __init__(self, prior: PriorInstance, address: Address) -> None:
        self._prior = prior
        self.address, self.type, self.configured = address, prior.type, prior.configured
        self.stored = prior.stored

    @property
    def argument_names(self) -> Sequence[str]:
        return self._prior.argument_names

    def argument(self, name: str) -> Value:
        return self._prior.argument(name)

    def attribute(self, name: str) -> Value:
        return self._prior.attribute(name)

    def nested_attribute(self, path: AttributePath, member: Member | None) -> Value:
        return self._prior.nested_attribute(path, member)

    def names_compared(self, instance: Instance) -> Sequence[str]:
        return self._prior.names_compared(instance)

    def is_accounted_for(self, name: str) -> bool:
        return self._prior.is_accounted_for(name)

    def compared(self, name: str, instance: Instance, planned: Value) -> tuple[Value, Value]:
        return self._prior.compared(name, instance, planned)

    def lags(self, name: str) -> bool:
        return self._prior.lags(name)

    def unknown_keys(self) -> Sequence[UnknownKeys]:
        return self._prior.unknown_keys()

    def null_type(self, name: str, path: ValueSteps) -> Type | None:
        return self._prior.null_type(name, path)

    def provider_settings(self) -> Map | None:
        return self._prior.provider_settings()

    def call_argument(self, name: str) -> Value:
        return self._prior.call_argument(name)

    def has_listed_contents(self) -> bool:
        return self._prior.has_listed_contents()
