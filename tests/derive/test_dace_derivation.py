"""What the DaCe derivation must get right or refuse. A build takes seconds, so each kernel does several things."""

import json
import math
from types import SimpleNamespace

import numpy as np
import pytest
from reference_cases import ROOT, assert_matches

from npbench.derive import source
from npbench.derive.dace.translation import translate
from npbench.errors import Unsupported
from npbench.frameworks import loader
from npbench.records import FrameworkSpec

TABLE = np.zeros(3)


def inputs(n=8):
    rng = np.random.default_rng(1)
    return {"a": rng.normal(size=n), "A": rng.normal(size=(n, n)), "k": rng.integers(-99, 99, n, np.int32)}


def derived(function, n=8):
    pytest.importorskip("dace")
    info = json.loads((ROOT / "framework_info" / "dace_cpu.json").read_text())["framework"]
    framework = loader.create(FrameworkSpec("dace_cpu", "builtin", str(ROOT), info))
    bench = SimpleNamespace(info={"input_args": ["a", "A", "k"]}, reference=lambda: function)
    return framework.derive(bench, "auto_opt", inputs(n))


def assert_agrees(function, n=8):
    ours, theirs = inputs(n), inputs(n)
    got = [*derived(function, n)(**ours), *ours.values()]
    want = [*function(**theirs), *theirs.values()]
    for number, (value, expected) in enumerate(zip(got, want, strict=True)):
        assert_matches(value, np.asarray(expected), f"output {number}")


def text(function, n=8):
    return translate(source.read(function), inputs(n)).text


def test_overlapping_writes_views_and_swaps_behave_as_in_numpy():
    def kernel(a, A, k):
        a[1:] += a[:-1]
        A -= A[0]
        column = A.T[2]
        column *= 2
        first = a[0]
        a[0], a[-1] = a[-1], a[0]
        a[k % 8] += 1
        old, new = a, np.zeros_like(a)
        for _ in range(31):
            new[:] = old[::-1] + 1
            old, new = new, old
        return first, old, A[k > 0]

    assert_agrees(kernel)


def test_integers_promote_wrap_and_divide_as_in_numpy():
    def kernel(a, A, k):
        small = k.astype(np.uint8)
        single = a.astype(np.float32)
        return small * small + 200, small.sum(), small < -1, k % -3, -k // 2, k / 2, single * 0.1, a // 0.1

    assert_agrees(kernel)


def position(values, limit):
    for i, value in enumerate(values):
        if value > limit:
            return i
    return -1


def test_jumps_and_lists_follow_the_data():
    def kernel(a, A, k):
        total, history = 0, [0.5]
        for row in A:
            for value in row:
                if value > 1:
                    break
                if value < -1:
                    continue
                total += value
            history.append(total)
        j = 7
        while j >= 0 and a[j] < 5:
            j -= 1
        return np.array(history), j, a[position(a, 0.5)], a[position(a, 100.0)], math.erf(a[0])

    assert_agrees(kernel)


def test_only_independent_loops_are_run_in_parallel():
    def kernel(a, A, k):
        n = len(a)
        sums = np.empty(n)
        for i in range(n):
            sums[i] = A[i, :i] @ a[:i]
        for i in range(n // 2):
            a[i : i + n // 2] += np.sin(A[i, : n // 2])
        for i in range(1, n):
            A[i, 1:] = A[i - 1, :-1] + 1
        return (sums,)

    assert text(kernel).count("for par") == 1
    assert_agrees(kernel, n=300)


def test_large_products_go_to_the_blas_in_either_orientation():
    def kernel(a, A, k):
        return A.T @ a, A.reshape(2, 32, 64) @ A.T, np.linalg.solve(A, a)

    assert text(kernel, 64).count(" @ ") == 2
    assert_agrees(kernel, n=64)


def test_a_python_integer_that_outgrows_64_bits_is_refused_when_it_does():
    def kernel(a, A, k):
        state = 1
        for key in k:
            state = (state * 6364136223846793005 + int(key)) % 1000003
        return state

    with pytest.raises(Unsupported, match=r"test_dace_derivation.py:\d+: .* 64 bits"):
        derived(kernel)(**inputs())


def test_a_long_loop_is_not_written_out():
    def kernel(a, A, k):
        for _ in range(10**9):
            a *= 0.5

    assert text(kernel).count("out >>") == 1


def writes_to_what_may_be_a_copy(a, A, k):
    A.T.reshape(-1)[0] = 1


def writes_to_one_of_two_arrays(a, A, k):
    chosen = a if k[0] > 0 else A[0]
    chosen += 1


def appends_an_array_that_it_changes(a, A, k):
    states = []
    for _ in range(100):
        states.append(a)
        a += 1
    return np.array(states)


def keeps_state(a, A, k):
    TABLE[0] += 1


def shrinks_an_array(a, A, k):
    while a.sum() > 0:
        a = a[a < a.max()]


def transforms(a, A, k):
    return np.fft.fft(a)


@pytest.mark.parametrize(
    "function, cause",
    [
        (writes_to_what_may_be_a_copy, "may share memory"),
        (writes_to_one_of_two_arrays, "may share memory"),
        (appends_an_array_that_it_changes, "may share memory"),
        (keeps_state, "keeps state"),
        (shrinks_an_array, "changes its type, shape"),
        (transforms, r"fft has no translation \(in `return np.fft.fft"),
    ],
)
def test_what_cannot_be_faithful_is_refused_with_its_line(function, cause):
    with pytest.raises(Unsupported, match=rf"test_dace_derivation.py:\d+: .*{cause}"):
        text(function)


def test_arguments_that_share_memory_are_refused():
    values = inputs()
    with pytest.raises(Unsupported, match="share memory"):
        translate(source.read(transforms), values | {"a": values["A"][0]})
