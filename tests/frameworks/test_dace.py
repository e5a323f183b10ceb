"""Building, caching and calling DaCe programs."""

import copy
import dataclasses
import json
import os
import shutil
import sys

import numpy as np
import pytest
from harness import npbench, write
from reference_cases import ROOT, load_descriptor

from npbench import cache
from npbench.errors import Unavailable
from npbench.frameworks import loader
from npbench.frameworks.dace.library import LIBRARY
from npbench.frameworks.dace.toolchain import Toolchain
from npbench.records import BenchmarkSpec, FrameworkSpec, Variant
from npbench.suites.benchmark import Benchmark

pytest.importorskip("dace")

# As in NPBench, the program takes a parameter that the reference does not, and leaves its sizes out.
PORT = """
    import dace

    M, N = dace.symbol("M"), dace.symbol("N")

    @dace.program
    def kernel(x: dace.float64[M + 1, N], scale: dace.float64):
        return scale * x.T @ x
"""


def create(name="dace_cpu"):
    info = json.loads((ROOT / "framework_info" / f"{name}.json").read_text())["framework"]
    return loader.create(FrameworkSpec(name, "builtin", str(ROOT), info))


def built_in(name):
    return Benchmark.from_spec(
        BenchmarkSpec(name, "builtin", str(ROOT / "benchmarks"), load_descriptor(name))
    )


def without_blas():
    framework = create()
    framework.tools = dataclasses.replace(framework.tools, blas=None)
    return framework


@pytest.fixture
def foreign(tmp_path):
    write(tmp_path / "kernels" / "gram" / "gram_dace.py", PORT)
    info = {"relative_path": "gram", "module_name": "gram", "func_name": "kernel"}
    info |= {"input_args": ["x"], "array_args": ["x"], "parameters": {"S": {"N": 3, "scale": 2.0}}}
    return Benchmark.from_spec(BenchmarkSpec("gram", "theirs", str(tmp_path / "kernels"), info, foreign=True))


def load(framework, bench, rows=5, dtype=np.float64):
    x = np.arange(rows * 3, dtype=dtype).reshape(rows, 3)
    return framework.load(bench, framework.variants(bench)[1], {"x": x, "N": 3, "scale": 2.0}), x


def test_npbench_ports_get_three_variants_and_their_parameters_by_keyword(foreign):
    framework = create()
    written = [variant.name for variant in framework.variants(foreign) if variant.origin == "written"]
    assert written == ["fusion", "parallel", "auto_opt"]
    assert framework.exec_str(foreign) == "__npb_result = __npb_impl(x=__npb_dc_x, N=N, scale=scale)"


def test_one_build_serves_every_size_and_leaves_nothing_in_the_current_folder(foreign, home, monkeypatch):
    kernel, x = load(create(), foreign)
    first = kernel(x=x, N=3, scale=2.0)
    np.testing.assert_allclose(first, 2 * x.T @ x)
    assert not np.shares_memory(first, kernel(x))
    assert not os.listdir(home)

    monkeypatch.setattr("npbench.frameworks.dace.build.build", lambda *_: pytest.fail("built again"))
    larger, y = load(create(), foreign, rows=9)
    np.testing.assert_allclose(larger(y), 2 * y.T @ y)
    with pytest.raises(ValueError, match="loaded for"):
        kernel(y)
    with pytest.raises(TypeError, match="x is float32.*declared float64"):
        load(create(), foreign, dtype=np.float32)


def test_a_saved_sdfg_is_used_in_place_of_the_source(foreign, monkeypatch):
    saving, loading = create(), create()
    saving.save_strict = loading.load_strict = True
    load(saving, foreign)
    monkeypatch.setattr(foreign, "function", lambda *_: pytest.fail("parsed again"))
    kernel, x = load(loading, foreign)
    np.testing.assert_allclose(kernel(x), 2 * x.T @ x)


def test_without_a_blas_products_still_work_and_the_warning_has_the_fix(foreign):
    framework = without_blas()
    kernel, x = load(framework, foreign)
    np.testing.assert_allclose(kernel(x), 2 * x.T @ x)
    settings = framework.settings()
    assert settings["blas"] == "none" and "blas_build" not in settings
    assert "libopenblas-dev liblapacke-dev" in settings["warning"]


def test_a_derived_port_that_finds_its_build_runs_without_dace(monkeypatch):
    bench = built_in("gemm")
    data = bench.get_data("tiny")
    create().derive(bench, "auto_opt", data)
    framework = create()
    assert framework.tools.key  # It looks for DaCe's files, which the next line hides too.
    monkeypatch.setitem(sys.modules, "dace", None)
    ours, theirs = (copy.deepcopy({name: data[name] for name in bench.info["input_args"]}) for _ in range(2))
    framework.derive(bench, "auto_opt", data)(**ours)
    bench.reference()(**theirs)
    np.testing.assert_allclose(ours["C"], theirs["C"])


def test_a_missing_compiler_is_unavailable(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(Unavailable, match="no-such-compiler is not on PATH"):
        create().prepare()


def test_the_gpu_is_unavailable_without_a_device(home):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    cells = npbench("check", "-f", "dace_gpu", "-b", "gemm", "--json", env=hidden).json
    assert {cell["status"] for cell in cells if cell["framework"] == "dace_gpu"} == {"unavailable"}


def test_a_port_scheduled_for_the_cpu_is_not_offered_on_the_gpu():
    bench = built_in("atax")
    assert [variant.name for variant in create().variants(bench)] == ["cpu", "auto_opt", "decorator"]
    assert create("dace_gpu").variants(bench) == [Variant("auto_opt", "derived")]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.services
def test_code_for_the_gpu_compiles(monkeypatch):
    framework, bench = create("dace_gpu"), built_in("trisolv")
    framework.tools = Toolchain.find(compute_capability="90")
    folders = []
    monkeypatch.setitem(sys.modules, "cupy", np)  # Neither is needed before a call.
    monkeypatch.setattr(framework, "_describe", lambda folder, _: folders.append(folder))
    framework.derive(bench, "auto_opt", bench.get_data("tiny"))
    assert folders[0].is_relative_to(cache.root()) and (folders[0] / LIBRARY).is_file()
    assert "__global__" in next(folders[0].glob("*.cu")).read_text()


@pytest.mark.gpu
def test_written_and_derived_ports_validate_on_the_device(home):
    done = npbench("check", "-f", "dace_gpu", "-b", "hdiff", "durbin", "--json")
    assert {cell["status"] for cell in done.json} == {"ok"}
