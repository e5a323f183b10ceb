"""The Numba framework: variant names, its cache and the settings that it records."""

import json
import sys
import textwrap

import numpy as np
import pytest
from reference_cases import ROOT

from npbench.frameworks import loader
from npbench.records import BenchmarkSpec, FrameworkSpec
from npbench.suites.benchmark import Benchmark

pytest.importorskip("numba")

DATA = {"x": np.arange(4.0)}


@pytest.fixture
def framework(tmp_path, monkeypatch):
    monkeypatch.setenv("NPBENCH_CACHE", str(tmp_path / "cache"))
    info = json.loads((ROOT / "framework_info" / "numba.json").read_text())["framework"]
    numba = loader.create(FrameworkSpec("numba", "builtin", str(ROOT), info))
    numba.prepare()
    return numba


def benchmark(tmp_path, **files):
    folder = tmp_path / "kernels" / tmp_path.name
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.py").write_text("import numba\nimport numpy as np\n" + textwrap.dedent(text))
    info = {"relative_path": folder.name, "module_name": "k", "func_name": "kernel", "input_args": ["x"]}
    info["output_args"] = []
    return Benchmark.from_spec(BenchmarkSpec("k", "test", str(folder.parent), info))


def load(framework, bench, name):
    """As a new worker would: from the files, with nothing imported."""
    for module in [module for module in sys.modules if bench.folder.name in module]:
        del sys.modules[module]
    variant = next(variant for variant in framework.variants(bench) if variant.name == name)
    return framework.load(bench, variant, DATA)


def test_npbench_suffixes_keep_their_variant_names(framework, tmp_path):
    bench = benchmark(tmp_path, k_numba="", k_numba_npr="", k_numba_o="", k_numba_prange="")
    assert [variant.name for variant in framework.variants(bench)] == [
        *("default", "nopython-mode-parallel-range", "object-mode", "prange"),
        *("serial", "parallel", "decorator"),
    ]


def test_a_change_to_an_imported_helper_is_not_served_from_the_cache(framework, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    port = "from .shared import scale\n@numba.njit\ndef kernel(x):\n    return scale(x[1])"
    for factor in (2, 3):
        bench = benchmark(tmp_path, shared=f"@numba.njit\ndef scale(v):\n    return {factor} * v")
        if factor == 2:
            benchmark(tmp_path, k_numba=port)
        assert load(framework, bench, "default")(DATA["x"].copy()) == factor


def test_settings_describe_the_variant_that_ran(framework, tmp_path, monkeypatch):
    monkeypatch.setenv("NPBENCH_THREADS", "1")
    threaded = """
        @numba.njit(fastmath={"contract"})
        def double(v):
            return 2 * v

        @numba.njit(parallel=True)
        def kernel(x):
            for i in numba.prange(x.size):
                x[i] = double(x[i])
    """
    bench = benchmark(tmp_path, k_numba_prange=threaded, k_numpy="def kernel(x):\n    return x[0]")
    load(framework, bench, "prange")(DATA["x"].copy())
    settings = framework.settings()
    assert settings.pop("threading_layer") in ("omp", "tbb", "workqueue")
    assert settings == {"device": "cpu", "fastmath": ["contract"], "threads": 1}
    load(framework, bench, "serial")(DATA["x"].copy())
    assert framework.settings()["threading_layer"] is None
