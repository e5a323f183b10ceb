"""Control flow, views and aliases in ONNX graphs: NumPy's answer, or a refusal that names the line."""

import inspect

import numpy as np
import pytest
from onnx_checks import assert_like_numpy, compiled, run

from npbench.errors import Unsupported

rng = np.random.default_rng(3)
VALUES = {
    "x": rng.normal(size=100),
    "y": rng.normal(size=100),
    "f": rng.normal(size=100).astype(np.float32),
    "A": rng.normal(size=(6, 6)),
    "F": np.asfortranarray(rng.normal(size=(4, 5))),
    "k": rng.integers(0, 6, 100),
    "n": 101,
    "s": 0.1,
}
WEIGHTS = np.array([0.25, 0.5, 0.25])
SETTINGS = {"gain": 2.0, "taps": [1, 2, 3]}


def values_for(function):
    return [VALUES[name] for name in inspect.signature(function).parameters]


def writes_through_views(A, x):
    row, column = A[1], A.T[2]
    row += 1
    column[::2] *= 3
    A.reshape(4, 9)[1:, -1] = x[:3]
    A[::-1, 1:][0, 2:] = 7
    np.ravel(A)[::7] = row
    x[1:] += x[:-1]
    for line in A:
        line -= line.mean()
    return row, column


def writes_by_index_arrays(A, x, k):
    x[k] += 1
    np.add.at(A, (k, k[::-1]), x)
    A[A > 3] = 0
    np.maximum.at(A[2], k, x)
    np.put_along_axis(A.T, A.argmin(0)[:, None], 8, axis=1)
    for i, j in np.ndindex(A.shape):
        A[i, j] += A[j, i]
    A[:, [0, 2]] = A[:, [2, 0]]
    x[x < 0] *= -2
    copy = x[k]
    copy[0] = 9
    np.fill_diagonal(A, 5)
    np.multiply(x[:6], 2, out=A[3], where=x[:6] > 1)
    A[None, 4, 5:2] = 1
    x[k[0] : k[1]] = 4
    x[k[1] : k[0]] = 5
    A[0, 0], A[1, 1] = A[1, 2], A[0, 0]


def scale(a, by=2.0, *, shift=0.0):
    a *= by
    a = a + shift
    a[0] = 0
    return a


def helpers_share_arrays(x, y):
    alias = np.asarray(x)
    copy = scale(alias, shift=1.0)
    y[:3] = WEIGHTS * SETTINGS["gain"] + sum(SETTINGS["taps"])
    return copy, (lambda a: a + copy)(y)


def helper_returns_its_argument(x, n):
    def halve(a):
        a /= 1.01
        return a

    for _ in range(n):
        for _ in range(2):
            x = halve(x)


def arguments_take_turns(x, y, n):
    for _ in range(n):
        y[1:-1] = (x[:-2] + x[2:]) / 2
        x, y = y, x
    return x


def locals_take_turns(x):
    old, new = x.copy(), np.zeros_like(x)
    while abs(old - new).max() > 0.01:
        new[1:-1] = (old[:-2] + old[1:-1] + old[2:]) / 3
        new[0], new[-1] = old[0], old[-1]
        old, new = new, old
    return old


def first_iteration_writes_the_argument(x, n):
    for _ in range(n):
        x[0] += 1
        x = x * 0.99
    x[1] = 0
    return x


def jumps(x, k):
    total = 0.0
    for i, value in enumerate(x):
        if value < 0:
            continue
        for j in range(k[i]):
            if j > 3:
                break
            total += j
        else:
            total -= 1
        if total > 40 and i > 0:
            break
    return total, i


def find(x, limit):
    for i in range(len(x)):
        j = 0
        while True:
            if j > 2:
                break
            if x[i] * j > limit:
                return i
            j += 1
    return -1


def early_returns(x):
    return find(x, 3.0), find(x, 99.0)


def assigned_only_sometimes(x):
    best = -np.inf
    for i in range(x.size):
        if x[i] > best:
            best, where = x[i], i
    return best, where


def starts_as_none(x, A):
    best, total = None, 0
    for value in x:
        if best is None or value < best:
            best = value
        total = total + A * value
    return best, total


def python_numbers_take_the_arrays_precision(f, s):
    total, rate = 0.0, s
    for value in f:
        total += rate * value
        rate *= 0.99
    return total, f * rate


def conditions_guard_their_reads(x):
    i = 0
    while i < len(x) and x[i] < 99:
        i += 1
    return i, x[i] if i < len(x) else 0.0, 0 < i <= 100


def lists_grow_in_loops(x, A):
    rows, kept, state = [], [0.0], (A[0], 0.0)
    for value in x:
        state = (np.tanh(A @ state[0] + value), state[1] + value)
        rows.append(state[0])
        if value > 0:
            kept.append(kept[-1] + value)
    squares = sum(x[i] ** 2 for i in range(100) if i % 3)
    return np.stack(rows), np.concatenate(rows), np.array(kept), len(kept), state[1], squares


def lists_may_stay_empty(A, k):
    rows, sums = [], [1.0]
    for i in range(k.min()):
        rows.append(A[i] * 2)
    for i in range(k.max()):
        sums.append(A[i].sum())
    return len(rows), np.array(sums)


def short_lists_stay_lists(A):
    first, *rest = [A[k] * k for k in range(3)]
    for row, factor in zip(rest, (2, 3), strict=True):
        row *= factor
    return first, np.hstack(rest)


def shapes_change_between_iterations(x, n):
    for i in reversed(range(n)):
        x = x[abs(x) > 1 / (i + 2)]
    while x.size > 1:
        x = x[: x.size // 2] + x[-(x.size // 2) :]
    return x


def empty_loops_change_nothing(x, k):
    last = 1.5
    for i in range(k.min()):
        last = x[1000 + i]
        x[:] = last
    return last


def integers_stay_exact(k):
    state = 1
    for digit in k:
        state = (state * 1103515245 + int(digit)) % 2**31
    return state


def transform(z):
    if len(z) == 1:
        return z
    even, odd = transform(z[::2]), transform(z[1::2])
    odd = odd * np.exp(-2j * np.pi * np.arange(len(odd)) / len(z))
    return np.concatenate([even + odd, even - odd])


def recursion_on_shapes(x):
    return transform(x[:8] + 0j)


def floats_that_shapes_depend_on(x, s):
    return np.pad(x, int(1 / s))


def reshape_of_a_transpose_is_a_copy(A, F):
    flat, other = (A.T * 2).reshape(-1), F.copy().ravel()
    flat[0] = other[1] = 1
    return flat, other, F.ravel()


def branches_write_and_rebind(x, y):
    assert x.size == y.size and x.sum() < 1e9
    if x.min() < -1e9:
        raise ValueError("too small")
    elif x[0] > 0:
        y[:50] = 0
        x = -x
    else:
        y *= 2
    return x + y


@pytest.mark.parametrize(
    "function",
    [
        writes_through_views,
        writes_by_index_arrays,
        helpers_share_arrays,
        helper_returns_its_argument,
        arguments_take_turns,
        locals_take_turns,
        first_iteration_writes_the_argument,
        jumps,
        early_returns,
        assigned_only_sometimes,
        starts_as_none,
        python_numbers_take_the_arrays_precision,
        conditions_guard_their_reads,
        lists_grow_in_loops,
        lists_may_stay_empty,
        short_lists_stay_lists,
        shapes_change_between_iterations,
        empty_loops_change_nothing,
        integers_stay_exact,
        recursion_on_shapes,
        floats_that_shapes_depend_on,
        reshape_of_a_transpose_is_a_copy,
        branches_write_and_rebind,
    ],
)
def test_graph_does_what_numpy_does(function):
    assert_like_numpy(function, *values_for(function))


def writes_to_one_of_two_arguments(x, y):
    target = x if x[0] > 0 else y
    target[0] = 1  # refused


def reads_after_a_possible_alias_was_written(x):
    a = x.copy()
    b = a if x[0] > 0 else a * 2
    b[0] = 1
    return a + b  # refused


def writes_to_a_reshape_that_may_be_a_view(F):
    F.T.reshape(-1)[0] = 1  # refused


def list_holds_an_array_that_changes(x):
    a, history = x.copy(), []
    for value in x:
        history.append(a)  # refused
        a += value
    return np.array(history)


def writes_to_a_constant(x):
    WEIGHTS[0] = x[0]  # refused


def type_depends_on_the_data(x, f):
    a = x if x[0] > 0 else f  # refused
    return a


def integers_outgrow_64_bits(n):
    product = 1
    for i in range(1, n):
        product *= i  # refused
    return product % 1000003


def raises(x):
    if x.max() > 0:
        raise ValueError("positive")  # refused


def catches(x):
    try:  # refused
        return x[200]
    except IndexError:
        return x[0]


@pytest.mark.parametrize(
    "function",
    [
        writes_to_one_of_two_arguments,
        reads_after_a_possible_alias_was_written,
        writes_to_a_reshape_that_may_be_a_view,
        list_holds_an_array_that_changes,
        writes_to_a_constant,
        type_depends_on_the_data,
        integers_outgrow_64_bits,
        raises,
        catches,
    ],
)
def test_refusal_names_the_line(function):
    lines, first = inspect.getsourcelines(function)
    line = first + next(k for k, text in enumerate(lines) if "# refused" in text)
    with pytest.raises(Unsupported, match=rf"test_onnx_flow.py:{line}: "):
        run(function, *values_for(function))


@pytest.mark.parametrize("function", [arguments_take_turns, first_iteration_writes_the_argument])
def test_graph_does_not_grow_with_the_number_of_iterations(function):
    *arrays, _ = values_for(function)
    short, long = (compiled(function, *arrays, n)[0].translation.nodes.values() for n in (5, 1_000_001))
    assert [node.op for node in short] == [node.op for node in long]
    assert "Loop" in [node.op for node in long]
