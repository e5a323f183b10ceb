"""The built-in benchmarks on the built-in frameworks: a sample by default, and all of them under `-m ports`."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import ROOT, call, npbench

from npbench.machine import usable_cores

HOUR = 3600
# Of the 54 `@npbench` benchmarks.
REQUIRED = {
    "numpy": 54,
    "numba": 54,
    "jax": 54,
    "torch": 54,
    "dace_cpu": 54,
    "onnxruntime": 54,
    "pythran": 54,
}
REQUIRED_ON_GPU = {"cupy": 54, "jax_gpu": 54, "torch_gpu": 54, "dace_gpu": 54, "onnxruntime_gpu": 50}


def checked(*arguments):
    return npbench("check", "--json", *arguments, timeout=HOUR).json


def failures(rows):
    return [
        f"{row['benchmark']} {row['framework']}/{row['variant']}: {row['status']}: {row['reason']}"
        for row in rows
        if row["status"] not in ("ok", "unsupported")
    ]


def valid(rows, framework):
    ports = [row for row in rows if row["check"] == "port" and row["framework"] == framework]
    return {row["benchmark"] for row in ports if row["status"] == "ok"}


def assert_column(rows, framework, required):
    """The derived ports alone must reach the count, so that no written one hides a loss."""
    own = [row for row in rows if row["framework"] == framework]
    assert not failures(own), "\n".join(failures(own))
    own = [row for row in own if row["origin"] == "derived" or framework == "numpy"]
    missing = [
        f"{row['benchmark']}: {row['reason']}" for row in own if row["benchmark"] not in valid(own, framework)
    ]
    assert len(valid(own, framework)) >= required, "\n".join(missing)


def test_every_benchmark_passes_its_audit_and_repeats_itself():
    rows = checked("-f", "numpy")
    assert [row["status"] for row in rows] == ["ok"] * 200, failures(rows)


@pytest.mark.parametrize("framework", [name for name in REQUIRED if name != "numpy"])
def test_a_sample_of_each_column(framework):
    rows = checked("-f", framework, "-b", "jacobi_2d", "--origin", "all")
    assert not failures(rows)
    assert valid([row for row in rows if row["origin"] == "derived"], framework) == {"jacobi_2d"}


@pytest.fixture(scope="module")
def rows():
    return checked("-b", "@npbench", "-f", *REQUIRED, "--origin", "all")


@pytest.mark.ports
class TestWholeMatrix:
    @pytest.mark.parametrize("framework", REQUIRED)
    def test_column(self, rows, framework):
        assert_column(rows, framework, REQUIRED[framework])

    def test_written_ports_reproduce_the_recorded_cases(self, home):
        def reasons(framework):
            done = call(sys.executable, ROOT / "tests" / "recorded_ports.py", framework, timeout=HOUR)
            assert done.code == 0, done.err
            return {f"{framework} {port}": why for port, why in json.loads(done.out.splitlines()[-1]).items()}

        with ThreadPoolExecutor(usable_cores()) as pool:
            columns = list(pool.map(reasons, ["dace_cpu", "jax", "numba", "torch", "onnxruntime"]))
        assert all(columns)
        assert not {port: why for column in columns for port, why in column.items() if why}

    def test_three_in_four_cells_of_other_peoples_functions_are_ok(self):
        frameworks = [name for name in REQUIRED if name != "numpy"]
        files = sorted((ROOT / "tests" / "unseen").glob("*.py"))
        with ThreadPoolExecutor(usable_cores()) as pool:
            batches = pool.map(lambda file: checked(file, "-f", *frameworks, "-j", 1), files)
        rows = [row for batch in batches for row in batch if row["framework"] != "numpy"]
        assert not failures(rows)
        assert sum(row["status"] == "ok" for row in rows) >= 0.75 * len(rows) > 0


@pytest.mark.gpu
@pytest.mark.parametrize("framework", REQUIRED_ON_GPU)
def test_gpu_column(framework):
    rows = checked("-b", "@npbench", "-f", framework, "--origin", "all")
    if missing := [row["reason"] for row in rows if row["status"] == "unavailable"]:
        pytest.skip(missing[0])
    assert_column(rows, framework, REQUIRED_ON_GPU[framework])
