"""The ratio of two cells that took turns: within one pair of processes, and over as many pairs as it takes."""

import math
import statistics
from collections.abc import Sequence

from npbench.results.stats.ratios import CONFIDENCE, Ratio, of_logarithms

LEAST_PAIRS = 3
_LEAST_TURNS = 10  # to judge their spread
_PRECISION = 1 / 5  # of the threshold


def of_calls(times: Sequence[tuple[int, int]]) -> tuple[float, float]:
    """The median of each pair's second time over its first, and the standard error of its logarithm.

    On a busy machine many calls are interrupted, and the pairs that fared alike lie close together in the middle.
    """
    logs = sorted(math.log(second / first) for first, second in times)
    ratio = math.exp(statistics.median(logs))
    if len(logs) < _LEAST_TURNS:
        return ratio, math.inf
    # The median's rank has a standard deviation of √n / 2, so these two lie four standard errors apart.
    cut = round((len(logs) - 1) / 2 - math.sqrt(len(logs)))
    return ratio, (logs[-1 - cut] - logs[cut]) / 4


def is_precise(times: Sequence[tuple[int, int]], threshold: float) -> bool:
    """Whether more calls in the same processes would be wasted."""
    return of_calls(times)[1] <= _PRECISION * threshold


def of_pairs(ratios: Sequence[float]) -> Ratio:
    """From the ratio of each pair of processes. The interval and `p` hold however the number of pairs was chosen.

    A look at n pairs gets the share 3 / (n (n + 1)) of any error rate. From three pairs on, these add up to one.
    """
    count, logs = len(ratios), list(map(math.log, ratios))
    if count < LEAST_PAIRS:
        return Ratio(math.exp(statistics.fmean(logs)))
    share = LEAST_PAIRS / (count * (count + 1))
    found = of_logarithms(logs, 1 - (1 - CONFIDENCE) * share)
    # Where a process is either fast or slow, by the toss of a coin, so many pairs agree exactly this often.
    coincidence = 2 / 4**count
    return Ratio(found.estimate, found.low, found.high, min(max(found.p / share, coincidence), 1))
