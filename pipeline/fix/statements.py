"""Writes moves down: as `moved` blocks, in `import` blocks, or as `terraform state mv` scripts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pipeline.fix.moves import Move, Renames
from pipeline.fix.other_repositories import OutsideEnvironment
from pipeline.fix.proposals import Rewrite
from pipeline.fix.reasons import Declined, FixReason
from pipeline.fix.source.moved_blocks import blocks_after
from pipeline.fix.source.splicing import FileSplice, Splice
from pipeline.fix.usage import ModuleUsage
from pipeline.hcl.syntax import Expr, Index, walk
from pipeline.terraform.configs.addresses import (
    EVERY,
    Address,
    names_of,
    parse_address,
    quote,
)
from pipeline.terraform.configs.model import Declaration, Module
from pipeline.terraform.evaluation.constant import evaluate_constant
from pipeline.terraform.evaluation.environment import Environment
from pipeline.terraform.evaluation.lookup import managed, module_at
from pipeline.terraform.roots.scripts import move_script
from pipeline.terraform.values.model import EvalError, Value


def renames_in(rewrites: Iterable[Rewrite]) -> Renames:
    moves = (move for rewrite in rewrites for move in rewrite.placement.all_moves)
    return {(move.environment, move.source): move.key for move in moves}


def with_state(moves: Iterable[Move]) -> list[Move]:
    return [move for move in moves if move.changes_state]


def moved_blocks(moves: Sequence[Move], renames: Renames) -> Iterator[FileSplice]:
    """Yield the splices that add `moved` blocks."""
    anchored: dict[Declaration, list[Move]] = defaultdict(list)
    for move in moves:
        anchored[move.anchor].append(move)
    for anchor, own in anchored.items():
        if anchor.file.path.removesuffix(".tf").removesuffix(".tofu").endswith("override"):
            raise Declined(
                FixReason.OVERRIDE_FILE,
                f"{anchor.address} is only in an override file",
                "Move it out",
            )
        yield anchor.file, blocks_after(anchor, [move.ends(renames) for move in own])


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


def scripts(rewrites: Iterable[Rewrite], usage: ModuleUsage) -> list[str]:
    """Return a `state mv` script for each environment.

    Instances move before the module instances that hold them.
    """
    moves: dict[Environment, list[Move]] = defaultdict(list)
    for move in with_state(move for rewrite in rewrites for move in rewrite.placement.scripted):
        moves[move.environment].append(move)
    return [
        _script(where, sorted(own, key=lambda m: -len(m.source)), usage.owner(where))
        for where, own in moves.items()
    ]


def _script(environment: Environment, moves: list[Move], owner: ModuleUsage) -> str:
    pairs = [(m.source, (*m.source[:-1], m.source[-1]._replace(key=m.key))) for m in moves]
    when = "and together with the source change of `tfaudit fix --write --state-mv`"
    if isinstance(environment, OutsideEnvironment):
        when = f"in {' '.join(str(environment.repo).split())}, together with its upgrade to the fix"
    calls = (move.source for move in moves if move.source[-1].is_module)
    maybe_empty = {each for each in calls if not _holds_a_resource(owner, environment, each)}
    return move_script(environment, owner.loader, pairs, when, maybe_empty=maybe_empty)


def _holds_a_resource(owner: ModuleUsage, environment: Environment, call: Address) -> bool:
    module = module_at(owner.evaluation(environment), call)
    return any(
        each.declaration.kind == "resource" and all(step.key is not EVERY for step in each.address)
        for each in (managed(module) if module else ())
    )
