"""The options of `plot` and `report`."""

from dataclasses import dataclass

from npbench.arguments import PathLike
from npbench.options import option
from npbench.records import BASELINE
from npbench.results.options import ResultsOptions

KINDS = ("heatmap", "derived", "lines", "scaling", "latency", "first-call", "pareto", "roofline")


@dataclass(frozen=True)
class _Figure:
    output: PathLike | None = option(
        None, "-o --output", ".png, .pdf or .svg (default: KIND.png)", metavar="FILE"
    )


@dataclass(frozen=True, kw_only=True)
class PlotOptions(ResultsOptions, _Figure):
    kind: str = option("heatmap", "--kind", "(default: heatmap)", choices=KINDS)
    baseline: str = option(
        BASELINE, "--baseline", "what the heatmap divides by (default: numpy)", metavar="FRAMEWORK[/VARIANT]"
    )
    against: str | None = option(
        None,
        "--against",
        "for scaling: size, threads or a parameter; for pareto: memory, compile, energy or accuracy",
        metavar="AXIS",
    )
    end_to_end: bool = option(False, "--end-to-end", "show the cells of `run --end-to-end`")

    @property
    def file(self) -> PathLike:
        return f"{self.kind}.png" if self.output is None else self.output


@dataclass(frozen=True)
class _Page:
    output: PathLike = option("report.html", "-o --output", "the page (default: report.html)", metavar="FILE")


@dataclass(frozen=True, kw_only=True)
class ReportOptions(ResultsOptions, _Page):
    unredacted: bool = option(False, "--unredacted", "keep absolute paths, hosts' names and workers' output")
