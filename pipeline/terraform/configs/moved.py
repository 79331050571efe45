"""The two ways to write down that an instance has a new address."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable
from functools import cache

from pipeline.sources.modules.versions import select_version
from pipeline.terraform.configs.addresses import Address, spell
from pipeline.terraform.configs.model import Declaration

_MOVED_FILE = re.compile(r"(^|/)[\d_-]*move[ds]\.(tf|tofu)$")


@cache
def allows_moved_blocks(required_version: str, *, into_packages: bool = False) -> bool:
    """Return whether the constraint allows a Terraform that has `moved` blocks.

    They came in 1.1, and may name the inside of a remote module since 1.3.
    """
    minors = range(3 if into_packages else 1, 30)
    releases = (f"1.{minor}.{patch}" for minor in minors for patch in range(15))
    return select_version(releases, required_version) is not None


def is_in_moved_file(block: Declaration) -> bool:
    """Return whether it is a `moved` block in a file named for them, where new ones belong too."""
    return block.kind == "moved" and _MOVED_FILE.search(block.file.path) is not None


def moved_block(source: Address, target: Address) -> str:
    """Return a `moved` block as `terraform fmt` writes it, without a final newline."""
    return f"moved {{\n  from = {spell(source)}\n  to   = {spell(target)}\n}}"


def moved_text(pairs: Iterable[tuple[Address, Address]]) -> str:
    """Return a `moved` block for each pair, each after a blank line."""
    return "".join(f"\n{moved_block(*pair)}\n" for pair in dict.fromkeys(pairs))


def state_mv(source: Address, target: Address, program: str = "terraform", *options: str) -> str:
    """Return the shell command that makes the same move in the state."""
    return " ".join([program, "state mv", *options, shlex.join([spell(source), spell(target)])])
