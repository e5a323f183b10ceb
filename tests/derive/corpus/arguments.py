"""Arguments that are more than arrays and numbers, and changes to them."""

import dataclasses
import functools

import numpy as np
import scipy.sparse

TRADE = np.dtype([("price", "f4"), ("side", "i1"), ("stamp", "i8"), ("place", "f8", (2,))])
SCORES = {"A": 1.0, "C": 2.0, "G": 0.5, "T": -1.0}


@dataclasses.dataclass
class _Optimiser:
    weights: np.ndarray
    moment: np.ndarray | None = None
    steps: int = 0
    history: list = dataclasses.field(default_factory=list)

    def scaled(self, v):
        return v * self.weights


class _Particle:
    def __init__(self, place, mass):
        self.place, self.speed, self.mass, self.hits = place, np.zeros(2), mass, 0

    def distance(self, other):
        return np.linalg.norm(self.place - other.place)


def _spring(stiffness):
    def force(v, t):
        return -stiffness * v + t

    return force


def _samples(other):
    rng, n = np.random.default_rng(int(other)), 20 + 3 * other
    trades = np.zeros(n, TRADE)
    trades["price"], trades["side"], trades["place"] = (
        rng.random(n),
        rng.choice([-1, 1], n),
        rng.random((n, 2)),
    )
    power = 2.0 + other
    return {
        "trades": trades,
        "particles": [_Particle(rng.random(2), float(rng.random())) for _ in range(n)],
        "tiles": [rng.random((3 + at, 2 + other)) for at in range(3)],
        "state": {"u": rng.random(n), "v": rng.random(n), "time": 0.0, "old": 1},
        "optimiser": _Optimiser(rng.random(8 + 2 * other)),
        "force": _spring(rng.random(8 + 2 * other)),
        "shape": lambda v, power=power: abs(v) ** power,
        "partial": functools.partial(np.clip, a_min=-power, a_max=0.5),
        "method": _Optimiser(rng.random(8 + 2 * other)).scaled,
        "numbers": rng.random(n).tolist(),
        "grid": rng.integers(0, 9, (n, 5)).tolist(),
        "points": [tuple(point) for point in rng.random((n, 2)).tolist()],
        "dna": "".join(rng.choice(list("ACGT"), 2 * n)),
        "read": "".join(rng.choice(list("ACGT"), n + 10)),
        "sparse": scipy.sparse.csr_matrix(rng.random((70, 70)) * (rng.random((70, 70)) < 0.1)),
    }


def records_by_row_and_by_column(trades):
    flow = np.empty(len(trades))
    for at in range(len(trades)):
        flow[at] = trades[at]["price"] * trades[at]["side"]
    for trade in trades:
        trade["stamp"] = trade["place"][0] * 100
    bought = trades[trades["side"] > 0]
    return flow, bought["price"].sum()


def records_are_made(x):
    found = np.zeros(len(x), dtype=[("at", int), ("value", "f4")])
    for at, value in enumerate(x):
        found[at] = (at, value * 2)
    return found


def arrays_in_a_list_change(tiles):
    for at in range(len(tiles)):
        tiles[at] *= at + 1
    tiles[0] = tiles[0].T @ tiles[0]
    tiles.append(tiles[1].sum(axis=0))


def a_dict_changes(state, n, h):
    for _ in range(n):
        state["u"] += h * state["v"]
        state["v"] = state["v"] - h * state["u"]
        state["time"] += h
    state["energy"] = (state["u"] ** 2).sum()
    del state["old"]
    return state


def an_object_changes(optimiser, x, c):
    if optimiser.moment is None:
        optimiser.moment = np.zeros_like(x)
    for _ in range(c):
        optimiser.moment = 0.9 * optimiser.moment + x
        optimiser.weights -= 0.1 * optimiser.moment
        optimiser.steps += 1
        optimiser.history.append(optimiser.weights.sum())
    return optimiser


def functions_bring_what_they_captured(force, shape, partial, method, x, n):
    for step in range(n):
        x = partial(x + 0.01 * force(x, step))
    return method(shape(x))


def a_long_list_is_sorted_in_place(numbers):
    for end in range(len(numbers) - 1, 0, -1):
        for at in range(end):
            if numbers[at] > numbers[at + 1]:
                numbers[at], numbers[at + 1] = numbers[at + 1], numbers[at]


def lists_of_rows(grid, points):
    best = max(sum(row) for row in grid) + grid[2][1]
    return best, sum(a * b for a, b in points), np.array(points).mean(axis=0)


def text_is_data(dna, read):
    row = np.arange(len(read) + 1)
    for at, letter in enumerate(dna):
        diagonal, row[0] = row[0], at + 1
        for place in range(1, len(read) + 1):
            diagonal, row[place] = (
                row[place],
                min(row[place] + 1, row[place - 1] + 1, diagonal + (letter != read[place - 1])),
            )
    strong = sum(1 for letter in dna if letter in "GC")
    return (
        row[-1],
        strong,
        sum(SCORES[letter] for letter in read),
        dna.count("A"),
        dna[:3] == read[:3],
        dna[2:5],
    )


def a_sparse_matrix_is_applied(sparse, w, c):
    for _ in range(c):
        w = sparse @ w + sparse.T.dot(w) / sparse.shape[0] - sparse.diagonal()
    return w, sparse @ np.outer(w, w[:3])


def a_long_list_of_objects_changes(particles, c, h):
    for _ in range(c):
        for at, one in enumerate(particles):
            for other in particles[at + 1 :]:
                one.hits += one.distance(other) < 0.2
            one.speed += sum(
                other.mass * (other.place - one.place) for other in particles if other is not one
            )
        for one in particles:
            one.place = one.place + h * h * one.speed
    return max(particles, key=lambda one: one.hits).mass, sum(one.mass for one in particles)
