"""Loops, branches and names."""

import numpy as np


def branches_on_the_data(w, y):
    taken = 0
    for i in range(70):
        if w[i] > 1 and y[i] > 0 and i % 3:
            y[i] = 0
            continue
        elif -1 < w[i] < 0 or i in (3, 5):
            taken += 1
            for j in range(i):
                y[j] += 1
        else:
            w[i] = y[i] if i % 2 else -y[i]
        if taken > 20:
            break
    return taken, i


def _find(w, limit):
    for i in range(7):
        for j in range(10):
            if w[10 * i + j] > limit:
                return i, j
    return -1, -1


def returns_from_inner_loops(w):
    return *_find(w, 1.2), *_find(w, 99.0)


def else_of_a_loop(w):
    found = 0
    for limit in (1.0, 99.0):
        for value in w:
            if value > limit:
                break
        else:
            found += 1
    return found


def loops_in_untaken_branches_do_not_run(d):
    steps = 0
    for i in range(70):
        m = int(d[i])
        if m > 0:
            while m != 1:
                m = 3 * m + 1 if m % 2 else m // 2
                steps += 1
    return steps


def insertion_sort(w):
    for i in range(1, len(w)):
        key, j = w[i], i - 1
        while j >= 0 and w[j] > key:
            w[j + 1] = w[j]
            j -= 1
        w[j + 1] = key


def table_filled_along_a_band(w, y):
    cost = np.full((71, 71), np.inf)
    cost[0, 0] = 0
    for i in range(1, 71):
        for j in range(max(1, i - 5), min(71, i + 6)):
            cost[i, j] = abs(w[i - 1] - y[j - 1]) + min(cost[i - 1, j], cost[i, j - 1], cost[i - 1, j - 1])
    return cost[-1, -1]


def ranges_with_traced_bounds(w, d):
    total = 0.0
    for i, (value, step) in enumerate(zip(w, d, strict=True), 1):
        for j in range(i, 3, -2):
            total += j * value
        for j in reversed(range(1, i, step + 1)):
            total = total / 2 + j
    return total


def arguments_trade_names(w, y, n):
    for _ in range(n):
        y[1:-1] = (w[:-2] + w[2:]) / 2
        w, y = y, w
    return w.sum()


def arguments_trade_names_until_settled(w, y):
    while True:
        y[1:-1] = (w[:-2] + w[1:-1] + w[2:]) / 3
        if np.abs(w - y)[20:50].max() < 0.05:
            break
        w, y = y, w
    return w, y.sum()


def only_the_first_iteration_writes_to_the_argument(w, n):
    for _ in range(n):
        w[0] = 1.0
        w = np.roll(w, 1) * 0.9
    return w


def types_change_after_the_first_iteration(A, g):
    total, previous, single = 0, None, 0.0
    for row, value in zip(A, g, strict=True):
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


def lists_grow_in_loops(w, A):
    states, sums = [w], []
    for row in A:
        w = np.tanh(w + row)
        states.append(w)
        for j in range(20):
            sums.append(w[j] * j)
    return np.stack(states), np.array(sums), max(sums), states[-2], sum(v * v for v in w if v > 0)


def shapes_change_in_a_short_loop(w):
    while len(w) > 1:
        w = w[: len(w) // 2] + w[-(len(w) // 2) :]
    return w


def closures_and_keywords(w, h):
    def step(v, *, rate=h):
        return v - rate * slope(v)

    slope = lambda v: v**3  # noqa: E731
    state = (w / 4, 0)
    for _ in range(100):
        state = step(state[0]), state[1] + 1
    return state


def many_iterations(w):
    seed = 1
    for _ in range(1000):
        seed = (seed * 1103515245 + 12345) % 2**31
    return w * seed


def write_through_a_chosen_name(w, y):
    target = w if w[0] > y[0] else y
    target[1] = 0
    return w + y


def two_names_for_one_array(w, n):
    a, b, total = w.copy(), w.copy(), 0.0
    for _ in range(n):
        a[0] += 1
        total += b[0]
        a = b = a * 0.5
    return total


def one_array_appended_many_times(w, n):
    states = []
    for _ in range(n):
        w += 1
        states.append(w)
    return np.stack(states)


def list_of_unknown_length(w):
    kept = []
    for value in w:
        if value > 0:
            kept.append(value)
    return np.array(kept)


def queue_that_grows(w):
    queue = [0]
    for i in queue:
        if i < 2:
            queue.append(i + 1)
    return w * len(queue)


def array_that_grows(w, n):
    for _ in range(n):
        w = np.append(w, 1.0)
    return w


def swaps(w, y):
    big, other = np.tile(w, 100), np.tile(y, 100)
    for i in range(1, len(big)):
        big[i], other[i] = big[i - 1] / 2 + other[i], big[i]
    return big, other


def first_assigned_in_some_iterations(w, d):
    best = -np.inf
    for j in range(w.size):
        if w[j] > best:
            best, where = w[j], j
        for step in range(d[j] - 7):
            inner = w[j] + step
        if w[j] < 2 * w.mean() + 1:
            continue
        last = w[j] * 2
    return where, inner, last


def a_solver_starts_from_the_array_that_takes_its_result(x):
    def solved(guess):
        for _ in range(40):
            guess = guess * 0.5 + 1
            if abs(guess - 2).max() < 1e-3:
                return guess
        raise RuntimeError("no convergence")

    x[...] = solved(x)


def counts_by_group_in_each_step(d, w, n):
    level = np.zeros(9)
    for _ in range(n // 10):
        totals = np.bincount(d, w + level[d], minlength=9)
        level[:] = np.tanh(totals)
    return totals
