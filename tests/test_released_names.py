"""Every name that the docs of a release showed still works. released_names.json lists them, and only grows.

A function's parameters are written `name=default`, with a `*` before those that were keywords only.
"""

import importlib
import inspect
import json
import sys
from pathlib import Path

import pytest
from harness import call

import npbench
from npbench.cli import build_parser
from npbench.results.summaries import COLUMNS

RELEASED = json.loads(Path(__file__).with_name("released_names.json").read_text())


@pytest.mark.parametrize("module", RELEASED["imports"])
def test_imports(module):
    imported = importlib.import_module(module)
    assert not [name for name in RELEASED["imports"][module].split() if not hasattr(imported, name)]


@pytest.mark.parametrize("function", RELEASED["functions"])
def test_parameters_keep_their_places_and_defaults(function):
    parameters = inspect.signature(getattr(npbench, function)).parameters
    positional = [name for name, one in parameters.items() if one.kind is one.POSITIONAL_OR_KEYWORD]
    for place, text in enumerate(RELEASED["functions"][function].split()):
        name, _, default = text.removeprefix("*").partition("=")
        assert name in parameters
        assert text.startswith("*") or positional[place] == name
        assert not default or repr(parameters[name].default) == default


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_flags(command):
    parser = build_parser()
    for word in command.split():
        parser = parser._subparsers._group_actions[0].choices[word]
    assert set(RELEASED["flags"][command].split()) <= set(parser._option_string_actions)


def test_attributes_and_columns():
    for kind, names in RELEASED["attributes"].items():
        assert set(names.split()) <= set(dir(getattr(npbench, kind)))
    assert set(RELEASED["columns"].split()) <= set(COLUMNS)


def test_a_folder_does_not_hide_the_function_of_its_name():
    code = """if True:
        import inspect, npbench.doctor.diagnosis, npbench.measure.plan, npbench.report.plot, npbench.results.queries
        from npbench import doctor, measure, report, results
        print(*map(inspect.isfunction, (doctor, measure, report, results, npbench.report)))
    """
    assert call(sys.executable, "-c", code).out.split() == ["True"] * 5
