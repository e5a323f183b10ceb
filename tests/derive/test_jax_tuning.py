"""The rewrites for XLA: where each applies, where it must not, and that the port stays right on other inputs."""

import functools
import inspect
import random
import re
import warnings

import numpy as np
import pytest
from derive import corpus
from derive.test_jax_printer import jax  # noqa: F401
from sampling import seeds

from npbench.derive.printers import jax as printer
from npbench.derive.printers.jax.tuning import arithmetic, layouts
from npbench.derive.reader.entry import read

SIZE = 20


@pytest.fixture(autouse=True)
def eager(monkeypatch, jax):  # noqa: F811
    """Small arrays count as large."""
    for module, name, value in (
        (arithmetic, "_LONG_ROW", SIZE),
        (arithmetic, "_LARGE_MATRIX", SIZE),
        (arithmetic, "_SHORTEST_SHIFT", SIZE),
        (arithmetic, "LONG_SUM", SIZE),
        (layouts, "_SMALLEST", SIZE),
    ):
        monkeypatch.setattr(module, name, value)


def arguments(case, size, wild=False):
    """With `wild`, each array of floats has a NaN or an infinity."""
    rng = np.random.default_rng(size)
    ranks = {"w": 1, "y": 1, "g": 1, "A": 2, "R": 2, "m": 2, "T": 3}
    every = {name: rng.normal(size=[size] * rank) for name, rank in ranks.items()}
    for number, array in enumerate(every.values() if wild else ()):
        array.flat[rng.integers(array.size)] = [np.inf, np.nan, -np.inf][number % 3]
    every |= {"g": every["g"].astype(np.float32), "z": rng.normal(size=(size, 2)).view(complex)[:, 0]}
    every |= {"d": rng.integers(-size, max(size, 1), size) // 2, "n": size, "h": 0.75}
    return {name: every[name] for name in inspect.signature(case.function).parameters}


@pytest.fixture
def port(tmp_path):
    def port(source):
        case = corpus.from_line(source)
        given, changed = arguments(case, SIZE), arguments(case, SIZE)
        outcome(case.function, changed)
        updates = [name for name in given if not np.array_equal(given[name], changed[name])]
        text = printer.text(functools.partial(read, case.function, given, updates))
        kernel = text[
            re.search(r"^@(partial\()?jax.jit", text, re.MULTILINE).start() : text.index("def drop_in")
        ]
        return case, kernel, corpus.load(text, tmp_path)

    return port


def outcome(function, given):
    with warnings.catch_warnings(action="ignore"):
        result = function(*given.values())
    return [*(result if isinstance(result, tuple) else [result] * (result is not None)), *given.values()]


def assert_agrees(case, module, sizes):
    for size, wild in [(SIZE, False), (SIZE, True), *((size, False) for size in sizes)]:
        found, wanted = (
            outcome(one, arguments(case, size, wild)) for one in (module["drop_in"], case.function)
        )
        corpus.assert_same(found, wanted)


TRIANGLE = "for j in range(len(A)):\n for e in range(j + 1, len(A)): "
ACTIVE = (
    "places, left = d, w * 1\nfor j in range(9):\n left = left * 1.5\n over = abs(left) > 2\n {}\n"
    " places, left = places[~over], left[~over]"
)
REWRITTEN = [
    ("h * A @ w, w @ (A / h)", "A @ (h * w), w / h @ A"),
    ("A[:3] @ R", "_few_rows_times("),
    ("(A - 1).T @ R", "optimization_barrier("),
    ("w**-1.5, abs(g) ** 2.5", "_half_power(jnp.abs(g), 2.5)"),
    ("for j in range(9): z[:] = np.where(abs(z) < h, z * 1.25, z)", "_compare_abs("),
    ("for j in range(len(w)): w[:j] += h * y[:j][::-1]", "_shifted("),
    (
        "a, e = w * 1, y * 1\nfor j in range(5): a, e = a + h * (a - a * e) / 9, e + h * (a * e - e) / 9\na, e",
        "unroll=2",
    ),
    ("over = w > -9; y[over].sum() / over.sum()", "_sums("),
    ("for j in range(1, len(w)):\n w[j] += w[j - 1]\n w[j] /= 3", "w_item / 3"),
    ("for j in range(len(A)):\n for e in range(j): A[j] += R[e] * h", "A_part = A[j]"),
    (
        "for j in range(len(A)): A[:] = np.minimum(A, A[:, j, None] + 9 + A[j])",
        "_pinned(A[:, j, None], A[j])",
    ),
    (ACTIVE.format("y[places[over]] = left[over] + j"), "_is_latest("),
    ("for j in range(len(A)): A[j, j:] = A[j:, j] = R[:, j] @ R[:, j:]", "_at_once("),
    (
        "for j in range(len(R) - 2):\n for e in range(R.shape[1] - 2):\n"
        "  A[j, e] = np.sum(R[j : j + 3, e : e + 3] * np.eye(3))",
        "_at_once(lambda j, e:",
    ),
    (TRIANGLE + "A[:, e] -= A[:, e] @ R[:, j] * R[:, j] / 99", "R[:, j] @ A"),
    ("for j in range(1, len(w) - 1): w[j] = j * h if w[j] > 0 else len(y) / j", "jnp.arange("),
    ("y = g * 2\nfor j in range(1, len(g) - 1): g[j] = y[j - 1] * j + y[j + 1]", "y[:-2] * "),
    ("for j in range(1, n): T[:, :, j] += T[:, :, j - 1] * h\nT[0, 1:], T.shape[2]", "T.transpose(2, 0, 1)"),
    ("s = d[0]\nfor j in range(8): s = s >> 1 ^ 99 * (s & 1)\ns", "unroll=True"),
    ("for j in range(len(w)): w[j] -= A[j, :j] @ w[:j] / 9", "_fused(lax.fori_loop"),
    (
        "while abs(g[0]) < 9: g[:] = g * 2 + np.tanh(g[0])",
        "_fused(lax.while_loop",
    ),
]
KEPT = [
    ("h * A @ R", "(h * R)"),
    ("(h * A).astype(np.float32) @ w, 3 * (A > 0) @ w", "* w"),
    ("for j in range(9): g[:] = g / 2 + g[g > 0].sum() / (g > 0).sum()", "_sums("),
    ("for j in range(1, len(w)):\n w[j] += 1\n w[j] /= 9 + w[j // 2] ** 2", "w_item"),
    ("for j in range(len(A)):\n for e in range(len(A)): A[j] += A[e] / 99", "A_part"),
    (ACTIVE.format("y[places[over]] = left[over] + y[0]"), "_is_latest("),
    (ACTIVE.format("y[places[over]] = left[over]; places = places // 2"), "_is_latest("),
    ("for j in range(len(A)): A[j] = A[:, j] @ R / 9", "_at_once("),
    ("for j in range(len(A)):\n A[j] *= h\n A[j, 0] = A[j] @ w\n A[j] += A[j] @ R", "_at_once("),
    ("for j in range(-len(A), len(A)): A[j] = A[j] @ R / 9", "_at_once("),
    ("for j in range(len(A)):\n y[:] = y * h\n A[j] = (R[j] + y) @ m", "_at_once("),
    ("for j in range(len(A)):\n A[j] = R[j] @ m\n m[0, 0] += 1", "_at_once("),
    ("for j in range(-len(w), len(w)): w[j] = w[j] * h + j", "jnp.arange("),
    ("for j in range(1, len(w)): w[j] = w[j - 1] * h + j", "jnp.arange("),
    ("for j in range(len(w)): w[j] = w[0] * h + j", "jnp.arange("),
    ("s = 0.0\nfor j in range(len(w)):\n w[j] += s\n s = j * h", "jnp.arange("),
    ("s = 0.0\nfor j in range(len(w)):\n s = j * h\n w[j] += s\ns", "jnp.arange("),
    ("for j in range(len(w)): w[j] = np.sum(np.tanh(y - w[j]))", "None]"),
    ("for j in range(n):\n if j + 1 < len(w): w[j] = y[j + 1]", "jnp.arange("),
    ("for j in range(1, n): T[:, :, j] += T[:, j - 1] * h", "transpose"),
    ("for j in range(len(A)): A[j] = np.sort(A[j - 1])", "_fused("),
    ("for j in range(len(A)): w[d] += A[j]", "_fused("),
]


@pytest.mark.parametrize(("source", "sign"), REWRITTEN)
def test_a_rewrite_applies_and_holds_for_other_inputs(source, sign, port):
    case, kernel, module = port(source)
    assert sign in kernel
    assert_agrees(case, module, [3] if ":3" in source or "eye(3)" in source else [1])


@pytest.mark.parametrize(("source", "sign"), KEPT)
def test_what_only_looks_alike_is_kept(source, sign, port):
    _, kernel, _ = port(source)
    assert sign not in kernel


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_half_powers_and_compared_sizes_hold_at_the_ends_of_the_range(dtype, port, jax):  # noqa: F811
    module = port("for j in range(9): w[:] = (abs(z) < h) * w**1.5")[2]
    huge, tiny = np.finfo(dtype).max / 64, np.finfo(dtype).tiny * 64
    numbers = np.array(
        [0.0, -0.0, 0.1, 1, 5, -5, huge, tiny, huge**0.6, tiny**0.6, np.inf, -np.inf, np.nan], dtype
    )
    points = np.concatenate(
        [numbers + 0j, numbers[:10] * 1j, [3 + 4j]], dtype=np.result_type(dtype, np.complex64)
    )
    with np.errstate(all="ignore"):
        for exponent in (-1.5, -0.5, 2.5):
            wanted = [
                np.power(one, dtype(exponent)) if np.isfinite(one) else abs(one) ** exponent
                for one in numbers
            ]
            found = jax.jit(module["_half_power"], static_argnums=1)(numbers, exponent)
            np.testing.assert_allclose(found, wanted, rtol=8 * np.finfo(dtype).eps, atol=tiny)
    for name in ("less", "greater_equal"):
        compare = functools.partial(module["_compare_abs"], getattr(jax.numpy, name), points)
        found = jax.jit(lambda compare=compare: [compare(float(limit)) for limit in numbers])()
        np.testing.assert_array_equal(found, getattr(np, name)(abs(points), numbers[:, None]))


def test_products_that_would_take_too_much_memory_stay_in_the_loop(port, jax):  # noqa: F811
    kernel = port("for j in range(len(A)): w[j % 2] += np.max(A[j] @ R)")[2]["kernel"]
    shapes = [jax.ShapeDtypeStruct(shape, float) for shape in ((3, 9000), (2,), (9000, 3))]
    assert "9000x9000" not in kernel.lower(*shapes).as_text()
    shapes = [jax.ShapeDtypeStruct(shape, float) for shape in ((3, 900), (2,), (900, 3))]
    assert "900x900" in kernel.lower(*shapes).as_text()


@pytest.fixture
def fuses(jax):  # noqa: F811
    if jax.default_backend() != "cpu" or jax.__version_info__[:2] != (0, 10):
        pytest.skip("loops are fused only on a CPU, and by the version of JAX that is known to take it")


@pytest.mark.parametrize(
    ("source", "fused", "plain"),
    [
        ("for j in range(len(w)): w[j] = np.sum(np.tanh(w * y)) / len(w)", 4095, 4096),
        ("for j in range(30): A[:5, :n] = np.tanh(A[:5, : n // 4] @ R[: n // 4, :n])", 7, 8),
    ],
)
def test_a_loop_is_fused_unless_its_sizes_need_a_library(source, fused, plain, port, fuses, monkeypatch):
    monkeypatch.setattr("npbench.derive.printers.jax.tuning.fusing._is_small", lambda *_: True)
    case, _, module = port(source)
    for size in (fused, plain):
        given = {
            name: np.ones([size] * np.ndim(one)) if np.ndim(one) else size
            for name, one in arguments(case, 1).items()
        }
        assert ("xla_cpu_small_call" in module["kernel"].lower(*given.values()).as_text()) == (size == fused)
        corpus.assert_same(
            *(
                outcome(one, {k: v * 1 for k, v in given.items()})
                for one in (module["drop_in"], case.function)
            )
        )


@pytest.mark.parametrize(
    "source",
    [
        "s = np.full((30, 30), 9.0); s[0, 0] = 0\nfor j in range(29): s[j + 1] = s[j] * h + w[0]\ns",
        "s = np.ones(30)\nfor j in range(29): s = np.tanh(s + j)\ns",
        "for j in range(29): w[:] = w * h + y[1:].sum()",
        "for j in range(n - 1): w[:] = w * h + 0 * d[0]",
    ],
)
def test_a_fused_loop_may_have_constant_empty_or_idle_inputs(source, port, fuses):
    case, kernel, module = port(source)
    assert "_fused(" in kernel
    assert_agrees(case, module, [1])


def test_a_fused_loop_can_be_mapped_and_differentiated(port, fuses, jax):  # noqa: F811
    case, kernel, module = port("s = w * 1\nfor j in range(len(w)): s[j] = np.sum(s * y / 9)\ns.sum()")
    assert "_fused(" in kernel
    w, y = arguments(case, SIZE).values()
    many = np.random.default_rng(0).normal(size=(300, SIZE))
    found = jax.jit(jax.vmap(module["kernel"], (0, None)))(many, y)
    np.testing.assert_allclose(found, [case.function(one, y) for one in many])
    slopes = [case.function(one, y) for one in np.eye(SIZE)]  # It is linear in `w`.
    np.testing.assert_allclose(jax.grad(module["kernel"])(w, y), slopes)


def random_nest(seed):
    """Loops around updates of elements, rows and columns, of which some depend on each other."""
    rng = random.Random(seed)
    spans = ["len(A)", "1, len(A) - 1", "j, len(A)", "j + 1, len(A)", "j"]

    def part(names, rank):
        name = rng.choice(names)
        items = [rng.choice(["j", "j", "e", "e", "e", "0", "e - 1"]), rng.choice(["e", "e", "e", "j"])]
        if rank:
            items[rng.random() < 0.3] = rng.choice([":", ":", ":", ":j"][: 3 + (rank > 1)])
        return f"{name}[{', '.join(items)}]"

    lines = ["B, C = A.T * h, A * A", f"for j in range({rng.choice(spans[:2])}):"]
    lines.append(f" for e in range({rng.choice(spans)}):")
    for _ in range(rng.choice([1, 1, 2])):
        rank, read = rng.randint(0, 1), functools.partial(part, "ABBCC")
        term = rng.choice(
            [
                f"{read(rank)} * {read(0)} / 9",
                f"np.where({read(0)} > 0, {read(rank)}, j - e)",
                f"{read(1)} @ {read(1)} / 9",
                f"np.sum({read(1)}[:j] * {read(1)}[:j]) / 9",
                f"({read(1)} @ C).max()",
            ]
        )
        lines.append(f"  {part('AAB', rank)} {rng.choice(['+=', '='])} np.tanh({term}) / 9")
    return "\n".join([*lines, "B"])


@pytest.mark.parametrize("seed", seeds(4, 120, "tuning for XLA"))
def test_random_nests_agree_with_numpy(seed, port):
    case, _, module = port(random_nest(seed))
    assert_agrees(case, module, [2])
