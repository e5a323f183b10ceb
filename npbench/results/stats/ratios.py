"""Estimates and intervals from the logarithms of per-trial medians."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

CONFIDENCE = 0.95
# Standard deviations of the logarithm of a time, set well above what a busy machine shows: from one process to the
# next, and from one sample to the next.
_PROCESS_SPREAD = math.log(1.3)
_SAMPLE_SPREAD = math.log(2.0)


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
    first, second = list(map(math.log, top.values())), list(map(math.log, bottom.values()))
    centre = math.fsum(first) / len(first) - math.fsum(second) / len(second)
    if min(len(first), len(second)) < 2:
        return Ratio(math.exp(centre))
    if paired and top.keys() == bottom.keys():
        variance = _variance_of_mean([math.log(top[key] / bottom[key]) for key in top])
        return _estimate(centre, variance, len(top) - 1.0)
    parts = [(_variance_of_mean(side), len(side) - 1) for side in (first, second)]
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / count for part, count in parts) if variance else 1.0
    return _estimate(centre, variance, freedom)


def of_logarithms(logs: Sequence[float], confidence: float) -> Ratio:
    """From two or more independent estimates of a ratio's logarithm."""
    return _estimate(math.fsum(logs) / len(logs), _variance_of_mean(logs), len(logs) - 1.0, confidence)


def separate_runs(top: Sequence[float], bottom: Sequence[float], samples: tuple[int, int]) -> Ratio:
    """The ratio of two runs' trial medians, which rest on so many `samples` in all.

    One trial says nothing of the noise, and two or three so little that a t test can miss any slowdown. So a change
    also counts if it stands out from a generous assumed noise, or from the measured one where that is larger.
    """
    measured = ratio(dict(enumerate(top)), dict(enumerate(bottom)), paired=False)
    variance = 0.0
    for medians, count in zip((top, bottom), samples, strict=True):
        assumed = _PROCESS_SPREAD**2 / len(medians) + _SAMPLE_SPREAD**2 / max(count, 1)
        variance += max(assumed, _variance_of_mean(list(map(math.log, medians))) if len(medians) > 1 else 0)
    generous = _estimate(math.log(measured.estimate), variance, math.inf)
    return generous if measured.low is None or generous.p < measured.p else measured


def interval(medians: Sequence[float]) -> tuple[float, float] | None:
    """The t interval of one cell's time."""
    found = ratio(dict(enumerate(medians)), dict.fromkeys(range(len(medians)), 1.0), paired=True)
    return None if found.low is None or found.high is None else (found.low, found.high)


def _variance_of_mean(values: Sequence[float]) -> float:
    # `statistics.variance` computes in fractions, ten times slower. The shift keeps that of equal values at 0.
    shifted = [value - values[0] for value in values]
    mean = math.fsum(shifted) / len(values)
    return math.fsum([(value - mean) ** 2 for value in shifted]) / (len(values) - 1) / len(values)


def _estimate(centre: float, variance: float, freedom: float, confidence: float = CONFIDENCE) -> Ratio:
    import scipy.special  # Late: runs of one trial need not pay for SciPy's import.

    error = math.sqrt(variance)
    margin = _quantile(freedom, confidence) * error
    p = 2 * float(scipy.special.stdtr(freedom, -abs(centre) / error)) if error else float(centre == 0)
    return Ratio(math.exp(centre), math.exp(centre - margin), math.exp(centre + margin), p)


@functools.lru_cache(maxsize=64)
def _quantile(freedom: float, confidence: float) -> float:
    import scipy.special

    return float(scipy.special.stdtrit(freedom, (1 + confidence) / 2))
