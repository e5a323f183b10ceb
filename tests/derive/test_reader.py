"""The reader and the recipes against NumPy, with no framework in between."""

from collections import namedtuple

import numpy as np
import pytest
from derive import corpus
from derive.corpus._generated import generated

from npbench.derive.core import interpreter
from npbench.derive.printers.port_file import PortPrinter
from npbench.derive.reader.entry import read
from npbench.derive.reader.target import Target


def program_of(case, **target):
    return read(case.function, case.arguments(), case.updates, Target(**target))


def interpreted(program):
    interface = program.interface
    holds = eval(
        f"lambda {interface.signature}: {' and '.join([*(one.test for one in interface.assumptions), '1'])}",
        {"np": np},
    )

    def drop_in(*arguments):
        if not holds(*arguments):
            raise ValueError("this port assumes otherwise")
        results = interpreter.run(program, program.entry, interpreter.inputs(program, arguments))
        return eval(
            interface.result.format(*(f"results[{at}]" for at in range(len(results)))) or "None",
            {"results": results} | {name: namedtuple(name, fields) for name, fields in interface.records},
        )

    return drop_in


def test_only_the_recorded_cases_are_refused():
    corpus.assert_refusals_are_recorded("reader", program_of)


@corpus.supported("reader")
def test_the_program_has_the_types_that_it_claims_and_prints_as_numpy(case, tmp_path):
    program = program_of(case)
    corpus.assert_agrees(case, interpreted(program))
    corpus.assert_agrees(case, corpus.load(PortPrinter(program).text(), tmp_path)["drop_in"])


@corpus.supported("reader", one_in=4)
def test_inlined_helpers_and_unassumed_bounds_change_nothing(case):
    corpus.assert_agrees(case, interpreted(program_of(case, keeps_helpers=False, assumes_bounds=False)))


@pytest.mark.parametrize("seed", range(25))
def test_a_random_program_is_read_as_numpy_runs_it(seed):
    case = generated(seed)
    corpus.assert_agrees(case, interpreted(program_of(case)))
