"""Each NumPy function that the ONNX translator knows gives NumPy's values, shape and dtype."""

import inspect
import linecache
import math
import re

import numpy as np
import pytest
from onnx_checks import assert_like_numpy, run

from npbench.errors import Unsupported

rng = np.random.default_rng(7)
VALUES = {
    "x": rng.normal(size=12),
    "y": rng.normal(size=12),
    "f": rng.normal(size=12).astype(np.float32),
    "z": rng.normal(size=12) + 1j * rng.normal(size=12),
    "A": rng.normal(size=(4, 5)),
    "S": rng.normal(size=(5, 5)),
    "W": rng.normal(size=(70, 80)),
    "T": rng.normal(size=(3, 4, 5)),
    "odd": np.array([0.0, -0.0, 1.0, -1.0, np.inf, -np.inf, np.nan, 1e-30, -1e200, 2.5, -3.5, 1000.0]),
    "i": np.array([3, -7, 0, 12, -1, 5, 5, -20, 9, 2, 0, 1]),
    "k": np.array([2, 0, 3, 3, 1], np.int32),
    "big": np.array([2**62 + 1, 2**31 + 5, 7, -(2**53) - 1, 2**32 - 1, 2**62, 2**33, -(2**31) - 9] * 2),
    "u": np.array([250, 3, 128, 0, 77, 255], np.uint8),
    "h": np.array([2**64 - 3, 2**63 + 11, 5, 0], np.uint64),
    "s": 0.1,
}

UNARY = """sin cos tan tanh sinh cosh arcsin arccos arctan arcsinh arccosh arctanh exp exp2 expm1 log log2 log10 log1p
sqrt cbrt floor ceil rint trunc sign abs square reciprocal isnan isinf isfinite signbit nan_to_num radians""".split()
BINARY = """add subtract multiply divide power remainder fmod floor_divide maximum minimum fmax fmin arctan2 hypot
copysign logaddexp less_equal not_equal logical_and isclose heaviside""".split()

EXPRESSIONS = [
    *(f"np.{name}(odd), np.{name}(x), np.{name}(f), np.{name}(i)" for name in UNARY),
    *(f"np.{name}(odd[:, None], odd), np.{name}(x, f), np.{name}(i[:, None], abs(i))" for name in BINARY),
    # Promotion and integers
    "f * 0.2, f * s, f * np.float64(s), i * s, k + 1, k / 2, u + u, u * 3, -u, u > 300, (x > 0) + (y > 0)",
    "i // -3, i % -3, i >> 2, i << 61, ~i, i & 6",
    "u >> 1, u << 3, u // 7, i ** 19, k ** k, 2 ** k, i >> abs(i)",
    "h * 6364136223846793005, h >> 33, h ^ (h << 7), h % 1000, h // 3, h > 5, h & 0xFFFFFFFFFFFFFFF0, h + h",
    "np.maximum(big, big[::-1]), np.minimum(big, 2**31), np.clip(big, -5, 2**40), np.sign(big), abs(big)",
    "big.sum(), big.max(), big.min(), big[1:3].max()",
    "big.argmax(), big.cumsum(), big.prod(), big @ big, h.sum()",
    "big // 3, big % 1000003, big == big[0], np.sort(big), np.where(big > 0, big, 1), h.astype(float)",
    "(9 * x).astype(int), x.astype(bool), i.astype(np.uint8)",
    "np.float32(x), np.round(x, 2), x.astype(np.float16)",
    "np.log2(2.0 ** np.arange(60)).astype(int), np.log10(10.0 ** np.arange(20)).astype(int)",
    "math.erf(x[0]), math.atan2(x[0], s), math.floor(x[1])",
    "math.log(s, 3), int(x[2] * 9), round(x[3]), max(s, x[0])",
    # Complex numbers
    "z * z[::-1], z / (z + 1), abs(z), np.exp(z), np.log(z)",
    "np.sqrt(z), z ** -3, z ** s, z.conj(), np.angle(z)",
    "z.sum(), z.mean(), z.var(), z.prod(), z @ z",
    "np.vdot(z, z), z.cumsum(), f * 1j, z.real, z.imag, z == z[2]",
    # Indexing
    "x[::-1], x[7:2:-2], x[-20::-1], x[-3:], x[5:2]",
    "x[k[0] :], x[k[2] :: -1], x[:: k[0]], x[i[1]], T[..., None, 1]",
    "A[k], A[:, k], A[k, k], T[1, :, k]",
    "T[:, k, k], T[k[:2], :, k[:2]], T[:, 1, k], A[k[:, None], k], A[[0, -1]]",
    "x[x > 0], A[A > 0], A[:, A[0] > 0], T[T[..., 0] > 0], T[:, A > 0], A[A[:, 0] > 0, 1], x[x > 99].sum()",
    "np.take(A, k), np.take_along_axis(A, A.argsort(1), 1)",
    "np.argwhere(A > 0), *np.where(A > 0), A[np.ix_(k, k)]",
    # Reductions
    "T.sum((0, 2)), T.mean(-1, keepdims=True), T.std(1, ddof=1), T.prod(0)",
    "f.var(), i.mean(), u.sum(), (x > 0).sum()",
    "odd.max(), odd.min(), odd.argmax()",
    "odd.argmin(), np.nanmax(odd[5:]), np.nansum(odd[6:]), np.nanmean(odd[6:])",
    "odd[5:6].max(), odd[4:5].min(), (A - np.inf).max(1), (A - np.inf).max(0), x[x > 99].max(initial=2.0)",
    "T.max((1, 2)), T.argmin(1), A.argmax(), u.max()",
    "(A > 0).any(0), (A > 0).all(), (x[x > 99] > 0).all(), np.ptp(A)",
    "A.cumsum(1), A.cumprod(0), np.maximum.accumulate(x)",
    "np.add.reduce(A), np.bitwise_xor.reduce(i), k.sum(keepdims=True)",
    "np.average(A, 1, x[:5]), np.count_nonzero(i)",
    "np.allclose(x, y), np.array_equal(x, x), np.subtract.outer(x, f)",
    # Creation and arrangement
    "np.arange(2, 9, 3), np.arange(0, 1, s)",
    "np.arange(k[2]), np.linspace(s, 2, 7), np.linspace(0, 1, 4, False)",
    "np.eye(3, 4, 1), np.tri(3), np.full((2, 3), s)",
    "np.ones_like(u), np.zeros(k[0]), np.array([[s, 1], [x[0], 2]])",
    "*np.meshgrid(x, k), np.indices((2, 3))",
    "np.mgrid[0:3, 1:5], *np.ogrid[0:1:4j, :2], *np.triu_indices(4, 1)",
    "T.transpose(2, 0, 1), T.swapaxes(0, 1), np.moveaxis(T, 0, -1)",
    "T.reshape(-1, 6), T[:1].squeeze(), np.rot90(A)",
    "np.stack([x, y], 1), np.hstack((x, 1, f)), np.vstack((A, S)), np.column_stack((x, i)), np.append(x, A)",
    "np.roll(A, 2), np.roll(A, (1, -2), (0, 1)), np.roll(x, i[1])",
    "np.repeat(A, 2, 1), np.repeat(k, k), np.tile(k, (2, 2))",
    "np.pad(A, 2), np.pad(A, ((1, 0), (2, 3)), constant_values=s)",
    "np.pad(A, 3, 'reflect'), np.pad(k, (0, 2), 'edge')",
    "np.diag(A, 1), np.diag(x, -1), np.trace(S)",
    "np.triu(A, 1), np.tril(A > 0), *np.array_split(x, 5), np.flip(A, 1)",
    "np.lib.stride_tricks.sliding_window_view(A, (2, 3))",
    "np.broadcast_to(x, (2, 12)), *np.unravel_index(k, (2, 2))",
    # Ordering and counting
    "np.sort(A, 0), np.argsort(x), np.argsort(i, kind='stable')",
    "np.median(A, 1), np.median(x), np.percentile(A, [5, 80], 0)",
    "*np.unique(i, return_counts=True), np.searchsorted(np.sort(i), i, 'right'), np.digitize(x, [-1, 0, 1])",
    "np.bincount(k), np.bincount(k, x[:5], 9)",
    "np.interp(x, np.sort(y), f), np.select([x > 1, x > 0], [x, y], s)",
    "*np.histogram(W, 7), *np.histogram(x, 4, (-1, 1), weights=y)",
    "*np.histogram(i, [0, 2, 5]), *np.histogram(f, 3)",
    "*np.histogram(np.arange(101) * s, 50), *np.histogram(x * 0, 3), *np.histogram(i, 4)",
    "np.isin(i, k), np.corrcoef(x, y), np.copy(A), sum(range(99)) * x, [2**-n for n in range(40)] * x[:1]",
    "np.r_[0, f, 1:3], np.r_[0.5, f], np.c_[x, y], np.dstack([A, A]), np.sum(x, where=x > 0), np.nanstd(odd[9:])",
    # Linear algebra and signals
    "A @ S, x @ y, T @ S, T @ S[0]",
    "A[:, 0] @ T, np.dot(T, T.mT), np.tensordot(T, A), np.kron(A, k), np.cross(A[:, :3], x[:3])",
    "A[:, : i[2]] @ x[: i[2]], x[: i[2]] @ A[: i[2]], A[:, :0] @ S[:0]",
    "i[: i[2]] @ i[: i[2]], A[: i[2]] @ S, (A > 0) @ (S > 0)",
    "np.einsum('bij,jk->bik', T, S), np.einsum('ii', S)",
    "np.einsum('...j,...j', T, A), np.einsum('i,j,ij->ji', k, k, S)",
    "np.linalg.solve(S, x[:5]), np.linalg.inv(S + 1j * S.T), np.linalg.det(S), np.linalg.matrix_power(S, 5)",
    "np.linalg.cholesky(W @ W.T + np.triu(W[:, :70], 1))",
    "np.linalg.norm(A), np.linalg.norm(A, 1, 0)",
    "np.linalg.norm(z, np.inf), np.cov(A), np.corrcoef(A, rowvar=False)",
    "np.diff(A, 2), np.diff(i, prepend=0), *np.gradient(A, s), np.trapezoid(x, y), np.polyval(k, x)",
    "np.convolve(x, y[:4]), np.convolve(k[:4], x, 'same')",
    "np.correlate(x, y[:4]), np.correlate(y[:4], z, 'same')",
    "np.fft.fft(z), np.fft.ifft(z, 16), np.fft.rfft(f)",
    "np.fft.irfft(z), np.fft.fft2(A), np.fft.fftshift(np.fft.fftfreq(7))",
    "np.fft.irfft2(np.fft.rfft2(A), (4, 5)), np.fft.fft(W.ravel()[:4096]) / 64",
]


def kernel_of(expression):
    """A function of the values that `expression` names, with a source that can be read, and those values."""
    names = [name for name in VALUES if re.search(rf"(?<![.\w]){name}\b", expression)]
    text, file = f"def kernel({', '.join(names)}):\n    return {expression}\n", f"<{hash(expression)}>"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    namespace = {"np": np, "math": math}
    exec(compile(text, file, "exec"), namespace)
    return namespace["kernel"], *(VALUES[name] for name in inspect.signature(namespace["kernel"]).parameters)


@pytest.mark.parametrize("expression", EXPRESSIONS, ids=lambda text: text[:40])
def test_expression_matches_numpy(expression):
    assert_like_numpy(*kernel_of(expression))


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("np.linalg.eigvalsh(S)", "np.linalg.eigvalsh is not translated"),
        ("A.reshape(5, 4, order='F')", "np.reshape is not translated with these arguments"),
        ("x.view(np.int64)", "method view"),
        ("np.tanh(z)", "complex numbers"),
        ("np.argsort(i)", "equal keys"),
        ("np.sort(odd)", "does not sort NaN"),
        ("int(big[0]) * 4 % 7", "no 64-bit integer"),
        ("x[:: i[4]]", "negative step"),
    ],
)
def test_what_would_differ_from_numpy_is_refused_with_its_line(expression, cause):
    with pytest.raises(Unsupported, match=f":2: .*{cause}"):
        run(*kernel_of(expression))
