"""Made-up lists that stand for whatever a caller may pass to a module."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from pipeline.analysis.identity.field_uses import each_value_reads, is_chosen_id
from pipeline.analysis.identity.keys import FieldPath, field_rank, is_generated
from pipeline.fix.moves import variables_behind
from pipeline.fix.source.expressions import Code, addresses_in, arguments_of, dynamics_in, steps_of
from pipeline.fix.usage import MADE_UP, ModuleUsage
from pipeline.terraform.configs.model import Argument, Declaration, Module
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.lineage.marks import FromElement, Position
from pipeline.terraform.lineage.repetitions import Dependence, Repetition, picked_part
from pipeline.terraform.lineage.shapes import ANYTHING, Shape
from pipeline.terraform.providers.schema import ResourceType
from pipeline.terraform.values.model import (
    ANY,
    STRING,
    Cause,
    EvalError,
    Map,
    Reason,
    Seq,
    Type,
    Unknown,
    Value,
)
from pipeline.terraform.values.name_fields import NameRank
from pipeline.terraform.values.types import has_any, parse_type

SIZE = 3
MAX_KEY_FIELDS = 4
_OPEN = ("any", "map")
_FOR_AN_ARN = re.compile(r"(^|[._])arns?$|^(alarm|ok|insufficient_data)_actions$|^endpoint$")
_FOR_AN_ID = re.compile(r"([a-z0-9]+)_id$")
_OF_PEOPLE = re.compile(r"(^|_)(e?mails?|phones?|sms)(_|$)")
_OF_SERVICE_ACCOUNTS = re.compile(r"service_account|(^|_)sas?(_|$)")
_THERE_BEFORE = frozenset({"account", "project", "subscription", "tenant", "org", "organization"})
INDEXES_AS_KEYS = "The keys are numbers. When upgrading from the list, give each element its index."
"""What a variable's description asks of callers. A map that is made up for it does as it says."""


@dataclass
class ListReads:
    """What a module's positional blocks read of the elements of one variable.

    The `required` fields are read without a fallback, and the `optional` ones with one. The
    provider identifies a resource by those in `identity`. Some caller makes the `computed` parts
    known only after apply. `dynamic` blocks repeat over the `repeated` ones.
    `is_text` if a whole element is only ever used as a string, or some argument must have one.
    """

    fields: list[str] = field(default_factory=list)
    """All that are read, in the order of the arguments."""
    required: set[str] = field(default_factory=set)
    optional: set[str] = field(default_factory=set)
    identity: set[str] = field(default_factory=set)
    computed: set[FieldPath] = field(default_factory=set)
    repeated: set[str] = field(default_factory=set)
    chosen: set[FieldPath] = field(default_factory=set)
    """The parts that give the resource an ID of the caller's choosing."""
    is_text: bool = True

    @property
    def has_fields(self) -> bool:
        return bool(self.required or self.optional)


def list_reads(usage: ModuleUsage, module: Module) -> dict[str, ListReads]:
    """Return the reads of each variable that a positional block of the module selects from."""
    found: dict[str, ListReads] = defaultdict(ListReads)
    texts: set[str] = set()
    for repetition in (each for each in usage.positions.positional if each.module is module):
        block = repetition.declaration
        schema = usage.catalogue.resource(block.type) if block.type else None
        for name, read in sorted(_reads(repetition), key=partial(_as_written, block)):
            reads, (path, taints) = found[name], picked_part(read)
            if (declared_type(module.variables.get(name)).element or ANY).kind in _OPEN:
                if (passed := _as_passed(name, read)) is None:
                    continue
                path = passed
            text = _text_of(block, read.argument)
            is_passed = not (path and _selects_a_block(block, read.argument))
            if "after_apply" in taints or (is_passed and _takes_a_reference(name, block, read)):
                reads.computed.add(path)
            if is_chosen_id(schema, read.argument or ""):
                reads.chosen.add(path)
            takes_text = _takes_text(block, schema, read, text)
            member = schema.members.get(read.argument or "") if schema else None
            if takes_text and not path and member and member.kind == "string":
                texts.add(name)
            reads.is_text = name in texts or (reads.is_text and takes_text)
            if path:
                reads.fields += [] if path[0] in reads.fields else [path[0]]
                is_sure = len(path) == 1 and not _has_fallback(text, path[0])
                (reads.required if is_sure else reads.optional).add(path[0])
            if path and any(path[0] in each.text for each in _dynamic_collections(block)):
                reads.repeated.add(path[0])
            if path and schema and read.argument in schema.identity:
                reads.identity.add(path[0])
    return found


def _as_passed(variable: str, read: Dependence) -> tuple[str, ...] | None:
    """Return the part of the variable's element that is read, or None if it is none of it.

    A module that builds objects in a loop gives them fields that the caller's elements lack.
    """
    address, part = f"var.{variable}", read.source.element
    for name in read.path or ():
        part = part.attribute(name) or ANYTHING
    taken = [mark for mark in part.marks if type(mark) is FromElement and not mark.by]
    if own := [mark.path for mark in taken if address in mark.source.trail]:
        path = max(own, key=lambda each: (len(each), each))
        is_index = not path and any(type(mark) is Position for mark in part.marks)
        return None if is_index else path
    is_passed = all(address in _names_behind(mark.source) for mark in taken)
    return picked_part(read)[0] if is_passed else None


def _names_behind(collection: Shape) -> set[str]:
    return {name for origin, via in collection.routes() for name in (origin.name, *via)}


def _dynamic_collections(block: Declaration) -> Iterator[Argument]:
    return filter(None, (each.for_each for each in dynamics_in(block)))


def _reads(repetition: Repetition) -> Iterator[tuple[str, Dependence]]:
    module = repetition.module
    for read in (each for each in repetition.dependences if each.role == "pick"):
        named = _names_behind(read.source)
        yield from ((name, read) for name in module.variables if f"var.{name}" in named)
    if repetition.construct == "for_each":
        for name in variables_behind(module, [repetition.argument.expr]):
            if declared_type(module.variables.get(name)).kind in ("list", "set", "any"):
                yield from ((name, read) for read in each_value_reads(repetition))


def _as_written(block: Declaration, named: tuple[str, Dependence]) -> tuple[int, int, FieldPath]:
    """Return a read's place in the block. Within one argument, lineage gives them in no order."""
    read, path = named[1], picked_part(named[1])[0]
    starts = (each.start for name, each in arguments_of(block) if name == read.argument)
    return min(starts, default=0), _text_of(block, read.argument).find("".join(path[:1])), path


def _takes_a_reference(variable: str, block: Declaration, read: Dependence) -> bool:
    """Return whether the argument is for an ARN, an ID or a service account, which may be new."""
    is_account = read.argument not in ("name", "role") and not read.path
    if is_account and _OF_SERVICE_ACCOUNTS.search(variable):
        return True
    if _OF_PEOPLE.search(variable):
        return False
    other = _FOR_AN_ID.search(read.argument or "")
    is_id = other and other[1] not in _THERE_BEFORE and not block.type.endswith(f"_{other[1]}")
    return bool(block.type and (is_id or _FOR_AN_ARN.search(read.argument or "")))


def _selects_a_block(block: Declaration, argument: str | None) -> bool:
    """Return whether the argument takes its ID from a block, for which a field may be the key."""
    exprs = (each.expr for name, each in arguments_of(block) if name == argument)
    roots = {address.partition(".")[0] for each in exprs for address in addresses_in(each)}
    return not roots <= {"var", "each", "count"}


def _text_of(block: Declaration, argument: str | None) -> str:
    return " ".join(each.text for name, each in arguments_of(block) if name == argument)


def _has_fallback(text: str, name: str) -> bool:
    return not text or bool(re.search(rf'\b(try|can)\s*\(|"{re.escape(name)}"\s*,', text))


def _takes_text(
    block: Declaration, schema: ResourceType | None, read: Dependence, text: str
) -> bool:
    if block.kind == "module" or re.search(r"(encode|merge|lookup|templatefile)\s*\(", text):
        return False
    member = schema.members.get(read.argument or "") if schema else None
    return member is None or member.kind in ("string", "any") or "${" in text


def declared_type(variable: Declaration | None) -> Type:
    constraint = variable.body.arguments.get("type") if variable else None
    try:
        return parse_type(constraint.expr, evaluate_constant) if constraint else ANY
    except EvalError:
        return ANY


def type_at(module: Module, code: Code) -> Type:
    """Return the declared type of a variable, or of a field in one, such as `var.network.rules`."""
    match steps_of(code.expr):
        case ["var", name, *fields]:
            found = declared_type(module.variables.get(name))
            for step in fields:
                found = next((each.type for each in found.fields if each.name == step), ANY)
            return found
    return ANY


def sample_collection(variable: Declaration, reads: ListReads | None, size: int) -> Value:
    """Return a value for the variable, or null unless it is a collection of a kind that we know."""
    type_, maker = declared_type(variable), _Maker(variable.name, reads or ListReads())
    if type_.kind not in ("list", "set", "map") and not (type_ == ANY and reads):
        return None
    element = type_.element or ANY
    is_open = element == ANY or element.kind == "map"
    made = [maker.open(i) if is_open else maker.typed(element, (), i) for i in range(size)]
    if None in made or (is_open and not reads):
        return None
    if type_.kind == "map":
        said = variable.body.arguments.get("description")
        key = str if said and INDEXES_AS_KEYS in said.text else partial(_text, variable.name)
        return Map({key(i): item for i, item in enumerate(made)})
    return Seq(tuple(made))


def sample_objects(variable: Declaration, reads: ListReads | None, size: int) -> Iterator[Value]:
    """Yield values for an object with lists in it: with its optional settings, and without."""

    def lists_in(type_: Type, name: str, index: int) -> dict[str, Value]:
        found: dict[str, Value] = {}
        for each in type_.fields:
            maker, element = _Maker(f"{name}.{each.name}", reads or ListReads()), each.type.element
            if each.type.kind == "list" and element and not has_any(element):
                found[each.name] = Seq(tuple(maker.typed(element, (), i) for i in range(size)))
            elif (inner := filled(each.type, maker.name, index)) is not None:
                found[each.name] = inner
        return found

    def filled(type_: Type, name: str, index: int) -> Map | None:
        if not (lists := lists_in(type_, name, index)):
            return None
        made = _Maker(name, ListReads()).typed(type_, (), index)
        assert isinstance(made, Map)
        return Map({**made.items, **lists})

    made = (filled(declared_type(variable), variable.name, index) for index in (1, 0))
    yield from (each for each in made if each is not None)


def sample_rules(variable: Declaration, reads: ListReads | None) -> Value:
    """Return a list of objects that only all their fields together tell apart, or else null.

    Firewall rules are such. One has no optional field, so a key must supply each one's fallback.
    """
    type_ = declared_type(variable)
    is_open = type_ == ANY or (type_.kind == "list" and (type_.element or ANY).kind in _OPEN)
    if not (is_open and reads and reads.required and len(reads.fields) <= MAX_KEY_FIELDS):
        return None
    maker = _Maker(variable.name, reads)
    whole = {name: maker.typed(STRING, (name,), 0) for name in reads.fields}
    varied = [{**whole, name: maker.typed(STRING, (name,), 1)} for name in reads.fields]
    least = {name: maker.typed(STRING, (name,), 2) for name in reads.required}
    return Seq(tuple(map(Map, (whole, *varied, least))))


@dataclass(frozen=True)
class _Maker:
    name: str
    reads: ListReads

    def open(self, index: int) -> Value:
        """Return an element whose type says nothing of its fields, or null if none has a key.

        A key is made of fields that every element has, and the others must not be needed for it.
        """
        reads = self.reads
        if not reads.has_fields:
            return self.typed(STRING, (), index) if reads.is_text else None
        telling = {each for each in reads.required if field_rank((each,)) <= NameRank.SOME_NAME}
        telling |= reads.identity if reads.identity <= reads.required else set()
        telling = telling if reads.optional - reads.required else reads.required
        made = {f: self.typed(STRING, (f,), index * (f in telling)) for f in sorted(reads.required)}
        made |= {f: self._collection(f, index) for f in reads.repeated & made.keys()}
        return Map(made) if telling else None

    def _collection(self, name: str, index: int) -> Unknown:
        reason = Reason(Cause.OUTSIDE, f"callers decide var.{self.name}[*].{name}")
        return Unknown((MADE_UP, self.name, name, index), frozenset([reason]), not_null=True)

    def typed(self, type_: Type, path: FieldPath, index: int) -> Value:
        label = ".".join(map(str, (self.name, *path)))
        if type_.kind == "object":
            # What is optional is set once, so that it is seen to be no key.
            # A module may take an optional list for granted, and fail without it.
            present = (f for f in type_.fields if index == 0 or not f.optional or _is_rows(f.type))
            return Map({f.name: self.typed(f.type, (*path, f.name), index) for f in present})
        if type_.kind == "tuple":
            return Seq(tuple(self.typed(t, (*path, i), index) for i, t in enumerate(type_.items)))
        if type_.element:
            item = self.typed(type_.element, path, index)
            return Map({_text(label, index): item}) if type_.kind == "map" else Seq((item,))
        if type_.kind in ("number", "bool"):
            return _number(index) if type_.kind == "number" else True
        if (is_generated(label) and path not in self.reads.chosen) or path in self.reads.computed:
            reason = Reason(Cause.AFTER_APPLY, f"callers may pass such values in var.{label}")
            return Unknown((MADE_UP, label, index), frozenset([reason]), STRING, not_null=True)
        return _text(label, index)


def _is_rows(type_: Type) -> bool:
    return type_.element is not None and type_.element.kind == "object"


def _number(index: int) -> int:
    """Return a number for each index. They are out of order, as a real list may be."""
    return 10 * (index + 1) + (25 if index % 2 == 0 else 0)


def _text(label: str, index: int) -> str:
    return f"{MADE_UP}-{label}-{_number(index)}"
