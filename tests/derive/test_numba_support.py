"""The elementary functions of Numba ports, against NumPy's over the whole range of floats."""

import numpy as np
import pytest
from derive import corpus

from npbench.derive.printers import numba
from npbench.derive.reader.entry import read

pytest.importorskip("numba")
ULPS = 4


def ported(function, folder, *arguments):
    text = numba.text_of(read(function, dict(zip("xy", arguments, strict=False)), [], numba.TARGET), False)
    return text, corpus.load(text, folder)["drop_in"]


def floats(dtype):
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    every = rng.integers(0, 256, 40_000 * info.bits // 8, np.uint8).view(dtype)
    edges = [
        0.0,
        1.0,
        0.5,
        np.inf,
        np.nan,
        info.max,
        info.tiny,
        info.smallest_subnormal,
        1e6,
        1.1e6,
        709.7,
        745,
        88.7,
    ]
    usual = [rng.normal(size=20_000) * scale for scale in (1e-3, 1, 30, 1e4)]
    plain = np.concatenate([edges, np.arange(999) * np.pi / 2, 1 + usual[0], *usual]).astype(dtype)
    return np.concatenate([plain, -plain, every[~np.isnan(every)]]), np.array(edges, dtype)


def elementary(x, y):
    return (
        np.exp(x),
        np.tanh(x),
        np.log(x),
        np.log1p(x),
        np.sin(x),
        np.cos(x),
        np.arctan2(x, y),
        np.hypot(x, y),
    )


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_each_is_within_a_few_units_in_the_last_place(dtype, tmp_path):
    x, edges = floats(dtype)
    edges = np.concatenate([edges, -edges])
    y = np.concatenate([np.random.default_rng(1).permutation(x), np.tile(edges, len(edges))])
    x = np.concatenate([x, np.repeat(edges, len(edges))])
    text, port = ported(elementary, tmp_path, x, y)
    assert not any(f"= np.{name}(" in text for name in numba.support.VECTORISED)
    with np.errstate(all="ignore"):
        wanted = [one.astype(dtype) for one in elementary(x.astype(float), y.astype(float))]
        for name, got, want in zip(numba.support.VECTORISED, port(x, y), wanted, strict=True):
            assert got.dtype == dtype
            allowed = ULPS * np.spacing(np.minimum(abs(want), np.finfo(dtype).max / 2))
            if name in ("sin", "cos"):  # A huge angle is brought into one turn, to a few units of pi's.
                allowed = np.where(abs(x) > 1e6, np.maximum(allowed, 1e-15), allowed)
            is_same = (got == want) | np.isnan(got) & np.isnan(want)
            assert (is_same | (abs(got - want) <= allowed)).all(), name
            assert (np.signbit(got) == np.signbit(want))[want == 0].all(), name


def searches(x):
    return x.max(axis=1), x.min(axis=1), (x + 9) ** -1.5, (x + 9) ** -6


def test_a_search_passes_nan_on_and_small_powers_need_no_call(tmp_path):
    x = np.random.default_rng(0).normal(size=(70, 70))
    x[np.arange(0, 70, 3), np.arange(0, 70, 3)] = np.nan
    text, port = ported(searches, tmp_path, x)
    assert "llvm.maximum" in text and "** -" not in text
    for got, want in zip(port(x), searches(x), strict=True):
        np.testing.assert_allclose(got, want, 1e-14)


def digits(x):
    return np.floor(np.log(x) / np.log(10))


def test_a_function_whose_value_is_rounded_stays_the_c_librarys():
    assert "_log" not in numba.text_of(read(digits, {"x": np.ones(99)}, [], numba.TARGET), False)


def large(x):
    total = np.zeros((len(x), len(x)))
    total[1:] += (x @ x.T)[1:]
    return total


def test_large_arrays_ask_for_huge_pages_and_hold_the_same(tmp_path):
    x = np.random.default_rng(0).normal(size=(800, 3))
    text, port = ported(large, tmp_path, x)
    assert "= _large(np.empty(" in text and "_large_product(x, x.T)" in text
    np.testing.assert_allclose(port(x), large(x), atol=1e-13)
    np.testing.assert_allclose(port(x[:5]), large(x[:5]), atol=1e-13)
