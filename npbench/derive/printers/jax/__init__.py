"""JAX: the program as pure values with static shapes, under one `jax.jit`."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.lowerings import values
from npbench.derive.printers.jax import library, staged, tuning
from npbench.derive.printers.jax.file import RESERVED, JaxPrinter
from npbench.derive.reader.entry import read_benchmark
from npbench.derive.reader.target import Target
from npbench.suites.benchmark import Benchmark

TARGET = Target(has=library.has, reserved=RESERVED, calls_back=True)


def text(read: Callable[[Target], n.Program]) -> str:
    return staged.text(read, TARGET, _tuned)


def _tuned(lowered: values.Lowered) -> JaxPrinter:
    return JaxPrinter(dataclasses.replace(lowered, program=tuning.tune(lowered.program, RESERVED)))


def port(bench: Benchmark, data: dict[str, Any]) -> str:
    return text(functools.partial(read_benchmark, bench, data))
