"""The tracing flags of `run` and `infer`."""

import argparse
from typing import Any

from npbench.profiling import levels


def add(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trace_level",
        "--trace-level",
        default=levels.OFF,
        metavar="LEVEL",
        help=f"record nested spans down to one of {', '.join(levels.NAMES)}; traced timings are never ranked",
    )
    parser.add_argument(
        "--trace_to",
        "--trace-to",
        metavar="FILE|URL",
        help="a Chrome trace file or a collector's HTTP endpoint (default: npbench-trace.json)",
    )
    parser.add_argument(
        "--trace_protocol",
        "--trace-protocol",
        metavar="NAME",
        help="otlp or zipkin (default: zipkin for port 9411 or the path /api/v2/spans, else otlp)",
    )


def options(parsed: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(parsed, name) for name in ("trace_level", "trace_to", "trace_protocol")}
