"""What a descriptor may need of the system: finding it, and the command that gets it."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping

from npbench import machine

# Each compiler's variable, and its names.
COMPILERS = {
    "c": ("CC", "cc", "gcc", "clang"),
    "c++": ("CXX", "c++", "g++", "clang++"),
    "fortran": ("FC", "gfortran", "flang", "ifx"),
    "nvcc": ("CUDACXX", "nvcc"),
}
NO_DEVICE = "no CUDA device found"
_MISSING = {
    "c": "no C compiler found",
    "c++": "no C++ compiler found",
    "fortran": "no Fortran compiler found",
    "blas": "no BLAS with cblas.h and lapacke.h found",
    "cuda": NO_DEVICE,
    "python-headers": "Python's C headers are missing",
}
_INSTALLERS = {
    "apt-get": "apt-get install -y",
    "dnf": "dnf install -y",
    "pacman": "pacman -S",
    "brew": "brew install",
    "conda": "conda install -y -c conda-forge",
}
# A package for each installer above. Of any other program we do not know the package, and do not guess.
_PACKAGES = {
    "c": ("gcc", "gcc", "gcc", "gcc", "c-compiler"),
    "c++": ("g++", "gcc-c++", "gcc", "gcc", "cxx-compiler"),
    "fortran": ("gfortran", "gcc-gfortran", "gcc-fortran", "gcc", "fortran-compiler"),
    "blas": ("libopenblas-dev liblapacke-dev", "openblas-devel", "blas-openblas", "openblas", "openblas"),
    "python-headers": ("python3-dev", "python3-devel", "python", "", ""),
    "nvcc": ("nvidia-cuda-toolkit", "cuda-toolkit", "cuda", "", "cuda-toolkit"),
    **{name: (name,) * len(_INSTALLERS) for name in ("cmake", "make", "git")},
}


def program(need: str, environment: Mapping[str, str]) -> list[str]:
    """The command for a kind of compiler, or for any other program by its name; nothing if there is none."""
    variable, *names = COMPILERS.get(need, ("", need))
    chosen = environment.get(variable, "").split()
    for name, *arguments in [chosen] if chosen else [[name] for name in names]:
        if path := shutil.which(name, path=environment.get("PATH")):
            return [path, *arguments]
    return []


def compilers() -> list[str]:
    """Each kind of compiler that is here, with its version."""
    found = []
    for command in filter(None, (program(need, os.environ) for need in COMPILERS)):
        version = re.search(r"\d+\.\d+\.\d+", machine.ask(*command, "--version"))
        found.append(f"{os.path.basename(command[0])} {version[0] if version else ''}".strip())
    return found


def blas(environment: Mapping[str, str]) -> str:
    """The BLAS that compiled ports can link to. The one inside NumPy's wheel is of no use to them."""
    if os.path.isfile(os.path.join(environment.get("MKLROOT", os.devnull), "include", "mkl.h")):
        return "MKL"
    compiler = program("c++", environment) or program("c", environment)
    code = "#if !__has_include(<cblas.h>) || !__has_include(<lapacke.h>)\n#error\n#endif\nint main() {}\n"
    for name, library in {"OpenBLAS": "-lopenblas", "BLAS": "-lblas"}.items() if compiler else ():
        command = [*compiler, "-x", "c", "-", library, "-o", os.devnull]
        if not subprocess.run(command, input=code.encode(), capture_output=True, env=environment).returncode:
            return name
    return ""


def cuda_version() -> str:
    """The newest CUDA that the driver runs, such as `12.4`."""
    found = re.search(r"CUDA Version: *([\d.]+)", machine.ask("nvidia-smi"))
    return found[1] if found else ""


def lack(need: str, environment: Mapping[str, str], python_headers: str) -> str:
    """What is wrong about a `system:` requirement; nothing if it is met."""
    if need == "blas":
        met = bool(blas(environment))
    elif need == "cuda":
        met = bool(machine.gpus())
    elif need == "python-headers":
        met = os.path.isfile(os.path.join(python_headers, "Python.h"))
    else:
        met = bool(program(need, environment))
    if not met and (chosen := _chosen(need, environment)):
        return f"{COMPILERS[need][0]} names {chosen}, which is not found"
    return "" if met else _MISSING.get(need, f"{need} is not on PATH")


def remedy(needs: list[str], environment: Mapping[str, str]) -> list[str]:
    """The commands that meet those of `needs` for which this system has any."""
    commands = [f"unset {COMPILERS[need][0]}" for need in needs if _chosen(need, environment)]
    for column, (name, install) in enumerate(_INSTALLERS.items()):
        if shutil.which(name):
            absent = [need for need in needs if need in _PACKAGES and not _chosen(need, environment)]
            packages = [package for need in absent for package in _PACKAGES[need][column].split()]
            sudo = "sudo " if os.geteuid() and name not in ("brew", "conda") else ""
            return commands + [f"{sudo}{install} {shlex.join(dict.fromkeys(packages))}"] * bool(packages)
    return commands


def _chosen(need: str, environment: Mapping[str, str]) -> str:
    return environment.get(COMPILERS[need][0], "") if need in COMPILERS else ""
