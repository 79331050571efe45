"""Evaluates one Terragrunt file. Nothing is run, and nothing outside the repository is read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from pipeline.hcl.syntax import Attribute, Block
from pipeline.sources.tree import Missing, Unreadable, folder_of, join
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Argument, Problem, SourceFile
from pipeline.terraform.evaluation.access import Operand, force
from pipeline.terraform.evaluation.expressions import EvalContext
from pipeline.terraform.evaluation.meter import Meter
from pipeline.terraform.functions.data_files import DataFile, log_candidate
from pipeline.terraform.functions.filesystem import in_repository
from pipeline.terraform.roots.inputs import assignments, unreadable
from pipeline.terraform.roots.layout import TERRAGRUNT_FILE
from pipeline.terraform.roots.namespaces import Namespace, value_of
from pipeline.terraform.roots.terragrunt.functions import TerragruntFunctions, outside
from pipeline.terraform.roots.terragrunt.merging import merged_maps
from pipeline.terraform.values.model import (
    Cause,
    Map,
    Reason,
    Seq,
    Unknown,
    Value,
)
from pipeline.terraform.values.unknowns import derived, symbol_of, unmark

DEPENDENCY = "a Terragrunt dependency"
_VALUES_FILE = "terragrunt.values.hcl"
# With one of these, a dependency's mocks may be what is applied.
_SWITCHES = frozenset({"skip_outputs", "enabled"})

UnitOutputs: TypeAlias = Callable[[str], Map | None]
"""Returns the outputs in the state of the unit in a folder, if that state is at hand."""


@dataclass
class Unit:
    """The folder that Terragrunt is run in, and what all the files it reads share.

    `guesses` names each guess at an environment variable. Without `may_guess` it is unknown.
    So is a `dependency` without `outputs_of`.
    """

    loader: Loader
    folder: str
    name: str = TERRAGRUNT_FILE
    may_guess: bool = True
    outputs_of: UnitOutputs | None = None
    guesses: set[str] = field(default_factory=set)
    opened: set[str] = field(default_factory=set)
    meter: Meter = field(default_factory=Meter)
    problems: list[Problem] = field(default_factory=list)
    read_configs: dict[str, Value] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return join(self.folder, self.name)

    @cached_property
    def layers(self) -> list[tuple[TerragruntConfig | Unknown, bool]]:
        """The files by rising precedence, each with whether later ones merge into it deeply."""
        if isinstance(file := self.open(self.path), Unknown):
            return [(file, False)]
        own = TerragruntConfig(self, file, self.folder)
        return [*((each.config, each.strategy == "deep") for each in own.merged), (own, False)]

    @property
    def configs(self) -> list[TerragruntConfig | Unknown]:
        return [config for config, _ in self.layers]

    def terraform_blocks(self, *types: str) -> list[tuple[TerragruntConfig, Block]]:
        """Return blocks within `terraform`. One takes the place of an included one of its name."""
        found = {
            (block.type, block.labels): (config, block)
            for config in self.configs
            if isinstance(config, TerragruntConfig)
            for settings in config.blocks("terraform")
            for block in settings.blocks
            if block.type in types
        }
        return list(found.values())

    def generates(self) -> list[Generate]:
        """Return the files to generate. One takes the place of an included one of its name."""
        known = [config for config in self.configs if isinstance(config, TerragruntConfig)]
        named = {name: each for config in known for name, each in config.generates().items()}
        backends = [each for config in known for each in config.backends()]
        return [*named.values(), *filter(None, backends[-1:])]

    def digest(self, path: str | None) -> str | None:
        try:
            return self.loader.tree.digest(path) if path else None
        except Unreadable:
            return None

    def exists(self, path: str | None) -> bool:
        try:
            return path is not None and self.loader.tree.is_file(path)
        except Unreadable:
            return False

    def log_need(self, path: str) -> None:
        """Note a file that the unit cannot do without, so that an audit sees when it has gone."""
        error = None if self.exists(path) else Missing("a unit reads it, and there is no such file")
        log_candidate(DataFile(self.loader.tree, path, self.folder), error)

    def open(self, path: str | None) -> SourceFile | Unknown:
        if path is not None:
            self.log_need(path)
        if path is None or not self.exists(path):
            return outside(f"{path or 'a file'} is not in the repository")
        self.opened.add(path)
        file = self.loader.document(self.loader.tree, path)
        if isinstance(file, SourceFile):
            return file
        self.problems.append(file)
        return unreadable(self.loader, file)


class NotUnderstood(NamedTuple):
    """Something in a unit that is not understood. `evidence` changes whenever it does."""

    path: str
    line: int | None
    reason: str
    evidence: Value

    @property
    def problem(self) -> Problem:
        return Problem(self.path, self.line, self.reason, "skipped")


class Generate(NamedTuple):
    """A file to generate. `contents` is that setting as written, if it is in a block."""

    config: TerragruntConfig
    line: int
    settings: Value
    contents: Argument | None = None


class Include(NamedTuple):
    label: str
    config: TerragruntConfig | Unknown
    strategy: Value


class TerragruntConfig:
    """A file as seen from `folder`: its own, or that of the file that includes it."""

    def __init__(
        self, unit: Unit, file: SourceFile, folder: str, included_by: TerragruntConfig | None = None
    ) -> None:
        self.unit = unit
        self.file = file
        self.folder = folder
        self.is_included = included_by is not None
        self.is_resolving = False
        self._included_by = included_by
        self._in_progress: set[str] = set()
        self._includes: list[Include] | None = [] if included_by else None
        self.locals = {n: a for b in self.blocks("locals") for n, a in self.arguments(b).items()}
        self._local = Namespace(self.locals, lambda name: self.evaluate(self.locals[name]))
        self._context = EvalContext(
            self._resolve,
            tree=unit.loader.tree,
            cwd=folder_of(file.path),
            functions=TerragruntFunctions(self).table(),
            meter=unit.meter,
        )

    def blocks(self, type: str) -> list[Block]:
        return [block for block in self.file.document.blocks if block.type == type]

    def arguments(self, block: Block) -> dict[str, Argument]:
        return {
            a.name: Argument(a.name, a.expr, self.file, a.start, a.end) for a in block.attributes
        }

    def evaluate(self, argument: Argument | None) -> Value:
        return value_of(argument, self._context) if argument else None

    def get(self, name: str) -> Value:
        """Return the value of a top-level attribute, or None."""
        return self.evaluate(assignments(self.file).get(name))

    def settings(self, block: Block) -> Map:
        return Map({name: self.evaluate(each) for name, each in self.arguments(block).items()})

    def doubt(self, part: Block | Attribute, reason: str) -> NotUnderstood:
        """Return a doubt about a part of the file, resting on its text, values and scripts."""
        if isinstance(part, Block):
            values = list(self.settings(part).items.values())
        else:
            values = [
                self.evaluate(Argument(part.name, part.expr, self.file, part.start, part.end))
            ]
        words = [word for each in values if isinstance(each, Seq) for word in each.items]
        text = "".join(self.file.code[part.start : part.end].split())
        evidence = Seq((text, *values, *self.digests(words)))
        return NotUnderstood(self.file.path, self.file.line(part.start), reason, evidence)

    def digests(self, words: Sequence[Value]) -> Iterator[Value]:
        """Yield the digest of each file that a program is given."""
        for word in (each for each in words if isinstance(each, str)):
            for folder in dict.fromkeys([self.folder, folder_of(self.file.path)]):
                yield self.unit.digest(in_repository(folder, word))

    def generates(self) -> dict[str, Generate]:
        """Return the `generate` blocks and the entries of the attribute, by name."""
        found = {}
        if argument := assignments(self.file).get("generate"):
            value = unmark(self.evaluate(argument))
            entries = value.items if isinstance(value, Map) else {self.file.path: value}
            found = {
                n: Generate(self, argument.line, e) for n, e in entries.items() if e is not None
            }
        for block in self.blocks("generate"):
            line, contents = self.file.line(block.start), self.arguments(block).get("contents")
            found["".join(block.labels)] = Generate(self, line, self.settings(block), contents)
        return found

    def backends(self) -> Iterator[Generate | None]:
        """Yield what each `remote_state` generates. Of its contents only the place matters."""
        states: list[tuple[int, Value]] = [
            (block.start, self.settings(block)) for block in self.blocks("remote_state")
        ]
        if argument := assignments(self.file).get("remote_state"):
            states.append((argument.start, unmark(self.evaluate(argument))))
        for start, state in states:
            settings = state.items.get("generate") if isinstance(state, Map) else state
            if isinstance(settings, Map):
                settings = Map({**settings.items, "contents": ""})
            yield None if settings is None else Generate(self, self.file.line(start), settings)

    @property
    def merged(self) -> list[Include]:
        return [include for include in self.includes if include.strategy != "no_merge"]

    @property
    def includes(self) -> list[Include]:
        """The included files, by rising precedence. Terragrunt allows only one level."""
        if self._includes is None:
            self._includes = []  # An include's path cannot depend on includes.
            self._includes = [self._include(block) for block in self.blocks("include")]
        return self._includes

    def _include(self, block: Block) -> Include:
        arguments = self.arguments(block)
        path = self.evaluate(arguments.get("path"))
        file = (
            self.unit.open(in_repository(self.folder, path))
            if isinstance(path, str)
            else outside("the included file is not known", self.folder, path)
        )
        config = (
            file
            if isinstance(file, Unknown)
            else TerragruntConfig(self.unit, file, self.folder, self)
        )
        return Include(
            "".join(block.labels), config, self.evaluate(arguments.get("merge_strategy"))
        )

    def read_config(self, file: SourceFile) -> Value:
        """Return what another file exposes, as seen from its own folder."""
        configs = self.unit.read_configs
        if file.path not in configs:
            reason = Reason(Cause.ERROR, f"{file.path} reads itself")
            configs[file.path] = derived(file.document.text, reason=reason)
            configs[file.path] = TerragruntConfig(self.unit, file, folder_of(file.path)).exposed
        return configs[file.path]

    @cached_property
    def exposed(self) -> Value:
        """What `read_terragrunt_config` and an exposed `include` give."""
        items = {name: self.evaluate(argument) for name, argument in assignments(self.file).items()}
        items["locals"] = self._local.force()
        items["dependency"] = force(self._resolve_dependency())
        for type in ("terraform", "remote_state"):
            for block in self.blocks(type):
                items[type] = self.settings(block)
        if generates := self.generates():
            items["generate"] = Map({name: each.settings for name, each in generates.items()})
        for include in reversed(self.merged):
            if not isinstance(included := _exposed(include.config), Map):
                return derived("include", included, Map(items))
            for name in included.items.keys() - {"locals"}:
                value, is_deep = included.items[name], include.strategy == "deep"
                if name in ("inputs", "generate", "terraform"):
                    value = merged_maps(value, items.get(name), is_deep and name == "inputs")
                    items[name] = value
                items.setdefault(name, value)
        return Map(items)

    def _resolve(self, name: str) -> Operand:
        match name:
            case "local":
                return self._local
            case "dependency":
                return self._resolve_dependency()
            case "include":
                configs = {include.label: include.config for include in self.includes}
                exposed = Namespace(configs, lambda label: _exposed(configs[label]))
                return exposed.attribute("") if "" in configs else exposed
            case "values" if self.unit.exists(path := join(self.folder, _VALUES_FILE)):
                if isinstance(file := self.unit.open(path), Unknown):
                    return file
                return Map({n: value_of(a, EvalContext()) for n, a in assignments(file).items()})
            case "feature":
                return outside("a Terragrunt feature flag", self.folder, *self._written("feature"))
        # The name is not quoted: it may be a secret whose quotes were lost.
        return outside("a name that the Terragrunt file does not define", self.folder, name)

    def _written(self, type: str, *names: str) -> list[Value]:
        """Return, as evidence, these settings (or all) of a type of block in the unit's files."""
        if type in self._in_progress:
            return []
        self._in_progress.add(type)
        found: list[Value] = [
            Seq((*block.labels, name, config.evaluate(argument)))
            for config in self._family()
            for block in config.blocks(type)
            for name, argument in config.arguments(block).items()
            if not names or name in names or not _SWITCHES.isdisjoint(config.arguments(block))
        ]
        self._in_progress.remove(type)
        return [symbol.hex() for each in found if isinstance(symbol := symbol_of(each), bytes)]

    def _resolve_dependency(self) -> Operand:
        """Return `dependency`, which is unknown but for the outputs of states that are at hand.

        Mocks are not used: they are not what is applied.
        """
        evidence = sorted(map(str, self._written("dependency", "config_path")))
        unknown = outside(DEPENDENCY, self.folder, *evidence)
        if self.unit.outputs_of is None or "dependency" in self._in_progress:
            return unknown
        blocks = {
            "".join(block.labels): (config, block)
            for config in self._family()
            for block in config.blocks("dependency")
        }

        def dependency(label: str) -> Value:
            outputs = self._dependency_outputs(*blocks[label])
            return derived(label, unknown) if outputs is None else Map({"outputs": outputs})

        return Namespace(blocks, dependency) if blocks else unknown

    def _dependency_outputs(self, config: TerragruntConfig, block: Block) -> Map | None:
        if config.is_resolving:
            return None
        config.is_resolving = True
        try:
            arguments = config.arguments(block)
            path, skips, is_enabled = (
                config.evaluate(arguments.get(name))
                for name in ("config_path", "skip_outputs", "enabled")
            )
        finally:
            config.is_resolving = False
        is_read = skips in (None, False) and is_enabled in (None, True)
        folder = in_repository(self.folder, path) if is_read and isinstance(path, str) else None
        if folder is None or self.unit.outputs_of is None:
            return None
        return self.unit.outputs_of(folder_of(folder) if folder.endswith(".hcl") else folder)

    def _family(self) -> list[TerragruntConfig]:
        """Return the including file and those that it includes, by rising precedence."""
        head = self._included_by or self
        family = [*(include.config for include in head.includes), head]
        return [config for config in family if isinstance(config, TerragruntConfig)]


def _exposed(config: TerragruntConfig | Unknown) -> Value:
    return config if isinstance(config, Unknown) else config.exposed
