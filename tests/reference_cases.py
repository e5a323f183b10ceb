"""The built-in references without the harness: their inputs, and the recorded cases in tests/cases."""

import importlib.util
import json
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "tests" / "cases"

# By the precision of the real part. Each element may be off by this share of its size plus the array's mean.
TOLERANCES = {np.dtype(np.float64): 1e-9, np.dtype(np.float32): 1e-4}


@dataclass(frozen=True)
class Case:
    """One recorded call: its arguments before, those it overwrote, and what it returned."""

    name: str
    benchmark: str
    inputs: dict[str, np.ndarray]
    overwritten: dict[str, np.ndarray]
    returned: list[np.ndarray]

    def arguments(self) -> dict[str, Any]:
        """Fresh copies of the inputs, by name and in call order, with scalars as Python numbers."""
        values = {name: self.inputs[name] for name in load_descriptor(self.benchmark)["input_args"]}
        return {name: value.copy() if value.ndim else value.item() for name, value in values.items()}

    def check(self, arguments: dict[str, Any], result: Any) -> None:
        """Assert that a call which left `arguments` behind and returned `result` did what was recorded."""
        returned = () if result is None else result if isinstance(result, tuple) else (result,)
        assert len(returned) == len(self.returned), (
            f"{self.name}: returned {len(returned)} values, expected {len(self.returned)}"
        )
        for position, (got, want) in enumerate(zip(returned, self.returned, strict=True)):
            assert_matches(got, want, f"{self.name}: returned value {position}")
        for name, before in self.inputs.items():
            if name in self.overwritten:
                assert_matches(arguments[name], self.overwritten[name], f"{self.name}: argument {name}")
            elif before.ndim:
                np.testing.assert_array_equal(
                    arguments[name], before, err_msg=f"{self.name}: {name} must not change", strict=True
                )


def benchmark_names(tag: str | None = None) -> list[str]:
    names = sorted(path.stem for path in (ROOT / "bench_info").glob("*.json"))
    return [name for name in names if tag is None or tag in load_descriptor(name)["tags"]]


def case_names() -> list[str]:
    """A benchmark's first case has its name; further ones are `<benchmark>.<label>`."""
    return sorted(path.stem for path in CASES.glob("*.npz"))


def load_case(name: str) -> Case:
    with np.load(CASES / f"{name}.npz") as archive:
        groups: dict[str, dict[str, np.ndarray]] = {"in": {}, "out": {}, "ret": {}}
        for key in archive.files:
            group, _, member = key.partition(".")
            groups[group][member] = archive[key]
    returned = [groups["ret"][position] for position in sorted(groups["ret"], key=int)]
    return Case(name, name.partition(".")[0], groups["in"], groups["out"], returned)


def load_descriptor(benchmark: str) -> dict[str, Any]:
    return json.loads((ROOT / "bench_info" / f"{benchmark}.json").read_text(encoding="utf-8"))["benchmark"]


def load_reference(benchmark: str) -> Callable:
    """Load by file path, so that the references are checked without the harness."""
    descriptor = load_descriptor(benchmark)
    path = ROOT / "benchmarks" / descriptor["relative_path"] / f"{descriptor['module_name']}_numpy.py"
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, descriptor["func_name"])


def make_inputs(name: str, preset: str, **overrides: int) -> dict[str, Any]:
    """The reference's arguments, by name and in call order."""
    descriptor = load_descriptor(name)
    values = descriptor["parameters"][preset] | overrides
    if init := descriptor.get("init"):
        path = ROOT / "benchmarks" / descriptor["relative_path"] / f"{descriptor['module_name']}.py"
        made = runpy.run_path(str(path))[init["func_name"]](*(values[key] for key in init["input_args"]))
        values.update(zip(init["output_args"], made if isinstance(made, tuple) else (made,), strict=True))
    return {key: values[key] for key in descriptor["input_args"]}


def run(name: str, inputs: dict[str, Any]) -> list[np.ndarray]:
    """The reference's returned values, then the arguments that it wrote. `inputs` stay as they are."""
    written = {key: inputs[key].copy() for key in load_descriptor(name)["output_args"]}
    result = load_reference(name)(*(inputs | written).values())
    returned = () if result is None else result if isinstance(result, tuple) else (result,)
    return [np.asarray(output) for output in (*returned, *written.values())]


def assert_matches(got: Any, want: np.ndarray, label: str) -> None:
    """Same shape and dtype; integers exactly, floats to a tolerance scaled to the array."""
    got = np.asarray(got)
    assert got.shape == want.shape, f"{label} has shape {got.shape}, expected {want.shape}"
    assert got.dtype == want.dtype, f"{label} has dtype {got.dtype}, expected {want.dtype}"
    if np.issubdtype(want.dtype, np.inexact):
        rtol = TOLERANCES[want.real.dtype]
        atol = rtol * np.abs(want).mean()
        np.testing.assert_allclose(got, want, rtol=rtol, atol=atol, equal_nan=False, err_msg=label)
    else:
        np.testing.assert_array_equal(got, want, err_msg=label)
