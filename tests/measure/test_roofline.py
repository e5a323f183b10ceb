"""The machine's limits, and each cell's share of them. No test depends on how fast this machine is."""

import json
import os
import time

import pages
import pytest
from harness import COMMAND, call, write
from stored import ROOFS, Stored, limited

import npbench
from npbench import cache
from npbench.measure import roofs
from npbench.measure.worker.roofs import Level, caches, rate
from npbench.records import Job, Limits, Outcome, RunSettings
from npbench.reproduce.packed_rows import for_strangers
from npbench.results.store.database import Store
from npbench.results.store.one_run import whole_run

JOB = Job("trial", RunSettings(Limits(9, 9), ""), 1)


class Machine:
    """Stands for a launcher, whose measurements give these peaks beside this much other work."""

    def __init__(self, *readings):
        self.readings = list(readings)

    def notify(self, text):
        pass

    def run(self, job):
        peak, crowding = self.readings.pop(0)
        found = {"peak": {"float64": peak, "float32": 2 * peak}, "levels": ROOFS["levels"]}
        return Outcome("ok", crowding=crowding, details={"quiet": found, "busy": found})


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NPBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("NPBENCH_ROOFLINE")


def peak(*readings, quiet=True, job=JOB, **options):
    """In a run of its own, which has to use up its readings."""
    machine = Machine(*readings)
    found = roofs.find(machine, job, quiet, **options)
    assert not machine.readings
    return found["peak"]["float64"]


def test_your_own_function_is_held_against_measured_limits(own_cache, cli, home):
    source = """
        import numpy as np

        def initialize(N=50_000):
            return (np.linspace(1, 2, N),)

        def kernel(x):
            return np.sin(x) * 2

        def halve(x):
            while x.max() > 0.1:
                x = x / 2
            return x
    """
    write(home / "mine.py", source)
    flags = "-f", "numpy", "--repeat", 2, "--threads", 1
    assert "compute-bound, " in call(*COMMAND, "run", "mine.py", *flags).out
    (cell,) = cli("results", "--json").json
    assert (cell["flops"], cell["bytes"], cell["metrics"]) == (17 * 50_000, 16 * 50_000, None)
    measured = cell["roofline"]["roofs"]
    assert cell["of_limit"] == pytest.approx(cell["flops"] / measured["peak"]["float64"] / cell["median_s"])
    assert 0 < cell["of_limit"] < 1 and measured["levels"][-1]["name"] == "memory"
    assert [json.loads(path.read_text()) for path in cache.root().glob("roofs/*/roofs.json")] == [measured]

    (narrow,) = call(*COMMAND, "run", "mine.py", *flags, "--dtype", "float32", "--json").json
    assert (narrow["flops"], narrow["bytes"]) == (cell["flops"], cell["bytes"] // 2)
    limit = narrow["roofline"]
    assert limit["least_s"] == pytest.approx(cell["flops"] / limit["roofs"]["peak"]["float32"])

    out = call(*COMMAND, "run", "mine.py:halve", *flags).out
    assert "cannot be counted: mine.py:10: when the loop ends" in out and "of the limit" not in out


def test_roofs_of_a_busy_machine_last_only_until_it_is_quiet(own_cache):
    assert peak((9, 1.0), quiet=False) == peak(quiet=False) == 9
    assert peak((5, 0.0)) == peak() == peak(quiet=False) == 5
    assert peak((3, 0.0), job=JOB.but(threads=2)) == 3


def test_roofs_that_a_neighbour_lowered_recover(own_cache):
    assert peak((5, 0.0)) == peak(quiet=False, doubted=True) == 5
    assert peak((7, 0.0), doubted=True) == peak((6, 0.0), doubted=True) == peak((9, 1.0), doubted=True) == 7
    (kept,) = cache.root().glob("roofs/*/roofs.json")
    os.utime(kept, (time.time() - 25 * 3600,) * 2)
    assert peak((8, 0.0)) == peak() == 8
    kept.write_text('{"peak": {"float64": 0')
    assert peak((4, 0.0)) == 4


def test_a_machine_that_stays_busy_is_not_measured_for_ever(own_cache):
    machine = Machine(*[(5, 1.0)] * 9)
    assert all(roofs.find(machine, JOB, True)["busy"] for _ in range(9)) and len(machine.readings) == 6


@pytest.mark.parametrize(
    ("operations", "read", "written", "touched", "expected"),
    [
        ({"8": 1e9, "4": 1e9}, 1e3, 0, 1e3, (0.015, "compute")),
        ({"1": 8e9}, 1e3, 0, 1e3, (0.01, "compute")),
        ({}, 1e5, 0, 1e5, (1e5 / 400e9, "L1")),
        ({}, 5e6, 0, 5e6, (4.9e6 / 100e9, "L2")),
        ({"8": 1e9}, 1e9, 0, 1e9, ((1e9 - 1.01e7) / 10e9, "memory")),
        ({}, 1e9, 1e9, 1e9, ((2e9 - 2.02e7) / 15e9, "memory")),
    ],
)
def test_the_least_time_is_that_of_the_narrowest_place(operations, read, written, touched, expected):
    counts = {"operations": operations, "read": read, "written": written, "touched": touched}
    assert roofs.least_time(counts, ROOFS) == pytest.approx(expected)


def test_threads_that_take_turns_do_not_add_up():
    first, second = [0, 0.1, 0.2], [0.3, 0.4, 0.5]
    assert rate([(first, 1), (first, 1)]) == pytest.approx((20, 20))
    assert rate([(first, 1), (second, 1)]) == pytest.approx((10, 20))


def test_a_cache_that_cores_share_counts_once(tmp_path):
    for cpu in (0, 1):
        own = [("Data", 1, "32K", cpu), ("Instruction", 1, "32K", cpu), ("Unified", 2, "1024K", "0-1")]
        for number, values in enumerate(own):
            for name, value in zip(("type", "level", "size", "shared_cpu_list"), values, strict=True):
                write(tmp_path / f"cpu{cpu}" / "cache" / f"index{number}" / name, f"{value}\n")
    assert caches([0, 1], tmp_path) == [Level("L1", 2**16), Level("L2", 2**20)]


def test_the_table_gives_each_share_and_flags_one_past_the_limit(cli):
    with Stored() as db:
        db.run().cell("numpy", 0.1, metrics=limited(0.084)).cell("cheat", 0.01, metrics=limited(0.084))
        db.cell("blas", 0.01, variant="lib", metrics=limited(0.084))
        db.cell("wrong", "invalid", metrics=limited(0.084))
    out = cli("results").out
    assert "memory-bound, 84% of the limit\n" in out and "840% of the limit (!)" in out and "rough" not in out
    (warning,) = (line for line in out.splitlines() if line.startswith("warning"))
    assert "skipped some" in warning and warning.endswith("(gemm · cheat)")
    shares = npbench.results().set_index("framework").of_limit.dropna().to_dict()
    assert shares == pytest.approx({"numpy": 0.84, "cheat": 8.4})
    with Stored(start=db.now) as db:
        db.run().cell("numpy", 0.1, metrics=limited(0.084, busy=True))
    assert "measured while it was busy" in cli("results").out


def test_what_is_published_has_the_verdicts_and_no_folder(home):
    with Stored() as db:
        db.run().cell("numpy", 0.1, metrics=limited(0.084))
        db.cell(
            "numpy", 1, benchmark="solve", metrics={"roofline": {"reason": "it loads /home/ann/lab/x.npy"}}
        )
    npbench.report("report.html")
    shown = pages.text()
    assert "memory-bound, 84% of the limit" in shown and "cannot be counted: it loads …/x.npy" in shown
    with Store("npbench.db") as store:
        packed = str(for_strangers(whole_run(store, db.runs[0]), ()))
    assert "x.npy" in packed and "/home/ann" not in packed + shown
