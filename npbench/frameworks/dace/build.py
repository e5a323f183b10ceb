"""From a `dace.program` to a shared library in the cache. Importing this module imports DaCe."""

import contextlib
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dace
from dace.codegen import codegen, compiler
from dace.codegen.exceptions import CompilationError, CompilerConfigurationError

from npbench import files
from npbench.frameworks import build_cache
from npbench.frameworks.dace.library import LIBRARY, Interface, Parameter
from npbench.frameworks.dace.optimise import optimise, ordered_writes
from npbench.frameworks.dace.toolchain import Toolchain


@contextlib.contextmanager
def workshop(folder: Path, tools: Toolchain, flags: str, guarded: bool) -> Iterator[None]:
    """Configure DaCe and work in a scratch folder, since it drops files into the current one when it fails."""
    shared = _shared_folder(tools)
    with contextlib.ExitStack() as stack:
        stack.callback(_shared_folder, tools)  # to note what this build adds to it
        stack.enter_context(contextlib.chdir(stack.enter_context(tempfile.TemporaryDirectory(dir=folder))))
        stack.enter_context(dace.config.temporary_config())
        stack.enter_context(warnings.catch_warnings(action="ignore"))  # They are about DaCe's own passes.
        if guarded:
            stack.enter_context(ordered_writes())
        if "DACE_BUILD_CACHE_DIR" not in os.environ:
            os.environ["DACE_BUILD_CACHE_DIR"] = str(shared)
            stack.callback(os.environ.pop, "DACE_BUILD_CACHE_DIR")
        settings = {
            "progress": False,
            "store_history": False,
            "compiler.lineinfo": "none",
            "compiler.build_folder_mode": "production",
            "compiler.cpu.args": flags,
            "compiler.cuda.backend": "cuda",
            "compiler.cuda.cuda_arch": tools.compute_capability or "",
            "compiler.cuda.max_concurrent_streams": -1,  # the default stream, which is CuPy's too
        }
        for key, value in settings.items():
            dace.Config.set(*key.split("."), value=value)
        yield


def _shared_folder(tools: Toolchain) -> Path:
    """For the precompiled header and the recorded CMake commands, which otherwise go to shared memory."""
    with build_cache.folder("dace-tools", tools.key, compiled=False) as folder:
        return folder  # Holding it would make all builds take turns.


def simplified(program: Callable[[], Any], kept: Path, save: bool, load: bool) -> dace.SDFG:
    """The program's simplified SDFG, which NPBench calls strict. It is read from or written to `kept` if asked."""
    if load and kept.is_file():
        return dace.SDFG.from_file(str(kept))
    parsed = program()
    if not isinstance(parsed, dace.SDFG | dace.frontend.python.parser.DaceProgram):
        raise TypeError(f"{getattr(parsed, '__name__', parsed)} is not a DaCe program; add @dace.program")
    sdfg = parsed if isinstance(parsed, dace.SDFG) else parsed.to_sdfg(simplify=True)
    # Inlining a program that it calls can leave that one's result behind, which DaCe then takes for a result.
    for name in [
        name for name, data in sdfg.arrays.items() if data.transient and name.startswith("__return")
    ]:
        sdfg.replace(name, f"inlined{name}")
    if save:
        with files.replacing(kept) as draft:
            sdfg.save(str(draft))
    return sdfg


def build(sdfg: dace.SDFG, recipe: str, folder: Path, tools: Toolchain) -> None:
    """Leave the library, its source and, last of all, its interface in `folder`. Call this in a `workshop`."""
    optimise(sdfg, recipe, tools)
    sdfg.name = "program"
    sdfg.build_folder = scratch = os.path.abspath("out")
    sdfg.fill_scope_connectors()
    sources = codegen.generate_code(sdfg)
    for source in sources:
        if source.linkable:
            (folder / f"{source.name}.{source.language}").write_text(source.clean_code, encoding="utf-8")
    compiler.generate_program_folder(sdfg, sources, scratch)
    try:
        os.replace(compiler.configure_and_compile(scratch, sdfg.name), folder / LIBRARY)
    except (CompilationError, CompilerConfigurationError) as error:
        lines = [line for line in str(error).splitlines() if "error" in line.lower()]
        raise CompilationError(lines[0].replace(scratch, "") if lines else str(error)) from error
    _interface(sdfg).save(folder)


def _interface(sdfg: dace.SDFG) -> Interface:
    parameters = []
    for name, data in sdfg.arglist().items():
        dtype = data.dtype.as_numpy_dtype().name
        if isinstance(data, dace.data.Scalar):
            parameters.append(Parameter(name, dtype))
        else:
            shape, strides = (
                [str(dace.symbolic.pystr_to_symbolic(size).subs(sdfg.constants)) for size in sizes]
                for sizes in (data.shape, data.strides)
            )
            parameters.append(Parameter(name, dtype, shape, strides))
    names, free = [parameter.name for parameter in parameters], sdfg.free_symbols
    results = sorted(
        (name for name in names if name.startswith("__return")), key=lambda name: (len(name), name)
    )
    return Interface(sdfg.name, parameters, [name for name in names if name in free], results, sdfg.arg_names)
