"""The positional blocks inside a remote module that a call's changed arguments may reach."""

from __future__ import annotations

from collections.abc import Iterator, Set
from functools import lru_cache
from typing import TypeAlias

from pipeline.analysis.incidents.outlines import Outline, cut
from pipeline.analysis.incidents.prefilter import keyed_by_callers, positional_blocks
from pipeline.analysis.incidents.suspects import INSTANCES, positional_arguments, source_text
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Declaration, Module

Route: TypeAlias = tuple[str, ...]
"""The addresses of the module calls that lead to a block, and then the block's."""


def inner_suspects(
    loader: Loader,
    caller: Module,
    call: Declaration,
    changed: Set[str],
    callers: tuple[Module, ...] = (),
) -> Iterator[Route]:
    """Yield the way from the called module to each block that is worth evaluating."""
    module = loader.child(caller, call)
    if isinstance(module, str) or module in callers:
        return
    outline = _outline_of(module)
    inputs = _ChangedInputs(module, outline, changed)
    blocks, keyed = list(positional_blocks(outline)), keyed_by_callers(outline)
    if names := keyed.keys() & changed:
        names &= positional_arguments(_outline_of(caller), call)
        blocks += [block for name in sorted(names) for block in keyed[name]]
    for address in dict.fromkeys(block.address for block in blocks):
        if inputs.reach(address, INSTANCES):
            yield (address,)
    for inner in module.calls.values():
        if passed := inputs.passed_by(inner):
            for route in inner_suspects(loader, module, inner, passed, (*callers, module)):
                yield inner.address, *route


class _ChangedInputs:
    """Follows references within one module back to the variables that a commit changed."""

    def __init__(self, module: Module, outline: Outline, names: Set[str]) -> None:
        self._module, self._outline, self._names = module, outline, names
        self._known: dict[tuple[str, str], bool] = {}

    def reach(self, address: str, member: str) -> bool:
        if (node := (address, member)) not in self._known:
            self._known[node] = False  # In case it refers to itself.
            sources = (source_text(each, member) for each in self._outline.find(address))
            self._known[node] = any(self._read(*read) for each in sources for read in each.reads)
        return self._known[node]

    def passed_by(self, call: Declaration) -> set[str]:
        """Return the arguments of a call that they reach."""
        is_repeated_by_them = self.reach(call.address, INSTANCES)
        return {
            name
            for name, argument in call.body.arguments.items()
            if self.reach(call.address, name) or (is_repeated_by_them and "each." in argument.text)
        }

    def _read(self, address: str, attribute: str | None) -> bool:
        kind, _, name = address.partition(".")
        if kind == "var":
            return name in self._names
        if kind == "local":
            return self.reach(address, "value")
        if kind == "module" and (call := self._module.calls.get(name)) and self.passed_by(call):
            return True
        return self.reach(address, INSTANCES) or bool(attribute and self.reach(address, attribute))


def _outline_of(module: Module) -> Outline:
    return _outline(tuple((file.document.text, file.is_json) for file in module.files))


@lru_cache(maxsize=200)
def _outline(files: tuple[tuple[str, bool], ...]) -> Outline:
    return Outline([cut(text.encode(errors="surrogateescape"), is_json) for text, is_json in files])
