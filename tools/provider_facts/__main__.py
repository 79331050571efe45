"""python -m tools.provider_facts --plugins DIR [STAGE...]"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from tools.provider_facts.isolation import ToolError, enter_namespace
from tools.provider_facts.workspace import PROVIDERS, Workspace

_STAGES = (*PROVIDERS, "moto", "build")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m tools.provider_facts",
        description="Derive the shipped catalogue from real provider binaries.",
    )
    parser.add_argument(
        "stages", nargs="*", metavar="STAGE", help=f"{', '.join(_STAGES)} (default: all)"
    )
    parser.add_argument(
        "--plugins", type=Path, required=True, help="a folder for terraform init -plugin-dir"
    )
    parser.add_argument(
        "--work", type=Path, default=Path(".tfaudit/provider-facts"), help="keeps raw results"
    )
    parser.add_argument(
        "--again", action="append", default=[], metavar="TYPE", help="probe only this type, afresh"
    )
    options = parser.parse_args(arguments)
    if unknown := [stage for stage in options.stages if stage not in _STAGES]:
        parser.error(f"unknown stage {unknown[0]}; choose from {', '.join(_STAGES)}")
    try:
        enter_namespace(arguments)
        options.work.mkdir(parents=True, exist_ok=True)
        workspace = Workspace(options.work.resolve(), options.plugins.resolve())
        for stage in options.stages or _STAGES:
            _run(stage, workspace, options.again)
    except ToolError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


def _run(stage: str, workspace: Workspace, again: list[str]) -> None:
    # Imported late: building from kept results needs none of the provider-facts extra.
    if stage == "build":
        from tools.provider_facts.build import build

        print(build(workspace))
    elif stage == "moto":
        from tools.provider_facts.moto_run import run_against_moto

        run_against_moto(workspace)
    else:
        from tools.provider_facts.probing import probe

        probe(workspace, stage, again)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
