"""The benchmarks that are not NPBench's compute what they say, in either precision and at the smallest sizes."""

import importlib

import numpy as np
import pytest
from reference_cases import assert_matches, benchmark_names, load_descriptor, make_inputs, run

NAMES = sorted(set(benchmark_names()) - set(benchmark_names("npbench")))
FIELDS = {"ml", "data", "science"}
# Its normal distribution is an approximation.
RTOL = {"black_scholes": 1e-5}

every_benchmark = pytest.mark.parametrize("name", NAMES)


def is_float_array(value):
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


def cast(inputs, dtype):
    return {key: value.astype(dtype) if is_float_array(value) else value for key, value in inputs.items()}


def test_the_tags_select_what_the_docs_say():
    assert (len(benchmark_names()), len(benchmark_names("npbench"))) == (100, 54)
    assert benchmark_names("quick") == ["arc_distance", "floyd_warshall", "gemm", "jacobi_2d", "softmax"]
    fields = [name for tag in FIELDS for name in benchmark_names(tag)]
    assert len(fields) == len(set(fields)) and set(NAMES) <= set(fields)


@every_benchmark
def test_reference_agrees_with_a_second_definition(name):
    inputs = cast(make_inputs(name, "tiny"), np.float64)
    outputs = run(name, inputs)

    descriptor = load_descriptor(name)
    (field,) = FIELDS.intersection(descriptor["tags"])
    if field == "ml":
        torch = pytest.importorskip("torch")
        inputs |= {key: torch.from_numpy(inputs[key]) for key in descriptor["array_args"]}
    expected = getattr(importlib.import_module(f"definitions.{field}"), name)(**inputs)

    for got, want in zip(outputs, expected if len(outputs) > 1 else [expected], strict=True):
        assert got.shape == np.shape(want)
        np.testing.assert_allclose(got, np.asarray(want), rtol=RTOL.get(name, 1e-9), atol=1e-11)


@every_benchmark
@pytest.mark.parametrize("preset", ["tiny", "S"])
def test_float32_inputs_give_float32_results_and_flip_no_decision(name, preset):
    inputs = cast(make_inputs(name, preset), np.float32)

    for single, double in zip(run(name, inputs), run(name, cast(inputs, np.float64)), strict=True):
        assert_matches(single, double.astype(np.float32) if is_float_array(double) else double, name)


@pytest.mark.parametrize("name", sorted(set(NAMES) & set(benchmark_names("ml"))))
def test_ml_inputs_are_float32(name):
    floats = filter(is_float_array, make_inputs(name, "tiny").values())

    assert {value.dtype.name for value in floats} == {"float32"}


@every_benchmark
@pytest.mark.filterwarnings("error")
def test_any_parameter_may_be_one_or_two(name):
    keys = load_descriptor(name)["parameters"]["tiny"]

    for sizes in [dict.fromkeys(keys, 1), *({key: size} for key in keys for size in (1, 2))]:
        outputs = run(name, make_inputs(name, "tiny", **sizes))
        assert all(np.isfinite(output).all() for output in outputs), sizes
