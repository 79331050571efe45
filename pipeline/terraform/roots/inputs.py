"""Values for a root module's variables, gathered in order of precedence."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace

from pipeline.sources.tree import Unreadable
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Argument, Module, Problem, SourceFile
from pipeline.terraform.configs.references import outline
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.environment import Input
from pipeline.terraform.values.model import Cause, EvalError, Reason, Unknown, Value
from pipeline.terraform.values.unknowns import derived


def assignments(file: SourceFile) -> dict[str, Argument]:
    """Return the file's top-level arguments."""
    return {
        a.name: Argument(a.name, a.expr, file, a.start, a.end) for a in file.document.attributes
    }


def unreadable(loader: Loader, problem: Problem) -> Unknown:
    """Return an unknown for what an unreadable file holds, equal while the file is."""
    digest = None
    with suppress(Unreadable):
        digest = loader.tree.digest(problem.path)
    return derived("unreadable", problem.path, digest, reason=Reason(Cause.ERROR, str(problem)))


@dataclass
class Inputs:
    """A root module's variable values so far. Whatever is added later wins.

    `source` is what a Terragrunt unit names, and `module` that with the unit's files.
    `unassumed` is as in `Environment`.
    """

    loader: Loader
    module: Module
    variables: dict[str, Input] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    source: Module | None = None
    unassumed: dict[str, Input] = field(default_factory=dict)

    def copy(self) -> Inputs:
        return replace(
            self,
            variables={**self.variables},
            problems=[*self.problems],
            unassumed={**self.unassumed},
        )

    def add_file(self, path: str) -> None:
        self.add_document(self.loader.document(self.loader.tree, path))

    def add_document(self, file: SourceFile | Problem) -> None:
        path = file.path
        if isinstance(file, SourceFile) and file.document.blocks:
            block = file.document.blocks[0]
            reason = f"a variables file cannot hold the block `{block.type}`; is an `=` missing?"
            file = Problem(path, file.line(block.start), reason)
        if isinstance(file, Problem):
            self.add_problem(file)
            return
        for name, argument in assignments(file).items():
            if (
                name in self.module.variables
                or name in self.variables
                or not self.module.is_complete
            ):
                self.variables[name] = Input(self._value(argument), path, argument.line, argument)

    def add_problem(self, problem: Problem) -> None:
        self.problems.append(problem)
        self.add_unknown(unreadable(self.loader, problem), problem.path, problem.line)

    def add_unknown(self, source: Unknown, path: str, line: int | None) -> None:
        """Make every variable unknown.

        A source that we cannot read may set any variable, so no default can be trusted.
        """
        for name in {**self.module.variables, **self.variables}:
            earlier = self.variables.get(name)
            value = derived(
                "input", source, name, earlier.value if earlier else self._default(name)
            )
            self.variables[name] = Input(value, path, line)

    def _default(self, name: str) -> str | None:
        """Return a variable's default as evidence: it holds if the source does not set it."""
        default = self.module.variables[name].body.arguments.get("default")
        return outline(default.expr) if default else None

    def _value(self, argument: Argument) -> Value:
        try:
            return evaluate_constant(argument.expr)
        except EvalError as error:
            problem = Problem(argument.file.path, argument.line, f"{argument.name}: {error}")
            self.problems.append(problem)
            return derived(argument.name, unreadable(self.loader, problem))
