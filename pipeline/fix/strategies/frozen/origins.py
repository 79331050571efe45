"""Where the elements of a list are written, which is where a map about them belongs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import (
    Code,
    addresses_behind,
    addresses_in,
    defined,
    parsed,
    variable_at,
)
from pipeline.fix.strategies.evaluating import evaluate
from pipeline.fix.strategies.frozen.maps import Entries
from pipeline.fix.usage import ModuleUse, describe
from pipeline.hcl.syntax import Literal, ObjectOf, Template, TupleOf, walk
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Argument, Declaration, Module, SourceFile
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.values.model import Map, Seq, Value
from pipeline.terraform.values.secrets import is_secret_name, looks_like_credential


class Need(NamedTuple):
    """The entries that a module instance needs. `texts` are the strings in them, keys first."""

    environment: Environment
    module: ModuleInstance
    entries: Entries
    texts: tuple[frozenset[str], frozenset[str]]

    @staticmethod
    def of(use: ModuleUse, entries: Entries) -> Need:
        keys = frozenset(part for key in entries for part in (key, *key.split(":")))
        values = frozenset(each for each in entries.values() if isinstance(each, str))
        return Need(*use, entries, (keys, values))

    def in_caller(self) -> Need:
        assert self.module.call
        return self._replace(module=self.module.call.block.parent)

    @staticmethod
    def by_call_key(needs: Sequence[Need]) -> list[Need]:
        """Return what the callers need, with the entries of each instance of the call apart."""
        found: dict[ModuleInstance, Need] = {}
        for need in needs:
            assert need.module.call
            outer = need.in_caller()
            known = found.get(outer.module) or outer._replace(entries={})
            entries = {str(need.module.call.key): need.entries} if need.entries else {}
            texts = known.texts[0] | need.texts[0], known.texts[1] | need.texts[1]
            found[outer.module] = known._replace(entries={**known.entries, **entries}, texts=texts)
        return list(found.values())

    def evaluate(self, code: Code) -> Value:
        return evaluate(ModuleUse(self.environment, self.module), code)


def supplying_variable(
    module: Module, lists: Sequence[Code], needs: Sequence[Need]
) -> Declaration | None:
    """Return the variable that holds the elements, if one does. Others may only choose a list."""
    behind = addresses_behind(module, (code.expr for code in lists))
    variables = [found for each in behind if (found := variable_at(module, each))]
    if not any(need.entries for need in needs):
        return variables[0] if variables else None
    for side in (0, 1):
        for variable in variables:
            if any(
                _has_any(need.module.variable(variable.name), need.texts[side]) for need in needs
            ):
                return variable
    # The keys are made from the elements, and do not show in them.
    direct = variable_at(module, next(iter(addresses_in(defined(module, lists[0]).expr)), None))
    is_listed = direct and any(isinstance(n.module.variable(direct.name), Seq) for n in needs)
    return direct if is_listed else None


def check_fit_for_a_default(module: Module, beside: Declaration, needs: Sequence[Need]) -> None:
    """Raise Declined if the variable is empty and the module works the elements out instead.

    They then follow other inputs, and a default would hold what one environment has.
    """
    for need in needs:
        given = need.module.variable(beside.name)
        if isinstance(given, Seq) and not given.items:
            for key in need.entries:
                if not all(_is_spelled(module, part) for part in key.split(":")):
                    raise Declined(
                        FixReason.INDEX_AS_VALUE,
                        f"An argument needs the position, and in {describe(need.environment)} the"
                        f" elements are worked out because {beside.address} is empty",
                        "Store today's value with each element, and run the fix again",
                    )


def _is_spelled(module: Module, text: str) -> bool:
    return any(text in file.code for file in module.files)


def _has_any(value: Value, texts: frozenset[str]) -> bool:
    if isinstance(value, str):
        # A list may be encoded in a string.
        parts = re.split(r'[\s,"\[\]]+', value)
        return (len(parts) > 1 or value in texts) and not texts.isdisjoint(parts)
    return isinstance(value, Seq | Map) and not texts.isdisjoint(_texts(value))


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, Map):
        yield from value.items
        yield from (text for item in value.items.values() for text in _texts(item))
    elif isinstance(value, Seq):
        yield from (text for item in value.items for text in _texts(item))
    elif isinstance(value, str):
        yield value


def written_keys(module: Module, items: Code, needs: Sequence[Need]) -> list[str] | None:
    """Return the keys as the list spells them, such as `"${var.region}a"`, if it computes any."""
    made = defined(module, items)
    filled = [need for need in needs if need.entries]
    if not isinstance(made.expr, TupleOf) or not filled:
        return None
    parts = [made.part(item) for item in made.expr.items]
    if all(isinstance(part.expr, Literal) for part in parts) or any("\n" in p.text for p in parts):
        return None
    for need in filled:
        is_alike = list(need.entries.values()) == list(filled[0].entries.values())
        if not is_alike or [need.evaluate(part) for part in parts] != list(need.entries):
            return None
    return [p.text if isinstance(p.expr, Literal | Template) else f"({p.text})" for p in parts]


def selected(
    module: Module, lists: Sequence[Code], needs: Sequence[Need]
) -> tuple[str, dict[str, Any]] | None:
    """Return a string that decides the entries, such as `var.env`, and the entries for each."""
    for address in addresses_behind(module, (code.expr for code in lists)):
        if not address.startswith(("var.", "local.", "terraform.")) or is_secret_name(address):
            continue
        found: dict[str, Any] = {}
        for need in needs:
            choice = need.evaluate(parsed(address))
            if not isinstance(choice, str) or looks_like_credential(choice):
                break
            if found.setdefault(choice, need.entries) != need.entries:
                break
        else:
            return address, {choice: entries for choice, entries in found.items() if entries}
    return None


def assignment_of(loader: Loader, environment: Environment, name: str) -> Argument:
    """Return where a variables file or Terragrunt's `inputs` sets a root module's variable."""
    path = environment.variables[name].path
    file = loader.document(loader.tree, path) if path.endswith((".tfvars", ".hcl")) else None
    found = []
    for attribute in file.document.attributes if isinstance(file, SourceFile) else ():
        assert isinstance(file, SourceFile)
        if attribute.name == name:
            found.append(Argument(name, attribute.expr, file, attribute.start, attribute.end))
        elif attribute.name == "inputs" and environment.is_terragrunt:
            objects = (node for node in walk(attribute.expr) if isinstance(node, ObjectOf))
            found += [
                Argument(name, value, file, key.start, value.end)
                for node in objects
                for key, value in node.items
                if isinstance(key, Literal) and key.value == name
            ]
    if len(found) != 1:
        raise Declined(
            FixReason.INDEX_AS_VALUE,
            f"An argument needs the position, and {describe(environment)} gets the list from"
            f" {path}, where no map can be written beside it",
            "Set the list in a .tfvars file in the folder, and run the fix again",
        )
    return found[0]
