"""A worker's first lines: `python -P boot.py SCRATCH [CORE...]`, under an interpreter that may lack this package."""

import contextlib
import faulthandler
import importlib.util
import os
import sys


def boot(scratch: str, *cores: str) -> None:
    faulthandler.enable()
    if cores:  # before any library sizes its thread pool
        os.sched_setaffinity(0, map(int, cores))
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")  # If memory runs out, Linux should take this process and no other.

    # By path: putting the package's parent on sys.path would bring another environment's libraries along.
    package = os.path.normpath(os.path.join(os.path.abspath(__file__), "..", "..", ".."))
    spec = importlib.util.spec_from_file_location("npbench", os.path.join(package, "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules["npbench"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["npbench"])
    from npbench.measure.worker.main import main

    sys.dont_write_bytecode = True  # Nothing is written beside a suite's sources.
    main(scratch)


if __name__ == "__main__":
    boot(*sys.argv[1:])
