"""Whether times changed, over many cells at once, and when there are enough pairs to tell."""

from collections.abc import Sequence
from typing import Literal

from npbench.results.stats.ratios import Ratio

Verdict = Literal["faster", "slower", "same", "inconclusive"]

COMPARE_ALPHA = 0.05
GATE_ALPHA = 0.02  # the chance of any false verdict in a gate, of which only half are `slower`
LEAD_THRESHOLD, LEAD_ALPHA = (
    0.05,
    0.05,
)  # A smaller lead is a tie; and the chance that one of two equals wins.
_BEYOND_NOISE = 1.5  # between the nearest trials of two cells, where a few uneven ones give a wide interval


def verdicts(ratios: Sequence[Ratio], threshold: float, alpha: float) -> list[Verdict]:
    """For ratios of new time to base time. Holm's method keeps the chance of any false change under `alpha`."""
    changed = set()
    for rank, place in enumerate(sorted(range(len(ratios)), key=lambda place: ratios[place].p)):
        if ratios[place].p > alpha / (len(ratios) - rank):
            break
        changed.add(place)
    return [_verdict(ratio, place in changed, threshold) for place, ratio in enumerate(ratios)]


def is_clear(ratio: Ratio, threshold: float, alpha: float) -> bool:
    """Whether a cell has its verdict, whatever becomes of the others. `alpha` is its own part of the error rate."""
    return _verdict(ratio, ratio.p <= alpha, threshold) != "inconclusive"


def is_far_ahead(fast: Sequence[float], slow: Sequence[float], ratio: Ratio) -> bool:
    """Whether the medians of two cells' own trials leave no doubt. `ratio` is `slow` over `fast`."""
    return (ratio.low or 0) > 1 + LEAD_THRESHOLD or min(slow) > _BEYOND_NOISE * max(fast)


def _verdict(ratio: Ratio, changed: bool, threshold: float) -> Verdict:
    if changed and not _inside(ratio.estimate, threshold):
        return "slower" if ratio.estimate > 1 else "faster"
    if ratio.low and ratio.high and _inside(ratio.low, threshold) and _inside(ratio.high, threshold):
        return "same"
    return "inconclusive"


def _inside(value: float, threshold: float) -> bool:
    return 1 / (1 + threshold) <= value <= 1 + threshold
