"""The numbers and arrays that a function takes from its module, as Python."""

import base64
import re
import textwrap
import zlib
from typing import Any

import numpy as np

from npbench.errors import Unsupported

_LONGEST_LITERAL = 2000  # elements
_LARGEST = 16 * 2**20  # bytes


def literal(name: str, value: Any) -> str:
    """An expression for exactly this number or array. It may need `np`, `base64` and `zlib`."""
    if not isinstance(value, np.ndarray | np.generic):
        return _plain(value)
    dtype = f"np.{'bool_' if value.dtype.kind == 'b' else value.dtype.name}"
    if isinstance(value, np.generic):
        return f"{dtype}({_plain(value.item())})"
    if 0 < value.size <= _LONGEST_LITERAL:
        return f"np.array({_plain(value.tolist())}, dtype={dtype})"
    if value.nbytes > _LARGEST:
        raise Unsupported(
            f"the constant {name} has {value.nbytes / 2**20:.0f} MiB, and a port's file holds at most "
            f"{_LARGEST // 2**20}; pass it as an argument"
        )
    packed = base64.b64encode(zlib.compress(value.astype(value.dtype.name).tobytes())).decode()
    text = "\n".join(f'"{line}"' for line in textwrap.wrap(packed, 80))
    return (
        f"np.frombuffer(zlib.decompress(base64.b64decode(\n{text})), {dtype}).reshape({value.shape}).copy()"
    )


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_plain, value))}]"
    if isinstance(value, complex) and not np.isfinite(value):
        return f"complex({_plain(value.real)}, {_plain(value.imag)})"
    return re.sub(r"\b(inf|nan)\b", r"np.\1", repr(value))
