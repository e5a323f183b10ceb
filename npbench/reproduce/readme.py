"""What an archive says about itself."""

import shlex
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from npbench.report.markdown import escape
from npbench.reproduce.packed_run import RESULTS
from npbench.reproduce.stored_run import StoredRun
from npbench.results import words

_PAGE = """\
# npbench run {run}

{cells}, measured on {day}: {statuses}.

{machines}

**Replaying this archive runs its code with your rights.** Read `sources/` first if you do not trust its author.

## Replay it

In this folder:

```sh
{commands}
```

The replay lists what differs from the run, measures the same cells in the same order, stores them in `npbench.db`,
and compares. On other hardware it compares statuses and speedups over NumPy, and judges no time.
`env/bin/npbench results --db {results}` shows the run itself.

Or in a container, with Podman or Docker. Building it downloads Python's image and the packages.

```sh
podman build -f Containerfile -t npbench-{run} .
podman run --rm -v "$PWD:/results" npbench-{run}
```

| file | holds |
|---|---|
| `{results}` | the run's plan, environment and every sample, in SQLite |
| `sources/` | its descriptors, kernels, helpers and data |
| `requirements*.txt` | the packages that it needed, at its versions; compilers and drivers are yours to install |
| `Containerfile` | the recipe of that container |
| `npbench-*.whl` | npbench itself |
"""


def requirements_of(framework: str) -> str:
    return f"requirements-{framework}.txt"


def text(run: StoredRun, notes: Sequence[str]) -> str:
    statuses = Counter(cell["status"] for cell in run.cells)
    hardware = [place["hardware"] for place in run.places.values()]
    machines = [
        ", ".join(
            [
                one["cpu"],
                words.count(one["cores"], "core"),
                f"{one['memory_gib']} GiB",
                *one["gpus"],
                one["os"],
            ]
        )
        for one in hardware
    ]
    page = _PAGE.format(
        run=run.id,
        cells=words.count(len(run.cells), "cell"),
        day=datetime.fromtimestamp(run.trials[0]["finished"], UTC).date(),
        statuses=", ".join(f"{count} {status}" for status, count in statuses.most_common()),
        machines=_bullets(list(dict.fromkeys(machines))),
        commands="\n".join(_commands(run)),
        results=RESULTS,
    )
    return page + f"\n## Notes\n\n{_bullets(notes)}\n" * bool(notes)


def _commands(run: StoredRun) -> list[str]:
    software = next(iter(run.places.values()))["environment"]
    commands, flags = _install("env", software["python"], "requirements.txt"), []
    for framework, its in run.interpreters.items():
        if image := its.get("image"):  # Its descriptor names it, by a tag that may have moved since.
            commands.append(f"# {framework} needs the image {image['name']}, which was {image['digest']}")
            if "address" in image:
                engine, address = image["runtime"], image["address"]
                commands.append(shlex.join([engine, "pull", address]))
                commands += [shlex.join([engine, "tag", address, image["name"]])] * ("@" not in image["name"])
            continue
        commands += _install(f"env-{framework}", its["python"], requirements_of(framework))
        flags += ["--python", f"{framework}=env-{framework}/bin/python"]
    exports = [shlex.join(["export", f"{name}={value}"]) for name, value in software["variables"].items()]
    return [*commands, *exports, shlex.join(["env/bin/npbench", "replay", ".", *flags])]


def _install(folder: str, python: str, requirements: str) -> list[str]:
    return [
        shlex.join(["python" + ".".join(python.split(".")[:2]), "-m", "venv", folder]),
        shlex.join([f"{folder}/bin/python", "-m", "pip", "install", "-r", requirements]),
    ]


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {escape(line)}" for line in lines)
