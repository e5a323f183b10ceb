"""Print docs/benchmarks.md from the descriptors."""

from collections.abc import Iterable

import npbench

INTRODUCTION = """\
# Benchmarks

<!-- Generated: python scripts/benchmark_page.py > docs/benchmarks.md -->

There are 100 benchmarks: the 54 of NPBench, and 46 more from machine learning, data analysis and science. A tag selects
a group of them, as in `npbench run -b @ml`. `npbench show NAME` describes one, and
[Running benchmarks](running.md) says how to measure them.

| tag | selects |
|---|---|
| `@npbench` | NPBench's 54, which every comparison with NPBench uses |
| `@quick` | five of those, for a first look |
| `@ml` | layers, losses and an optimiser of neural networks, with float32 inputs |
| `@data` | clustering, search, grouping, joins, rolling windows, alignment and ranking |
| `@science` | simulations, solvers, option prices, and filters of images and signals |
| the others | a field, such as `@physics` or `@finance`, or a kind of code, such as `@stencil` or `@loops` |

Inputs are seeded, well-conditioned and asymmetric, and the preset `tiny` has unequal dimensions, so that a swapped
index shows. The notes say where a definition departs from the textbook, and why a tolerance is loosened.

## NPBench's 54

These benchmarks follow NPBench's (Alexandros Nikolaos Ziogas, Tal Ben-Nun, Timo Schneider and Torsten Hoefler,
"NPBench: A Benchmarking Suite for High-Performance NumPy", ICS 2021), and those tagged `@polybench` follow PolyBench's
in turn. The selection, the names, the arguments and the presets `S`, `M`, `L` and `paper` are NPBench's.

Each reference keeps the loops and array operations of NPBench's definition, so that timings can be set beside published
ones. Eleven short references match NPBench's token for token, as their definitions dictate. The input
values differ from NPBench's.
"""
OTHERS = """
## The other 46

Each is written from its method's definition, in ordinary NumPy, and has no written port: every framework runs what
[the compiler](compiler.md) derives from it. The tests check each against PyTorch, SciPy, pandas, scikit-learn or a
second formula. Iterations are fixed in number, results have the precision of the inputs, and any size may be 1.

`S`, `M` and `L` grow in that order. No paper has used these benchmarks, so `paper` is a size that the method has in
practice, such as the width of a language model's layer or a frame of video.
"""


def print_table(names: Iterable[str]) -> None:
    print("| benchmark | what it computes | tags | the problem comes from | notes |\n|---|---|---|---|---|")
    for name in names:
        info = npbench.Benchmark(name).info
        notes = [info.get("note", "")]
        if "outlier_share" in info:
            notes.append(f"{info['outlier_share']:.1%} of the points may differ. {info['tolerance_reason']}")
        tags = " ".join(f"`@{tag}`" for tag in info["tags"] if tag != "npbench")
        texts = (f"`{name}`", info["name"], tags, info["source"], " ".join(notes).strip())
        print("| " + " | ".join(text.replace("|", "\\|").replace("*", "\\*") for text in texts) + " |")


def main() -> None:
    theirs = list(npbench.list_benchmarks("@npbench").name)
    print(INTRODUCTION)
    print_table(theirs)
    print(OTHERS)
    print_table(name for name in npbench.list_benchmarks().name if name not in theirs)


if __name__ == "__main__":
    main()
