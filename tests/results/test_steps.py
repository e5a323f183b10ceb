"""Finding steps in seeded series."""

import runpy

import numpy as np
import pytest
from harness import ROOT

from npbench.results.stats.steps import find_steps

SCRIPT = runpy.run_path(str(ROOT / "scripts" / "step_accuracy.py"))


def noisy(*levels, noise=0.02):
    """Times from pairs of a level and its count of runs."""
    times = np.repeat(*zip(*levels, strict=True))
    return (times * np.random.default_rng(1).lognormal(0, noise, len(times))).tolist()


def places(times, **options):
    return [(step.index, step.pending) for step in find_steps(times, **options)]


def test_ten_percent_steps_are_found_and_flat_series_left_alone():
    found = SCRIPT["rates"](SCRIPT["normal"], 200, 1, 1.1, count=600, seed=7)
    assert found["found within 2 runs"] >= 0.95
    assert found["inside the range"] >= 0.95
    assert found["or a pending one"] <= 0.01


@pytest.mark.parametrize("noise", ["stalls", "heavy_tails"])
def test_outliers_neither_hide_nor_make_steps(noise):
    found = SCRIPT["rates"](SCRIPT[noise], 200, 1, 1.1, count=300, seed=7)
    assert found["found within 2 runs"] >= 0.95
    assert found["flat, with a step"] <= 0.01


def test_a_machines_moods_are_not_steps():
    assert SCRIPT["rates"](SCRIPT["moods"], 200, 1, 1.1, count=200, seed=7)["flat, with a step"] <= 0.01


def test_each_of_several_steps_has_its_place_and_levels():
    steps = find_steps(noisy((1, 20), (1.5, 5), (1, 30), (0.5, 10)))
    assert [(step.earliest, step.index, step.latest) for step in steps] == [(n, n, n) for n in (20, 25, 55)]
    assert [step.after / step.before for step in steps] == pytest.approx([1.5, 1 / 1.5, 0.5], rel=0.04)


def test_a_last_jump_is_pending_until_the_next_run_confirms_or_undoes_it():
    assert places(noisy((1, 12), (1.4, 1))) == [(12, True)]
    assert places(noisy((1, 12), (1.4, 2))) == [(12, False)]
    assert places(noisy((1, 12), (1.4, 1), (3, 1))) == [(12, False)]
    assert places(noisy((1, 12), (1.4, 1), (1, 1))) == []
    assert places(noisy((1, 12), (1.4, 6), (1, 1))) == [(12, False), (18, True)]


def test_short_and_noiseless_series():
    assert places([]) == places([1.0]) == places([1.0] * 50) == places([1.0, 1.2]) == []
    assert places([1.0, 2.0]) == [(1, True)]
    assert places([1.0, 1.0, 2.0, 2.0]) == [(2, False)]
    assert places([1.0] * 10 + [1.1] * 10) == [(10, False)]


def test_a_step_under_the_threshold_is_none_unless_several_add_up():
    small = noisy((1, 60), (1.03, 60), noise=0.003)
    assert places(small) == []
    assert places(small, threshold=0.02) == [(60, False)]
    assert places(noisy((1, 60), (1.04, 60), (1.08, 60), (1.12, 60), noise=0.003))


def test_a_run_that_fits_neither_level_widens_the_range():
    (step,) = find_steps(noisy((1, 20), (9, 1), (2, 20)))
    assert (step.earliest, step.latest) == (20, 21)
