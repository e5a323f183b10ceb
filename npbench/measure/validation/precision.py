"""A case's inputs in float32, and the same values in float64 again."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from npbench.errors import Unsupported
from npbench.measure.validation import values

NARROWER = {np.dtype(wide): np.dtype(narrow) for wide, narrow in ("df", "gf", "DF", "GF")}
WIDER = {np.dtype(narrow): np.dtype(wide) for narrow, wide in ("fd", "FD")}


def dtype_of(value: Any) -> np.dtype | None:
    """That of an array, one of NumPy's numbers, a sparse matrix or the like."""
    dtype = None if isinstance(value, type) else getattr(value, "dtype", None)
    return dtype if isinstance(dtype, np.dtype) else None


def narrowed(inputs: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """With the arguments `names` in float32.

    A Python float takes the precision of the array that it meets, so it is converted only where there is none.
    """
    changed, held = _converted(inputs, names, NARROWER)
    if not held & WIDER.keys():
        numbers = {
            name: np.asarray(inputs[name])[()] for name in names if type(inputs[name]) in (float, complex)
        }
        if not numbers or any(dtype.kind == "f" for dtype in held):
            raise Unsupported("no input is in float64 or float32; leave out --dtype")
        changed, _ = _converted(changed | numbers, list(numbers), NARROWER)
    return changed


def widened(inputs: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return _converted(inputs, names, WIDER)[0]


def _converted(
    inputs: Mapping[str, Any], names: Sequence[str], dtypes: Mapping[np.dtype, np.dtype]
) -> tuple[dict[str, Any], set[np.dtype]]:
    """With the dtypes that the arguments then hold."""
    changed, held = dict(inputs), set()

    def is_convertible(value: Any) -> bool:
        return dtype_of(value) in dtypes and hasattr(value, "astype")

    def convert(value: Any) -> Any:
        held.add(dtype := dtypes.get(value.dtype, value.dtype))
        with np.errstate(all="ignore", over="raise"):
            return value if dtype == value.dtype else value.astype(dtype)

    for name in names:
        try:
            changed[name] = values.each_array(inputs[name], convert, also=is_convertible)
        except FloatingPointError:
            raise Unsupported(
                f"the input {name} has values too large for float32; leave out --dtype"
            ) from None
    return changed, held
