"""A benchmark: its descriptor, its files and its inputs."""

import copy
import functools
import glob
import importlib
import inspect
import os
import symtable
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from npbench import cache
from npbench.errors import Unavailable, UsageError, suggestion
from npbench.records import BenchmarkSpec
from npbench.suites import binding, source_texts, stamps
from npbench.suites.importing import PACKAGE, import_file, mount, package_root

#: How the arguments are passed that are not simply given in their turn. A user's function may have such.
PASSING = {
    inspect.Parameter.POSITIONAL_ONLY: "",
    inspect.Parameter.VAR_POSITIONAL: "*",
    inspect.Parameter.KEYWORD_ONLY: "{}=",
    inspect.Parameter.VAR_KEYWORD: "**",
}


def defines(text: str, name: str) -> bool:
    """Whether a file's text gives `name` a value. One that cannot be parsed will say so when it runs."""
    try:
        names = symtable.symtable(text, "<port>", "exec")
    except (SyntaxError, ValueError):
        return True
    return any(one.get_name() == name and one.is_local() for one in names.get_symbols())


class Benchmark:
    """A descriptor in `bench_info/`, an initialiser and a NumPy reference.

    In a worker, `info["array_args"]` and `info["output_args"]` are completed from what the reference was seen
    to take and to change.
    """

    def __init__(self, bname: str) -> None:
        from npbench.suites import current_folder  # Workers get resolved descriptors and need no pydantic.

        self._adopt(current_folder.catalog().benchmark(bname))

    @classmethod
    def from_spec(cls, spec: BenchmarkSpec) -> Self:
        bench = cls.__new__(cls)
        bench._adopt(spec)
        return bench

    def _adopt(self, spec: BenchmarkSpec) -> None:
        self.spec = spec
        self.bname = spec.name
        self.info = copy.deepcopy(spec.info)
        # The values that ports are about to be called with, once a worker knows them.
        self.inputs: dict[str, Any] | None = None
        mount(Path(spec.kernels))  # A Framework subclass may import the kernels by name itself.

    @property
    def folder(self) -> Path:
        return Path(self.spec.kernels, self.info["relative_path"])

    @property
    def reference_path(self) -> Path:
        return Path(self.spec.script or self.folder / f"{self.info['module_name']}_numpy.py")

    @property
    def initialiser_path(self) -> Path:
        return Path(self.spec.script or self.folder / f"{self.info['module_name']}.py")

    def port_files(self, postfix: str, longer_postfixes: tuple[str, ...] = ()) -> list[tuple[Path, str]]:
        """The files `<module>_<postfix>[_<variant>].py` with their variant names, `default` first."""
        module = self.info["module_name"]
        stem = f"{module}_{postfix}"
        files, is_baseline = {}, postfix == "numpy"
        # Beside `mine.py`, a file `mine_numpy.py` is not the reference.
        bare = "rival" if is_baseline and self.spec.script else "default"
        taken = {bare, "default"} if is_baseline else {bare for path in self._files if path.stem == stem}
        for path in self._files:
            name = f"{path.stem}_"
            others = (f"{module}_{other}_" for other in longer_postfixes)
            if name.startswith(f"{stem}_") and not name.startswith(tuple(others)):
                ending = path.stem[len(stem) + 1 :]
                files[f"{postfix}_{ending}" if ending in taken else ending or bare] = path
        if is_baseline and (self.spec.script or "default" in files):  # Nothing may replace it.
            files["default"] = self.reference_path
        return [(files[name], name) for name in sorted(files, key=lambda name: (name != "default", name))]

    def defines_kernel(self, path: Path) -> bool:
        return defines(stamps.read(path), self.info["func_name"]) and not self.is_of_another_function(path)

    def is_of_another_function(self, path: Path) -> bool:
        """Whether a file was derived from another function of the same file, whose helper this one may be."""
        stamp = stamps.of_text(text := stamps.read(path))
        return bool(stamp and stamp.function != self.info["func_name"] and defines(text, stamp.function))

    @functools.cached_property
    def neighbours(self) -> list[Path]:
        """The files beside a user's own that are named after it."""
        pattern = f"{glob.escape(self.info['module_name'])}_*.py"
        return sorted(filter(Path.is_file, self.folder.glob(pattern)))

    @functools.cached_property
    def _files(self) -> list[Path]:
        if self.spec.script:  # A port of another of its functions is none of this one's.
            return list(filter(self.defines_kernel, self.neighbours))
        folders = [
            Path(root, self.info["relative_path"]) for root in (self.spec.kernels, *self.spec.extensions)
        ]
        return [path for folder in folders for path in folder.glob("*.py")]

    def digest(self) -> str:
        """Changes with the reference, the initialiser and their helpers, to keep timings of other work apart."""
        texts = source_texts.texts([self.reference_path, self.initialiser_path], Path(self.spec.kernels))
        name = ".".join(filter(None, (self.info.get("owner"), self.info["func_name"])))
        return cache.digest(texts, name, self.info.get("init"))[:12]

    def module(self, path: Path) -> ModuleType:
        """Import one of the benchmark's files under its stable name in `npbench.benchmarks`."""
        # NPBench's classes reach the kernels through `..` from their own files.
        kernels, path = Path(self.spec.kernels), Path(os.path.normpath(path))
        mount(kernels)
        root = package_root(kernels) if self.spec.script else kernels
        if self.spec.script:  # It may import its neighbours, as under `python mine.py`, and its package.
            sys.path += [
                folder for folder in dict.fromkeys(map(str, (root, kernels))) if folder not in sys.path
            ]
        if root != kernels and path.parent == kernels:
            package = importlib.import_module(".".join(kernels.relative_to(root).parts))
            return import_file(f"{package.__name__}.{path.stem}", path.resolve())
        # The cache, with its derived ports, may lie below a user's file.
        is_inside = path.parent == kernels if self.spec.script else path.is_relative_to(kernels)
        inside = path.relative_to(kernels) if is_inside else Path(path.name)
        try:
            return import_file(".".join([PACKAGE, *inside.with_suffix("").parts]), path.resolve())
        except ModuleNotFoundError as error:
            # NPBench's descriptors name no requirements, but a port is named after its framework's package.
            if self.spec.foreign and path.stem == f"{self.info['module_name']}_{error.name}":
                raise Unavailable(f"{error.name} is not installed; install it to run {path.name}") from error
            raise

    def function(self, path: Path, name: str | None = None) -> Callable[..., Any]:
        """The function `name`, by default the kernel, of one of the benchmark's files."""
        name = name or self.info["func_name"]
        names = vars(self.module(path))
        if (owner := self.info.get("owner")) and (path, name) == (
            self.reference_path,
            self.info["func_name"],
        ):
            if not isinstance(names.get(owner), type):
                raise UsageError(f'{path}: has no class "{owner}"{suggestion(owner, names)}')
            names = {key: getattr(names[owner], key) for key in dir(names[owner])}
        if name not in names:
            functions = [key for key, value in names.items() if callable(value)]
            raise UsageError(f'{path}: has no function "{name}"{suggestion(name, functions)}')
        return names[name]

    def reference(self) -> Callable[..., Any]:
        function = self.function(self.reference_path)
        inner = [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
        inner = [
            one
            for one in inner
            if getattr(one, "__name__", None) == self.info["func_name"] and one is not function
        ]
        if inner and not hasattr(function, "__wrapped__"):  # Its decorator has no `functools.wraps`.
            functools.update_wrapper(function, inner[0], assigned=())
        return function

    def spelt(self, arguments: Mapping[str, str]) -> str:
        """What goes between the brackets of a call of the kernel, given the Python for each argument."""
        passing = self.info.get("passing", {})
        return ", ".join(
            passing.get(name, "").format(name) + arguments[name] for name in self.info["input_args"]
        )

    def call(self, kernel: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
        texts = {name: f"arguments[{name!r}]" for name in self.info["input_args"]}
        return eval(f"kernel({self.spelt(texts)})", {"kernel": kernel, "arguments": arguments})

    def copies(self, data: Mapping[str, Any], copy_array: Callable[[Any], Any]) -> dict[str, Any]:
        """The arguments, for a call that must leave `data` as it is."""
        arrays = self.info["array_args"]
        return {
            name: (copy_array if name in arrays else copy.deepcopy)(data[name])
            for name in self.info["input_args"]
        }

    def preset(self, name: str) -> dict[str, Any]:
        presets = self.info["parameters"]
        if name not in presets:
            raise UsageError(f'{self.bname} has no preset "{name}"; it has {", ".join(presets)}')
        return dict(presets[name])

    def get_data(self, preset: str = "S") -> dict[str, Any]:
        """The parameters of a preset and the values that the initialiser makes from them."""
        return self.initialise(self.preset(preset))

    def initialise(self, parameters: Mapping[str, Any], seed: int = 42) -> dict[str, Any]:
        data = self._made(parameters, seed)
        left = [name for name in self.info["input_args"] if name not in data]
        return data | (self._bind({}, {}, left) if left else {})

    def _made(self, parameters: Mapping[str, Any], seed: int) -> dict[str, Any]:
        import numpy as np

        data = dict(parameters)
        init = self.info.get("init")
        if not init:
            return data
        initialiser = self.function(self.initialiser_path, init["func_name"])
        np.random.seed(seed)  # Some initialisers draw from the global generator.
        if self.spec.script:
            return data | self._bind(initialiser(**parameters), parameters, self.info["input_args"])
        made = initialiser(*(data[name] for name in init["input_args"]))
        names = init["output_args"]
        values = made if len(names) > 1 and isinstance(made, tuple | list) else [made]
        if names and len(values) != len(names):
            raise UsageError(
                f"{self.initialiser_path}: {init['func_name']} returned {len(values)} values, "
                f'but "init.output_args" names {len(names)}'
            )
        return data | dict(zip(names, values, strict=False))

    def _bind(self, made: Any, parameters: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
        owner = vars(self.module(self.reference_path)).get(self.info.get("owner", ""))
        try:
            return binding.bound(self.reference(), names, made, parameters, owner)
        except binding.Misfit as error:
            raise UsageError(f"{self.reference_path}: {str(error).format(self.info['func_name'])}") from None
