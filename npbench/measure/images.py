"""The container image that a descriptor names: finding it on this machine, and the command that runs in it."""

import csv
import hashlib
import io
import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from npbench import machine
from npbench.errors import Unavailable, shortened

RUNTIME_VARIABLE = "NPBENCH_CONTAINERS"
_ENGINES = ("podman", "docker")


@dataclass(frozen=True)
class Image:
    name: str  # as the descriptor has it
    runtime: str
    digest: str
    target: str  # what the runtime runs: a file, or an id, which unlike a tag cannot move
    address: str = ""  # by which a registry would serve this very image
    user: str = "0:0"  # who, inside, is the user outside

    def record(self) -> dict[str, str]:
        found = {"name": self.name, "digest": self.digest, "runtime": self.runtime, "address": self.address}
        return {key: value for key, value in found.items() if value}

    def command(self, program: Sequence[str], mounts: Mapping[Path, bool], gpu: bool) -> list[str]:
        """Runs `program` with no network, among processes that end with it. `mounts` says which are writable."""
        binds = [word for path in sorted(mounts) for word in ("--mount", _bind(path, mounts[path]))]
        if self.runtime == "apptainer":
            isolation = ["--containall", "--no-init", "--no-eval", "--no-privs", "--net", "--network=none"]
            flags = [*isolation, "--no-mount=home,cwd", "--cwd=/", *["--nv"] * gpu, *binds]
            return ["apptainer", "--silent", "exec", *flags, self.target, *program]
        devices = "--gpus=all" if self.runtime == "docker" else "--device=nvidia.com/gpu=all"
        flags = [
            *("--rm", "--pull=never", "--network=none", "--log-driver=none", "--no-healthcheck"),
            "--security-opt=label=disable",  # SELinux would otherwise want the user's files relabelled.
            f"--user={self.user}",
            *_limits(),
            *[devices] * gpu,
            *binds,
        ]
        return [self.runtime, "run", *flags, f"--entrypoint={program[0]}", self.target, *program[1:]]


def is_file(name: str) -> bool:
    return name.endswith(".sif")


def find(name: str, root: str) -> Image:
    """Raises `Unavailable` if it is not here: nothing is ever pulled. A file's path starts from `root`."""
    if sys.platform != "linux":  # Elsewhere containers are in a virtual machine, which shares no pipes.
        raise Unavailable('a descriptor\'s "image" works only on Linux')
    if is_file(name):
        return _from_file(name, os.path.join(root, os.path.expanduser(name)))
    engine = _engine()
    try:
        command = [engine, "image", "inspect", name]
        done = subprocess.run(
            command, input="", capture_output=True, text=True, errors="replace", timeout=120
        )
    except subprocess.TimeoutExpired:
        raise Unavailable(f"{engine} does not answer; see `{engine} info`") from None
    if done.returncode:
        if not any(words in done.stderr.lower() for words in ("no such image", "image not known")):
            raise Unavailable(f"{engine} cannot look up the image {name}: {last_line(done.stderr)}")
        pull = shlex.join([engine, "pull", name])
        raise Unavailable(f"{engine} has no image {name}; build it, or fetch it with `{pull}`")
    found = json.loads(done.stdout)[0]
    digest = "sha256:" + found["Id"].removeprefix("sha256:")
    addresses = [one for one in found.get("RepoDigests") or () if not one.startswith("localhost/")]
    # Without a daemon that runs as root, the container's root is the user.
    by_root = engine == "docker" and "rootless" not in machine.ask(
        engine, "info", "-f", "{{.SecurityOptions}}"
    )
    user = f"{os.getuid()}:{os.getgid()}" if by_root else "0:0"
    return Image(name, engine, digest, digest, next(iter(addresses), ""), user)


def last_line(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip() and "--help" not in line]
    return shortened(lines[-1]) if lines else "it gave no reason"


def _engine() -> str:
    chosen = os.environ.get(RUNTIME_VARIABLE, "").strip().lower()
    if chosen and chosen not in _ENGINES:
        raise Unavailable(
            f'{RUNTIME_VARIABLE} must be podman or docker, not "{chosen}"; Apptainer runs images named *.sif'
        )
    candidates = [chosen] if chosen else _ENGINES
    if engine := next(filter(shutil.which, candidates), None):
        return engine
    raise Unavailable(f'its "image" needs {" or ".join(candidates)}, which is not on PATH')


def _from_file(name: str, path: str) -> Image:
    if not os.path.isfile(path):
        raise Unavailable(
            f"the image {path} does not exist; make it with `apptainer build` or `apptainer pull`"
        )
    if shutil.which("apptainer") is None:
        raise Unavailable('its "image" needs apptainer, which is not on PATH')
    try:
        with open(path, "rb") as file:
            return Image(name, "apptainer", "sha256:" + hashlib.file_digest(file, "sha256").hexdigest(), path)
    except OSError as error:
        raise Unavailable(f"{path}: {error.strerror}") from None


def _bind(path: Path, writable: bool) -> str:
    """Every runtime reads this as a row of CSV."""
    fields = ["type=bind", f"source={os.path.realpath(path)}", f"destination={path}"]
    csv.writer(row := io.StringIO()).writerow(fields + ["ro"] * (not writable))
    return row.getvalue().removesuffix("\r\n")


def _limits() -> list[str]:
    """Our own, as other workers have. An engine's defaults may be more than this user is allowed."""
    files, processes = (
        resource.getrlimit(kind)[1] for kind in (resource.RLIMIT_NOFILE, resource.RLIMIT_NPROC)
    )
    most = int(Path("/proc/sys/kernel/pid_max").read_text(encoding="ascii"))
    processes = most if processes == resource.RLIM_INFINITY else min(processes, most)
    return [f"--ulimit=nofile={files}:{files}", f"--ulimit=nproc={processes}:{processes}"]
