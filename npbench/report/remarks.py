"""What a reader should know beside the numbers: doubts, crossovers and the causes of tails."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from npbench.records import BASELINE, END_TO_END, ON_PRECISION, RANKED_MODES, REMARKS
from npbench.report import matrix
from npbench.report.sweeps import contests
from npbench.results import roofline, words
from npbench.results.stats.tails import PERCENTILES
from npbench.results.summaries import Summary, by_case, is_baseline, seconds, time_ratio

_DRIFT = 1.1
_GENERATIONS = {0: "young collections", 1: "middle-generation collections", 2: "full collections"}


def crossovers(cells: list[Summary]) -> Iterator[str]:
    """Where, along one swept number, a framework passes NumPy or takes the lead."""
    timed = [cell for cell in cells if cell["mode"] in (*RANKED_MODES, "latency")]
    several_limits = len({cell["threads"] for cell in timed}) > 1
    for axis, points in contests(timed):
        for low, high in itertools.pairwise(points):
            before, after = points[low], points[high]
            both = sorted(before.keys() & after.keys())
            leaders = {
                min(both, key=lambda name: seconds(side[name]), default="") for side in (before, after)
            }
            for winner, loser in itertools.permutations(both, 2):
                pairs = (before[winner], before[loser]), (after[loser], after[winner])
                if all(seconds(slow) > seconds(fast) for slow, fast in pairs) and (
                    BASELINE in (winner, loser) or {winner, loser} == leaders
                ):
                    sure = all((time_ratio(*pair).low or 0) > 1 for pair in pairs)
                    doubt = "" if sure else " (noise may explain it)"
                    fixed = words.held(after[winner], axis, threads=several_limits)
                    benchmark = after[winner]["benchmark"] + ", end to end" * (
                        after[winner]["mode"] == END_TO_END
                    )
                    yield f"{benchmark}{fixed}: {winner} overtakes {loser} between {axis}={low} and {high}{doubt}"


def tail_cause(cell: Summary) -> str | None:
    """For each kind of collection, the widest part of a latency cell's tail that it explains."""
    causes = []
    for pause in reversed((cell["latency"] or {}).get("pauses", ())):
        for name, one_in in PERCENTILES.items():
            if (share := pause["explains"].get(name, 0)) > 0.5:
                part = "the" if share == 1 else f"{share:.0%} of the"
                kind, longest = _GENERATIONS[pause["generation"]], words.seconds(pause["longest_s"])
                causes.append(f"{part} slowest {100 / one_in:g}% are {kind} of up to {longest}")
                break
    advice = "keep fewer objects alive, or call gc.freeze()"
    return f"{words.case(cell)} · {words.port(cell)}: {'; '.join([*causes, advice])}" if causes else None


def outdated(group: list[Summary]) -> Iterator[str]:
    """What a matrix leaves out, since a column holds one version."""
    if count := len(group) - len(matrix.current(group)):
        yield f"not ranked: {words.count(count, 'cell')} of an older framework version; --run shows them"


def drift(cells: list[Summary]) -> Iterator[str]:
    """A speedup divides by NumPy's time in its own run, which need not be the one shown beside it."""
    pairs = [
        (cell, base)
        for case in by_case(cells)
        for base in filter(is_baseline, case)
        for cell in case
        if cell["speedup"] and cell["baseline_s"] and base["baseline_s"]
        if not 1 / _DRIFT < cell["baseline_s"] / base["baseline_s"] < _DRIFT
    ]
    if pairs:
        cell, base = pairs[0]
        more = f" (and {len(pairs) - 1:,} more)" * (len(pairs) > 1)
        yield (
            f"the speedup of {words.case(cell)} · {words.port(cell)}{more} is over NumPy's time in its own run, "
            f"{words.seconds(cell['baseline_s'])} and not {words.seconds(base['baseline_s'])}; "
            "measure the frameworks in one run to rank them"
        )


def limits(cells: list[Summary]) -> Iterator[str]:
    """Why cells have no `of_limit`, each cause once, and why to doubt the others'."""
    about = defaultdict(list)
    for cell in filter(roofline.reason, cells):
        name = words.case(cell) + f" · {words.port(cell)}" * (cell["flops"] is not None)
        about[roofline.verdict(cell), roofline.reason(cell)].append(name)
    for (verdict, reason), names in about.items():
        first, *others = dict.fromkeys(names)
        yield f"{first}{f' and {len(others)} more' * bool(others)}: {verdict}: {reason}"
    if any(map(roofline.is_rough, cells)):
        yield roofline.ROUGH


def warnings(cells: list[Summary]) -> Iterator[str]:
    """Each warning once, with the cells that it is about."""
    about = defaultdict(list)
    for cell in cells:
        for warning in cell["warnings"]:
            scenario = f" {cell['preset']}" * (cell["mode"] == "infer")
            about[warning].append(f"{words.case(cell)}{scenario} · {words.port(cell)}")
    for warning, names in about.items():
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        heading = "" if warning.partition(": ")[0] in REMARKS + ON_PRECISION else "warning: "
        yield f"{heading}{warning.removesuffix('.')} ({', '.join(names[:3])}{more})"
