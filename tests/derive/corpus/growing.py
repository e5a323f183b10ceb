"""Lists and arrays that grow or start again, and what a loop leaves behind."""

import enum
from collections import deque

import numpy as np
from scipy import sparse, spatial
from scipy.sparse.linalg import splu


def last_values_outlive_a_long_test(x, h):
    old = None
    while old is None or not np.allclose(old, x, atol=h):
        old = x.copy()
        signs, x = np.sign(x), x / 2
    return signs, x


def earlier_values_are_replaced_under_a_long_test(x, h):
    total, tripled = 0.0, x
    while np.median(np.abs(x)) > h / 9:
        tripled = x * 3
        total = tripled.sum()
        x = x / 2
    return tripled, total


def means_of_runs(w):
    means, run = [], [w[0]]
    for value in w[1:]:
        if value * run[-1] > 0:
            run.append(value)
        else:
            means.append(np.mean(run))
            run = [value]
    return means, run


def runs(w):
    found, run = [], []
    for value in w:
        if value > 0:
            run.append(value)
        elif run:
            found.append(run)
            run = []
    return found


def longest_run(w):
    best, run = [], []
    for value in w:
        if value > 0:
            run.append(value)
        else:
            if len(run) > len(best):
                best = run
            run = []
    return best


def second_name_for_a_growing_list(x):
    best, seen = [], []
    for value in x:
        seen.append(value)
        if value > 0:
            best = seen
    return best


def best_indices_start_as_a_list(m):
    best = []
    for row in m:
        chosen = np.flatnonzero(row > 0)
        if len(chosen) > len(best):
            best = chosen
    return best


def appended_to_an_array(w):
    found = []
    for value in w:
        if value > 0:
            found = np.append(found, value)
    return found


def stacked_in_a_branch(m):
    rows = np.zeros((0, 4))
    for j in range(4):
        if m[j, 0] > 0:
            rows = np.vstack([rows, m[j]])
    return rows


def loop_over_what_may_be_empty(x):
    spectrum, total = np.fft.fft(np.append(x[x > 9], 1.0)).real[1:], 0.0
    for j in range(len(spectrum)):
        total += spectrum[j]
    return total


def rolling_window(x, c):
    window, found = deque(maxlen=c), []
    for value in x:
        window.append(value)
        found.append(sum(window) / len(window) + max(window) + window[0])
    return found


def lists_from_a_library(R):
    tree = spatial.cKDTree(R)
    return [R[tree.query_ball_point(row + 1, 3.5), 0].sum() for row in R]


def library_needs_what_a_loop_fills(x):
    places, values = [], []
    for j in range(len(x)):
        places.append(j)
        values.append(1 + x[j] ** 2)
    return splu(sparse.csc_matrix((values, (places, places)), shape=(len(x), len(x)))).solve(x)


def write_to_a_librarys_array(R):
    matrix = sparse.csr_matrix(R * (R > 0))
    matrix.data[1:3] = 5
    return matrix @ R[0]


def named_inside_a_test(x):
    least = 9.0
    for value in x:
        if value > 0 and 0 < (root := np.sqrt(value)) < least:
            least = root
    return least


def _solved(x):
    root = np.abs(x) + 1
    for _ in range(50):
        step = (root**2 - np.abs(x) - 1) / (2 * root)
        root -= step
        if np.abs(step).max() < 1e-12:
            return root
    raise RuntimeError("no convergence")


def returned_from_inside_a_loop(x):
    return _solved(x) + 1


def number_or_array(x, flag):
    return x.sum() if flag else x


class _Side(enum.IntEnum):
    LEFT = 0
    RIGHT = 1


class _Layer:
    def __init__(self, weights):
        self.weights = weights.copy()

    def train(self, row):
        self.output = np.tanh(self.weights @ row)
        self.weights -= np.outer(self.output, row) / 9


def attribute_first_assigned_in_a_loop(m):
    layer = _Layer(m)
    for row in m:
        layer.train(row)
    return layer.weights


def compared_with_an_enumeration(k):
    return [1 if one == _Side.RIGHT else -1 for one in k]


def returned_early_or_after_the_last_step(x, h):
    guess = x * 1
    for _ in range(30):
        if np.abs(guess).max() < h:
            return guess, True
        guess -= guess / 3
        guess = np.clip(guess, -2, 2)
    return guess, False


def counter_named_like_a_c_type(w):
    total = 0.0
    for t in range(len(w)):
        total += w[t // 7] * (t // 12)
    return total


def windows_whose_width_is_computed(w, h):
    before, after, windows = int(8 * h), int(12 * h), []
    for at in np.flatnonzero(w > 1):
        if at >= before and at + after <= len(w):
            windows.append(w[at - before : at + after])
    return np.array(windows).mean(axis=0)
