"""`docs/functions.md` says what the printers do. `NPBENCH_RECORD=1 pytest -m ports` on this file rewrites its table."""

import os

import pytest
from derive import function_table as functions
from sampling import sampled


def test_every_function_is_in_the_corpus_and_in_the_table():
    assert not functions.untried()
    assert sorted(functions.recorded()) == functions.names()


def test_a_sample_of_the_table_is_true():
    sample = dict(sorted(functions.recorded().items())[::60])
    assert {name: functions.support(name) for name in sample} == sample


@pytest.mark.ports
def test_the_whole_table_is_true():
    found = {name: functions.support(name) for name in sampled(functions.names(), "functions")}
    if os.environ.get("NPBENCH_RECORD"):
        functions.PAGE.write_text(
            functions.PAGE.read_text().partition(functions.START)[0] + functions.text(found)
        )
    recorded = functions.recorded()
    assert found == {name: recorded[name] for name in found}
