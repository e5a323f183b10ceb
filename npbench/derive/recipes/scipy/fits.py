"""Polynomials that give SciPy's special functions to the last digit or two. They are fitted to SciPy's own values."""

import functools
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
import scipy
from numpy.polynomial import chebyshev

from npbench.derive.recipes.table import Array

Function = Callable[[Any], Any]


def _bessel(name: str, order: int) -> Function:
    """One of the smooth parts that `bessel.py` makes the functions of, in a variable from -1 to 1."""
    j, y, i, k = (getattr(scipy.special, f"{kind}{order}") for kind in "jyik")
    scaled_i, scaled_k = (getattr(scipy.special, f"{kind}{order}e") for kind in "ik")

    def waves(x: Any) -> Any:
        turned = scipy.special.hankel1e(order, x) * np.exp(1j * np.pi * (2 * order + 1) / 4)
        return turned * np.sqrt(np.pi * x / 2)

    squared, inverse = (lambda t: np.sqrt(32 * (t + 1))), (lambda t: 8 / np.sqrt((t + 1) / 2))
    part, to_x = {
        "j": (lambda x: j(x) / x**order, squared),
        "y": (lambda x: (y(x) - 2 / np.pi * (np.log(x) * j(x) - order / x)) / x**order, squared),
        "p": (lambda x: waves(x).real, inverse),
        "q": (lambda x: waves(x).imag * x, inverse),
        "i near": (lambda x: scaled_i(x) / x**order, lambda t: 4 * (t + 1)),
        "i far": (lambda x: scaled_i(x) * np.sqrt(x), lambda t: 16 / (t + 1)),
        "k near": (
            lambda x: (k(x) + (-1) ** order * np.log(x / 2) * i(x)) * x**order,
            lambda t: np.sqrt(2 * (t + 1)),
        ),
        "k far": (lambda x: scaled_k(x) * np.sqrt(x), lambda t: 4 / (t + 1)),
    }[name]
    return lambda t: part(to_x(t))


def _erfcx(t: Any) -> Any:
    x = 4 * (1 + t) / (1 - t)
    return scipy.special.erfcx(x) * (1 + 2 * x)


_DEGREES = {
    "j": 14,
    "y": 15,
    "p": 12,
    "q": 12,
    "i near": 28,
    "i far": 22,
    "k near": 10,
    "k far": 22,
    "erfcx": 22,
}


@functools.cache
def _coefficients(name: str, order: int) -> tuple[float, ...]:
    """The highest power first."""
    count = 8 * _DEGREES[name]  # Many points average out the rounding of SciPy's values.
    angles = np.pi * (np.arange(count, dtype=np.longdouble) + 0.5) / count
    values = (_erfcx if name == "erfcx" else _bessel(name, order))(np.cos(angles).astype(float))
    series = [
        np.mean(values * np.cos(degree * angles)) * (1 + (degree > 0)) for degree in range(_DEGREES[name] + 1)
    ]
    exact = np.array([Fraction(float(one)) for one in series], object)
    return tuple(map(float, chebyshev.cheb2poly(exact)[::-1]))


def fitted(name: str, order: int, t: Array) -> Array:
    return functools.reduce(lambda total, coefficient: total * t + coefficient, _coefficients(name, order))
