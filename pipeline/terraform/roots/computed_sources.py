"""A module block's `source` and `version`, where they are computed from locals and variables.

Terraform works them out at `init`, once for each root module and set of inputs. A module is loaded
once for all of those, so its call is followed only where they agree.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from pipeline.conventions import Conventions
from pipeline.hcl.syntax import Expr
from pipeline.sources.tree import Tree, Unreadable, folder_of, join, overview
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.loader import CallSource, Loader, is_local_source
from pipeline.terraform.configs.mentions import folders_mentioning
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.references import FreeNames, references, traversal
from pipeline.terraform.evaluation.environment import DEFAULT, Environment, Input
from pipeline.terraform.evaluation.meter import LimitReached
from pipeline.terraform.evaluation.modules import ModuleInstance
from pipeline.terraform.evaluation.root import Evaluation
from pipeline.terraform.providers.catalogue import Catalogue
from pipeline.terraform.roots.environments import StatedEnvironment, environments, has_backend
from pipeline.terraform.roots.layout import TERRAGRUNT_FILE
from pipeline.terraform.roots.terragrunt.units import is_unit, source_folder
from pipeline.terraform.values.conversion import convert
from pipeline.terraform.values.model import STRING, EvalError, Value
from pipeline.terraform.values.unknowns import is_sensitive, reasons_in

MAX_EVALUATIONS = 5_000
_FROM_OUTSIDE = frozenset({"var", "path", "terraform", "tofu"})


class _NotKnown(Exception):
    """The message goes on from "the module's source" or "the module's version"."""


def computed_source(
    stated: Sequence[StatedEnvironment],
    conventions: Conventions,
    loader: Loader,
    module: Module,
    call: Declaration,
) -> CallSource | str:
    """Return what the call names in every environment, or why there is no one such value."""
    constants, found = _Constants(loader, stated, conventions), []
    for name in CallSource._fields:
        try:
            argument = call.meta.arguments.get(name)
            values = constants.texts(module, argument.expr) if argument else {None}
            if len(values) > 1:
                raise _NotKnown("differs by environment or by caller")
        except _NotKnown as problem:
            return f"the module's {name} {problem}"
        except (LimitReached, RecursionError) as limit:
            return f"the module's {name} is not known: {limit}"
        found.append(values.pop())
    source, version = found
    return CallSource(source, version) if source else "the module's source is empty"


class _Constants:
    """Evaluates expressions that may use only locals and variables.

    `_callees` are the modules whose callers are being looked for: none of them is its own caller.
    """

    def __init__(
        self, loader: Loader, stated: Sequence[StatedEnvironment], conventions: Conventions
    ) -> None:
        self._loader, self._stated, self._conventions = loader, stated, conventions
        self._catalogue = Catalogue()
        self._callees: list[Module] = []
        self._is_searching_widely = False
        self._room = MAX_EVALUATIONS

    def texts(self, module: Module, expr: Expr) -> set[str | None]:
        inputs = self._inputs(module, _read_from_outside(module, [expr]))
        return {_text(self._evaluate(module, each, expr)) for each in inputs}

    def _evaluate(self, module: Module, inputs: Environment, expr: Expr) -> Value:
        if (room := self._room - 1) < 0:
            raise LimitReached(f"it takes more than {MAX_EVALUATIONS:,} evaluations")
        self._room = room
        evaluation = Evaluation(self._loader, inputs, self._catalogue)
        return ModuleInstance(evaluation, module, None).scope.attempt(expr)

    def _inputs(self, module: Module, outside: set[str]) -> list[Environment]:
        """Return each environment that reaches the module, with the variables that it has there."""
        if not outside:
            return [Environment(".", DEFAULT, "." if module.package else module.folder)]
        if module.package:
            raise _NotKnown(f"depends on {min(outside)}, inside a remote module")
        self._callees.append(module)
        try:
            callers = self._callers(module)
            passed = [each for call in callers for each in self._passed(*call, outside)]
        finally:
            self._callees.pop()
        roots = self._units_running(module.folder)
        is_stated = any(each.root != "*" and each.covers(module.folder) for each in self._stated)
        if is_stated or not (roots or (callers and not has_backend(module))):
            roots = list(dict.fromkeys([module.folder, *roots]))
        for root in roots:
            passed += environments(self._loader, root, self._stated, self._conventions)
        return passed

    def _passed(self, caller: Module, call: Declaration, wanted: set[str]) -> Iterator[Environment]:
        given = {n: each for n, each in call.body.arguments.items() if f"var.{n}" in wanted}
        # The workspace and `path.module` are the root module's, so they are wanted of it too.
        outside = {name for name in wanted if not name.startswith("var.")}
        outside |= _read_from_outside(caller, (each.expr for each in given.values()))
        for inputs in self._inputs(caller, outside):
            variables = {
                name: Input(self._evaluate(caller, inputs, each.expr), each.file.path)
                for name, each in given.items()
            }
            yield replace(inputs, variables=variables)

    def _callers(self, module: Module) -> list[tuple[Module, Declaration]]:
        naming, others = folders_mentioning(self._loader.tree, module.folder)
        found = self._calls_to(module, naming)
        # Each of these may call any other, and asking that of all in turn would never end.
        if not self._is_searching_widely:
            self._is_searching_widely = True
            try:
                found += self._calls_to(module, others)
            finally:
                self._is_searching_widely = False
        return found

    def _calls_to(self, module: Module, folders: list[str]) -> list[tuple[Module, Declaration]]:
        return [
            (caller, call)
            for caller in map(self._loader.module, folders)
            if caller not in self._callees
            for call in caller.calls.values()
            if module.folder in self._targets(caller, call)
        ]

    def _targets(self, caller: Module, call: Declaration) -> set[str]:
        """Return the local folders that a call is known to name in any environment."""
        found = set()
        with suppress(_NotKnown, Unreadable):
            argument = call.meta.arguments.get("source")
            literal = literal_string(argument)
            for source in (
                self.texts(caller, argument.expr) if argument and not literal else [literal]
            ):
                if source and is_local_source(source):
                    path = join(caller.folder, source.replace("\\", "/"))
                    found.add(caller.tree.resolve(path))
        return found

    def _units_running(self, folder: str) -> list[str]:
        loader = self._loader
        units = filter(lambda unit: is_unit(loader, unit), _terragrunt_folders(loader.tree))
        return [unit for unit in units if source_folder(loader, unit) == folder]


@overview
def _terragrunt_folders(tree: Tree) -> list[str]:
    return [folder_of(path) for path in tree.paths() if path.rpartition("/")[2] == TERRAGRUNT_FILE]


def _read_from_outside(module: Module, exprs: Iterable[Expr]) -> set[str]:
    """Return the variables and the like that are read, also through locals."""
    found, free_names, waiting = set(), FreeNames(), list(exprs)
    for expr in waiting:
        for names in map(traversal, references(expr)):
            address = ".".join(names[:2])
            if names[0] not in free_names.of(expr) or address in found:
                continue
            if len(names) < 2 or names[0] not in {"local", *_FROM_OUTSIDE}:
                raise _NotKnown(f"depends on {address}, which is no constant")
            found.add(address)
            if names[0] == "local" and (local := module.locals.get(names[1])):
                waiting.append(local.body.arguments["value"].expr)
    return {address for address in found if not address.startswith("local.")}


def _text(value: Value) -> str | None:
    if is_sensitive(value):
        raise _NotKnown("is sensitive")
    if reasons := reasons_in(value):
        raise _NotKnown(f"is not known: {min(map(str, reasons))}")
    with suppress(EvalError):
        if (text := convert(value, STRING)) is None or isinstance(text, str):
            return text
    raise _NotKnown("is not a string")
