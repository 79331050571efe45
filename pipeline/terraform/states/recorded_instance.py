"""One instance of a state file: as its configuration has it, except where the file disagrees.

The configuration comes first because it is what a provider was given, and the file only what the
provider made of it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from pipeline.terraform.configs.addresses import spell
from pipeline.terraform.evaluation.blocks import ExpandedBlock, Instance
from pipeline.terraform.evaluation.bodies import AttributePath, is_absent, is_computed
from pipeline.terraform.evaluation.lookup import locate, module_at
from pipeline.terraform.evaluation.null_types import ValueSteps, null_type
from pipeline.terraform.evaluation.provider_settings import ProviderSettings
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.evaluation.stored import StoredObject, is_untyped
from pipeline.terraform.providers.schema import Member
from pipeline.terraform.states.agreement import (
    Agreement,
    agreement,
    is_blank,
    shaped_like,
)
from pipeline.terraform.states.prior import PriorInstance
from pipeline.terraform.states.siblings import ArgumentColumn, Siblings, has_types
from pipeline.terraform.values.conversion import make_set
from pipeline.terraform.values.model import Cause, Map, Reason, Sensitive, Seq, Type, Unknown, Value
from pipeline.terraform.values.unknowns import (
    derived,
    is_known,
    is_sensitive,
    mark,
    peel,
    symbol_of,
    unmark,
)

_UNSURE = (Agreement.DOUBTFUL, Agreement.RESPELLED)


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
    if isinstance(model, Seq) and isinstance(value, Seq) and len(model.items) == len(value.items):
        return Seq(tuple(map(_marked_like, value.items, model.items)), value.kind, value.element)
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

    def _column(self, configured: Instance, name: str) -> ArgumentColumn:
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
        if not self.stored.has(name):
            return (
                configured.argument(name) if configured else self._unread(name, instance, planned)
            ), planned
        if configured is None:
            return self._without_source(name, instance, planned), planned
        applied, column = configured.argument(name), self._column(configured, name)
        is_same_text = type(applied) is str and applied == planned
        is_edited = not is_same_text and symbol_of(applied) != symbol_of(planned)
        if self.address not in column.lagging and self.address not in column.doubtful:
            return (
                self._after_an_edit(name, configured, applied, planned)
                if is_edited
                else (applied, planned)
            )
        planned = _settled(planned, column.learned)
        verdict = agreement(name, planned, self._value(name), member)
        if not is_edited and self.address in column.lagging:
            verdict = Agreement.DIFFERS
        return self._as_applied(name, planned, verdict), planned

    def _without_source(self, name: str, instance: Instance, planned: Value) -> Value:
        """Return the argument of an instance that its configuration lacks at this address."""
        verdict = agreement(name, planned, self._value(name), self._member(name))
        if verdict is Agreement.RESPELLED and self._was_given(name, instance, planned):
            return planned
        is_left_out = is_absent(planned, self._member(name)) and not is_blank(self._value(name))
        return self._as_applied(name, planned, Agreement.DIFFERS if is_left_out else verdict)

    def _unread(self, name: str, instance: Instance, planned: Value) -> Value:
        """Return an argument that the file does not have."""
        is_absent_anyway = self.stored.attributes is not None
        return (
            planned
            if is_absent_anyway or self._was_given(name, instance, planned)
            else self._value(name)
        )

    def _was_given(self, name: str, instance: Instance, value: Value) -> bool:
        """Return whether the block had the value before the edit, under either of its names."""
        return any(self._siblings.were_given(b, name, value) for b in self._blocks_before(instance))

    def _blocks_before(self, instance: Instance) -> Iterator[ExpandedBlock]:
        for address in (self.address, instance.address):
            module = module_at(self._configuration, address[:-1])
            if block := module.block(address[-1].name) if module else None:
                yield block

    def names_compared(self, instance: Instance) -> Sequence[str]:
        blocks = () if self.configured else self._blocks_before(instance)
        return [*self.argument_names, *(name for each in blocks for name in each.argument_names)]

    def _as_applied(self, name: str, planned: Value, verdict: Agreement) -> Value:
        """Return the stored value in the form that a configuration would have given it."""
        member, stored = self._member(name), self._value(name)
        if has_types(self.stored, member):
            return _marked_like(stored, planned)
        if verdict is Agreement.EQUAL:
            return planned
        if verdict in _UNSURE:
            why = (
                f"{spell(self.address)}.{name}, which the state has otherwise, as its provider may"
            )
            return derived("respelled", stored, reason=Reason(Cause.OUTSIDE, why))
        is_nested = member is not None and bool(member.members)
        return _marked_like(shaped_like(stored, planned, member) if is_nested else stored, planned)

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
            is_unsure = new is not planned and verdict in _UNSURE
            return applied, planned if is_unsure else new
        if verdict is Agreement.EQUAL and not is_absent(planned, member):
            is_whole = is_absent(applied, member) or not isinstance(peel(applied), Seq | Map)
            return (_marked_like(unmark(new), applied), new) if is_whole else (old, new)
        if is_absent(applied, member):
            is_chosen = member is not None and is_computed(member) and not member.members
            is_other = is_chosen and verdict is Agreement.DIFFERS
            return (stored if is_other else applied), new
        is_clear = is_exact or verdict not in _UNSURE or is_absent(planned, member)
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
