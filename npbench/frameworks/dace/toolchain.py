"""The compilers and the BLAS that DaCe will find, and the flags that it is given."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from npbench.errors import Unavailable
from npbench.frameworks.build_keys import COMPILER_VARIABLES, Builder

# glibc offers its vector sin, exp and so on only to code that defines this macro, which changes no arithmetic.
_FLAGS = "-march=native -fno-math-errno -fno-trapping-math -D__FAST_MATH__"
# OpenMP hides that arrays are distinct, and GCC gives up on a stencil that needs over ten checks for overlap.
_FLAGS += " --param=vect-max-version-for-alias-checks=64"
# A written port may have its sums reordered, without which no reduction is vectorised.
FAST_FLAGS = f"{_FLAGS} -fno-signed-zeros -fassociative-math"


@dataclass(frozen=True)
class Toolchain:
    """All that decides a build apart from the program."""

    compiler: str
    blas: str | None
    builder: Builder
    nvcc: str | None = None
    compute_capability: str | None = None

    @classmethod
    def find(cls, compute_capability: str | None = None) -> Self:
        """The tools for the CPU, or for a CUDA device of this capability ("90")."""
        named = os.environ.get("DACE_compiler_cpu_executable") or os.environ.get("CXX") or "c++"
        compiler = shutil.which(named)
        if compiler is None:
            raise Unavailable(
                f"DaCe needs a C++ compiler, and {named} is not on PATH (Debian: apt install g++)"
            )
        if shutil.which("cmake") is None:
            raise Unavailable("DaCe needs CMake, which is not on PATH; pip install cmake ninja")
        nvcc = None
        if compute_capability:
            if shutil.which("nvcc") is None:
                raise Unavailable("DaCe needs nvcc, which is not on PATH; install the CUDA toolkit")
            nvcc = _ask("nvcc", "--version")
        builder = Builder(
            ("dace", "sympy", "networkx"),
            ("DACE_", *COMPILER_VARIABLES),
            (os.environ.get("DACE_CONFIG", "~/.dace.conf"),),
            (compiler, "nvcc") if nvcc else (compiler,),
        )
        if nvcc:
            blas = "cuBLAS" if _has_headers("nvcc", "cublas_v2.h", "cusolverDn.h") else None
        else:
            blas = _find_blas(compiler)
        version = (_ask(compiler, "--version") or compiler).splitlines()[0]
        return cls(version, blas, builder, nvcc, compute_capability)

    @property
    def key(self) -> object:
        return self.builder.key, self.compiler, self.blas, self.nvcc, self.compute_capability

    @property
    def gpu(self) -> bool:
        return self.nvcc is not None

    @property
    def blas_fix(self) -> str:
        if self.gpu:
            return "install cuBLAS and cuSOLVER, with their headers, in the CUDA toolkit that holds nvcc"
        return "install OpenBLAS and LAPACKE (Debian: apt install libopenblas-dev liblapacke-dev)"


def _find_blas(compiler: str) -> str | None:
    """DaCe takes any libblas for OpenBLAS and then fails to build, so look for what the build needs."""
    if Path(os.environ.get("MKLROOT", os.devnull), "include", "mkl.h").is_file():
        return "MKL"
    if not _has_headers(compiler, "cblas.h", "lapacke.h"):
        return None
    found = [_ask(compiler, f"-print-file-name=libopenblas.{suffix}") for suffix in ("so", "dylib")]
    return "OpenBLAS" if any(os.path.isabs(path or "") for path in found) else None


def _has_headers(compiler: str, *names: str) -> bool:
    text = "".join(f"#if !__has_include(<{name}>)\n#error\n#endif\n" for name in names)
    return _ask(compiler, "-E", "-x", "c++", "-", text=text) is not None


def _ask(*command: str, text: str = "") -> str | None:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else None
