"""Small functions that every printer runs, and the comparison of a port with NumPy.

A case is a public function in one of the modules here, or a line of a `.txt` file, whose last statement is returned if
it is an expression. Its arguments are the samples that it names, to which a module's `_samples` may add.
`refused/PRINTER.txt` lists the cases that a printer refuses, besides those in `refused/reader.txt`; it must get all
others right. `NPBENCH_RECORD=1` rewrites such a list.
"""

import ast
import copy
import functools
import inspect
import linecache
import os
import random
import re
import runpy
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from sampling import sampled

from npbench import nesting
from npbench.errors import Unsupported
from npbench.suites.importing import import_file

HERE = Path(__file__).parent


def samples(other=False):
    """With `other`, different values, and the arrays that can be are larger."""
    rng, more = np.random.default_rng(int(other)), int(other)
    return {
        "x": rng.normal(size=8 + 2 * more),
        "m": rng.normal(size=(4, 4)),
        "t": rng.normal(size=(3, 4, 5)),
        "f": rng.normal(size=8 + 2 * more).astype(np.float32),
        "z": rng.normal(size=8 + 2 * more) + 1j * rng.normal(size=8 + 2 * more),
        "i": np.array([3, -1, 2, 3, 0, -4, 2, 1, *[5, -2] * more], np.int32),
        "k": np.array([1, 2, 0] if other else [2, 0, 2]),
        "b": np.array([200, 3, 255, 0, 17, 128, 90, 1, *[254, 7] * more], np.uint8),
        "u": np.array(
            [2**64 - 1, 2**63, 2**63 - 1, 12345, 0, 2**40 + 7, 3, 2**63 + 99, *[1, 2**62] * more], np.uint64
        ),
        "R": rng.normal(size=(5 + 2 * more, 7 - more)),
        "w": rng.normal(size=70),
        "y": rng.normal(size=70),
        "A": rng.normal(size=(70, 70)),
        "T": rng.normal(size=(4, 5, 6)),
        "g": rng.normal(size=70).astype(np.float32),
        "d": rng.integers(0, 9, 70, dtype=np.int32),
        "p": rng.integers(0, 256, 70, dtype=np.uint8),
        "n": 71 - 3 * more,
        "c": 3 + more,
        "h": 0.25,
        "flag": not other,
    }


@dataclass(frozen=True)
class Case:
    name: str
    function: object

    def arguments(self, other=False):
        every = samples(other) | self.function.__globals__.get("_samples", lambda other: {})(other)
        return {name: every[name] for name in inspect.signature(self.function).parameters}

    @functools.cached_property
    def updates(self):
        """The arguments that NumPy changes, as the harness would find them."""
        before, after = self.arguments(), self.arguments()
        _quietly(self.function, after)
        arrays = [
            name for name, value in before.items() if type(value) is np.ndarray and not value.dtype.names
        ]
        return [name for name in arrays if not np.array_equal(before[name], after[name])]


def from_line(line, name=None):
    """A case from the body of its function."""
    tree = ast.parse(line)
    if isinstance(tree.body[-1], ast.Expr):
        tree.body[-1] = ast.Return(tree.body[-1].value)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    names.sort(key=lambda node: (node.lineno, node.col_offset))
    first = {node.id: node for node in reversed(names)}
    updated = [node.target for node in ast.walk(tree) if isinstance(node, ast.AugAssign)]
    used = [
        one
        for one in samples()
        if one in first and (isinstance(first[one].ctx, ast.Load) or first[one] in updated)
    ]
    body = "".join(f"    {text}\n" for text in ast.unparse(tree).split("\n"))
    text, file = (
        f"import math, random, scipy\nimport numpy as np\ndef kernel({', '.join(used)}):\n{body}",
        f"<{zlib.crc32(line.encode())}>",
    )
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    exec(compile(text, file, "exec"), module := {"__name__": "snippet"})
    return Case(name or line, module["kernel"])


@functools.cache
def cases():
    found = []
    for path in sorted(HERE.glob("*.txt")):
        lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
        found += [from_line(line, f"{path.stem}: {line[:60].strip()}") for line in lines]
    for path in sorted(HERE.glob("[!_]*.py")):
        for name, value in runpy.run_path(str(path)).items():
            if inspect.isfunction(value) and name[0] != "_" and value.__code__.co_filename == str(path):
                found.append(Case(f"{path.stem}: {name}", value))
    assert len({case.name for case in found}) == len(found), "two lines of the corpus start alike"
    return found


def refused(printer):
    paths = [HERE / "refused" / f"{name}.txt" for name in ("reader", printer)]
    return {line for path in paths if path.exists() for line in path.read_text().splitlines()}


def supported(printer, one_in=1, by_default=None):
    """Parametrises a test over the cases that a printer must get right.

    Three in `one_in` run, or every one with `NPBENCH_CORPUS=all`. One in `by_default` of the corpus, which is a
    multiple of `one_in` or 0 for none, runs by default, and the others under `-m ports`.
    """
    skipped, first, more = refused(printer), [], []
    by_default = 4 * one_in if by_default is None else by_default
    for case in cases():
        turn = zlib.crc32(case.name.encode())
        if case.name in skipped:
            continue
        if os.environ.get("NPBENCH_CORPUS") == "all" or (by_default and turn % by_default == 0):
            first.append(pytest.param(case, id=case.name))
        elif turn % one_in < 3:
            more.append(pytest.param(case, id=case.name, marks=pytest.mark.ports))
    return pytest.mark.parametrize("case", [*first, *sampled(more, printer)])


def assert_refusals_are_recorded(printer, derive):
    """`derive(case)` makes the port's text. A refusal must name its line."""
    found, before = {}, refused("reader") if printer != "reader" else set()
    tried = sampled(cases(), f"refused by {printer}")
    for case in tried:
        try:
            derive(case)
        except Unsupported as refusal:
            assert re.search(r":\d+: .*`\)$", str(refusal)), f"{case.name}: {refusal}"
            found[case.name] = str(refusal)
    new = {name: why for name, why in found.items() if name not in before}
    if os.environ.get("NPBENCH_RECORD"):
        (HERE / "refused" / f"{printer}.txt").write_text("".join(f"{name}\n" for name in new))
    assert not {name: why for name, why in new.items() if name not in refused(printer)}
    untried = {case.name for case in cases()} - {case.name for case in tried}
    assert not refused(printer) - before - untried - new.keys(), "no longer refused; record that"


def load(text, folder):
    """A port's module, from a real file."""
    path = Path(folder, f"port_{zlib.crc32(text.encode())}.py")
    path.write_text(text)
    return vars(import_file(path.stem, path))


def assert_agrees(case, drop_in):
    """On the example, and on other sizes and values unless the port says that it assumed otherwise."""
    assert_same(_quietly(drop_in, case.arguments()), _quietly(case.function, case.arguments()))
    try:
        wanted = _quietly(case.function, case.arguments(other=True))
    except (ValueError, IndexError):
        return
    try:
        found = _quietly(drop_in, case.arguments(other=True))
    except ValueError as error:
        if "this port assumes" not in str(error):
            raise
    else:
        assert_same(found, wanted)


def _quietly(function, arguments):
    """All that a call leaves behind, which includes what each generator would draw next."""
    np.random.seed(3), random.seed(3)
    own = [one for one in arguments.values() if isinstance(one, np.random.Generator | np.random.RandomState)]
    with warnings.catch_warnings(action="ignore"):
        result = function(*arguments.values())
    following = [(one.normal(), one.choice(9), one.random()) for one in (np.random, *own)], random.gauss()
    return copy.deepcopy(nesting.data((result, *arguments.values(), following))[0])


def assert_same(found, wanted):
    assert len(found) == len(wanted)
    for position, (got, want) in enumerate(zip(found, wanted, strict=True)):
        # Python's own numbers have no dtype to keep.
        is_typed = isinstance(want, np.ndarray | np.floating | np.complexfloating)
        got, want = np.asarray(got), np.asarray(want)
        assert got.shape == want.shape, f"value {position}"
        assert got.dtype == want.dtype or not is_typed, f"value {position} is {got.dtype}, not {want.dtype}"
        if want.dtype.kind in "fc":
            error = {2: 1e-2, 4: 2e-5, 8: 1e-9}[want.real.dtype.itemsize]
            scale = np.abs(want[np.isfinite(want)]).max(initial=1e-3)
            np.testing.assert_allclose(got, want, error, error * scale, err_msg=f"value {position}")
        else:
            np.testing.assert_array_equal(got, want, err_msg=f"value {position}")
