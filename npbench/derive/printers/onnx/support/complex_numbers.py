# ruff: noqa: F821
# mypy: ignore-errors
"""Complex numbers, which ONNX Runtime has no kernels for."""

import dataclasses

import numpy as np
import onnxruntime as ort


@dataclasses.dataclass
class ComplexValue:
    """A complex array outside the graph."""

    real: ort.OrtValue
    imag: ort.OrtValue

    def numpy(self):
        real = self.real.numpy()
        array = np.array(real, np.result_type(real, np.complex64))
        array.imag = self.imag.numpy()
        return array


class Complex(Tensor):
    """A complex value in the graph: two real tensors of one shape."""

    def __init__(self, real, imag):
        self.real, self.imag = tensor(real), tensor(imag)
        self.dtype = np.result_type(self.real.dtype, np.complex64)
        self.lengths, self.ndim = self.real.lengths, self.real.ndim


def _is_complex(*values):
    """Of tensors and of values outside the graph, only complex ones have parts."""
    return any(np.iscomplexobj(x) if hasattr(x, "conjugate") else hasattr(x, "imag") for x in values)


def _regrouped(parts, like, pair):
    parts = iter(parts)
    return [pair(next(parts), next(parts)) if _is_complex(x) else next(parts) for x in like]


def _complex_cast(x, dtype):
    if not isinstance(x, Tensor):
        return np.asarray(x).astype(dtype)[()]
    if dtype.kind != "c":
        return x != 0j if dtype.kind == "b" else cast(x.real, dtype.type)
    part = np.finfo(dtype).dtype.type
    if _is_complex(x):
        return Complex(cast(x.real, part), cast(x.imag, part))
    return Complex(cast(x, part), expand(part(0), x.shape))


def _complex_node(kind, inputs, **attributes):
    """An operand of arithmetic may be real. That of a sum must then be no larger than the other."""
    real = [x.real if _is_complex(x) else x for x in inputs]
    imag = [x.imag if _is_complex(x) else x for x in inputs]
    is_mixed = not all(map(_is_complex, inputs))
    if kind == "Shape":
        return op.Shape(*real)
    if kind == "Equal":
        return op.Equal(*real) & op.Equal(*imag)
    if kind in ("Add", "Sub") and is_mixed:
        kept = imag[0] if _is_complex(inputs[0]) else imag[1] if kind == "Add" else -imag[1]
        return Complex(_node(kind, real), kept)
    if kind in ("Mul", "MatMul") and not is_mixed:
        (a, c), (b, d) = real, imag
        return Complex(_node(kind, [a, c]) - _node(kind, [b, d]), _node(kind, [a, d]) + _node(kind, [b, c]))
    if kind == "Div" and _is_complex(inputs[1]):
        divisor = tensor(inputs[1])
        scale = op.Max(op.Abs(divisor.real), op.Abs(divisor.imag))  # Its square might overflow.
        c, d = divisor.real / scale, divisor.imag / scale
        return inputs[0] * Complex(c, -d) / (divisor.real * c + divisor.imag * d)
    return Complex(_node(kind, real, **attributes), _node(kind, imag, **attributes))


def complex_conjugate(z):
    return Complex(z.real, -z.imag)


def complex_absolute(z):
    return hypot(z.real, z.imag)


def complex_exp(z):
    return op.Exp(z.real) * Complex(op.Cos(z.imag), op.Sin(z.imag))


def complex_log(z):
    return Complex(op.Log(complex_absolute(z)), arctan2(z.imag, z.real))


def complex_power(base, exponent):
    at_zero = cast(exponent == 0j, base.dtype.type)
    return op.Where(base == 0j, at_zero, complex_exp(exponent * complex_log(base)))


def complex_sqrt(z):
    larger = op.Sqrt(complex_absolute(z) / 2 + op.Abs(z.real) / 2)
    smaller = op.Where(larger == 0, 0, op.Abs(z.imag) / (2 * larger))
    is_right = z.real >= 0
    return Complex(op.Where(is_right, larger, smaller), copysign(op.Where(is_right, smaller, larger), z.imag))


def complex_sin(z):
    return Complex(op.Sin(z.real) * cosh(z.imag), op.Cos(z.real) * sinh(z.imag))


def complex_cos(z):
    return Complex(op.Cos(z.real) * cosh(z.imag), -op.Sin(z.real) * sinh(z.imag))


def complex_sinh(z):
    return Complex(sinh(z.real) * op.Cos(z.imag), cosh(z.real) * op.Sin(z.imag))


def complex_cosh(z):
    return Complex(cosh(z.real) * op.Cos(z.imag), sinh(z.real) * op.Sin(z.imag))


def complex_isnan(z):
    return op.IsNaN(z.real) | op.IsNaN(z.imag)


def complex_isinf(z):
    return isinf(z.real) | isinf(z.imag)


def complex_isfinite(z):
    return isfinite(z.real) & isfinite(z.imag)
