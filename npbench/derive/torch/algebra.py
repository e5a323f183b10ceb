"""Products, `np.linalg` and `np.fft`."""

import functools
from collections import namedtuple
from collections.abc import Callable
from typing import Any

import torch

from npbench.derive.torch import reductions, shapes
from npbench.derive.torch.creation import count
from npbench.derive.torch.dtypes import cast, inexact
from npbench.derive.torch.registry import FUNCTIONS, Function, integers, provide, provides
from npbench.derive.torch.values import Array, common, fresh, tensor_of, value_of, wrap
from npbench.errors import Unsupported


@provides("dot")
def dot(a: Any, b: Any) -> Any:
    x, y = common(a, b)
    if x.ndim == 0 or y.ndim == 0:
        return wrap(x * y)
    return wrap(x @ y if y.ndim <= 2 else torch.tensordot(x, y, ([-1], [-2])))


@provides("inner")
def inner(a: Any, b: Any) -> Any:
    return wrap(torch.inner(*common(a, b)))


@provides("tensordot")
def tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    dims = axes if isinstance(axes, int) else [list(integers(side)) for side in axes]
    return Array(torch.tensordot(*common(a, b), dims))


@provides("einsum")
def einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Any:
    if not isinstance(subscripts, str):
        raise Unsupported("np.einsum needs its subscripts as text here")
    tensors = common(*operands)
    result = cast(torch.einsum(subscripts, *tensors), tensors[0].dtype)
    if result.ndim and len(operands) == 1:  # Without a sum, this is a view in both libraries.
        return value_of(operands[0]).view_by(lambda _: result)
    return wrap(result if result.ndim else result.clone())


@provides("cross")
def cross(a: Any, b: Any, *, axis: int = -1) -> Array:
    x, y = (tensor.movedim(axis, -1) for tensor in common(a, b))
    return Array(torch.linalg.cross(*torch.broadcast_tensors(x, y)).movedim(-1, axis))


@provides("linalg.norm")
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    return wrap(torch.linalg.norm(inexact(tensor_of(x)), ord, axis, keepdims))


@provides("linalg.solve")
def solve(a: Any, b: Any) -> Array:
    matrix, sides = common(*(Array(inexact(tensor_of(each))) for each in (a, b)))
    # Torch takes `b` for a stack of vectors if its shape allows; NumPy only if it has one axis.
    if sides.ndim == matrix.ndim - 1 > 1:
        sides = sides.unsqueeze(0)
    return Array(torch.linalg.solve(matrix, sides).contiguous())


@provides("linalg.lstsq")
def lstsq(a: Any, b: Any, rcond: float | None = None) -> tuple[Any, ...]:
    matrix, sides = common(*(Array(inexact(tensor_of(each))) for each in (a, b)))
    u, values, vh = torch.linalg.svd(matrix, full_matrices=False)
    eps = torch.finfo(torch.float64).eps
    limit = eps * max(matrix.shape) if rcond is None else eps if rcond < 0 else rcond
    kept = values > limit * values[0]
    solution = (vh.mH * torch.where(kept, 1 / values, 0)) @ (u.mH @ sides)
    rank = kept.sum(dtype=torch.int32)
    residuals = (matrix @ solution - sides).abs().square().sum(0).reshape(-1)
    determined = len(matrix) > matrix.shape[1] == rank
    return Array(solution), Array(residuals if determined else residuals[:0]), wrap(rank), Array(values)


@provides("polyfit")
def polyfit(x: Any, y: Any, deg: int) -> Array:
    if value_of(x).dtype.kind in "fc" and value_of(x).dtype != "float64":
        raise Unsupported("np.polyfit is only derived for float64")
    powers = FUNCTIONS["vander"](value_of(x) + 0.0, deg + 1)
    scale = norm(powers, axis=0)
    return (lstsq(powers / scale, y)[0].T / scale).T


@functools.cache
def _result_type(fields: str) -> Any:
    return namedtuple("Result", fields)


def _lapack(routine: Callable[..., Any], a: Any, *options: Any, fields: str = "", **keywords: Any) -> Any:
    """Torch's factors are column-major and NumPy's row-major, which decides whether a reshape is a view."""
    result = routine(inexact(tensor_of(a)), *options, **keywords)
    if not fields:
        return wrap(result.contiguous())
    return _result_type(fields)(*(wrap(part.resolve_conj().contiguous()) for part in result))


@provides("linalg.svd")
def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    if not compute_uv:
        return _lapack(torch.linalg.svdvals, a)
    return _lapack(torch.linalg.svd, a, full_matrices, fields="U S Vh")


@provides("linalg.qr")
def qr(a: Any, mode: str = "reduced") -> Any:
    result = _lapack(torch.linalg.qr, a, mode, fields="Q R")
    return result.R if mode == "r" else result


def _transform(routine: Callable[..., torch.Tensor]) -> Function:
    def transform(a: Any, n: Any = None, axis: int = -1, norm: str | None = None) -> Array:
        return Array(routine(inexact(tensor_of(a)), None if n is None else int(n), axis, norm).resolve_conj())

    return transform


def _transform_many(routine: Callable[..., torch.Tensor], default: Any) -> Function:
    def transform(a: Any, s: Any = None, axes: Any = default, norm: str | None = None) -> Array:
        return Array(routine(inexact(tensor_of(a)), s, axes, norm).resolve_conj())

    return transform


provide(
    {
        "vdot": lambda a, b: wrap(torch.vdot(*(x.reshape(-1) for x in common(a, b)))),
        "vecdot": lambda x1, x2: wrap(torch.linalg.vecdot(*common(x1, x2))),
        "outer": lambda a, b: Array(torch.outer(*(x.reshape(-1) for x in common(a, b)))),
        "kron": lambda a, b: Array(torch.kron(*map(fresh, common(a, b)))),
        "trace": lambda a, offset=0, axis1=0, axis2=1: reductions.total(
            shapes.diagonal(a, offset, axis1, axis2), -1
        ),
        "linalg.inv": lambda a: _lapack(torch.linalg.inv, a),
        "linalg.pinv": lambda a, rcond=1e-15: _lapack(torch.linalg.pinv, a, rtol=rcond),
        "linalg.det": lambda a: _lapack(torch.linalg.det, a),
        "linalg.slogdet": lambda a: _lapack(torch.linalg.slogdet, a, fields="sign logabsdet"),
        "linalg.cholesky": lambda a, *, upper=False: _lapack(torch.linalg.cholesky, a, upper=upper),
        "linalg.eigh": lambda a, UPLO="L": _lapack(
            torch.linalg.eigh, a, UPLO, fields="eigenvalues eigenvectors"
        ),
        "linalg.eigvalsh": lambda a, UPLO="L": _lapack(torch.linalg.eigvalsh, a, UPLO),
        "linalg.matrix_rank": lambda A: _lapack(torch.linalg.matrix_rank, A),
        "linalg.matrix_power": lambda a, n: Array(torch.linalg.matrix_power(tensor_of(a), int(n))),
        "linalg.multi_dot": lambda arrays: wrap(torch.linalg.multi_dot(common(*arrays))),
        "fft.fftshift": lambda x, axes=None: Array(torch.fft.fftshift(tensor_of(x), axes)),
        "fft.ifftshift": lambda x, axes=None: Array(torch.fft.ifftshift(tensor_of(x), axes)),
        "fft.fftfreq": lambda n, d=1.0: Array((count(n) + n // 2) % n - n // 2) * (1.0 / (n * d)),
        "fft.rfftfreq": lambda n, d=1.0: Array(count(n // 2 + 1)) * (1.0 / (n * d)),
    }
)
for _name in ("fft", "ifft", "rfft", "irfft"):
    provide(
        {
            f"fft.{_name}": _transform(getattr(torch.fft, _name)),
            f"fft.{_name}2": _transform_many(getattr(torch.fft, f"{_name}n"), (-2, -1)),
            f"fft.{_name}n": _transform_many(getattr(torch.fft, f"{_name}n"), None),
        }
    )
