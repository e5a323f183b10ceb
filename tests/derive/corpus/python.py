"""Python as people write it around their arrays."""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np

WEIGHTS = (0.5, 0.25, 0.125)
SETTINGS = {"rate": 0.1, "filter": np.array([1.0, -2.0, 1.0])}
ROOT_TWO = math.sqrt(2)


class _Point(NamedTuple):
    left: float
    right: float

    def width(self):
        return self.right - self.left


@dataclasses.dataclass
class _Particles:
    position: np.ndarray
    speed: np.ndarray
    time: float = 0.0

    @property
    def energy(self):
        return 0.5 * np.sum(self.speed**2)

    def step(self, dt):
        self.speed = self.speed - dt * self.position
        self.position += dt * self.speed
        self.time += dt


def objects_keep_state_through_a_loop(x, n, h):
    particles = _Particles(x.copy(), np.zeros_like(x))
    for _ in range(n):
        particles.step(h)
    ends = _Point(particles.position.min(), right=particles.position.max())
    return particles.energy, particles.time, ends.width()


def dicts_and_lists_change_in_a_loop(R, n):
    state = {"weights": R, "velocity": np.zeros_like(R), "steps": 0}
    layers = [R[0], R[:, 0]]
    for _ in range(n):
        state["velocity"] = 0.9 * state["velocity"] - SETTINGS["rate"] * state["weights"]
        state["weights"] = state["weights"] + state["velocity"]
        state["steps"] += 1
        for place in range(len(layers)):
            layers[place] = np.tanh(layers[place])
    return {"weights": state["weights"], "steps": state["steps"], "layers": layers}, "done"


def constants_in_tuples_and_dicts(x):
    total = sum(weight * x for weight in WEIGHTS)
    for j in range(len(x)):
        total[j] += WEIGHTS[j % 3] * ROOT_TWO
    return total, x[:3] @ SETTINGS["filter"]


def _doubling(function):
    @functools.wraps(function)
    def wrapper(*args, **keywords):
        return 2 * function(*args, **keywords)

    return wrapper


@_doubling
def _affine(v, scale=1.0, *, shift=0.0):
    return scale * v + shift


def _twice(function, v, *more):
    return function(function(v, *more), *more)


def functions_are_values(x, h):
    shifted = functools.partial(_affine, shift=h)
    return _twice(shifted, x, 3.0), _twice(np.tanh, x), _twice(lambda v: v * h, x)


def both_sides_of_a_flag(x, flag):
    if flag:
        scaled = x / np.abs(x).max()
    else:
        scaled = x - x.mean()
    return scaled


def _total(a, axis):
    return a.sum(axis=axis - 3)


def an_axis_from_an_argument(R, c):
    return _total(R, c)


def _limited(value, limit):
    if value > limit:
        return limit
    if value < -limit:
        return -limit
    return value


def early_returns_in_a_helper(x, h):
    for j, value in enumerate(x):
        x[j] = _limited(value, h)


def the_best_so_far_starts_as_none(R):
    best = None
    for row in R:
        if best is None or row.sum() > best.sum():
            best = row.copy()
    return best


def assertions_and_errors_that_do_not_fire(x, h):
    assert x.ndim == 1 and len(x) > 2, "too short"
    if h <= 0:
        raise ValueError(f"the step {h} is not positive")
    return x * h


def a_list_grows_until_a_test_holds(x):
    errors = []
    while np.abs(x).max() > 1e-7:
        x = x / 2
        errors.append(np.abs(x).max())
    return np.array(errors), len(errors)


def nested_comprehensions(R):
    return np.array([[R[r] @ R[s] for s in range(len(R))] for r in range(len(R))])


def a_triangle_of_pairs(x):
    gaps = []
    for r in range(len(x)):
        for s in range(r):
            gaps.append(abs(x[r] - x[s]))
    return np.array(gaps).sum(), len(gaps)


def a_list_of_numbers_is_indexed(n, h):
    table = [0.0] * n
    for j in range(1, n):
        table[j] = table[j - 1] * 0.5 + h
    return table[-1]


def _clear(v):
    v[0] = 0.0
    return v


def an_operand_is_read_before_a_helper_writes(x):
    return x * 2 + _clear(x)


def _shift_into(target, source):
    for j in range(len(source)):
        target[j] = source[j] + 1


def a_helper_is_given_overlapping_views(x):
    _shift_into(x[1:], x[:-1])


def _power(a, count):
    return a if count == 1 else a * _power(a, count - 1)


def recursion_on_a_constant(x):
    return _power(x, 4)


def a_counter_in_an_enclosing_function(x):
    calls = 0

    def square(v):
        nonlocal calls
        calls += 1
        return v * v

    total = 0.0
    for value in x:
        if value > 0:
            total += square(value)
    return total, calls


def names_survive_their_loop(x):
    for j in range(len(x)):
        last = x[j] * 2
        if last > 1:
            break
    return j, last


def a_name_changes_its_type(R):
    value = R
    value = value.sum(axis=0)
    value = (value > 0).astype(np.int32)
    for r in range(len(R)):
        value = R[r, 0]
        R[r] -= value
    return R.sum()


def a_size_is_kept_while_its_variable_changes(x):
    count = int(abs(x[0]) > 0) + 2
    total = 0.0
    while count < len(x):
        head = x[:count]
        count += 2
        total += head.sum() / len(head)
    return total


def a_branch_decides_a_length(x, flag):
    part = x[:3] if flag else x[2:]
    return part.sum() * len(part)


def a_sieve(n):
    is_prime = np.ones(n, dtype=bool)
    is_prime[:2] = False
    for j in range(2, int(n**0.5) + 1):
        if is_prime[j]:
            is_prime[j * j :: j] = False
    return is_prime


def leaving_a_loop_over_a_tuple(x):
    for limit in (3.0, 1.0, 0.1, 0.0):
        if x.max() < limit:
            continue
        found = limit
        break
    else:
        found = -1.0
    return found


def _rectified(values):
    return np.maximum(values * 2 + 1, 0)


def one_helper_for_two_ranks(x, m):
    return _rectified(x) + 1, _rectified(m) * 2
