"""The passes that rearrange loops, run as plain Python on nests that would be too small for them."""

import random

import numpy as np
import pytest
from derive import corpus
from derive.test_loops import BARE, RICH, Backwards, assert_right
from sampling import seeds

from npbench.derive.lowerings.loops import (
    abreast,
    elements,
    flattening,
    jamming,
    nests,
    partial_sums,
    products,
    reductions,
    reordering,
    settling,
    transposing,
)

EAGER = {
    nests: {"LEAST_STEPS": 0},
    reordering: {"CACHED": 4, "ROW": 2, "ABREAST": 3},
    jamming: {"SHORTEST": 3},
    transposing: {"LEAST_REUSE": 0},
}
# These would take most nests away from the passes above.
IN_LANES = {
    abreast: {"FEWEST": 3, "SHORT": 4, "MOST_LANES": 8, "SHARING": 2, "UNCACHED": 0, "STRIP": 3},
    settling: {"LANES": 3, "FEWEST_STEPS": 2},
    elements: {"FEWEST_STEPS": 4, "LEAST_TERMS": 0},
    flattening: {"FEWEST": 0},
    partial_sums: {"LEAST_SHARE": 2},
    products: {"LONG_ROW": 4, "UNCACHED": 0, "_MOST_IN_LOOPS": 0},
    reductions: {"UNCACHED": 0},
}


def set_limits(monkeypatch, limits):
    for module, values in limits.items():
        for name, value in values.items():
            monkeypatch.setattr(module, name, value)


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    set_limits(monkeypatch, EAGER)


@pytest.fixture
def in_lanes(monkeypatch):
    set_limits(monkeypatch, IN_LANES)


def text_of(line, folder):
    return Backwards(assert_right(corpus.from_line(line.replace("; for", "\nfor")), RICH, folder)).text()


def odd_arguments(case):
    """With NaN and infinities, and with every axis cut to 3, 1 and 0."""
    spoilt = case.arguments()
    for array in spoilt.values():
        if np.ndim(array) and array.dtype.kind in "fc":
            array.flat[:3] = np.nan, np.inf, -np.inf
    yield spoilt
    for length in (3, 1, 0):
        yield {
            name: one[(slice(length),) * one.ndim].copy() if np.ndim(one) else one
            for name, one in case.arguments().items()
        }


def checked_text(line, folder):
    text, case = text_of(line, folder), corpus.from_line(line.replace("; for", "\nfor"))
    drop_in = corpus.load(text, folder)["drop_in"]
    for ours, theirs in zip(odd_arguments(case), odd_arguments(case), strict=True):
        try:
            wanted = corpus._quietly(case.function, theirs)
        except (ValueError, IndexError):
            continue
        try:
            corpus.assert_same(corpus._quietly(drop_in, ours), wanted)
        except ValueError as error:
            assert "this port assumes" in str(error)
    return text


@pytest.mark.parametrize(
    ("line", "sign"),
    [
        ("for j in range(6):\n for e in range(5): x[j] += R[e, j]", "x[j] = x[j] + R[e, j] + R[e + 1, j]"),
        ("for j in range(4):\n for e in range(n): x[j] += np.exp(w[e % 70])", "x[j] = x_item"),
        ("for j in range(4):\n for e in range(6): x[j] += R[:, e] @ R[:, j]", "R_columns[j, i]"),
        ("for e in range(9): w[9:] += np.exp(y[e : e + 61])", "min(2 * i + 11"),
        ("for j in range(c): T[:] = np.tanh(T + j)", "            for j in range(c):"),
    ],
)
def test_a_nest_is_rearranged(line, sign, tmp_path):
    assert sign in text_of(line, tmp_path)


@pytest.mark.parametrize(
    "line",
    [
        "for e in range(c): T[1:] = np.tanh(T[1:] + T[0, 1, e])[::-1]",
        "for e in range(5): x[:6] += R[e, :6] * x[e]",
        "for e in range(4): m[2] += m[e] * h",
        "for j in range(3):\n for e in range(8): x[j] += np.tanh(x[e])",
        "for j in range(20):\n for e in range(j, 8): x[j] += w[e]",
        "for e in range(9 - 4 * c + 7): x[:6] += A[e, :6]",
        "for e in range(7): np.add.at(x, d[:40] % 8, A[e, :40])",
        "v = m if flag else m.copy(); for j in range(4):\n for e in range(4): v[j, e] = m[:, e].sum()",
    ],
)
def test_a_nest_that_only_looks_alike_keeps_its_meaning(line, tmp_path):
    text_of(line, tmp_path)


ESCAPE = "v = z * 0; q = np.zeros(len(z), int); for j in range(9):\n live = abs(v) < 8 * h\n "
WINDOWS = """v = np.zeros((len(A) - 1, 4))
for j in range(len(A) - 1): v[j] = np.sum(A[j : j + 2, :3, None] * t[:2, :3, :4], (0, 1))
v"""
SIEVE = """v = w * 2; q = A * 1
for j in range(c):
 live = v > j - 2; v = v[live]; q = q[live]; {}
v, q"""
GRID = """v = np.zeros((len(R) - 2, len(R.T), 4))
for j in range(len(R) - 2):
 for e in range(len(R.T)): v[j, e] = np.sum(R[j : j + 3, e, None] * m[:3, :4], 0)
v"""


@pytest.mark.parametrize(
    ("line", "sign"),
    [
        (ESCAPE + "q[live] = j\n v[live] = v[live] ** 2 + z[live] / 2\nv, q", "if changed == 0"),
        ("live = x < 9; for j in range(9):\n x[live] *= 1.5\n live &= abs(x) < 2\nlive", "if changed == 0"),
        ("v = z.copy(); for j in range(c + 2): v[:] = v * v / 4 + z\nv", "v_imag"),
        ("abs(z) < h, abs(z) >= 1, abs(z) > -h", "np.square"),
        ("for j in range(len(R.T)): x[j] += R[1:, 0] @ R[1:, j]", "dot_lanes"),
        ("for j in range(len(A)): w[j] = y @ A[:, j]", "dot_lanes["),
        (WINDOWS, "A_item_lanes"),
        (GRID, "R_item_lanes"),
        ("for j in range(len(x)): x[j] = np.sum(w[w > j / 4 - 1])", "total_lanes"),
        ("v = A * 0; for j in range(len(A)): v[j, j:] = A[:, j] @ A[:, j:]\nv", "% 2"),
        ("w @ A, A @ y", "result_parts"),
        ("A += np.outer(w, y); w @ A", "result_parts"),
        ("np.tanh(A @ w) @ A", "result_parts"),
        ("A[:3] @ A", "result_parts"),
        (SIEVE.format(""), "v = v[:"),
        ("np.add.at(x, d % 8 - 8, w)", "x_parts"),
        ("np.tanh(T[:, 1:] - T[:, :-1])", "T_flat"),
        ("v = R * 2; for j in range(c):\n v += np.tanh(R)\n R[j] = v[0]\nv", "R_flat"),
        ("v = R * 2; for j in range(1, 3): v = np.tanh(v[j:] * v[:-j])\nv", "v_flat"),
    ],
)
def test_steps_run_side_by_side(line, sign, tmp_path, in_lanes):
    assert sign in checked_text(line, tmp_path)


@pytest.mark.parametrize(
    ("line", "sign"),
    [
        # An element that rests in one step may move in a later one.
        ("for j in range(9): w[w > 3 - j] -= 1", "changed"),
        ("for j in range(9):\n a = 3 - j\n live = w > a\n w[live] -= 1", "changed"),
        ("for j in range(9): w[w > A[j, 0] + 4 - j] -= 1", "changed"),
        (ESCAPE + "v[live] += z[live] * 9\n q += j\nv, q", "changed"),
        ("for j in range(9):\n y[w > 3] = j\n w += h", "changed"),
        ("for j in range(9): w[w > w[::-1]] -= 1", "_lanes"),
        ("v = w if flag else y; for j in range(9): w[v[::-1] > 0] -= 1", "_lanes"),
        ("abs(z) < x", "np.square"),
        ("for j in range(1, len(R.T)): R[0, j] += R[:, j - 1] @ R[:, j]", "_lanes"),
        ("for j in range(len(x)): x[j] = x.sum() / 9", "_lanes"),
        ("for j in range(len(x)):\n for e in range(70):\n  if w[e] > j / 4: break\n  x[j] += w[e]", "_lanes"),
        ("for j in range(len(A)): w += A[j]", "_parts"),
        (SIEVE.format("w[0] = old[0]").replace("live =", "old = v; live ="), "v = v[:"),
        (SIEVE.format("").replace("w * 2", "w"), "v = v[:"),
        ("R *= 2", "_flat"),
        ("R * R[0], R[:, 1:] * 2, R[::-1] * 3, np.exp(R[:, :1] + R)", "_flat"),
    ],
)
def test_steps_that_only_look_alike_do_not(line, sign, tmp_path, in_lanes):
    assert sign not in checked_text(line, tmp_path)


@pytest.mark.parametrize(
    ("line", "loops"),
    [
        ("live = w > y; w = w[live]; y = y[live]; w, y", 2),
        ("live = A > 0; A[live], (2 * A)[live]", 4),
        ("live = w > 0; a = w[live]; y[0] = a[0]; a, y[live]", 3),
        ("live = w > 0; a = w[live]; y = w * 2; w[:] = 0; a, w[live]", 4),
        ("w[w > 0], y[y > 0]", 4),
        ("w.min(), w.max(), w.sum()", 1),
        ("a = w.sum(); a, (w - a).max()", 2),
        ("a = w.sum(); w[0] = a; a, w.max()", 2),
    ],
)
def test_selections_and_sums_share_a_loop_unless_one_needs_the_other(line, loops, tmp_path):
    assert (
        checked_text(line, tmp_path).count(" in reversed(range(")
        + text_of(line, tmp_path).count(" in range(")
        == loops
    )


@pytest.mark.parametrize("op", ["<", ">", ">="])
def test_a_comparison_of_squares_holds_at_any_size(op, tmp_path):
    drop_in = corpus.load(text_of(f"abs(z) {op} h", tmp_path), tmp_path)["drop_in"]
    sizes = [0.0, 5e-324, 1e-200, 3e-140, 3.0, 4.0, 3e150, 1e200, 1e308, np.inf, np.nan]
    z = np.array([complex(real, -imag) for real in sizes for imag in sizes])
    with np.errstate(all="ignore"):
        for bound in [-1e-200, -1.0, 0.0, 2e-200, 5.0, 2e200, np.inf, np.nan]:
            np.testing.assert_array_equal(drop_in(z, bound), eval(f"abs(z) {op} bound"))


def random_nest(seed):
    """Loops around updates of elements, rows and columns, which mostly depend on each other."""
    rng = random.Random(seed)
    counters = ["j", "e", "a"][: rng.randint(1, 3)]
    spans = [
        rng.choice(["4", "c", "1, 4", "3, 0, -1", *(f"{one}, 4" for one in counters[:at])]) for at in range(3)
    ]
    free = rng.randint(0, 2)

    def part(least=0):
        name, rank = rng.choice(
            [("m", 2), ("m", 2), ("R", 2), ("T", 3), ("x", 1), ("w", 1)][: 3 if least else 6]
        )
        items = [rng.choice([*counters * 3, "1", f"3 - {counters[0]}"]) for _ in range(rank)]
        for axis in rng.sample(range(rank), rng.randint(least, min(free, rank))):
            items[axis] = rng.choice([":4", ":4", ":4", "3::-1"])
        return f"{name}[{', '.join(items)}]"

    lines = [f"{' ' * at}for {one} in range({spans[at]}):" for at, one in enumerate(counters)]
    for _ in range(rng.choice([1, 1, 1, 2])):
        term = rng.choice(["{} * h", "{} * {} / 9", "np.tanh({} + {})", "np.sum({} * {}) / 99"])
        lines.append(
            f"{' ' * len(counters)}{part(free)} {rng.choice(['+=', '+=', '='])} {term.format(part(), part())}"
        )
    return "\n".join(lines)


@pytest.mark.parametrize("seed", seeds(30, 200, "tuning"))
def test_random_nests_agree_with_numpy(seed, tmp_path):
    assert_right(corpus.from_line(random_nest(seed)), RICH if seed % 2 else BARE, tmp_path)


@pytest.mark.parametrize("seed", seeds(20, 200, "lanes"))
def test_random_nests_in_lanes_agree_with_numpy(seed, tmp_path, in_lanes):
    assert_right(corpus.from_line(random_nest(seed)), RICH if seed % 2 else BARE, tmp_path)
