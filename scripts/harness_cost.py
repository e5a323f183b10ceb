"""Print what the harness itself costs in time and memory, beside its targets. Run it on an idle machine."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import npbench

COMMAND = [sys.executable, "-m", "npbench"]


def wall_seconds(*arguments: str, repeat: int) -> float:
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def seconds_per_trial() -> float:
    run = ("run", "-b", "gemm", "-f", "numpy", "-p", "tiny", "-r", "3", "--trials")
    return (wall_seconds(*run, "22", repeat=3) - wall_seconds(*run, "2", repeat=3)) / 20


def empty_kernel_seconds() -> float:
    Path("empty.py").write_text("def kernel():\n    return 1\n", encoding="utf-8")
    return float(npbench.run(file="empty.py", frameworks="numpy", repeat=1000).median_s[0])


def memory_ratio(name: str, preset: str) -> float:
    """The most that any worker holds, mapped files and temporaries included, over the inputs and outputs."""
    bench = npbench.Benchmark(name)
    data = bench.get_data(preset)
    result = bench.reference()(*(data[argument] for argument in bench.info["input_args"]))
    arrays = [*data.values(), result, *(data[argument] for argument in bench.info["output_args"])]
    size = sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))
    del data, result, arrays
    peak = 0
    arguments = ("run", "-b", name, "-f", "numpy", "-p", preset, "--protocol", "smoke")
    with psutil.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL) as parent:
        while parent.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(child.memory_info().rss for child in parent.children()))
            time.sleep(0.005)
    if parent.returncode:
        raise SystemExit(f"{name} failed at {preset}")
    return peak / size


def slowest_initialiser() -> tuple[float, str]:
    times = []
    for name in npbench.list_benchmarks().name:
        bench = npbench.Benchmark(name)
        start = time.perf_counter()
        bench.get_data("S")
        times.append((time.perf_counter() - start, name))
    return max(times)


def main() -> None:
    def show(what: str, value: float, unit: str, target: float) -> None:
        print(
            f"{what:42}{value:7.2f} {unit:3} target: under {target:g} {unit}{'' if value < target else '  MISSED'}"
        )

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        show("npbench --help", wall_seconds("--help", repeat=11), "s", 0.3)
        show("npbench list benchmarks", wall_seconds("list", "benchmarks", repeat=11), "s", 0.3)
        show("one more NumPy trial at tiny", seconds_per_trial(), "s", 0.3)
        show("an empty kernel reads", empty_kernel_seconds() * 1e6, "µs", 2)
        seconds, name = slowest_initialiser()
        show(f"slowest initialiser at S ({name})", seconds, "s", 1)
        for name in ("gemm", "atax"):
            show(f"peak memory over data, {name} at M", memory_ratio(name, "M"), "×", 4)


if __name__ == "__main__":
    main()
