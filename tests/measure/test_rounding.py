"""Each element's own tolerance: honest ports pass where a result cancels, and small values cannot be dropped."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from npbench.measure.validation import rounding
from npbench.tolerance import Tolerance, Undecided, difference

f32 = np.float32


def verdict(reference, port, *arguments):
    want = reference(*arguments)

    def run(inputs, context):
        # One thread, as in the job that measures: a BLAS's others would not take the direction of rounding.
        with threadpool_limits(1), context, np.errstate(all="ignore"):
            return [reference(*inputs["all"])]

    def margins():
        return rounding.measure(run, globals(), {"all": list(arguments)}, [want], Tolerance())[0]

    return difference("result", port(*arguments), want, Tolerance(), margins)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def softmax(x):
    weights = np.exp(x - x.max())
    return weights / weights.sum()


def in_order(x):
    """A sum as a loop takes it."""
    return np.cumsum(x, axis=0)[-1]


def gelu(x, tanh):
    return f32(0.5) * x * (1 + tanh(f32(0.7978846) * (x + f32(0.044715) * x**3)))


def rough_tanh(x):
    return np.tanh(x) + np.where(np.abs(x) > 1, f32(1.2e-7), f32(0))


def logistic(x, steps, step=lambda x: 3.9 * x * (1 - x)):
    for _ in range(steps):
        x = step(x)
    return x


ROOTS = np.poly(np.linspace(0.1, 2, 14))
SPIKE = np.r_[1e12, np.full(100, 1e-3) + 1e-4 * normal(100)]
COLUMNS = (normal(500, 3) + [1e7, 1e7, 200]).astype(f32)


def distances(x, product):
    squares = (x * x).sum(1)
    return np.sqrt(np.maximum(squares[:, None] + squares - 2 * product, 0))


UNIFORM = np.random.default_rng(0).random(1_000_000, f32)
HONEST = {
    "a float32 sum in order": (lambda x: (x * x).sum(), lambda x: in_order(x * x), UNIFORM),
    "only noise": (
        lambda x: np.fft.irfft(np.fft.rfft(x)) - x,
        lambda x: np.fft.ifft(np.fft.fft(x)).real - x,
        normal(4096),
    ),
    "roots of noise": (
        lambda x: distances(x, x @ x.T),
        lambda x: distances(x, (x[:, None, ::-1] * x[:, ::-1]).sum(2)),
        normal(60, 5),
    ),
    "mean of centred data": (
        lambda x: (x - x.mean()).mean(),
        lambda x: in_order(x - in_order(x) / len(x)) / len(x),
        normal(100_000) + 5,
    ),
    "the same in float32": (
        lambda x: (x - x.mean(0)).mean(0),
        lambda x: x.mean(0) - in_order(x.astype(float)).astype(f32) / f32(len(x)),
        (normal(20_000, 4) + 5).astype(f32),
    ),
    "centred data made from a size": (
        lambda n: (np.linspace(0.1, 7, n) - 3.55).mean(),
        lambda n: in_order(np.linspace(0.1, 7, n) - 3.55) / n,
        10_001,
    ),
    "long polynomial": (
        lambda x: np.polyval(ROOTS, x),
        lambda x: sum(c * x**k for k, c in enumerate(ROOTS[::-1])),
        np.linspace(0.05, 2.1, 72_171),
    ),
    "float32 product": (
        lambda a, b: a @ b,
        lambda a, b: np.einsum("ik,kj", a, b),
        normal(300, 400).astype(f32),
        normal(400, 300, seed=1).astype(f32),
    ),
    "saturated tanh": (
        lambda x: gelu(x, np.tanh),
        lambda x: gelu(x, rough_tanh),
        3 * normal(50_000).astype(f32),
    ),
    "better formula": (lambda x: 1 - np.exp(-x), lambda x: -np.expm1(-x), np.logspace(-14, 1, 999)),
    "fused multiply-add": (
        lambda a, b: np.r_[a * b - b * a, a],
        lambda a, b: np.r_[(a.astype(np.longdouble) * b - b * a).astype(float), a],
        normal(50),
        normal(50, seed=1),
    ),
    "flushed tails": (
        softmax,
        lambda x: np.where(softmax(x) < 1.2e-38, f32(0), softmax(x)),
        30 * normal(999).astype(f32),
    ),
    "float32 arithmetic in a float64": (
        lambda x, y: x.sum(0) * y,
        lambda x, y: x[::-1].sum(0) * y,
        normal(999, 50).astype(f32),
        normal(50),
    ),
}
WRONG = {
    "a running sum that stops early": (
        np.cumsum,
        lambda x: np.cumsum(x * (np.arange(x.size) < x.size - 50)),
        UNIFORM[:100_000],
    ),
    "a hundredth of the rows dropped": (
        lambda x: x.sum(0),
        lambda x: x[2000:].sum(0),
        UNIFORM[:600_000].reshape(-1, 3),
    ),
    "a small column": (lambda x: x.mean(0), lambda x: x.mean(0) * f32([1, 1, 0]), COLUMNS),
    "a small column, by 1%": (lambda x: x.mean(0), lambda x: x.mean(0) * f32([1, 1, 1.01]), COLUMNS),
    "beside a spike": (lambda x: 3 * x, lambda x: 3 * x * (x > 1), SPIKE.astype(f32)),
    "tails": (softmax, lambda x: softmax(x) * (softmax(x) > 1e-12), 8 * normal(999)),
    "float32 tails": (softmax, lambda x: softmax(x) * (softmax(x) > 1e-12), 8 * normal(999).astype(f32)),
    "a widened input": (
        lambda x, y: x * y,
        lambda x, y: (x * y.astype(f32)).astype(float),
        normal(99).astype(f32),
        normal(99, seed=1),
    ),
    "an unrelated float32": (lambda x, y: y / 3, lambda x, y: y / 3.00001, normal(9).astype(f32), normal(9)),
    "a mean that is not centred": (lambda x: (x - x.mean()).mean(), lambda x: np.float64(1e-6), normal(999)),
    "ties": (lambda x: np.floor(x), lambda x: np.ceil(x) - 1, np.arange(99.0)),
    "halves": (lambda x: x >= 0.5, lambda x: x > 0.5, np.linspace(0, 1, 129)),
    "truncating": (lambda x: x.round(), lambda x: np.floor(x), 9 * normal(99)),
    "ill-conditioned, by 10%": (
        lambda x: (x - x.mean()) / x.std(),
        lambda x: (x - x.mean()) / x.std() * f32(1.1),
        (normal(999) + 1e4).astype(f32),
    ),
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_port_passes(name):
    reference, port, *arguments = HONEST[name]
    assert difference("", port(*arguments), reference(*arguments), Tolerance(atol=0)), "too easy"
    assert verdict(*HONEST[name]) is None


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_port_fails(name):
    assert type(verdict(*WRONG[name])) is str


def test_chaos_is_neither_right_nor_wrong():
    def port(x, steps):
        return logistic(x, steps, lambda x: 3.9 * (x - x * x))

    start = np.linspace(0.1, 0.4, 5)
    assert verdict(logistic, port, start, 40) is None
    assert isinstance(verdict(logistic, port, start, 200), Undecided)


def test_zeros_for_a_result_that_is_only_noise_are_not_passed():
    residual = verdict(
        lambda a, b: a @ np.linalg.solve(a, b) - b, lambda a, b: 0 * b, normal(50, 50), normal(50)
    )
    assert isinstance(residual, Undecided)


def test_measuring_leaves_numpy_and_the_rounding_as_they_were():
    before, tiny = np.exp, float(np.float64(1e-20))
    verdict(*HONEST["better formula"])
    assert np.exp is before and 1 + tiny == 1 == 1 - tiny
