"""A framework's `requires` against its interpreter and this system, with the commands for what is missing."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from npbench import redaction
from npbench.errors import Unavailable, one_line
from npbench.measure import system_packages
from npbench.measure.worker import packages
from npbench.records import FrameworkSpec, Job, Outcome
from npbench.suites import environments, requirements
from npbench.suites.catalog import BUILT_IN

if TYPE_CHECKING:
    from packaging.requirements import Requirement

_SURVEY = """
import sys
del sys.path[0]
import json, runpy, sysconfig
found = runpy.run_path(sys.argv[1])["describe"]()["packages"] if sys.version_info >= (3, 11) else None
print(json.dumps([sys.version.split()[0], sysconfig.get_path("include"), found]))
"""


@dataclass(frozen=True)
class Interpreter:
    path: str
    headers: str
    packages: dict[str, str]

    def pip(self, arguments: str) -> str:
        """The command that installs into this interpreter, whichever environment is active."""
        python = shlex.quote(self.path)
        if "pip" in self.packages:
            return f"{python} -m pip install {arguments}"
        if shutil.which("uv"):
            return f"uv pip install --python {python} {arguments}"
        return f"{python} -m ensurepip && {python} -m pip install {arguments}"


@dataclass
class Shortfall:
    """What a framework lacks, and the commands that get it."""

    causes: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    # Whether the commands would change the version of a package that other columns use.
    needs_own_environment: bool = False


def survey(python: str, env: Mapping[str, str]) -> Interpreter:
    """Ask an interpreter what it has, importing none of it. Raises `Unavailable` if workers cannot use it."""
    path = shutil.which(python)
    if path is None:
        raise Unavailable(f'the descriptor\'s "python", {python}, is not an executable file')
    try:
        command = [path, "-c", _SURVEY, packages.__file__]
        done = subprocess.run(command, env={**os.environ, **env}, input=b"", capture_output=True, timeout=120)
        version, headers, installed = json.loads(done.stdout.splitlines()[-1])
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"{python} does not run ({one_line(error, 120)})") from error
    except (IndexError, TypeError, ValueError) as error:
        raise Unavailable(f"{python} does not answer as a Python interpreter does") from error
    if installed is None:
        raise Unavailable(f"{python} is Python {version}, and workers need 3.11 or later")
    return Interpreter(os.path.abspath(path), headers, installed)


def preferred(choices: list["Requirement"]) -> "Requirement":
    """The first of alternatives, unless another is named after the driver's CUDA version."""
    major = system_packages.cuda_version().partition(".")[0] if len(choices) > 1 else ""
    return next((one for one in choices if major and f"cuda{major}" in str(one)), choices[0])


def quoted(wanted: list["Requirement"]) -> str:
    return redaction.urls(shlex.join(map(str, wanted)))


def needed_packages(spec: FrameworkSpec) -> list[list["Requirement"]]:
    """Those that apply on this system, and NumPy, which every worker needs."""
    from packaging.requirements import Requirement

    listed = requirements.parse(spec.info).packages
    found = [[one for one in choices if one.marker is None or one.marker.evaluate()] for choices in listed]
    has_numpy = any(one.name.lower() == "numpy" for choices in found for one in choices)
    return [*filter(None, found), *([] if has_numpy else [[Requirement("numpy")]])]


def examine(spec: FrameworkSpec, interpreter: Interpreter) -> Shortfall:
    short, wanted = Shortfall(), []
    for choices in needed_packages(spec):
        found = {one: version for one in choices if (version := _version(one, interpreter))}
        if not any(one.specifier.contains(found[one], prereleases=True) for one in found):
            wanted.append(one := next(iter(found), None) or preferred(choices))
            short.causes.append(
                f"{one.name} is at {found[one]}, not {one.specifier}"
                if found
                else f"{one.name} is not installed"
            )
            short.needs_own_environment |= bool(found) and interpreter.path == sys.executable
    if wanted:
        short.commands.append(interpreter.pip(quoted(wanted)))

    # As a worker has it.
    path = os.pathsep.join([os.path.dirname(interpreter.path), os.environ.get("PATH", os.defpath)])
    environment = os.environ | {"PATH": path} | spec.info.get("env", {})
    lacks = {
        need: cause
        for need in requirements.parse(spec.info).system
        if (cause := system_packages.lack(need, environment, interpreter.headers))
    }
    short.causes += lacks.values()
    short.commands += system_packages.remedy(list(lacks), environment)
    return short


def unmet(job: Job) -> Outcome | None:
    """Why a run cannot use a framework, if its `requires` say so.

    The built-in classes find out for themselves, so theirs cost a run nothing and only inform `doctor`.
    """
    spec = job.framework
    assert spec is not None
    if "image" in spec.info and job.settings.python is None:  # We do not install into an image.
        return None
    if spec.suite == BUILT_IN or not (spec.info.get("requires") or "python" in spec.info):
        return None
    install = (
        f"`npbench doctor --install {environments.installed_as(spec)}` gives it an environment of its own"
    )
    try:
        short = examine(
            spec, survey(job.settings.python or environments.interpreter(spec), spec.info.get("env", {}))
        )
    except Unavailable as error:
        return Outcome("unavailable", f"{error}; {install}")
    if not short.causes:
        return None
    commands = " && ".join(short.commands)
    step = (
        f"{install}; to change the current environment instead, run: {commands}"
        if short.needs_own_environment
        else commands
    )
    return Outcome("unavailable", "; ".join(filter(None, [", ".join(short.causes), step])))


def _version(wanted: "Requirement", interpreter: Interpreter) -> str | None:
    from packaging.utils import canonicalize_name

    return interpreter.packages.get(canonicalize_name(wanted.name))
