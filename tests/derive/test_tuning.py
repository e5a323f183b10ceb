"""The passes that rearrange loops, run as plain Python on nests that would be too small for them."""

import random

import pytest
from derive import corpus
from derive.test_loops import BARE, RICH, Backwards, assert_right
from sampling import seeds

from npbench.derive.lowerings.loops import nests, registers, reordering, transposing


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    for module, name, value in (
        (nests, "LEAST_STEPS", 0),
        (reordering, "CACHED", 4),
        (reordering, "ROW", 2),
        (reordering, "ABREAST", 3),
        (registers, "SHORTEST", 3),
        (transposing, "SHORTEST_ROW", 2),
        (transposing, "LEAST_REUSE", 0),
    ):
        monkeypatch.setattr(module, name, value)


def text_of(line, folder):
    return Backwards(assert_right(corpus.from_line(line.replace("; for", "\nfor")), RICH, folder)).text()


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
