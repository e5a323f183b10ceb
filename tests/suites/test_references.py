"""Every `@npbench` reference gives the answers that NPBench gives."""

import pytest
from reference_cases import benchmark_names, case_names, load_case, load_descriptor, load_reference


# The union makes a benchmark without a case fail, and a case without a benchmark too.
@pytest.mark.parametrize("name", sorted({*benchmark_names("npbench"), *case_names()}))
def test_reference_reproduces_recorded_case(name):
    case = load_case(name)
    arguments = case.arguments()

    result = load_reference(case.benchmark)(*arguments.values())

    case.check(arguments, result)
    assert set(load_descriptor(case.benchmark)["output_args"]) == set(case.overwritten)
