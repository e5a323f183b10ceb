"""The command line in this process, and a data folder for each test."""

import pytest
from harness import Finished

from npbench.cli import main


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("NPBENCH_HOME", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def cli(data, home, capsys):
    def call(*arguments):
        code = main(list(map(str, arguments)))
        return Finished(code, *capsys.readouterr())

    return call
