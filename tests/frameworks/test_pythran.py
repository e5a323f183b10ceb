"""The Pythran framework: its builds, written files, and what it says when a tool is missing."""

import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from harness import ROOT, call, npbench

from npbench.errors import Unavailable
from npbench.frameworks import loader
from npbench.frameworks.pythran import toolchain
from npbench.records import FrameworkSpec

pytest.importorskip("pythran")


def create():
    info = {"class": "PythranFramework", "prefix": "pt", "postfix": "pythran", "arch": "cpu"}
    framework = loader.create(FrameworkSpec("pythran", "builtin", ".", info))
    framework.prepare()
    return framework


@pytest.fixture(scope="module")
def pythran():
    try:
        return create()
    except Unavailable as error:
        pytest.skip(str(error))


def derive(framework, kernel, *arguments):
    data = {f"a{k}": value for k, value in enumerate(arguments)}
    info = {"input_args": list(data), "output_args": [], "func_name": "kernel"}
    return framework.derive(SimpleNamespace(reference=lambda: kernel, info=info), "default", data)


def test_a_build_serves_other_sizes_and_records_the_files_flags(pythran, monkeypatch):
    def kernel(x, divisor):
        return len(x) // divisor

    assert derive(pythran, kernel, np.zeros(7), 2)(np.zeros(7), 2) == 3
    monkeypatch.setattr(toolchain, "_generate", None)
    assert derive(pythran, kernel, np.zeros(9), 3)(np.zeros(9), -2) == -5
    assert "-fopenmp-simd" in pythran.settings()["flags"] and not pythran.settings()["openmp"]


WRITTEN = """
    # pythran export kernel(float64[:, :] order(C), float64[:, :] order(C))
    def kernel(x, y):
        # omp parallel for
        for i in range(x.shape[0]):
            for j in range(x.shape[1]):
                y[i, j] += 2 * x[i, j]
"""


def test_written_files_compile_as_they_stand(pythran, suite):
    suite.port(source=WRITTEN, postfix="pythran")
    suite.port("broken", WRITTEN.replace("2 * x", "undefined * x"), postfix="pythran")
    cells = suite.run("-b", "axpy", framework="pythran").cells()
    assert (cells["default"]["status"], cells["default"]["origin"]) == ("ok", "written")
    assert cells["default"]["settings"]["openmp"] is True
    assert cells["broken"]["status"] == "error"
    assert "axpy_pythran_broken.py:6" in cells["broken"]["reason"]
    assert not list(suite.root.rglob("*.so"))


def test_without_a_compiler_the_cells_say_how_to_get_one(home):
    environment = os.environ | {"CXX": "no-such-compiler"}
    (cell,) = npbench("check", "-f", "pythran", "-b", "gemm", "--json", env=environment).cells().values()
    assert cell["status"] == "unavailable"
    assert "apt install g++" in cell["reason"]


def test_without_blas_a_product_is_unavailable(pythran, monkeypatch):
    def kernel(A):
        return A @ A.T

    monkeypatch.setattr(toolchain.Toolchain, "_links_blas", lambda self, library: False)
    with pytest.raises(Unavailable, match="libopenblas-dev"):
        derive(create(), kernel, np.ones((40, 50)))


@pytest.mark.downloads
def test_the_release_that_needs_cpp17(home, monkeypatch):
    """It asks for a setuptools that is too old for our own environment, so it gets a folder of its own."""
    packages = ("pythran==0.19.0", "gast==0.7.0", "beniget==0.5.1")
    assert call(sys.executable, "-m", "pip", "install", "--no-deps", "--target", home, *packages).code == 0
    monkeypatch.setenv("PYTHONPATH", str(home))
    cells = npbench(
        "run",
        ROOT / "tests" / "unseen" / "views.py",
        "-f",
        "pythran",
        "--variant",
        "default",
        "-r",
        1,
        "--json",
    )
    assert [(cell["version"], cell["status"]) for cell in cells.json[1:]] == [("0.19.0", "ok")]
