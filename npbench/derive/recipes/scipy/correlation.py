"""Correlations and straight-line fits of two vectors, with their p-values."""

import math
from typing import Any

import numpy as np

from npbench.derive.recipes.scipy.samples import rankdata
from npbench.derive.recipes.table import Array, helper, insist, leave_to_library, recipe, same_length
from npbench.errors import Unsupported


@helper
def _p_value(r: Any, freedom: Any) -> Any:
    """The two-sided p-value of a correlation: an incomplete beta function, by its continued fraction."""
    half, rest = freedom / 2, (1 - r) * (1 + r)
    if not rest > 0:
        return rest
    # The logarithm of Γ(half + 1/2) / Γ(half). The difference of two large ones would lose digits.
    ratio = math.log(half) / 2 - (1 / 8 - (1 / 192 - 1 / 640 / half**2) / half**2) / half
    ratio = ratio if half > 60 else math.lgamma(half + 0.5) - math.lgamma(half)
    is_tail = rest < (half + 1) / (half + 2.5)
    a, b, x = half if is_tail else 0.5, 0.5 if is_tail else half, rest if is_tail else r * r
    upper, lower, step = np.float64(1), 1 / (1 - (a + b) * x / (a + 1)), 2
    fraction = lower
    while step < 4000 and abs(upper * lower - 1) > 4e-16:
        m = step // 2
        term = x * (m * (b - m) if step % 2 == 0 else -(a + m) * (a + b + m)) / ((a + step - 1) * (a + step))
        upper, lower, step = 1 + term / upper, 1 / (1 + term * lower), step + 1
        fraction *= upper * lower
    size = half * (np.log(rest) if rest < 0.5 else np.log1p(-r * r))
    part = np.exp(ratio + size) * abs(r) / math.sqrt(math.pi) * fraction / a
    return part if is_tail else 1 - part


def _moments(x: Any, y: Any) -> tuple[Any, ...]:
    """The number of points, the two variances, the covariance and the correlation."""
    if (
        x.ndim != 1
        or y.ndim != 1
        or any([one.dtype.kind not in "iu" and one.dtype != float for one in (x, y)])
    ):
        raise Unsupported("only two vectors of float64 or integers are supported")
    count = same_length(len(x), len(y))
    insist(count > 2, "a correlation has more than two points")
    x, y = x - x.mean(), y - y.mean()
    xx, yy, xy = (x * x).mean(), (y * y).mean(), (x * y).mean()
    return count, xx, yy, xy, np.clip(xy / np.sqrt(xx) / np.sqrt(yy), -1.0, 1.0)


class _Result:
    """It unpacks like SciPy's. Any other use of it leaves the call in SciPy."""

    MAY_STAY = True
    parts: tuple[Any, ...]

    def __iter__(self) -> Any:
        return self.parts

    def __getitem__(self, at: Any) -> Any:
        return self.parts[at]

    def as_python(self) -> Any:
        leave_to_library(self)


@recipe("scipy.stats.pearsonr")
class Pearson(_Result):
    def __init__(self, x: Any, y: Any) -> None:
        count, _, _, _, r = _moments(np.asarray(x), np.asarray(y))
        self.statistic, self.correlation, self.pvalue = r, r, _p_value(r, count - 2)
        self.parts = r, self.pvalue


@recipe("scipy.stats.spearmanr")
class Spearman(Pearson):
    def __init__(self, a: Any, b: Any) -> None:
        if np.ndim(a) != 1 or np.ndim(b) != 1:
            raise Unsupported("only two vectors are supported")
        super().__init__(rankdata(a), rankdata(b))


@recipe("scipy.stats.linregress")
class Line(_Result):
    def __init__(self, x: Array, y: Array) -> None:
        x, y = np.asarray(x), np.asarray(y)
        count, xx, yy, xy, r = _moments(x, y)
        self.slope, self.rvalue = xy / xx, r
        self.intercept = y.mean() - self.slope * x.mean()
        self.pvalue = _p_value(r, count - 2)
        self.stderr = np.sqrt((1 - r * r) * yy / xx / (count - 2))
        self.intercept_stderr = self.stderr * np.sqrt(xx + x.mean() ** 2)
        self.parts = self.slope, self.intercept, r, self.pvalue, self.stderr
