"""All that a plan may ask about what exists before it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence

from pipeline.terraform.configs.addresses import Address, InstanceKey
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import AttributePath
from pipeline.terraform.evaluation.expansion import Expansion
from pipeline.terraform.evaluation.lookup import Doubt, UnknownKeys
from pipeline.terraform.evaluation.null_types import ValueSteps
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.stored import StoredObject
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.values.model import Map, Type, Value

BlockFilter = Callable[[tuple[str, ...]], bool]
"""A test of a block by its address without keys, as in `("module.vpc", "aws_subnet.a")`."""


class PriorInstance(ABC):
    """A resource instance that exists, or a module instance that stands for all that it holds.

    What has a default here is what a state may lack. `configured` is this instance in the state's
    `configuration`, if it is there, and `stored` is what a state file has of it.
    """

    address: Address
    type: str
    configured: Instance | None = None
    stored: StoredObject | None = None

    @property
    def key(self) -> InstanceKey:
        return self.address[-1].key

    @property
    def is_module(self) -> bool:
        return self.address[-1].is_module

    @property
    @abstractmethod
    def argument_names(self) -> Sequence[str]:
        """The arguments that were set."""

    @abstractmethod
    def argument(self, name: str) -> Value:
        """Return the argument as it was applied, in the schema's type; null if it was not set."""

    @abstractmethod
    def attribute(self, name: str) -> Value:
        """Return what a reference to the attribute yields, whoever set it."""

    @abstractmethod
    def nested_attribute(self, path: AttributePath, member: Member | None) -> Value:
        """Return what the provider filled in within a nested block. `member` is its schema."""

    def names_compared(self, instance: Instance) -> Sequence[str]:
        """Return the arguments that may have been set, if this is the prior of the instance."""
        return self.argument_names

    def compared(self, name: str, instance: Instance, planned: Value) -> tuple[Value, Value]:
        """Return the argument as it was applied and as it is `planned`, fit to compare."""
        return self.argument(name), planned

    def lags(self, name: str) -> bool:
        """Return whether the state has another value for the argument than its configuration."""
        return False

    def is_accounted_for(self, name: str) -> bool:
        """Return whether the configuration shows what each of the block's instances was given."""
        return True

    def unknown_keys(self) -> Sequence[UnknownKeys]:
        """Return why steps of the address have the key EVERY, outermost first."""
        return ()

    def null_type(self, name: str, path: ValueSteps) -> Type | None:
        """Return the type of a null within an argument, if it is known."""
        return None

    def provider_settings(self) -> Map | None:
        """Return the provider's arguments when the instance was applied, if they are known."""
        return None

    def call_argument(self, name: str) -> Value:
        """Return a module instance's `source` or `version`."""
        return None

    def has_listed_contents(self) -> bool:
        """Return whether this is a module instance whose resources the state has one by one."""
        return False


class PriorState(ABC):
    """What exists before a plan. One state can serve any number of plans.

    `configuration` is the one that produced the state, if it is at hand. No action depends on it:
    it says where a deleted instance was declared, and shows which changes are collateral.
    """

    configuration: Evaluation | None = None

    @abstractmethod
    def find(self, address: Address) -> PriorInstance | Doubt | None:
        """Return the resource or module instance at the address, or why we cannot tell."""

    @abstractmethod
    def instances(self, is_wanted: BlockFilter) -> Iterable[PriorInstance]:
        """Return the managed instances whose block, and every module call around it, is wanted.

        A module instance is among them only in place of contents that are not known.
        """

    @abstractmethod
    def instances_under(self, module: Address, block: str) -> Iterable[PriorInstance]:
        """Return the instances of a resource, or all within a call, in one module instance."""

    @abstractmethod
    def outputs(self) -> Mapping[str, Value]:
        """Return the root module's outputs."""

    def unread(self, address: Address) -> str | None:
        """Return why the state may have an instance at the address that `find` does not see."""
        return None

    def deposed(self) -> Iterable[StoredObject]:
        """Return the objects that a replacement left behind, which the next apply destroys."""
        return ()

    def result_for(self, reader: Instance, origin: Address) -> StoredObject | None:
        """Return the stored result that still holds for a data source, which was at `origin`."""
        return None

    def expansion_for(self, block: ExpandedBlock, unknown: Expansion) -> Expansion:
        """Return the instances of a block whose keys the source leaves `unknown`, if they exist."""
        return unknown


def configured(instance: Instance | PriorInstance) -> Instance | None:
    """Return an instance of either side of a plan as its own configuration has it."""
    return instance if isinstance(instance, Instance) else instance.configured
