"""The methods of NumPy's and Python's random generators, in terms of a few basic draws.

`bits` is called with the name of such a draw, a shape and a bound. It is one of `streams`, or a pool of numbers that
NumPy has drawn beforehand by the Python in `POOLS`.
"""

import math
import random
from typing import Any

import numpy as np

from npbench.derive.recipes import streams
from npbench.derive.recipes.table import Array, static
from npbench.errors import Unsupported

#: For NumPy's methods that give an array of the shape `size`, how many parameters come before that.
PARAMETERS = {
    name: count
    for count, names in enumerate(
        (
            "random random_sample standard_normal standard_exponential standard_cauchy",
            "exponential poisson chisquare standard_t standard_gamma geometric rayleigh weibull pareto",
            "uniform normal lognormal randint integers binomial gamma beta laplace logistic gumbel vonmises",
        )
    )
    for name in names.split()
}


def family_of(generator: Any) -> Any:
    return (
        Pythons if isinstance(generator, random.Random) else Legacy if hasattr(generator, "randn") else Modern
    )


def reorder(x: Any, order: Array) -> None:
    x[:] = np.array(x)[order]


def _shape(size: Any, *parameters: Any) -> tuple[Any, ...]:
    if size is None:
        return np.broadcast_shapes((), *[np.shape(one) for one in parameters])
    return tuple(size) if np.ndim(size) else (size,)


def _typed(values: Any) -> Any:
    """A single number is Python's."""
    return float(values) if not np.ndim(values) else values


def _wide(value: Any) -> Any:
    return np.asarray(value, float) if np.ndim(value) else float(value)


def _scaled(values: Any, offset: Any, scale: Any) -> Any:
    return _typed(_wide(offset) + _wide(scale) * values)


class _Family:
    bits: Any

    def permutation(self, x: Any) -> Array:
        order = np.arange(len(x) if np.ndim(x) else x)
        for i in range(len(order) - 1, 0, -1):
            j = self.bits("masked", (), i + 1)
            order[i], order[j] = order[j], order[i]
        return np.asarray(x)[order] if np.ndim(x) else order

    def shuffle(self, x: Any) -> None:
        reorder(x, _Family.permutation(self, len(x)))


class _NumPys(_Family):
    PERMUTATION = "{}.permutation({})"

    def standard_normal(self, size: Any = None) -> Any:
        return _typed(self.bits("normal", _shape(size)))

    def standard_exponential(self, size: Any = None) -> Any:
        return _typed(self.bits("exponential", _shape(size)))

    def random(self, size: Any = None) -> Any:
        return _typed(self.bits("double", _shape(size)))

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return _scaled(self.bits("double", _shape(size, low, high)), low, _wide(high) - _wide(low))

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return _scaled(self.bits("normal", _shape(size, loc, scale)), loc, scale)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return _typed(np.exp(self.normal(mean, sigma, size)))

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return _typed(_wide(scale) * self.bits("exponential", _shape(size, scale)))

    def _integers(self, low: Any, high: Any, size: Any, more: Any = 0) -> Any:
        if np.ndim(low) or (high is not None and np.ndim(high)):
            raise Unsupported("the bounds of a random integer must be numbers here")
        if high is None:
            return self.bits("below", _shape(size), int(low) + more)
        return int(low) + self.bits("below", _shape(size), int(high) - int(low) + more)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        count = len(a) if np.ndim(a) else a
        if not replace:
            if p is not None or isinstance(self, Modern):
                raise Unsupported("this choice without replacement is not supported in a loop")
            places = self.permutation(count)[: math.prod(_shape(size))].reshape(_shape(size))
        elif p is None:
            places = self._integers(count, None, size)
        else:
            sums = np.cumsum(np.asarray(p, float))
            places = np.searchsorted(sums / sums[-1], self.random(size), "right")
        return np.asarray(a)[places] if np.ndim(a) else places if np.ndim(places) else int(places)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        return self._each(self._poisson, size, lam)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        if np.ndim(n) or static(n) > 60:
            raise Unsupported("a binomial draw in a loop may have at most 60 trials")
        return self._each(self._binomial, size, n, p)

    def _each(self, draw: Any, size: Any, *parameters: Any) -> Any:
        shape = _shape(size, *parameters)
        if not shape:
            return draw(*parameters)
        given = [np.broadcast_to(one, shape).flatten() for one in parameters]
        counts = np.empty(math.prod(shape), np.int64)
        for k in range(len(counts)):
            counts[k] = draw(*[one[k] for one in given])
        return counts.reshape(shape)

    def _poisson(self, rate: Any) -> Any:
        """By multiplying for a small rate, and else by Hörmann's transformed rejection."""
        rate, count = float(rate), 0
        is_done = rate < 10
        if is_done and rate != 0:
            product = self.bits("double", ())
            while product > math.exp(-rate):
                count += 1
                product *= self.bits("double", ())
        b = 0.931 + 2.53 * math.sqrt(rate)
        a = -0.059 + 0.02483 * b
        while not is_done:
            u = self.bits("double", ()) - 0.5
            v = self.bits("double", ())
            rest = 0.5 - abs(u)
            count = math.floor((2 * a / rest + b) * u + rate + 0.43)
            is_done = bool(rest >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2))
            if not (is_done or count < 0 or (rest < 0.013 and v > rest)):
                left = math.log(v) + math.log(1.1239 + 1.1328 / (b - 3.4)) - math.log(a / (rest * rest) + b)
                is_done = bool(left <= -rate + count * math.log(rate) - math.lgamma(count + 1))
        return count

    def _binomial(self, n: Any, p: Any) -> Any:
        """By inversion, as NumPy does while the rarer outcome is expected at most 30 times."""
        n, rare = int(n), float(min(p, 1 - p))
        count = 0
        if not isinstance(self, Modern) or (n != 0 and p != 0):
            chance, u = math.exp(n * math.log(1 - rare)), self.bits("double", ())
            while u > chance and count < n:
                count += 1
                u -= chance
                chance = (n - count + 1) * rare * chance / (count * (1 - rare))
        return count if p <= 0.5 else n - count


class Legacy(_NumPys):
    POOLS = {
        "double": "GENERATOR.random({0})",
        "normal": "GENERATOR.standard_normal({0})",
        "exponential": "GENERATOR.standard_exponential({0})",
        "below": "GENERATOR.randint({1}, size={0})",
    }
    random_sample = _NumPys.random

    @staticmethod
    def bits_of(generator: Any) -> Any:
        return streams.Mersenne if generator.get_state(legacy=False)["bit_generator"] == "MT19937" else None

    def rand(self, *shape: Any) -> Any:
        return self.random(shape)

    def randn(self, *shape: Any) -> Any:
        return self.standard_normal(shape)

    def randint(self, low: Any, high: Any = None, size: Any = None) -> Any:
        values = self._integers(low, high, size)
        return values if np.ndim(values) else int(values)


class Modern(_NumPys):
    POOLS = Legacy.POOLS | {"below": "GENERATOR.integers({1}, size={0})"}

    @staticmethod
    def bits_of(generator: Any) -> Any:
        return streams.Pcg if isinstance(generator.bit_generator, np.random.PCG64) else None

    def integers(self, low: Any, high: Any = None, size: Any = None, *, endpoint: bool = False) -> Any:
        return np.asarray(self._integers(low, high, size, int(endpoint)), np.int64)


class Pythons(_Family):
    PERMUTATION = "(lambda shuffle, order: shuffle(order) or np.array(order, int))({}.shuffle, [*range({})])"
    POOLS = {
        "double": "np.array([GENERATOR.random() for _ in range({0})], float)",
        "normal": "np.array([GENERATOR.gauss() for _ in range({0})], float)",
        "masked": "np.array([GENERATOR.randrange({1}) for _ in range({0})], int)",
    }

    @staticmethod
    def bits_of(generator: Any) -> Any:
        return streams.PythonsMersenne if type(generator) is random.Random else None

    def random(self) -> Any:
        return float(self.bits("double", ()))

    def uniform(self, a: Any, b: Any) -> Any:
        return a + (b - a) * self.random()

    def gauss(self, mu: Any = 0.0, sigma: Any = 1.0) -> Any:
        return mu + float(self.bits("normal", ())) * sigma

    def expovariate(self, lambd: Any = 1.0) -> Any:
        return -math.log(1 - self.random()) / lambd

    def randrange(self, start: Any, stop: Any = None) -> Any:
        first, count = (0, start) if stop is None else (start, stop - start)
        return first + int(self.bits("masked", (), int(count)))

    def randint(self, a: Any, b: Any) -> Any:
        return self.randrange(a, b + 1)

    def choice(self, seq: Any) -> Any:
        return seq[self.randrange(len(seq))]
