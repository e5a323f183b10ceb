"""JaxFramework through the real command line: precision, devices, donation, caches and variant names."""

import dataclasses

import pytest
from harness import ROOT, npbench

from npbench import Benchmark
from npbench.infrastructure import generate_framework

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
