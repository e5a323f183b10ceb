"""Print how often `npbench gate` is wrong on this machine: on identical code, and on 15% more work.

Each cell is a NumPy kernel that makes 20 passes over an array of a size of its own; the slower side makes 23.
"""

import argparse
import tempfile
from pathlib import Path

import npbench

KERNEL = """\
import numpy as np

def kernel(x, y):
    for _ in range({passes}):
        y += np.sqrt(x * x + 1.0)
"""


def suite(folder: Path, passes: int) -> Path:
    *_, reference = npbench.new("passes", folder)
    reference.write_text(KERNEL.format(passes=passes), encoding="utf-8")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--same", type=int, default=100, help="cells of identical code (default: 100)")
    parser.add_argument("--slower", type=int, default=20, help="cells with more work (default: 20)")
    parsed = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        base = suite(Path(folder, "base"), 20)
        for name, passes, cells in (
            ("identical code", 20, parsed.same),
            ("15% more work", 23, parsed.slower),
        ):
            new = suite(Path(folder, str(passes)), passes)
            sizes = range(2000, 2000 + 100 * cells, 100)
            found = []
            for start in range(
                0, cells, 10
            ):  # Gates of ten cells: one of them all would be stricter on each.
                table = npbench.gate(
                    base, new, frameworks="numpy", parameters={"N": sizes[start : start + 10]}
                )
                found += list(zip(table.verdict, table.trials, strict=True))
                verdicts = [verdict for verdict, _ in found]
                tally = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts)))
                print(
                    f"{name}: {len(found)} cells, {sum(pairs for _, pairs in found)} pairs: {tally}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
