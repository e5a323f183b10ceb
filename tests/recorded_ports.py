"""`python recorded_ports.py FRAMEWORK`: run every written port on the recorded cases, and print the verdicts.

One process for them all, since the framework is configured once and for good.
"""

import json
import sys

import numpy as np
from reference_cases import case_names, load_case
from sampling import sampled

from npbench import Benchmark, nesting
from npbench.infrastructure import generate_framework
from npbench.measure.timing import Call
from npbench.measure.validation.outputs import Expected, Validator
from npbench.tolerance import Tolerance


def judge(framework, bench, variant, case):
    data = case.arguments()
    updated = {name: case.overwritten.get(name, case.inputs[name]) for name in bench.info["output_args"]}
    returned = [value if value.ndim else value.item() for value in case.returned]
    aliases = [
        next((name for name in updated if np.array_equal(updated[name], value)), None) for value in returned
    ]
    kernel = framework.load(bench, variant, data)
    context = {"__npb_impl": kernel, "__npb_copy": framework.copy_func(), **framework.imports(), **data}
    call = Call(framework.setup_str(bench, kernel), framework.exec_str(bench, kernel), context)
    call.sample()
    to_host, immutable = framework.copy_back_func(), framework.immutable()
    copies = {} if immutable else {name: to_host(call.names[framework.copy_name(name)]) for name in updated}
    layout = 0 if len(returned) == 1 else tuple(range(len(returned)))
    validator = Validator(
        Expected(returned, aliases, updated, layout), Tolerance.of(bench.info, False), immutable
    )
    return validator.judge(*nesting.take_apart(call.names["__npb_result"], to_host), copies)[1]


def main(name):
    framework = generate_framework(name)
    framework.prepare()
    reasons = {}
    cases = [(case, Benchmark(case.benchmark)) for case in map(load_case, case_names())]
    ports = [(*case, one) for case in cases for one in framework.variants(case[1]) if one.origin == "written"]
    for case, bench, variant in sampled(ports, name):
        try:
            reasons[f"{case.name} {variant.name}"] = judge(framework, bench, variant, case)
        except Exception as error:
            reasons[f"{case.name} {variant.name}"] = repr(error)
    print(json.dumps(reasons))


if __name__ == "__main__":
    main(sys.argv[1])
