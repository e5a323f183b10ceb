"""Derived PyTorch code against NumPy, one snippet at a time: same values, same types, same aliasing."""

# ruff: noqa: E501
import copy
import runpy

import numpy as np
import pytest

from npbench.derive import source
from npbench.nesting import flatten
from npbench.tolerance import Tolerance, difference

torch = pytest.importorskip("torch")

from npbench.derive.torch import eager  # noqa: E402

_rng = np.random.default_rng(0)
INPUTS = {
    "x": _rng.normal(size=8),
    "m": _rng.normal(size=(4, 4)),
    "t": _rng.normal(size=(3, 4, 5)),
    "f": _rng.normal(size=8).astype(np.float32),
    "z": _rng.normal(size=8) + 1j * _rng.normal(size=8),
    "i": np.array([3, -1, 2, 3, 0, -4, 2, 1], np.int32),
    "k": np.array([2, 0, 2]),
    "b": np.array([200, 3, 255, 0, 17, 128, 90, 1], np.uint8),
    "u": np.array([2**64 - 1, 2**63, 2**63 - 1, 12345, 0, 2**40 + 7, 3, 2**63 + 99], np.uint64),
}

# One snippet a line. The last statement, if it is an expression, is returned.
TYPES = """
i / 2, i * 0.5, np.sqrt(b), np.exp(i), i // 2, i % 3, i ** 2, 2 ** b, 1.5 ** i, 7 / x, 3 - i, 7 // (i + 9)
f * 2.5, f * np.float64(2), f * x[0], f + i, f + b, f * np.sqrt(2), f * 1j, i + k[0], b + i, i * np.int8(2)
b + b, b * 3, -b, b << 1, b > 300, b == -1, b < 100, ~b, b.sum(), b.mean(), b.cumsum(), i.sum(), i.prod()
(x > 0) + (x < 1), (x > 0) * 2, (x > 0) * 0.5, (x > 0).sum(), (x > 0).mean(), (x > 0).argmax(), True & (x > 0)
np.add(1, 2), np.maximum(1, 2.5), np.float32(x), np.int32(x[0] * 9), np.float32(2) * f, f.dtype.type(x[0])
np.where(x > 0, f, 0.1), np.where(x > 0, 1, 0), np.where(i, i, 0.5), np.clip(i, 0, 2.5), np.clip(b, 3, 99)
np.concatenate([f, i]), np.array([f[0], 1.0]), np.array([[1, 2], [3, 4.5]]), np.array([True, False]), np.array([])
f += x; i += np.int64(3); b -= 9; x **= 2; m //= 0.3; z *= 2
i[:] = x * 9; f[0] = 1 / 3; b[1] = 7.9; k[0] = 2.9; x[0] = True; z[:2] = 1
u + u, u * 6364136223846793005 + 1, u >> 7, u >> np.uint64(0), u << 3, u ^ (u >> 33), u & 0xFFFFFFFFFFFFFFF0
u % 1000003, u // 10, u // u[1], u % u[0], u > 2**63, u.max(), np.sort(u), u / 2, u.astype(np.int64), u.sum()
w = u.astype(np.uint32); w *= 2654435761; w ^= w >> 13; w[k] = 5; w, w % 7, w[::-1], w[k], w.min(), w + i, ~w
np.sign([-2.0, np.nan, 0.0]), np.sign(i), np.floor(i), np.rint(x * 9), x.round(2), np.cbrt(x), abs(z), divmod(x, 0.3)
np.add(f, f, dtype=np.float64), np.sum(f, dtype=np.float64), np.mean(i), np.var(i), np.result_type(f, 1.0).itemsize
round(x[0] * 9), int(x[1]), [0] * k[0], {k[0]: 5}[2], max(x[0], 0.0), sum(f), x[0].item(), 2 in k, f"{x[0]:.2f}"
1j * x[0] * f, (1j + f[0]) * f, 2 * x[0] * f, k[0] * [1], x.tolist()
"""
ALIASING = """
x[0], x[1] = x[1], x[0]
s = x[0]; old = s; s += 1; x[0] = 9; s, old
first = next(iter(x)); x[:] = 0; first
m[0], m[1] = m[1], m[0]
x[1:] += x[:-1]; m += m.T; t[:, 1:] = t[:, :-1]; f[:-2] -= f[2:]; i *= i[0]
m -= m[0]; x[:] = x[::-1]; f[:4] = f[::2]; m[1:, 1] = m[1, 1:]; np.add(z[:-1], z[1:], out=z[1:]); m @= m
r = x[::-1]; x[0] = 5; r[1] = 7; r[2:5] *= 2; r[k] = 1; r[::-2] += 1; r
r = np.flip(m).T[1:]; r += 1; r[0, 1] = 3; m[0] = 2; r, np.rot90(m), np.rot90(m, -1), t[::-1, None, 3:0:-2, -2::-1]
v = m.reshape(2, 8); v[1] = 0; w = t.ravel(); w[3] = 1; np.moveaxis(t, 0, 2)[0] = 2; np.split(x, 2)[1][:] = 3
a = m.T.reshape(-1); a[0] = 9; c = x[::2].ravel(); c[0] = 9; d = t.flatten(); d[0] = 9; e = f[k]; e[0] = 9
a = x.astype(float); a[0] = 9; c = np.array(m); c[0] = 9; d = +f; d[0] = 9; e = np.conj(t); e[0] = 9
a = np.asarray(x); a[0] = 9; c = m.astype(float, copy=False); c[0] = 9; z.real[0] = 1; z.imag *= 2
c = m.T.copy(); c.reshape(-1)[1] = 9; g, h = np.meshgrid(x, f); g[0, 0] = 9; c, g, h
a = np.zeros((2, 3), order="F"); a.reshape(-1)[1] = 1; c = np.linalg.inv(m); c.ravel()[1] = 0; a, c
a = np.array(1.0); c = a; c += 1; v = x[0, ...]; v += 1; a
d = m.diagonal(); np.fill_diagonal(m, 7); np.einsum("ii->i", m)[0] = 1; x.sort(); f.fill(2); d
np.copyto(x, f, where=f > 0); np.divide(1, i, out=x, where=i != 0); np.sum(t, axis=0, out=t[0]); np.exp(f, f)
m.flat[::5] += 1; m.T.flat[1] = 0; a = t.flat[:3]; a[0] = 9; a, sum(m.T.flat)
w = np.lib.stride_tricks.as_strided(x[1:], (3, 2), x.strides * 2); x[2] = 9; w
"""
INDEXING = """
t[k], t[:, k], t[0, :, k], t[k, :, k], t[:, k, k], t[..., k, 1], t[k[:, None], k], t[None, k, ..., 0], x[[0, -1]]
t[t > 0], t[:, m[0] > 0], t[k > 0, 1], t[:, t[0] > 0], t[k > 0, :, [0, 1]], x[b % 8], x[i], t[k[0], k[0] :]
t[:, k] = m[0, :3, None]; t[0, :, [1, 3]] = m[:2]; m[k, k] = 1; x[i] = f; f[k] += 1; z[i[:4]] = z[4:]
t[:, t[0] > 0] = 1; m[m > 0] = m[m > 0] ** 2; x[x > 0] *= 2; t[k > 0] = t[1]; t[:, :, x[:5] > 0] = m[:, :1]
a = np.zeros(7); a[np.arange(200000) % 7] = np.arange(200000); a
np.add.at(x, i, 1); np.add.at(z, slice(2), 1); np.multiply.at(m, (0, 1), 3); np.add.at(m, (k, k), x[:3]); np.maximum.at(f, i, f[::-1]); np.subtract.at(t, (slice(None), k), 1)
np.take(t, k, 1), np.take(x, 9, mode="wrap"), np.take_along_axis(m, m.argsort(1), 1), m[np.ix_(k, k)], np.delete(x, k)
x[5:2], x[9::-1], x[-99:3:2], x[k[0] :: -1], m[np.int64(1), ::3], x[None][0], m[()], x[range(3)]
"""
FUNCTIONS = """
np.linspace(0.1, 1, 7), np.linspace(f[0], f[1], 3, endpoint=False), np.linspace(0, 9, 4, dtype=int), np.logspace(0, 1, 3)
np.arange(5), np.arange(0.1, 1, 0.3), np.arange(9, 2, -2), np.arange(3, dtype=np.float32), np.arange(3, 1)
np.eye(3, 4, 1), np.identity(2), np.tri(3), np.triu(m, 1), np.tril(t), np.diag(x, 1), np.diag(m), np.triu_indices(4, 1)
np.full((2, 2), 3), np.full(2, 1.5, int), np.full_like(i, 2.5), np.ones_like(f, shape=3), np.zeros(k[0], bool)
np.mgrid[0:3, 0:1:4j], np.ogrid[:2, 1:4], np.indices((2, 3)), np.r_[0, f, 1.0], np.c_[x, f], np.vander(x, 3), np.hanning(5)
t.sum((0, 2)), t.sum(()), t.max(1, keepdims=True), t.argmin(), t.argmax(-1), t.prod((0, 1)), t.std(0, ddof=1), np.ptp(x)
np.any(t > 1, 0), np.all(b), np.count_nonzero(i), np.cumprod(m, 1), np.cumsum(m), np.sum(x, where=x > 0), m.trace()
np.median(t, 1), np.median(i[1:]), np.percentile(t, [10, 55], axis=(0, 2)), np.quantile(f, 0.3), np.percentile(f, [5])
np.average(m, 0, x[:4]), np.cov(m.T), np.cov(f, f), np.corrcoef(m, rowvar=False), np.cov(i)
m[m > 0] = np.nan; np.nansum(m, 0), np.nanmean(m), np.nanmax(m, 1), np.nanstd(m), np.nan_to_num(m), np.median(m, 0)
np.add.outer(x, i), np.maximum.accumulate(i), np.multiply.reduce(m), np.logaddexp.reduce(x), np.minimum.reduce([x, f])
np.roll(m, 1), np.roll(t, (1, -2), (0, 2)), np.repeat(m, 2, 1), np.repeat(x[:3], k), np.tile(x, (2, 2)), m.ravel("F")
np.pad(m, 1), np.pad(i, (1, 2), constant_values=(5, 6)), np.pad(m, ((1, 0), (2, 3)), "edge"), np.pad(m, 5, "reflect")
np.pad(m, 5, "wrap"), np.pad(x, 3, mode="symmetric"), np.lib.stride_tricks.sliding_window_view(m, (2, 3))
np.stack([x, f], 1), np.vstack([x, i]), np.column_stack([x, f]), np.append(x, 1), np.array_split(x, 3), np.hsplit(m, [1])
np.expand_dims(m, (0, 2)), np.squeeze(t[:1]), t.swapaxes(0, 2), t.transpose(1, 0, 2), np.broadcast_to(x, (2, 8)), t.mT
np.sort(m, 0), np.argsort(i, kind="stable"), np.lexsort((x, i)), np.searchsorted(np.sort(x), f, "right"), np.isin(i, k)
np.unique(i, True, True, True), np.bincount(k, f[:3], 5), np.nonzero(m > 0), np.argwhere(m > 0), np.digitize(x, [1, 0])
np.histogram(x, 3), np.histogram(f, 4, (-1, 1), weights=f), np.histogram(i, [0, 1, 3], density=True), np.histogram(k * 0)
np.select([x > 1, x < 0], [f, 2], 7), np.unravel_index(t.argmax(), t.shape), np.isclose(x, f), np.array_equal(x, x)
np.dot(t, t[0].T), np.dot(t, t.mT), np.dot(2, f), f @ x, np.vdot(z, z), np.inner(m, m), np.outer(m, i), np.kron(m.T, m)
np.einsum("ijk,jl->kl", t, m), np.einsum("i,i", f, x), np.tensordot(t, m, (1, 0)), np.cross(t[..., :3], x[:3])
np.linalg.solve(m, x[:4]), np.linalg.det(m), np.linalg.slogdet(m), np.linalg.norm(t), np.linalg.norm(m, 1, axis=0)
np.linalg.lstsq(t[0].T, x[:5]), np.linalg.pinv(t[0]), np.linalg.eigvalsh(m), np.linalg.svd(m).S, np.linalg.matrix_power(m, 3)
np.fft.fft(i), np.fft.ifft(f), np.fft.irfft(np.fft.rfft(x), 7), np.fft.fft2(t), np.fft.fftfreq(5, 0.1), np.fft.fftshift(m)
np.diff(m, 2, 0), np.diff(i, prepend=0), np.gradient(m, 0.5), np.trapezoid(m, x[:4], axis=0), np.polyval(k, f), np.angle(z)
np.convolve(x, f[:4]), np.convolve(f[:4], x, "same"), np.correlate(x, f[:3]), np.correlate(x[:4], x, "same")
np.interp(x, [-1, 0, 0.5], f[:3]), np.interp(0.5, [-1, 0.5], [1, 2]), np.apply_along_axis(np.cumsum, 1, t)
np.add.reduceat(i, [1, 3, 3, 6]), np.maximum.reduceat(t, [0, 2], axis=2), np.ravel_multi_index((k, k), (3, 4))
np.block([[m, m[:, :1]], [x[:4], 1]]), np.union1d(i, k), np.intersect1d(i, k), np.setdiff1d(i, k)
np.polyfit(x, f, 2), np.vecdot(t, x[:5])
"""


def snippets(block):
    return pytest.mark.parametrize("snippet", block.strip().splitlines())


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def agrees(request, tmp_path):
    def check(snippet):
        function = define(tmp_path, snippet)
        arrays = copy.deepcopy(list(INPUTS.values()))
        expected = flatten(function(*arrays)) + arrays
        tensors = [torch.tensor(array, device=request.param) for array in INPUTS.values()]
        result = eager.derive(source.read(function), list(INPUTS.values()), request.param)(*tensors)
        actual = flatten((result, *tensors), lambda tensor: tensor.numpy(force=True))
        assert len(actual) == len(expected)
        for position, (got, want) in enumerate(zip(actual, expected, strict=True)):
            assert difference(f"value {position}", got, want, Tolerance()) is None

    return check


def define(folder, snippet):
    *statements, last = snippet.split("; ")
    try:
        compile(last, "snippet", "eval")
        last = f"return {last}"
    except SyntaxError:
        pass
    path = folder / "snippet.py"
    path.write_text(
        f"import numpy as np\ndef kernel({', '.join(INPUTS)}):\n    {'; '.join([*statements, last])}\n"
    )
    return runpy.run_path(str(path))["kernel"]


@snippets(TYPES)
def test_types_are_promoted_as_in_numpy(agrees, snippet):
    agrees(snippet)


@snippets(ALIASING)
def test_views_copies_and_overlapping_writes_behave_as_in_numpy(agrees, snippet):
    agrees(snippet)


@snippets(INDEXING)
def test_indexing_selects_and_writes_as_in_numpy(agrees, snippet):
    agrees(snippet)


@snippets(FUNCTIONS)
def test_functions_agree_with_numpy(agrees, snippet):
    agrees(snippet)


@pytest.mark.parametrize(
    "expression",
    [
        "np.zeros(3), np.ones_like(x), np.full(2, 1.5), np.eye(2), np.array([1, 2]), np.sqrt(2.0), np.tri(2)",
        "np.arange(3), np.linspace(0, 1, 3), np.mgrid[:2, :2], np.triu_indices(3), np.fft.fftfreq(4)",
        "1 / x, np.maximum(x, 0), np.where(x > 0, 1.0, 0.0), np.pad(m, 1, 'edge'), x[[0, 1]], np.hanning(4)",
    ],
)
def test_new_arrays_land_on_the_kernels_device(tmp_path, expression):
    kernel = eager.derive(source.read(define(tmp_path, expression)), list(INPUTS.values()), "meta")
    result = kernel(*(torch.tensor(array).to("meta") for array in INPUTS.values()))
    assert {tensor.device.type for tensor in eager.leaves(result)} == {"meta"}
