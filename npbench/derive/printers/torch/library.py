"""NumPy's functions that torch has too. All others are expanded by their recipes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.arrays.unsigned import is_wide

Given: TypeAlias = Mapping[str, Any]

_SAME_NAME = """
    fmod reciprocal square sqrt exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 sin cos tan arcsin arccos
    arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh hypot floor ceil trunc copysign signbit nextafter deg2rad
    rad2deg gcd lcm maximum minimum fmax fmin isnan isinf isfinite logical_and logical_or logical_xor logical_not
    where erf erfc lgamma real
"""
#: What a file calls for each `Map` that is no operator. A name with an underscore is one of `support`.
ELEMENTWISE = {name: f"torch.{name}" for name in _SAME_NAME.split()} | {
    "absolute": "torch.abs",
    "conjugate": "torch.conj_physical",
    "degrees": "torch.rad2deg",
    "fabs": "torch.abs",
    "float_power": "torch.pow",
    "imag": "torch.imag",
    "radians": "torch.deg2rad",
    "rint": "torch.round",
}
ELEMENTWISE |= {name: f"_{name}" for name in ("min", "max", "sign", "cbrt", "gamma")}
ELEMENTWISE |= {f"unsigned_{op}": f"_unsigned_{op}" for op in ("right_shift", "floor_divide", "remainder")}


@dataclass(frozen=True)
class Own:
    """`arrays` are the parameters that take arrays, which all get one dtype; `options` maps the others to torch's."""

    function: str
    arrays: str
    options: Mapping[str, str] = field(default_factory=dict)
    #: Whether integers become float64.
    inexact: bool = False
    #: Whether torch agrees with NumPy on these arguments.
    agrees: Callable[[Given], Any] = lambda given: True
    #: Keywords of torch's, where its default is not NumPy's.
    defaults: Mapping[str, str] = field(default_factory=dict)
    #: The dtype of an array that does not share that of the others.
    dtypes: Mapping[str, np.dtype[Any]] = field(default_factory=dict)

    def dtype(self, name: str, given: Given) -> np.dtype[Any]:
        if name in self.dtypes:
            return self.dtypes[name]
        common = np.result_type(*(one.dtype for key in self.arrays.split() for one in _items(given.get(key))))
        return build.FLOAT if self.inexact and common.kind not in "fc" else common


def _items(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else () if value is None else (value,)


def _pairs_up(given: Given) -> bool:
    return len(_items(given["shift"])) == max(1, len(_items(given.get("axis"))))


def _has_rank(rank: int, *names: str) -> Callable[[Given], bool]:
    return lambda given: all(given[name].ndim == rank for name in names)


def _is_real(given: Given) -> bool:
    return given["x"].dtype.kind != "c"


def _inexact(name: str) -> Callable[[Given], bool]:
    """CUDA has no matrix product of integers."""
    return lambda given: (
        np.result_type(*(one.dtype for key in name.split() for one in _items(given[key]))).kind in "fc"
    )


_AXIS = {"axis": "dim"}
_REDUCING = {"axis": "dim", "keepdims": "keepdim"}
FUNCTIONS = {
    "mean": Own("torch.mean", "a", _REDUCING, True, lambda given: given.get("axis") != ()),
    "concatenate": Own("torch.cat", "arrays", _AXIS, agrees=lambda given: given.get("axis", 0) is not None),
    "stack": Own("torch.stack", "arrays", _AXIS),
    "roll": Own("torch.roll", "a", {"shift": "shifts", "axis": "dims"}, agrees=_pairs_up),
    "repeat": Own("torch.repeat_interleave", "a", {"repeats": "repeats"} | _AXIS),
    "outer": Own("torch.outer", "a b", agrees=_has_rank(1, "a", "b")),
    "einsum": Own(
        "torch.einsum",
        "operands",
        {"subscripts": "", "optimize": "-"},
        agrees=lambda given: given["operands"][1:] and _inexact("operands")(given),
    ),
    "tensordot": Own(
        "torch.tensordot",
        "a b",
        {"axes": "dims"},
        agrees=lambda given: (
            _inexact("a b")(given) and all(isinstance(side, tuple) for side in _items(given.get("axes")))
        ),
    ),
    "bincount": Own(
        "torch.bincount",
        "x weights",
        {"minlength": "minlength"},
        dtypes={"x": build.INT, "weights": build.FLOAT},
    ),
    "searchsorted": Own(
        "_searchsorted", "a v", {"side": "side"}, agrees=lambda given: given["a"].dtype.kind == "f"
    ),
    "linalg.norm": Own("torch.linalg.norm", "x", {"ord": "ord"} | _REDUCING, True),
    # Torch takes `b` for a stack of vectors if its shape allows, and NumPy only if it has one axis.
    "linalg.solve": Own(
        "torch.linalg.solve", "a b", {}, True, lambda given: not given["b"].ndim == given["a"].ndim - 1 > 1
    ),
    "linalg.svd": Own("torch.linalg.svd", "a", {key: key for key in ("full_matrices", "compute_uv")}, True),
    "linalg.svdvals": Own("torch.linalg.svdvals", "x", {}, True),
    "linalg.pinv": Own("torch.linalg.pinv", "a", {"rcond": "rtol"}, True, defaults={"rtol": "1e-15"}),
}
for _name in "expit logit erfinv erfcx ndtri log_ndtr digamma i0 i1 i0e i1e".split():
    FUNCTIONS[f"scipy.special.{_name}"] = Own(f"torch.special.{_name}", "x", {}, True, _is_real)
FUNCTIONS["scipy.linalg.solve_triangular"] = Own(
    "_solve_triangular", "a b", {key: key for key in ("trans", "lower", "unit_diagonal")}, True
)
FUNCTIONS["scipy.linalg.lu_factor"] = Own("_lu_factor", "a", {}, True)
FUNCTIONS["scipy.linalg.expm"] = Own("torch.linalg.matrix_exp", "A", {}, True)
for _name in ("std", "var"):
    FUNCTIONS[_name] = Own(
        f"torch.{_name}",
        "a",
        _REDUCING | {"ddof": "correction"},
        True,
        FUNCTIONS["mean"].agrees,
        {"correction": "0"},
    )
for _name in ("hstack", "vstack", "column_stack"):
    FUNCTIONS[_name] = Own(f"torch.{_name}", "tup")
for _name in ("tril", "triu"):
    FUNCTIONS[_name] = Own(f"torch.{_name}", "m", {"k": "diagonal"}, agrees=lambda given: given["m"].ndim > 1)
for _name in ("inv", "cholesky", "det", "slogdet", "qr", "eigh", "eigvalsh"):
    FUNCTIONS[f"linalg.{_name}"] = Own(f"torch.linalg.{_name}", "a", {"UPLO": "UPLO"}, True)
for _name in ("fft", "ifft", "rfft", "irfft"):
    FUNCTIONS[f"fft.{_name}"] = Own(f"torch.fft.{_name}", "a", {"n": "n", "norm": "norm"} | _AXIS, True)
    for _ending in "2n":
        _options = {"s": "s", "axes": "dim", "norm": "norm"}
        FUNCTIONS[f"fft.{_name}{_ending}"] = Own(f"torch.fft.{_name}{_ending}", "a", _options, True)


def has(name: str, given: Given) -> bool:
    if name not in FUNCTIONS:
        return name in ELEMENTWISE
    own = FUNCTIONS[name]
    arrays = [one for key in own.arrays.split() for one in _items(given.get(key))]
    others = {key: value for key, value in given.items() if key not in own.arrays.split()}
    return bool(
        arrays
        and all(isinstance(one, n.Expr) and one.ndim and not is_wide(one.dtype) for one in arrays)
        and all(isinstance(given[key], tuple) for key in given.keys() & {"arrays", "tup"})
        and all(one.dtype != np.float16 for one in arrays)
        and all(key in own.options or value is None for key, value in others.items())
        and not any(
            isinstance(one, n.Expr) and one.ndim for value in others.values() for one in _items(value)
        )
        and own.agrees(given)
    )
