"""The DaCe printer. A build takes seconds, so each function here does several things."""

import inspect
import math

import numpy as np
import pytest
from derive import corpus
from sampling import sampled

from npbench.derive.lowerings.loops import threads
from npbench.derive.printers.dace import entry
from npbench.derive.reader.entry import read
from npbench.errors import Unsupported


def text_of(case, gpu=False):
    arguments = case.arguments()
    return entry.text(read(case.function, arguments, case.updates, entry.TARGET), gpu)


def case_of(function):
    return corpus.Case(function.__name__, function)


@pytest.fixture
def load(tmp_path):
    """A port's module. It builds for itself, with the precompiled header of npbench's cache."""
    pytest.importorskip("dace")
    from npbench.frameworks.dace import build, toolchain

    with build.workshop(tmp_path, toolchain.Toolchain.find(), flags="", guarded=False):
        yield lambda text: corpus.load(text, tmp_path)


@pytest.mark.ports
def test_only_the_recorded_cases_are_refused():
    corpus.assert_refusals_are_recorded("dace", text_of)


@corpus.supported("dace", one_in=60, by_default=180)
def test_the_file_agrees_with_numpy(case, load):
    corpus.assert_agrees(case, load(text_of(case))["drop_in"])


def test_a_small_matrix_is_made_symmetric_whatever_the_vector_width(load):
    case = corpus.from_line("S = np.tril(m) + np.tril(m, -1).T; S, np.eye(4) @ m @ S")
    corpus.assert_agrees(case, load(text_of(case))["drop_in"])


def long_sums(x, z):
    live = abs(z) < 2
    v = z.copy()
    for _ in range(20):
        v[live] = v[live] ** 2 + z[live]
        live &= abs(v) < 2
    return x.sum(), x[3:].max(), x[:-5].min(), x**-1.5, v


def test_long_sums_and_masked_steps_run_in_lanes(load):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=1003), rng.normal(size=2006).view(complex)
    text = entry.text(read(long_sums, {"x": x, "z": z}, [], entry.TARGET))
    assert "storage=STACK" in text and "if changed == 0" in text and "** -1.5" not in text
    assert "STACK" not in entry.text(read(long_sums, {"x": x[:40], "z": z}, [], entry.TARGET))
    drop_in = load(text)["drop_in"]
    for length, odd in ((1003, 0.0), (1003, np.nan), (35, -np.inf), (19, np.inf), (6, -0.0)):
        x[4] = z[0] = odd
        with np.errstate(all="ignore"):
            corpus.assert_same(drop_in(x[:length], z[:length]), long_sums(x[:length], z[:length]))


def names_that_are_taken(x, c):
    register, new, limit = 0.0, x.copy(), c + 1
    for degree in range(limit):
        shifted = np.sqrt(np.abs(x[degree])) + x[degree + 1]
        x_index, shifted_0, abs_x_slice = int(x[degree] > 0), degree * 3, degree > 1
        if x_index and abs_x_slice:
            register += shifted + shifted_0
        α = shifted * 2
        new[limit - degree] = α + α
    return register, new


def what_sympy_would_get_wrong(x, c):
    total, same = 0, x[0]
    other = same
    for i in range(7, -1, -1):
        total += max(i, 1) + (i - 9) // 2 + (c - 9) % 4 + i * 1000003 * 1000003 + (i > 0)
        if i - 1 >= 0 and x[i - 1] > 0:
            other += 1
    for j in range(c, -c, 1 - c):
        total += j * (c - 4) // 2
    return total, same, other, x * (1 - 2j) ** 3


def arrays_that_trade_names(w, y, n):
    old, new = w, y
    for _ in range(n):
        new[1:] = old[:-1] * 0.5 + 1
        old, new = new, old
    return old


def sizes_that_depend_on_the_data(x, k):
    total = 0.0
    for count in k:
        steps = np.cumsum(np.arange(count + 1) * x[0])
        if steps[-1] > 1e9:
            raise OverflowError("too large")
        total += steps[::-1] @ steps
    return total, np.sort(x[x > 0]), np.argsort(x, kind="stable")


def factorisations(A, w):
    spd = A @ A.T + np.eye(len(A))
    return (
        np.linalg.solve(spd, w),
        np.linalg.solve(spd, A[:, :3]),
        np.linalg.inv(spd),
        np.linalg.cholesky(spd),
    )


def writes_that_daces_passes_would_reorder(w, A):
    w[1:] += w[:-1]
    w[0], w[-1] = w[-1], w[0]
    half = len(w) // 2
    for i in range(half):
        w[i : i + half] += np.sin(A[i, :half])
    for i in range(1, len(A)):
        A[i, 1:] = A[i - 1, :-1] + 1


def sorts_beside_loops_and_of_one_element(x, R):
    for i in range(1, len(x)):
        x[i] -= x[i - 1]
    return np.argsort(x), np.sort(R, axis=0), np.sort(x[:1]), np.argsort(x[2:3])


PARTICULAR = [names_that_are_taken, what_sympy_would_get_wrong, arrays_that_trade_names]
PARTICULAR += [sizes_that_depend_on_the_data, factorisations, writes_that_daces_passes_would_reorder]
PARTICULAR += [sorts_beside_loops_and_of_one_element]


@pytest.mark.parametrize("function", PARTICULAR)
def test_what_daces_front_end_lacks_is_worked_around(function, load):
    corpus.assert_agrees(case_of(function), load(text_of(case_of(function)))["drop_in"])


def test_equalities_of_sizes_may_be_parts_of_a_test(load):
    case = corpus.from_line(
        "if len(R) % 2 == 1 and R.shape[1] != 6: R += 1\nif len(x) == 10 or not c == 3: x *= 2\nR.sum()"
    )
    corpus.assert_agrees(case, load(text_of(case))["drop_in"])


def test_threads_share_two_sums_of_one_name(load, monkeypatch):
    monkeypatch.setattr(threads, "_LEAST_WORK", 0)
    case = corpus.from_line("w[0] = (w * y).sum(); y[0] = (w * w).sum()")
    text = text_of(case)
    assert text.count("dace.map") == 2
    corpus.assert_agrees(case, load(text)["drop_in"])


def test_one_build_takes_new_sizes_strided_arrays_and_raises_the_references_errors(load):
    def kernel(A, c):
        rows = np.cumsum(A, axis=1)
        if rows[0, 0] > 100:
            raise OverflowError("too large")
        return rows[::-1] * c, np.max(np.sin(A)), np.sum(rows)

    def check(A):
        corpus.assert_same(drop_in(A, 2), kernel(A, 2))

    large = np.random.default_rng(0).normal(size=(700, 600))
    arguments = {"A": large, "c": 2}
    text = entry.text(read(kernel, arguments, [], entry.TARGET))
    assert "for chunk in dace.map" in text
    drop_in = load(text)["drop_in"]
    for array in (large[:3, :2].copy(), large, large.T, large[::2]):
        check(array)
    with pytest.raises(OverflowError, match="too large"):
        drop_in(large + 200, 2)


def test_an_array_whose_size_has_no_bound_outgrows_the_first_guess(load):
    def kernel(k):
        return np.bincount(k), np.repeat(k, k)

    drop_in = load(text_of(case_of(kernel)))["drop_in"]
    for k in ([2, 0, 2], [5000, 3, 256], [1]):
        corpus.assert_same(drop_in(np.array(k)), kernel(np.array(k)))


def test_a_function_that_changes_its_arguments_is_not_run_twice():
    def kernel(k):
        k += 1
        return np.bincount(k)

    with pytest.raises(Unsupported, match="needs a limit on this array's size.*bincount"):
        text_of(case_of(kernel))


OPERANDS = {
    "b": ([0, 1, 0, 1], [0, 0, 1, 1]),
    "i": ([0, 1, -7, 7, 100, -100, 127, -128, 5], [0, 3, 2, -2, 7, -3, 127, 70, 0]),
    "f": ([0, 1.5, -7.25, math.nan, 2.5, 0.1, math.inf, 0.3, -0.5], [0, 2, 2, 1, math.nan, 0.1, 2, -0.7, 0]),
    "c": ([1 + 2j, -1j, 2, 3 + 0.5j], [2 - 1j, 1, 2, 0.5j]),
}
UFUNCS = {
    "biuf": "add multiply less equal maximum minimum logical_xor logical_not absolute",
    "biu": "bitwise_and bitwise_xor invert",
    "iuf": "subtract negative floor_divide remainder fmod sign square",
    "iu": "left_shift right_shift gcd",
    "f": "divide power rint floor exp log1p arctan2 hypot copysign logaddexp isnan fmax nextafter heaviside",
    "c": "add subtract multiply divide power equal negative absolute conjugate sqrt exp log reciprocal",
}


@pytest.mark.ports
@pytest.mark.parametrize(
    "dtype", sampled(["bool", "int8", "uint32", "int64", "uint64", "float32", "complex128"], "dace")
)
def test_operations_agree_with_numpy_on_awkward_operands(dtype, load):
    kind = np.dtype(dtype).kind
    x, y = (np.array(values).astype(dtype) for values in OPERANDS[kind.replace("u", "i")])
    constant = {"b": "True", "f": "0.1", "c": "-2j"}.get(kind, "3")
    ufuncs = [getattr(np, name) for kinds, names in UFUNCS.items() if kind in kinds for name in names.split()]
    operands = {1: ["x"], 2: ["x, y", f"x, {constant}"]}
    calls = [f"np.{ufunc.__name__}({given})" for ufunc in ufuncs for given in operands[ufunc.nin]]
    function = corpus.from_line(", ".join(calls)).function
    arguments = {name: {"x": x, "y": y}[name] for name in inspect.signature(function).parameters}
    drop_in = load(entry.text(read(function, arguments, [], entry.TARGET)))["drop_in"]
    with np.errstate(all="ignore"):
        for call, got, wanted in zip(calls, drop_in(**arguments), function(**arguments), strict=True):
            np.testing.assert_allclose(got, wanted, 1e-6, err_msg=call, strict=True)
            assert wanted.dtype.kind in "fc" or (got == wanted).all(), call


def test_on_a_gpu_a_sequential_nest_is_one_kernel_and_no_solve_has_an_oblong_right_side():
    def kernel(A, w):
        for i in range(1, len(w)):
            for j in range(1, len(w)):
                A[i, j] += A[i - 1, j] * A[i, j - 1]
        return np.linalg.solve(A, w)

    text = text_of(case_of(kernel), gpu=True)
    assert text.count("dace.map[0:1] @ GPU_THREADS") == 1
    assert "np.linalg.solve(A, identity)" in text
