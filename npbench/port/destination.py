"""Where a port's file goes, and how to use it from there."""

import keyword
import os
from pathlib import Path

from npbench.arguments import output_file
from npbench.errors import UsageError
from npbench.measure.stored_names import StandIn
from npbench.port.options import PortOptions
from npbench.records import FrameworkSpec
from npbench.suites import stamps
from npbench.suites.benchmark import Benchmark, defines


def choose(options: PortOptions, bench: Benchmark, framework: FrameworkSpec) -> Path | None:
    """A file that may be written; None for standard output."""
    if options.output == "-":
        return None
    beside = bench.spec.script and not isinstance(options.target, StandIn)
    name = f"{bench.info['module_name']}_{framework.info['postfix']}.py"
    if options.output is None:
        path = _beside(bench, bench.folder / name) if beside else Path(name)
    elif os.path.isdir(folder := Path(options.output).expanduser()):
        path = folder / name
    else:
        path = output_file(options.output, (".py",), ".py")
    if path.resolve() in (bench.reference_path.resolve(), _defining_file(options)):
        raise UsageError(f"{shown(path)}: is the reference itself; name another file with -o")
    suite = [Path(folder).resolve() for folder in (bench.spec.kernels, *bench.spec.extensions)]
    if options.output is None and not bench.spec.script and any(map(path.resolve().is_relative_to, suite)):
        raise UsageError(
            f"{path}: would become part of the suite; go to another folder, or name a file with -o"
        )
    if not os.access(path.absolute().parent, os.W_OK):
        raise UsageError(f"{shown(path)}: its folder cannot be written to; name another file with -o")
    check_free(path, options.force, framework)
    return path


def check_free(path: Path, force: bool, framework: FrameworkSpec) -> None:
    if force or not os.path.lexists(path):
        return
    stamp = stamps.of_file(path) if path.is_file() else None
    if stamp is None:
        state = "exists"
    else:
        state = f"holds {stamp.framework}/{stamp.variant}{', with your edits' * stamp.is_edited}"
    other = (
        f"{path.stem}_{framework.info['arch'] if stamp and stamp.framework != framework.name else 'new'}.py"
    )
    raise UsageError(
        f"{shown(path)}: {state}; --force replaces it, and -o {shown(path.with_name(other))} keeps both"
    )


def usage(path: Path, name: str, alias: str) -> str:
    """The line of Python that gives the file's function `name` the reference's name."""
    if path.stem.isidentifier() and not keyword.iskeyword(path.stem):
        return f"from {path.stem} import {name}" + f" as {alias}" * (name != alias)
    return f'{alias} = importlib.import_module("{path.stem}").{name}'


def shown(path: Path) -> str:
    relative = os.path.relpath(path)
    return str(path) if relative.startswith(os.pardir) else relative


def _beside(bench: Benchmark, usual: Path) -> Path:
    """The first of a file's functions to be ported takes the usual name, and the others add their own."""
    own = usual.with_stem(f"{usual.stem}_{bench.info['func_name']}")
    if own.is_file() and bench.defines_kernel(own):
        return own
    return own if usual.is_file() and _is_anothers(bench, usual) else usual


def _is_anothers(bench: Benchmark, path: Path) -> bool:
    if bench.is_of_another_function(path):
        return True
    return defines(stamps.read(path), "kernel") and not bench.defines_kernel(path)


def _defining_file(options: PortOptions) -> Path | None:
    return Path(options.target.defined_in).resolve() if isinstance(options.target, StandIn) else None
