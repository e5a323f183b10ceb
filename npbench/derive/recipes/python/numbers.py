"""`math`'s functions on whole numbers and sequences."""

import math
from typing import Any

import numpy as np

from npbench.derive.recipes.table import insist, recipe


@recipe("math.factorial", helper=True)
def factorial(n: Any) -> int:
    return perm(n, n)


@recipe("math.perm")
def perm(n: Any, k: Any) -> int:
    total = 1
    for factor in range(n - k + 1, n + 1):
        total *= factor
    return total


@recipe("math.comb", helper=True)
def comb(n: Any, k: Any) -> int:
    total = int(k <= n)
    for step in range(min(k, n - k)):
        total = total * (int(n) - step) // (step + 1)
    return total


@recipe("math.gcd")
def gcd(a: Any, b: Any) -> int:
    return int(np.gcd(a, b))


@recipe("math.lcm")
def lcm(a: Any, b: Any) -> int:
    return int(np.lcm(a, b))


@recipe("math.isqrt")
def isqrt(n: Any) -> int:
    root = int(math.sqrt(n))
    return root - int(root * root > n)


@recipe("math.isclose")
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> bool:
    return bool(a == b or abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol) < math.inf)


@recipe("math.dist")
def dist(p: Any, q: Any) -> float:
    return math.sqrt(np.sum((np.asarray(p, float) - np.asarray(q, float)) ** 2))


@recipe("math.fsum", helper=True)
def fsum(seq: Any) -> float:
    """A sum that keeps what each addition rounds away."""
    total, lost = 0.0, 0.0
    for value in seq:
        new = total + float(value)
        lost += (total - new) + float(value) if abs(total) >= abs(value) else (float(value) - new) + total
        total = new
    return total + lost


@recipe("builtins.pow", helper=True)
def modular_power(base: Any, exp: Any, mod: Any) -> int:
    insist(exp >= 0, "the exponent of `pow` with a modulus is not negative")
    total, factor, rest = 1 % int(mod), int(base) % int(mod), int(exp)
    while rest > 0:
        total = total * factor % int(mod) if rest % 2 else total
        factor, rest = factor * factor % int(mod), rest // 2
    return total
