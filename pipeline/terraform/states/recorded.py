"""A state file as the prior state, read beside the configuration that it should go with."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from pipeline.terraform.configs.addresses import EVERY, Address, InstanceKey, Step, names_of
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.evaluation.access import Operand, index
from pipeline.terraform.evaluation.attributes import query_of, remote_outputs
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import AttributePath, default_of, is_computed
from pipeline.terraform.evaluation.edits import Edit
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.expansion import Expansion
from pipeline.terraform.evaluation.lookup import Doubt, locate, managed
from pipeline.terraform.evaluation.provider_settings import ProviderSettings
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.stored import StateFile, StoredObject, is_untyped
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.states.agreement import Agreement, agreement, is_blank, stored_part
from pipeline.terraform.states.inferred import AppliedAttributes, InferredInstance, InferredState
from pipeline.terraform.states.prior import BlockFilter, PriorInstance, PriorState
from pipeline.terraform.states.recorded_instance import RecordedInstance
from pipeline.terraform.states.siblings import Siblings
from pipeline.terraform.values.model import Cause, Unknown, Value
from pipeline.terraform.values.unknowns import symbol_of, unmark

_SETTLED_BY_A_STATE = (Cause.INPUT, Cause.OUTSIDE)


def prior_state(
    loader: Loader, environment: Environment, catalogue: Catalogue, edits: Sequence[Edit] = ()
) -> RecordedState | InferredState:
    """Return the environment's state file if it has one, or else what applying it would leave."""
    kind = InferredState if environment.state is None else RecordedState
    return kind(loader, environment, catalogue, edits)


class RecordedState(PriorState):
    """The environment's state file.

    `configuration` is the source evaluated with it: attributes known after apply and the results
    of data sources are the stored ones. `taken_from_state` has each block whose keys the source
    leaves unknown and the state supplies, with the unknown.
    """

    configuration: Evaluation

    def __init__(
        self,
        loader: Loader,
        environment: Environment,
        catalogue: Catalogue,
        edits: Sequence[Edit] = (),
    ) -> None:
        assert environment.state is not None
        self.file: StateFile = environment.state
        self.taken_from_state: dict[Address, Unknown] = {}
        self._providers = ProviderSettings()
        self._siblings = Siblings(self.file)
        self._instances: dict[Address, RecordedInstance] = {}
        self._results: dict[Instance, StoredObject | None] = {}
        self._keys: dict[Hashable, Sequence[InstanceKey]] = {}
        self.configuration = Evaluation(
            loader, environment, catalogue, edits=edits, attributes=_StoredAttributes(self)
        )

    def find(self, address: Address) -> PriorInstance | Doubt | None:
        if stored := self.file.objects.get(address):
            return self._instance(stored)
        is_call = address[-1].is_module
        if not is_call and all(step.key is not EVERY for step in address):
            return None
        found = locate(self.configuration, address)
        keys = self.file.keys_of((*address[:-1], Step(address[-1].name))) if is_call else ()
        if keys and not (isinstance(found, Instance) and found.child):
            is_known = isinstance(found, Instance) and set(keys) == set(
                found.block.expansion.elements
            )
            if address[-1].key not in keys and not is_known:
                return None
            if not isinstance(found, Instance) or (found.declaration.count and not is_known):
                return Doubt("the state shows that the call was applied with other inputs")
        # A call that leaves nothing in the state may have no resources, so it is taken as applied.
        return InferredInstance(found, self._providers) if isinstance(found, Instance) else None

    def _instance(self, stored: StoredObject) -> RecordedInstance:
        if stored.address not in self._instances:
            self._instances[stored.address] = RecordedInstance(
                stored, self.configuration, self._providers, self._siblings
            )
        return self._instances[stored.address]

    def instances(self, is_wanted: BlockFilter) -> Iterable[PriorInstance]:
        for names, objects in self._by_block.items():
            if all(is_wanted(names[: end + 1]) for end in range(len(names))):
                yield from map(self._instance, objects)
        # A call that is not followed is compared by its inputs, so it must move with its contents.
        for each in managed(
            self.configuration.root,
            lambda b: b.declaration.kind == "module" and is_wanted(names_of(b.address)),
        ):
            if each.key in (self.file.keys_of(each.block.address) or [each.key]):
                yield InferredInstance(each, self._providers)

    def instances_under(self, module: Address, block: str) -> Iterable[PriorInstance]:
        names, depth = (*names_of(module), block), len(module)
        return (
            self._instance(each)
            for within, objects in self._by_block.items()
            if within[: depth + 1] == names
            for each in objects
            if each.address[:depth] == module
        )

    @cached_property
    def _by_block(self) -> dict[tuple[str, ...], list[StoredObject]]:
        blocks: dict[tuple[str, ...], list[StoredObject]] = {}
        for each in self.file.managed():
            blocks.setdefault(names_of(each.address), []).append(each)
        return blocks

    def outputs(self) -> Mapping[str, Value]:
        root, stored = self.configuration.root, self.file.output_values().items
        configured = {name: root.output(name) for name in root.module.outputs}
        return {
            name: configured[name]
            if name in configured and agreement(name, configured[name], value, Member())
            else value
            for name, value in stored.items()
        }

    def deposed(self) -> Iterable[StoredObject]:
        return self.file.deposed

    def result_for(self, reader: Instance, origin: Address) -> StoredObject | None:
        if reader not in self._results:
            self._results[reader] = (
                self._own_result(reader)
                if reader.evaluation is self.configuration
                else self._unchanged_result(reader, origin)
            )
        return self._results[reader]

    def _own_result(self, reader: Instance) -> StoredObject | None:
        stored = self.file.objects.get(reader.address)
        return stored if stored and _answers(stored, reader) > Agreement.DOUBTFUL else None

    def _unchanged_result(self, reader: Instance, origin: Address) -> StoredObject | None:
        """Return the result of the same query: at the same address, or else under another name."""
        for address in dict.fromkeys([origin, *self._readers.get(reader.declaration.type, ())]):
            earlier = locate(self.configuration, address)
            if not isinstance(earlier, Instance) or self._query(earlier) != self._query(reader):
                continue
            if stored := self.result_for(earlier, address):
                return stored
        stored = self.file.objects.get(origin)
        earlier = locate(self.configuration, origin)
        # The state may be ahead of its configuration, and have the result of the new query.
        if isinstance(earlier, Instance) and (
            self.result_for(earlier, origin) or self._query(earlier)[0] != self._query(reader)[0]
        ):
            return None
        return stored if stored and _answers(stored, reader) is Agreement.EQUAL else None

    @cached_property
    def _readers(self) -> dict[str, list[Address]]:
        """The data sources of the root module, by type."""
        readers: dict[str, list[Address]] = {}
        for each in self.file.objects.values():
            if each.is_data and len(each.address) == 1 and each.address[0].key is None:
                readers.setdefault(each.type, []).append(each.address)
        return readers

    def _query(self, reader: Instance) -> tuple[Hashable, Hashable]:
        return symbol_of(self._providers.of(reader)), symbol_of(query_of(reader))

    def expansion_for(self, block: ExpandedBlock, unknown: Expansion) -> Expansion:
        value = unknown.unknown
        if value is None or unknown.refusal or not block.repeats:
            return unknown
        if any(reason.cause not in _SETTLED_BY_A_STATE for reason in value.reasons):
            return unknown
        if block.evaluation is self.configuration:
            keys = self._stored_keys(block)
            if keys is not None:
                self.taken_from_state[block.address] = value
                self._keys.setdefault(value.symbol, keys)
        else:
            locate(self.configuration, block.address)
            was = self.taken_from_state.get(block.address)
            is_same = was is not None and was.symbol == value.symbol
            keys = self.file.keys_of(block.address) if is_same else self._keys.get(value.symbol)
        if keys is None or not _fit(keys, block):
            return unknown
        block.evaluation.count_instances(block, len(keys))
        elements: dict[InstanceKey, Operand] = {
            key: _element(value, key, block)
            for key in sorted(keys)  # type: ignore[type-var]
        }
        return Expansion(elements)

    def _stored_keys(self, block: ExpandedBlock) -> Sequence[InstanceKey] | None:
        """Return the keys that the block was applied with, if the state shows them."""
        keys = self.file.keys_of(block.address)
        # A block without instances leaves no trace, so it may as well be new.
        return keys if keys and _fit(keys, block) else None


def _fit(keys: Sequence[InstanceKey], block: ExpandedBlock) -> bool:
    if block.declaration.count:
        return set(keys) == set(range(len(keys)))
    return all(isinstance(key, str) for key in keys)


def _element(collection: Unknown, key: InstanceKey, block: ExpandedBlock) -> Operand:
    if not isinstance(key, str):
        return None
    is_set = collection.type.kind == "set"
    return key if is_set else index(collection, key, block.evaluation.meter)


def _answers(stored: StoredObject, reader: Instance) -> Agreement:
    """Return how far a stored result is that of the data source's arguments."""
    if stored.attributes is None:
        return Agreement.DIFFERS
    query, schema = query_of(reader).items, reader.block.schema
    found = [Agreement.EQUAL]
    for name, value in query.items():
        member = reader.member(name)
        kept = stored.value(name, member)
        is_new = is_blank(kept) and not is_blank(value) and not isinstance(value, Unknown)
        found.append(Agreement.DIFFERS if is_new else agreement(name, value, kept, member))
    for name, member in schema.members.items() if schema else ():
        is_left_out = member.is_argument and not is_computed(member) and name not in query
        kept = stored.value(name, member) if is_left_out or member.nesting else None
        # Providers put results into optional text arguments too, but hardly into filters.
        is_filter = is_untyped(member) or not isinstance(kept, str | bool | int)
        if is_left_out and is_filter and not is_blank(kept) and kept != unmark(default_of(member)):
            found.append(Agreement.DIFFERS)
    return min(found)


class _StoredAttributes(AppliedAttributes):
    """What attributes hold according to a state file, and otherwise once applied."""

    def __init__(self, state: RecordedState) -> None:
        self._state = state

    def computed(self, instance: Instance, path: AttributePath, member: Member | None) -> Value:
        inferred = super().computed(instance, path, member)
        stored = self._state.file.objects.get(instance.address)
        if stored is None:
            return inferred
        value = stored_part(stored, instance, path, inferred)
        # `show -json` drops types, which the argument that the attribute repeats still has.
        is_repeated = not stored.wraps and agreement("", inferred, value, member) is Agreement.EQUAL
        return inferred if is_repeated and inferred is not None else value

    def result(
        self, reader: Instance, path: AttributePath, member: Member | None, unknown: Unknown
    ) -> Value:
        if stored := self._state.result_for(reader, reader.address):
            return stored_part(stored, reader, path, unknown)
        outputs = remote_outputs(reader, path)
        return unknown if outputs is None else outputs

    def expansion(self, block: ExpandedBlock, unknown: Expansion) -> Expansion:
        return self._state.expansion_for(block, unknown)
