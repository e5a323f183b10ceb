"""A framework's own environment, made from its descriptor's `requires`."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from npbench import redaction
from npbench.arguments import Paths, texts
from npbench.errors import Unavailable, UsageError, suggestion
from npbench.locks import locked
from npbench.measure import requirements
from npbench.records import BASELINE, FrameworkSpec
from npbench.suites import descriptors, environments
from npbench.suites.backends import Backends
from npbench.suites.catalog import Catalog
from npbench.suites.environments import MARKER
from npbench.suites.user_data import data_folder


def install(name: str, suites: Paths | None = None) -> Path:
    """Make the environment in which the framework runs from now on. A failure leaves things as they were."""
    spec, folder, base = _plan(name, Catalog(texts(suites)))
    if spec.name == BASELINE:
        raise UsageError(f"{name}: the baseline runs with the reference, in npbench's own environment")
    if "image" in spec.info:
        raise UsageError(f"{name}: runs in the image {spec.info['image']}; pull or build that yourself")
    if not os.path.exists(spec.descriptor) and spec.is_backend:
        raise UsageError(
            f"{name}: runs in npbench's own environment; to give it another, list its "
            f'"requires" in a suite\'s model_info/backends/{spec.name}.json'
        )
    if not spec.info.get("requires") and "python" not in spec.info:
        raise UsageError(f'{name}: its descriptor has no "requires", so there is nothing to install')
    try:
        requirements.survey(base, {})
    except Unavailable as error:
        raise UsageError(f'{name}: {error}; install that Python, or change "python"') from None
    # With threadpoolctl, its cells record the real size of each thread pool.
    wanted = [
        *(str(requirements.preferred(one)) for one in requirements.needed_packages(spec)),
        "threadpoolctl",
    ]
    with _exclusively(), _replacing(folder):
        _call(spec, base, "-I", "-m", "venv", str(folder))
        _call(spec, str(folder / "bin" / "python"), "-I", "-m", "pip", "install", "--no-input", *wanted)
        (folder / MARKER).write_text(redaction.urls("\n".join([*wanted, ""])), encoding="utf-8")
    return folder


def uninstall(name: str, suites: Paths | None = None) -> list[Path]:
    """Delete the environments that `install` made under this name, for its present pins and for former ones."""
    catalog, bare = Catalog(texts(suites)), name.rpartition(":")[2]
    found = [folder for folder in (data_folder() / "environments").glob("*/*") if folder.parent.name == bare]
    is_known = bare in catalog.entries("framework") or backend_called(name, catalog)
    if is_known or not found:  # Its suite may be gone.
        found.append(_plan(name, catalog)[1])
    ours = [folder for folder in dict.fromkeys(found) if (folder / MARKER).is_file()]
    if not ours:
        raise UsageError(f"{name}: has no environment that `npbench doctor --install` made")
    with _exclusively():
        for folder in ours:
            shutil.rmtree(folder)
    return ours


def backend_called(name: str, catalog: Catalog) -> str | None:
    """The backend that `backend:NAME` means, or a bare name that no framework has."""
    bare, known = name.removeprefix(environments.BACKEND), Backends(catalog).homes
    if bare == name:
        return name if name in known and name not in catalog.entries("framework") else None
    if bare not in known and not any(suite.is_called("backend") for suite in catalog.suites):
        raise UsageError(
            f'unknown backend "{bare}"{suggestion(bare, known, "there are " + ", ".join(known))}'
        )
    return bare if bare in known else None


def _plan(name: str, catalog: Catalog) -> tuple[FrameworkSpec, Path, str]:
    """The framework as its descriptor has it, the place of its environment, and the Python to make that from."""
    if backend := backend_called(name, catalog):
        spec = Backends(catalog).unresolved(backend)
        suite = catalog.suite(spec.suite)
    else:
        suite, path = catalog.find("framework", name)
        spec = replace(catalog.framework(name), info=descriptors.read(path, "framework"))
    python, managed = environments.interpreter(spec), environments.managed(spec.name, spec.info)
    named = Path(os.path.normpath(python)).parent.parent
    if os.sep not in python or (os.path.exists(python) and not (named / MARKER).exists()):
        return spec, managed, python  # An interpreter that is there already is never changed.
    # An update of a clone or a package would take an environment inside it along.
    fleeting = suite.origin.kind in ("git", "package") and named.is_relative_to(suite.root)
    free = not os.path.lexists(named) or (named / MARKER).exists()
    fits = re.search(r"/bin/python(3|3\.\d+)?$", python)
    any_version = not fits or fits[1] in (None, "3", sysconfig.get_python_version())
    base = sys.executable if any_version else os.path.basename(python)
    return spec, named if fits and free and not fleeting else managed, base


@contextlib.contextmanager
def _exclusively() -> Iterator[None]:
    try:
        data_folder().mkdir(parents=True, exist_ok=True)
        with locked(data_folder() / "environments.lock"):
            yield
    except OSError as error:
        raise UsageError(f"{error.filename or data_folder()}: {error.strerror}") from None


@contextlib.contextmanager
def _replacing(folder: Path) -> Iterator[None]:
    """An environment cannot be moved once it is made, so it is the former one that waits aside."""
    former = folder.with_name(f".{folder.name}.former")
    created = [parent for parent in folder.parents if not parent.exists()]
    if folder.exists():
        shutil.rmtree(former, ignore_errors=True)
        folder.rename(former)
    try:
        folder.mkdir(parents=True)
        (folder / MARKER).touch()
        yield
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        if former.exists():
            former.rename(folder)
        for parent in created:
            with contextlib.suppress(OSError):
                parent.rmdir()
        raise
    shutil.rmtree(former, ignore_errors=True)


def _call(spec: FrameworkSpec, *command: str) -> None:
    done = subprocess.run(command, input="", capture_output=True, text=True, errors="replace")
    if done.returncode:
        lines = (done.stderr or done.stdout).strip().splitlines()
        errors = [line.strip() for line in lines if line.strip().lower().startswith("error")]
        cause = " ".join(" ".join(errors[:1] or lines[:8]).split()).removeprefix("ERROR: ")[:500]
        raise UsageError(
            redaction.urls(f"{spec.name}: nothing was installed, because {command[3]} failed: {cause}")
        )
