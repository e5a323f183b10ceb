"""Compiling Cython. Every port carries the text of these functions, so they import for themselves."""

import os
from typing import Any

FLAGS = [
    "-O3",
    "-march=native",
    "-fopenmp",
    "-fwrapv",  # NumPy's integers wrap around.
    "-ffp-contract=off",  # Round each operation, as NumPy does.
    "-fno-math-errno",
    "-fno-trapping-math",  # Vectorise loops with branches. It changes no value.
    "-D__FAST_MATH__",  # Only makes glibc offer its vectorised exp, sin and so on.
]


def _extension(name: str, options: list[str], flags: list[str], files: dict[str, str]) -> Any:
    """The module that Cython makes of `files`. It is kept in $CYTHON_CACHE_DIR, or else in __pycache__."""
    import importlib.util
    import shlex
    import subprocess
    import sys
    import sysconfig
    import tempfile
    from pathlib import Path

    if name in sys.modules:
        return sys.modules[name]
    folder = Path(os.environ.get("CYTHON_CACHE_DIR") or Path(__file__).parent / "__pycache__").absolute()
    library = folder / (name + sysconfig.get_config_var("EXT_SUFFIX"))
    if not library.exists():
        folder.mkdir(parents=True, exist_ok=True)
        compiler = [*shlex.split(os.environ.get("CC") or "cc"), "-shared", "-fPIC", "-w", "-DNDEBUG", *flags]
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            for file, text in files.items():
                Path(scratch, file).write_text(text, "utf-8")
            for command in (
                [sys.executable, "-m", "cython", "-3", *options, *files],
                [*compiler, f"-I{sysconfig.get_path('include')}", f"{name}.c", "-o", "built", "-lm"],
            ):
                done = subprocess.run(command, cwd=scratch, capture_output=True, errors="replace")
                if done.returncode:
                    raise RuntimeError(f"it does not compile: {done.stderr.strip()[-2000:]}")
            Path(scratch, "built").replace(library)
    spec: Any = importlib.util.spec_from_file_location(name, library)
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _memoryviews() -> str:
    """Load Cython's code for memoryviews, which is most of a build and so is built once, and give its name."""
    import Cython

    name = f"cython_shared_{Cython.__version__.replace('.', '_')}"
    _extension(name, [f"--generate-shared={name}.c"], ["-O2"], {})
    return name


def _compiled(source: str, file: str, suffix: str = ".pyx") -> Any:
    """`source`, which is in `file`, as a module."""
    import hashlib

    shared = _memoryviews()
    with open(file, "rb") as stream:
        name = f"port_{hashlib.sha256(shared.encode() + stream.read()).hexdigest()[:12]}"
    return _extension(name, [f"--shared={shared}"], FLAGS, {name + suffix: source})
