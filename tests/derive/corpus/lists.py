"""Python's lists where their length is not known while reading."""

import itertools

import numpy as np


def zeros_that_become_floats(w):
    sums = [0] * len(w)
    for at in range(1, len(w)):
        sums[at] = sums[at - 1] + w[at]
    return np.array(sums)


def zeros_that_are_added_to(w, d):
    totals = [0] * 20
    for at in range(len(w)):
        totals[d[at]] += w[at]
    return np.array(totals)


def flags_that_become_counts(d):
    seen = [False] * len(d)
    for value in d:
        seen[value] = seen[value] + 1
    return np.array(seen)


def a_table_of_lists(R):
    rows, columns = R.shape
    best = [[0] * (columns + 1) for _ in range(rows + 1)]
    for row in range(rows):
        for column in range(columns):
            best[row + 1][column + 1] = R[row, column] + max(best[row][column + 1], best[row + 1][column])
    return best[-1][-1], np.array(best)


def a_row_of_a_table_under_its_own_name(R):
    table = [[0 for _ in range(R.shape[1])] for _ in range(R.shape[0])]
    for at, row in enumerate(table):
        row[0] = R[at, 1]
    return np.array(table)


def a_slice_is_a_copy(w):
    old = [0.0] * len(w)
    new = old[:]
    new[3] = w[0]
    return np.array(old), np.array(new)


def two_rows_in_turn(w):
    before = [0] * len(w)
    for step in range(3):
        now = before[:]
        for at in range(1, len(w)):
            now[at] = before[at - 1] + w[at] * step
        before = now
    return np.array(before)


def a_row_is_repeated_not_doubled(R):
    pairs = [[row[0], row[1]] for row in R]
    return np.array(pairs[0] * 2)


def a_list_among_the_results(w):
    return [value * 2 for value in w], len(w)


def pairs_keep_their_types(w):
    found = []
    for at in range(len(w)):
        if w[at] > 0:
            found.append((at, w[at]))
    total = 0.0
    for at, value in found:
        total += value * w[at - 1]
    return total, found


def pairs_are_positions(R, k):
    places = [(at, at + 1) for at in k]
    return sum(R[place] for place in places)


def a_list_of_lists_among_the_results(R):
    return [[value * 2 for value in row] for row in R]


def two_lists_of_one_line_widen_apart(w, d):
    sums, counts = [0] * len(w), [0] * len(w)
    for at in range(len(w)):
        sums[d[at]] += w[at]
        counts[d[at]] += 1
    return np.array(sums), np.array(counts)


def zip_takes_the_start_of_an_endless_iterator(x):
    return [part * factor + 1 for part, factor in zip((x, x + 1), itertools.count(2), strict=False)]


def vectors_and_matrices_in_pairs(w, m):
    state, spread = m[0], m
    seen = [(state, spread)]
    for value in w[:9]:
        state, spread = m @ state * value, spread * 0.5 + value
        seen.append((state, spread))
    total = state * 0
    for at in range(len(seen) - 1, 0, -1):
        total = total + seen[at][1] @ seen[at - 1][0]
    return total, np.array([one for one, _ in seen]), seen


def a_history_of_dicts(w, x):
    history = []
    for step, value in enumerate(w):
        if value > 0:
            history.append({"step": step, "kind": "rise", "is_large": value > 1, "state": x * value})
    return history, history[-1]["state"].sum(), max(history, key=lambda one: one["state"][0])["step"]


class _Hit:
    def __init__(self, place, size):
        self.place, self.size = place, size


def objects_found_in_a_loop(w):
    hits = [_Hit(at, w[at] ** 2) for at in range(len(w)) if w[at] > 0.5]
    return sum(hit.place * hit.size for hit in hits), w[hits[0].place]


def a_dict_in_a_list_is_changed(w):
    history = [{"value": value} for value in w]
    for entry in history:
        entry["value"] = 0.0
    return history[0]["value"]


def an_array_in_a_pair_is_changed(w, x):
    seen = []
    for value in w:
        seen.append((x, x))
        x += value
    return np.array(seen)


def windows_around_peaks(w, c):
    found = []
    for peak in np.flatnonzero(w > 0.8):
        if peak - c >= 0 and peak + c < len(w):
            found.append(w[peak - c : peak + c])
    return np.mean(found, axis=0)


def windows_that_are_cut_short(w, c):
    total = 0.0
    for peak in np.flatnonzero(w > -1):
        total += w[peak - c : peak + c].sum() * len(w[peak : peak + 4])
    return total
