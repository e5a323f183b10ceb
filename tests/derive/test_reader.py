"""The reader and the recipes against NumPy, with no framework in between."""

import pytest
from derive import corpus
from derive.corpus._generated import generated

from npbench.derive.core import interpreter
from npbench.derive.printers.port_file import PortPrinter
from npbench.derive.reader.entry import read
from npbench.derive.reader.target import Target


def program_of(case, **target):
    return read(case.function, case.arguments(), case.updates, Target(calls_back=True, **target))


def interpreted(program, folder):
    """The port's `drop_in`, with the interpreter in place of the printed entry."""
    drop_in = corpus.load(PortPrinter(program).text(), folder)["drop_in"]
    names, entry = drop_in.__globals__, program.entry

    def run(*args):
        results = interpreter.Interpreter(program, objects=names).run(entry, args)
        return results[0] if len(results) == 1 else tuple(results) or None

    names[f"_{entry.name}" if f"_{entry.name}" in names else entry.name] = run
    return drop_in


@pytest.mark.ports
def test_only_the_recorded_cases_are_refused():
    corpus.assert_refusals_are_recorded("reader", program_of)


@corpus.supported("reader")
def test_the_program_has_the_types_that_it_claims_and_prints_as_numpy(case, tmp_path):
    program = program_of(case)
    corpus.assert_agrees(case, interpreted(program, tmp_path))
    corpus.assert_agrees(case, corpus.load(PortPrinter(program).text(), tmp_path)["drop_in"])


@corpus.supported("reader", one_in=4)
def test_inlined_helpers_and_unassumed_bounds_change_nothing(case, tmp_path):
    corpus.assert_agrees(
        case,
        interpreted(
            program_of(case, keeps_helpers=False, assumes_bounds=False, loops_are_fast=True), tmp_path
        ),
    )


@pytest.mark.parametrize("seed", range(25))
def test_a_random_program_is_read_as_numpy_runs_it(seed, tmp_path):
    case = generated(seed)
    corpus.assert_agrees(case, interpreted(program_of(case), tmp_path))
