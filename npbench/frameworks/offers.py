"""The variants that a framework's class has of each benchmark, as JSON values."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from npbench.catalog.benchmark import Benchmark
from npbench.errors import one_line
from npbench.frameworks.base import Framework
from npbench.records import BenchmarkSpec


def offers(framework: Framework, benchmarks: Iterable[BenchmarkSpec]) -> list[list[dict[str, Any]] | str]:
    return [_offer(framework, Benchmark.from_spec(spec)) for spec in benchmarks]


def _offer(framework: Framework, bench: Benchmark) -> list[dict[str, Any]] | str:
    """A benchmark's variants, or why they cannot be listed: that is no reason to give up on the others."""
    try:
        return [dataclasses.asdict(variant) for variant in framework.variants(bench)]
    except Exception as error:
        return f"listing the ports failed: {one_line(error)}"
