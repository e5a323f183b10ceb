"""Benchmarks by frameworks: each framework's best variant."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from npbench import keys
from npbench.records import BASELINE, FAILED, LIBRARY_VARIANTS, has_failed
from npbench.results import leads, words
from npbench.results.summaries import (
    Summary,
    by_case,
    divide,
    is_baseline,
    ordered,
    speedup,
)

APART = keys.RIVALS - keys.BENCHMARK - "overrides"  # what one matrix never mixes
VALID, NOT_RUN = "valid", "not run"


@dataclass(frozen=True)
class Square:
    """What one framework made of one benchmark."""

    ranked: list[Summary]  # the fastest first
    others: list[Summary]  # those without a speedup, the worst first

    @functools.cached_property
    def best(self) -> Summary | None:
        """Of the variants that count towards totals."""
        return next((cell for cell in self.ranked if cell["variant"] not in LIBRARY_VARIANTS), None)

    @property
    def library(self) -> Summary | None:
        return next((cell for cell in self.ranked if cell["variant"] in LIBRARY_VARIANTS), None)

    @property
    def cells(self) -> list[Summary]:
        """Every variant, the best first."""
        return sorted(self.ranked, key=lambda cell: cell["variant"] in LIBRARY_VARIANTS) + self.others

    @property
    def failed(self) -> bool:
        return any(map(has_failed, self.others))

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
    outdated: frozenset[str]  # the frameworks that measured it in an older version

    @property
    def cell(self) -> Summary:
        """Any one, to tell the case by."""
        return self.baseline or next(iter(self.squares.values())).cells[0]

    def outcome(self, framework: str) -> str:
        """`valid` if the framework has a speedup here that counts towards totals, and otherwise why not."""
        if (square := self.squares.get(framework)) is None:
            return "outdated" if framework in self.outdated else NOT_RUN
        if square.best or square.library:
            return VALID if square.best else "only lib"
        return "failed" if square.status in FAILED else square.status


@dataclass(frozen=True)
class Matrix:
    """The cells of one machine, preset and thread limit."""

    lines: list[Line]
    frameworks: dict[str, Summary]  # for each column, a cell that gives its name and version
    cells: list[Summary]
    baseline: str = BASELINE  # a framework, or `framework/variant`


def groups(cells: list[Summary], apart: keys.Key = APART) -> list[list[Summary]]:
    """Cells apart by machine, preset, thread limit and mode; the group measured last comes last."""
    return sorted(apart.groups(cells), key=lambda group: max(cell["time"] for cell in group))


def current(cells: list[Summary], baseline: str = BASELINE) -> list[Summary]:
    """Without the cells of each framework's older versions. A variant that is the baseline keeps its own newest."""

    def column(cell: Summary) -> tuple[str, bool]:
        return cell["framework"], is_named(cell, baseline)

    # A framework that failed to load has no version to tell, and says nothing about the other rows.
    by_age = sorted((cell for cell in cells if cell["variant"]), key=lambda cell: cell["time"])
    versions = {(cell["framework"], False): cell["version"] for cell in by_age}
    versions |= {column(cell): cell["version"] for cell in by_age if is_named(cell, baseline)}
    return [cell for cell in cells if not cell["variant"] or cell["version"] == versions[column(cell)]]


def build(cells: list[Summary], baseline: str = BASELINE) -> Matrix:
    """The matrix of one group. A column holds only its newest version, and a preset's line leads its sweeps."""
    label, newest = labeller(cells), current(cells, baseline)
    kept = set(map(id, newest))
    older = defaultdict(set)
    for cell in cells:
        if id(cell) not in kept:
            older[keys.CASE.of(cell)].add(cell["framework"])
    lines, shown = [], []
    cases = by_case(ordered(newest))
    for case in sorted(cases, key=lambda case: (case[0]["benchmark"], bool(case[0]["overrides"]))):
        if baseline == BASELINE:
            base = next(filter(is_baseline, case), None)
            ports = [cell for cell in case if cell is not base]
        else:
            base, case = _rebased(case, baseline)
            ports = [cell for cell in case if not is_named(cell, baseline)]
        shown += case
        squares = {alike[0]["framework"]: _square(alike) for alike in keys.Key("framework").groups(ports)}
        suite, benchmark = keys.BENCHMARK.of(case[0])
        baseline_s = (base or case[0])["baseline_s"]
        outdated = frozenset(older[keys.CASE.of(case[0])])
        lines.append(Line(f"{suite}:{benchmark}", label(case[0]), base, baseline_s, squares, outdated))
    columns = {
        cell["framework"]: cell
        for cell in sorted(shown, key=lambda cell: (not is_named(cell, baseline), bool(cell["variant"])))
    }
    used = sorted(
        {name for line in lines for name in line.squares}, key=lambda name: (name != BASELINE, name)
    )
    return Matrix(lines, {name: columns[name] for name in used}, shown, baseline)


def labeller(cells: list[Summary]) -> Callable[[Summary], str]:
    """How to name a cell's case among `cells`: with its suite, if two suites have its benchmark's name."""
    suites = Counter(name for name, _ in {(cell["benchmark"], cell["suite"]) for cell in cells})
    return lambda cell: f"{cell['suite']}:" * (suites[cell["benchmark"]] > 1) + words.case(cell)


def is_named(cell: Summary, name: str) -> bool:
    return name in (cell["framework"], f"{cell['framework']}/{cell['variant']}")


def own_baseline(cell: Summary, shown_s: float | None) -> str:
    """The time that a cell's speedup divides, if it reads otherwise than the baseline's time shown beside it."""
    own = words.seconds(cell["baseline_s"]) if cell["speedup"] else ""
    return own * (own != words.seconds(shown_s))


def shown_baseline_s(case: list[Summary]) -> float | None:
    return next((cell["baseline_s"] for cell in case if is_baseline(cell)), None)


def fastest(case: list[Summary]) -> str | None:
    """A sentence on which framework won one case, and how sure that is."""
    ranked = [cell for cell in case if cell["speedup"] is not None]
    if len(ranked) < 2:
        return None
    lead = leads.of(ranked)
    best, rival = lead.winner, words.port(lead.runner_up)
    gain = "" if is_baseline(best) else f", {words.times(best['speedup'])} NumPy's speed"
    if own := own_baseline(best, shown_baseline_s(case)):
        gain += f" ({own} in its run)"
    how = ", call by call" * lead.is_paired
    if lead.ratio.low is None:
        doubt = "; one trial gives no interval"
    elif lead.is_tie:
        doubt = f"; a tie with {rival}, which takes {words.interval(lead.ratio.low, lead.ratio.high)} as long{how}"
    else:
        is_news = lead.is_paired or not is_baseline(lead.runner_up)
        doubt = f"; {words.times(lead.ratio.estimate)} ahead of {rival}{how}" * is_news
    return f"fastest for {words.case(best)}: {words.port(best)} at {words.seconds(best['median_s'])}{gain}{doubt}"


def _rebased(case: list[Summary], name: str) -> tuple[Summary | None, list[Summary]]:
    """The fastest valid cell of that name, and copies of the case's cells with their speedups over it."""
    copies = [cell.copy() for cell in case]
    offered = [
        cell
        for cell in copies
        if is_named(cell, name) and (cell["variant"] not in LIBRARY_VARIANTS or name != cell["framework"])
    ]
    base = min(offered, key=lambda cell: (cell["status"] != "ok", cell["median_s"] or 0), default=None)
    for cell in copies:
        usable = base is not None and base["status"] == "ok" and cell["numpy"] == base["numpy"]
        divide(cell, base if usable else None)
    return base, copies


def _square(cells: list[Summary]) -> Square:
    ranked = sorted((cell for cell in cells if cell["speedup"] is not None), key=lambda cell: -speedup(cell))
    others = [cell for cell in cells if cell["speedup"] is None]
    return Square(
        ranked,
        sorted(others, key=lambda cell: (cell["status"] not in FAILED, cell["status"] == "unsupported")),
    )
