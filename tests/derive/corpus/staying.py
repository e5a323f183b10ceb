"""Calls that stay in SciPy in the middle of the work, and Python that is worked out while reading."""

import datetime
import functools
import math
import re

import numpy as np
import scipy.linalg
import scipy.optimize
import scipy.sparse
from scipy.special import dawsn, sici

DECAY = np.array([0.5, 0.25])


def a_loop_calls_and_leaves_early(x, c):
    state, seen = x * 2, np.zeros(c + 4)
    for step in range(c + 4):
        state = np.tanh(state + dawsn(state) * step)
        seen[step] = state[step]
        if np.abs(state).sum() > 6.5:
            break
    return state, seen


def a_view_is_written_past_a_call(R):
    R = R * 2
    row = R[1]
    row += dawsn(row * 3)
    R[2, 1:] += np.cos(dawsn(R[0, 1:]))
    return R


def an_argument_is_updated_until_a_call_says_stop(x):
    while dawsn(np.abs(x).max()) < 0.5:
        x *= 0.75
        if x[0] > 0:
            x[1:] += dawsn(x[:-1]) / 9


def lengths_vary_between_calls(w, c):
    found = []
    for j in range(c):
        chosen = w[w > j / 2]
        found.append((sici(chosen)[0] * chosen).sum())
    return np.array(found)


def an_object_is_scaled_by_a_difference(x, h):
    matrix = scipy.sparse.diags([x * 2, x[1:]], [0, 1], format="csr")
    return np.tanh(((1 - h) * matrix).dot(x))


def _decay(t, height, rate, floor=0.1):
    return height * np.exp(-rate * t) + floor


def a_fit_is_given_a_function(A):
    t = np.linspace(0, 4, A.shape[1])
    curve = _decay(t, 2.0, 0.7) + np.tanh(A @ A.T @ A).mean(0) / 50
    best, _ = scipy.optimize.curve_fit(lambda t, height, rate: _decay(t, height, rate), t, curve, [1.9, 0.6])
    return np.round(_decay(t, *best), 2)


class _Tank:
    def __init__(self, inflow):
        self.inflow = inflow

    @property
    def rate(self):
        return DECAY * math.e

    def balance(self, level, scale):
        return self.inflow - self.rate * level * scale


def a_solver_is_given_a_method(A, h):
    tank = _Tank(np.tanh(A @ A @ A)[0, :2])
    level = scipy.optimize.fsolve(functools.partial(tank.balance, scale=h), np.ones(2), xtol=1e-12)
    return level * 2


def nearly_all_is_in_the_function_that_is_given(A):
    return scipy.optimize.minimize(lambda at: np.abs(A - at).sum(), [1.0], method="Powell").x * 2


def the_function_that_is_given_changes_a_list(A):
    tried = []

    def distance(at):
        tried.append(at)
        return (at - 2) ** 2

    return (A @ A @ A) * scipy.optimize.minimize_scalar(distance).x, len(tried)


def dates_and_text_are_known(x, start=datetime.date(2001, 2, 15)):
    day = (start + datetime.timedelta(days=20)).timetuple().tm_yday
    carbons = int(re.match(r"C(\d+)", "C12H26").group(1))
    return x * day + carbons + (start - start.replace(month=1)).days


def locals_are_picked_by_name(x, c):
    for step in range(c):
        last = x * step
    total = x.sum()
    every = locals()
    return [every[name] for name in ("last", "total")]


def a_shape_is_assigned(R):
    flat = R.ravel() * 2
    flat.shape = R.shape[::-1]
    return flat + 1


def a_shape_is_assigned_through_a_second_name(R):
    flat = R.ravel() * 2
    other = flat
    other.shape = R.shape
    return flat


def a_solve_may_overwrite_what_is_not_read_again(x):
    bands = np.stack([x, np.abs(x) + 9, x])
    return scipy.linalg.solve_banded((1, 1), bands, x * 2, overwrite_ab=True, overwrite_b=True)


def a_solve_overwrites_what_is_read_again(x):
    right = x * 2
    return scipy.linalg.solve_banded((1, 1), np.stack([x, x + 9, x]), right, overwrite_b=True) + right


def the_data_end_a_recursion(x):
    at = np.argmax(x)
    return x[at] if at == 0 else x[at] + the_data_end_a_recursion(x[:at])


def _samples(other):
    return {"start": datetime.date(2001, 2, 15)}
