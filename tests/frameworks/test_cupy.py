"""What can be known of the real CuPy without a device. test_asynchronous.py has the timing."""

import ast
import os
import sys
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest
from harness import npbench
from reference_cases import benchmark_names, load_reference

from npbench.derive.normal_form import source
from npbench.derive.printers.array_module.port import used_names
from npbench.errors import Unavailable
from npbench.frameworks import loader
from npbench.frameworks.array_module import ArrayModule
from npbench.records import FrameworkSpec


def framework():
    info = {"class": "CupyFramework", "prefix": "cp", "postfix": "cupy", "arch": "gpu"}
    return loader.create(FrameworkSpec("cupy", "builtin", ".", info))


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


def test_cupy_has_every_function_and_method_that_the_references_use(cupy):
    module = ArrayModule("cupy")
    programs = [source.read(load_reference(name)) for name in benchmark_names()]
    functions = {name for program in programs for name, _ in used_names(program)}
    assert {"linalg.cholesky", "histogram", "newaxis"} <= functions
    assert [name for name in functions if not module.has(name)] == []
    nodes = [node for program in programs for node in ast.walk(program.tree())]
    methods = {node.attr for node in nodes if isinstance(node, ast.Attribute)} & set(dir(np.ndarray))
    assert "ravel" in methods
    assert methods - set(dir(cupy.ndarray)) == set()


def test_the_version_is_that_of_the_cuda_wheel(cupy):
    assert framework().version() == cupy.__version__


def test_without_a_device_nothing_runs_on_the_cpu_instead(cupy, home):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    finished = npbench("check", "-f", "cupy", "-b", "gemm", "--json", env=hidden)
    (cell,) = finished.cells("cupy").values()
    assert cell["status"] == "unavailable"
    assert "no CUDA device found" in cell["reason"]


def test_without_the_package_the_reason_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setenv("CUPY_CACHE_DIR", "")
    with pytest.raises(Unavailable, match="cupy is not installed; pip install 'cupy-cuda13x"):
        framework().prepare()


def test_the_file_is_the_users_own_text_and_needs_no_cupy_to_derive(monkeypatch):
    def kernel(x, y):
        """Keeps a running total."""
        total = x[0]
        for i in range(len(x)):
            total += x[i] * 1e-3  # in thousandths
            y += np.sqrt(x) * total

    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setenv("CUPY_CACHE_DIR", "")
    info = {"func_name": "kernel", "input_args": ["x", "y"], "output_args": ["y"]}
    bench = SimpleNamespace(reference=lambda: kernel, info=info)
    text = framework().port_text(bench, "default", {"x": np.ones(3), "y": np.ones(3)})
    expected = '''
        def kernel(x, y):
            """Keeps a running total."""
            total = x[0].copy()
            for i in range(len(x)):
                total = total + x[i] * 1e-3  # in thousandths
                y += cp.sqrt(x) * total
    '''
    assert textwrap.dedent(expected) in text and "import cupy as cp" in text


@pytest.mark.gpu
def test_elements_views_and_solvers_on_a_device(home):
    names = ["durbin", "spmv", "mandelbrot1", "contour_integral"]
    cells = [
        c for c in npbench("check", "-f", "cupy", "-b", *names, "--json").json if c["framework"] == "cupy"
    ]
    assert [(cell["status"], cell["reason"] or "") for cell in cells] == [("ok", "")] * len(names)
