"""One number for each framework in a matrix. The page's `totals.js` does the same for its filters."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from npbench.report.matrix import NOT_RUN, VALID, Line, Matrix
from npbench.results import words
from npbench.results.summaries import speedup


@dataclass(frozen=True)
class Total:
    framework: str
    lines: list[Line]  # those that it covers
    ranked: bool  # whether they are the common ones, or else its own
    outcomes: Counter[str]  # of all the lines that count

    @property
    def benchmarks(self) -> int:
        return benchmarks(self.lines)

    @property
    def covers(self) -> str:
        cases = f" in {len(self.lines):,} cases" * (len(self.lines) > self.benchmarks)
        return words.count(self.benchmarks, "benchmark") + cases

    @property
    def speedup(self) -> float | None:
        """The geometric mean, in which a benchmark counts once however many sizes it was swept over."""
        found = defaultdict(list)
        for line in self.lines:
            if best := line.squares[self.framework].best:
                found[line.benchmark].append(speedup(best))
        return statistics.geometric_mean(map(statistics.geometric_mean, found.values())) if found else None


@dataclass(frozen=True)
class Totals:
    each: dict[str, Total]  # in the order of the matrix's columns
    common: list[Line]  # those on which every ranked framework is valid

    @property
    def ranking(self) -> list[Total]:
        return sorted(self.each.values(), key=lambda total: (not total.ranked, -(total.speedup or 0)))

    @property
    def outcomes(self) -> list[str]:
        """Those that occur: `valid` first, and `not run` last."""
        found = {outcome for total in self.each.values() for outcome in total.outcomes}
        return sorted(found, key=lambda outcome: (outcome != VALID, outcome == NOT_RUN, outcome))


def of(table: Matrix) -> Totals:
    """Frameworks are ranked over the same lines, as long as those hold most of the benchmarks.

    They join from the one with the most valid benchmarks on. One that would leave no more than half of that
    number stays apart, so that a partial run takes nothing from the others.
    """
    every = counted(table.lines)
    own = {name: [line for line in every if line.outcome(name) == VALID] for name in table.frameworks}
    most = max(map(benchmarks, own.values()), default=0)
    common, ranked = every if most else [], set()
    for name in sorted(own, key=lambda name: (-benchmarks(own[name]), -len(own[name]))):
        kept = [line for line in common if line.outcome(name) == VALID]
        if 2 * benchmarks(kept) > most:
            common = kept
            ranked.add(name)
    each = {
        name: Total(
            name,
            common if name in ranked else lines,
            name in ranked,
            Counter(line.outcome(name) for line in every),
        )
        for name, lines in own.items()
    }
    return Totals(each, common)


def counted(lines: list[Line]) -> list[Line]:
    """A benchmark stands for itself at the preset's size. Only where that is missing do its other sizes count."""
    plain = {line.benchmark for line in lines if not line.cell["overrides"]}
    return [line for line in lines if not line.cell["overrides"] or line.benchmark not in plain]


def benchmarks(lines: list[Line]) -> int:
    return len({line.benchmark for line in lines})
