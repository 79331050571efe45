"""python -m tools.bench: measures tfaudit against its targets. Exits with 1 if one is missed."""

from __future__ import annotations

import argparse
import compileall
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pipeline
from tools.bench import organisation
from tools.bench.clones import borrow, borrow_all
from tools.bench.measure import BenchError, adopt_orphans
from tools.bench.peers import Peers
from tools.bench.table import GROUPS, Bench, Row, named, rows


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    add = options.add_argument
    add("clones", nargs="?", type=Path, help="a folder of clones; by default they are generated")
    add("--rows", nargs="+", choices=GROUPS, default=list(GROUPS), help="only these groups of rows")
    add("--sample", nargs="+", metavar="NAME", help="run checkov and tflint on these clones only")
    add("--busy", metavar="NAME", help="the clone that gets commits; by default the largest")
    add("--no-history", action="store_true", help="the nights read no git history")
    add("--monorepo", type=Path, metavar="CLONE", help="a repository of many module calls")
    add("--modules", type=Path, metavar="DIR", help="the --module-mirror of the monorepo")
    add("--peers", type=Path, metavar="FILE", help="keep the peers' timings here, and reuse them")
    add("--repositories", type=int, default=1000, metavar="N", help="the larger organisation")
    return options


def prepare(options: argparse.Namespace, folder: Path) -> Bench:
    if options.repositories < 10:
        raise BenchError("--repositories must be at least 10")
    if options.clones:
        clones = borrow_all(options.clones, folder / "clones")
    else:
        clones = organisation.generate(folder / "clones", options.repositories // 10)
    sample = named(clones, options.sample) if options.sample else clones
    peers = Peers(options.peers or folder / "peers.json")
    return Bench(
        *(folder, clones, sample, options.busy, peers, options.repositories),
        is_generated=not options.clones,
        has_history=not options.no_history,
        monorepo=options.monorepo and borrow(options.monorepo, folder / "monorepo"),
        modules=options.modules and options.modules.absolute(),
    )


def line(row: Row) -> str:
    figure, target = ("" if n is None else f"{n:.3g}" for n in (row.figure, row.target))
    return f"| {row.work} | {row.basis} | {figure} | {target} | {row.verdict} |"


def main() -> int:
    options, missed = parser().parse_args(), False
    adopt_orphans()
    # As pip does when it installs. Otherwise every process may have to compile what it imports.
    compileall.compile_dir(Path(pipeline.__file__).parent, quiet=1)
    try:
        with TemporaryDirectory() as folder:
            bench = prepare(options, Path(folder))
            print("| Work | Measured | Figure | At most | |\n| --- | --- | ---: | ---: | --- |")
            for row in rows(bench, options.rows):
                print(line(row), flush=True)
                missed |= row.verdict == "MISSED"
    except (BenchError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
