"""`compare` and `gate`. The kernels sleep, so that their ratios hold on any machine."""

import shutil
import sys

import numpy as np
import pytest
from harness import INITIALISER, Suite, call, npbench
from stored import PLAN, Stored

from npbench import compare
from npbench.results.stats import verdicts
from npbench.results.stats.ratios import separate_runs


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
    suite.port("slows", sleeping(0.002))
    suite.port("breaks")
    for step in (["init"], ["add", "lab"], ["commit", "-m", "suite"]):
        assert call(*git, *step).code == 0
    suite.port("slows", sleeping(0.06))
    suite.port("breaks", "def kernel(x, y):\n    raise ValueError('new')\n")
    done = npbench("gate", f"{suite.root}@HEAD", suite.root, "-f", "toy", "-r", 3, "--json")
    assert done.code == 1, done.err
    assert outcomes(done) == {"slows": "slower", "breaks": "failed"}
    assert next(row["trials"] for row in done.json if row["variant"] == "slows") >= 3
    assert not list(home.iterdir())
    assert (
        "not a suite folder, a Python interpreter, or a git revision"
        in npbench("gate", "nope", ".").refusal()
    )


@pytest.mark.services
def test_gate_fails_on_whatever_it_could_not_compare(suite, tmp_path):
    def found(done):
        assert done.out, done.err
        return sorted(
            (row["benchmark"], row["framework"], row["variant"], row["verdict"]) for row in done.json
        )

    idle = "def kernel(x, y):\n    pass\n"
    new = Suite(tmp_path / "new")
    for name in ("moved", "deleted", "answer", "inputs", "emptied", "renamed"):
        suite.benchmark(name)
        suite.port("", benchmark=name)
    suite.port("old")
    shutil.copytree(suite.root, new.root)
    (new.kernels / "axpy" / "axpy_toy_old.py").unlink()
    new.port("wrong", idle)
    (new.kernels / "renamed" / "renamed_toy.py").rename(new.kernels / "renamed" / "renamed_toy_fast.py")
    (new.kernels / "emptied" / "emptied_toy.py").unlink()
    (new.root / "bench_info" / "deleted.json").unlink()
    new.benchmark("moved", parameters={"S": {"N": 31}})
    other = "def kernel(x, y):\n    y += 3 * x\n"
    new.benchmark("answer", other, rtol=10)  # Its own tolerance is no excuse.
    new.port("", other, benchmark="answer")
    new.benchmark("inputs", initialiser=INITIALISER.replace("N + 1", "2"))
    new.benchmark("born")
    new.port("", idle, benchmark="born")

    gate = ("gate", suite.root, new.root, "-f", "toy", "-r", 1, "--json")
    done = npbench(*gate)
    assert found(done) == [
        ("answer", "numpy", "default", "changed"),
        ("axpy", "toy", "old", "missing"),
        ("axpy", "toy", "wrong", "failed"),
        ("born", "toy", "default", "failed"),
        ("deleted", "toy", "default", "missing"),
        ("emptied", "toy", "default", "missing"),
        ("inputs", "numpy", "default", "changed"),
        ("moved", "toy", "default", "added"),
        ("moved", "toy", "default", "missing"),
        ("renamed", "toy", "default", "missing"),
        ("renamed", "toy", "fast", "added"),
    ]
    assert done.code == 1 and "--accept answer" in done.err
    for told in ("the answer changed: y[", "the inputs changed: x has shape", "N 30 → 31"):
        assert any(told in row["note"] for row in done.json)

    done = npbench(*gate, "-b", "deleted,inputs", "--accept", "deleted/toy", "inp*")
    assert (done.code, [row["verdict"] for row in done.json]) == (0, ["accepted"] * 2)
    done = npbench(*gate, "-b", "born", "--accept", "*")
    assert (done.code, outcomes(done)) == (1, {"default": "failed"})
    shutil.rmtree(new.root / "bench_info")
    for descriptor in sorted((suite.root / "bench_info").iterdir())[1:]:  # One is as good as all.
        descriptor.unlink()
    assert {row["verdict"] for row in npbench(*gate).json} == {"missing"}


def test_gate_tells_a_rewritten_reference_from_one_with_another_answer(suite, tmp_path):
    """With inputs that are drawn anew each time, and with renamed arguments. No port is needed to tell."""
    unseeded = INITIALISER.replace("default_rng(1)", "default_rng()")
    init = {"func_name": "initialize", "input_args": ["N"], "output_args": ["a", "b"]}
    renamed = {"init": init, "input_args": ["a", "b"], "array_args": ["a", "b"], "output_args": ["b"]}
    new = Suite(tmp_path / "new")
    new.framework()
    for name, body in {"axpy": "b += a / 3; b += 5 * a / 3", "other": "b += a"}.items():
        suite.benchmark(name, initialiser=unseeded)
        new.benchmark(name, f"def kernel(a, b):\n    {body}\n", unseeded, **renamed)
    done = npbench("gate", suite.root, new.root, "-f", "toy", "--json")
    assert [(row["benchmark"], row["verdict"]) for row in done.json] == [("other", "changed")], done.err
    assert "the answer changed: b[" in done.json[0]["note"]


def test_gate_allows_for_cancellation_and_sees_a_branch_that_was_dropped(suite, tmp_path):
    new = Suite(tmp_path / "new")
    new.framework()
    bodies = {
        "axpy": ("return (x - x.mean()).mean()", "return x.mean() - x.sum() / x.size + 1e-16"),
        "clipped": ("return x.clip(0) * y", "return x * y"),
    }
    for name, pair in bodies.items():
        for side, body in zip((suite, new), pair, strict=True):
            side.benchmark(name, f"def kernel(x, y):\n    {body}\n", output_args=[])
    done = npbench("gate", suite.root, new.root, "-f", "toy", "--json")
    assert [(row["benchmark"], row["verdict"]) for row in done.json] == [("clipped", "changed")], done.err


@pytest.mark.parametrize("trials", [1, 2])
def test_compare_finds_a_large_slowdown_on_few_trials_among_many_cells(home, trials):
    with Stored(samples=3) as db:
        for label, slow in (("old", 1), ("new", 86)):
            db.run(label=label).cell("numba", *(slow, 1.2 * slow)[:trials], benchmark="slow")
            for number in range(300):
                db.cell("numba", *(1, 1.2)[:trials], benchmark=f"kernel_{number}")
    found = compare("old", "new")
    assert list(found.benchmark[found.verdict == "slower"]) == ["slow"] and found.attrs["failed"]


@pytest.mark.parametrize("samples", [1, 10, 1000])
def test_one_trial_of_a_noisy_machine_raises_no_alarm(samples):
    """20 cells at a time, with 20% of noise between processes, 30% between samples, and now and then a busy core."""
    rng = np.random.default_rng(5)
    alarms = 0
    for _ in range(200):
        times = rng.lognormal(0, 0.2, (20, 2)) * rng.choice([1, 1.6], (20, 2), p=[0.95, 0.05])
        times *= np.median(rng.lognormal(0, 0.3, (20, 2, samples)), axis=2)
        found = [separate_runs([new], [old], (samples, samples)) for new, old in times]
        alarms += "slower" in verdicts.verdicts(found, 0.1, verdicts.COMPARE_ALPHA)
    assert alarms / 200 <= verdicts.COMPARE_ALPHA / 2


@pytest.mark.parametrize(
    ("asked", "kept", "missing"),
    [
        ({}, "a/numba/x a/numba/y a/jax/x", "b/numba/x"),
        ({}, "a/numba/x a/jax/x b/numba/x", "a/numba/y"),
        ({}, "a/numba/x a/numba/y b/numba/x", "a/jax/x"),
        ({"benchmarks": ["a"]}, "a/numba/x a/jax/x", "a/numba/y"),
        ({"frameworks": ["jax"]}, "a/jax/x", ""),
        ({"variants": ["y"]}, "a/numba/y", ""),
        ({"origin": "written"}, "a/numba/x", ""),
    ],
)
def test_compare_misses_only_the_cells_that_the_new_run_was_asked_for(home, asked, kept, missing):
    with Stored() as db:
        for label, request, names in (
            ("old", {}, "a/numba/x a/numba/y a/jax/x b/numba/x"),
            ("new", asked, kept),
        ):
            db.run(label=label, plan=PLAN | {"request": {"benchmarks": [], "frameworks": [], **request}})
            for benchmark, framework, variant in (name.split("/") for name in names.split()):
                db.cell(framework, 1, 1.01, 0.99, benchmark=benchmark, variant=variant)
    found = compare("old", "new")
    lost = [
        f"{row.benchmark}/{row.framework}/{row.variant}"
        for row in found.itertuples()
        if row.verdict != "same"
    ]
    assert (lost, found.attrs["failed"]) == (missing.split(), bool(missing))
    assert not compare("old", "new", accept=missing or None).attrs["failed"]


def test_compare_fails_on_a_wrong_new_port_and_a_moved_preset_but_not_on_a_subset(suite):
    suite.benchmark("moved")
    suite.port("right")
    suite.run("--label", "old")
    suite.run("--label", "part", "-b", "moved", framework="numpy")
    suite.port("wrong", "def kernel(x, y):\n    pass\n")
    suite.benchmark("moved", parameters={"S": {"N": 31}})
    suite.run("--label", "new")
    table = compare("old", "new")
    told = table[table.verdict.isin(["failed", "missing", "added"])]
    assert sorted(zip(told.benchmark, told.variant, told.verdict, strict=True)) == [
        ("axpy", "wrong", "failed"),
        ("moved", "default", "added"),
        ("moved", "default", "missing"),
    ]
    assert list(compare("old", "part").benchmark) == ["moved"]
    assert "failed" not in set(compare("part", "new").verdict)


def test_gate_runs_each_side_under_its_own_interpreter(suite, home):
    other = home / "python"
    other.write_text(f'#!/bin/sh\nOTHER=1 exec "{sys.executable}" "$@"\n')
    other.chmod(0o755)
    suite.port("", "import os\nassert 'OTHER' not in os.environ\n" + sleeping(0))
    done = npbench("gate", sys.executable, other, "--suite", suite.root, "-f", "toy", "--json")
    assert (done.code, outcomes(done)) == (1, {"default": "failed"})
