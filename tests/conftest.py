import os
import sys
import tempfile

import pytest
from harness import Finished, Suite

from npbench.cli import main


@pytest.fixture(scope="session", autouse=True)
def _own_cache_and_turn(tmp_path_factory):
    """Leave the user's cache alone, and wait for no other test process: nothing here asserts a speed."""
    with (
        pytest.MonkeyPatch.context() as patch,
        tempfile.TemporaryDirectory(prefix="npbench-tests-") as folder,
    ):
        patch.setenv("TMPDIR", folder)
        patch.setattr(tempfile, "tempdir", folder)  # This process has already read the variable.
        patch.setenv("NPBENCH_HOME", os.path.join(folder, "data"))
        patch.setenv("NPBENCH_ROOFLINE", "0")  # It costs each case a process. Its own tests turn it on.
        patch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
        if "NPBENCH_CACHE" not in os.environ:
            shared = tmp_path_factory.getbasetemp()
            patch.setenv(
                "NPBENCH_CACHE",
                str((shared.parent if shared.name.startswith("popen-") else shared) / "cache"),
            )
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty current folder, where npbench.db will be."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def suite(tmp_path, home):
    made = Suite(tmp_path / "lab")
    made.benchmark()
    made.framework()
    return made


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("NPBENCH_HOME", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def cli(data, home, capsys):
    """The command line in this process, with a data folder of its own."""

    def call(*arguments):
        code = main(list(map(str, arguments)))
        return Finished(code, *capsys.readouterr())

    return call
