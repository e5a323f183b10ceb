"""`npbench infer --trace_level`, on both backends."""

import itertools

import pytest
from traces import ChromeTrace

import npbench
from npbench.spans import levels

OPERATORS = {"onnxruntime": "Gemm", "pytorch": "aten::relu"}
# On a CPU, this model has nothing below its operators.
GIVEN = {levels.APPLICATION, levels.MODEL, levels.FRAMEWORK}
SHALLOWER = [pytest.param(level, marks=pytest.mark.services) for level in levels.included(levels.FRAMEWORK)]


@pytest.mark.parametrize("level", [*SHALLOWER, levels.FULL])
def test_a_model_is_traced_down_to_its_level(home, level):
    options = {"scenario": "Offline", "accuracy": True, "count": 20, "max_batchsize": 8, "threads": 1}
    table = npbench.infer("digits", list(OPERATORS), trace_level=level, **options)
    assert set(table.status) == {"ok"} and set(table["mode"]) == {"traced"}
    trace, wanted = ChromeTrace(), set(levels.included(level))
    assert trace.levels() == wanted & GIVEN
    for missing in wanted - GIVEN - {levels.FULL}:
        assert missing in "".join(table.attrs["notes"])

    tests = trace.named("loadgen")
    assert len(tests) == len(OPERATORS)
    for test in tests if levels.MODEL in wanted else ():
        steps = trace.children(test)
        assert [step["name"] for step in steps] == ["preprocess"] * 20 + ["predict", "postprocess"] * 3
        assert all(one["ts"] + one["dur"] <= after["ts"] for one, after in itertools.pairwise(steps))
        assert [step["args"]["batch"] for step in steps[20::2]] == [8, 8, 4]
    for backend, name in OPERATORS.items() if levels.FRAMEWORK in wanted else ():
        paths = [trace.path(span) for span in trace.named(name)]
        assert [path[1:4] for path in paths] == [["trial", "loadgen", "predict"]] * 3
        assert all(backend in path[0] for path in paths)
