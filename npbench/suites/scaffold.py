"""A new suite entry that runs as it is: a blank one, or a copy."""

import contextlib
import json
import keyword
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from npbench.arguments import PathLike, Paths, texts
from npbench.errors import UsageError
from npbench.files import replacing
from npbench.records import BenchmarkSpec
from npbench.suites import descriptors
from npbench.suites.benchmark import Benchmark
from npbench.suites.catalog import Catalog
from npbench.suites.needed_files import needed
from npbench.suites.suite import FOLDERS, Suite

Files = dict[Path, bytes]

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


def new(name: str | None, suite: PathLike, source: str | None, suites: Paths | None) -> list[Path]:
    if name is None and source is None:
        raise UsageError("give a NAME for the new benchmark, or --from NAME to copy one")
    name = (source or "").rpartition(":")[2] if name is None else name
    if not name.isidentifier() or keyword.iskeyword(name):
        raise UsageError(f'"{name}" cannot name a Python module; use letters, digits and underscores')
    target = Suite("", Path(os.path.expanduser(suite)))
    try:
        files = _blank(name, target) if source is None else _copy(name, target, source, texts(suites))
        # Two copies may share a helper.
        shared = [path for path, content in files.items() if path.is_file() and path.read_bytes() == content]
        for path in files:
            if os.path.lexists(path) and (path not in shared or path.stem == name):
                raise UsageError(f"{path}: exists already; choose another name")
        for path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
        written = [path for path in files if path not in shared]
        with contextlib.ExitStack() as drafts:  # None takes its place until all are written.
            for path in written:
                drafts.enter_context(replacing(path)).write_bytes(files[path])
    except OSError as error:
        raise UsageError(f"{error.filename or suite}: {error.strerror}") from None
    return written


def _blank(name: str, target: Suite) -> Files:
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
    return _descriptor("benchmark", name, target, descriptor) | {
        target.kernels / name / f"{name}.py": _INITIALISER.format(name=name).encode(),
        target.kernels / name / f"{name}_numpy.py": _REFERENCE.format(name=name).encode(),
    }


def _copy(name: str, target: Suite, source: str, suites: tuple[str, ...]) -> Files:
    is_suite = any((target.root / folder).is_dir() for folder in FOLDERS.values())
    catalog = Catalog([*suites, *[target.root] * is_suite])
    prefix, _, bare = source.rpartition(":")
    if bare not in catalog.entries("benchmark", prefix) and bare in catalog.entries("framework", prefix):
        return _copy_framework(name, target, source, catalog)
    return _copy_benchmark(name, target, catalog.benchmark(source))


def _copy_benchmark(name: str, target: Suite, spec: BenchmarkSpec) -> Files:
    """Without its ports, which the first change to the reference would make wrong."""
    bench, kernels = Benchmark.from_spec(spec), Path(spec.kernels)
    renamed = {f"{name}_numpy.py": bench.reference_path}
    if bench.initialiser_path.is_file():
        renamed[f"{name}.py"] = bench.initialiser_path
    used = (path for paths in needed([replace(spec, extensions=())], []).values() for path in paths)
    helpers = [path for path in used if path.is_relative_to(kernels) and path not in renamed.values()]
    module = spec.info["module_name"]
    importing = re.compile(rf"^\s*(from|import)\b.*\b{re.escape(module)}(_numpy)?\b".encode(), re.MULTILINE)
    code = [*renamed.values(), *(path for path in helpers if path.suffix == ".py")]
    if any(importing.search(path.read_bytes()) for path in code):
        helpers += renamed.values()  # They may be imported under their old names.
    # Helpers are found by their place, so then the copy keeps the original's.
    stays = (
        helpers
        and ".." not in Path(spec.info["relative_path"]).parts
        and bench.folder.is_relative_to(kernels)
    )
    folder = spec.info["relative_path"] if stays else name
    names = {"short_name": name, "relative_path": folder, "module_name": name}
    return (
        _descriptor(
            "benchmark", name, target, spec.info | names | {"copied_from": f"{spec.suite}:{spec.name}"}
        )
        | {target.kernels / path.relative_to(kernels): path.read_bytes() for path in helpers}
        | {target.kernels / folder / file: path.read_bytes() for file, path in renamed.items()}
    )


def _copy_framework(name: str, target: Suite, source: str, catalog: Catalog) -> Files:
    suite, descriptor = catalog.find("framework", source)
    info = descriptors.read(descriptor, "framework")
    if name != descriptor.stem:  # Two columns under one heading could not be told apart.
        info |= {"simple_name": name, "full_name": name}
    used = needed([], [catalog.framework(source)]).get(suite.root, [])
    return _descriptor(
        "framework", name, target, info | {"copied_from": f"{suite.name}:{descriptor.stem}"}
    ) | {
        target.root / path.relative_to(suite.root): path.read_bytes()
        for path in used
        if path not in (descriptor, suite.root / "suite.json")
    }


def _descriptor(kind: str, name: str, target: Suite, info: dict[str, Any]) -> Files:
    keys = ",\n".join(f"    {json.dumps(key)}: {json.dumps(value)}" for key, value in info.items())
    return {target.root / FOLDERS[kind] / f"{name}.json": f'{{\n  "{kind}": {{\n{keys}\n  }}\n}}\n'.encode()}
