"""Writes each frozen map where its list is written: in the module, in a caller or in an input."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from itertools import count
from typing import NamedTuple

from pipeline.fix.moves import suppliers, variables_behind
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.expressions import (
    Code,
    code_of,
    definitions,
    names_in,
    plural_to_singular,
    signature,
)
from pipeline.fix.source.insertions import (
    after_argument,
    after_block,
    assignments,
    before_block,
    block_lines,
    has_own_lines,
)
from pipeline.fix.source.splicing import FileSplice
from pipeline.fix.strategies.frozen.maps import (
    Entries,
    FrozenMap,
    as_value,
    holds,
    literal,
    type_text,
    union,
)
from pipeline.fix.strategies.frozen.origins import (
    Need,
    assignment_of,
    check_fit_for_a_default,
    selected,
    supplying_variable,
    written_keys,
)
from pipeline.fix.tested import settings_in_tests
from pipeline.hcl.syntax import Splat
from pipeline.terraform.configs.addresses import quote
from pipeline.terraform.configs.loader import is_override_file
from pipeline.terraform.configs.local_values import local_at
from pipeline.terraform.configs.model import Argument, Declaration, Module, SourceFile
from pipeline.terraform.configs.references import address_of
from pipeline.terraform.evaluation.environment import DEFAULT, Environment
from pipeline.terraform.values.model import Value

_Lines = list[str]


class _Request(NamedTuple):
    """A map that `reader` needs in `module`, where `lists` are the lists that it is about."""

    frozen: FrozenMap
    name: str
    module: Module
    lists: Sequence[Code]
    reader: Declaration
    needs: Sequence[Need]


class MapWriter:
    """The maps that a batch of rewrites adds. Blocks over one list share one map.

    `trial_inputs` has the value of each new variable in the environments that have no source.
    """

    def __init__(self) -> None:
        self.trial_inputs: dict[Environment, dict[str, Value]] = defaultdict(dict)
        self._splices: list[FileSplice] = []
        self._locals: dict[Declaration, list[_Lines]] = defaultdict(list)
        self._taken: dict[Module, set[str]] = defaultdict(set)
        self._written: list[tuple[FrozenMap, str]] = []
        self._derived: dict[object, str] = {}
        self._passed_maps: dict[object, list[tuple[Set[object], str]]] = defaultdict(list)

    def splices(self) -> Iterator[FileSplice]:
        yield from self._splices
        for reader, values in self._locals.items():
            lines = [line for value in values for line in ("", *value)][1:]
            yield before_block(reader, block_lines("locals", lines))

    def reference(self, frozen: FrozenMap, reader: Declaration) -> str:
        """Return the name by which the block reads the map, which is written if it is new."""
        for other, text in self._written:
            if _is_same(other, frozen):
                return text
        needs = [Need.of(use, entries) for use, entries in frozen.entries.items()]
        request = _Request(frozen, frozen.name, frozen.module, frozen.lists, reader, needs)
        self._written.append((frozen, text := _existing(request) or self._supply(request)))
        return text

    def local(
        self, module: Module, name: str, comment: str, value: str, reader: Declaration
    ) -> str:
        """Return the name of a local value with this expression, which is written if it is new."""
        if (module, value) not in self._derived:
            found = (n for n, d in module.locals.items() if d.body.arguments["value"].text == value)
            if not (known := next(found, None)):
                known = self.free_name(module, name)
                self._locals[reader].append([f"# {comment}", *f"{known} = {value}".split("\n")])
            self._derived[module, value] = f"local.{known}"
        return self._derived[module, value]

    def free_name(self, module: Module, wanted: str) -> str:
        taken = {*module.locals, *module.variables, *self._taken[module]}
        name = next(n for i in count(1) if (n := wanted + f"_{i}" * (i > 1)) not in taken)
        self._taken[module].add(name)
        return name

    def _supply(self, request: _Request) -> str:
        if keys := written_keys(request.module, request.lists[0], request.needs):
            _check_own(request, request.frozen.inputs)
            entries = next(filter(None, (need.entries for need in request.needs)))
            return self._add_local(request, literal(entries, keys))
        variable = supplying_variable(request.module, request.lists, request.needs)
        return self._variable(request, variable) if variable else self._own(request)

    def _own(self, request: _Request) -> str:
        """Return a local value that holds the map, or a read of one that holds several."""
        _check_own(request, [*request.frozen.lists, *request.frozen.inputs])
        needs = [each for each in request.needs if not _is_trial(request, each)] or request.needs
        maps = [need.entries for need in needs]
        merged = union(maps)
        if merged is not None and (merged in maps or not maps):
            return self._add_local(request, literal(merged))
        if found := selected(request.module, request.lists, needs):
            selector, by_choice = found
            word = re.split(r"\W", selector)[-1]
            named = request._replace(name=f"{request.name}_by_{word}")
            whole = self._add_local(named, literal(by_choice))
            has_fallback = selector == "terraform.workspace" and DEFAULT in by_choice
            value = f"lookup({whole}, {selector}, {f'{whole}.{DEFAULT}' if has_fallback else '{}'})"
            comment = f"Those of this {word}."
            return self.local(request.module, request.name, comment, value, request.reader)
        if merged is None:
            raise _conflict()
        return self._add_local(request, literal(merged))

    def _add_local(self, request: _Request, value: _Lines) -> str:
        module = request.module
        name = self.free_name(module, request.name)
        lines = [f"# {request.frozen.comment}", *assignments([(name, value)])]
        items = request.lists[0].operand_of("keys") or request.lists[0]
        holders = [local_at(module, address_of(each.expr)) for each in definitions(module, items)]
        holder = next(filter(None, reversed(holders)), None)
        beside = holder.body.arguments["value"] if holder else None
        if beside and _takes_new_values(module, beside.file) and has_own_lines(beside):
            self._splices.append(after_argument(beside, lines))
        else:
            self._locals[request.reader].append(lines)
        return f"local.{name}"

    def _variable(self, request: _Request, beside: Declaration) -> str:
        """Return a new variable, which is set wherever the variable `beside` is."""
        if settings_in_tests(request.frozen.usage, request.module, beside) != []:
            raise Declined(
                FixReason.INDEX_AS_VALUE,
                f"An argument needs the position, and the tests that set {beside.address} would"
                " lack the map that keeps it",
                "Store today's value with each element, in the tests too, and run the fix again",
            )
        name = self.free_name(request.module, request.name)
        by_call: dict[Declaration, list[Need]] = defaultdict(list)
        by_input: dict[tuple[SourceFile, int], tuple[Argument, list[Entries]]] = {}
        unset: list[Need] = []
        deciding = {beside.name, *variables_behind(request.module, [c.expr for c in request.lists])}
        for need in request.needs:
            environment, call = need.environment, need.module.call
            is_given = not deciding.isdisjoint(environment.variables)
            if call is None and _is_trial(request, need) and is_given:
                self.trial_inputs[environment][name] = as_value(need.entries)
            elif call and beside.name in call.declaration.body.arguments:
                by_call[call.declaration].append(need)
            elif call is None and beside.name in environment.variables and need.entries:
                loader = request.frozen.usage.loader_of(environment)
                at = assignment_of(loader, environment, beside.name)
                by_input.setdefault((at.file, at.start), (at, []))[1].append(need.entries)
            else:
                unset.append(need)
        check_fit_for_a_default(request.module, beside, unset)
        served = {c: each for c, each in by_call.items() if _may_be_filled(c, beside, each)}
        _check_wrappers(request, beside, served.keys())
        for at, maps in by_input.values():
            self._splices.append(after_argument(at, assignments([(name, _merged(maps))])))
        # The call with the most instances goes first, so that its map can serve the rest.
        for declaration, needs in sorted(served.items(), key=lambda each: -_filled(each[1])):
            given = declaration.body.arguments[beside.name]
            value = self._passed(request, declaration, given, needs)
            self._splices.append(after_argument(given, assignments([(name, value)])))
        filled = [need.entries for need in request.needs if need.entries]
        settings = [
            ("description", [quote(request.frozen.comment)]),
            ("type", [type_text(filled or request.frozen.entries.values())]),
            ("default", _merged([n.entries for n in unset if n.entries] or [_by_default(request)])),
        ]
        lines = block_lines(f'variable "{name}"', assignments(settings))
        self._splices.append(after_block(beside, lines))
        return f"var.{name}"

    def _passed(
        self, inner: _Request, call: Declaration, given: Argument, needs: Sequence[Need]
    ) -> _Lines:
        """Return what a call passes for the map, beside the list `given`."""
        outer = [need.in_caller() for need in needs]
        caller, lists = outer[0].module.module, [code_of(given)]
        is_named = local_at(caller, address_of(lists[0].expr)) is not None
        is_per_instance = not names_in([given.expr]).isdisjoint({"each", "count"})
        name = inner.name if is_named else f"{call.name.replace('-', '_')}_{inner.name}"
        if is_per_instance and any(need.entries != needs[0].entries for need in needs):
            if not call.for_each:
                raise _conflict()
            lists = [code_of(call.for_each), *lists]
            request = _Request(inner.frozen, name, caller, lists, call, Need.by_call_key(needs))
            return [f"lookup({self._shared(request)}, each.key, {{}})"]
        maps = [need.entries for need in outer]
        if not is_named and (keys := written_keys(caller, lists[0], outer)):
            return literal(next(filter(None, maps)), keys)
        if variable := supplying_variable(caller, lists, outer):
            name = _renamed(inner.name, given.name, variable.name) or name
        elif not is_named:
            if all(each == maps[0] for each in maps):
                return literal(maps[0])
        else:
            name = _renamed(inner.name, given.name, lists[0].text.partition(".")[2]) or name
        return [self._shared(_Request(inner.frozen, name, caller, lists, call, outer))]

    def _shared(self, request: _Request) -> str:
        """Return the caller's map. Calls that pass one list pass one map."""
        module = request.module
        needed = {(need.module, repr(need.entries)) for need in request.needs if need.entries}
        earlier = self._passed_maps[module, signature(module, request.lists[0])]
        for served, text in earlier:
            if needed <= served:
                return text
        earlier.append((needed, text := _existing(request) or self._supply(request)))
        return text


def _by_default(request: _Request) -> Entries:
    """Return the entries for the list's own default, which the next caller may keep."""
    frozen, usage = request.frozen, request.frozen.usage
    if request.module.tree is not usage.loader.tree:
        return {}
    found = usage.uses_by_default(frozen.module, request.module)
    return union(filter(None, map(frozen.entries_in, found))) or {}


def _check_wrappers(request: _Request, beside: Declaration, served: Set[Declaration]) -> None:
    """Raise Declined if a call hands on its own callers' list, and would not hand on their map."""
    above = (each for use in request.frozen.left_to_callers for each in use.module.ancestry())
    for instance in (each for each in above if each.module is request.module):
        call = instance.call.declaration if instance.call else None
        if call and call not in served and beside.name in call.body.arguments:
            raise Declined(
                FixReason.INDEX_AS_VALUE,
                f"An argument needs the position, and those who supply {beside.name} through"
                f" {call.address} ({call.file.path}:{call.line}) could not set a map",
                "Store today's value with each element, read it from there, and run the fix again",
            )


def _may_be_filled(call: Declaration, variable: Declaration, needs: Sequence[Need]) -> bool:
    """Return whether the call passes elements, or a variable that may come to have some."""
    passed = address_of(call.body.arguments[variable.name].expr) or ""
    return bool(_filled(needs)) or passed.startswith("var.")


def _filled(needs: Sequence[Need]) -> int:
    return len({need.environment for need in needs if need.entries})


def _check_own(request: _Request, deciding: Sequence[Code]) -> None:
    """Raise Declined if a local value would hold what callers out of sight decide."""
    frozen, folder = request.frozen, request.module.folder
    is_open = any(use.environment.module == folder for use in frozen.left_to_callers)
    if is_open and folder in suppliers(frozen.usage, frozen.module, [c.expr for c in deciding]):
        raise Declined(
            FixReason.INDEX_AS_VALUE,
            "An argument needs the position, and what each element has depends on the inputs of"
            " callers out of sight, who could not set a map",
            "Store today's value with each element, read it from there, and run the fix again",
        )


def _is_trial(request: _Request, need: Need) -> bool:
    return request.frozen.usage.is_trial(need.environment)


def _takes_new_values(module: Module, file: SourceFile) -> bool:
    """Return whether the file is plain code, and no symlink to what other modules may share."""
    is_plain = not (file.is_json or is_override_file(file.path.rpartition("/")[2]))
    return is_plain and module.tree.link_target(file.path) is None


def _is_same(one: FrozenMap, other: FrozenMap) -> bool:
    """Return whether the map `one` serves for `other` too."""

    def about(each: FrozenMap) -> object:
        # A field of each element, as in `var.disks[*].name`, is at the element's position.
        lists = (c.part(c.expr.source) if isinstance(c.expr, Splat) else c for c in each.lists)
        return each.module, each.name, [signature(each.module, c) for c in lists]

    # Each block has trials of its own, and nothing is written for those.
    real = (use for use in other.entries if not other.usage.is_trial(use.environment))
    return one is other or (
        about(one) == about(other)
        and all(one.entries.get(use, {}) == other.entries[use] for use in real)
    )


def _existing(request: _Request) -> str | None:
    """Return the map that an earlier fix wrote for the same list."""
    module, name, needs = request.module, request.name, request.needs
    if not any(need.entries for need in needs):
        return None
    if name in module.locals and all(holds(n.module.local(name), n.entries) for n in needs):
        return f"local.{name}"
    if name in module.variables and all(holds(n.module.variable(name), n.entries) for n in needs):
        return f"var.{name}"
    return None


def _renamed(name: str, inner: str, outer: str) -> str | None:
    """Return the map's name for a caller that calls the list `outer` and not `inner`."""
    old, new = (plural_to_singular(each.replace("-", "_")) for each in (inner, outer))
    return name.replace(old, new, 1) if old in name or old == new else None


def _merged(maps: Sequence[Entries]) -> _Lines:
    if (merged := union(maps)) is None:
        raise _conflict()
    return literal(merged)


def _conflict() -> Declined:
    return Declined(
        FixReason.INDEX_AS_VALUE,
        "An argument needs the position, and one element has different positions in uses that"
        " would have to share a map",
        "Store today's value with each element, read it from there, and run the fix again",
    )
