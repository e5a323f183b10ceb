"""Pythran, really compiled. A build takes seconds, so one kernel gathers the traps that share a cause."""

import copy
import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from harness import ROOT, call, npbench

from npbench.derive.program import explain
from npbench.errors import Unavailable, Unsupported
from npbench.frameworks import loader
from npbench.frameworks.pythran import toolchain
from npbench.records import FrameworkSpec

pytest.importorskip("pythran")

OFFSETS = np.array([2, -1, 0])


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
    bench = SimpleNamespace(reference=lambda: kernel, info={"input_args": list(data)})
    return framework.derive(bench, "default", data)


def assert_faithful(framework, kernel, *arguments):
    ours, theirs = copy.deepcopy(arguments), copy.deepcopy(arguments)
    got, want = derive(framework, kernel, *arguments)(*ours), kernel(*theirs)
    for position, (mine, numpys) in enumerate(zip([*got, *ours], [*want, *theirs], strict=True)):
        np.testing.assert_allclose(mine, numpys, rtol=1e-6, strict=True, err_msg=f"output {position}")


def matrix(rows=4, columns=5):
    return np.random.default_rng(0).normal(size=(rows, columns))


def halve(row, factor=0.5):
    row *= factor


def memory(A, x):
    before, tail = x.copy(), x[1:].copy()
    doubled = x * 2
    flat = A.reshape(-1)
    flat[0] = 7.0
    x[1:] += x[:-1]
    x[:] = x[::-1]
    for i in range(1, len(A)):
        row = A[i]
        row -= A[i - 1]
    halve(A[1], factor=0.25)
    A[0], A[2] = A[2], A[0]
    repeated = np.empty((2, 5))
    repeated[:] = x.reshape(1, 5)
    return before, tail, doubled, repeated


def test_copies_views_and_overlaps_behave_as_in_numpy(pythran):
    assert_faithful(pythran, memory, matrix(), np.arange(5.0))


def arithmetic(single, small, signed, power):
    total = 0
    for value, count in zip(single, signed, strict=True):
        if count > 0:
            total += value
    return (
        float(total),
        single / 3,
        small + small,
        small > 300,
        signed % 7,
        signed[OFFSETS] // 2,
        3**power - 3**power // 3,
    )


def test_dtypes_and_integers_follow_numpy(pythran):
    single, small = np.arange(3, dtype=np.float32), np.array([200, 45], np.uint8)
    assert_faithful(pythran, arithmetic, single, small, np.array([-9, 4, -15]), 39)


def test_the_first_of_equal_elements_is_the_largest(pythran):
    def kernel(x):
        register = np.argmax(x)
        return register, x.argmin()

    x = np.zeros(64)
    x[[3, 32]], x[[5, 48]] = 1, -1
    assert_faithful(pythran, kernel, x)


def test_a_build_serves_other_sizes_and_a_negative_divisor_is_never_wrong(pythran, monkeypatch):
    def kernel(n, divisor):
        return (n // divisor,)

    assert_faithful(pythran, kernel, -7, 2)
    monkeypatch.setattr(toolchain, "_generate", None)
    assert_faithful(pythran, kernel, 1000, 3)
    with pytest.raises(ValueError, match="positive divisor"):
        derive(pythran, kernel, 7, -2)(7, -2)


def solves(A):
    return np.linalg.inv(A[:, :4])


def sums_in_another_type(A):
    return np.sum(A, dtype=np.float32)


def writes_through_a_transpose(A):
    cube = A.reshape(2, 2, 5).transpose(1, 0, 2)
    cube[0] = 0


def keeps_rows_that_change(A):
    rows = []
    for i in range(2):
        rows.append(A[i])
    A[0] = 0
    return np.stack(rows)


def reads_a_view_after_its_index_moved(A):
    i = 0
    row = A[i]
    i = 1
    A[0] = 5
    return row + i


def changes_rank(A):
    total = 0.0
    for row in A:
        total = total + row
    return total


def outgrows_64_bits(A):
    return A * (3**50 % 7)


@pytest.mark.parametrize(
    ("kernel", "cause", "line"),
    [
        (solves, "np.linalg.inv has no translation", "return np.linalg.inv"),
        (sums_in_another_type, "'dtype'", "return np.sum"),
        (writes_through_a_transpose, "view", "cube = "),
        (keeps_rows_that_change, "view", "rows.append"),
        (reads_a_view_after_its_index_moved, "view", "row = A[i]"),
        (changes_rank, "rank", "total = total + row"),
        (outgrows_64_bits, "64 bits", "return A *"),
    ],
)
def test_what_cannot_be_translated_is_refused_with_its_line(pythran, kernel, cause, line):
    with pytest.raises(Unsupported) as caught:
        derive(pythran, kernel, matrix())
    reason = explain(caught.value, "")
    assert reason.startswith("test_pythran.py:") and cause in reason and f"(in `{line}" in reason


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
        derive(create(), kernel, matrix())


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
