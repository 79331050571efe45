"""The configuration before an edit, as the state that applying it would leave."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from pipeline.terraform.configs.addresses import Address, names_of
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.evaluation.attributes import (
    FirstPlanAttributes,
    attribute_address,
    is_early,
    stored_argument,
)
from pipeline.terraform.evaluation.blocks import Instance
from pipeline.terraform.evaluation.bodies import AttributePath, type_for
from pipeline.terraform.evaluation.edits import Edit
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.lookup import (
    Doubt,
    UnknownKeys,
    locate,
    managed,
    managed_in,
    module_at,
    unknown_keys_along,
    unread_along,
)
from pipeline.terraform.evaluation.null_types import ValueSteps, null_type
from pipeline.terraform.evaluation.provider_settings import ProviderSettings
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.symbols import IDENTIFIER, operation_symbol
from pipeline.terraform.providers import quirks
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.states.prior import BlockFilter, PriorInstance, PriorState
from pipeline.terraform.values.model import ANY, STRING, Cause, Map, Reason, Type, Unknown, Value
from pipeline.terraform.values.unknowns import unmark


class AppliedAttributes(FirstPlanAttributes):
    """What attributes hold once applied.

    A value that was known only after apply is now a symbol tied to its instance.
    """

    def delays(self, reader: Instance) -> list[Reason]:
        return []

    def computed(self, instance: Instance, path: AttributePath, member: Member | None) -> Value:
        schema = instance.block.schema
        if member and is_early(instance, member):
            return self.early(instance, path, member)
        if source := stored_argument(instance, path):
            return unmark(instance.argument(source))
        if schema and schema.id_copies and path == ("id",):
            return instance.attribute(schema.id_copies)
        reasons = frozenset(
            [Reason(Cause.OUTSIDE, f"{attribute_address(instance, path)}, kept in the state")]
        )
        is_identifier = len(path) == 1 and path[0] in quirks.IDENTIFIERS
        if is_identifier or (instance.declaration.type, *path) in quirks.UNIQUE_ATTRIBUTES:
            symbol = operation_symbol(
                IDENTIFIER, (instance.declaration.type, str(path[0]), instance.spelling)
            )
            return Unknown(symbol, reasons, STRING, not_null=True)
        type_ = type_for(member) if member else ANY
        return Unknown(f"stored {instance.spelling} {path!r}", reasons, type_)


class InferredState(PriorState):
    """The state that applying a configuration would leave. It keeps what it has computed."""

    configuration: Evaluation

    def __init__(
        self,
        loader: Loader,
        environment: Environment,
        catalogue: Catalogue,
        edits: Sequence[Edit] = (),
    ) -> None:
        self.configuration = Evaluation(
            loader, environment, catalogue, edits=edits, attributes=AppliedAttributes()
        )
        self._providers = ProviderSettings()

    def find(self, address: Address) -> PriorInstance | Doubt | None:
        found = locate(self.configuration, address)
        return InferredInstance(found, self._providers) if isinstance(found, Instance) else found

    def instances(self, is_wanted: BlockFilter) -> Iterable[PriorInstance]:
        found = managed(self.configuration.root, lambda block: is_wanted(names_of(block.address)))
        return (InferredInstance(each, self._providers) for each in found)

    def instances_under(self, module: Address, block: str) -> Iterable[PriorInstance]:
        parent = module_at(self.configuration, module)
        expanded = parent.block(block) if parent else None
        found = managed_in(expanded) if expanded else ()
        return (InferredInstance(each, self._providers) for each in found)

    def outputs(self) -> Mapping[str, Value]:
        root = self.configuration.root
        return {name: root.output(name) for name in sorted(root.module.outputs)}

    def unread(self, address: Address) -> str | None:
        return unread_along(self.configuration, address)


class InferredInstance(PriorInstance):
    """An instance as its configuration has it."""

    configured: Instance

    def __init__(self, instance: Instance, providers: ProviderSettings) -> None:
        self.configured = instance
        self.address = instance.address
        self.type = instance.declaration.type
        self._providers = providers

    @property
    def argument_names(self) -> Sequence[str]:
        return self.configured.block.argument_names

    def argument(self, name: str) -> Value:
        return self.configured.argument(name)

    def attribute(self, name: str) -> Value:
        return self.configured.attribute(name)

    def nested_attribute(self, path: AttributePath, member: Member | None) -> Value:
        return self.configured.evaluation.attributes.computed(self.configured, path, member)

    def unknown_keys(self) -> Sequence[UnknownKeys]:
        return unknown_keys_along(self.configured)

    def null_type(self, name: str, path: ValueSteps) -> Type | None:
        return null_type(self.configured, name, path)

    def provider_settings(self) -> Map | None:
        return self._providers.of(self.configured)

    def call_argument(self, name: str) -> Value:
        return self.configured.block.constant(name)

    def has_listed_contents(self) -> bool:
        return self.configured.child is not None
