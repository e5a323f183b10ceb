"""What the cache remembers of a reference or a framework is never stale, and never less than was found."""

import json
import sqlite3
import sys

import pytest
from harness import write

import npbench

EDITING_ITSELF = """
    import pathlib
    def kernel(x, y):
        y += 2 * x
        me = pathlib.Path(__file__)
        if "y += " + "2" in me.read_text():
            me.write_text(me.read_text().replace("y += " + "2", "y += 3"))
"""


def test_a_reference_that_was_edited_while_it_ran_is_not_kept(suite):
    suite.benchmark(reference=EDITING_ITSELF)
    statuses = [npbench.run("axpy", "numpy", suites=suite.root, repeat=1).status[0] for _ in range(2)]
    assert statuses == ["invalid", "ok"]


@pytest.mark.parametrize(
    "size",
    [
        "sqlite3.connect(data + '/sizes.db').execute('SELECT max(n) FROM sizes').fetchone()[0]",
        "len(subprocess.check_output(['ls', data]).split())",
        "len(glob.glob(data + '/*'))",
        "__import__('psutil') and os.stat(data + '/grows').st_size",  # as a compiled reader, unseen by Python
    ],
)
def test_inputs_are_made_again_when_data_changed_that_python_did_not_open(suite, home, size):
    data = home / "data"
    initialiser = f"""
        import glob, os, sqlite3, subprocess
        import numpy as np
        def initialize(N):
            data = {str(data)!r}
            return np.ones({size}), np.ones({size})
    """
    suite.benchmark(initialiser=initialiser)
    suite.port("", "def kernel(x, y):\n    raise ValueError(f'{len(x)} elements')")
    for n in (3, 4):
        write(data / "grows", "x" * n)
        write(data / f"part{n}", "")
        with sqlite3.connect(data / "sizes.db") as db:
            db.executescript(f"CREATE TABLE IF NOT EXISTS sizes (n); INSERT INTO sizes VALUES ({n})")
        assert f"{n} elements" in npbench.run("axpy", "toy", suites=suite.root, repeat=1).reason[1]


def test_a_framework_that_was_upgraded_while_it_was_probed_is_asked_again(suite, home, monkeypatch):
    about = write(home / "site" / "shiny-1.dist-info" / "METADATA", "Name: shiny\nVersion: 1\n")
    upgrading = f"""
        import pathlib, threadpoolctl
        from numpy import *
        def upgrade():  # The probe calls this after it has read the version.
            pathlib.Path({str(about)!r}).write_text("Name: shiny\\nVersion: 2\\n")
            return []
        threadpoolctl.threadpool_info = upgrade
    """
    write(home / "site" / "shiny.py", upgrading)
    monkeypatch.setenv("PYTHONPATH", str(home / "site"))
    suite.framework("shiny", array_module="shiny")
    runs = [npbench.run("axpy", "shiny", suites=suite.root, repeat=1, origin="written") for _ in range(2)]
    assert [cells.version[1] for cells in runs] == ["1", "2"]


def test_every_run_records_the_packages_of_a_frameworks_own_interpreter(suite):
    suite.framework(python=sys.executable)
    for _ in range(2):
        npbench.run("axpy", "toy", suites=suite.root, repeat=1)
    with sqlite3.connect("npbench.db") as db:
        first, second = (json.loads(text) for (text,) in db.execute("SELECT environment FROM runs"))
    assert second["interpreters"] == first["interpreters"] != {}
