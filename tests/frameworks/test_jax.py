"""JaxFramework through the real command line: precision, devices, donation, caches and variant names."""

import dataclasses
import json

import numpy as np
import pytest
from harness import ROOT, npbench

from npbench import Benchmark
from npbench.infrastructure import generate_framework
from npbench.records import BenchmarkSpec

pytest.importorskip("jax")

DONATING = """
    from functools import partial

    import jax

    @partial(jax.jit, donate_argnames="y")
    def kernel(x, y):
        return y + 2 * x
"""
PLAIN = """
    def kernel(x, y):
        return y + 2 * x
"""
STATIC = """
    from functools import partial

    import jax

    @partial(jax.jit, static_argnames="passes")
    def kernel(alpha, passes, x, y):
        for _ in range(passes):
            y += alpha * x
        return y
"""
FORGETFUL = """
    def kernel(x, y):
        y += 2 * x
"""


def test_written_and_derived_ports_run_in_double_precision_on_fresh_copies(suite):
    for variant, text in {"": DONATING, "plain": PLAIN, "forgetful": FORGETFUL}.items():
        suite.port(variant, text, postfix="jax")
    cells = suite.run("-b", "axpy", "--origin", "all", "--threads", "1", framework="jax").cells()
    statuses = {variant: cell["status"] for variant, cell in cells.items()}
    assert statuses == {"default": "ok", "plain": "ok", "jit": "ok", "forgetful": "invalid"}
    wanted = {"device": "cpu", "x64": True, "tf32": False, "threads": 1}
    assert wanted.items() <= cells["jit"]["settings"].items()


def test_scalars_are_on_the_device_before_the_clock_starts(suite):
    import jax

    reference = "def kernel(alpha, passes, x, y):\n    for _ in range(passes):\n        y += alpha * x\n"
    parameters = {"tiny": {"N": 3, "alpha": 1.5, "passes": 2}}
    path = suite.benchmark(
        reference=reference, parameters=parameters, input_args=["alpha", "passes", "x", "y"]
    )
    suite.port("", STATIC, postfix="jax")
    spec = BenchmarkSpec("axpy", "lab", str(suite.kernels), json.loads(path.read_text())["benchmark"])
    framework, bench = generate_framework("jax"), Benchmark.from_spec(spec)
    data = bench.get_data("tiny")
    for variant in framework.variants(bench):
        kernel = framework.load(bench, variant, data)
        names = {"__npb_impl": kernel, "__npb_copy": framework.copy_func(), **framework.imports(), **data}
        exec(framework.setup_str(bench, kernel), names)
        with jax.transfer_guard_host_to_device("disallow"):
            exec(framework.exec_str(bench, kernel), names)
        np.testing.assert_allclose(np.squeeze(names["__npb_result"]), data["y"] + 3 * data["x"], rtol=1e-14)


def test_second_run_finds_the_compiled_code(suite, tmp_path, monkeypatch):
    monkeypatch.setenv("NPBENCH_CACHE", str(tmp_path / "cache"))
    states = [suite.run("-b", "axpy", framework="jax").cells()["jit"]["cache"] for _ in range(2)]
    assert states == ["cold", "warm"]


def test_gpu_descriptor_does_not_fall_back_to_the_cpu(suite, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    (cell,) = suite.run("-b", "axpy", framework="jax_gpu").cells().values()
    assert cell["status"] == "unavailable"
    assert "no CUDA device" in cell["reason"]


@pytest.mark.parametrize(("foreign", "name"), [(False, "lib"), (True, "lib-implementation")])
def test_library_variant_keeps_npbenchs_name_in_its_suites(foreign, name):
    bench = Benchmark.from_spec(dataclasses.replace(Benchmark("cholesky").spec, foreign=foreign))
    assert [variant for _, variant in generate_framework("jax").impl_files(bench)] == ["default", name]


@pytest.mark.gpu
def test_float32_products_on_the_gpu_keep_their_precision(home):
    (cell,) = npbench("check", ROOT / "tests/unseen/attention.py", "-f", "jax_gpu", "--json").cells().values()
    assert cell["status"] == "ok", cell["reason"]
