"""Drive models through MLPerf's scenarios on backends; check and store latency, throughput and accuracy."""

import argparse
from typing import Any

from npbench.cli import parsing, trace_flags
from npbench.cli.printing import exit_code, print_json, progress_bar, say

# MLHarness's flags, with their types, placeholders and meanings.
_TEST_FLAGS: dict[str, tuple[type, str, str]] = {
    "dataset": (str, "NAME", "a dataset in place of the model's own"),
    "dataset_path": (str, "PATH", "a dataset's manifest, or a folder in place of DATA_DIR"),
    "count": (int, "N", "use only so many of the dataset's samples"),
    "max_batchsize": (int, "N", "the most samples in one call (default: the manifest's, or 1)"),
    "time": (float, "SECONDS", "the least that a test lasts (default: 10; in a gate, 1)"),
    "qps": (float, "RATE", "Server's rate, or the one that Offline expects (default: calibrated)"),
    "max_latency": (
        float,
        "SECONDS",
        "Server's bound on the 99th percentile (default: 0.1, more for a slow model)",
    ),
    "samples_per_query": (int, "N", "in MultiStream (default: 8)"),
    "mlperf_conf": (str, "FILE", "LoadGen's settings"),
    "user_conf": (str, "FILE", "settings over those of --mlperf_conf"),
    "model_name": (str, "NAME", "the model's name in those two files"),
    "gpu_id": (int, "N", "the CUDA device (default: 0)"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models", nargs="*", metavar="MODEL", help="names, globs or manifest files (default: digits)"
    )
    _flag(parser, "model_path", metavar="FILE", help="a model's manifest")
    add_test(parser)
    parser.add_argument(
        "--accuracy", action="store_true", help="answer every sample once, and score the answers"
    )
    _flag(parser, "find_peak_performance", action="store_true", help="search for Server's highest VALID rate")
    _flag(parser, "log_dir", metavar="DIR", help="for LoadGen's logs (default: mlperf_logs/RUN)")
    parser.add_argument(
        "--threads", type=_numbers, metavar="N[,N]", help="thread limits (default: every usable core)"
    )
    parser.add_argument(
        "--pin", type=_numbers, metavar="CORE[,CORE]", help="keep timing workers on these cores"
    )
    parser.add_argument(
        "--trials", type=int, default=1, metavar="N", help="fresh processes per cell (default: 1)"
    )
    limit: dict[str, Any] = {"type": float, "metavar": "SECONDS"}
    parser.add_argument("-t", "--timeout", default=200.0, **limit, help="limit of each batch (default: 200)")
    parser.add_argument(
        "--compile-timeout", **limit, help="limit of fetching and loading (default: 3 × -t, ≥ 60)"
    )
    parsing.add_execution(parser)
    trace_flags.add(parser)
    parsing.add_json(parser)


def add_test(parser: Any) -> None:
    """What `infer` and `gate` both take."""
    # One name after each flag, so that MODEL may follow.
    names: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME[,NAME]"}
    parser.add_argument(
        "--backend", **names, help="onnxruntime, pytorch or a suite's (default: all of the model's)"
    )
    parser.add_argument(
        "--scenario", **names, help="SingleStream (the default), MultiStream, Server, Offline or all"
    )
    for name, (kind, metavar, meaning) in _TEST_FLAGS.items():
        _flag(parser, name, type=kind, metavar=metavar, help=meaning)
    _flag(parser, "use_gpu", type=int, choices=(0, 1), nargs="?", const=1, help="run on a CUDA device")


def test_settings(parsed: argparse.Namespace) -> dict[str, Any]:
    """Those of `add_test` that were given, but for --backend and --scenario."""
    given = {name: value for name in _TEST_FLAGS if (value := getattr(parsed, name)) is not None}
    return given | ({"use_gpu": True} if parsed.use_gpu else {})


def execute(parsed: argparse.Namespace) -> int:
    from npbench.api.inferring import infer
    from npbench.cli.cell_tables import tally
    from npbench.cli.model_tables import print_models
    from npbench.reports import remarks
    from npbench.reports.frames import records

    same = "scenario model_path accuracy find_peak_performance log_dir threads pin trials timeout compile_timeout"
    with progress_bar() as progress:
        table = infer(
            parsed.models,
            parsed.backend,
            **test_settings(parsed),
            **{name: getattr(parsed, name) for name in same.split()},
            **parsing.execution(parsed),
            **trace_flags.options(parsed),
            suites=parsed.suite,
            progress=progress,
        )
    cells = records(table)
    if parsed.json:
        objects = [_flattened(cell) for cell in cells]
        print_json(objects[0] if len(objects) == 1 else objects)
        for warning in remarks.warnings(cells):
            say(warning, error=True)
    else:
        print_models(cells)
        say(f"{tally(cells) or 'no cells'}; stored in {parsed.db} as run {table.attrs['run']}")
    if table.attrs["logs"]:
        say(f"LoadGen's logs are in {table.attrs['logs']}", error=parsed.json)
    return exit_code(table.attrs)


def _flattened(cell: dict[str, Any]) -> dict[str, Any]:
    """A cell with its scores, verdict and throughput at the top level too."""
    metrics = cell["metrics"] or {}
    names = {"model": cell["benchmark"], "backend": cell["framework"], "scenario": cell["preset"]}
    return (
        metrics.get("accuracy", {})
        | names
        | {name: metrics.get(name) for name in ("verdict", "throughput")}
        | cell
    )


def _flag(parser: Any, name: str, **options: Any) -> None:
    """Spelt with underscores, as in MLHarness, or with hyphens, as our other flags are."""
    parser.add_argument(*dict.fromkeys((f"--{name}", f"--{name.replace('_', '-')}")), **options)


def _numbers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f'"{text}" should be like 2 or 1,2') from None
