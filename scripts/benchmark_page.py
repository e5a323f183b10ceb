"""Print docs/benchmarks.md from the descriptors."""

import npbench

INTRODUCTION = """\
# Benchmarks

<!-- Generated: python scripts/benchmark_page.py > docs/benchmarks.md -->

The selection, names, argument order and presets `S`, `M`, `L` and `paper` are those of NPBench (Alexandros Nikolaos
Ziogas, Tal Ben-Nun, Timo Schneider and Torsten Hoefler, "NPBench: A Benchmarking Suite for High-Performance NumPy",
ICS 2021). Each reference keeps the loops and array operations of NPBench's definition, so timings can be set beside
published ones. The code and the inputs are our own. Inputs are seeded, well-conditioned and asymmetric, and `tiny`
has unequal dimensions, so that a swapped index shows.

The notes say where a definition departs from the textbook, and why a tolerance is loosened.

| benchmark | what it computes | tags | the problem comes from | notes |
|---|---|---|---|---|"""


def main() -> None:
    print(INTRODUCTION)
    for name in npbench.list_benchmarks().name:
        info = npbench.Benchmark(name).info
        notes = [info.get("note", "")]
        if "outlier_share" in info:
            notes.append(f"{info['outlier_share']:.1%} of the points may differ. {info['tolerance_reason']}")
        tags = " ".join(f"`@{tag}`" for tag in info["tags"])
        texts = (f"`{name}`", info["name"], tags, info["source"], " ".join(notes).strip())
        print("| " + " | ".join(text.replace("|", "\\|").replace("*", "\\*") for text in texts) + " |")


if __name__ == "__main__":
    main()
