"""Derived Numba ports compute what NumPy does, or refuse."""

import functools
import inspect

import numpy as np
import pytest
from reference_cases import assert_matches

pytest.importorskip("numba")

from npbench.derive.numba import library
from npbench.derive.numba.derive import derive
from npbench.errors import Unsupported

pytestmark = pytest.mark.filterwarnings("ignore::numba.NumbaPerformanceWarning")


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NPBENCH_CACHE", str(tmp_path))


def noise(*shape, dtype=np.float64):
    return (np.random.default_rng(sum(shape)).normal(size=shape) * 4).astype(dtype)


def port_of(function, arguments, parallel=False):
    return derive(
        function, dict(zip(inspect.signature(function).parameters, arguments, strict=True)), parallel
    )


def outputs(function, arguments):
    copies = [np.copy(a) if isinstance(a, np.ndarray) else a for a in arguments]
    with np.errstate(over="ignore"):
        result = function(*copies)
    return [*(() if result is None else result), *(a for a in copies if isinstance(a, np.ndarray))]


def check(function, *arguments, parallel=False):
    """Compare with NumPy, and return the derived source."""
    port = port_of(function, arguments, parallel)
    pairs = zip(outputs(port.kernel, arguments), outputs(function, arguments), strict=True)
    for position, (got, want) in enumerate(pairs):
        if isinstance(want, np.ndarray):
            assert_matches(got, want, f"output {position}")
        else:
            assert got == (pytest.approx(want, rel=1e-6) if isinstance(want, float | np.floating) else want)
    return inspect.getsource(port.module)


def test_python_numbers_take_the_precision_of_arrays():
    def kernel(x, n, scale):
        return 0.5 * x + scale, n + 1, n / 2, x * np.float64(scale)

    check(kernel, noise(5, dtype=np.float32), noise(5, dtype=np.int16), 1.5)


def test_narrow_integers_wrap_between_operations():
    def kernel(bytes_, words):
        h = 0
        for word in words:
            h = (h ^ word) * np.uint64(0x100000001B3)
        return (bytes_ * 200 + 100) >> 2, (bytes_[0] + bytes_[1]) // 3, h

    check(kernel, np.array([250, 9, 77], np.uint8), np.array([2**63 + 5, 3, 2**40], np.uint64))


def test_overlapping_slices_are_read_before_they_are_written():
    def kernel(a):
        a[1:] += a[:-1]
        a[:] = a.T - a[3]

    assert "prange(" in check(kernel, noise(110, 110), parallel=True)


def test_threads_share_reductions_without_a_race():
    def kernel(a):
        return a.sum(axis=0), np.max(a * a)

    assert "prange(" in check(kernel, noise(300, 50), parallel=True)


def test_writes_through_a_reshape_reach_the_array_only_where_numpy_makes_a_view():
    def kernel(a):
        a[:, ::2].reshape(-1)[1] = 7.0
        a.T.ravel()[2] = 8.0
        doubled = a.T * 2
        doubled.ravel()[0] = 9.0
        doubled.T.reshape(-1)[1] = 10.0
        return (doubled,)

    check(kernel, noise(3, 4))


def test_indices_and_masks_follow_numpys_rules():
    def kernel(a, i):
        counts = np.zeros(4)
        np.add.at(counts, i, 1.0)
        a[i, 0, 0] += 1.0
        a[a > 3] = 0.0
        return counts, a[i, :, i], a[1, :, i], a[a[:, :, 0] > 0]

    check(kernel, noise(4, 2, 4), np.array([1, -1, 1]))


def test_a_helper_gets_each_callers_types_and_keywords():
    def total(x, *, axis=0):
        return np.sum(x, axis=axis, keepdims=True)

    def kernel(a, b):
        return total(a), total(b > 0, axis=(0, -1))

    check(kernel, noise(3, 4, dtype=np.float32), noise(2, 3, 4))


def test_an_operand_is_read_before_a_later_helper_writes_to_it():
    def clear(x):
        x[0] = 0.0
        return x

    def kernel(a):
        return (a * 2 + clear(a),)

    assert "prange(" not in check(kernel, noise(20_000))


def test_a_total_may_start_as_a_number():
    def kernel(rows):
        total = 0
        for row in rows:
            total += row * 2
        return (total,)

    check(kernel, noise(3, 4))


def test_products_broadcast_and_take_integers():
    def kernel(a, b, n):
        return a @ b, n @ n.T, np.einsum("...ij,kj", a, n), np.subtract.outer(n[0], n[1])

    check(kernel, noise(2, 1, 3, 4), noise(5, 4, 2), noise(2, 4, dtype=np.int32))


def test_a_branch_that_never_ran_raises_rather_than_guess():
    def kernel(a):
        if a[0] > 0:
            a[1] = 1.0

    port = port_of(kernel, [np.zeros(2)])
    with pytest.raises(RuntimeError, match=r"never ran.*a\[1\] = 1.0"):
        port.kernel(np.ones(2))


def test_a_list_of_integers_does_not_truncate_a_float():
    def kernel(a):
        best = [0] * 2
        best[0] = a[0]
        return best[0]

    with pytest.raises(TypeError, match="several types"):
        port_of(kernel, [np.array([0.5])]).kernel(np.array([0.5]))


def big_integers(a):
    return 3 ** (50 + len(a)) % 7


def partition(a):
    return np.partition(a, 1)


def foreign_view(a):
    return np.einsum("i->i", a)


def unknown_function(a):
    return np.fft.fft(a)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (big_integers, "beyond 64 bits"),
        (partition, "unspecified"),
        (foreign_view, "view"),
        (unknown_function, "Numba cannot compile"),
    ],
)
def test_refusals_name_the_line(function, cause):
    line = function.__code__.co_firstlineno + 1
    with pytest.raises(Unsupported, match=rf"test_numba_derive.py:{line}: .*{cause}"):
        port = port_of(function, [noise(4)])
        with port.explaining():
            port.kernel(noise(4))


A, V = noise(3, 4, 5), noise(6, dtype=np.float32)
N = noise(4, 5, dtype=np.int8)
case = functools.partial


@pytest.mark.parametrize(
    "call",
    [
        *(case(f, x, axis=0) for f in (np.mean, np.std, np.ptp, np.sort, np.cumsum, np.flip) for x in (A, N)),
        *(
            case(f, A, axis=-2, keepdims=True)
            for f in (np.var, np.argmax, np.median, np.nanmean, np.linalg.norm)
        ),
        *(case(np.pad, N, ((1, 6), (2, 0)), m) for m in ("constant", "edge", "wrap", "reflect", "symmetric")),
        *(case(np.roll, A, *rest) for rest in ((7,), (-6, 1), ((1, -2), (2, 0)))),
        *(case(np.meshgrid, V, V[:2], *z, indexing=i) for z in ((), (V[:3],)) for i in ("xy", "ij")),
        *(case(np.tile, x, reps) for x in (V, N) for reps in (2, (2, 3))),
        *(case(f, x, -1) for f in (np.tril, np.triu) for x in (V, N, A)),
        case(np.linalg.norm, V, 3),
        case(np.diff, A, 2, 1),
        case(np.histogram, A, 7),
        case(np.histogram, V, 3, (-1, 2), weights=V),
        case(np.take, A, [2, 0], 1),
        case(np.repeat, N, 2, 1),
        case(np.split, A, [1, 3], 2),
        case(np.stack, [N, N + 1], -1),
        case(np.concatenate, [N, N[:, :2]], 1),
        case(np.linspace, -1, 2.5, 7),
        case(np.linspace, 0, 9, 4, False, dtype=np.int32),
        case(np.clip, N, None, 2),
        case(np.diagonal, N.T),
        case(np.average, A, 1, V[:4]),
        case(np.gradient, A[0], 0.5),
        case(np.vstack, [V, V + 1]),
        case(np.hstack, [N, N]),
    ],
    ids=lambda call: call.func.__name__,
)
def test_library_function_agrees_with_numpy(call):
    got, want = getattr(library, call.func.__name__)(*call.args, **call.keywords), call()
    for mine, numpys in zip(
        *([r] if np.isscalar(r) or hasattr(r, "shape") else r for r in (got, want)), strict=True
    ):
        assert_matches(mine, np.asarray(numpys), call.func.__name__)
