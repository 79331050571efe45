"""python -m tools.oracle: fails on any wrong prediction or fix, or on too many unknown ones."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tools.oracle.callers import check_callers
from tools.oracle.cases import Actions, Case, generate, predict, wrong_answers
from tools.oracle.fixes import check_fixes
from tools.oracle.moves import check_moves
from tools.oracle.numbered import check_numbered
from tools.oracle.opentofu import check_opentofu
from tools.oracle.registry import check_registry
from tools.oracle.states import check_states
from tools.oracle.terraform import Batch, write_files
from tools.oracle.terragrunt import check_units

BATCH = 12
MAX_UNKNOWN = 0.02


def real_plans(
    binary: str, first_seed: int, wanted: int, refusals: Counter[str]
) -> Iterator[tuple[Case, Actions]]:
    """Cases that Terraform refuses are counted by their error, and made up for."""
    seed = first_seed
    while wanted:
        cases = {each: generate(each) for each in range(seed, seed + min(BATCH, wanted))}
        with tempfile.TemporaryDirectory() as folder:
            batch = Batch(binary, Path(folder))
            batch.apply({each: case.before for each, case in cases.items()})
            plans = batch.plan({each: case.after for each, case in cases.items()})
        refusals.update(batch.refused.values())
        yield from ((cases[each], actions) for each, actions in plans.items())
        seed, wanted = seed + len(cases), wanted - len(plans)


def check_predictions(results: list[tuple[Case, Actions]], keep: Path | None) -> bool:
    tally: Counter[str] = Counter()
    for case, real in results:
        predicted = predict(case.before, case.after)
        wrong, unknown = wrong_answers(predicted, real), list(predicted.values()).count("unknown")
        tally.update(changes=len(real | predicted), unknown=unknown, wrong=len(wrong))
        tally.update(unsure_cases=unknown > 0)
        for line in wrong:
            print(f"seed {case.seed}: {line}")
        if keep and (wrong or unknown):
            write_files(case.before, keep / str(case.seed) / "before")
            write_files(case.after, keep / str(case.seed) / "after")
    share = tally["unknown"] / max(tally["changes"], 1)
    print(
        f"{len(results)} cases, {tally['changes']} changes: {tally['wrong']} wrong, "
        f"{tally['unknown']} unknown ({share:.1%}, in {tally['unsure_cases']} cases)"
    )
    return not tally["wrong"] and share < MAX_UNKNOWN


def record(results: list[tuple[Case, Actions]], path: Path) -> None:
    rows = ({"seed": case.seed, "digest": case.digest, "plan": real} for case, real in results)
    path.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.oracle", description=__doc__)
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--modules", type=int, default=40, help="modules in the registry stage")
    parser.add_argument("--seed", type=int, default=0, help="that of the first case")
    parser.add_argument("--keep", type=Path, help="write wrong and unknown cases to this folder")
    parser.add_argument("--record", type=Path, help="write Terraform's answers to this file")
    options = parser.parse_args()
    names = [os.environ["TERRAFORM"]] if os.environ.get("TERRAFORM") else ["terraform", "tofu"]
    binary = next(filter(None, map(shutil.which, names)), None)
    if binary is None:
        parser.error(f"{' or '.join(names)} is not on the PATH")
    binaries = [os.path.abspath(found) for found in map(shutil.which, names) if found]
    is_fetched = check_registry(binaries, range(options.seed, options.seed + options.modules))
    refusals: Counter[str] = Counter()
    results = list(real_plans(os.path.abspath(binary), options.seed, options.cases, refusals))
    for error, count in refusals.most_common():
        print(f"left out {count} that {Path(binary).name} refused: {error}")
    if options.record:
        record(results, options.record)
    is_predicted = check_predictions(results, options.keep)
    seeds = range(options.seed, options.seed + options.cases)
    is_predicted &= check_states(os.path.abspath(binary), seeds, options.keep)
    if tofu := shutil.which("tofu"):
        is_predicted &= check_opentofu(os.path.abspath(tofu), seeds, options.keep)
    else:
        print("left out the OpenTofu configurations: tofu is not on the PATH")
    if terragrunt := shutil.which("terragrunt"):
        # Each unit is run by itself, which is slow.
        is_predicted &= check_units(terragrunt, os.path.abspath(binary), seeds[::10])
    else:
        print("left out the Terragrunt units: terragrunt is not on the PATH")
    # Each edit that needs moves is applied and planned by itself, which is slow.
    is_predicted &= check_moves(os.path.abspath(binary), seeds[::2], options.keep)
    is_predicted &= check_numbered(os.path.abspath(binary), seeds[::2])
    is_predicted &= check_callers(os.path.abspath(binary), terragrunt, seeds[::25])
    return 0 if check_fixes(os.path.abspath(binary), seeds) and is_predicted and is_fetched else 1


if __name__ == "__main__":
    sys.exit(main())
