"""One instance of a state file: as its configuration has it, except where the file disagrees.

The configuration comes first because it is what a provider was given, and the file only what the
provider made of it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pipeline.terraform.configs.addresses import Address, spell
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import AttributePath, is_absent, is_computed
from pipeline.terraform.evaluation.lookup import locate
from pipeline.terraform.evaluation.null_types import ValueSteps, null_type
from pipeline.terraform.evaluation.provider_settings import ProviderSettings
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.stored import StateFile, StoredObject, is_untyped
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.states.agreement import (
    Agreement,
    agreement,
    is_blank,
    shaped_like,
)
from pipeline.terraform.states.prior import PriorInstance
from pipeline.terraform.values.conversion import make_set
from pipeline.terraform.values.model import Cause, Map, Reason, Sensitive, Seq, Type, Unknown, Value
from pipeline.terraform.values.unknowns import is_known, is_sensitive, mark, peel, symbol_of, unmark


class _Column(NamedTuple):
    """One argument over a block's instances.

    `lagging` are those whose stored value is not the configured one. `learned` has the stored value
    of each unknown in the configured ones, by its symbol. It `is_whole` if every stored value is
    known from the configuration.
    """

    lagging: frozenset[Address]
    learned: dict[Hashable, Value]
    is_whole: bool


class Siblings:
    """What the instances of a block show together, worked out once for each argument."""

    def __init__(self, file: StateFile) -> None:
        self._file = file
        self._columns: dict[tuple[ExpandedBlock, str], _Column] = {}

    def column(self, block: ExpandedBlock, name: str) -> _Column:
        if (block, name) not in self._columns:
            self._columns[block, name] = self._column(block, name)
        return self._columns[block, name]

    def _column(self, block: ExpandedBlock, name: str) -> _Column:
        member = block.schema.members.get(name) if block.schema else None
        pairs = {
            each.address: (unmark(each.argument(name)), stored.value(name, member))
            for each in block.instances()
            if (stored := self._file.objects.get(each.address)) and stored.has(name)
        }
        texts = {value for value, _ in pairs.values() if isinstance(value, str) and value}
        lagging = frozenset(
            address
            for address, (value, stored) in pairs.items()
            if not agreement(name, value, stored, member)
            # What looks like a respelling is none if it is a neighbour's value.
            or (isinstance(value, str) and isinstance(stored, str) and value != stored in texts)
        )
        seen: dict[Hashable, dict[Hashable, Value]] = {}
        for address, (value, stored) in pairs.items():
            for unknown, part in () if address in lagging else _unknown_parts(value, stored):
                seen.setdefault(unknown.symbol, {})[symbol_of(part)] = part
        learned = {symbol: next(iter(v.values())) for symbol, v in seen.items() if len(v) == 1}
        is_listed = len(pairs) == len(self._file.keys_of(block.address))
        is_whole = is_listed and not lagging and all(is_known(value) for value, _ in pairs.values())
        return _Column(lagging, learned, is_whole)


def _unknown_parts(value: Value, stored: Value) -> Iterator[tuple[Unknown, Value]]:
    """Yield each unknown that an apply must have settled, with what is stored in its place."""
    if isinstance(value, Unknown):
        is_lasting = all(reason.cause in (Cause.INPUT, Cause.OUTSIDE) for reason in value.reasons)
        if is_lasting and not is_blank(stored):
            yield value, stored
    elif isinstance(value, Map) and isinstance(stored, Map) and not is_known(value):
        for key, item in value.items.items():
            yield from _unknown_parts(item, stored.items.get(key))
    elif isinstance(value, Seq) and isinstance(stored, Seq) and not is_known(value):
        size = len(value.items)
        is_aligned = size == len(stored.items) and (value.kind != "set" or size == 1)
        for item, part in zip(value.items, stored.items, strict=True) if is_aligned else ():
            yield from _unknown_parts(item, part)


def _settled(value: Value, learned: dict[Hashable, Value]) -> Value:
    """Return the value with what is `learned` in place of its unknowns."""
    if not learned or is_known(value):
        return value
    if isinstance(value, Sensitive):
        return mark(_settled(value.value, learned))
    if isinstance(value, Unknown):
        return learned.get(value.symbol, value)
    if isinstance(value, Map):
        items = {key: _settled(item, learned) for key, item in value.items.items()}
        return Map(items, value.kind, value.element)
    assert isinstance(value, Seq)
    parts = tuple(_settled(item, learned) for item in value.items)
    return make_set(parts) if value.kind == "set" else Seq(parts, value.kind, value.element)


def _marked_like(value: Value, model: Value) -> Value:
    """Return the value, sensitive wherever the model is."""
    if not is_sensitive(model):
        return value
    if isinstance(model, Map) and isinstance(value, Map):
        items = {k: _marked_like(item, model.items.get(k)) for k, item in value.items.items()}
        return Map(items, value.kind, value.element)
    return mark(value)


class RecordedInstance(PriorInstance):
    """A resource instance in a state file."""

    stored: StoredObject

    def __init__(
        self,
        stored: StoredObject,
        configuration: Evaluation,
        providers: ProviderSettings,
        siblings: Siblings,
    ) -> None:
        self.stored, self.address, self.type = stored, stored.address, stored.type
        self._configuration, self._providers, self._siblings = configuration, providers, siblings
        self._schema = configuration.catalogue.resource(stored.type)

    @cached_property
    def configured(self) -> Instance | None:  # type: ignore[override]
        found = locate(self._configuration, self.address)
        return found if isinstance(found, Instance) else None

    def _member(self, name: str) -> Member | None:
        return self._schema.members.get(name) if self._schema else None

    def _value(self, name: str) -> Value:
        if self.stored.has(name):
            return self.stored.value(name, self._member(name))
        why = f"{spell(self.address)}.{name}, which the state does not have"
        symbol = f"stored {spell(self.address)} {(name,)!r}"
        return Unknown(symbol, frozenset([Reason(Cause.OUTSIDE, why)]))

    @cached_property
    def argument_names(self) -> Sequence[str]:
        names = list(self.configured.block.argument_names) if self.configured else []
        for name, member in self._schema.members.items() if self._schema else ():
            is_set = (self.stored.attributes or {}).get(name) is not None
            # Of any other argument, the provider may have filled in the value.
            if is_set and is_untyped(member) and member.is_argument and not member.computed:
                names.append(name)
        return list(dict.fromkeys(names))

    def lags(self, name: str) -> bool:
        configured = self.configured
        return bool(configured and self.address in self._column(configured, name).lagging)

    def is_accounted_for(self, name: str) -> bool:
        return self.configured is not None and self._column(self.configured, name).is_whole

    def _column(self, configured: Instance, name: str) -> _Column:
        return self._siblings.column(configured.block, name)

    def argument(self, name: str) -> Value:
        if self.configured is None:
            return self._value(name) if self.stored.has(name) else None
        value = self.configured.argument(name)
        if self.lags(name):
            return _marked_like(shaped_like(self._value(name), value, self._member(name)), value)
        return value

    def compared(self, name: str, instance: Instance, planned: Value) -> tuple[Value, Value]:
        member, configured = self._member(name), self.configured
        if configured and not self.lags(name):
            applied = configured.argument(name)
            if symbol_of(applied) == symbol_of(planned) or not self.stored.has(name):
                return applied, planned
            return self._after_an_edit(name, configured, applied, planned)
        if not self.stored.has(name):
            return planned, planned
        stored = self._value(name)
        if configured:
            planned = _settled(planned, self._column(configured, name).learned)
        verdict = agreement(name, planned, stored, member)
        was_shifted = configured and symbol_of(configured.argument(name)) == symbol_of(planned)
        if verdict is Agreement.EQUAL or (verdict is Agreement.RESPELLED and not was_shifted):
            return planned, planned
        is_plain = not isinstance(stored, Seq | Map)
        return _marked_like(
            stored if is_plain else shaped_like(stored, planned, member), planned
        ), planned

    def _after_an_edit(
        self, name: str, configured: Instance, applied: Value, planned: Value
    ) -> tuple[Value, Value]:
        """Return both sides of an argument that the edit changes, with what the state settles."""
        member, stored = self._member(name), self._value(name)
        is_exact = member is not None and is_untyped(member)
        learned = self._column(configured, name).learned
        old, new = _settled(applied, learned), _settled(planned, learned)
        verdict = agreement(name, new, stored, member)
        if is_known(applied) and not is_absent(applied, member):
            # A value that was learned may be in the provider's spelling.
            is_unsure = new is not planned and verdict is Agreement.RESPELLED
            return applied, planned if is_unsure else new
        if verdict is Agreement.EQUAL and not is_absent(planned, member):
            is_whole = is_absent(applied, member) or not isinstance(peel(applied), Seq | Map)
            return (_marked_like(unmark(new), applied), new) if is_whole else (old, new)
        if is_absent(applied, member):
            is_chosen = member is not None and is_computed(member) and not member.members
            is_other = is_chosen and verdict is Agreement.DIFFERS
            return (stored if is_other else applied), new
        is_clear = is_exact or verdict is not Agreement.RESPELLED or is_absent(planned, member)
        is_block = isinstance(peel(applied), Unknown) and member is not None and member.members
        if is_block and isinstance(stored, Seq | Map):
            return applied, planned
        return (old, new) if is_clear else (applied, planned)

    def attribute(self, name: str) -> Value:
        if self.configured and name not in self.configured.block.argument_names:
            return self.configured.attribute(name)
        if self.configured and not self.stored.has(name):
            return self.configured.attribute(name)
        if self.configured and not self.lags(name) and is_known(self.configured.argument(name)):
            return self.configured.attribute(name)
        return self._value(name)

    def nested_attribute(self, path: AttributePath, member: Member | None) -> Value:
        if self.configured:
            return self.configured.evaluation.attributes.computed(self.configured, path, member)
        why = f"{spell(self.address)}.{path[0]}, kept in the state"
        return Unknown(
            f"stored {spell(self.address)} {path!r}", frozenset([Reason(Cause.OUTSIDE, why)])
        )

    def null_type(self, name: str, path: ValueSteps) -> Type | None:
        if self.configured is None or self.lags(name):
            return None
        return null_type(self.configured, name, path)

    def provider_settings(self) -> Map | None:
        return self._providers.of(self.configured) if self.configured else None
