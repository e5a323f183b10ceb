"""The comparison of one output, on generated arrays."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from npbench.tolerance import Tolerance, difference, identical

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
FLOATS = st.sampled_from([np.float32, np.float64, np.complex64, np.complex128])


def generated(seed, dtype, exponent, size):
    rng = np.random.default_rng(seed)
    return (rng.choice([-1, 1], size) * rng.uniform(0.5, 2, size) * 10.0**exponent).astype(dtype)


@seeded
@given(st.integers(0, 99), FLOATS, st.integers(-25, 25), st.sampled_from([1, 7, 70_000]), st.floats(0, 0.999))
def test_rounding_passes_and_one_wrong_element_never_hides(seed, dtype, exponent, size, place):
    want = generated(seed, dtype, exponent, size)
    got = want * (1 + 8 * np.finfo(dtype).eps)
    assert difference("a", got, want, Tolerance()) is None
    got[int(place * size)] *= 1.01
    assert difference("a", got, want, Tolerance()).startswith(f"a[{int(place * size)}] is")


def test_a_few_huge_elements_excuse_nothing():
    want = np.array([1e200, 1.0, 2.0, 3.0])
    assert "a[2] is 2.5, expected 2.0" in difference("a", np.array([1e200, 1.0, 2.5, 3.0]), want, Tolerance())


def test_integers_are_exact_beyond_the_precision_of_floats():
    want = np.array([2**62, 5])
    assert "1 of 2 elements differ" in difference(
        "a", want + [1, 0], want, Tolerance(rtol=0.1, norm_error=0.1)
    )


@pytest.mark.parametrize("wrong", [0.0, 1e308, -np.inf, np.nan])
def test_an_infinity_matches_only_itself(wrong):
    want = np.array([np.inf, np.nan, 1.0])
    assert difference("a", want.copy(), want, Tolerance()) is None
    assert difference("a", np.array([wrong, np.nan, 1.0]), want, Tolerance()).startswith("a[0]")


def test_the_index_is_logical_whatever_the_memory_order():
    want = np.arange(12.0).reshape(3, 4)
    got = np.asfortranarray(want)
    got[1, 2] = -1
    assert difference("a", got, want, Tolerance()).startswith("a[1, 2] is -1.0, expected 6.0")


def test_outliers_are_few_and_of_the_usual_size():
    want, tolerance = np.arange(1000), Tolerance(outlier_share=0.002)
    assert difference("a", np.where(want < 2, 500, want), want, tolerance) is None
    assert difference("a", np.where(want < 3, 500, want), want, tolerance)
    assert difference("a", np.where(want < 1, 50_000, want), want, tolerance)


def test_a_change_inside_an_object_is_seen():
    def state(value):
        return SimpleNamespace(fields=[np.array([value])], times=np.array(["NaT"], "datetime64[s]"))

    assert identical(state(1.0), state(1.0)) and not identical(state(1.0), state(2.0))
