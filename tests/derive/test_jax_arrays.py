"""Derived JAX ports keep NumPy's meaning of views, subscripts and dtypes."""

import math

import numpy as np
import pytest
from jax_checks import assert_refused, assert_same

TABLE = np.arange(70.0)


def scale(row, factor=2.0):
    row *= factor


def writes_through_views(A, T):
    corner = A[2:40:3, ::-1].T
    corner[1:, 0] += 1
    scale(A[5], factor=3.0)
    T.reshape(20, 6)[7] = 0
    np.moveaxis(T, 0, -1)[1, 2] = [1, 2, 3, 4]
    np.split(T, 2, axis=2)[1][..., 0] -= 1
    np.fill_diagonal(A, np.diagonal(A)[::-1] * 2)
    np.add(A[0], 1, out=A[1])
    np.flip(A, 0)[0].fill(5)
    return corner.sum()


def copies_leave_their_source_alone(A, k):
    for part in (A[k], A[A > 0], A.copy(), A.flatten(), A.astype(float), A + 0, np.array(A)):
        part += 1
    element = A[0, 0]
    element += 1
    return A.sum()


def overlapping_slices_read_first(x):
    x[1:] += x[:-1]
    x[0], x[1] = x[1], x[0]


def rows_do_not_swap_through_views(A):
    A[0], A[1] = A[1], A[0]
    A[[2, 3]] = A[[3, 2]]


def parts_of_complex_numbers(x, y):
    z = x + 1j * y
    z.real[:5] = 0
    z.imag = z.imag * 2
    return z, np.abs(z), np.fft.fft(z), z[3].real


def masks(x, y, A):
    x[x > 0] = y[x > 0] * 2
    y[y < 0] = np.arange(70)[: np.count_nonzero(y < 0)]
    A[x > 0, 3] = 7
    A[:, y > 5] *= 2
    kept = x[x < 0.5]
    return (
        kept.mean(),
        kept[1:].max(),
        kept[-1],
        len(kept),
        kept.argmin(),
        np.sort(kept),
        kept[kept < 0].std(),
    )


def arrays_of_indices(x, k, T):
    x[k] = np.arange(70.0)
    x[k] += 1
    counts = np.zeros(9)
    np.add.at(counts, k, 1)
    (rows,) = np.nonzero(k > 4)
    x[rows] -= x[rows - 1]
    np.put_along_axis(T, T.argmax(axis=1)[:, None], 0.0, axis=1)
    return counts, T[1, :, k[:3] % 6], T[:, [0, 1], [-1, 2]], T[[0, 1], None, [2, 3]], np.argwhere(T > 1)


def slices_that_change_length(x, A):
    out = np.zeros((7, 70))
    for i in range(70):
        out[0, i] = A[i, :i] @ x[:i] + A[i + 1 :, i] @ x[i + 1 :]
        out[1, i] = x[max(0, i - 3) : i + 1].mean()
        out[2, i] = x[i : i + 5].min() + len(x[i - 2 :])
        out[3, i] = x[i::-1] @ x[: i + 1]
        out[4, i:] += x[: 70 - i]
        out[5, i::3] += 1
        out[5, 2 * i :: i + 1] *= 0.5
        out[6, i] = x[-i - 1] + x[i - 1]
    return out


def blocks_that_do_not_divide(A):
    C = np.zeros_like(A)
    for i in range(0, 70, 8):
        for j in range(0, 70, 8):
            end = min(j + 8, 70)
            C[i : i + 8] += A[i : i + 8, j:end] @ A[j:end]
    return C


def rows_with_bounds_from_the_data(x, k):
    starts = np.cumsum(k) // 5
    return np.array([x[starts[i] : starts[i + 1]].sum() for i in range(69)])


def dtypes_are_numpys(f, k, u, h):
    return (
        f * h,
        f * np.float64(h),
        f * math.sqrt(h),
        f * np.sqrt(h),
        f + k,
        k / 3,
        k * h,
        k.mean(),
        k.sum(),
        k // (k - 1 + (k == 1)),
        u + 200,
        u < 300,
        np.sqrt(k),
        np.where(k > 3, f, 0),
        np.concatenate([f, k]),
        np.median(k),
        np.cumsum(u),
        (f * 200).astype(np.int8),
    )


def quotients_of_integers_are_exact(k):
    return ((k * 49) / 49).astype(int)


def lengths_from_the_data(k, x):
    return *np.unique(k, return_counts=True), np.bincount(k, x), np.argsort(k, kind="stable")


def data_on_the_edges_of_bins(h):
    grid = np.linspace(-0.7, 9 * h, 71)
    return np.histogram(grid, 35)[0], (grid * 1e17).astype(np.int64)


def constants_are_read(x):
    return TABLE[::-1] @ x


def sizes_may_come_from_floats(x, h):
    return x[: int(2 / h)] * np.linspace(0, h, 8) + np.arange(0, 2, h)


def library_routines(A, x):
    square = A @ A.T + 70 * np.eye(70)
    square[0, 1] = 5.0
    return np.linalg.cholesky(square), np.linalg.solve(square, x), np.percentile(x, [10, 90]), np.pad(x, 2)


@pytest.mark.parametrize(
    "kernel",
    [
        writes_through_views,
        copies_leave_their_source_alone,
        overlapping_slices_read_first,
        rows_do_not_swap_through_views,
        parts_of_complex_numbers,
        masks,
        arrays_of_indices,
        slices_that_change_length,
        blocks_that_do_not_divide,
        rows_with_bounds_from_the_data,
        dtypes_are_numpys,
        quotients_of_integers_are_exact,
        lengths_from_the_data,
        data_on_the_edges_of_bins,
        constants_are_read,
        sizes_may_come_from_floats,
        library_routines,
    ],
)
def test_port_matches_numpy(kernel):
    assert_same(kernel)


def reshape_that_may_copy(A):
    flat = A.T.reshape(-1)
    flat[0] = 1
    return A * 2


def write_to_a_constant(x):
    TABLE[0] = 0.0
    return x


def order_that_numpy_leaves_open(x):
    return np.argpartition(x, 3)


def ties_in_an_unstable_sort(k):
    return np.argsort(k)


def padding_in_a_library_routine(x):
    return np.median(x[x > 0])


def selection_of_one_that_broadcasts(x):
    return x - x[x == x.max()]


def more_bins_than_promised(k):
    return np.bincount(k, minlength=3)


@pytest.mark.parametrize(
    ("kernel", "cause", "line"),
    [
        (reshape_that_may_copy, "may share memory", "return A * 2"),
        (write_to_a_constant, "keeps state", "TABLE[0] = 0.0"),
        (order_that_numpy_leaves_open, "argpartition cannot be traced", "np.argpartition"),
        (ties_in_an_unstable_sort, "stable", "np.argsort(k)"),
        (padding_in_a_library_routine, "length depends", "np.median"),
        (selection_of_one_that_broadcasts, "is broadcast", "x.max()"),
        (more_bins_than_promised, "more than 3 bins", "np.bincount"),
    ],
)
def test_refusal_names_cause_and_line(kernel, cause, line):
    assert_refused(kernel, cause, line)
