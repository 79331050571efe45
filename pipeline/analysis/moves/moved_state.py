"""A prior state as `terraform state mv` would leave it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from pipeline.terraform.configs.addresses import Address, names_of
from pipeline.terraform.evaluation.bodies import AttributePath
from pipeline.terraform.evaluation.lookup import Doubt, UnknownKeys
from pipeline.terraform.evaluation.null_types import ValueSteps
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.states.prior import BlockFilter, PriorInstance, PriorState
from pipeline.terraform.values.model import Map, Type, Value

Relocation: TypeAlias = Mapping[Address, Address]
"""The new address of each instance, by the one that it has in the state."""


class MovedState(PriorState):
    """The state `base`, whose instances are `priors`, with some of them at other addresses."""

    def __init__(
        self, base: PriorState, priors: Iterable[PriorInstance], relocation: Relocation
    ) -> None:
        self.configuration = base.configuration
        self._base, self._relocation = base, relocation
        moved = (each for each in priors if each.address in relocation)
        self._arrived = {relocation[p.address]: _Moved(p, relocation[p.address]) for p in moved}

    def find(self, address: Address) -> PriorInstance | Doubt | None:
        if address in self._arrived:
            return self._arrived[address]
        return None if address in self._relocation else self._base.find(address)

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

    def _staying(self, priors: Iterable[PriorInstance]) -> Iterable[PriorInstance]:
        return (each for each in priors if each.address not in self._relocation)


class _Moved(PriorInstance):
    def __init__(self, prior: PriorInstance, address: Address) -> None:
        self._prior = prior
        self.address, self.type, self.configured = address, prior.type, prior.configured

    @property
    def argument_names(self) -> Sequence[str]:
        return self._prior.argument_names

    def argument(self, name: str) -> Value:
        return self._prior.argument(name)

    def attribute(self, name: str) -> Value:
        return self._prior.attribute(name)

    def nested_attribute(self, path: AttributePath, member: Member | None) -> Value:
        return self._prior.nested_attribute(path, member)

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
