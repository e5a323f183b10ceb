"""`compare` and `gate`. The kernels sleep, so that their ratios hold on any machine."""

import sys

import numpy as np
import pytest
from harness import call, npbench
from stored import Stored

from npbench import compare
from npbench.stats import verdicts
from npbench.stats.ratios import Ratio, ratio


def sleeping(seconds):
    return f"import time\ndef kernel(x, y):\n    time.sleep({seconds})\n    y += 2 * x\n"


def outcomes(done):
    return {row["variant"]: row["verdict"] for row in done.json if row["framework"] == "toy"}


def test_compare_finds_slower_broken_and_mended_cells(suite):
    idle = "def kernel(x, y):\n    pass\n"
    for label, sources in {
        "old": (sleeping(0.01), sleeping(0), idle),
        "new": (sleeping(0.1), idle, sleeping(0)),
    }.items():
        for variant, source in zip(("slows", "breaks", "mends"), sources, strict=True):
            suite.port(variant, source)
        suite.run("--trials", 3, "--label", label)
    done = npbench("compare", "old", "last", "-f", "toy", "--json")
    assert done.code == 1
    assert outcomes(done) == {"slows": "slower", "breaks": "failed", "mends": "fixed"}
    assert next(row["ratio"] for row in done.json if row["variant"] == "slows") > 3
    assert npbench("compare", "npbench.db", "npbench.db").code == 0
    suite.run("--machine", "elsewhere", framework="numpy")
    assert npbench("compare", "old", "last").code == 3


def test_traced_cells_and_cells_without_a_time_are_not_compared(home):
    with Stored() as db:
        for label, time in (("old", 1), ("new", 5)):
            db.run(label=label).cell("numba", time, time * 1.01, mode="traced").cell("jax", 1, samples_ns=[])
    found = compare("old", "new")
    assert found.empty and not found.attrs["compared"]
    assert "2 traced cells" in found.attrs["notes"][-1]


def test_a_run_of_one_origin_says_nothing_of_the_other(home):
    with Stored() as db:
        db.run(label="old").cell("numba", 1, variant="serial", origin="derived")
        db.run(label="new").cell("numba", "unsupported", variant="", origin="written")
    assert compare("old", "new").empty


@pytest.mark.parametrize(
    ("top1", "verdict"), [(74.9, "less accurate"), (75 - 1e-9, "same"), (76.0, "more accurate")]
)
def test_models_are_compared_by_scenario_and_a_drop_in_accuracy_is_a_regression(home, top1, verdict):
    def model(scenario, **flags):
        parameters = {"scenario": scenario, **flags}
        return {"benchmark": "net", "mode": "infer", "preset": scenario, "parameters": parameters}

    with Stored() as db:
        for label, offline, score in (("old", 1.0, 75.0), ("new", 0.5, top1)):
            db.run(label=label)
            for scenario, time in (("Offline", offline), ("Server", 3.0)):
                db.cell("torch", time, time * 1.01, time * 0.99, **model(scenario))
            scored = {"samples_ns": [], "metrics": {"accuracy": {"top1": score}}}
            db.cell("torch", 1, **model("Server", accuracy=True), **scored)
    found = compare("old", "new")
    expected = [("Offline", "faster"), ("Server", "same"), ("Server", verdict)]
    assert sorted(zip(found.preset, found.verdict, strict=True)) == sorted(expected)
    assert found.attrs["failed"] == (verdict == "less accurate")


def test_gate_measures_a_git_revision_against_the_working_tree(suite, home):
    git = ("git", "-C", suite.root.parent, "-c", "user.name=tests", "-c", "user.email=tests@example.invalid")
    suite.port("slows", sleeping(0.005))
    suite.port("breaks")
    for step in (["init"], ["add", "lab"], ["commit", "-m", "suite"]):
        assert call(*git, *step).code == 0
    suite.port("slows", sleeping(0.03))
    suite.port("breaks", "def kernel(x, y):\n    raise ValueError('new')\n")
    done = npbench("gate", f"{suite.root}@HEAD", suite.root, "-f", "toy", "-r", 3, "--json")
    assert done.code == 1, done.err
    assert outcomes(done) == {"slows": "slower", "breaks": "failed"}
    assert next(row["trials"] for row in done.json if row["variant"] == "slows") >= 10
    assert not list(home.iterdir())
    assert (
        "not a suite folder, a Python interpreter, or a git revision"
        in npbench("gate", "nope", ".").refusal()
    )


def test_gate_runs_each_side_under_its_own_interpreter(suite, home):
    other = home / "python"
    other.write_text(f'#!/bin/sh\nOTHER=1 exec "{sys.executable}" "$@"\n')
    other.chmod(0o755)
    suite.port("", "import os\nassert 'OTHER' not in os.environ\n" + sleeping(0))
    done = npbench("gate", sys.executable, other, "--suite", suite.root, "-f", "toy", "--json")
    assert (done.code, outcomes(done)) == (1, {"default": "failed"})


def test_holm_spends_its_error_rate_on_the_whole_family():
    def judged(*chances):
        return verdicts.verdicts([Ratio(1.2, 1.01, 1.4, p) for p in chances], 0.05, 0.05)

    assert judged(0.04) == ["slower"]
    assert judged(0.04, 0.03) == ["inconclusive"] * 2
    assert judged(0.04, 0.01) == ["slower"] * 2
    small, fast = Ratio(1.02, 1.01, 1.03, 0.0), Ratio(0.5, 0.4, 0.6, 0.0)
    assert verdicts.verdicts([small, fast, Ratio(9.0)], 0.05, 0.05) == ["same", "faster", "inconclusive"]


@pytest.mark.parametrize(("factor", "least", "most"), [(1.0, 0, 0.01), (1.15, 0.9, 1)])
def test_the_gates_rule_on_synthetic_series(factor, least, most):
    """Gates of one cell, where chance has the most room, with 8% noise per trial and now and then a stall."""
    rng = np.random.default_rng(3)
    alarms = 0
    for _ in range(500):
        noise = rng.lognormal(0, 0.08, (2, 40)) * rng.choice([1, 1.5], (2, 40), p=[0.97, 0.03])
        for look in verdicts.GATE_LOOKS:
            found = ratio(
                dict(enumerate(factor * noise[0, : 10 * look])), dict(enumerate(noise[1, : 10 * look])), True
            )
            if not verdicts.needs_more(found, 1, 0.05):
                break
        alarms += verdicts.verdicts([found], 0.05, verdicts.GATE_ALPHA) == ["slower"]
    assert least <= alarms / 500 <= most
