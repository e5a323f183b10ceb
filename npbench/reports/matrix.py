"""Benchmarks by frameworks: each framework's best variant, and totals that compare like with like."""

import statistics
from collections import Counter
from dataclasses import dataclass

from npbench.records import BASELINE, FAILED, LIBRARY_VARIANTS
from npbench.reports import words
from npbench.reports.cells import Summary, by_case, is_baseline, key, ordered, time_ratio


@dataclass(frozen=True)
class Square:
    """What one framework made of one benchmark."""

    best: Summary | None  # of the ranked variants that count towards totals
    library: Summary | None
    others: list[Summary]  # those without a speedup, the worst first

    @property
    def failed(self) -> bool:
        return any(cell["status"] in FAILED for cell in self.others)

    @property
    def status(self) -> str:
        """Why there is no number."""
        return "no baseline" if self.others[0]["status"] == "ok" else self.others[0]["status"]


@dataclass(frozen=True)
class Line:
    benchmark: str
    label: str
    baseline: Summary | None
    baseline_s: float | None
    squares: dict[str, Square]


@dataclass(frozen=True)
class Matrix:
    """The cells of one machine, preset and thread limit."""

    lines: list[Line]
    frameworks: dict[str, Summary]  # for each column, a cell that gives its name and version
    cells: list[Summary]

    def coverage(self, framework: str) -> int:
        return sum(_counts(line, framework) for line in self.lines)

    def common(self) -> dict[str, list[Line]]:
        """By benchmark, the lines on which every framework that has any number has one."""
        ranked = [name for name in self.frameworks if self.coverage(name)]
        found: dict[str, list[Line]] = {}
        for line in self.lines:
            if all(_counts(line, name) for name in ranked):
                found.setdefault(line.benchmark, []).append(line)
        return found

    def total(self, framework: str) -> float | None:
        """Each benchmark counts once, however many sizes it was swept over."""
        if not (self.coverage(framework) and self.common()):
            return None
        return statistics.geometric_mean(
            statistics.geometric_mean(
                best["speedup"] for line in lines if (best := line.squares[framework].best)
            )
            for lines in self.common().values()
        )


def groups(cells: list[Summary]) -> list[list[Summary]]:
    """Cells apart by machine, preset and thread limit; the group measured last comes last."""
    found: dict[tuple[object, ...], list[Summary]] = {}
    for cell in cells:
        found.setdefault(key(cell, ("machine", "preset", "threads", "mode")), []).append(cell)
    return sorted(found.values(), key=lambda group: max(cell["time"] for cell in group))


def build(cells: list[Summary]) -> Matrix:
    """The matrix of one group. A column holds only its newest version."""
    by_age = sorted(cells, key=lambda cell: cell["time"])
    # A framework that failed to load has no version to tell, and says nothing about the other rows.
    versions = {cell["framework"]: cell["version"] for cell in by_age if cell["variant"]}
    suites = Counter(name for name, _ in {key(cell, ("benchmark", "suite")) for cell in cells})
    lines, shown = [], []
    for case in by_case(ordered(cells)):
        case = [
            cell for cell in case if not cell["variant"] or cell["version"] == versions[cell["framework"]]
        ]
        if not case:
            continue
        shown += case
        ports = [cell for cell in case if not is_baseline(cell)]
        names = dict.fromkeys(cell["framework"] for cell in ports)
        squares = {name: _square([cell for cell in ports if cell["framework"] == name]) for name in names}
        baseline = next(filter(is_baseline, case), None)
        suite, benchmark = key(case[0], ("suite", "benchmark"))
        label = f"{suite}:" * (suites[benchmark] > 1) + words.case(case[0])
        baseline_s = (baseline or case[0])["baseline_s"]
        lines.append(Line(f"{suite}:{benchmark}", label, baseline, baseline_s, squares))
    columns = {cell["framework"]: cell for cell in sorted(shown, key=lambda cell: bool(cell["variant"]))}
    used = {name for line in lines for name in line.squares}
    return Matrix(
        lines, {name: columns[name] for name in sorted(used, key=lambda n: (n != BASELINE, n))}, shown
    )


def fastest(case: list[Summary]) -> str | None:
    """A sentence on which framework won one case, and how sure that is."""
    ranked = sorted((cell for cell in case if cell["speedup"] is not None), key=lambda cell: cell["median_s"])
    rival = next((cell for cell in ranked if cell["framework"] != ranked[0]["framework"]), None)
    if rival is None:
        return None
    best = ranked[0]
    gain = "" if is_baseline(best) else f", {words.times(best['speedup'])} NumPy's speed"
    lead = time_ratio(rival, best)
    if lead.low is None:
        doubt = "; one trial gives no interval"
    elif lead.low <= 1:
        doubt = f"; its lead over {words.port(rival)} is within the noise"
    else:
        doubt = f"; {words.times(lead.estimate)} ahead of {words.port(rival)}"
    return f"fastest for {words.case(best)}: {words.port(best)} at {words.seconds(best['median_s'])}{gain}{doubt}"


def _square(cells: list[Summary]) -> Square:
    ranked = sorted(
        (cell for cell in cells if cell["speedup"] is not None), key=lambda cell: -cell["speedup"]
    )
    others = [cell for cell in cells if cell["speedup"] is None]
    return Square(
        next((cell for cell in ranked if cell["variant"] not in LIBRARY_VARIANTS), None),
        next((cell for cell in ranked if cell["variant"] in LIBRARY_VARIANTS), None),
        sorted(others, key=lambda cell: (cell["status"] not in FAILED, cell["status"] == "unsupported")),
    )


def _counts(line: Line, framework: str) -> bool:
    return framework in line.squares and line.squares[framework].best is not None
