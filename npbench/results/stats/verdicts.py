"""Whether times changed, over many cells at once, and how many pairs it takes to tell."""

from collections.abc import Sequence
from typing import Literal

from npbench.results.stats.ratios import Ratio

Verdict = Literal["faster", "slower", "same", "inconclusive"]

COMPARE_ALPHA = 0.05
# A gate looks at its data up to three times, at these multiples of its first count of pairs. Each look gets a
# third of a 2% chance of any false verdict, of which only half are `slower`.
GATE_LOOKS = (1, 2, 4)
GATE_ALPHA = 0.02 / len(GATE_LOOKS)


def verdicts(ratios: Sequence[Ratio], threshold: float, alpha: float) -> list[Verdict]:
    """For ratios of new time to base time. Holm's method keeps the chance of any false change under `alpha`."""
    changed = set()
    for rank, place in enumerate(sorted(range(len(ratios)), key=lambda place: ratios[place].p)):
        if ratios[place].p > alpha / (len(ratios) - rank):
            break
        changed.add(place)
    return [_verdict(ratio, place in changed, threshold) for place, ratio in enumerate(ratios)]


def needs_more(ratio: Ratio, cells: int, threshold: float) -> bool:
    """Whether a gate's cell looks changed, but not yet surely enough among so many."""
    return not _inside(ratio.estimate, threshold) and ratio.p > GATE_ALPHA / cells


def _verdict(ratio: Ratio, changed: bool, threshold: float) -> Verdict:
    if changed and not _inside(ratio.estimate, threshold):
        return "slower" if ratio.estimate > 1 else "faster"
    if ratio.low and ratio.high and _inside(ratio.low, threshold) and _inside(ratio.high, threshold):
        return "same"
    return "inconclusive"


def _inside(value: float, threshold: float) -> bool:
    return 1 / (1 + threshold) <= value <= 1 + threshold
