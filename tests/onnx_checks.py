"""Running a function as an ONNX graph beside NumPy, for the tests of the translator."""

import inspect
import json
import warnings
from importlib.util import find_spec

import numpy as np
import pytest
from reference_cases import ROOT

from npbench.frameworks import loader
from npbench.records import FrameworkSpec

TOLERANCES = {8: 1e-11, 4: 1e-5, 2: 1e-2}


def create(name="onnxruntime"):
    info = json.loads((ROOT / "framework_info" / f"{name}.json").read_text(encoding="utf-8"))["framework"]
    return loader.create(FrameworkSpec(name, "builtin", str(ROOT), info))


def prepared(name="onnxruntime"):
    if not (find_spec("onnx") and find_spec("onnxruntime")):  # Importing is for `prepare`, which sets it up.
        pytest.skip("onnxruntime is not installed")
    framework = create(name)
    framework.prepare()
    return framework


def compiled(function, *values, name="onnxruntime"):
    """The graph, which returns the results and then every array argument, and inputs for it."""
    framework = prepared(name)
    arguments = dict(zip(inspect.signature(function).parameters, values, strict=False))
    arrays = [key for key, value in arguments.items() if isinstance(value, np.ndarray)]
    inputs = [framework.copy_func()(value) if key in arrays else value for key, value in arguments.items()]
    return framework.compile(function, arguments, arrays), inputs


def run(function, *values, name="onnxruntime"):
    kernel, inputs = compiled(function, *values, name=name)
    result = kernel(*inputs)
    return [item.to_host() for item in (result if isinstance(result, tuple) else [result])]


def assert_like_numpy(function, *values, name="onnxruntime"):
    copies = [value.copy(order="K") if isinstance(value, np.ndarray) else value for value in values]
    with warnings.catch_warnings(action="ignore"):
        result = function(*copies)
    results = result if isinstance(result, tuple) else () if result is None else (result,)
    expected = [*results, *(value for value in copies if isinstance(value, np.ndarray))]
    for got, want in zip(run(function, *values, name=name), map(np.asarray, expected), strict=True):
        if want.dtype.kind in "fc":
            rtol = TOLERANCES[want.real.itemsize]
            atol = rtol * np.abs(want[np.isfinite(want)]).min(initial=1.0) if want.dtype.kind == "f" else rtol
            np.testing.assert_allclose(got, want, rtol=rtol, atol=atol, strict=True)
        else:
            np.testing.assert_array_equal(got, want, strict=True)
