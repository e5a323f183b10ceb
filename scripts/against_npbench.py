"""Compare our ports' speedups at preset S with those of NPBench's best ports.

    npbench run -b @npbench -p S -f numba jax dace_cpu torch onnxruntime --origin all --db ports.db
    python scripts/against_npbench.py ports.db

npbench-speedups.csv holds NumPy's time and the speedup of NPBench's best validated port (commit f2d7f27, `lib`
variants left out), from ten samples in one process on 2 shared cores of an AMD EPYC with the system's OpenBLAS.
JAX was timed with its input copy awaited. A blank is a missing or rejected port. Single cells are noisy.
"""

import argparse
from pathlib import Path
from statistics import geometric_mean

import pandas as pd

import npbench

TARGETS = {"numba": 2.0, "jax": 1.5, "dace_cpu": 1.2}
TENSOR_TARGET = 1.5
BEHIND = 1.5


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("db")
    parser.add_argument("--run", help="an id, a label or `last` (default: the latest cells)")
    parser.add_argument("--cells", action="store_true", help="print every benchmark's ratio too")
    parsed = parser.parse_args()
    cells = npbench.results(parsed.run, benchmarks="@npbench", preset="S", db=parsed.db).query(
        "suite == 'builtin' and overrides == ''"
    )
    if len(cells.groupby(["machine", "threads"])) != 1:
        raise SystemExit("the cells are not of one machine and thread limit; choose a run with --run")
    ours = cells.query("variant != 'lib'").pivot_table("speedup", "benchmark", "framework", "max")
    theirs = pd.read_csv(Path(__file__).with_name("npbench-speedups.csv"), index_col="benchmark")

    derived = cells.query("origin == 'derived'").pivot_table("speedup", "benchmark", "framework", "max")
    heads = "framework | benchmarks | derived alone | with written | NPBench's | ratio | target"
    print(f"| {heads} | over 1.5× slower than NPBench's |\n|---|--:|--:|--:|--:|--:|--:|---|")
    ratios = {name: (ours[name] / theirs[f"{name}_speedup"]).dropna() for name in TARGETS if name in ours}
    for name, ratio in ratios.items():
        sides = derived.reindex_like(ours)[name], ours[name], theirs[f"{name}_speedup"], ratio
        means = [geometric_mean(side[ratio.index]) for side in sides]
        behind = ", ".join(
            f"{benchmark} ({1 / value:.1f}×)" for benchmark, value in ratio[ratio < 1 / BEHIND].items()
        )
        figures = " | ".join(f"{value:.2f}×" for value in (*means, TARGETS[name]))
        print(f"| `{name}` | {len(ratio)} | {figures} | {behind or 'none'} |")

    dense = theirs.index.intersection(npbench.list_benchmarks(["@dense", "@ml"]).name)
    print("\n| framework | `@dense` and `@ml` benchmarks | speedup over NumPy | target |\n|---|--:|--:|--:|")
    for name in ours.columns.intersection(["torch", "onnxruntime"]):
        speedups = ours[name].reindex(dense).dropna()
        print(
            f"| `{name}` | {len(speedups)} of {len(dense)} | {geometric_mean(speedups):.2f}× | {TENSOR_TARGET}× |"
        )

    times = cells.query("framework == 'numpy'").set_index("benchmark").median_s * 1e3 / theirs.numpy_ms
    print(
        f"\nOur NumPy references take {geometric_mean(times.dropna()):.2f}× the time recorded for NPBench's."
    )
    if parsed.cells:
        print(pd.DataFrame({"numpy time": times, **ratios}).round(2).to_string())


if __name__ == "__main__":
    main()
