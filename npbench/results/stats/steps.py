"""Where a series of times changes its level, whatever its outliers.

The fit is Fearnhead and Rigaill's (Changepoint detection in the presence of outliers, 2019), on a grid of levels:
a point costs its squared distance from its level, up to a cap, and each new level costs a fixed price.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

THRESHOLD = 0.05
# Distances are in standard deviations of the noise, and costs in their squares.
_FAR = 3.0
# More than one far point costs and less than two: a level takes two runs at an end, and four between others.
_PRICE = 16.0
# A place that costs this much more than the best one is a twentieth as likely.
_PLAUSIBLE = 6.0
# What a series' noise is taken to be before it shows its own, and how many runs that guess is worth.
_USUAL_NOISE, _USUAL_RUNS = 0.05, 1.5
_MOOD_RUNS, _LONG_SERIES = 3, 50
_MEDIAN_GAP = statistics.NormalDist().inv_cdf(0.75)


@dataclass(frozen=True)
class Step:
    """A change of level. `index` is the first point at the new one; noise allows `earliest` to `latest`."""

    index: int
    earliest: int
    latest: int
    before: float
    after: float
    pending: bool = False  # Only the last point shows it.


def find_steps(times: Sequence[float], threshold: float = THRESHOLD) -> list[Step]:
    """The changes of more than `threshold`, as a share, in positive times that are in the order of their runs."""
    if len(times) < 2 or max(times) <= min(times) * (1 + threshold):
        return []
    logs = [math.log(time) for time in times]
    noise = _noise(logs)
    scaled, least = [value / noise for value in logs], math.log1p(threshold) / noise
    edges = _merged(scaled, _edges(scaled), least)
    # Far points at the end are a level even if they disagree with each other, and a lone one may become one.
    if tail := _far_tail(scaled[edges[-2] :], max(least, _FAR)):
        edges.insert(-1, len(times) - tail)

    levels = [statistics.median(scaled[start:end]) for start, end in pairwise(edges)]
    steps = []
    for number, (before, after) in enumerate(pairwise(levels)):
        start, index, end = edges[number : number + 3]
        places = start + _plausible(scaled[start:end], before, after, index - start)
        ends = math.exp(before * noise), math.exp(after * noise)
        steps.append(Step(index, int(places[0]), int(places[-1]), *ends, pending=index == len(times) - 1))
    return steps


def _noise(logs: list[float]) -> float:
    """The standard deviation, raised where it understates what chance can do."""
    earlier = logs[:-1]  # The last point is on trial.
    noise = _spread(earlier, 1)
    if len(earlier) >= _LONG_SERIES:
        # A machine's mood lasts for some runs. Neighbours then agree more than others, and each tells less.
        noise = max(noise, _spread(earlier, _MOOD_RUNS) ** 2 / noise)
    return noise * (1 + 3 / len(logs))  # A short series may have been lucky.


def _spread(logs: list[float], lag: int) -> float:
    """From the gaps between points `lag` apart, few of which a step or an outlier touches."""
    gaps = [abs(b - a) / math.sqrt(2) for a, b in zip(logs, logs[lag:], strict=False)]
    rough = statistics.median_low(gaps) / _MEDIAN_GAP if gaps else 0.0
    kept = [gap**2 for gap in gaps if gap <= _FAR * rough]
    return math.sqrt((sum(kept) + _USUAL_RUNS * _USUAL_NOISE**2) / (len(kept) + _USUAL_RUNS))


def _costs(values: Sequence[float], levels: ArrayLike, far: float = _FAR) -> np.ndarray:
    return np.minimum(np.subtract.outer(values, levels) ** 2, far**2)


def _edges(values: list[float]) -> list[int]:
    """Where the levels of the cheapest fit start, and the last one ends."""
    levels = np.unique(np.round(np.multiply(values, 4))) / 4
    if len(values) < 4 or _surely_flat(table := _costs(values, levels)):
        return [0, len(values)]
    # For each level, the cheapest fit so far that ends on it, and where that last stretch starts.
    totals, starts = np.zeros(len(levels)), np.zeros(len(levels), int)
    last_start = [0]
    for seen, costs in enumerate(table, 1):
        totals += costs
        best = totals.argmin()
        last_start.append(int(starts[best]))
        afresh = totals[best] + _PRICE
        starts[totals > afresh] = seen
        np.minimum(totals, afresh, out=totals)
    edges = [len(values)]
    while edges[-1]:
        edges.append(last_start[edges[-1]])
    return edges[::-1]


def _surely_flat(costs: np.ndarray) -> bool:
    """Whether no stretch can save its price by leaving the best level. Most series are spared the search."""
    saved = np.cumsum(costs[:, [costs.sum(0).argmin()]] - costs, 0)
    since_lowest = saved - np.minimum(np.minimum.accumulate(saved), 0)
    # The first and the last stretch share one price.
    return max(since_lowest.max(), saved.max() + since_lowest[-1].max()) <= _PRICE


def _merged(values: list[float], edges: list[int], least: float) -> list[int]:
    """Without the changes under `least`, smallest first, so that several small ones can add up to one."""
    levels = [statistics.median(values[start:end]) for start, end in pairwise(edges)]
    while len(levels) > 1:
        gaps = np.abs(np.diff(levels))
        if gaps[place := int(gaps.argmin())] > least:
            break
        del edges[place + 1]
        levels[place : place + 2] = [statistics.median(values[edges[place] : edges[place + 1]])]
    return edges


def _far_tail(values: list[float], far: float) -> int:
    """How many of the last points lie far from the level, all on one side."""
    level = statistics.median(values[:-1])
    side = math.copysign(1, values[-1] - level)
    return next(count for count, value in enumerate(reversed(values)) if side * (value - level) <= far)


def _plausible(values: list[float], before: float, after: float, found: int) -> np.ndarray:
    """The places of a step between two levels that fit about as well as the one `found`."""
    # A higher cap: that an outlier should land on the very level across the step is not likely.
    costs = _costs(values[:-1], (before, after), 2 * _FAR)
    totals = np.cumsum(costs[:, 0] - costs[:, 1])
    return 1 + np.flatnonzero(totals <= totals[found - 1] + _PLAUSIBLE)
