"""Groups, heaps and look-ups that may fail, as programs written without a port in mind have them."""

import collections
import heapq
import itertools

import numpy as np
import scipy.sparse.linalg


def a_name_lasts_from_an_earlier_iteration(w):
    found = np.zeros_like(w)
    for j in range(len(w)):
        if j == 0 or w[j] > 0:
            level = w[j]
        level += 1
        found[j] = level
    return found


def a_name_is_read_above_its_assignment(w):
    total = 0.0
    for j, value in enumerate(w):
        if j > 0:
            total += value * previous  # noqa: F821
        previous = value  # noqa: F841
    return total


def a_dict_of_lists(d, w):
    groups = collections.defaultdict(list)
    for key, value in zip(d, w, strict=True):
        groups[key].append(value)
    return np.array([max(members) + key * len(members) for key, members in groups.items()])


def a_dict_of_lists_that_is_searched(d, w):
    places = {}
    for j, key in enumerate(d):
        places.setdefault(key, []).append(j)
    return np.array([w[places.get(key + 1, [])].sum() for key in d])


def a_list_for_each_label(d, w):
    members = [[] for _ in range(9)]
    for j in range(len(d)):
        members[d[j]].append(w[j])
    return np.array([np.sum(own) for own in members]), members


def a_list_of_neighbours(w):
    near = [np.flatnonzero(abs(w - one) < 0.1) for one in w]
    return np.array([w[own].sum() for own in near])


def a_list_changes_after_it_was_stored(d):
    rows = []
    for key in d:
        row = list(range(key))
        rows.append(row)
        row.append(1)
    return len(rows[0])


def pieces_between_cuts(w):
    return np.array([piece.sum() for piece in np.split(w, np.flatnonzero(w > 1))])


def a_dict_that_starts_with_an_entry(d):
    last = {0: -1}
    for j, key in enumerate(d):
        last[key] = last.get(key, 0) + j
    return last[0], len(last)


def a_heap(w, d):
    heap = [(value, key) for value, key in zip(w, d, strict=True)]
    heapq.heapify(heap)
    total = 0.0
    for value in w:
        least, key = heapq.heappop(heap)
        total = total / 2 + least * key
        heapq.heappush(heap, (least + abs(value), key))
    return total, heap[1][0], heapq.nlargest(2, w)


def items_leave_and_enter_the_middle_of_a_list(d):
    left, order = list(range(len(d))), [-1]
    for key in d[:30]:
        order.insert(key - 2, left.pop(key))
        left.remove(left[-key])
    return np.array(left), np.array(order)


def runs_of_equal_items(d):
    return [key * len(list(run)) for key, run in itertools.groupby(d // 4)]


def an_iterator_is_used_in_steps(w):
    values = iter(w)
    total = next(values) - next(values)
    for value in values:
        total = total / 2 + value
    return total


def a_look_up_that_fails_is_caught(w, y):
    found = np.zeros(len(w))
    for j in range(len(w)):
        try:
            found[j] += 1
            if w[3 * j - 75] > 0:
                found[j] += y[j + 30]
        except IndexError:
            found[j] -= 5
    try:
        return found, np.where(w > 50)[0][0]
    except IndexError:
        return found, -1


def a_handler_that_only_raises(x):
    settings = {"gain": x, "bias": 2.0}
    old = np.seterr(all="ignore")
    try:
        found = settings["gain"] * len(sorted(settings))
    except KeyError:
        raise ValueError("no such setting") from None
    np.seterr(**old)
    return found


def a_slice_of_a_list_is_replaced(d):
    items = list(d)
    items[2:5] = items[10:3:-1]
    del items[-d[0] - 1 :]
    return np.array(items)


def a_loop_whose_test_fails_at_once(x):
    stack, options = [x[0]], collections.OrderedDict(gain=2)
    while len(stack) > 2:
        stack.append(stack[-3])
    return stack[0] * (options["gain"] if np.any([False, True]) else None)


def a_sparse_matrix_is_filled_by_elements(x):
    matrix = scipy.sparse.lil_matrix((len(x), len(x)))
    for j in range(len(x)):
        matrix[j, j] += 3 + x[j] ** 2
        matrix[j, j - 1] = -1
    return scipy.sparse.linalg.spsolve(matrix.tocsr(), x)


def rows_are_zipped_into_columns(w, R):
    places, values = zip(*[(j, value) for j, value in enumerate(w) if value > 0], strict=True)
    return np.array(places), sum(values), [max(column) for column in zip(*R, strict=True)]


def a_flag_picks_the_dtype_of_the_result(x, flag):
    if flag:
        return x > 0
    return np.argsort(x)


def an_early_result_is_empty(x):
    if not (x > 0).any():
        return np.array([])
    return np.flatnonzero(x > 0)


def _along(values, ndim, axis):
    shape = [1] * ndim
    shape[axis] = -1
    return np.reshape(values, shape)


def an_argument_picks_a_place_in_a_shape(t, k):
    return t * _along(k, t.ndim, 0)


class _Settings:
    def __init__(self, **given):
        self.__dict__.update(dict.fromkeys(["gain", "bias"], 2.0))
        self.__dict__.update(given)


def attributes_are_set_from_a_dict(x, h):
    settings = _Settings(bias=h)
    return x * settings.gain + settings.bias


def the_data_choose_a_key_among_names(w):
    counts = {"low": 0, "high": 0}
    for value in w:
        counts["high" if value > 0.5 else "low"] += 1
    return counts


def selections_are_joined(w, y):
    parts = []
    for value in w:
        parts.append(y[y > value + 1] - value)
    return np.concatenate(parts)
