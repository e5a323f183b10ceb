"""Speedups and totals from recorded timings: only like is compared with like."""

import dataclasses
import itertools
import math

import numpy as np
import pytest

from npbench.measure import timing
from npbench.measure.protocols import PROTOCOLS
from npbench.records import Cell, Outcome, Trial
from npbench.report import matrix, remarks, totals
from npbench.results import summaries
from npbench.results.stats.ratios import ratio
from npbench.results.store import rows

BLANK = Cell(
    "", "", "a", "lab", "d1", "a", "", "", "", "S", "", {"N": 1}, 2, "", "", "1.0", "default", "written"
)


class History:
    def __init__(self):
        self.batches, self.ids = [], itertools.count()

    def run(self, machine="m", numpy="2.0"):
        self.id = next(self.ids)
        row = {"id": self.id, "started": self.id, "label": None, "machine": machine, "numpy": numpy}
        row["hardware"] = {}
        self.batches.append(rows.only(runs=[row]))
        return self

    def cell(self, framework, *results, **changes):
        cell = dataclasses.replace(
            BLANK, id=next(self.ids), run=self.id, framework=framework, full_name=framework, **changes
        )
        for number, result in enumerate(results):
            outcome = (
                Outcome(result, "why")
                if isinstance(result, str)
                else Outcome("ok", "", [result * 1000], 0.01, 0.0)
            )
            batch = rows.of_trial(Trial(cell, number, outcome))
            batch["trials"][0]["finished"] = next(self.ids)
            self.batches.append(batch)
        return self

    def latest(self):
        return summaries.latest(summaries.summarise(rows.joined(*self.batches)))

    def speedups(self, framework="x"):
        found = [cell["speedup"] for cell in self.latest() if cell["framework"] == framework]
        return [value and round(value, 6) for value in found]


def test_the_baseline_of_the_same_run_comes_first():
    history = History().run().cell("numpy", 10).cell("x", 5)
    assert history.run().cell("numpy", 55).speedups() == [2]
    assert history.run().cell("x", 5).speedups() == [11]


@pytest.mark.parametrize(
    ("run", "cell"),
    [({"machine": "n"}, {}), ({"numpy": "2.1"}, {}), ({}, {"digest": "d2"}), ({}, {"threads": 1})]
    + [({}, {"parameters": {"N": 2}}), ({}, {"suite": "other"})],
)
def test_an_unlike_baseline_gives_no_speedup(run, cell):
    assert History().run().cell("numpy", 10).run(**run).cell("x", 5, **cell).speedups() == [None]


def test_a_newer_failure_hides_an_older_success():
    history = History().run().cell("numpy", 10).cell("x", 5).cell("x", 2, variant="fast")
    assert history.run().cell("x", 5, "invalid").speedups() == [None, 5]
    assert history.run().cell("x", "error", variant="", origin="").speedups() == [None]
    assert history.run().cell("x", 1).speedups() == [10]


def test_a_column_never_mixes_versions():
    history = (
        History()
        .run()
        .cell("numpy", 10)
        .cell("x", 1)
        .cell("numpy", 10, benchmark="b")
        .cell("x", 1, benchmark="b")
    )
    table = matrix.build(history.run().cell("x", 10, version="2.0").latest())
    total = totals.of(table).each["x"]
    assert (total.speedup, total.outcomes) == (pytest.approx(1), {"valid": 1, "outdated": 1})
    assert table.frameworks["x"]["version"] == "2.0"


def test_totals_cover_a_common_set_and_leave_out_lib():
    history = History().run()
    for name, x, y in [("a", 50, 25), ("b", 25, 100), ("c", 1, "invalid")]:
        history.cell("numpy", 100, benchmark=name).cell("x", x, benchmark=name).cell("y", y, benchmark=name)
    history.cell("y", 1, variant="lib").cell("z", "unavailable", variant="", origin="")
    found = totals.of(matrix.build(history.latest()))
    assert [line.label for line in found.common] == ["a", "b"]
    assert [total.speedup for total in found.ranking] == [pytest.approx(math.sqrt(8)), pytest.approx(2), None]


def test_a_sweep_counts_once_in_a_total():
    history = History().run().cell("numpy", 10, benchmark="b").cell("x", 90, benchmark="b")
    for size in (1, 2, 3):
        case = {"parameters": {"N": size}, "overrides": f"N={size}"}
        history.cell("numpy", 90, **case).cell("x", 10, **case)
    total = totals.of(matrix.build(history.latest())).each["x"]
    assert (total.speedup, total.covers) == (pytest.approx(1), "2 benchmarks in 4 cases")


def test_a_changed_reference_hides_the_cells_of_the_old_one():
    assert (
        History().run().cell("numpy", 10).cell("x", 5).run().cell("numpy", 99, digest="d2").speedups() == []
    )


def test_a_close_race_is_not_called():
    history = History().run().cell("numpy", 100, 100, 100).cell("x", 50, 40, 60)
    assert matrix.fastest(history.latest()).endswith("2.03× NumPy's speed")
    assert "ahead of z" in matrix.fastest(history.cell("z", 90, 72, 99).latest())
    assert "a tie with y, which takes 0." in matrix.fastest(history.cell("y", 52, 55, 48).latest())


def test_a_sweep_says_where_a_framework_overtakes_and_when_compiling_pays():
    history = History().run()
    for size, numpy, other in [(10, 3, 20), (100, 30, 40), (1000, 300, 100)]:
        case = {"parameters": {"N": size}, "overrides": f"N={size}"}
        history.cell("numpy", numpy, numpy, **case).cell("x", other, other, **case)
    found = history.latest()
    assert list(remarks.crossovers(found)) == ["a: x overtakes numpy between N=100 and 1000"]
    assert [cell["payback_calls"] for cell in found if cell["framework"] == "x"] == [None, None, 50]


def test_doubtful_cells_get_a_warning_that_says_what_to_do():
    history = History().run().cell("numpy", 100, 104).cell("x", 100, 150).cell("y", 1, 1).cell("z", 100)
    history.batches[-1]["trials"][0]["crowding"] = 0.9
    noisy, short, busy = remarks.warnings(history.latest())
    assert "--trials" in noisy and "a · x" in noisy
    assert "larger size" in short and "a · y" in short
    assert "busy" in busy and "a · z" in busy


@pytest.mark.parametrize("paired", [True, False])
def test_intervals_cover_the_truth_as_often_as_they_claim(paired):
    rng = np.random.default_rng(5)
    covered = 0
    for _ in range(1000):
        drift = rng.lognormal(0, 0.2 * paired, 4)
        top, bottom = (dict(enumerate(scale * drift * rng.lognormal(0, 0.05, 4))) for scale in (3.0, 1.0))
        found = ratio(top, bottom, paired)
        covered += found.low < 3 < found.high
    assert 930 <= covered <= 975


@pytest.mark.parametrize(
    ("seconds", "samples"), [(2**-7, 26), (1.0, 5), (4.0, 3), (1e-9, timing.MAX_SAMPLES)]
)
def test_the_default_protocol_stops_by_count_time_and_cap(seconds, samples):
    ticks = itertools.count()
    assert len(timing.collect(lambda: 1, PROTOCOLS["default"], lambda: next(ticks) * seconds)) == samples


def test_a_models_tail_and_throughput_cover_all_of_its_trials():
    history, cell = History().run(), dataclasses.replace(BLANK, id="model", run=0, mode="infer")
    for number, seconds in enumerate((1, 4)):
        tail = {"percentiles_s": {"p50": seconds, "max": 10 * seconds}}
        outcome = Outcome(
            "ok", samples_ns=[seconds * 10**9], latency=tail, metrics={"throughput": 1 / seconds}
        )
        history.batches.append(rows.of_trial(Trial(cell, number, outcome)))
    (found,) = history.latest()
    assert found["latency"]["percentiles_s"] == pytest.approx({"p50": found["median_s"], "max": 40})
    assert found["metrics"]["throughput"] == pytest.approx(1 / found["median_s"])
