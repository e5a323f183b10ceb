"""The functions of `jax.numpy` that give what NumPy's do."""

from collections.abc import Mapping
from typing import Any

from npbench.derive.core import build
from npbench.derive.core import nodes as n

# Each row has names, the parameters that take arrays, and the other parameters that JAX treats alike.
# These compute, so the printer gives their operands the dtype that NumPy would compute in.
_COMPUTING = """
    mean nanmean median nanmedian ptp : a : axis keepdims
    nansum nanprod nanmax nanmin : a : axis keepdims
    std var nanstd nanvar : a : axis ddof keepdims
    dot outer inner vdot kron : a b :
    tensordot : a b : axes
    cross : a b : axis
    trace : a : offset axis1 axis2
    diff : a : n axis
    cov : m y : rowvar bias ddof
    corrcoef : x y : rowvar
    convolve correlate : a v : mode
    polyval : p x :
    trapezoid : y x : dx axis
    sinc : x :
    clip : a : a_min a_max
    append : arr values : axis
    concatenate stack : arrays : axis
    hstack vstack dstack column_stack : tup :
    einsum : operands : subscripts
    linalg.norm : x : ord axis keepdims
    linalg.cholesky linalg.det linalg.slogdet linalg.inv linalg.eigvalsh linalg.eigh linalg.pinv : a :
    linalg.solve : a b :
    linalg.qr : a : mode
    linalg.svd : a : full_matrices compute_uv
    linalg.svdvals : x :
    linalg.matrix_power : a : n
    scipy.special.erfinv scipy.special.ndtri scipy.special.digamma scipy.special.i0e scipy.special.i1e : x :
    scipy.special.gammainc scipy.special.gammaincc : a x :
    scipy.linalg.solve_triangular : a b : trans lower unit_diagonal
    scipy.linalg.lu_factor : a :
    fft.fft fft.ifft fft.rfft fft.irfft : a : n axis norm
    fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2 fft.fftn fft.ifftn fft.rfftn fft.irfftn : a : s axes norm
"""
# These only move elements, or make an array.
_MOVING = """
    tril triu : m : k
    roll : a : shift axis
    repeat : a : repeats axis
    tile : A : reps
    take_along_axis : arr indices : axis
    fft.fftshift fft.ifftshift : x : axes
    eye : : N M k dtype
    identity : : n dtype
    fft.fftfreq fft.rfftfreq : : n d
    bartlett blackman hamming hanning : : M
"""
# JAX computes these in floats, and NumPy keeps integers exact.
_FLOATS_ONLY = ("convolve", "correlate", "polyval", "trapezoid", "linalg.matrix_power", "clip")
#: JAX would average the two triangles, where NumPy reads the lower.
ONE_TRIANGLE = ("linalg.cholesky", "linalg.eigh", "linalg.eigvalsh")


def _rows(table: str) -> dict[str, tuple[list[str], list[str]]]:
    rows = [[part.split() for part in line.split(":")] for line in table.strip().splitlines()]
    return {name: (arrays, others) for names, arrays, others in rows for name in names}


COMPUTING = _rows(_COMPUTING)
_KNOWN = COMPUTING | _rows(_MOVING)


def has(name: str, arguments: Mapping[str, Any]) -> bool:
    if name == "linspace":
        ends = [arguments["start"], arguments["stop"]]
        plain = all(
            isinstance(one, n.Expr) and not one.ndim and one.dtype in (build.INT, build.FLOAT) for one in ends
        )
        return (
            plain
            and arguments.keys() - {"dtype"} == {"start", "stop", "num"}
            and arguments.get("dtype", float) in (float, None)
        )
    if name not in _KNOWN:
        return False
    arrays, others = _KNOWN[name]
    operands = [
        one
        for key, given in arguments.items()
        if key in arrays
        for one in _flat(given)
        if not isinstance(one, str)
    ]
    options = [one for key, given in arguments.items() if key not in arrays for one in _flat(given)]
    if name.startswith("scipy.special"):
        return all(isinstance(one, n.Expr) and one.dtype.kind in "fi" for one in operands) and not options
    if not all(isinstance(one, n.Expr) and one.ndim for one in operands):
        return False
    if any(isinstance(one, n.Expr) and one.ndim for one in options) or not arguments.keys() <= {
        *arrays,
        *others,
    }:
        return False
    if name == "einsum" and len(operands) < 2:
        return False  # NumPy may return a view.
    if name in ("tril", "triu"):
        return operands[0].ndim > 1
    if name == "clip":
        return all(isinstance(one, n.Const) and one.type.weak for one in options) and len(options) == 2
    kinds = {one.dtype.kind for one in operands}
    return kinds <= set("fc") if name in _FLOATS_ONLY else "b" not in kinds or name not in COMPUTING


def _flat(given: Any) -> list[Any]:
    return [one for part in given for one in _flat(part)] if isinstance(given, tuple) else [given]
