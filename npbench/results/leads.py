"""How one cell compares with another that it took turns with, and whether a case's winner is really ahead."""

from collections.abc import Sequence
from dataclasses import dataclass

from npbench import keys
from npbench.records import PAIRED
from npbench.results.stats import paired
from npbench.results.stats.ratios import Ratio
from npbench.results.stats.verdicts import LEAD_ALPHA, LEAD_THRESHOLD, is_far_ahead, verdicts
from npbench.results.summaries import Summary, seconds, speedup, time_ratio


@dataclass(frozen=True)
class Lead:
    winner: Summary
    runner_up: Summary
    ratio: Ratio  # the runner-up's time over the winner's
    is_paired: bool  # If not, it comes from their trials.
    is_tie: bool  # One trial cannot tell, and gives neither a tie nor an interval.


def paired_ratio(top: Summary, bottom: Summary) -> Ratio | None:
    """`top`'s time over `bottom`'s, if these two took turns."""
    for cell, other, power in ((top, bottom, 1), (bottom, top, -1)):
        record = cell["settings"].get(PAIRED)
        if record and keys.PARTNER.of(record["with"]) == keys.PARTNER.of(other):
            return paired.of_pairs([ratio**power for ratio in record["ratios"]])
    return None


def runner_up(cells: Sequence[keys.Columns]) -> int:
    """Its place among two or more, the fastest first. A framework's derived variants, often alike, count as one."""
    entrants = [(cell["framework"], cell["origin"] == "derived" or cell["variant"]) for cell in cells]
    return next((place for place, entrant in enumerate(entrants) if entrant != entrants[0]), 1)


def of(cells: Sequence[Summary]) -> Lead:
    """Among two or more timed cells of one case. Calls that took turns overrule the order of the trials."""
    # Cells of different runs may have met the machine in different states, which their baselines met too.
    has_speedups = all(cell["speedup"] for cell in cells)
    order = sorted(cells, key=lambda cell: -speedup(cell) if has_speedups else seconds(cell))
    best, rival = order[0], order[runner_up(order)]
    by_call = paired_ratio(rival, best)
    found = by_call or time_ratio(rival, best)
    (verdict,) = verdicts([found], LEAD_THRESHOLD, LEAD_ALPHA)
    if verdict == "faster" and (turned := paired_ratio(best, rival)):
        return Lead(rival, best, turned, True, False)
    is_far = not by_call and is_far_ahead(best["trial_medians_s"], rival["trial_medians_s"], found)
    is_tie = found.low is not None and verdict != "slower" and not is_far
    return Lead(best, rival, found, bool(by_call), is_tie)


def ranked(cells: Sequence[Summary]) -> list[Summary]:
    """The timed cells of one case: its winner, and then the others by their times."""
    winner = of(cells).winner if len(cells) > 1 else None
    return sorted(cells, key=lambda cell: (cell is not winner, seconds(cell)))


def winning_framework(cells: Sequence[Summary]) -> str | None:
    """None if two frameworks tie. A tie among one framework's own variants is still its win."""
    winner = of(cells).winner
    others = [cell for cell in cells if cell["framework"] != winner["framework"]]
    if not others:
        return winner["framework"]
    lead = of([winner, *others])
    return None if lead.is_tie else lead.winner["framework"]
