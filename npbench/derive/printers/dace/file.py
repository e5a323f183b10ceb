"""The rest of a port's file: its symbols, its tuning, and the Python that calls the build."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.facts import Condition
from npbench.derive.core.sizes import Atom, Size, Symbol
from npbench.derive.printers.dace.nodes import Declare, OnStack, Outgrown, Room, renamed, used
from npbench.derive.printers.dace.statements import FAILURE, ProgramPrinter
from npbench.derive.printers.dace.whole_arrays import Sorted
from npbench.derive.printers.port_file import ASSUME, IMPORTS, PortPrinter
from npbench.derive.printers.python import call, indented
from npbench.derive.printers.staged import StagedFile

#: The function that gives the build, set up for the symbols' values. Nothing else that a call runs uses DaCe.
LOADER = "_compiled_for"
_NAMES = "dace cupy functools os warnings auto_optimize program tuned sort_values sort_indices"
RESERVED = frozenset(
    [
        FAILURE,
        LOADER,
        "t",  # DaCe would name `np.int64(t)` after it, and so hide the type `int64_t`.
        "FLAGS",
        "ROOM",
        "SORTING",
        "PRODUCTS",
        "STACK",
        "GPU_MEMORY",
        "GPU_THREADS",
        *_NAMES.split(),
    ]
)

_FLAGS = """\
# Rounding stays as in NumPy. The macro only makes glibc offer its vector sin, exp and so on.
FLAGS = (
    "-march=native -fno-math-errno -fno-trapping-math -ffp-contract=off -fwrapv "
    "-D__FAST_MATH__ --param=vect-max-version-for-alias-checks=64"
)"""
_NO_MASKS = """
# With AVX-512, g++ 12.2 reads the wrong elements under a test that it can work out for a whole short loop.
FLAGS += " -mno-avx512f" * (os.uname().machine == "x86_64")"""
_SHORT = 16  # steps of a loop that the C++ compiler writes out
_LANES = """\
# A long sum has a total for each of 16 lanes. g++ vectorises the loop over them unless it writes that out first.
FLAGS += " --param=max-completely-peel-times=12"
STACK = dace.StorageType.Register"""
_PRODUCTS = '''\
# Complex products as NumPy makes them. C++ would test each for NaN, which keeps a loop from using vectors.
PRODUCTS = "".join(
    f"""
    static inline {kind} operator*(const {kind}& a, const {kind}& b) {{
        return {{a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()}};
    }}"""
    for kind in ("dace::complex64", "dace::complex128")
)'''
_SPINNING = """\
# OpenMP's idle threads would spin for milliseconds on the cores that the BLAS needs.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")"""
_ORDER = """\
# DaCe compares dtypes when it sorts the terms of a bound such as `n - i - j`, but gives them no order.
dace.typeclass.__lt__ = lambda left, right: str(left) < str(right)"""
_GPU = """\
GPU_MEMORY = dace.StorageType.GPU_Global
GPU_THREADS = dace.ScheduleType.GPU_Device"""
_ROOM = """\
# Guesses at lengths that depend on the data. A call that outgrows one raises it and starts again.
ROOM = {}"""
_SORTING = '''\
# DaCe has no sort of its own. These are stable, and put NaN last. It passes a single element as a number.
SORTING = """
#include <algorithm>
#include <numeric>
static auto* start_of(auto& array) {
    if constexpr (requires { *array; }) return +array; else return &array;
}
static bool sorts_before(auto a, auto b) { return a < b || (a == a && b != b); }
static void sort_values(const auto* keys, size_t count, auto* out) {
    std::copy(keys, keys + count, out);
    std::stable_sort(out, out + count, [](auto a, auto b) { return sorts_before(a, b); });
}
static void sort_indices(const auto* keys, size_t count, auto* out) {
    std::iota(out, out + count, 0);
    std::stable_sort(out, out + count, [=](auto i, auto j) { return sorts_before(keys[i], keys[j]); });
}
"""'''
_TUNED = '''\
def tuned{suffix}():
    """The graph to compile. DaCe's own passes are left out, since they can reorder writes."""
    '''
_GRAPH = "program{suffix}.to_sdfg(simplify=False)"
_SINGLE = """
    sdfg.append_global_code("#include <math.h>")  # Or else exp and the like widen float32."""
_PERSISTENT = """
    for array in sdfg.arrays.values():
        if array.transient and type(array) is dace.data.Array and array.storage.name != "Register":
            array.lifetime = dace.AllocationLifetime.Persistent"""
_LOADING = """\
@functools.cache
def _compiled{suffix}():
    with dace.config.temporary_config(), warnings.catch_warnings(action="ignore"):
        dace.Config.set("compiler", "cpu", "args", value=FLAGS){streams}
        return tuned{suffix}().compile()


@functools.lru_cache(maxsize=1)
def {loader}{suffix}(**sizes):
    _compiled{suffix}().finalize()  # It keeps what it set up for the sizes of its first call.
    return functools.partial(_compiled{suffix}(), **sizes)"""
_STREAMS = """
        dace.Config.set("compiler", "cuda", "max_concurrent_streams", value=-1)  # CuPy's stream"""
_TASKLETS = """\
# A tasklet names its inputs and outputs with << and >>, which linters take for shifts.
# ruff: noqa: F821, F841"""


@dataclass(frozen=True)
class Launch:
    """What Python does around a call of the program."""

    #: How it computes each symbol, and what it checks.
    symbols: dict[str, n.Expr]
    conditions: dict[Condition, str]
    #: The arrays that it makes, and the lengths of all that it passes.
    made: dict[n.Var, tuple[n.Expr, ...]]
    shapes: dict[str, tuple[n.Expr, ...]]
    results: list[n.Expr]
    #: What the program calls each variable.
    names: dict[str, str]


class DaceFile(PortPrinter):
    title = "DaCe"
    imports = {
        **IMPORTS,
        **{name: f"import {name}" for name in ("cupy", "dace", "functools", "os", "warnings")},
        "auto_optimize": "from dace.transformation.auto import auto_optimize",
    }

    def __init__(
        self, program: n.Program, function: n.Function, launch: Launch, gpu: bool, suffix: str
    ) -> None:
        """`suffix` tells the definitions of one stage from another's."""
        super().__init__(program)
        self.suffix, self.body = suffix, function.body
        self.launch, self.gpu, self.params = launch, gpu, function.params
        self.module = "cupy" if gpu else "np"
        shapes = {
            launch.names[name]: renamed(tuple(shape), launch.names) for name, shape in launch.shapes.items()
        }
        self.symbols = [
            name for name in launch.symbols if name in used((function.body, [*launch.shapes.values()]))
        ]
        symbols = {launch.names[name] for name in self.symbols}
        self.printer = ProgramPrinter(program, renamed(function, launch.names), shapes, symbols, gpu)  # type: ignore[arg-type]
        self.has_library = any(walk.find(function.body, n.Matmul | n.Library))  # type: ignore[arg-type]
        arrays = self.has_library or any(one.lengths for one in walk.find(function.body, Declare))
        device = f"dace.DeviceType.{'GPU' if gpu else 'CPU'}"
        libraries = f"\n    auto_optimize.set_fast_implementations(sdfg, {device})" * self.has_library
        self.support["program"] = self.printer.text(f"program{suffix}")
        single = any(
            one.dtype == "float32" and one.op not in (*build.OPERATORS, "astype")
            for one in walk.find(function.body, n.Map)
        )
        self.sorts = any(walk.find(function.body, Sorted))
        sorting = "\n    sdfg.append_global_code(SORTING)" * self.sorts
        self.has_products = not gpu and any(
            one.dtype.kind == "c" and one.op in ("multiply", "square")
            for one in walk.find(function.body, n.Map)
        )
        products = "\n    sdfg.append_global_code(PRODUCTS)" * self.has_products
        steps = f"{_SINGLE * single}{sorting}{products}{libraries}{_PERSISTENT * arrays}"
        body = f"sdfg = {_GRAPH}{steps}\n    return sdfg" if steps else f"return {_GRAPH}"
        self.support["tuned"] = (_TUNED + body).format(suffix=suffix)
        self.support[LOADER] = _LOADING.format(loader=LOADER, suffix=suffix, streams=_STREAMS * gpu)

    def description(self) -> str:
        reasons = ", and ".join(dict.fromkeys(self.launch.conditions.values()))
        return super().description() + f" It raises a ValueError unless {reasons}." * bool(reasons)

    def ending(self) -> list[str]:
        return [ASSUME] * bool(self.launch.conditions and not self.assumptions())

    def preamble(self) -> list[str]:
        return _preamble([self])

    def print_Room(self, node: Room) -> str:
        return f'ROOM["{node.key}"]'

    def print_Outgrown(self, node: Outgrown) -> list[str]:
        again = call(self.current.name, *(param.name for param in self.current.params))
        return [f'ROOM["{node.message}"] *= 4', f"return {again}"]

    def dtype(self, dtype: object) -> str:
        return super().dtype(dtype).replace("cupy", "np")  # type: ignore[arg-type]

    def constant(self, value: object, text: str) -> str:
        return (
            self._moved(text)
            if getattr(value, "ndim", 0)
            and not text.endswith(".copy()")
            or (self.gpu and getattr(value, "ndim", 0))
            else text
        )

    def _moved(self, text: str) -> str:
        """DaCe takes only arrays in C order that own their memory."""
        return (
            call("cupy.asarray", text, order='"C"')
            if self.gpu
            else call("np.require", text, requirements='"CO"')
        )

    def to_framework(self, text: str, param: n.Var) -> str:
        return self._moved(text)

    def to_numpy(self, text: str, value: n.Expr) -> str:
        if not self.gpu or value.type.weak:
            return text
        return f"{text}.get()" if value.ndim else f"{text}.get()[()]"

    def copies(self) -> bool:
        return True

    def function(self, function: n.Function) -> list[str]:
        """The entry, as a function that makes the results' arrays and calls the build."""
        launch, own = self.launch, {param.name for param in function.params}
        taken = walk.Names(own | self.program.constants.keys())
        names = {
            name: taken.new(launch.names[name])
            for name in (*launch.symbols, *(var.name for var in launch.made))
            if name not in own
        }
        needed = set(self.symbols).union(*(condition.size.names for condition in launch.conditions))
        for name in reversed(launch.symbols):
            needed |= used(launch.symbols[name]) if name in needed else set()
        body: list[n.Stmt] = [
            n.Assign(build.integer(name), value)
            for name, value in launch.symbols.items()
            if name in needed - own
        ]
        arrays = tuple(
            n.Assign(var, n.Allocate(shape, None, type=var.type)) for var, shape in launch.made.items()
        )
        self.current = dataclasses.replace(function, body=(), results=())
        lines = self.block(renamed(tuple(body), names))
        for reason in dict.fromkeys(launch.conditions.values()):
            spelt: dict[Atom, Size] = {Symbol(old): Size.of(Symbol(new)) for old, new in names.items()}
            tests = (
                str(Condition(one.size.substitute(spelt), one.is_equality))
                for one, why in launch.conditions.items()
                if why == reason
            )
            lines.append(call("_assume", " and ".join(tests), repr(reason)))
        lines += self.block(renamed(arrays, names))
        errors = self.printer.errors
        lines += [f"{FAILURE} = np.zeros(1, np.int64)"] * bool(errors)
        values = {launch.names[name]: names.get(name, name) for name in self.symbols}
        args = [names.get(param.name, param.name) for param in self.params] + [FAILURE] * bool(errors)
        lines.append(call(call(LOADER + self.suffix, **values), *args))
        for number, error in enumerate(errors, 1):
            lines += [f"if {FAILURE}[0] == {number}:", *indented(self.block((error,)))]
        if launch.results:
            lines.append(f"return {', '.join(map(self, renamed(tuple(launch.results), names)))}")
        return [f"def {function.name}({self.parameters(function)}):", *indented(lines)]


def _has_known_masks(block: n.Block, counters: frozenset[str] = frozenset()) -> bool:
    """Whether an array is read under a test on nothing but the counters of short loops."""
    for one in block:
        if isinstance(one, n.If) and counters and used(one.test) <= counters:
            if any(walk.find([inner.value for inner in walk.find(one, n.Assign | n.Store)], n.Index)):  # type: ignore[arg-type]
                return True
        bounds = [(one.start, one.stop)] if isinstance(one, n.For) else getattr(one, "ranges", ())
        short = {
            var.name
            for var, (start, stop) in zip(walk.targets(one), bounds, strict=False)
            if isinstance(start, n.Const) and isinstance(stop, n.Const) and stop.value - start.value <= _SHORT
        }
        if any(_has_known_masks(inner, counters | short) for inner in walk.blocks(one)):
            return True
    return False


def _preamble(files: Sequence[DaceFile]) -> list[str]:
    names = [one.launch.names[name] for one in files for name in one.symbols]
    symbols = [f'{name} = dace.symbol("{name}", dace.int64)' for name in names]
    if len(names) > 2:
        symbols = [
            f"{', '.join(names)} = (dace.symbol(name, dace.int64) for name in {' '.join(names)!r}.split())"
        ]
    tasklets, gpu = any("dace.tasklet" in one.support["program"] for one in files), files[0].gpu
    spinning = any(one.has_library for one in files) and not gpu
    rooms = {one.key: 256 for file in files for one in file.launch.symbols.values() if isinstance(one, Room)}
    flags = _FLAGS + _NO_MASKS * (not gpu and any(_has_known_masks(one.body) for one in files))
    lanes = any(walk.find([one.body for one in files], OnStack))
    parts = [_TASKLETS * tasklets, flags, _LANES * lanes, _ORDER, _SPINNING * spinning, _GPU * gpu]
    parts += [
        _PRODUCTS * any(one.has_products for one in files),
        _SORTING * any(one.sorts for one in files),
        _ROOM.format(rooms) * bool(rooms),
        "\n".join(symbols),
    ]
    return [f"{part}\n" for part in parts if part]


class Staged(StagedFile):
    """Each stage is a program with a build of its own."""

    def __init__(self, program: n.Program, files: Sequence[DaceFile]) -> None:
        super().__init__(program, files)
        self.files = files
        for one in files:
            entry = dataclasses.replace(one.program.entry, name=f"_{one.interface.name}")
            texts = [*one.support.values(), *one.functions([entry]), one.as_stage()]
            self.support[entry.name] = "\n\n\n".join(texts)

    def preamble(self) -> list[str]:
        return _preamble(self.files)

    def ending(self) -> list[str]:
        return [ASSUME] * (any(one.launch.conditions for one in self.files) and not self.assumptions())
