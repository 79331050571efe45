"""Writes moves down: as `moved` blocks, in `import` blocks, or as `terraform state mv` scripts."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pipeline.fix.moves import Move, Renames
from pipeline.fix.proposals import Rewrite
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.splicing import FileSplice, Splice, line_end, rest_of_line
from pipeline.fix.usage import describe
from pipeline.hcl.syntax import Expr, Index, walk
from pipeline.terraform.configs.addresses import (
    Address,
    names_of,
    parse_address,
    quote,
)
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.configs.moved import moved_text, state_mv
from pipeline.terraform.configs.tools import Tool
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.values.model import EvalError, Value


def renames_in(rewrites: Iterable[Rewrite]) -> Renames:
    moves = (move for rewrite in rewrites for move in rewrite.placement.all_moves)
    return {(move.environment, move.source): move.key for move in moves}


def with_state(moves: Iterable[Move]) -> list[Move]:
    return [move for move in moves if move.changes_state]


def moved_blocks(moves: Sequence[Move], renames: Renames) -> Iterator[FileSplice]:
    """Yield the splices that add `moved` blocks.

    They go next to the block and not in a new file, which `git commit -a` would leave behind.
    """
    anchored: dict[Declaration, list[Move]] = defaultdict(list)
    for move in moves:
        anchored[move.anchor].append(move)
    for anchor, own in anchored.items():
        text, blocks = anchor.file.document.text, moved_text(move.ends(renames) for move in own)
        if anchor.file.path.removesuffix(".tf").removesuffix(".tofu").endswith("override"):
            raise Declined(
                FixReason.OVERRIDE_FILE,
                f"{anchor.address} is only in an override file",
                "Move it out",
            )
        rest = rest_of_line(text, anchor.end)
        at, blocks = (rest, blocks) if rest else (len(text), "\n" + blocks)
        yield anchor.file, Splice(at, at, blocks.replace("\n", line_end(text)))


def import_targets(root: Module, own: Sequence[tuple[Address, str]]) -> Iterator[FileSplice]:
    """Yield the splices that give `import` blocks the new keys of the root's `own` instances.

    An import block must follow its instance, or Terraform refuses the plan.
    """
    for block in root.of_kind("import"):
        to = block.body.arguments.get("to")
        for node in walk(to.expr) if to else ():
            address = _address(node) if isinstance(node, Index) else ()
            if isinstance(node, Index) and any(names_of(at) == names_of(address) for at, _ in own):
                if len(keys := {key for at, key in own if at == address}) != 1:
                    raise Declined(
                        FixReason.IMPORT_BY_INDEX,
                        f"The import block at {block.file.path}:{block.line} names an instance by"
                        " a position that has no one key",
                        "Remove it once it has been applied",
                    )
                assert to
                yield to.file, Splice(node.target.end, node.end, f"[{quote(keys.pop())}]")


def _address(expr: Expr) -> Address:
    def key(expr: Expr) -> Value:
        try:
            return evaluate_constant(expr)
        except EvalError:
            return -1

    try:
        return parse_address(expr, key)
    except EvalError:
        return ()


def scripts(rewrites: Iterable[Rewrite], loader: Loader) -> list[str]:
    """Return a `state mv` script for each environment.

    Instances move before the module instances that hold them.
    """
    moves: dict[Environment, list[Move]] = defaultdict(list)
    for move in with_state(move for rewrite in rewrites for move in rewrite.placement.scripted):
        moves[move.environment].append(move)
    return [
        _script(where, sorted(own, key=lambda m: -len(m.source)), loader)
        for where, own in moves.items()
    ]


def _script(environment: Environment, moves: list[Move], loader: Loader) -> str:
    tool = environment.tool(loader) or Tool.TERRAFORM
    program = "terragrunt" if environment.is_terragrunt else tool.value
    if environment.workspace != "default":
        program = f"TF_WORKSPACE={shlex.quote(environment.workspace)} {program}"
    where = " ".join(describe(environment).splitlines())
    lines = [
        f"# Run in {where}, against that environment's state only,",
        "# and together with the source change of `tfaudit fix --write --state-mv`.",
        "set -e",
    ]
    for move in moves:
        target = (*move.source[:-1], move.source[-1]._replace(key=move.key))
        lines.append(state_mv(move.source, target, program))
    return "".join(f"{line}\n" for line in lines)
