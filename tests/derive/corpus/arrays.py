"""Views, subscripts and dtypes."""

import math

import numpy as np

TABLE = np.arange(70.0)


def _scale(row, factor=2.0):
    row *= factor


def writes_through_views(A, T):
    corner = A[2:40:3, ::-1].T
    corner[1:, 0] += 1
    _scale(A[5], factor=3.0)
    T.reshape(20, 6)[7] = 0
    np.moveaxis(T, 0, -1)[1, 2] = [1, 2, 3, 4]
    np.split(T, 2, axis=2)[1][..., 0] -= 1
    np.fill_diagonal(A, np.diagonal(A)[::-1] * 2)
    np.add(A[0], 1, out=A[1])
    np.flip(A, 0)[0].fill(5)
    return corner.sum()


def copies_leave_their_source_alone(A, d):
    for part in (A[d], A[A > 0], A.copy(), A.flatten(), A.astype(float), A + 0, np.array(A)):
        part += 1
    element = A[0, 0]
    element += 1
    return A.sum()


def overlapping_slices_read_first(w):
    w[1:] += w[:-1]
    w[0], w[1] = w[1], w[0]


def rows_do_not_swap_through_views(A):
    A[0], A[1] = A[1], A[0]
    A[[2, 3]] = A[[3, 2]]


def parts_of_complex_numbers(w, y):
    z = w + 1j * y
    z.real[:5] = 0
    z.imag = z.imag * 2
    return z, np.abs(z), np.fft.fft(z), z[3].real


def masks(w, y, A):
    w[w > 0] = y[w > 0] * 2
    y[y < 0] = np.arange(70)[: np.count_nonzero(y < 0)]
    A[w > 0, 3] = 7
    A[:, y > 5] *= 2
    kept = w[w < 0.5]
    return (
        kept.mean(),
        kept[1:].max(),
        kept[-1],
        len(kept),
        kept.argmin(),
        np.sort(kept),
        kept[kept < 0].std(),
    )


def arrays_of_indices(w, d, T):
    w[d] = np.arange(70.0)
    w[d] += 1
    counts = np.zeros(9)
    np.add.at(counts, d, 1)
    (rows,) = np.nonzero(d > 4)
    w[rows] -= w[rows - 1]
    np.put_along_axis(T, T.argmax(axis=1)[:, None], 0.0, axis=1)
    return counts, T[1, :, d[:3] % 6], T[:, [0, 1], [-1, 2]], T[[0, 1], None, [2, 3]], np.argwhere(T > 1)


def slices_that_change_length(w, A):
    out = np.zeros((7, 70))
    for i in range(70):
        out[0, i] = A[i, :i] @ w[:i] + A[i + 1 :, i] @ w[i + 1 :]
        out[1, i] = w[max(0, i - 3) : i + 1].mean()
        out[2, i] = w[i : i + 5].min() + len(w[i - 2 :])
        out[3, i] = w[i::-1] @ w[: i + 1]
        out[4, i:] += w[: 70 - i]
        out[5, i::3] += 1
        out[5, 2 * i :: i + 1] *= 0.5
        out[6, i] = w[-i - 1] + w[i - 1]
    return out


def blocks_that_do_not_divide(A):
    C = np.zeros_like(A)
    for i in range(0, 70, 8):
        for j in range(0, 70, 8):
            end = min(j + 8, 70)
            C[i : i + 8] += A[i : i + 8, j:end] @ A[j:end]
    return C


def rows_with_bounds_from_the_data(w, d):
    starts = np.cumsum(d) // 5
    return np.array([w[starts[i] : starts[i + 1]].sum() for i in range(69)])


def dtypes_are_numpys(g, d, p, h):
    return (
        g * h,
        g * np.float64(h),
        g * math.sqrt(h),
        g * np.sqrt(h),
        g + d,
        d / 3,
        d * h,
        d.mean(),
        d.sum(),
        d // (d - 1 + (d == 1)),
        p + 200,
        p < 300,
        np.sqrt(d),
        np.where(d > 3, g, 0),
        np.concatenate([g, d]),
        np.median(d),
        np.cumsum(p),
        (g * 200).astype(np.int8),
    )


def quotients_of_integers_are_exact(d):
    return ((d * 49) / 49).astype(int)


def lengths_from_the_data(d, w):
    return *np.unique(d, return_counts=True), np.bincount(d, w), np.argsort(d, kind="stable")


def data_on_the_edges_of_bins(h):
    grid = np.linspace(-0.7, 9 * h, 71)
    return np.histogram(grid, 35)[0], (grid * 1e17).astype(np.int64)


def constants_are_read(w):
    return TABLE[::-1] @ w


def sizes_may_come_from_floats(w, h):
    return w[: int(2 / h)] * np.linspace(0, h, 8) + np.arange(0, 2, h)


def library_routines(A, w):
    square = A @ A.T + 70 * np.eye(70)
    square[0, 1] = 5.0
    return np.linalg.cholesky(square), np.linalg.solve(square, w), np.percentile(w, [10, 90]), np.pad(w, 2)


def reshape_that_may_copy(A):
    flat = A.T.reshape(-1)
    flat[0] = 1
    return A * 2


def write_to_a_constant(w):
    TABLE[0] = 0.0
    return w


def order_that_numpy_leaves_open(w):
    return np.argpartition(w, 3)


def padding_in_a_library_routine(w):
    return np.median(w[w > 0])


def more_bins_than_promised(d):
    return np.bincount(d, minlength=3)
