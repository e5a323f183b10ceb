"""The IPython magic `%npbench`."""

import ast
import contextlib
import functools
import linecache
import re
import shlex
from typing import Any

import pandas as pd

from npbench import api, cache
from npbench.cli import parsing
from npbench.cli.printing import progress_bar, say
from npbench.cli.statuses import print_reasons
from npbench.errors import UsageError
from npbench.frames import records
from npbench.measure.options import RunOptions
from npbench.report import remarks

_SHOWN = ["framework", "variant", "status", "median_s", "speedup", "speedup_low", "speedup_high"]


def magic(line: str, local_ns: dict[str, Any]) -> pd.DataFrame:
    """Measure a call on every installed framework: `%npbench [flags of npbench run] f(x, y)`.

    For example, `%npbench -f numba jax --protocol smoke f(x, scale=2)`. `npbench.measure` gives all the columns.
    """
    flags, call = _parts(line)
    parsing.add_options(parser := parsing.Parser(prog="%npbench"), RunOptions)
    parsing.add_places(parser)
    parser.set_defaults(db=None)
    options = parsing.given(parser.parse_args(shlex.split(flags)), RunOptions)
    # The call's arguments are computed here, and the function is left to the workers.
    held = ast.Call(ast.Name("_npbench_partial", ast.Load()), [call.func, *call.args], call.keywords)
    text = ast.unparse(ast.fix_missing_locations(held))
    file = f"<npbench {cache.digest(text)[:8]}>"
    linecache.cache[file] = (len(text), None, [f"{text}\n"], file)  # It may hold a lambda.
    function = eval(compile(text, file, "eval"), {**local_ns, "_npbench_partial": functools.partial})
    with progress_bar() as progress:
        table = api.measure(function, **options, progress=progress)
    cells: list[Any] = records(table)
    print_reasons(cells)
    for text in (*remarks.warnings(cells), *table.attrs["notes"]):
        say(text)
    return table[_SHOWN]


def _parts(line: str) -> tuple[str, ast.Call]:
    """The call is the longest end of the line that is one."""
    for word in re.finditer(r"\S+", line):
        with contextlib.suppress(SyntaxError):
            if isinstance(call := ast.parse(line[word.start() :], mode="eval").body, ast.Call):
                return line[: word.start()], call
    raise UsageError("%npbench takes a call, such as `%npbench f(x, y)`")


def load(shell: Any) -> None:
    from IPython.core import error
    from IPython.core.magic import needs_local_scope

    @needs_local_scope
    @functools.wraps(magic)
    def npbench(line: str, local_ns: dict[str, Any]) -> pd.DataFrame:
        try:
            return magic(line, local_ns)
        except UsageError as wrong:  # IPython shows its own without a traceback.
            raise error.UsageError(str(wrong)) from None

    shell.register_magic_function(npbench, magic_name="npbench")
