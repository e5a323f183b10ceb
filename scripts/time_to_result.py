"""Print how long NPBench's 54 benchmarks take at S with one call of run_benchmark.py each: cold, then warm."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import npbench

SCRIPT = Path(__file__).resolve().parent.parent / "run_benchmark.py"
# NPBench (commit f2d7f27) at the same work, on 2 shared cores of an AMD EPYC.
NPBENCH_SECONDS = {"numpy": 152, "numba": 1123, "jax": 241, "dace_cpu": 931}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "frameworks", nargs="*", default=list(NPBENCH_SECONDS), help="NumPy should come first"
    )
    parser.add_argument("--db", default="time-to-result.db")
    parsed = parser.parse_args()
    for framework in parsed.frameworks:
        with tempfile.TemporaryDirectory() as cache:
            for state in ("cold", "warm"):
                start, failures = time.perf_counter(), 0
                for name in npbench.list_benchmarks("@npbench").name:
                    command = [sys.executable, str(SCRIPT), "-b", name, "-f", framework, "--db", parsed.db]
                    done = subprocess.run(
                        command, env=os.environ | {"NPBENCH_CACHE": cache}, capture_output=True
                    )
                    failures += done.returncode != 0
                seconds = time.perf_counter() - start
                theirs = NPBENCH_SECONDS.get(framework)
                against = f", {theirs / seconds:.1f}× as fast as NPBench's {theirs} s" if theirs else ""
                print(f"{framework} {state}: {seconds:.0f} s{against}; {failures} failed", flush=True)


if __name__ == "__main__":
    main()
