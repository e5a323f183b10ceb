"""SciPy's solvers that are given a function. Each takes the steps that SciPy takes, so that the results agree."""

import math
from typing import Any

import numpy as np

from npbench.derive.recipes.table import Array, Static, insist, recipe
from npbench.errors import Unsupported

_EPSILON = 2.0**-52


def _given(args: Any) -> tuple[Any, ...]:
    return () if args is None else args if isinstance(args, tuple) else (args,)


# Roots


@recipe("scipy.optimize.brentq")
def brentq(
    f: Any, a: Any, b: Any, args: Any = (), xtol: Any = 2e-12, rtol: Any = 4 * _EPSILON, maxiter: Any = 100
) -> float:
    """Brent's method. The root is always between `best` and `far`, and `last` is the guess before `best`."""
    last, best = float(a), float(b)
    at_last, at_best = float(f(last, *_given(args))), float(f(best, *_given(args)))
    if at_last != 0 and at_best != 0 and (at_last < 0) == (at_best < 0):
        raise ValueError("f(a) and f(b) must have different signs")
    far, at_far, step, earlier_step = last, at_last, best - last, best - last
    for _ in range(maxiter):
        if (at_last < 0) != (at_best < 0):
            far, at_far, step, earlier_step = last, at_last, best - last, best - last
        if abs(at_far) < abs(at_best):
            last, best, far = best, far, best
            at_last, at_best, at_far = at_best, at_far, at_best
        least, half = (xtol + rtol * abs(best)) / 2, (far - best) / 2
        if at_best == 0 or abs(half) < least:
            return best
        guess = math.inf
        if abs(earlier_step) > least and abs(at_best) < abs(at_last):
            slope = (at_last - at_best) / (last - best)
            guess = -at_best / slope
            if last != far:
                far_slope = (at_far - at_best) / (far - best)
                guess *= (at_far * far_slope - at_last * slope) / (far_slope * (at_far - at_last))
        is_good = 2 * abs(guess) < min(abs(earlier_step), 3 * abs(half) - least)
        earlier_step, step = (step, guess) if is_good else (half, half)
        last, at_last = best, at_best
        best += step if abs(step) > least else math.copysign(least, half)
        at_best = float(f(best, *_given(args)))
    raise RuntimeError("the root finder failed to converge")


@recipe("scipy.optimize.bisect")
def bisect(
    f: Any, a: Any, b: Any, args: Any = (), xtol: Any = 2e-12, rtol: Any = 4 * _EPSILON, maxiter: Any = 100
) -> float:
    low, step = float(a), float(b) - float(a)
    at_a, at_b = float(f(low, *_given(args))), float(f(float(b), *_given(args)))
    if at_a == 0 or at_b == 0:
        return low if at_a == 0 else float(b)
    if (at_a < 0) == (at_b < 0):
        raise ValueError("f(a) and f(b) must have different signs")
    for _ in range(maxiter):
        step /= 2
        middle = low + step
        value = float(f(middle, *_given(args)))
        if value == 0 or abs(step) < xtol + rtol * abs(middle):
            return middle
        low = middle if (value < 0) == (at_a < 0) else low
    raise RuntimeError("the root finder failed to converge")


@recipe("scipy.optimize.newton")
def newton(
    func: Any, x0: Any, fprime: Any = None, args: Any = (), tol: Any = 1.48e-8, maxiter: Any = 50
) -> Any:
    """Newton's method, or that of secants if there is no derivative."""
    if np.ndim(x0) or np.asarray(x0).dtype not in (np.int64, np.float64):
        raise Unsupported("newton can be ported from one real starting point; call it for each")
    last = best = np.float64(x0)
    at_last = at_best = func(best, *_given(args))
    if fprime is None:
        best = last * (1 + 1e-4) + (1e-4 if last >= 0 else -1e-4)
        at_best = func(best, *_given(args))
        if abs(at_best) < abs(at_last):
            last, best, at_last, at_best = best, last, at_best, at_last
    for _ in range(maxiter):
        if fprime is None:
            new = best - at_best * (best - last) / (at_best - at_last)
        else:
            new = best if at_best == 0 else best - at_best / fprime(best, *_given(args))
        if abs(new - best) <= tol:
            return new
        last, at_last, best = best, at_best, new
        at_best = func(best, *_given(args))
    raise RuntimeError("the root finder failed to converge")


# Integrals. The rule of Gauss has 10 points, and Kronrod's adds 11. Both are symmetric about 0.

_KRONROD = np.array(
    [
        (0.995657163025808080735527280689003, 0.011694638867371874278064396062192),
        (0.973906528517171720077964012084452, 0.032558162307964727478818972459390),
        (0.930157491355708226001207180059508, 0.054755896574351996031381300244580),
        (0.865063366688984510732096688423493, 0.075039674810919952767043140916190),
        (0.780817726586416897063717578345042, 0.093125454583697605535065465083366),
        (0.679409568299024406234327365114874, 0.109387158802297641899210590325805),
        (0.562757134668604683339000099272694, 0.123491976262065851077958109585166),
        (0.433395394129247190799265943165784, 0.134709217311473325928054001771707),
        (0.294392862701460198131126603103866, 0.142775938577060080797094273138717),
        (0.148874338981631210884826001129720, 0.147739104901338491374841515972068),
        (0.0, 0.149445554002916905664936468389821),
    ]
)
QUAD_POINTS = np.concatenate([-_KRONROD[:, 0], _KRONROD[-2::-1, 0]])
QUAD_WEIGHTS = np.concatenate([_KRONROD[:, 1], _KRONROD[-2::-1, 1]])
QUAD_GAUSS = np.insert(np.polynomial.legendre.leggauss(10)[1], np.arange(11), 0.0)
_MOST_PIECES = 200


def _piece(f: Any, low: Any, high: Any) -> tuple[Any, Any]:
    """An integral and an estimate of its error, which is QUADPACK's."""
    half, values = (high - low) / 2, np.empty(21)
    for k in range(21):
        values[k] = f(float((low + high) / 2 + half * QUAD_POINTS[k]))
    total = (values * QUAD_WEIGHTS).sum()
    spread = (np.abs(values - total / 2) * QUAD_WEIGHTS).sum() + 1e-300
    gap = abs(total - (values * QUAD_GAUSS).sum())
    rounding = 50 * _EPSILON * (np.abs(values) * QUAD_WEIGHTS).sum()
    return total * half, max(spread * min(1.0, (200 * gap / spread) ** 1.5), rounding) * abs(half)


@recipe("scipy.integrate.quad")
def quad(
    func: Any,
    a: Any,
    b: Any,
    args: Any = (),
    *,
    epsabs: Any = 1.49e-8,
    epsrel: Any = 1.49e-8,
    limit: Any = 50,
) -> tuple[float, float]:
    """The piece with the largest error is halved. SciPy also extrapolates, which matters near a singularity."""
    is_endless = math.isinf(a) or math.isinf(b)
    origin = float(a) if not math.isinf(a) else float(b) if not math.isinf(b) else 0.0

    def integrand(t: float) -> Any:
        shrunk = 1 - t * t if is_endless else 1.0
        value = func(origin + t / shrunk if is_endless else t, *_given(args))
        return value * (1 + t * t) / shrunk**2 if is_endless else value * 1.0

    pieces = np.zeros((4, _MOST_PIECES))  # Each has two ends, an integral and an error.
    pieces[0, 0] = np.sign(a) * math.isinf(a) if is_endless else float(a)
    pieces[1, 0] = np.sign(b) * math.isinf(b) if is_endless else float(b)
    worst, count, total, error = 0, 1, 0.0, 0.0
    while True:
        for side in range(min(count, 2)):
            at = count - 1 if side else worst
            total, error = total - float(pieces[2, at]), error - float(pieces[3, at])
            pieces[2, at], pieces[3, at] = _piece(integrand, pieces[0, at], pieces[1, at])
            total, error = total + float(pieces[2, at]), error + float(pieces[3, at])
        if not error > max(epsabs, epsrel * abs(total)):
            return total, error
        insist(count < _MOST_PIECES, f"this integral converges within {_MOST_PIECES} pieces")
        worst = int(np.argmax(pieces[3]))
        middle = (pieces[0, worst] + pieces[1, worst]) / 2
        pieces[0, count], pieces[1, count] = middle, pieces[1, worst]
        pieces[1, worst] = middle
        count += 1


# Differential equations


class _Solution:
    def __init__(self, t: Array, y: Array) -> None:
        self.t, self.y, self.success, self.status = t, y, True, 0

    def as_python(self) -> Any:
        raise Unsupported("a port has only `t`, `y`, `success` and `status` of a solution; return those")


def _size(values: Array) -> Any:
    return np.sqrt(np.mean(np.abs(values) ** 2))


def _first_step(rate: Any, t: Any, y: Array, slope: Array, span: Any, scale: Array, order: int) -> Any:
    """Hairer, Nørsett and Wanner's choice, from the sizes of the first two derivatives."""
    level, first = _size(y / scale), _size(slope / scale)
    trial = min(1e-6 if min(level, first) < 1e-5 else 0.01 * level / first, abs(span))
    signed = math.copysign(trial, span)
    most = max(first, _size((rate(t + signed, y + signed * slope) - slope) / scale) / trial)
    return min(
        100 * trial, max(1e-6, trial / 1000) if most <= 1e-15 else (0.01 / most) ** (1 / order), abs(span)
    )


@recipe("scipy.integrate.solve_ivp")
def solve_ivp(
    fun: Any,
    t_span: Any,
    y0: Array,
    method: Static = "RK45",
    t_eval: Array = None,
    *,
    args: Any = None,
    rtol: Any = 1e-3,
    atol: Any = 1e-6,
    max_step: Any = math.inf,
    first_step: Any = None,
) -> _Solution:
    """An embedded Runge-Kutta pair, with SciPy's own coefficients."""
    if method not in ("RK45", "RK23"):
        raise Unsupported("only the methods RK45 and RK23 of solve_ivp can be ported; use one of those")
    import scipy.integrate

    pair = getattr(scipy.integrate, method)
    y, t, end = y0.astype(np.result_type(y0, np.float64)), float(t_span[0]), float(t_span[1])
    way, order, stages = math.copysign(1.0, end - t), pair.error_estimator_order + 1, pair.n_stages

    def rate(time: Any, state: Array) -> Array:
        return np.asarray(fun(float(time), state, *_given(args)), y.dtype).reshape(len(y0))

    slopes = np.zeros((stages + 1, len(y)), y.dtype)
    slopes[0] = rate(t, y)
    scale = atol + np.abs(y) * rtol
    size = float(
        _first_step(rate, t, y, slopes[0], end - t, scale, order) if first_step is None else first_step
    )
    times, states = [t], [y.copy()]
    found, done, most_growth = np.zeros((0 if t_eval is None else len(t_eval), len(y)), y.dtype), 0, 10.0
    while t != end:
        insist(size > 10 * _EPSILON * abs(t), "this integration does not fail")
        size = min(size, float(max_step))
        later = end if size >= abs(end - t) else t + way * size
        h = later - t
        for stage in list(range(1, stages)):
            slopes[stage] = rate(t + pair.C[stage] * h, y + h * (pair.A[stage, :stage] @ slopes[:stage]))
        new = y + h * (pair.B @ slopes[:stages])
        slopes[stages] = rate(later, new)
        error = float(_size(h * (pair.E @ slopes) / (atol + np.maximum(np.abs(y), np.abs(new)) * rtol)))
        factor = 0.9 * max(error, 1e-300) ** (-1 / order)
        if not error < 1:
            size, most_growth = abs(h) * (factor if factor > 0.2 else 0.2), 1.0
            continue
        if t_eval is None:
            times.append(later)
            states.append(new.copy())
        else:
            while done < len(t_eval) and way * (t_eval[done] - later) <= 0:
                powers = ((t_eval[done] - t) / h) ** np.arange(1.0, pair.P.shape[1] + 1)
                found[done] = y + h * (pair.P @ powers @ slopes)
                done += 1
        slopes[0] = slopes[stages]
        t, y, size, most_growth = later, new, abs(h) * min(most_growth, factor), 10.0
    if t_eval is None:
        return _Solution(np.array(times), np.array(states).T)
    return _Solution(t_eval.copy(), found.T)
