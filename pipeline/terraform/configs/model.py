"""A module as Terraform sees it: its files merged, overrides applied, meta-arguments set apart."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pipeline.hcl.syntax import Document, Expr
from pipeline.sources.modules.remote import ModulePackage, Supplier
from pipeline.sources.tree import Tree


@dataclass(frozen=True, eq=False)
class SourceFile:
    """A parsed file. `path` is where the module sees the file, which may be a symlink."""

    repo: str
    path: str
    document: Document

    @cached_property
    def _line_starts(self) -> list[int]:
        starts, offset = [0], 0
        for line in self.document.text.split("\n"):
            starts.append(offset := offset + len(line) + 1)
        return starts

    @cached_property
    def code(self) -> str:
        """The text with its comments blanked."""
        text, pieces, done = self.document.text, [], 0
        for start, end in self.document.comments:
            pieces += [text[done:start], " " * (end - start)]
            done = end
        return "".join([*pieces, text[done:]])

    @property
    def is_json(self) -> bool:
        return self.path.endswith(".json")

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def text(self, node: Expr) -> str:
        return self.document.text[node.start : node.end]


class Argument(NamedTuple):
    """`name = expr`. It has its own file because an override may have supplied it."""

    name: str
    expr: Expr
    file: SourceFile
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.file.line(self.start)

    @property
    def text(self) -> str:
        return self.file.text(self.expr)


class Body(NamedTuple):
    arguments: dict[str, Argument]
    blocks: tuple[NestedBlock, ...]

    def all_arguments(self, prefix: str = "") -> Iterator[tuple[str, Argument]]:
        """Yield the arguments at every depth by dotted path, `for_each` of dynamic blocks too."""
        for name, argument in self.arguments.items():
            yield prefix + name, argument
        for block in self.blocks:
            if block.for_each:
                yield prefix + block.type, block.for_each
            yield from block.body.all_arguments(f"{prefix}{block.type}.")


class NestedBlock(NamedTuple):
    """A block within a block.

    A `dynamic` block has `for_each` and `iterator`; `type` is its label, `body` its content.
    """

    type: str
    labels: tuple[str, ...]
    body: Body
    file: SourceFile
    start: int
    end: int
    for_each: Argument | None = None
    iterator: str | None = None


@dataclass(eq=False, slots=True)
class Declaration:
    """A top-level block, or one local value (kind `local`, with the argument `value`).

    For `resource`, `data`, `ephemeral`, `module` and `import`, `body` holds only what goes to the
    provider or the child module. `meta` holds `count`, `for_each`, `provider`, `providers`,
    `depends_on`, `source`, `version` and the `lifecycle`, `provisioner` and `connection` blocks.
    """

    kind: str
    address: str
    type: str
    name: str
    body: Body
    meta: Body
    file: SourceFile
    start: int
    end: int
    count: Argument | None = field(init=False, repr=False)
    for_each: Argument | None = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.count = self.meta.arguments.get("count")
        self.for_each = self.meta.arguments.get("for_each")

    @property
    def line(self) -> int:
        return self.file.line(self.start)

    @property
    def enabled(self) -> Argument | None:
        """OpenTofu's `lifecycle { enabled }`: the block has its one instance, or none."""
        return self.lifecycle("enabled")

    @property
    def repeated_by(self) -> str:
        """The name of the argument that decides which instances there are."""
        return "count" if self.count else "for_each" if self.for_each else "enabled argument"

    def lifecycle(self, name: str) -> Argument | None:
        """Return an argument of the `lifecycle` block, such as `ignore_changes`."""
        for block in (*self.meta.blocks, *self.body.blocks):
            if block.type == "lifecycle" and name in block.body.arguments:
                return block.body.arguments[name]
        return None


class Problem(NamedTuple):
    """Why a file was not read (`failed`) or was passed over (`skipped`)."""

    path: str
    line: int | None
    reason: str
    status: str = "failed"

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.reason}"


@dataclass(eq=False)
class Module:
    """One folder. `resources` holds data sources too, by address; the other tables go by name.

    It has a `package` if it was reached through a remote source, also by relative paths from there.
    """

    tree: Tree
    folder: str
    package: ModulePackage | None = None
    files: list[SourceFile] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    variables: dict[str, Declaration] = field(default_factory=dict)
    locals: dict[str, Declaration] = field(default_factory=dict)
    outputs: dict[str, Declaration] = field(default_factory=dict)
    resources: dict[str, Declaration] = field(default_factory=dict)
    calls: dict[str, Declaration] = field(default_factory=dict)

    @property
    def required_variables(self) -> set[str]:
        """The names of the variables that have no default."""
        return {n for n, each in self.variables.items() if "default" not in each.body.arguments}

    def of_kind(self, kind: str) -> list[Declaration]:
        """Return the blocks of a kind that has no table, such as `moved` or `import`."""
        return [declaration for declaration in self.declarations if declaration.kind == kind]

    @property
    def backends(self) -> list[NestedBlock]:
        """Its `backend` and `cloud` blocks."""
        blocks = (block for each in self.of_kind("terraform") for block in each.body.blocks)
        return [block for block in blocks if block.type in ("backend", "cloud")]

    @property
    def is_audited(self) -> bool:
        """Whether it is in the project or another audited repository, where it can be edited."""
        return self.package is None or self.package.supplier is Supplier.AUDITED

    @property
    def is_complete(self) -> bool:
        """Whether every file was read. If not, an absent block proves nothing."""
        return all(problem.status != "failed" for problem in self.problems)
