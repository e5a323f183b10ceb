"""The public functions. Each hands its options to one capability, and returns what that found as a frame.

A function imports its capability when it is called, so that nobody waits for those that they do not use.
"""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import pandas as pd

from npbench.arguments import DATABASE, Names, PathLike, Paths, given
from npbench.frames import frame, records
from npbench.measure.options import CheckOptions, RunOptions
from npbench.models.options import InferOptions
from npbench.records import Findings
from npbench.regress.options import CompareOptions, GateOptions, HistoryOptions
from npbench.report.options import PlotOptions, ReportOptions
from npbench.reproduce.options import ReplayOptions
from npbench.results.options import ResultsOptions
from npbench.share.options import ImportOptions, PushOptions, ServeOptions

_P = ParamSpec("_P")
_Options = TypeVar("_Options")


def _taking(
    options: Callable[_P, _Options],
) -> Callable[[Callable[[_Options], Findings[Any]]], Callable[_P, pd.DataFrame]]:
    """Make the fields of a class of options the arguments of a function."""

    def decorate(function: Callable[[_Options], Findings[Any]]) -> Callable[_P, pd.DataFrame]:
        signature = inspect.signature(options).replace(return_annotation=pd.DataFrame)

        @functools.wraps(function, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def call(*arguments: _P.args, **keywords: _P.kwargs) -> pd.DataFrame:
            return frame(function(options(*arguments, **keywords)))

        vars(call)["__signature__"] = signature
        return call

    return decorate


@_taking(RunOptions)
def run(options: RunOptions) -> Findings[Any]:
    """Measure benchmarks on frameworks, store every trial in `db`, and return one row per cell.

    The arguments are those of `npbench run`; `parameters` is its `--set`, and a list there is a sweep. A failed
    cell is a row, not an exception. The frame's `attrs` hold the `run` id, whether it `failed`, `problems` with
    descriptors that were left out, and `notes`.
    """
    from npbench.measure import session
    from npbench.reproduce.stored_request import asked
    from npbench.tracing import Tracer

    return session.run(*asked(options), options, Tracer.of(options))


def measure(
    function: Callable[..., Any], *arguments: Any, db: PathLike | None = None, **options: Any
) -> pd.DataFrame:
    """Measure `function(*arguments)` on every installed framework, and return its cells, the fastest first.

    It may be a lambda, a method or a `functools.partial`. Copies of it and of all that it uses go to the workers,
    so your data are left as they are. `options` are those of `run`, such as `frameworks` and `protocol`. Nothing is
    stored without `db`. The last of the frame's `attrs["notes"]` names the fastest port, and the call of `port`
    that writes it.
    """
    from npbench.measure.function import as_script
    from npbench.port import functions

    with as_script(function, arguments) as script:
        table = run(file=script.target, db=script.folder / DATABASE if db is None else db, **options)
    cells: list[Any] = [cell | {"offered": None} for cell in records(table)]
    tolerance = given(rtol=options.get("rtol"), atol=options.get("atol"))
    if winner := functions.remember(function, cells, tolerance):
        table.attrs["notes"].append(winner)
    return table.sort_values("speedup", ascending=False, kind="stable", ignore_index=True)


def port(target: PathLike | Callable[..., Any], *arguments: Any, **options: Any) -> dict[str, Any]:
    """Write a port as a file, once both its function and its `drop_in` have been checked against the reference.

    `target` is `FILE.py[:FUNCTION]` or a benchmark, which a framework may follow; or a function, which its
    arguments follow. `options` are those of `npbench port`, such as `framework`, `variant`, `output` and `force`.
    Returns the `path`, `text`, `framework`, `variant`, `origin`, `status`, `reason`, `usage` and `notes`, and
    raises `UsageError` where the command would write nothing.
    """
    from npbench.port import export, functions
    from npbench.port.options import PortOptions

    if callable(target):
        return dict(functions.port(target, arguments, options))
    return dict(export.port(PortOptions(target, *arguments, **options)))


@_taking(CheckOptions)
def check(options: CheckOptions) -> Findings[Any]:
    """Audit each benchmark and compare each port with its reference, in `jobs` processes. Nothing is stored.

    A row's `check` is `audit`, `port` or, with `fuzz=N`, `fuzz`. Such a row counts its `cases`, and has the `command`
    that repeats a failure. The frame's `attrs` are those of `run`.
    """
    from npbench.measure.check import check

    return check(options)


@_taking(InferOptions)
def infer(options: InferOptions) -> Findings[Any]:
    """Drive models with MLPerf's LoadGen, store every trial in `db`, and return one row per cell.

    The arguments are those of `npbench infer`. The frame's `attrs` are as for `run`, with the folder of the `logs`.
    """
    from npbench.models.infer import infer

    return infer(options)


@_taking(ResultsOptions)
def results(options: ResultsOptions) -> Findings[Any]:
    """Return the latest cells, or those of one `run`, which is an id, a label or `last`.

    `suites` only gives tags their meaning.
    """
    from npbench.results import queries, summaries

    return Findings(queries.read(options).cells, summaries.COLUMNS)


@_taking(PlotOptions)
def plot(options: PlotOptions) -> Findings[Any]:
    """Write a figure as PNG, PDF or SVG, by default to `<kind>.png`, and return the cells as it shows them.

    `kind` is `heatmap`, `derived`, `lines`, `scaling`, `latency`, `first-call`, `pareto` or `roofline`. A figure
    shows one machine and, unless they are its subject, one preset and thread limit: those measured last, unless
    the arguments choose. The frame's `attrs["notes"]` say what that left out.
    """
    from npbench.report.plot import plot

    return plot(options)


@_taking(ReportOptions)
def report(options: ReportOptions) -> Findings[Any]:
    """Write one self-contained page of the latest cells, or those of one run, with their history; return the cells.

    Unless `unredacted`, the page holds no absolute path, no host's name and nothing that a worker printed.
    The frame's `attrs["notes"]` say what the page left out to stay under 10 MB.
    """
    from npbench.report.page.write import report

    return report(options)


@_taking(HistoryOptions)
def history(options: HistoryOptions) -> Findings[Any]:
    """Return a row for each series, with lists of its `points`, its `steps` and its open `regressions`.

    `threshold` is the smallest step that counts, in percent. `suites` only gives tags their meaning.
    """
    from npbench.regress.history import history

    return history(options)


@_taking(CompareOptions)
def compare(options: CompareOptions) -> Findings[Any]:
    """Compare two runs in `db` (an id, a label or `last`), or the latest cells of two database files.

    The base may also be a server, as `URL` or `URL#RUN`.
    `threshold` is the smallest change that counts, in percent, and `accept` names what was removed on purpose. The
    frame's `attrs` say whether anything regressed (`failed`), whether there was anything to compare (`compared`),
    and whether a cell looks slower on too few trials to tell (`undecided`).
    """
    from npbench.share.remote_base import compare

    return compare(options)


@_taking(GateOptions)
def gate(options: GateOptions) -> Findings[Any]:
    """Measure a `base` and a `new` side now, and return a verdict for each cell.

    They take turns in at least `trials` pairs of processes, and nothing is stored without `db`.
    A side is a suite folder, a git revision of one (`REV` or `FOLDER@REV`), or a Python interpreter. With `models`,
    `settings` holds further arguments of `infer`, such as `time` and `qps`. `accept` names the benchmarks or ports
    that were removed on purpose, and the benchmarks whose inputs or answers are meant to have changed.
    """
    from npbench.regress.gate import gate

    return gate(options)


@_taking(ReplayOptions)
def replay(options: ReplayOptions) -> Findings[Any]:
    """Measure a run's cells again in their order, store them in `db` as a new run, and compare as `compare` does.

    `run` is an id, a label, `last`, or an archive of `pack`, unpacked or not. Replaying an archive runs its code.
    `python` gives frameworks other interpreters, by name. The frame's `attrs` also hold the new `run` and the
    `differences` from the original run, which `announce` hears before anything is measured; `dry_run` stops there.
    """
    from npbench.reproduce.replay import replay

    return replay(options)


def pack(
    run: str = "last", output: PathLike | None = None, *, db: PathLike = DATABASE, suites: Paths | None = None
) -> dict[str, Any]:
    """Write a run's results, sources and pinned requirements, with npbench itself, as one archive for `replay`.

    It is a tar file if `output` ends in .tar, .tar.gz or .tgz, and else a zip file. `suites` are folders that have
    moved since the run. Returns the `run`'s id, the `archive`'s path, its `files` and `bytes`, and `notes`.
    """
    from npbench.reproduce.pack import pack

    return pack(run, output, db, suites)


def merge(databases: Paths, *, db: PathLike = DATABASE) -> pd.DataFrame:
    """Add the results in other `databases` to `db`.

    They may be NPBench's, and are left as they are. All of them are taken in, or none.
    The frame says how many `runs`, `cells` and `trials` each `file` added.
    """
    from npbench.results.merge import merge

    return frame(merge(databases, db))


@_taking(ImportOptions)
def import_results(options: ImportOptions) -> Findings[Any]:
    """Store the JSON `files` of Google Benchmark or pytest-benchmark in `db`, all of them or none.

    The arguments are those of `npbench import`. The frame has a row for each `run`, which says whether it is `new`.
    """
    from npbench.share.importing.runs import import_results

    return import_results(options)


def push(url: str, **options: Any) -> dict[str, Any]:
    """Send a server the `runs` of `db` that it lacks, with the token in NPBENCH_TOKEN; or feed a project of `dana`.

    Returns how many `runs`, `cells` and `trials` were new there, or how many `builds`, `series` and `samples` Dana
    got; `notes`; and as `problems`, a line for each run that is too large for the server.
    """
    from npbench.share.push import push

    return push(PushOptions(url, **options))


def serve(*, announce: Callable[[str], None] = print, **options: Any) -> None:
    """Serve `db` until interrupted. `options` are those of `npbench serve`, and `announce` hears the address."""
    from npbench.share.service.serve import serve

    serve(ServeOptions(**options), announce)


def list_runs(db: PathLike = DATABASE) -> pd.DataFrame:
    """Return the stored runs, oldest first, each with its hardware, environment and plan."""
    from npbench.results.queries import list_runs

    return frame(list_runs(db))


def list_benchmarks(
    names: Names | None = None, *, search: Names | None = None, suites: Paths | None = None
) -> pd.DataFrame:
    """List benchmarks with their tags, their presets and the frameworks that have written ports of them."""
    from npbench.suites.listing import list_benchmarks

    return frame(list_benchmarks(names, search, suites))


def list_frameworks(
    names: Names | None = None, *, search: Names | None = None, suites: Paths | None = None
) -> pd.DataFrame:
    """List frameworks as their descriptors give them. `doctor` says which of them work here."""
    from npbench.suites.listing import list_frameworks

    return frame(list_frameworks(names, search, suites))


def list_models(names: Names | None = None, *, suites: Paths | None = None) -> pd.DataFrame:
    """List models with the backends that their manifests have graphs for."""
    from npbench.models.listing import list_models

    return frame(list_models(names, suites))


def doctor(
    frameworks: Names | None = None, *, install: Names | None = None, suites: Paths | None = None
) -> pd.DataFrame:
    """Say which frameworks work on this machine, by loading each in a process of its own.

    A row's `fix` is a shell command that gets what the framework lacks.
    Those in `install` first get an environment of their own. `attrs["machine"]` describes the hardware and tools.
    """
    from npbench.doctor.diagnosis import doctor

    return frame(doctor(frameworks, install, suites))


def new(
    name: str | None = None, suite: PathLike = ".", *, source: str | None = None, suites: Paths | None = None
) -> list[Path]:
    """Write a benchmark's descriptor, initialiser and reference into `suite`, and return their paths.

    With `source`, they are copies of that benchmark's, or of that framework's files, and `name` may be left out.
    """
    from npbench.suites.scaffold import new

    return new(name, suite, source, suites)
