"""Estimates and intervals from the logarithms of per-trial medians."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Ratio:
    """A ratio of times. One trial gives no interval."""

    estimate: float
    low: float | None = None
    high: float | None = None
    p: float = 1.0  # the chance of a ratio this far from 1, either way, if the times were equal


def ratio(top: Mapping[int, float], bottom: Mapping[int, float], paired: bool) -> Ratio:
    """`top` over `bottom`, each the medians of its trials by round, with a t interval.

    Trials of one run are `paired` by round, which cancels the drift that they share; others get Welch's interval.
    """
    first, second = ([math.log(value) for value in side.values()] for side in (top, bottom))
    centre = statistics.fmean(first) - statistics.fmean(second)
    if min(len(first), len(second)) < 2:
        return Ratio(math.exp(centre))
    if paired and top.keys() == bottom.keys():
        variance = statistics.variance([math.log(top[key] / bottom[key]) for key in top]) / len(top)
        freedom = len(top) - 1.0
    else:
        parts = [(statistics.variance(side) / len(side), len(side) - 1) for side in (first, second)]
        variance = sum(part for part, _ in parts)
        freedom = variance**2 / sum(part**2 / count for part, count in parts) if variance else 1.0
    from scipy.special import stdtr, stdtrit  # Late: runs of one trial need not pay for SciPy's import.

    error = math.sqrt(variance)
    margin = float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * error
    p = 2 * float(stdtr(freedom, -abs(centre) / error)) if error else float(centre == 0)
    return Ratio(math.exp(centre), math.exp(centre - margin), math.exp(centre + margin), p)
