"""Python that was not written with a compiler in mind."""

import collections
import copy
import dataclasses
import enum
import functools
import itertools
import logging
import math
import time
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

LOG = logging.getLogger(__name__)
SCALE = 3.0
STEPS = [(-1, 0), (1, 0), (0, -1), (0, 1)]
LEVELS = [0.1 * level for level in range(100)]


def _timed(function):
    @functools.wraps(function)
    def wrapper(*args, **keywords):
        start = time.perf_counter()
        found = function(*args, **keywords)
        print(f"{function.__name__} took {1000 * (time.perf_counter() - start):.1f} ms")
        return found

    return wrapper


@_timed
def _halved(v):
    return v / 2


def printing_logging_and_timers(x, n):
    global SCALE
    spent = 0.0
    for step in range(n):
        began = time.time()
        x = np.cos(x)
        spent += time.time() - began
        if step % 10 == 0:
            print("step", step, "mean " + str(round(x.mean(), 3)), "%d" % step)  # noqa: UP031
            LOG.debug("at %s", step)
    return _halved(x) * SCALE


def text_that_the_data_choose(x, h):
    status = "running"
    for value in x:
        if value > 1:
            status = "large"
        elif value < -0.5 and status != "large":
            status = "small"
    return {"status": status, "summary": f"{x.mean():.3f} of {len(x)}", "is_large": status == "large"}


def a_function_that_the_data_choose(x):
    function = np.sin if x[0] > 0 else np.cos
    return function(x)


def a_flag_decides_what_is_returned(x, flag):
    if flag:
        return x * 2, x.sum()
    return x * 2


def a_try_whose_except_is_not_needed(m, x, h):
    try:
        solved = np.linalg.solve(m, x[:4]) / h
    except (np.linalg.LinAlgError, ZeroDivisionError):
        solved = np.zeros(4)
    finally:
        x[0] = 1
    return solved


def a_match(x, c):
    match c % 3, "mean":
        case (0, "sum") | (2, _):
            return x.sum()
        case (rest, "mean") if rest < 2:
            return x.mean() + rest
        case _:
            raise ValueError("unknown")


def _windows(v, width):
    for start in range(len(v) - width + 1):
        yield start, v[start : start + width]


def _fibonacci():
    a, b = 0, 1
    while True:
        yield a
        a, b = b, a + b


def generators(x, n):
    total = 0.0
    for start, window in _windows(x, 3):
        if window[0] > 1:
            continue
        total += start * window.sum()
    for number in _fibonacci():
        if number > n:
            break
    weights = [w.max() for _, w in _windows(x, 2)]
    return total, number, np.array(weights), sum(f * v for f, v in zip(_fibonacci(), x, strict=False))


def iterators_over_ranges(R, x):
    found = np.zeros_like(R)
    for r, s in itertools.product(range(R.shape[0]), range(1, R.shape[1])):
        found[r, s] = R[r, s] - R[r, s - 1]
    gaps = sum(abs(a - b) for a, b in itertools.combinations(x, 2))
    for place, value in np.ndenumerate(R):
        found[place] += value
    for count in itertools.count(1):
        if count * count > len(x):
            break
    return found, gaps, count, list(itertools.accumulate(x)), next((v for v in x if v > 0.3), -1.0)


def sorting_and_choosing_by_key(x):
    order = sorted(range(len(x)), key=lambda at: -abs(x[at]))
    nearest = min(range(len(x)), key=lambda at: abs(x[at] - 0.5))
    values = list(map(abs, filter(lambda v: v < 1, x)))
    values.sort(reverse=True)
    return order, nearest, values, max((v, at) for at, v in enumerate(x)), order.index(2)


def a_short_list_is_indexed_by_the_data(d, w):
    counts, sums = [0] * 9, [0, 0, 0]
    for at in range(len(d)):
        counts[d[at]] += 1
        sums[d[at] % 3] += w[at] * STEPS[d[at] % 4][0]
    return counts, sums, sum(level * w[0] for level in LEVELS)


def a_dict_is_looked_up_by_the_data(d):
    prices = {0: 1.5, 1: 2.5, 4: 0.25}
    return sum(prices.get(value, 1.0) for value in d), sum(prices[value % 2] for value in d)


def a_flood_fill_with_a_stack(R):
    seen, stack = np.zeros(R.shape, bool), [(0, 0)]
    while stack:
        row, column = stack.pop()
        if (
            not (0 <= row < R.shape[0] and 0 <= column < R.shape[1])
            or seen[row, column]
            or R[row, column] > 0.5
        ):
            continue
        seen[row, column] = True
        for down, right in STEPS:
            stack.append((row + down, column + right))
    return seen


def a_search_with_a_queue(d):
    distance, queue = np.full(len(d), -1), collections.deque([0])
    distance[0] = 0
    while queue:
        node = queue.popleft()
        for other in ((node + d[node]) % len(d), node // 2):
            if distance[other] < 0:
                distance[other] = distance[node] + 1
                queue.append(other)
    return distance


def lists_are_joined(x):
    positive, negative = [v for v in x if v > 0], [v for v in x if v <= 0]
    both = positive + negative
    both.extend(x[:3])
    return np.array(both), len(positive * 2)


def whole_number_functions(c, n, x):
    counts = math.comb(c + 9, c), math.factorial(c), math.gcd(n, 12), math.isqrt(n), pow(n, n, 1009)
    return counts, math.fsum(x), math.isclose(x[0], x[1]), math.dist(x[:2], x[2:4])


@dataclasses.dataclass(frozen=True, slots=True)
class _Vector:
    x: float
    y: float

    def __add__(self, other):
        return _Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return _Vector(factor * self.x, factor * self.y)

    def __abs__(self):
        return math.hypot(self.x, self.y)


def operators_of_a_class(x, h):
    position = _Vector(0.0, 0.0)
    for value in x:
        position += h * _Vector(value, position.x)
    return abs(position), dataclasses.replace(position, y=x[0])


class _Mode(enum.Enum):
    PLAIN = 1
    SQUARED = 2


class _Layer:
    def __init__(self, weights):
        self.weights = weights

    def forward(self, v):
        return v @ self.weights

    @functools.cached_property
    def size(self):
        return np.abs(self.weights).sum()


class _Biased(_Layer):
    def __init__(self, weights, bias, mode=_Mode.SQUARED):
        super().__init__(weights)
        self.bias, self.mode = bias, mode

    def forward(self, v):
        found = super().forward(v) + self.bias
        return found**2 if self.mode is _Mode.SQUARED else found


def classes_that_inherit(m, x):
    layers = [_Layer(m), _Biased(m.T, 0.5), _Biased(m, x[0], _Mode.PLAIN)]
    spare, v = copy.deepcopy(layers[0]), x[:4]
    spare.weights *= 2
    for layer in layers:
        v = layer.forward(v) * getattr(layer, "bias", 1.0)
    return SimpleNamespace(v=v, size=spare.size, mode=isinstance(layers[1], _Layer))


class _Fit(NamedTuple):
    slope: float
    offset: float = 0.0


def a_named_tuple_is_returned(x):
    return _Fit(x.std())._replace(offset=x.mean())


@functools.cache
def _nodes(order):
    return np.polynomial.legendre.leggauss(order)


def a_helper_that_remembers(x, c):
    nodes, weights = _nodes(c)
    return np.exp(-np.outer(x, nodes**2)) @ weights


def functions_made_of_functions(x, R):
    clipped = np.vectorize(lambda v, limit: v if v < limit else limit * math.sqrt(v))
    return clipped(R, 0.5), np.vectorize(math.erf, otypes=[float])(x), np.poly1d([2.0, 0, 1]).deriv()(x)


def values_that_a_later_pass_gives(x):
    entry, gains = None, []
    for at, price in enumerate(x):
        if at > 0 and price > before:  # noqa: F821
            entry = price
        elif at > 3 and entry is not None:
            gains.append(price - max(entry, before))  # noqa: F821
        if at > 4 and gains:
            gains[-1] *= 2
        before = price  # noqa: F841
    return np.array(gains)


def dicts_whose_keys_are_data(d, w):
    totals, counts = collections.defaultdict(float), {}
    for key, value in zip(d, w, strict=True):
        totals[key] += value
        counts[key, key % 2] = counts.get((key, key % 2), 0) + 1
    means = {key: total / counts[key, key % 2] for key, total in totals.items()}
    return means, np.array([means[key] for key in d]), max(totals, key=totals.get)


def sets_and_counters(d, p):
    seen, repeats = set(), 0
    for value in p:
        repeats += value in seen
        seen.add(value)
    return repeats, sorted(seen), len({value // 2 for value in d}), collections.Counter(d).most_common(3)


def a_list_of_pairs_that_differ_in_rank(A):
    mean, spread, kept = A[0], A.T @ A, []
    for row in A[:3]:
        mean, spread = mean + row, spread * 1.1
        kept.append((mean, spread))
    return sum(spread @ mean for mean, spread in kept), kept[1][1]


def a_bound_with_two_terms_taken_off(A):
    total = np.zeros(3)
    for i in range(3):
        for j in range(3):
            for k in range(len(A) - i - j):
                total[i] = total[i] / 2 + A[k, j]
    return total, len(A).bit_length()
