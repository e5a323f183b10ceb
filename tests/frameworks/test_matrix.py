"""The built-in benchmarks on the built-in frameworks: a sample by default, and all of them under `-m ports`."""

import json
import sys

import pytest
from harness import ROOT, call, npbench
from sampling import sampled

from npbench import list_benchmarks

HOUR = 3600
EVERY, ORIGINAL = (list(list_benchmarks(names).name) for names in (None, "@npbench"))
# For each column: the benchmarks that it is held to, and those among them for which it may refuse to derive a port.
COLUMNS = {
    "numba": (EVERY, ""),
    "jax": (EVERY, ""),
    "torch": (ORIGINAL, ""),
    "torch --variant eager": ([name for name in EVERY if name not in ORIGINAL], ""),
    "dace_cpu": (EVERY, ""),
    "onnxruntime": (EVERY, ""),
    "pythran": (ORIGINAL, ""),
    "cython": (ORIGINAL, ""),
    "tensorflow": (ORIGINAL, ""),
    "iree": (ORIGINAL, "contour_integral mandelbrot1 mandelbrot2 nussinov"),
}
WRITTEN = ["dace_cpu", "jax", "numba", "torch", "onnxruntime"]
# Of the original 54.
REQUIRED_ON_GPU = {"cupy": 54, "jax_gpu": 54, "torch_gpu": 54, "dace_gpu": 54, "onnxruntime_gpu": 50}


def checked(*arguments):
    return npbench("check", "--json", *arguments, timeout=HOUR).json


def failures(rows):
    return [
        f"{row['benchmark']} {row['framework']}/{row['variant']}: {row['status']}: {row['reason']}"
        for row in rows
        if row["status"] not in ("ok", "unsupported")
    ]


def underived(rows, framework):
    """The benchmarks with no valid derived port, and why. No port may fail, and no written one hides a loss."""
    own = [row for row in rows if row["framework"] == framework]
    assert own and not failures(own), "\n".join(failures(own))
    valid = {row["benchmark"] for row in own if row["origin"] == "derived" and row["status"] == "ok"}
    return {row["benchmark"]: row["reason"] for row in own if row["benchmark"] not in valid}


@pytest.mark.parametrize("framework", ["numba", "jax", "onnxruntime"])
def test_one_benchmark_of_a_column(framework):
    assert not underived(checked("-f", framework, "-b", "jacobi_2d", "--origin", "all"), framework)


@pytest.mark.ports
def test_every_benchmark_passes_its_audit_and_repeats_itself():
    names = sampled(EVERY, "audit")
    rows = checked("-f", "numpy", "-b", *names)
    assert [row["status"] for row in rows] == ["ok"] * 2 * len(names), failures(rows)


@pytest.mark.ports
@pytest.mark.parametrize("column", COLUMNS)
def test_column(column):
    (names, refused), (framework, *flags) = COLUMNS[column], column.split()
    rows = checked("-b", *sampled(names, column, one_in=2), "-f", framework, "--origin", "derived", *flags)
    assert not {name: why for name, why in underived(rows, framework).items() if name not in refused.split()}


@pytest.mark.ports
@pytest.mark.parametrize("quarter", range(4))
def test_every_written_port_survives_fuzzing(quarter):
    rows = checked("-b", *ORIGINAL[quarter::4], "-f", *WRITTEN, "--origin", "written", "--fuzz", 6)
    assert not failures(rows), "\n".join(failures(rows))
    fuzzed = [row for row in rows if row["check"] == "fuzz"]
    assert {row["framework"] for row in fuzzed} == set(WRITTEN) and all(row["cases"] for row in fuzzed)


@pytest.mark.ports
@pytest.mark.parametrize("framework", WRITTEN)
def test_written_ports_reproduce_the_recorded_cases(framework, home):
    done = call(sys.executable, ROOT / "tests" / "recorded_ports.py", framework, timeout=HOUR)
    assert done.code == 0, done.err
    reasons = json.loads(done.out.splitlines()[-1])
    assert reasons and not {port: why for port, why in reasons.items() if why}


@pytest.mark.ports
@pytest.mark.parametrize(
    "file", sampled(sorted((ROOT / "tests" / "unseen").glob("*.py")), "unseen", 2), ids=lambda file: file.stem
)
def test_other_peoples_functions_get_a_valid_port_for_each_framework(file):
    frameworks = ["numba", "jax", "torch", "dace_cpu", "onnxruntime", "pythran"]
    rows = checked(
        file, "-f", *frameworks, "--variant", "serial", "jit", "eager", "auto_opt", "graph", "default"
    )
    assert not {name: why for name in frameworks if (why := underived(rows, name))}


@pytest.mark.gpu
@pytest.mark.parametrize("framework", REQUIRED_ON_GPU)
def test_gpu_column(framework):
    rows = checked("-b", "@npbench", "-f", framework, "--origin", "all")
    if missing := [row["reason"] for row in rows if row["status"] == "unavailable"]:
        pytest.skip(missing[0])
    refused = underived(rows, framework)
    assert len(ORIGINAL) - len(refused) >= REQUIRED_ON_GPU[framework], refused
