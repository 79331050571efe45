"""Takes out a variable that only gave the length of a list, once no `count` reads it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pipeline.fix.safety import is_overridden, is_private
from pipeline.fix.source.expressions import addresses_in, arguments_of
from pipeline.fix.source.insertions import has_own_lines, without_argument, without_block
from pipeline.fix.source.splicing import FileSplice
from pipeline.fix.strategies.for_each.loop import Loop
from pipeline.fix.usage import ModuleUsage
from pipeline.terraform.configs.model import Module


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
