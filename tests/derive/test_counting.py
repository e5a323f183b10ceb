"""Operations and least traffic, against formulas from the kernels' definitions and against loops that tally."""

import importlib.util
import random

import numpy as np
import pytest
from harness import write

from npbench.derive.counting import counter
from npbench.derive.reader.entry import read, read_benchmark
from npbench.errors import Unsupported
from npbench.suites.benchmark import Benchmark

EXP = 16


def triangle(n):
    return n * (n + 1) // 2


# The operations, and the elements that are read and written. A dot product of length n takes 2n operations.
FORMULAS = {
    "gemm": lambda NI, NJ, NK: (
        2 * NI * NJ * NK + NI * NK + 2 * NI * NJ,
        NI * NK + NK * NJ + NI * NJ,
        NI * NJ,
    ),
    "atax": lambda M, N: (4 * M * N, M * N + N, N),
    "mvt": lambda N: (4 * N * N + 2 * N, N * N + 4 * N, 2 * N),
    "gesummv": lambda N: (6 * N * N + N, 2 * N * N + N, N),
    "doitgen": lambda NR, NQ, NP: (2 * NR * NQ * NP * NP, NR * NQ * NP + NP * NP, NR * NQ * NP),
    # Of B only the border is read before it is written, and a five-point stencil reads no corner.
    "jacobi_1d": lambda TSTEPS, N: (2 * (TSTEPS - 1) * 3 * (N - 2), N + 2, 2 * (N - 2)),
    "jacobi_2d": lambda TSTEPS, N: (
        2 * (TSTEPS - 1) * 5 * (N - 2) ** 2,
        N * N - 4 + 4 * (N - 2),
        2 * (N - 2) ** 2,
    ),
    "syrk": lambda M, N: (triangle(N) * (1 + 2 * M) + N * M, triangle(N) + N * M, triangle(N)),
    "trmm": lambda M, N: (M * (M - 1) * N + 2 * M * N, triangle(M - 1) + M * N, M * N),
    # What one step of a loop writes and a later one reads counts as both.
    "trisolv": lambda N: (N * (N - 1) + 2 * N, triangle(N) + N + N - 1, N),
    "cholesky": lambda N: (N * (N + 1) * (N + 2) // 3, triangle(N), triangle(N)),
    "lu": lambda N: (N * (N - 1) * (2 * N - 1) // 3 + N * N + triangle(N - 1), N * N, N * N),
    "floyd_warshall": lambda N: (2 * N**3, N * N, N * N),
    "go_fast": lambda N: (N * (EXP + 1) + N * N, N * N, N * N),
    "softmax": lambda N, H, SM: (
        N * H * SM * (SM * (EXP + 2) + 2 * (SM - 1)),
        N * H * SM * SM,
        N * H * SM * SM,
    ),
    "conv2d_bias": lambda N, C_in, C_out, K, H, W: (
        2 * K * K * C_in * N * (H - K + 1) * (W - K + 1) * C_out,
        N * H * W * C_in + K * K * C_in * C_out + C_out,
        N * (H - K + 1) * (W - K + 1) * C_out,
    ),
}


def totals(counts, itemsize=8):
    return sum(counts.operations.values()), counts.read / itemsize, counts.written / itemsize


def of_benchmark(name, more=0):
    bench = Benchmark(name)
    sizes = {key: size + more if type(size) is int else size for key, size in bench.preset("tiny").items()}
    data = bench.initialise(sizes)
    return counter.count(read_benchmark(bench, data, counter.TARGET)), sizes, data


@pytest.fixture
def counted(tmp_path):
    """Counts `kernel` in a file of the user's."""

    def count(source, updates=(), **arguments):
        path = write(tmp_path / f"mine{len([*tmp_path.iterdir()])}.py", f"import numpy as np\n\n{source}")
        spec = importlib.util.spec_from_file_location(path.stem, path)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return counter.count(read(module.kernel, arguments, updates, counter.TARGET))

    return count


@pytest.mark.parametrize("more", [0, 14])
@pytest.mark.parametrize("name", FORMULAS)
def test_a_benchmark_has_the_counts_of_its_formula(name, more):
    counts, sizes, _ = of_benchmark(name, more)
    itemsize = 4 if name in ("floyd_warshall", "softmax", "conv2d_bias") else 8
    assert totals(counts, itemsize) == FORMULAS[name](**sizes)
    assert list(counts.operations) == [itemsize]


def test_loops_whose_lengths_are_inputs_are_counted():
    counts, sizes, data = of_benchmark("spmv")
    assert counts.operations == {8: 2 * len(data["A_val"])} and counts.written == 8 * sizes["M"]
    matrix = sum(data[name].nbytes for name in ("A_row", "A_col", "A_val"))
    assert matrix <= counts.read <= matrix + data["x"].nbytes


def test_input_values_are_followed_into_a_helper_in_a_loop():
    counts, _, data = of_benchmark("conjugate_gradient")
    rows, steps = len(data["b"]), data["steps"]
    product = 2 * len(data["data"]) - rows
    least = product + 4 * rows + steps * (product + 11 * rows + 2)
    assert least <= counts.operations[8] <= 1.3 * least  # The rest finds where each row starts and ends.


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return x[::4] * 2", (16, 16, 16)),
        ("t = x * x; return t + t", (128, 64, 64)),  # A temporary is no traffic.
        ("return (x + 1) * (x + 1)", (128, 64, 64)),
        ("return x**2 + x**0.5", (192, 64, 64)),
        ("return x[:, None] * x", (64 * 64, 64, 64 * 64)),
        ("return x.reshape(8, 8).T", (0, 0, 0)),
        ("return x[np.array([3, 3, 5])].sum()", (2, 2 + 3, 0)),
        ("return np.where(x > 15, np.exp(x), 0.0)", (64 + 48 * EXP, 64, 64)),
        ("return x[x > 15] * 2", (64 + 63 + 48, 64, 48)),  # The true ones are counted, too.
        ("return np.fft.fft(x)", (5 * 64 * 6, 64, 128)),
        ("return np.sort(x)", (64 * 6, 64, 64)),
        ("a = x.reshape(8, 8); return a @ a.T", (2 * 8 * triangle(8), 64, 64)),
    ],
)
def test_an_expression_has_its_least_work(counted, body, expected):
    assert totals(counted(f"def kernel(x):\n    {body}", x=np.arange(64.0))) == expected


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("while x.sum() > 1:\n        x = x / 2", "when the loop ends depends on values"),
        (
            "for i in range(10**5):\n        x = x / 2\n        if x[0] < 1e-3:\n            break",
            "when the loop ends depends on values",
        ),
        (
            "for i in range(9):\n        x = x * 2\n        if x[i] > 9:\n            x = np.exp(-x)",
            "which branch is taken depends on values",
        ),
        ("x = np.linalg.eigvalsh(np.outer(x, x))", "is up to its library"),
    ],
)
def test_work_that_depends_on_the_data_is_not_guessed(counted, body, cause):
    with pytest.raises(Unsupported, match=rf"mine0\.py:\d: .*{cause}"):
        counted(f"def kernel(x):\n    {body}\n    return x", x=np.arange(64.0))


@pytest.mark.parametrize("seed", range(25))
def test_a_nest_of_loops_has_the_counts_of_a_tally(counted, seed):
    choose = random.Random(seed).choice
    outer = choose(["range(6)", "range(5, -1, -1)", "range(1, 6, 2)"])
    inner = choose(["range(i)", "range(i, 6)", "range(0, 6, 3)", "range(i, -1, -2)"])
    test = choose(["i >= 0", "i != j", "(i + j) % 2 == 0", "j < 2"])
    rows, columns = ["i", "j", "5 - i", "-1 - j"], ["j:", ":i", "i:j:-1", "j::2", "i:i + 2", ":"]
    source, target = f"{choose(rows)}, {choose(columns)}", f"{choose(rows)}, {choose(rows)}"
    loops = f"    for i in {outer}:\n        for j in {inner}:\n            if {test}:\n                "
    tally = f"seen[{source}] = made[{target}] = 1; work += 2 * seen[{source}].size"
    names = {"seen": np.zeros((6, 7)), "made": np.zeros((6, 7))}
    exec(f"def run(work=0):\n{loops}{tally}\n    return work", names)
    kernel = f"def kernel(a, b):\n{loops}b[{target}] = a[{source}] @ a[{source}]"
    counts = counted(kernel, ["b"], a=np.ones((6, 7)), b=np.ones((6, 7)))
    assert totals(counts) == (names["run"](), names["seen"].sum(), names["made"].sum()), kernel
