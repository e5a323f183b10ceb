"""`docs/functions.md`: each printer ports each function alone, with the arguments of its first call in the corpus."""

import ast
import contextlib
import copy
import functools
import inspect
import io
import linecache
import warnings
from collections import defaultdict

import numpy as np
from derive import corpus

from npbench.derive.printers import jax, numba, pythran
from npbench.derive.printers.dace import entry as dace
from npbench.derive.printers.onnx import port as onnx
from npbench.derive.printers.torch import port as torch
from npbench.derive.reader.entry import read
from npbench.derive.recipes import table
from npbench.errors import Unsupported
from npbench.records import PARTLY_PORTED

PAGE = corpus.HERE.parents[2] / "docs" / "functions.md"
START = "## The table\n"
PRINTERS = {
    "Numba": lambda reading: numba.text_of(reading(numba.TARGET), False),
    "JAX": jax.text,
    "PyTorch": lambda reading: torch.port(reading, "cpu"),
    "DaCe": lambda reading: dace.text(reading(dace.TARGET)),
    "ONNX Runtime": lambda reading: onnx.port(reading, "cpu"),
    "Pythran": pythran.port,
}
# Files, text, dates, memory and settings; and classes, whose objects stay in NumPy.
_NOT_COMPUTING = """
    array2string array_repr array_str base_repr binary_repr busday_count busday_offset busdaycalendar datetime_as_string
    datetime_data einsum_path errstate flatiter format_float_positional format_float_scientific from_dlpack frombuffer
    fromfile fromregex fromstring genfromtxt get_include get_printoptions getbufsize geterr geterrcall info is_busday
    isfortran isnat load loadtxt may_share_memory memmap min_scalar_type mintypecode printoptions save savetxt savez
    savez_compressed set_printoptions setbufsize seterr seterrcall shares_memory show_config show_runtime test typename
    ufunc ndarray broadcast nested_iters frompyfunc matrix asmatrix bmat LinAlgError recarray dtype finfo iinfo can_cast
    isdtype issubdtype promote_types result_type common_type byteswap dump dumps getfield setfield setflags to_device
    tobytes tofile
""".split()
# A port has the fields of these functions' results, and not the objects.
_FIELDS = {f"scipy.stats.{name}": ".pvalue" for name in ("linregress", "pearsonr", "spearmanr")}
_FIELDS |= {"scipy.integrate.solve_ivp": ".y", "scipy.stats.norm": ".cdf(other)"}


def names():
    """Every public function of NumPy that computes on arrays, and each of SciPy's that has a recipe."""
    owners = {"np": np, "np.linalg": np.linalg, "np.fft": np.fft, "np.ndarray": np.ndarray}
    found = [
        f"{prefix}.{name}"
        for prefix, owner in owners.items()
        for name in dir(owner)
        if name[0] != "_" and name not in _NOT_COMPUTING and callable(function := getattr(owner, name))
        if not (isinstance(function, type) and issubclass(function, np.generic))
        if (prefix, name) != ("np.ndarray", "resize")  # It moves the array's memory.
    ]
    own = (name for name in table.recipes() if name.startswith(("scipy.", "polynomial.", "lib.")))
    return sorted(
        {
            *found,
            *(
                f"np.{name}".removeprefix("np." * name.startswith("scipy."))
                for name in own
                if table.find(name)
            ),
        }
    )


class _Noting(ast.NodeTransformer):
    def visit_Call(self, node):
        node = self.generic_visit(node)
        return ast.Call(ast.Name("_noted", ast.Load()), [node.func, *node.args], node.keywords)


@functools.cache
def _calls():
    """By function, the arguments of its first call in the corpus's lines. The simplest lines come first."""
    found = {}

    def noted(function, /, *args, **keywords):
        owner = getattr(function, "__self__", None)
        key, given = (
            (getattr(np.ndarray, function.__name__), (owner, *args))
            if type(owner) is np.ndarray
            else (function, args)
        )
        with contextlib.suppress(TypeError):
            found.setdefault(key, copy.deepcopy((given, keywords)))
        return function(*args, **keywords)

    for case in sorted(corpus.cases(), key=lambda case: not case.name.startswith("plain")):
        if (file := case.function.__code__.co_filename).startswith("<"):
            tree = ast.fix_missing_locations(_Noting().visit(ast.parse("".join(linecache.getlines(file)))))
            exec(compile(tree, file, "exec"), module := {"_noted": noted})
            with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
                module["kernel"](*case.arguments().values())
    return found


def _call_of(name):
    function, given = table.find(name), corpus.samples()
    if isinstance(function, np.ufunc) and name[:3] == "np." and not function.signature and name != "np.ldexp":
        sample = given["w" if any(one[0] == "d" for one in function.types) else "d"]
        return (sample,) * function.nin, {}
    return _calls().get(function)


def untried():
    return [name for name in names() if _call_of(name) is None]


def _alone(name):
    """A function that makes the one call, with a little work beside it, and its arguments."""
    given, functions = {"other": np.ones(3)}, {}

    def spelt(value):
        if isinstance(value, np.ndarray | np.generic):
            given[own := f"given_{len(given)}"] = value
            return own
        if isinstance(value, list) or type(value) is tuple:
            items = "".join(f"{spelt(item)}, " for item in value)
            return f"[{items}]" if isinstance(value, list) else f"({items})"
        functions[own := f"constant_{len(functions)}"] = value
        return own

    args, keywords = _call_of(name)
    texts = [*map(spelt, args), *(f"{key}={spelt(value)}" for key, value in keywords.items())]
    called = f"{texts.pop(0)}.{name.rpartition('.')[2]}" if name.startswith("np.ndarray") else name
    call = f"{called}({', '.join(texts)}){_FIELDS.get(name, '')}"
    is_used = inspect.isclass(table.find(name))  # The corpus shows what its objects do.
    text = f"def kernel({', '.join(given)}):\n    found = {call}\n    return {'' if is_used else 'found, '}other * 2\n"
    file = f"<{name}>"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    exec(
        compile(text, file, "exec"),
        module := {"__name__": "alone", "np": np, "scipy": table.MODULES["scipy"](), **functions},
    )
    return module["kernel"], given


def support(name):
    function, given = _alone(name)
    found = []
    for printer in PRINTERS.values():
        try:
            found.append(
                "stays" if PARTLY_PORTED in printer(functools.partial(read, function, given, [])) else "yes"
            )
        except Unsupported:
            found.append("no")
    return tuple(found)


def text(supports):
    rows = defaultdict(list)
    for name, own in supports.items():
        module, _, function = name.rpartition(".")
        rows[module, own].append(function)
    order = sorted(rows, key=lambda key: (key[0], -key[1].count("yes"), key[1]))
    lines = [f"| in | functions | {' | '.join(PRINTERS)} |", "|---" * (len(PRINTERS) + 2) + "|"]
    lines += [f"| `{key[0]}` | {', '.join(rows[key])} | {' | '.join(key[1])} |" for key in order]
    return f"{START}\n" + "\n".join(lines) + "\n"


def recorded():
    rows = (line.strip("| ").split(" | ") for line in PAGE.read_text().partition(START)[2].splitlines()[3:])
    return {
        f"{module.strip('`')}.{name}": tuple(own)
        for module, listed, *own in rows
        for name in listed.split(", ")
    }
