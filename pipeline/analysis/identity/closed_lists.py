"""Lists that people have no reason to edit, or cannot."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator, Sequence

from pipeline.analysis.identity.counts import bare
from pipeline.hcl.syntax import (
    Binary,
    Call,
    Expr,
    Index,
    Literal,
    ObjectOf,
    Template,
    TupleOf,
    walk,
)
from pipeline.terraform.configs.references import address_of, outline, traversal
from pipeline.terraform.lineage.marks import Origin, Route
from pipeline.terraform.providers.quirks import FIXED_LISTS, NUMBERED_LISTS

_ROLES = [
    frozenset(words.split())
    for words in (
        "primary secondary tertiary",
        "primary master leader active replica standby backup failover follower slave passive dr",
        "reader writer",
        "blue green",
    )
]
_CHOICES = _ROLES + [
    frozenset(words.split())
    for words in (
        "tcp udp icmp",
        "http https",
        "a aaaa",
        "ipv4 ipv6",
        "0.0.0.0/0 ::/0",
        "ingress egress",
        "inbound outbound",
        "read write",
        "public private",
        "internal external",
        "true false",
    )
]
_ROLE_FIELDS = ("name", "role", "key")
_WORD = re.compile(r"[a-z]+|[^a-z]+")
_NUMBER = re.compile(r"\d+")
_MOST_ZONES = 6
_OWN_NAME = re.compile(r"(?!data\.)\w+\.[\w-]+\.((\w+_)?(name|identifier)|tags)")
_DEVICE = re.compile(r"(/dev/)?(sd|xvd|vd)[a-z]{1,2}|/dev/nvme\d+n\d+")


def is_closed(origin: Origin) -> bool:
    """Return whether a literal spells out the sides of a fixed choice, as `["tcp", "udp"]` does."""
    node = origin.node
    items = node.items if isinstance(node, TupleOf) and not origin.steps else ()
    words = {str(item.value).lower() if isinstance(item, Literal) else "" for item in items}
    is_choice = len(words) > 1 and any(words <= choice for choice in _CHOICES)
    return (
        is_choice or _is_roles(items) or _is_start_of_listing(items) or _is_name_and_variant(items)
    )


def is_numbering(origin: Origin) -> bool:
    """Return whether a literal that no deployment can override only counts up, as `[1, 2]` does."""
    node = origin.node
    items = node.items if isinstance(node, TupleOf) and not origin.steps else ()
    return len(items) > 1 and not origin.name.startswith("var.") and _are_numerals(items)


def _is_roles(items: Sequence[Expr]) -> bool:
    """Return whether their names differ only in a role, as `var.primary` and `var.replica` do."""
    names = [_WORD.findall(_label(item).lower()) for item in items]
    if len(items) < 2 or len(set(map(len, names))) > 1:
        return False
    differing = {frozenset(words) for words in zip(*names, strict=True) if len(set(words)) > 1}
    return len(differing) == 1 and any(
        len(words) == len(items) and words <= roles for words in differing for roles in _ROLES
    )


def _label(item: Expr) -> str:
    """Return what an element is called: its text, what it refers to, or an object's name."""
    match item := bare(item):
        case ObjectOf(fields):
            named = (value for key, value in fields if _label(key) in _ROLE_FIELDS)
            return " ".join(map(_label, named))
        case Template(parts):
            return "".join(map(_label, parts))
    return ".".join(traversal(item)) or _spelled(item)


def _is_name_and_variant(items: Sequence[Expr]) -> bool:
    """Return whether they are a name and one host name under it, as `[name, "www.${name}"]`."""
    if len(items) != 2:
        return False
    name, variant = map(_spelled, items)
    is_computed = "${" in name
    return is_computed and (variant.startswith(f"{name}.") or variant.endswith(f".{name}"))


def _spelled(item: Expr) -> str:
    """Return a string's text, whatever its case, with a stand-in for each expression in it."""
    match item := bare(item):
        case Call("lower" | "upper", (inner,)):
            return _spelled(inner)
        case Template(parts):
            return "".join(map(_spelled, parts))
        case Literal(value=str(text)):
            return text
    return f"${{{outline(item)}}}"


def _is_start_of_listing(items: Sequence[Expr]) -> bool:
    """Return whether they read `[0]`, `[1]` and so on of one block. Only the last would go."""
    picked = [_picked_at(item, at) for at, item in enumerate(items)]
    return len(items) > 1 and bool(set.intersection(*picked))


def _picked_at(item: Expr, at: int) -> set[tuple[str, ...]]:
    targets = {
        tuple(traversal(node.target))
        for node in walk(item)
        if isinstance(node, Index) and isinstance(node.key, Literal) and node.key.value == at
    }
    return {names for names in targets if names[:1] not in ((), ("var",), ("local",))}


def is_constant(route: Route, reader: Expr | None) -> bool:
    """Return whether a module's own literal is bools, numbers a name, or fits the reader's modulus.

    `[true, false]` tests the index. `zones[count.index % 2]` cannot lose a zone or use a third.
    """
    origin, via = route
    node = origin.node
    items = node.items if isinstance(node, TupleOf) and not origin.steps else ()
    if not items or any(name.startswith(("var.", "module.")) for name in (origin.name, *via)):
        return False
    if not via and _OWN_NAME.fullmatch(origin.name) and _spells_indexes(items):
        return True
    nodes = walk(reader) if reader else ()
    moduli = [bare(each.right) for each in nodes if type(each) is Binary and each.operator == "%"]
    return all(isinstance(item, Literal) and isinstance(item.value, bool) for item in items) or (
        bool(moduli) and all(isinstance(m, Literal) and m.value == len(items) for m in moduli)
    )


def _spells_indexes(items: Sequence[Expr]) -> bool:
    """Return whether they count up from the start, as `["a", "b"]` and `["01", "02"]` do."""
    words = [str(item.value).lower() if isinstance(item, Literal) else "?" for item in items]
    return words == list(string.ascii_lowercase[: len(words)]) or _are_numerals(items)


def _are_numerals(items: Sequence[Expr]) -> bool:
    return all(
        isinstance(item, Literal) and str(item.value).lstrip("0") == str(number)
        for number, item in enumerate(items, 1)
    )


def is_slot_table(origin: Origin) -> bool:
    """Return whether a literal only gives each number a name.

    It lists parts of a network, as `cidrsubnet(x, 4, 0)`, or the devices of disks.
    """
    node = origin.node
    items = node.items if isinstance(node, TupleOf) and not origin.steps else ()
    return bool(items) and all(_is_slot(bare(item)) for item in items)


def _is_slot(item: Expr) -> bool:
    match item:
        case Call("cidrsubnet" | "cidrhost", (*_, Literal())):
            return True
        case Literal(value=str(name)):
            return _DEVICE.fullmatch(name) is not None
    return False


def has_fixed_elements(origin: Origin) -> bool:
    """Return whether no edit moves its elements, as with DKIM tokens or numbered nodes."""
    names = origin.name.removeprefix("data.").split(".")
    path = (names[0], *names[2:3])
    is_fixed = origin.kind == "outside" and (path in FIXED_LISTS or path in NUMBERED_LISTS)
    # A module that was not read is taken to name its output after the attribute.
    is_passed_on = origin.unseen_input is not None and origin.name.endswith("dkim_tokens")
    return is_fixed or is_passed_on or _is_alphabet(origin) or _is_written_pool(origin)


def _is_written_pool(origin: Origin) -> bool:
    """Return whether it lists numbered blocks, and a `slice` says how many of them are in use."""
    node, module = origin.node, origin.module
    if not (module and isinstance(node, TupleOf) and not origin.steps):
        return False
    return _counts_up([_blocks_read(item) for item in node.items]) and any(
        listed is node or address_of(listed) == origin.name
        for declaration in module.declarations
        for _, argument in (*declaration.body.all_arguments(), *declaration.meta.all_arguments())
        for listed in _cut_short(argument.expr)
    )


def _blocks_read(item: Expr) -> str:
    return " ".join(sorted(set(filter(None, map(address_of, walk(item))))))


def _counts_up(names: Sequence[str]) -> bool:
    """Return whether they differ only in a number, which rises by one from each to the next."""
    if len({_NUMBER.sub("0", name) for name in names}) != 1:
        return False
    columns = zip(*(map(int, _NUMBER.findall(name)) for name in names), strict=True)
    differing = {numbers for numbers in columns if len(set(numbers)) > 1}
    return any(differing == {tuple(range(first, first + len(names)))} for first in (0, 1))


def _cut_short(expr: Expr) -> Iterator[Expr]:
    """Yield each list of which the expression takes a computed number of first elements."""
    for node in walk(expr):
        match node:
            case Call("slice", (listed, Literal(value=0), end)) if type(end) is not Literal:
                yield bare(listed)


def _is_alphabet(origin: Origin) -> bool:
    match None if origin.steps else origin.node:
        case Call("split", (Literal(value=""), Literal(value=str(letters)))):
            values: list[object] = list(letters)
        # As few letters as a region has zones may be the zones that somebody chose.
        case TupleOf(items) if len(items) > _MOST_ZONES:
            values = [item.value if isinstance(item, Literal) else None for item in items]
        case _:
            return False
    alphabets = (string.ascii_lowercase, string.ascii_uppercase)
    return any(values == list(each[: len(values)]) for each in alphabets)
