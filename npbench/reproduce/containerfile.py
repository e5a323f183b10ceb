"""An archive's recipe for an image that replays its run."""

import json
from pathlib import Path

from npbench.measure.containers import portable
from npbench.reproduce.readme import requirements_of
from npbench.reproduce.stored_run import StoredRun
from npbench.suites import descriptors, requirements

_PYTHON = "docker.io/library/python:{}"
_TOOLCHAIN = (
    "RUN apt-get update && apt-get install -y --no-install-recommends "
    "g++ gfortran cmake libopenblas-dev liblapacke-dev"
)


def text(run: StoredRun, sources: Path) -> str:
    """Containers do not nest, so a framework that ran in an image gets an environment with that image's packages."""
    software = next(iter(run.places.values()))["environment"]
    lines = [
        f"# Replays npbench run {run.id}; see README.md.",
        f"ARG BASE={_PYTHON.format(software['python'])}",
        "FROM ${BASE}",
        *[_TOOLCHAIN] * _compiles(run, sources),
        "WORKDIR /archive",
        "COPY . .",
        *_install("python3", "/opt/env", "requirements.txt"),
    ]
    flags = []
    for number, (framework, its) in enumerate(run.interpreters.items()):
        python, folder = "python3", f"/opt/env-{number}"
        if its["python"] != software["python"]:
            lines.append(f"COPY --from={_PYTHON.format(its['python'])} /usr/local /opt/python-{number}")
            python = f"/opt/python-{number}/bin/python3"
        lines += _install(python, folder, requirements_of(framework))
        flags += ["--python", f"{framework}={folder}/bin/python"]
    variables = [f"{name}={value}" for name, value in portable(software["variables"]).items()]
    replay = ["env", *variables, "/opt/env/bin/npbench", "replay", "/archive", *flags]
    return "\n".join([*lines, "WORKDIR /results", f"ENTRYPOINT {json.dumps(replay)}", "CMD []", ""])


def _install(python: str, folder: str, listed: str) -> list[str]:
    """As JSON, which no shell reads."""
    pip = [f"{folder}/bin/python", "-m", "pip", "install", "--no-cache-dir", "-r", listed]
    return [f"RUN {json.dumps(command)}" for command in ([python, "-m", "venv", folder], pip)]


def _compiles(run: StoredRun, sources: Path) -> bool:
    used = {cell["framework"] for cell in run.cells if cell["status"] != "unavailable"}
    paths = (path for path in sources.glob("*/*/framework_info/*.json") if path.stem in used)
    return any(
        set(requirements.parse(descriptors.read(path, "framework")).system) - {"cuda"} for path in paths
    )
