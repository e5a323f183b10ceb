"""DaCe on the CPU and on a CUDA device."""

import ast
import ctypes
import functools
import importlib.util
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from npbench import cache
from npbench.derive.normal_form import source
from npbench.errors import Unavailable, Unsupported, one_line
from npbench.frameworks import build_cache
from npbench.frameworks.base import Framework
from npbench.frameworks.dace import tuned_files
from npbench.frameworks.dace.library import INTERFACE, LIBRARY, Compiled
from npbench.frameworks.dace.toolchain import FAST_FLAGS, Toolchain
from npbench.frameworks.dace.tuned_files import LOADER, TUNED
from npbench.frameworks.packages import require
from npbench.records import DECORATOR, DROP_IN, Kernel, Variant
from npbench.suites.benchmark import Benchmark

INSTALL = "pip install '.[dace]' in the clone"
NPBENCH_VARIANTS = ("fusion", "parallel", "auto_opt")
# The names through which Python, NumPy and DaCe reach a file, a module or the environment.
_OUTSIDE = re.compile(r"open|exec|eval|__import__|os|sys|load.*|from_?file|fromregex|genfromtxt|memmap")


class DaceFramework(Framework):
    """Builds each port into a shared library once. A process that finds the library seldom imports DaCe."""

    derived_variants = ("auto_opt",)
    distribution = "dace"

    def __init__(self, fname: str, save_strict: bool = False, load_strict: bool = False) -> None:
        super().__init__(fname)
        self.save_strict, self.load_strict = save_strict, load_strict
        self.asynchronous = self.info["arch"] == "gpu"
        self.has_decorator = not self.asynchronous  # It computes where NumPy's arrays are.
        self.arrays: ModuleType = np
        self._loaded: dict[str, Any] = {}

    def prepare(self) -> None:
        _ = self.tools

    @functools.cached_property
    def tools(self) -> Toolchain:
        if importlib.util.find_spec("dace") is None:
            raise Unavailable(f"dace is not installed; {INSTALL}")
        if self.version().startswith(("0.", "1.")):
            raise Unavailable(f"dace {self.version()} is too old for NumPy 2; {INSTALL}")
        return Toolchain.find(self._open_device() if self.asynchronous else None)

    def _open_device(self) -> str:
        self.arrays = require(
            "cupy", "it holds DaCe's arrays on the device: pip install '.[cupy]' in the clone"
        )
        try:
            return str(self.arrays.cuda.Device().compute_capability)
        except RuntimeError as error:
            raise Unavailable(f"no CUDA device found ({one_line(error)}); see `npbench doctor`") from error

    def settings(self) -> dict[str, Any]:
        tools = self.tools
        settings = {"device": "cpu", "threads": self.threads, "compiler": tools.compiler}
        if tools.gpu:
            device = self.arrays.cuda.runtime.getDeviceProperties(self.arrays.cuda.Device().id)
            settings |= {"device": device["name"].decode(), "tf32": False}
        settings |= {"blas": tools.blas or "none"} | self._loaded
        if not tools.blas:
            settings["warning"] = (
                f"DaCe found no BLAS, so its matrix products are slow loops; {tools.blas_fix}"
            )
        return settings

    def copy_func(self) -> Callable[[Any], Any]:
        return lambda array: self.arrays.array(array, order="C")

    def copy_back_func(self) -> Callable[[Any], Any]:
        if not self.asynchronous:
            return super().copy_back_func()
        return lambda array: array.get() if isinstance(array, self.arrays.ndarray) else array

    def synchronize(self, *values: Any) -> None:
        self.arrays.cuda.Device().synchronize()

    def impl_files(self, bench: Benchmark) -> list[tuple[Path, str]]:
        """A variant named `cpu` or `gpu` is scheduled for that device, and is not offered on the other."""
        other = "cpu" if self.asynchronous else "gpu"
        return [(path, name) for path, name in super().impl_files(bench) if name != other]

    def variants(self, bench: Benchmark) -> list[Variant]:
        variants = []
        for variant in super().variants(bench):
            if bench.spec.foreign and variant.name == "default":
                variants += [Variant(name, "written", variant.path) for name in NPBENCH_VARIANTS]
            else:
                variants.append(variant)
        return variants

    def arg_str(self, bench: Benchmark, impl: Kernel | None = None) -> str:
        """By keyword and with the parameters, since a program may leave its sizes out of its signature."""
        if "passing" in bench.info:
            return super().arg_str(bench, impl)
        passed = dict(zip(bench.info["input_args"], self.args(bench, impl), strict=True))
        if bench.spec.foreign:
            presets = bench.info["parameters"].values()
            shared = set.intersection(*map(set, presets)) if presets else set()
            passed |= {name: name for name in sorted(shared - passed.keys())}
        return ", ".join(f"{name}={value}" for name, value in passed.items())

    def fixed_at_load(self) -> tuple[type, ...]:
        return (int,)  # They may be sizes.

    def port_text(self, bench: Benchmark, name: str, data: dict[str, Any]) -> str:
        from npbench.derive.printers.dace.entry import port  # Late: a trial never derives.

        return port(bench, data, gpu=self.asynchronous)

    def load(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        if variant.path is None:
            return self.derive(bench, variant.name, data)
        path, names = Path(variant.path), bench.info["input_args"]
        key: tuple[object, ...] = (text := path.read_bytes(), bench.info["func_name"])
        # Only then is it worth the seconds that importing DaCe takes.
        if variant.origin != "derived" and not _stands_alone(text, path):
            bench.function(path)
            key += (self.tools.builder.sources(),)
        if suffixes := tuned_files.suffixes(text):
            scope = (
                tuned_files.without_dace(path) if variant.origin == "derived" else vars(bench.module(path))
            )
            folders = [self._load_tuned(bench, path, scope, key, suffix) for suffix in suffixes]
            kernel: Kernel = scope[bench.info["func_name"]]
        else:
            folders = [self.built(key, lambda: bench.function(path), variant.name, FAST_FLAGS)]
            values = data if bench.spec.foreign else {name: data[name] for name in names}
            kernel = self._open(folders[0], names, values)
        if path.read_bytes() != text:  # It was edited meanwhile, and the library may be of either text.
            for folder in folders:
                build_cache.empty(folder)
        return kernel

    def _load_tuned(
        self, bench: Benchmark, path: Path, scope: dict[str, Any], key: tuple[object, ...], suffix: str
    ) -> Path:
        flags = scope["FLAGS"]
        folder = self.built((*key, suffix), lambda: bench.function(path, TUNED + suffix)(), TUNED, flags)
        self._describe(folder, flags)
        # The same library as the file would build, without the time that DaCe's wrapper adds to each call.
        scope[LOADER + suffix] = functools.lru_cache(1)(
            lambda **sizes: Compiled(folder, None, sizes, self.arrays)
        )
        return folder

    def load_drop_in(self, bench: Benchmark, variant: Variant, data: dict[str, Any]) -> Kernel:
        """The file builds for itself, as it will for its user, and calls through DaCe's own wrapper."""
        assert variant.path is not None
        path = Path(variant.path)
        if not (suffixes := tuned_files.suffixes(path.read_bytes())):
            return super().load_drop_in(bench, variant, data)
        require("dace", INSTALL)
        from npbench.frameworks.dace import build

        scope = vars(bench.module(path))
        with tempfile.TemporaryDirectory() as scratch, build.workshop(Path(scratch), self.tools, "", False):
            for suffix in suffixes:
                scope[f"_compiled{suffix}"]()
        self._loaded = {"fastmath": False, "flags": scope["FLAGS"]}
        return bench.function(path, DROP_IN)

    def decorate(self, bench: Benchmark, data: dict[str, Any]) -> Kernel:
        program, copy = source.read(bench.reference()), self.copy_func()
        values = {name: data[name] for name in bench.info["input_args"]}
        types = [
            (one.shape, one.dtype) if isinstance(one, np.ndarray) else type(one) for one in values.values()
        ]

        def parsed() -> Any:
            function = require("dace", INSTALL).program(getattr(program.materialise(), program.entry))
            example = [copy(one) if isinstance(one, np.ndarray) else one for one in values.values()]
            sdfg = function.to_sdfg(*example, simplify=True)
            if sdfg.callback_mapping:
                raise Unsupported(f"DaCe would leave {min(sdfg.callback_mapping.values())} to Python")
            return sdfg

        folder = self.built((program.digest(), types), parsed, DECORATOR, FAST_FLAGS)
        # DaCe makes an argument of each array that the function takes from outside.
        arrays = {
            f"__g_{name}": copy(one) for name, one in program.constants.items() if isinstance(one, np.ndarray)
        }
        return functools.partial(self._open(folder, list(values), values | arrays), **arrays)

    def built(self, key: object, program: Callable[[], Any], recipe: str, flags: str) -> Path:
        """The folder that holds the library of `program`, which is called only if there is none yet."""
        kept = Path()
        if self.save_strict or self.load_strict:
            kept = cache.folder("dace-strict", key, self.version(), compiled=False) / "strict.sdfg"
        # A user may have edited the kept SDFG, and then it is another program.
        edited = kept.read_bytes() if self.load_strict and kept.is_file() else None
        here = Path(__file__).parent
        recipes = [(here / name).read_bytes() for name in ("build.py", "library.py", "optimise.py")]
        with build_cache.folder("dace", key, edited, recipe, recipes, flags, self.tools.key) as folder:
            missing = not all((folder / name).is_file() for name in (INTERFACE, LIBRARY))
            if missing or (self.save_strict and not kept.is_file()):
                require("dace", INSTALL)
                from npbench.frameworks.dace import build

                as_it_comes = recipe in (*NPBENCH_VARIANTS, DECORATOR, TUNED)
                with build.workshop(folder, self.tools, flags, guarded=not as_it_comes):
                    sdfg = build.simplified(program, kept, self.save_strict, self.load_strict)
                    if missing:
                        build.build(sdfg, recipe, folder, self.tools)
        return folder

    def _open(self, folder: Path, names: list[str], values: dict[str, Any]) -> Compiled:
        self._describe(folder, FAST_FLAGS)
        return Compiled(folder, names, values, self.arrays)

    def _describe(self, folder: Path, flags: str) -> None:
        """Load the library, and note its settings."""
        if b"cblas_" in (code := (folder / LIBRARY).read_bytes()) or b"LAPACKE_" in code:
            # OpenMP's idle threads would spin for milliseconds after each map, on the cores that the BLAS needs.
            os.environ.setdefault("GOMP_SPINCOUNT", "2000")
        self._loaded = {"fastmath": "-fassociative-math" in flags or "fast-math" in flags, "flags": flags}
        if "GOMP_SPINCOUNT" in os.environ:
            self._loaded["spin_count"] = os.environ["GOMP_SPINCOUNT"]
        if describe := getattr(ctypes.CDLL(str(folder / LIBRARY)), "openblas_get_config", None):
            describe.restype = ctypes.c_char_p
            self._loaded["blas_build"] = describe().decode()


def _stands_alone(text: bytes, path: Path) -> bool:
    """Whether a port's text is all that decides it."""
    imported, names = set(), set()
    for node in ast.walk(ast.parse(text, str(path))):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported.add("." * node.level + (node.module or ""))
        names |= {getattr(node, field, "") for field in ("id", "attr", "name")}
    libraries = {name.partition(".")[0] for name in imported} <= {"dace", "numpy", "math", "sympy"}
    return libraries and not any(_OUTSIDE.fullmatch(name or "") for name in names)
