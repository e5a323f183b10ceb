"""Bessel functions of the orders 0 and 1, as a polynomial near the origin and another one far from it."""

import math
from typing import Any

import numpy as np

from npbench.derive.recipes.scipy.fits import fitted
from npbench.derive.recipes.scipy.special import in_double
from npbench.derive.recipes.table import Array, Static, helper, recipe
from npbench.errors import Unsupported


def _odd(value: Array, x: Array, order: int) -> Array:
    return value * x if order else value


def _wave(size: Array, order: int, turn: float) -> Array:
    t, phase = 128 / (size * size) - 1, size - (math.pi * (2 * order + 1) / 4 + turn)
    waves = fitted("p", order, t) * np.cos(phase) - fitted("q", order, t) / size * np.sin(phase)
    return waves * np.sqrt(2 / math.pi / size)


@helper
def _bessel_j(x: Array, order: int) -> Array:
    """Bessel's function of the first kind."""
    near = _odd(fitted("j", order, x * x / 32 - 1), x, order)
    return np.where(np.abs(x) <= 8, near, _odd(_wave(np.abs(x), order, 0.0), np.sign(x), order))


@helper
def _bessel_y(x: Array, order: int) -> Array:
    """Bessel's function of the second kind."""
    t = x * x / 32 - 1
    singular = np.log(x) * _odd(fitted("j", order, t), x, order) - (1 / x if order else 0)
    near = _odd(fitted("y", order, t), x, order) + 2 / math.pi * singular
    return np.where(x == 0, -np.inf, np.where(x <= 8, near, _wave(x, order, math.pi / 2)))


@helper
def _scaled_i(x: Array, order: int) -> Array:
    """The modified Bessel function of the first kind, times exp(-|x|)."""
    size = np.abs(x)
    far = _odd(fitted("i far", order, 16 / size - 1) / np.sqrt(size), np.sign(x), order)
    return np.where(size <= 8, _odd(fitted("i near", order, size / 4 - 1), x, order), far)


@helper
def _scaled_k(x: Array, order: int) -> Array:
    """The modified Bessel function of the second kind, times exp(x)."""
    smooth = fitted("k near", order, x * x / 2 - 1)
    singular = np.log(x / 2) * _odd(fitted("i near", order, x / 4 - 1), x, order) * np.exp(x)
    near = (smooth / x + singular if order else smooth - singular) * np.exp(x)
    return np.where(x == 0, np.inf, np.where(x <= 2, near, fitted("k far", order, 4 / x - 1) / np.sqrt(x)))


def _bessel_i(x: Array, order: int) -> Array:
    return _scaled_i(x, order) * np.exp(np.abs(x))


def _bessel_k(x: Array, order: int) -> Array:
    return _scaled_k(x, order) * np.exp(-x)


def _register(name: str, general: str, function: Any) -> None:
    """`name` has a field for the order. `general` is the function that takes the order as an argument."""

    def of_order(order: int) -> Any:
        def at(x: Array) -> Array:
            return in_double(lambda wide: function(wide, order), x)

        return at

    def of_any_order(v: Static, z: Array) -> Array:
        if v not in (0, 1):
            raise Unsupported("only the orders 0 and 1 are supported")
        return of_order(int(v))(z)

    for order in (0, 1):
        recipe(f"scipy.special.{name.format(order)}")(of_order(order))
    recipe(f"scipy.special.{general}")(of_any_order)


_register("j{}", "jv", _bessel_j)
_register("y{}", "yv", _bessel_y)
_register("i{}", "iv", _bessel_i)
_register("k{}", "kv", _bessel_k)
_register("i{}e", "ive", _scaled_i)
_register("k{}e", "kve", _scaled_k)
