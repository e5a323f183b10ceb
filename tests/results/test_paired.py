"""The statistics of cells that take turns, on seeded series; and who is called the winner of stored cells."""

import math

import numpy as np
import pytest
from stored import Stored

from npbench.regress.pairs import MOST_PAIRS
from npbench.report import matrix
from npbench.results import leads, summaries
from npbench.results.stats import paired
from npbench.results.stats.ratios import Ratio
from npbench.results.stats.verdicts import GATE_ALPHA, LEAD_ALPHA, is_clear, verdicts
from npbench.results.store import rows

# The logarithm of the ratio in a pair of processes that run the same code, in units of its usual size.
NOISES = {
    "normal": lambda rng, size: rng.normal(0, 1, size),
    "heavy tails": lambda rng, size: rng.standard_t(2, size),
    "fast or slow processes": lambda rng, size: (
        rng.choice([0, 2], size) - rng.choice([0, 2], size) + rng.normal(0, 0.02, size)
    ),
}


def stopped(logs, threshold, alpha):
    """A cell's ratio when its verdict is first clear, and its number of pairs."""
    ratios = np.exp(logs).tolist()
    for count in range(1, len(ratios) + 1):
        if is_clear(found := paired.of_pairs(ratios[:count]), threshold, alpha):
            break
    return found, count


def gates(logs, threshold):
    """The verdicts of each gate, from logarithms by gate, cell and pair; and the mean number of pairs."""
    found = [[stopped(cell, threshold, GATE_ALPHA / len(gate)) for cell in gate] for gate in logs]
    told = [verdicts([ratio for ratio, _ in gate], threshold, GATE_ALPHA) for gate in found]
    return np.array(told), np.mean([count for gate in found for _, count in gate])


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("count", "cells"), [(1500, 1), (200, 8)])
def test_looking_after_every_pair_keeps_a_gates_error_rate(noise, count, cells):
    """The noise is far above the threshold, which would otherwise hide false alarms."""
    logs = 0.3 * NOISES[noise](np.random.default_rng(1), (count, cells, MOST_PAIRS))
    told, _ = gates(logs, 0.001)
    assert np.isin(told, ["slower", "faster"]).any(axis=1).mean() <= GATE_ALPHA


@pytest.mark.parametrize("noise", NOISES)
def test_one_of_two_equals_seldom_wins_a_close_finish(noise):
    logs = 0.3 * NOISES[noise](np.random.default_rng(2), (2000, 6))
    told = [verdicts([stopped(one, 0.001, LEAD_ALPHA)[0]], 0.001, LEAD_ALPHA)[0] for one in logs]
    assert np.isin(told, ["slower", "faster"]).mean() <= LEAD_ALPHA


def test_the_interval_holds_at_every_look_at_once():
    logs = np.random.default_rng(3).normal(math.log(1.1), 0.05, (1000, MOST_PAIRS))
    looks = range(paired.LEAST_PAIRS, MOST_PAIRS + 1)
    found = [[paired.of_pairs(ratios[:count]) for count in looks] for ratios in np.exp(logs).tolist()]
    assert 0.95 <= np.mean([all(one.low <= 1.1 <= one.high for one in own) for own in found]) < 0.995


@pytest.mark.parametrize(
    ("factor", "threshold", "verdict", "most_pairs"),
    [(1, 0.05, "same", 4), (1.05, 0.02, "slower", 7), (1 / 1.05, 0.02, "faster", 7), (3, 0.05, "slower", 6)],
)
def test_a_clear_verdict_takes_few_pairs(factor, threshold, verdict, most_pairs):
    """Gates of 12 cells, with 1% of noise from one pair of processes to the next."""
    logs = np.random.default_rng(4).normal(math.log(factor), 0.01, (25, 12, MOST_PAIRS))
    told, pairs = gates(logs, threshold)
    assert (told == verdict).mean() >= 0.99 and pairs <= most_pairs


def test_a_slowdown_at_the_threshold_is_seldom_the_same():
    told, _ = gates(np.random.default_rng(5).normal(math.log(1.05), 0.01, (500, 1, MOST_PAIRS)), 0.05)
    assert (told == "same").mean() <= 0.025


def test_pairs_of_calls_cancel_the_machines_mood_and_outvote_interruptions():
    rng, found = np.random.default_rng(6), []
    for _ in range(200):
        mood = np.exp(np.cumsum(rng.normal(0, 0.1, (100, 1)), axis=0))
        times = 1e6 * mood * [1, 1.05] * rng.lognormal(0, 0.01, (100, 2))
        times += (rng.random((100, 2)) < 0.2) * rng.exponential(4e6, (100, 2))
        found.append(paired.of_calls(times.astype(int).tolist()))
    ratios, errors = np.array(found).T
    assert np.abs(ratios - 1.05).max() < 0.01
    assert np.mean(errors) == pytest.approx(np.log(ratios).std(), rel=0.25)


def test_calls_go_on_while_they_are_few_or_scattered():
    assert not paired.is_precise([(100, 100)] * 9, 0.05)
    assert paired.is_precise([(100, 100), (100, 101)] * 5, 0.05)
    assert not paired.is_precise([(100, 90), (100, 110)] * 5, 0.05)


def test_holm_spends_its_error_rate_on_the_whole_family():
    def judged(*chances):
        return verdicts([Ratio(1.2, 1.01, 1.4, p) for p in chances], 0.05, 0.05)

    assert judged(0.04) == ["slower"]
    assert judged(0.04, 0.03) == ["inconclusive"] * 2
    assert judged(0.04, 0.01) == ["slower"] * 2
    small, fast = Ratio(1.02, 1.01, 1.03, 0.0), Ratio(0.5, 0.4, 0.6, 0.0)
    assert verdicts([small, fast, Ratio(9.0)], 0.05, 0.05) == ["same", "faster", "inconclusive"]


def close_race(ratios, **partner):
    """By their trials `a` is a little ahead of `b`. `ratios` are its time over that of the cell it took turns with."""
    db = Stored().run()
    other = {"run": db.runs[-1], "framework": "b", "variant": "default", "origin": "written", "source": ""}
    db.cell("a", 1, 1.2, 0.9, settings={"paired": {"with": other | partner, "ratios": ratios}})
    return summarised(db.cell("b", 1.1, 1, 1.1).cell("numpy", 4, 4, 4))


def summarised(db):
    return summaries.summarise(rows.joined(*db.batches))


@pytest.mark.parametrize(
    ("ratios", "winner", "ending"),
    [
        ([0.8, 0.801, 0.799], "a", "; 1.25× ahead of b, call by call"),
        ([1.25, 1.251, 1.249], "b", "; 1.25× ahead of a, call by call"),
        ([0.98, 0.9801, 0.9799], None, "; a tie with b, which takes 1.02–1.02× as long, call by call"),
        ([0.7, 1.1, 0.8, 1.0, 0.9, 0.8], None, "× as long, call by call"),
    ],
)
def test_calls_that_took_turns_decide_a_close_race(ratios, winner, ending):
    cells = close_race(ratios)
    assert leads.winning_framework(cells) == winner
    assert leads.ranked(cells)[0]["framework"] == (winner or "a")
    assert matrix.fastest(cells).endswith(ending)


@pytest.mark.parametrize("partner", [{"run": "another"}, {"source": "edited"}, {"variant": "other"}])
def test_turns_with_another_cell_decide_nothing(partner):
    lead = leads.of(close_race([0.8, 0.801, 0.799], **partner))
    assert lead.is_tie and not lead.is_paired


@pytest.mark.parametrize(
    ("origin", "runner_up", "is_tie"), [("derived", "numpy", False), ("written", "a", True)]
)
def test_a_frameworks_derived_variants_do_not_race_each_other(origin, runner_up, is_tie):
    db = Stored().run().cell("numpy", 4, 4, 4)
    cells = summarised(
        db.cell("a", 1, 1.1, 1, origin=origin).cell("a", 1.1, 1, 1.1, variant="x", origin=origin)
    )
    lead = leads.of(cells)
    assert (lead.runner_up["framework"], lead.is_tie, leads.winning_framework(cells)) == (
        runner_up,
        is_tie,
        "a",
    )
