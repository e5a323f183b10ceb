"""A container image made of this machine's own Python and NumPy, so that no registry is needed."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from importlib.metadata import distribution
from pathlib import Path

_LEFT_OUT = {"site-packages", "test", "tests", "idlelib", "tkinter"}


def write_root(archive, packages=("numpy",)):
    """A tar file of a root folder, with Python in /usr/local."""
    library = f"usr/local/lib/python{sysconfig.get_python_version()}"
    programs = {"usr/local/bin/python3": Path(sys.executable).resolve(), "bin/sh": shutil.which("sh")}
    programs |= {f"bin/{name}": shutil.which(name) for name in ("env", "rm")}
    programs |= {f"lib/{name}": _library(name) for name in ("libstdc++.so.6", "libdl.so.2", "librt.so.1")}
    folders = {library: Path(sysconfig.get_path("stdlib"))}
    for one in map(distribution, packages):
        tops = {file.parts[0] for file in one.files} - {"..", "__pycache__"}
        folders |= {f"{library}/site-packages/{top}": Path(one.locate_file(top)) for top in tops}
    binaries = [*programs.values(), *(path for one in folders.values() for path in _binaries(one))]
    linked = _output("ldd", *binaries)
    # Where the loader looks by default, since the interpreter's own search path leads out of the image.
    libraries = {
        f"usr/lib/{Path(path).name}" if arrow else path.lstrip("/"): path
        for arrow, path in re.findall(r"^\t(?:\S+ (=>) )?(/\S+) \(0x", linked, re.MULTILINE)
        if "site-packages" not in path
    }

    def wanted(member):
        name = Path(member.name).name
        return None if name in _LEFT_OUT or name.startswith(("config-", "libpython")) else member

    with tarfile.open(archive, "w", dereference=True) as tar:
        for name, path in (programs | libraries).items():
            tar.add(path, name)
        for name, path in folders.items():
            tar.add(path, name, filter=wanted)


def _library(name):
    """One that wheels may count on."""
    return re.search(rf"=> (\S+/{re.escape(name)})$", _output("/sbin/ldconfig", "-p"), re.MULTILINE)[1]


def _output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def _binaries(folder):
    return (folder / "lib-dynload" if (folder / "lib-dynload").is_dir() else folder).rglob("*.so")
