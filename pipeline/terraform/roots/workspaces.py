"""The workspaces that a root module expects, inferred from how it uses `terraform.workspace`.

A *selector* is the workspace's name or a simple string function of it. Where one picks from a map
or is compared with a literal, running it backwards from the keys or the literal gives the names.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from pipeline.hcl.syntax import (
    Binary,
    Call,
    Conditional,
    Expr,
    GetAttr,
    Index,
    Literal,
    Name,
    ObjectOf,
    Template,
    ungroup,
    walk,
)
from pipeline.terraform.configs.declarations import literal_string
from pipeline.terraform.configs.model import Argument, Module
from pipeline.terraform.evaluation.access import Operand
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.environment import Input
from pipeline.terraform.evaluation.expressions import EvalContext
from pipeline.terraform.roots.layout import SHARED
from pipeline.terraform.roots.namespaces import Namespace, value_of
from pipeline.terraform.values.model import Cause, EvalError, Map, Reason, Seq, Value
from pipeline.terraform.values.unknowns import derived, unmark

Inverse: TypeAlias = Callable[[str], str]

_MAX_DEPTH = 20
_VALID_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")
_UNSET = derived("workspace", reason=Reason(Cause.INPUT, "terraform.workspace"))


class Workspaces(NamedTuple):
    """The workspace names that a module's source mentions.

    `exhaustive` is false where any other name, such as `default`, would work too.
    """

    names: tuple[str, ...] = ()
    exhaustive: bool = False


def reads_workspace(module: Module) -> bool:
    return any("terraform.workspace" in file.document.text for file in module.files)


def fixed_workspace(module: Module) -> str | None:
    """Return the one workspace that a `cloud` block names."""
    for settings in module.of_kind("terraform"):
        for cloud in (block for block in settings.body.blocks if block.type == "cloud"):
            for block in cloud.body.blocks:
                if name := literal_string(block.body.arguments.get("name")):
                    return name
    return None


def infer_workspaces(module: Module, variables: Mapping[str, Input]) -> Workspaces:
    if not reads_workspace(module):
        return Workspaces()
    search = _Search(module, variables)
    for argument in search.arguments():
        for node in walk(argument.expr):
            if type(node) in (Index, Call, Binary):
                search.visit(node, argument)
    return search.result()


class _Search:
    def __init__(self, module: Module, variables: Mapping[str, Input]) -> None:
        self._module = module
        self._variables = variables
        self._locals = {name: d.body.arguments["value"] for name, d in module.locals.items()}
        self._names: dict[str, Operand] = {
            "local": Namespace(self._locals, lambda n: value_of(self._locals[n], self._context)),
            "var": Namespace(module.variables, self._variable),
            "path": Map({"module": ".", "root": ".", "cwd": "."}),
        }
        self._context = EvalContext(
            lambda name: self._names.get(name, _UNSET), tree=module.tree, cwd=module.folder
        )
        self._inverses: dict[str, Inverse | None] = {}
        self._keys: dict[str, tuple[str, ...]] = {}
        self._tables: Counter[tuple[str, ...]] = Counter()
        self._mentioned: set[str] = set()
        self._is_composed = False

    def arguments(self) -> Iterator[Argument]:
        """Yield those whose text names a selector: walking all of them would cost far more."""
        selectors = [f"local.{name}" for name in self._locals if self._local_inverse(name, 0)]
        wanted = re.compile(
            rf"(?:{'|'.join(map(re.escape, ['terraform.workspace', *selectors]))})\b"
        )
        for declaration in self._module.declarations:
            text = declaration.file.document.text
            if not wanted.search(text, declaration.start, declaration.end):
                continue
            for body in (declaration.meta, declaration.body):
                for _, argument in body.all_arguments():
                    if wanted.search(argument.file.document.text, argument.start, argument.end):
                        yield argument

    def visit(self, node: Expr, argument: Argument) -> None:
        match node:
            case Index(table, key) | Call("lookup", (table, key, *_)):
                if inverse := self._inverse(key, 0):
                    text = argument.file.text(table)
                    if text not in self._keys:
                        self._keys[text] = self._keys_of(table)
                    has_default = isinstance(node, Call) and len(node.args) > 2
                    self._note(inverse, self._keys[text], exhaustive=not has_default)
            case Binary("==" | "!=", left, right):
                for selector, other in ((left, right), (right, left)):
                    if inverse := self._inverse(selector, 0):
                        self._note(inverse, [self._evaluate(other)])
            case Call("contains", (collection, selector)):
                inverse = self._inverse(selector, 0)
                if inverse and isinstance(items := self._evaluate(collection), Seq):
                    self._note(inverse, items.items)
            case Call("file", (Template() as path,)):
                if inverse := self._inverse(path, 0):
                    self._note(inverse, self._files_like(path), exhaustive=True)

    def result(self) -> Workspaces:
        if not self._tables:
            return Workspaces(tuple(sorted(self._mentioned)), self._is_composed)
        # Comparisons are often boilerplate; the most used map says which workspaces exist.
        main = set(max(self._tables, key=lambda names: (self._tables[names], len(names))))
        related = (names for names in self._tables if main.intersection(names))
        return Workspaces(tuple(sorted(main.union(*related))), True)

    def _note(self, inverse: Inverse, results: Sequence[Value], exhaustive: bool = False) -> None:
        texts = [text for text in results if isinstance(text, str) and text]
        keys = [text for text in texts if text == "default" or text not in SHARED]
        names = tuple(filter(_VALID_NAME.fullmatch, map(inverse, keys)))
        if exhaustive and names:
            self._tables[names] += 1
        self._mentioned.update(names)
        self._is_composed |= any(name not in keys for name in names)

    def _variable(self, name: str) -> Value:
        if name in self._variables:
            return self._variables[name].value
        default = self._module.variables[name].body.arguments.get("default")
        return value_of(default, EvalContext()) if default else _UNSET

    def _evaluate(self, expr: Expr) -> Value:
        try:
            return unmark(evaluate_constant(expr, self._context))
        except EvalError:
            return _UNSET

    def _keys_of(self, table: Expr) -> tuple[str, ...]:
        match table:
            case GetAttr(Name("local"), name) if name in self._locals:
                table = self._locals[name].expr
        # The values are often most of the module, so a written-out map is not evaluated.
        if isinstance(table, ObjectOf):
            keys = (self._evaluate(key) for key, _ in table.items)
            return tuple(key for key in keys if isinstance(key, str))
        value = self._evaluate(table)
        return tuple(value.items) if isinstance(value, Map) else ()

    def _files_like(self, path: Template) -> Sequence[Value]:
        parts = (self._evaluate(part) for part in path.parts)
        pattern = "".join(part if isinstance(part, str) else "*" for part in parts)
        fixed, slash, _ = pattern.partition("*")[0].rpartition("/")
        found = self._fileset(fixed or ".", pattern[len(fixed + slash) :])
        return [f"{fixed}{slash}{name}" for name in found]

    def _fileset(self, folder: str, pattern: str) -> Sequence[Value]:
        arguments = (Literal(folder, 0, 0), Literal(pattern, 0, 0))
        found = self._evaluate(Call("fileset", arguments, False, 0, 0))
        return found.items if isinstance(found, Seq) else ()

    def _local_inverse(self, name: str, depth: int) -> Inverse | None:
        if name not in self._inverses and name in self._locals:
            self._inverses[name] = None
            self._inverses[name] = self._inverse(self._locals[name].expr, depth + 1)
        return self._inverses.get(name)

    def _inverse(self, expr: Expr, depth: int) -> Inverse | None:
        """Return a function from the expression's result to the workspace, if it has one."""
        if depth > _MAX_DEPTH:
            return None
        match ungroup(expr):
            case GetAttr(Name("terraform"), "workspace"):
                return str
            case GetAttr(Name("local"), name):
                return self._local_inverse(name, depth)
            case Call("lower" | "tostring" | "trimspace", (inner,)):
                return self._inverse(inner, depth + 1)
            case Conditional(_, then, otherwise):
                return self._inverse(then, depth + 1) or self._inverse(otherwise, depth + 1)
            case Call("trimprefix" | "trimsuffix" as name, (inner, affix)):
                return self._affixed(name, inner, affix, depth)
            case Call("replace", (inner, affix, Literal(""))):
                return self._affixed("replace", inner, affix, depth)
            case Call("substr", (inner, Call("length", (affix,)), _)):
                return self._affixed("trimprefix", inner, affix, depth)
            case Template(parts):
                return self._embedded(parts, depth)
        return None

    def _affixed(self, function: str, inner: Expr, affix: Expr, depth: int) -> Inverse | None:
        inverse = self._inverse(inner, depth + 1)
        if not inverse or not isinstance(text := self._evaluate(affix), str):
            return None
        if function == "replace" and (len(text) < 2 or text.startswith("/")):
            return None
        if function == "trimsuffix" or (function == "replace" and text.startswith(("-", "_"))):
            return lambda result: inverse(result + text)
        return lambda result: inverse(text + result)

    def _embedded(self, parts: Sequence[Expr], depth: int) -> Inverse | None:
        found = [(at, inv) for at, p in enumerate(parts) if (inv := self._inverse(p, depth + 1))]
        if len(found) != 1:
            return None
        [(at, inverse)] = found
        texts = [self._evaluate(part) for part in (*parts[:at], *parts[at + 1 :])]
        known = [re.escape(text) for text in texts if isinstance(text, str)]
        if len(known) < len(texts):
            return None
        shape = re.compile(f"{''.join(known[:at])}(.+){''.join(known[at:])}")
        return lambda result: inverse(match[1]) if (match := shape.fullmatch(result)) else ""
