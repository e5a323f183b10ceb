"""The Framework class: how to load a port, and the strings that `timeit` runs."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from npbench.errors import Unsupported
from npbench.frameworks import derived_files
from npbench.frameworks.variants import choose_variants
from npbench.machine import usable_cores
from npbench.records import DECORATOR, DROP_IN, FrameworkSpec, Kernel, Variant
from npbench.spans.recorder import Recorder
from npbench.suites.benchmark import Benchmark

if TYPE_CHECKING:
    from npbench.frameworks.array_module import ArrayModule

NOT_ARRAYS = (int, float, str, bytes, list, tuple, dict)
# Subclasses call `super().__init__(fname)` with the name alone, so the loader leaves the descriptor here.
RESOLVED: dict[str, FrameworkSpec] = {}


class Framework:
    """Runs ports that take and return NumPy arrays. A subclass overrides what is special about it."""

    #: The variants that `port_text` or `derive` can make from a reference.
    derived_variants: tuple[str, ...] = ()
    #: Whether the class has `decorate`, and so the variant `decorator`.
    has_decorator = False
    #: Whether calls return before their work is done. If so, the strings call `synchronize`.
    asynchronous = False
    #: The installed distribution whose version counts, where that is not the descriptor's name.
    distribution: str | None = None
    #: NPBench's `--save-strict-sdfg` and `--load-strict-sdfg`.
    save_strict = False
    load_strict = False

    def __init__(self, fname: str) -> None:
        if fname not in RESOLVED:
            # Imported late: workers get resolved descriptors and need no pydantic.
            from npbench.suites import current_folder

            RESOLVED[fname] = current_folder.catalog().framework(fname)
        self.fname = fname
        self.spec = RESOLVED[fname]
        self.info = dict(self.spec.info)
        if "array_module" in self.info:
            self.asynchronous = True  # For all we know.
            self.derived_variants = self.derived_variants or ("default",)

    # The framework itself

    def prepare(self) -> None:
        """Import and configure the framework, before anything else is asked of it. Raises `Unavailable`."""
        _ = self.array_module

    def version(self) -> str:
        import importlib.metadata  # Late: a trial never asks.

        module = self.info.get("array_module", "").partition(".")[0]
        for name in filter(None, (self.distribution, self.fname, module)):
            try:
                return importlib.metadata.version(name)
            except importlib.metadata.PackageNotFoundError:
                continue
        return "unknown"

    def settings(self) -> dict[str, Any]:
        """What decides speed or precision, as JSON values, asked after a trial. Users see a `warning`."""
        return {"device": self.info["arch"]} | (self.array_module.settings() if self.array_module else {})

    def attach_profiler(self, recorder: Recorder) -> None:
        """Give a trial's recorder the framework's profiler of operators, if it has one. Called before `load`."""

    @functools.cached_property
    def threads(self) -> int:
        """How many threads this process may use."""
        return int(os.environ.get("NPBENCH_THREADS") or usable_cores())

    @functools.cached_property
    def array_module(self) -> "ArrayModule | None":
        if "array_module" not in self.info:
            return None
        from npbench.frameworks.array_module import ArrayModule

        return ArrayModule(self.info["array_module"])

    # Arrays

    def copy_func(self) -> Callable[[Any], Any]:
        """Host array to a fresh framework array."""
        import numpy as np  # Late: the parent lists a class's ports, and need not pay for it.

        return self.array_module.copy if self.array_module else np.copy

    def copy_back_func(self) -> Callable[[Any], Any]:
        """Framework array to host array."""
        return self.array_module.copy_back if self.array_module else lambda array: array

    def synchronize(self, *values: Any) -> None:
        """Wait for `values`: the fresh copies before the clock starts, the result before it stops."""
        if self.array_module:
            self.array_module.synchronize(*values)

    def seed(self, seed: int) -> None:
        """Seed the framework's own copies of NumPy's and Python's random generators, if it has any."""

    def immutable(self) -> bool:
        """Whether ports must return the arrays that they update, because they cannot write to them."""
        import numpy as np

        probe = self.copy_func()(np.zeros(2))
        try:
            probe[0] = 1.0
        except (TypeError, ValueError, NotImplementedError):
            return True
        return False

    # Ports

    def fixed_at_load(self) -> tuple[type, ...]:
        """The types of argument whose values `load` may build into a written port. No other value is passed then."""
        own_loading = type(self).load is not Framework.load
        return NOT_ARRAYS if own_loading else ()

    def impl_files(self, bench: Benchmark) -> list[tuple[Path, str]]:
        return bench.port_files(self.info["postfix"], tuple(self.spec.longer_postfixes))

    def variants(self, bench: Benchmark) -> list[Variant]:
        """Every variant on offer, without loading any."""
        files = [(Path(path), name) for path, name in self.impl_files(bench)]
        written = [Variant(name, "written", str(path)) for path, name in files if path.is_file()]
        derived = [*self.derived_variants, *[DECORATOR] * self.has_decorator]
        return written + [Variant(name, "derived") for name in derived]

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        """Load one variant alone and compile it for `data`, the parameters and host inputs by name.

        A derived variant has a path too, if `port_text` made a file of it.
        """
        if variant.path is None:
            return self.derive(bench, variant.name, data)
        kernel = bench.function(Path(variant.path))
        if variant.origin == "derived" and self.array_module:
            return self.array_module.watched(kernel, Path(variant.path), bench, data)
        return kernel

    def load_drop_in(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        """The function `drop_in` of a variant's file, which has one: the port on NumPy arrays."""
        assert variant.path is not None
        self.load(bench, variant, data)  # It compiles, and keeps what it compiled.
        kernel = bench.function(Path(variant.path), DROP_IN)
        if variant.origin == "derived" and self.array_module:
            return self.array_module.watched(kernel, Path(variant.path), bench, data)
        return kernel

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str | None:
        """The derived variant `name` as the text of a Python file, or None if this class makes no files.

        The file defines the reference's function on the framework's arrays, as a written port does, and `drop_in`.
        Only `Unsupported` is a refusal. `prepare` has not been called, and the framework may not be installed.
        """
        if self.array_module is None:
            return None
        from npbench.frameworks.array_module import port_text

        return port_text(self.info, self.array_module, bench, data)

    def derive(self, bench: Benchmark, name: str, data: dict[str, Any]) -> Kernel:
        """Make the variant `name` from the reference. Raises `Unsupported` rather than risk being wrong."""
        if (text := self.port_text(bench, name, data)) is not None:
            return self.load(bench, Variant(name, "derived", str(derived_files.place(text))), data)
        raise Unsupported(f"{self.fname} cannot derive a port from the reference")

    def decorate(self, bench: Benchmark, data: dict[str, Any]) -> Kernel:
        """The reference, unedited, under the framework's own decorator, and compiled for `data`."""
        raise NotImplementedError

    def implementations(self, bench: Benchmark) -> list[tuple[Kernel, str]]:
        """The written variants, or else the derived ones. If overridden, this alone lists the ports."""
        data = bench.inputs or bench.get_data(next(iter(bench.info["parameters"])))
        loaded = []
        for variant in choose_variants(self.variants(bench)):
            try:
                loaded.append((self.load(bench, variant, data), variant.name))
            except Unsupported:
                continue
        return loaded

    # The strings

    def imports(self) -> dict[str, Any]:
        """Names that the setup and exec strings may use."""
        return {"__npb_sync": self.synchronize} if self.asynchronous else {}

    def copy_name(self, argument: str) -> str:
        return f"__npb_{self.info['prefix']}_{argument}"

    def args(self, bench: Benchmark, impl: Kernel | None = None) -> list[str]:
        arrays = bench.info["array_args"]
        return [self.copy_name(name) if name in arrays else name for name in bench.info["input_args"]]

    def out_args(self, bench: Benchmark, impl: Kernel | None = None) -> list[str]:
        """The names that setup binds to fresh copies, in `array_args` order."""
        return [self.copy_name(name) for name in bench.info["array_args"]]

    def mutable_args(self, bench: Benchmark, impl: Kernel | None = None) -> list[str]:
        """The later name of `out_args`. Overriding either works."""
        return self.out_args(bench, impl)

    def inout_args(self, bench: Benchmark, impl: Kernel | None = None) -> list[str]:
        """The copies that hold outputs after a call, in `output_args` order."""
        return [self.copy_name(name) for name in bench.info["output_args"]]

    def arg_str(self, bench: Benchmark, impl: Kernel | None = None) -> str:
        if "passing" not in bench.info:
            return ", ".join(self.args(bench, impl))
        return bench.spelt(dict(zip(bench.info["input_args"], self.args(bench, impl), strict=True)))

    def out_arg_str(self, bench: Benchmark, impl: Kernel | None = None) -> str:
        return ", ".join(self.mutable_args(bench, impl))

    def setup_str(self, bench: Benchmark, impl: Kernel | None = None) -> str:
        names = self.mutable_args(bench, impl)
        arrays = bench.info["array_args"]
        sources = {self.copy_name(name): name for name in arrays}
        # A subclass may name the copies its own way, and then their order says what they are copies of.
        originals = [sources[name] for name in names] if sources.keys() >= set(names) else arrays
        steps = [f"{name} = __npb_copy({original})" for name, original in zip(names, originals, strict=True)]
        if self.asynchronous:
            steps.append(f"__npb_sync({', '.join(names)})")
        return "; ".join(steps) or "pass"

    def exec_str(self, bench: Benchmark, impl: Kernel | None = None) -> str:
        call = f"__npb_result = __npb_impl({self.arg_str(bench, impl)})"
        # Without the wait we would time the queue. A lazy library updates arguments lazily too.
        awaited = ["__npb_result", *(self.inout_args(bench, impl) if self.array_module else ())]
        return f"{call}; __npb_sync({', '.join(awaited)})" if self.asynchronous else call
