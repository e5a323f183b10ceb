"""Derived JAX ports keep Python's meaning of loops, branches and names."""

import numpy as np
import pytest
from jax_checks import assert_refused, assert_same


def branches_on_the_data(x, y):
    taken = 0
    for i in range(70):
        if x[i] > 1 and y[i] > 0 and i % 3:
            y[i] = 0
            continue
        elif -1 < x[i] < 0 or i in (3, 5):
            taken += 1
            for j in range(i):
                y[j] += 1
        else:
            x[i] = y[i] if i % 2 else -y[i]
        if taken > 20:
            break
    return taken, i


def find(x, limit):
    for i in range(7):
        for j in range(10):
            if x[10 * i + j] > limit:
                return i, j
    return -1, -1


def returns_from_inner_loops(x):
    return *find(x, 1.2), *find(x, 99.0)


def else_of_a_loop(x):
    found = 0
    for limit in (1.0, 99.0):
        for value in x:
            if value > limit:
                break
        else:
            found += 1
    return found


def loops_in_untaken_branches_do_not_run(k):
    steps = 0
    for i in range(70):
        m = int(k[i])
        if m > 0:
            while m != 1:
                m = 3 * m + 1 if m % 2 else m // 2
                steps += 1
    return steps


def insertion_sort(x):
    for i in range(1, len(x)):
        key, j = x[i], i - 1
        while j >= 0 and x[j] > key:
            x[j + 1] = x[j]
            j -= 1
        x[j + 1] = key


def table_filled_along_a_band(x, y):
    cost = np.full((71, 71), np.inf)
    cost[0, 0] = 0
    for i in range(1, 71):
        for j in range(max(1, i - 5), min(71, i + 6)):
            cost[i, j] = abs(x[i - 1] - y[j - 1]) + min(cost[i - 1, j], cost[i, j - 1], cost[i - 1, j - 1])
    return cost[-1, -1]


def ranges_with_traced_bounds(x, k):
    total = 0.0
    for i, (value, step) in enumerate(zip(x, k, strict=True), 1):
        for j in range(i, 3, -2):
            total += j * value
        for j in reversed(range(1, i, step + 1)):
            total = total / 2 + j
    return total


def arguments_trade_names(x, y, n):
    for _ in range(n):
        y[1:-1] = (x[:-2] + x[2:]) / 2
        x, y = y, x
    return x.sum()


def arguments_trade_names_until_settled(x, y):
    while True:
        y[1:-1] = (x[:-2] + x[1:-1] + x[2:]) / 3
        if np.abs(x - y)[20:50].max() < 0.05:
            break
        x, y = y, x
    return x, y.sum()


def only_the_first_iteration_writes_to_the_argument(x, n):
    for _ in range(n):
        x[0] = 1.0
        x = np.roll(x, 1) * 0.9
    return x


def types_change_after_the_first_iteration(A, f):
    total, previous, single = 0, None, 0.0
    for row, value in zip(A, f, strict=True):
        if previous is not None:
            total = total + row * previous
        else:
            total = total + row
        previous = row
        single += value
    return total, single


def best_row_is_kept(A):
    best, score = A[0], -np.inf
    for row in A:
        if row.sum() > score:
            best, score = row, row.sum()
    return best


def lists_grow_in_loops(x, A):
    states, sums = [x], []
    for row in A:
        x = np.tanh(x + row)
        states.append(x)
        for j in range(20):
            sums.append(x[j] * j)
    return np.stack(states), np.array(sums), max(sums), states[-2], sum(v * v for v in x if v > 0)


def shapes_change_in_a_short_loop(x):
    while len(x) > 1:
        x = x[: len(x) // 2] + x[-(len(x) // 2) :]
    return x


def closures_and_keywords(x, h):
    def step(v, *, rate=h):
        return v - rate * slope(v)

    slope = lambda v: v**3  # noqa: E731
    state = (x / 4, 0)
    for _ in range(100):
        state = step(state[0]), state[1] + 1
    return state


def a_million_iterations_are_not_unrolled(x):
    seed = 1
    for _ in range(1_000_000):
        seed = (seed * 1103515245 + 12345) % 2**31
    return x * seed


@pytest.mark.parametrize(
    "kernel",
    [
        branches_on_the_data,
        returns_from_inner_loops,
        else_of_a_loop,
        loops_in_untaken_branches_do_not_run,
        insertion_sort,
        table_filled_along_a_band,
        ranges_with_traced_bounds,
        arguments_trade_names,
        arguments_trade_names_until_settled,
        only_the_first_iteration_writes_to_the_argument,
        types_change_after_the_first_iteration,
        best_row_is_kept,
        lists_grow_in_loops,
        shapes_change_in_a_short_loop,
        closures_and_keywords,
        a_million_iterations_are_not_unrolled,
    ],
)
def test_port_matches_numpy(kernel):
    assert_same(kernel)


def write_through_a_chosen_name(x, y):
    target = x if x[0] > y[0] else y
    target[1] = 0
    return x + y


def two_names_for_one_array(x, n):
    a, b, total = x.copy(), x.copy(), 0.0
    for _ in range(n):
        a[0] += 1
        total += b[0]
        a = b = a * 0.5
    return total


def one_array_appended_many_times(x, n):
    states = []
    for _ in range(n):
        x += 1
        states.append(x)
    return np.stack(states)


def list_of_unknown_length(x):
    kept = []
    for value in x:
        if value > 0:
            kept.append(value)
    return np.array(kept)


def integer_beyond_64_bits(k):
    product = 1
    for value in k:
        product *= int(value) + 2
    return product % 1000


def queue_that_grows(x):
    queue = [0]
    for i in queue:
        if i < 2:
            queue.append(i + 1)
    return x * len(queue)


def array_that_grows(x, n):
    for _ in range(n):
        x = np.append(x, 1.0)
    return x


@pytest.mark.parametrize(
    ("kernel", "cause", "line"),
    [
        (write_through_a_chosen_name, "may share memory", "return x + y"),
        (two_names_for_one_array, "by two names", "for _ in range(n)"),
        (one_array_appended_many_times, "append a copy", "for _ in range(n)"),
        (list_of_unknown_length, "under a condition on the data", "kept.append(value)"),
        (integer_beyond_64_bits, "leaves 64 bits", "product *="),
        (queue_that_grows, "changes its length", "for i in queue"),
        (array_that_grows, "changes its type or shape", "for _ in range(n)"),
    ],
)
def test_refusal_names_cause_and_line(kernel, cause, line):
    assert_refused(kernel, cause, line)


def swaps(x, y):
    big, other = np.tile(x, 100), np.tile(y, 100)
    for i in range(1, len(big)):
        big[i], other[i] = big[i - 1] / 2 + other[i], big[i]
    return big, other


def test_swapping_elements_does_not_copy_the_arrays_in_every_iteration(monkeypatch):
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "cpu":
        pytest.skip("about XLA's CPU backend")
    compiled, compile_lowered = [], jax.stages.Lowered.compile
    monkeypatch.setattr(jax.stages.Lowered, "compile", lambda self: compiled.append(compile_lowered(self)))
    assert_same(swaps)
    loops = compiled[0].as_text().partition("\nENTRY")[0]
    assert "dynamic-update-slice" in loops
    assert "f64[7000]{0} copy(" not in loops
