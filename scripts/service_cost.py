"""Print how long `npbench serve` takes for a page of cells, and `npbench push` for a run. Run it on an idle machine."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

from report_cost import SHAPES, build
from servers import TOKEN, serving
from stored import Stored

TARGET_PAGE_S, TARGET_PUSH_S = 0.2, 2.0
REPEATS = 5


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure(folder: Path, samples: int, shape: str) -> dict[str, float]:
    build(folder / "team.db", samples, *SHAPES[shape])
    with serving(folder / "team.db") as server:

        def page(**filters: str) -> float:
            return seconds(lambda: server.get("/api/cells", limit=100, **filters))

        def push(number: int) -> float:
            """The whole command, of a run of 54 benchmarks and 13 variants in three trials."""
            with Stored(folder / f"{number}.db", 10, time.time() - 10**4) as db:
                db.run().suite(3, seed=number)
            command = [sys.executable, "-m", "npbench", "push", server.url, "--db", db.path]
            signed = os.environ | {"NPBENCH_TOKEN": TOKEN}
            return seconds(lambda: subprocess.run(command, env=signed, check=True, stdout=subprocess.DEVNULL))

        found = {"page": statistics.median(page() for _ in range(20))}
        found["page, filtered"] = statistics.median(page(framework="numba", preset="S") for _ in range(20))
        pushes, after = zip(*((push(number), page()) for number in range(REPEATS)), strict=True)
        return found | {
            "page, just after a push": statistics.median(after),
            "push": statistics.median(pushes),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--samples", type=int, default=10**6, help="in the server's database (default: a million)"
    )
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=list(SHAPES))
    parsed = parser.parse_args()
    print(
        f"targets at a million samples: a page of cells under {TARGET_PAGE_S} s, a push under {TARGET_PUSH_S} s"
    )
    for shape in parsed.shape:
        with tempfile.TemporaryDirectory() as folder:
            for name, took in measure(Path(folder), parsed.samples, shape).items():
                missed = took > (TARGET_PUSH_S if name == "push" else TARGET_PAGE_S)
                print(f"{shape:10}{name:25}{took * 1e3:7.0f} ms{'  MISSED' * missed}", flush=True)


if __name__ == "__main__":
    main()
