"""The shell script that makes moves in one environment's state.

It works on a copy and writes the state once, so it is never left half moved.
"""

from __future__ import annotations

import hashlib
import shlex
from collections.abc import Sequence, Set

from pipeline.terraform.configs.addresses import Address, quote, spell
from pipeline.terraform.configs.loader import Loader
from pipeline.terraform.configs.moved import state_mv
from pipeline.terraform.configs.tools import Tool
from pipeline.terraform.evaluation.environment import DEFAULT, Environment

# `done` outlives the run, because after a swap the state lists the same addresses as before.
# States are compared by serial, since two pulls of one state need not be in the same order.
_SCRIPT = """\
#!/bin/sh
# Run in {where}, against that environment's state only,
# {when}.
set -eu
{workspace}work="$PWD/.tfaudit-moves-{digest}"
if [ -e "$work/done" ]; then
  echo "These moves have been made. To make them again, delete $work"
  exit 0
fi
(umask 077 && mkdir -p "$work")
echo '*' >"$work/.gitignore"
copy="$work/copy.tfstate"
serial() {{ grep -o '"serial": *[0-9]*' | sed -n 1p; }}
{program} state pull >"$copy"
start=$(serial <"$copy")
if [ -e "$work/pushing" ] && [ "$start" != "$(cat "$work/pushing")" ]; then
  echo "An earlier run may have made these moves. Read a plan; if it did not, delete $work" >&2
  exit 1
fi
cp "$copy" "$work/backup.tfstate"

{moves}

if [ "$({program} state pull | serial)" != "$start" ]; then
  echo "The state changed meanwhile, so nothing was moved. Run this again." >&2
  exit 1
fi
echo "$start" >"$work/pushing"
{program} state push "$copy"
touch "$work/done"
rm -f "$copy" "$copy".*
echo "Moved. The state as it was, secrets included, is in $work/backup.tfstate"
"""


def move_script(
    environment: Environment,
    loader: Loader,
    moves: Sequence[tuple[Address, Address]],
    when: str,
    *,
    has_workspaces: bool = False,
    edit: Sequence[str] = (),
    maybe_empty: Set[Address] = frozenset(),
) -> str:
    """Return the script for moves that are in order. `when` completes the comment at its top.

    The default workspace is selected only if the root module `has_workspaces`: elsewhere its
    environments may be in workspaces that the source does not show. `edit` tells this
    script's runs from those of an earlier one that happened to have the same moves.
    A module instance that is `maybe_empty` moves only if the state has something within it.
    """
    program = _program(environment, loader)
    lines = [f'held=$({program} state list -state="$copy")'] if maybe_empty else []
    for source, target in moves:
        line = state_mv(source, target, program, '-state="$copy"')
        if source in maybe_empty:
            line = f'case "$held" in *{shlex.quote(spell(source) + ".")}*) {line} ;; esac'
        lines.append(line)
    if program == Tool.OPENTOFU.value:
        aside = ["# Away from any settings for encryption, which the copy lacks.", '(cd "$work"']
        lines = [*aside, "unset TF_ENCRYPTION", *lines, ")"]
    where = "the top folder" if environment.root == "." else environment.root
    where += "" if environment.name == DEFAULT else f" ({environment.name})"
    is_selected = has_workspaces or environment.workspace != DEFAULT
    return _SCRIPT.format(
        where=where if where.isprintable() else quote(where),
        when=when,
        workspace=f"export TF_WORKSPACE={shlex.quote(environment.workspace)}\n" * is_selected,
        digest=hashlib.sha256(ascii((where, lines, *edit)).encode()).hexdigest()[:12],
        program=program,
        moves="\n".join(lines),
    )


def move_command(environment: Environment, loader: Loader, source: Address, target: Address) -> str:
    """Return one command that makes a move in the environment's state itself."""
    is_default = environment.workspace == DEFAULT
    workspace = "" if is_default else f"TF_WORKSPACE={shlex.quote(environment.workspace)} "
    return state_mv(source, target, workspace + _program(environment, loader))


def _program(environment: Environment, loader: Loader) -> str:
    tool = environment.tool(loader) or Tool.TERRAFORM
    return "terragrunt" if environment.is_terragrunt else tool.value
