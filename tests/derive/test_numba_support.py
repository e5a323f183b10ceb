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
        np.where(x == x, np.sin(x), x),  # Under a test they take huge angles themselves.
        np.where(x == x, np.cos(x), x),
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


def of_complex_numbers(x, y):
    return np.exp(x), x / y, x**2, x**3


def test_complex_functions_need_no_call_and_never_raise(tmp_path):
    rng = np.random.default_rng(0)
    edges = [0.0, 1.0, -2.5, 1e-300, 709.9, -745.0, 1e4, np.inf, -np.inf, np.nan]
    edges = np.array([complex(real, imag) for real in edges for imag in edges])
    x, y = (
        np.concatenate([rng.normal(0, 30, 20_000).view(complex), spread(edges, len(edges))])
        for spread in (np.repeat, np.tile)
    )
    text, port = ported(of_complex_numbers, tmp_path, x, y)
    assert "= _complex_exp(" in text and "= _quotient(" in text and "x[i] **" not in text
    with np.errstate(all="ignore"):
        for got, want in zip(port(x, y), of_complex_numbers(x, y), strict=True):
            is_finite = np.isfinite(want)
            np.testing.assert_allclose(got[is_finite], want[is_finite], 1e-15, 1e-322)
            np.testing.assert_array_equal(abs(got)[~is_finite], abs(want)[~is_finite])


def down_the_rows(x):
    found = x.copy()
    for row in range(-3, 40):
        found[row] = found[row - 1] / 2 + found[row]
    return found


def test_a_loop_that_makes_each_row_from_the_last_keeps_its_counter(tmp_path):
    x = np.random.default_rng(0).normal(size=(50, 70))
    text, port = ported(down_the_rows, tmp_path, x)
    assert "row = _each_time(row)" in text
    np.testing.assert_array_equal(port(x), down_the_rows(x))


def waves(x):
    return np.sin(x) * np.cos(2 * x), np.cos(x).sum()


@pytest.mark.parametrize("last", [1.0, 1e22])
def test_a_loop_is_done_again_for_a_huge_angle(last, tmp_path):
    x = np.append(np.linspace(-9e4, 9e4, 999), last)
    text, port = ported(waves, tmp_path, x)
    assert "_near_sin(" in text and "_TURN" not in text
    for got, want in zip(port(x), waves(x), strict=True):
        np.testing.assert_allclose(got, want, 1e-12, 1e-12)
