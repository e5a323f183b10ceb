"""A new suite entry that runs as it is."""

import json
import keyword
from pathlib import Path

from npbench.api.arguments import PathLike
from npbench.errors import UsageError

_INITIALISER = '''"""Inputs for {name}: seeded, and varied enough that a wrong port cannot match by chance."""

import numpy as np


def initialize(N: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(42)
    return rng.uniform(-1.0, 1.0, N), rng.uniform(-1.0, 1.0, N)
'''
_REFERENCE = '''"""The NumPy reference of {name}. Put your own computation here."""

import numpy as np


def kernel(x: np.ndarray, y: np.ndarray) -> None:
    y += 2.0 * x * x
'''


def new(name: str, suite: PathLike = ".") -> list[Path]:
    """Write a benchmark's descriptor, initialiser and reference into `suite`, and return their paths."""
    if not name.isidentifier() or keyword.iskeyword(name):
        raise UsageError(f'"{name}" cannot name a Python module; use letters, digits and underscores')
    descriptor = {
        "name": name,
        "short_name": name,
        "relative_path": name,
        "module_name": name,
        "func_name": "kernel",
        "tags": [],
        "parameters": {"tiny": {"N": 11}, "S": {"N": 1_000_000}, "M": {"N": 10_000_000}},
        "init": {"func_name": "initialize", "input_args": ["N"], "output_args": ["x", "y"]},
        "input_args": ["x", "y"],
        "array_args": ["x", "y"],
        "output_args": ["y"],
    }
    keys = ",\n".join(f"    {json.dumps(key)}: {json.dumps(value)}" for key, value in descriptor.items())
    root = Path(suite).expanduser()
    kernels = root / "npbench" / "benchmarks"
    folder = (kernels if kernels.is_dir() else root / "benchmarks") / name
    files = {
        root / "bench_info" / f"{name}.json": f'{{\n  "benchmark": {{\n{keys}\n  }}\n}}\n',
        folder / f"{name}.py": _INITIALISER.format(name=name),
        folder / f"{name}_numpy.py": _REFERENCE.format(name=name),
    }
    for path in files:
        if path.exists():
            raise UsageError(f"{path}: exists already; choose another name")
    for path, text in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}") from None
    return list(files)
