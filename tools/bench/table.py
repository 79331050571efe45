"""The rows of the benchmark: the work, its target, and how each is measured."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple

from pipeline.sources.tree import join
from tools.bench import organisation
from tools.bench.clones import Clone
from tools.bench.excess import excessive_diffs
from tools.bench.measure import BenchError, Usage, measure
from tools.bench.peers import Peers, Timing
from tools.bench.states import write_large_root

CALLS = 100
COMMITS = 5
LIST_LENGTH = 1000
SMALL_LIST_LENGTH = 5
REPEATS = 5
STATE_MEGABYTES = 100
VERSIONS = 20
_CPU = "seconds of CPU"
_REFUSED = (1, 2, 3)
_NEW_RESOURCE = 'resource "terraform_data" "benchmark" {\n  input = "added"\n}\n'


class Row(NamedTuple):
    """`figure` holds if it is at most `target`. Without a target it is only for comparison."""

    work: str
    basis: str
    figure: float | None
    target: float | None

    @property
    def verdict(self) -> str:
        if self.figure is None:
            return "not measured"
        if self.target is None:
            return ""
        return "holds" if self.figure <= self.target else "MISSED"


@dataclass
class Bench:
    """What is measured.

    `sample` is what the scanners are run on, and `busy` names the repository that changes.
    `modules` is the mirror of what the `monorepo` calls.
    """

    folder: Path
    clones: Sequence[Clone]
    sample: Sequence[Clone]
    busy: str | None
    peers: Peers
    repositories: int
    is_generated: bool = False
    has_history: bool = True
    monorepo: Clone | None = None
    modules: Path | None = None
    peaks: list[int] = field(default_factory=list)

    def tfaudit(self, *arguments: str | Path, success: Sequence[int] = (0,)) -> Usage:
        usage = measure([sys.executable, "-m", "pipeline", *arguments], self.folder, success)
        self.peaks.append(usage.peak)
        return usage

    def audit(self, name: str, sources: Sequence[Path], *options: str) -> Usage:
        """A run with reports. It is a first run unless `name` was used before."""
        places = ("--data-dir", f"{name}/data", "--reports", f"{name}/reports")
        return self.tfaudit("run", *sources, *places, *options)

    @cached_property
    def first_run(self) -> Usage:
        return self.audit("clones", _paths(self.clones), "--no-history", "--jobs", "2")

    @cached_property
    def parsing(self) -> Timing:
        return self.peers.hcl2(self.clones)

    @cached_property
    def changing(self) -> Clone:
        if self.busy:
            return named(self.clones, [self.busy])[0]
        return max(self.clones, key=lambda clone: sum(map(len, clone.files(".tf").values())))


def named(clones: Sequence[Clone], names: Sequence[str]) -> list[Clone]:
    by_name = {clone.name: clone for clone in clones}
    if missing := [name for name in names if name not in by_name]:
        raise BenchError(f"no repository is named {missing[0]}; there are {', '.join(by_name)}")
    return [by_name[name] for name in names]


def _paths(clones: Sequence[Clone]) -> list[Path]:
    return [clone.path for clone in clones]


def _against(work: str, cpu: float, peer: Timing, target: float | None) -> Row:
    return Row(work, f"{cpu:.1f} s CPU / {peer.cpu:.1f} s, {peer.tool}", cpu / peer.cpu, target)


def first(bench: Bench) -> Iterator[Row]:
    run = bench.first_run
    work = f"First run, no history, {len(bench.clones)} repositories"
    yield _against(work, run.cpu, bench.parsing, 0.40)
    yield Row("  wall time, two workers", f"{run.wall:.1f} s / its CPU", run.wall / run.cpu, 0.65)


def scanners(bench: Bench) -> Iterator[Row]:
    run = bench.audit("sample", _paths(bench.sample), "--no-history")
    work = f"First run, no history, {len(bench.sample)} repositories"
    for name, target in (("checkov", 0.05), ("tflint", None)):
        if peer := bench.peers.scanner(name, bench.sample):
            yield _against(work, run.cpu, peer, target)
        else:
            yield Row(work, f"{run.cpu:.1f} s CPU; {name} is not installed", None, target)


def nights(bench: Bench) -> Iterator[Row]:
    """The nights that follow the first run. On the last, the most called module has a commit."""
    parsing, clone, spent = bench.parsing, bench.changing, bench.first_run.cpu
    options = () if bench.has_history else ("--no-history",)

    def night() -> float:
        return bench.audit("clones", _paths(bench.clones), *options).cpu

    if bench.has_history:
        yield _against("The first run, and one that adds history", spent + night(), parsing, 3.0)
    yield _against("An unchanged night", night(), parsing, 0.025)
    if module := clone.most_called_module():
        head = clone.git("rev-parse", "HEAD")
        clone.commit({join(module, "benchmark.tf"): _NEW_RESOURCE})
        yield _against(f"A resource added to {module} of {clone.name}", night(), parsing, 0.10)
        clone.move_to(head)


def monorepo(bench: Bench) -> Iterator[Row]:
    if (clone := bench.monorepo) is None:
        yield Row("The monorepo", "it needs --monorepo", None, None)
        return
    mirror = ("--module-mirror", str(bench.modules)) if bench.modules else ()
    parsing = bench.peers.hcl2([clone])
    for work, target in (("First run of the monorepo", 0.60), ("An unchanged night on it", 0.03)):
        run = bench.audit("monorepo", [clone.path], "--no-history", *mirror)
        yield _against(work, run.cpu, parsing, target)
    # The oldest may have no parent.
    if commits := clone.last_changes(COMMITS + 1)[1:]:
        edits = [(f"{commit}^", commit, "--repo", str(clone.path)) for commit in commits]
        costs = [bench.tfaudit("diff", *edit, *mirror).cpu for edit in edits]
        yield Row(f"`diff` of one commit in it, median of {len(costs)}", _CPU, median(costs), 2)
        yield Row("  the worst of them", _CPU, max(costs), 2)


def _tenfold(work: str, size: int, cost: Callable[[int], Usage]) -> Row:
    small, large = cost(size).cpu, cost(size * 10).cpu
    basis = f"{large:.1f} s CPU for {size * 10:,} / {small:.1f} s for {size:,}"
    return Row(f"Ten times {work}", basis, large / small, 11)


def repositories(bench: Bench) -> Iterator[Row]:
    paths = _paths(organisation.generate(bench.folder / "many", bench.repositories))
    yield _tenfold(
        "the repositories", len(paths) // 10, lambda n: bench.audit(f"many{n}", paths[:n])
    )


def lists(bench: Bench) -> Iterator[Row]:
    sides = {
        length: organisation.write_list(bench.folder / f"list{length}", length)
        for length in (LIST_LENGTH, LIST_LENGTH * 10)
    }
    yield _tenfold("a list, `run`", LIST_LENGTH, lambda n: bench.audit(f"list{n}", sides[n][:1]))
    yield _tenfold("a list, `diff`", LIST_LENGTH, lambda n: bench.tfaudit("diff", *sides[n]))


def commands(bench: Bench) -> Iterator[Row]:
    sides = organisation.write_list(bench.folder / "small", SMALL_LIST_LENGTH)
    basis = f"seconds of wall time, median of {REPEATS}"
    helps = [bench.tfaudit("--help").wall for _ in range(REPEATS)]
    yield Row("`--help`", basis, median(helps), 0.3)
    diffs = [bench.tfaudit("diff", *sides).wall for _ in range(REPEATS)]
    yield Row("`diff` on a small root", basis, median(diffs), 1)


def modules(bench: Bench) -> Iterator[Row]:
    def cost(calls: int, versions: int) -> Usage:
        name = f"modules{calls}x{versions}"
        caller, mirror = organisation.generate_callers(bench.folder / name, calls, versions)
        return bench.audit(name, [caller.path], "--no-history", "--module-mirror", str(mirror))

    yield _tenfold("the calls", CALLS, lambda n: cost(n, 1))
    yield _tenfold("the module versions", VERSIONS, lambda n: cost(n, n))


def states(bench: Bench) -> Iterator[Row]:
    @cache
    def cost(megabytes: int) -> Usage:
        *sides, state = write_large_root(bench.folder / f"state{megabytes}", megabytes * 10**6)
        return bench.tfaudit("diff", *sides, "--state", state)

    yield Row(f"`diff --state`, {STATE_MEGABYTES} MB", _CPU, cost(STATE_MEGABYTES).cpu, 15)
    yield _tenfold("the megabytes of state", STATE_MEGABYTES // 10, cost)


def limits(bench: Bench) -> Iterator[Row]:
    for name, arguments in excessive_diffs(bench.folder / "limits").items():
        run = bench.tfaudit("diff", *arguments, "--strict", success=_REFUSED)
        yield Row(f"Refusing {name}", _CPU, run.cpu, 5)


_GROUPS = (
    *(commands, first, nights, monorepo, scanners),
    *(repositories, lists, modules, states, limits),
)
GROUPS = {each.__name__: each for each in _GROUPS}


def rows(bench: Bench, groups: Sequence[str]) -> Iterator[Row]:
    for group in groups:
        # These targets are for real code. On small generated files, starting up is most of a run.
        is_exempt = bench.is_generated and GROUPS[group] in (first, scanners, nights)
        for row in GROUPS[group](bench):
            yield row._replace(target=None) if is_exempt else row
    yield Row(
        "The largest process in these runs", "GB resident", max(bench.peaks, default=0) / 1e9, 1.5
    )
