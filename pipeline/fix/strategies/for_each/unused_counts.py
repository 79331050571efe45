"""Takes out a variable or local value that only gave a `count` its length, or found an index."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pipeline.fix.safety import is_overridden, is_private
from pipeline.fix.source.expressions import addresses_in, arguments_of, code_of, readers_in
from pipeline.fix.source.insertions import has_own_lines, without_argument, without_block
from pipeline.fix.source.splicing import FileSplice
from pipeline.fix.strategies.for_each.chains import Chain
from pipeline.fix.strategies.for_each.fixed_indexes import searched_key
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.tested import is_tested
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    Index,
    Literal,
    children,
    ungroup,
    walk,
)
from pipeline.terraform.configs.local_values import local_at
from pipeline.terraform.configs.model import Argument, Module
from pipeline.terraform.configs.references import address_of


def removal_splices(
    usage: ModuleUsage, module: Module, loops: Sequence[Loop]
) -> Iterator[FileSplice]:
    """Yield the splices that remove each such variable of the loops, and what callers pass."""
    for counter in dict.fromkeys(filter(None, (loop.counter for loop in loops))):
        gone = [
            loop.declaration.count
            for loop in loops
            if not any(counter.address in addresses_in(c.expr) for c in (loop.items, *loop.gates))
        ]
        is_read = any(
            counter.address in addresses_in(argument.expr) and argument not in gone
            for declaration in module.declarations
            if declaration is not counter
            for _, argument in arguments_of(declaration)
        )
        calls = usage.lineage.callers[module]
        given = list(filter(None, (call.body.arguments.get(counter.name) for _, call in calls)))
        if is_read or counter.file.is_json or not is_private(usage, module, counter.name):
            continue
        if any(map(is_overridden, (module, *(caller for caller, _ in calls)))):
            continue
        if all(not each.file.is_json and has_own_lines(each) for each in given):
            splices = [without_block(counter), *map(without_argument, given)]
            if not any(
                cut.start <= start < cut.end
                for file, cut in splices
                for start, _ in file.document.comments
            ):
                yield from splices


def unused_length_splices(module: Module, loops: Sequence[Loop]) -> Iterator[FileSplice]:
    """Yield the splices that remove each local value which only gave these loops their length."""
    counts = [loop.declaration.count for loop in loops if loop.declaration.count]
    codes = (c for loop in loops for c in (loop.items, loop.single, *loop.gates) if c)
    kept = {address for code in codes for address in addresses_in(code.expr)}
    for address in sorted({a for count in counts for a in addresses_in(count.expr)} - kept):
        value = _removable(module, address)
        is_length = value and _is_a_length(value.expr)
        if value and is_length and all(each in counts for each in readers_in(module)[address]):
            yield without_argument(value)


def unused_index_splices(chains: Sequence[Chain]) -> Iterator[FileSplice]:
    """Yield the splices that remove each local value which only searched for an instance."""
    module = chains[0].module
    converted = {x.declaration.address: (chain, x) for chain in chains for x in chain.loops}

    def is_replaced(node: Expr, argument: Argument) -> bool:
        own = converted.get(address_of(node.target) or "") if isinstance(node, Index) else None
        key = code_of(argument).part(children(node)[-1]) if own else None
        return bool(own and key and own[1].is_numbered and searched_key(*own, key))

    for local in module.locals.values():
        if not code_of(local.body.arguments["value"]).text.startswith("index("):
            continue
        nodes = [(n, each) for each in readers_in(module)[local.address] for n in walk(each.expr)]
        replaced = {id(children(node)[-1]) for node, each in nodes if is_replaced(node, each)}
        reads = {id(node) for node, _ in nodes if address_of(node) == local.address}
        if reads and reads <= replaced and (value := _removable(module, local.address)):
            yield without_argument(value)


def _removable(module: Module, address: str) -> Argument | None:
    """Return a local value's definition, if only the module's own code would miss it."""
    local = local_at(module, address)
    if not local or local.file.is_json or is_overridden(module):
        return None
    value = local.body.arguments["value"]
    is_alone = has_own_lines(value) and _is_among_code(value)
    return value if is_alone and not is_tested(module.tree, address) else None


def _is_a_length(expr: Expr) -> bool:
    match ungroup(expr):
        case Binary("+", left, right):
            return _is_a_length(left) and _is_a_length(right)
        case Conditional(_, length, Literal(0)) | Conditional(_, Literal(0), length):
            return _is_a_length(length)
        case Call("length", (Call("compact" | "distinct", (measured,)),) | (measured,)):
            return (address_of(measured) or "").startswith(("var.", "local."))
    return False


def _is_among_code(value: Argument) -> bool:
    """Return whether it has no comment above it, and leaves no empty block or stray blank line."""
    text = value.file.document.text
    above = text[: value.start].splitlines()[-2].strip()
    below = "".join(text[value.end :].splitlines()[1:2]).strip()
    if above.startswith(("#", "//")) or above.endswith("*/"):
        return False
    return bool(above and not above.endswith("{")) or below not in ("", "}")
