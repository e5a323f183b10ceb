"""What a reader should know beside the numbers: doubts, crossovers and the causes of tails."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from npbench.records import BASELINE, LIBRARY_VARIANTS
from npbench.reports import words
from npbench.reports.cells import Summary, key, time_ratio
from npbench.stats.tails import PERCENTILES

_GENERATIONS = {0: "young collections", 1: "middle-generation collections", 2: "full collections"}


def crossovers(cells: list[Summary]) -> Iterator[str]:
    """Where, along one swept number, a framework passes NumPy or takes the lead."""
    ranked = [cell for cell in cells if cell["status"] == "ok" and cell["variant"] not in LIBRARY_VARIANTS]
    sweeps: dict[tuple[Any, ...], dict[float, dict[str, Summary]]] = defaultdict(lambda: defaultdict(dict))
    for cell in sorted(ranked, key=lambda cell: -cell["median_s"]):  # A framework's best variant comes last.
        point = cell["parameters"] | {"threads": cell["threads"]}
        for axis, value in point.items():
            if type(value) in (int, float):
                rest = key(
                    cell | {"parameters": point | {axis: None}},
                    ("machine", "suite", "digest", "mode", "parameters"),
                )
                sweeps[cell["benchmark"], axis, *rest][value][cell["framework"]] = cell
    for (benchmark, axis, *_), points in sweeps.items():
        for low, high in itertools.pairwise(sorted(points)):
            before, after = points[low], points[high]
            both = sorted(before.keys() & after.keys())
            leaders = {
                min(both, key=lambda name: side[name]["median_s"], default="") for side in (before, after)
            }
            for winner, loser in itertools.permutations(both, 2):
                ends = time_ratio(before[winner], before[loser]), time_ratio(after[loser], after[winner])
                if min(end.estimate for end in ends) > 1 and (
                    BASELINE in (winner, loser) or {winner, loser} == leaders
                ):
                    doubt = "" if all(end.low and end.low > 1 for end in ends) else " (noise may explain it)"
                    fixed = _held(after[winner], axis, threads=len({cell["threads"] for cell in cells}) > 1)
                    yield f"{benchmark}{fixed}: {winner} overtakes {loser} between {axis}={low} and {high}{doubt}"


def tail_cause(cell: Summary) -> str | None:
    """For each kind of collection, the widest part of a latency cell's tail that it explains."""
    causes = []
    for pause in reversed(cell["latency"]["pauses"]):
        for name, one_in in PERCENTILES.items():
            if (share := pause["explains"].get(name, 0)) > 0.5:
                part = "the" if share == 1 else f"{share:.0%} of the"
                kind, longest = _GENERATIONS[pause["generation"]], words.seconds(pause["longest_s"])
                causes.append(f"{part} slowest {100 / one_in:g}% are {kind} of up to {longest}")
                break
    advice = "keep fewer objects alive, or call gc.freeze()"
    return f"{words.case(cell)} · {words.port(cell)}: {'; '.join([*causes, advice])}" if causes else None


def warnings(cells: list[Summary]) -> Iterator[str]:
    """Each warning once, with the cells that it is about."""
    about = defaultdict(list)
    for cell in cells:
        for warning in cell["warnings"]:
            about[warning].append(f"{words.case(cell)} · {words.port(cell)}")
    for warning, names in about.items():
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        yield f"warning: {warning} ({', '.join(names[:3])}{more})"


def _held(cell: Summary, axis: str, threads: bool) -> str:
    held = [part for part in cell["overrides"].split(", ") if part and not part.startswith(f"{axis}=")]
    held += [words.count(cell["threads"], "thread")] * (threads and axis != "threads")
    return f" [{', '.join(held)}]" if held else ""
