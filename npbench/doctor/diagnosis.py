"""Which frameworks work on this machine, and the exact commands that get the others."""

import functools
import importlib.metadata
import os
import platform
import re
import shlex
import sys
from collections.abc import Callable
from typing import Any

from npbench import cache, machine
from npbench.arguments import Names, Paths, absolute, texts
from npbench.doctor import own_environments
from npbench.errors import Unavailable
from npbench.measure import requirements, system_packages
from npbench.measure.columns import Column, probe_all
from npbench.measure.launch import Launcher
from npbench.measure.options import WorkerOptions
from npbench.measure.requirements import Interpreter
from npbench.records import BASELINE, Findings, FrameworkSpec
from npbench.suites import environments
from npbench.suites.backends import Backends
from npbench.suites.catalog import BUILT_IN, Catalog, Selection
from npbench.suites.user_data import data_folder

COLUMNS = ("framework", "status", "version", "reason", "fix", "python", "settings")
_SEE_DOCTOR = "; see `npbench doctor`"
_NO_DRIVER = "install NVIDIA's driver, if this machine has such a GPU"


def doctor(frameworks: Names | None, install: Names | None, suites: Paths | None) -> Findings[dict[str, Any]]:
    for name in texts(install):
        own_environments.install(name, suites)
    catalog = Catalog(texts(suites))
    names = {
        name: own_environments.backend_called(name, catalog) for name in (*texts(frameworks), *texts(install))
    }
    backends = {name: Backends(catalog).spec(backend) for name, backend in names.items() if backend}
    patterns = [name for name in names if name not in backends]
    selection = catalog.frameworks(patterns) if patterns or not backends else Selection()
    specs = [*selection.specs, *backends.values()]
    baseline = [] if any(spec.name == BASELINE for spec in specs) else catalog.frameworks([BASELINE]).specs
    settings = WorkerOptions(compile_timeout=120).run_settings()
    with Launcher() as launcher:
        columns = probe_all(launcher, settings, [*specs, *baseline])

    survey = functools.cache(lambda python, *env: requirements.survey(python, dict(env)))
    found = [
        _row(column, survey, _install_command(column.framework, catalog, texts(suites)))
        for column in columns[: len(specs)]
    ]
    installed = {(backends.get(name) or catalog.framework(name)).name for name in texts(install)}
    attrs = {
        "machine": _machine(columns),
        "problems": selection.problems,
        "notes": catalog.notes,
        "failed": any(row["status"] != "ok" for row in found if row["framework"] in installed),
    }
    return Findings(found, COLUMNS, attrs)


def _install_command(spec: FrameworkSpec, catalog: Catalog, suites: tuple[str, ...]) -> str:
    name = spec.name
    if spec.is_backend:
        name = own_environments.backend_called(name, catalog) or environments.installed_as(spec)
    elif catalog.find("framework", name)[0].name != spec.suite:
        name = f"{spec.suite}:{name}"
    given = [word for folder in suites for word in ("--suite", absolute(folder))]
    return shlex.join(["npbench", "doctor", "--install", name, *given])


def _row(column: Column, survey: Callable[..., Interpreter], install: str) -> dict[str, Any]:
    spec, probe = column.framework, column.probe
    python = environments.interpreter(spec)
    if "image" in spec.info:  # Only a worker can look inside it.
        python, reason, commands = f"{python} in {spec.info['image']}", probe.reason, list[str]()
    else:
        try:
            reason, commands = _advice(column, survey(python, *spec.info.get("env", {}).items()), install)
        except Unavailable as error:
            reason, commands = str(error), [install] * (os.sep in python and not os.path.exists(python))
    version = column.version if probe.status == "ok" else ""
    values = (spec.name, probe.status, version, reason, " && ".join(commands), python, probe.settings)
    return dict(zip(COLUMNS, values, strict=True))


def _advice(column: Column, interpreter: Interpreter, install: str) -> tuple[str, list[str]]:
    """What is amiss and the commands that mend it: by the descriptor's `requires`, or else by its class's word."""
    spec, probe = column.framework, column.probe
    warning = probe.settings.get("warning") or ""
    short = requirements.examine(spec, interpreter)
    commands = short.commands
    if short.needs_own_environment and (spec.suite != BUILT_IN or spec.is_backend):
        commands = [install, *commands[1:]]
    elif "built without CUDA" in probe.reason and spec.info.get("requires"):
        commands = [install]  # The CUDA build cannot be installed beside the one that is there.
    elif f"doctor --install {spec.name}" in probe.reason and spec.suite == BUILT_IN:
        commands = [install]  # Its libraries would change how the other frameworks run.
    if warning and spec.info["arch"] == "cpu" and str(probe.settings.get("blas")).lower() == "none":
        commands += system_packages.remedy(["blas"], os.environ)
    if short.causes:
        causes = "; ".join(filter(None, [*short.causes, warning]))
        return causes.replace(
            system_packages.NO_DEVICE, f"{system_packages.NO_DEVICE} ({_NO_DRIVER})"
        ), commands
    reason = (probe.reason or warning).removesuffix(_SEE_DOCTOR)
    if hint := re.search(r"; pip install ([^;(]+)", reason):  # The class does not know which Python it has.
        return reason[: hint.start()], [interpreter.pip(_spelt_out(hint[1].strip(), spec)), *commands]
    return reason, commands


def _spelt_out(arguments: str, spec: FrameworkSpec) -> str:
    """One of our extras as its packages: in another interpreter, pip would look for `npbench` on the index."""
    extra = re.search(r"(?:npbench|\.)\[([\w-]+)\]", arguments)
    if extra is None:
        return arguments
    if spec.suite == BUILT_IN:
        return requirements.quoted(
            [requirements.preferred(one) for one in requirements.needed_packages(spec)]
        )
    listed = [text.partition(";") for text in importlib.metadata.requires("npbench") or ()]
    return shlex.join(name.strip() for name, _, marker in listed if f'extra == "{extra[1]}"' in marker)


def _machine(columns: list[Column]) -> dict[str, Any]:
    baseline = [column for column in columns if column.framework.name == BASELINE]
    pools = [pool for column in baseline[:1] for pool in column.probe.settings.get("pools", ())]
    return machine.describe() | {
        "cuda": system_packages.cuda_version(),
        "python": platform.python_version(),
        "executable": sys.executable,
        "blas": [f"{pool['internal_api']} {pool['version']}" for pool in pools if pool["user_api"] == "blas"],
        "system_blas": system_packages.blas(os.environ),
        "compilers": system_packages.compilers(),
        "cache": str(cache.root()),
        "data": str(data_folder()),
    }
