"""How every program ends when its output fails or Ctrl-C comes early."""

import os
import signal
import subprocess
import sys

import pytest
from harness import COMMAND, ROOT, call, write

import npbench

SCRIPTS = ("run_benchmark", "run_framework", "plot_results", "plot_lines")
PROGRAMS = [COMMAND, *([sys.executable, ROOT / f"{name}.py"] for name in SCRIPTS)]


def ending(*command, **options):
    done = subprocess.run(list(map(str, command)), **{"stderr": subprocess.PIPE, "text": True} | options)
    return done.returncode, done.stderr


def test_output_that_cannot_be_written_is_one_line_and_a_closed_pipe_none(suite):
    npbench.run("axpy", "numpy", suites=suite.root, repeat=1)
    full = (2, "standard output: No space left on device; fix that, and run the command again\n")
    unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
    reading, writing = os.pipe()
    os.close(reading)
    with open("/dev/full", "w") as disk, open(writing, "w") as pipe:
        assert ending(*COMMAND, "results", "--csv", stdout=disk) == full
        assert ending(*COMMAND, "--help", stdout=disk, env=unbuffered) == full  # argparse hides the error.
        assert ending(*COMMAND, "list", "benchmarks", "--json", stdout=pipe) == (141, "")
        for program in PROGRAMS:  # These fail only in the last flush.
            assert ending(*program, "--help", stdout=disk) == full
        assert ending(*COMMAND, "no-such-command", stderr=disk) == (2, None)
    assert ending("sh", "-c", '"$@" >&-', "sh", *COMMAND, "list", "runs") == (0, "")


def test_an_error_of_the_system_is_one_line(home):
    (home / "gone").mkdir()
    done = call("sh", "-c", 'cd gone && rmdir ../gone && exec "$@"', "sh", *COMMAND, "run", "-b", "gemm")
    assert "the current folder has been deleted" in done.refusal()


INTERRUPTING = """
    import os, signal, sys, time

    def press():
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(60)

    def disguised():  # as NumPy's and pandas' extensions do
        try:
            press()
        except KeyboardInterrupt:
            raise ImportError("initialisation failed") from None

    def in_a_finaliser():
        type("Doomed", (), {"__del__": lambda self: press()})()
        for _ in range(6000):
            time.sleep(0.01)

    class Finder:
        def find_spec(self, name, *rest):
            ours = "npbench" in sys.modules and name != "npbench.__main__"
            if ours and name.startswith(os.environ["AT"]):
                sys.meta_path.remove(self)
                globals()[os.environ["HOW"]]()

    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.meta_path.insert(0, Finder())
"""


@pytest.mark.parametrize(
    ("at", "how", "programs"),
    [
        ("", "press", PROGRAMS),
        ("argparse", "disguised", PROGRAMS[:2]),
        ("argparse", "in_a_finaliser", [COMMAND]),
    ],
)
def test_ctrl_c_during_start_up_gives_no_traceback(at, how, programs, home):
    """From the first module that our code imports."""
    write(home / "hooks" / "sitecustomize.py", INTERRUPTING)
    paths = os.pathsep.join(filter(None, [str(home / "hooks"), os.environ.get("PYTHONPATH")]))
    for program in programs:
        done = call(*program, "--help", env=os.environ | {"PYTHONPATH": paths, "AT": at, "HOW": how})
        assert done.code == 128 + signal.SIGINT and done.err in ("", "interrupted\n") and not done.out, done
