"""What hardware this is. The fingerprint has no host name, so that like CI runners form one history."""

import functools
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any


@functools.cache
def cpu_identity() -> tuple[str, str]:
    """The CPU's model name and feature flags, which decide what native code it can run."""
    if platform.system() == "Darwin":
        return ask("sysctl", "-n", "machdep.cpu.brand_string") or platform.machine(), ""
    fields = {}
    with open("/proc/cpuinfo", encoding="utf-8") as lines:
        for line in lines:
            if not line.strip():
                break
            key, _, value = line.partition(":")
            fields[key.strip()] = value.strip()
    model = fields.get("model name") or f"{platform.machine()} {fields.get('CPU part', '')}".strip()
    return model, fields.get("flags") or fields.get("Features", "")


def usable_cores() -> int:
    """The cores that this process may use, after its affinity mask and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _cgroup("cpu.max") or _cgroup("cpu/cpu.cfs_quota_us") + _cgroup("cpu/cpu.cfs_period_us")
    if len(quota) == 2 and quota[0].isdigit():
        cores = min(cores, max(1, round(int(quota[0]) / int(quota[1]))))
    return cores


def spread(cpus: Iterable[int], system: Path = Path("/sys/devices/system/cpu")) -> list[int]:
    """`cpus` in the order to use them: one from each physical core, socket by socket, before any hyperthread."""
    taken: Counter[object] = Counter()
    order = {}
    for cpu in cpus:
        topology = system / f"cpu{cpu}" / "topology"
        core = tuple(_words(topology / "thread_siblings_list")) or cpu
        order[cpu] = taken[core], _words(topology / "physical_package_id")
        taken[core] += 1
    return sorted(order, key=order.__getitem__)


def memory_bytes() -> int:
    """The memory that this process may use, after its container's limit."""
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limit = _cgroup("memory.max") or _cgroup("memory/memory.limit_in_bytes")
    return min(physical, int(limit[0])) if limit and limit[0].isdigit() else physical


def environ() -> dict[str, str]:
    """The environment variables, without the thread and malloc settings that a Dask nanny has added to them."""
    variables = dict(os.environ)
    if "distributed.nanny" not in sys.modules:
        return variables
    import multiprocessing

    import psutil

    settings = sys.modules["dask"].config.get("distributed.nanny.pre-spawn-environ") | {
        "PYTHONHASHSEED": 6640
    }
    added = {name: str(value) for name, value in settings.items() if value is not None}
    if added.keys() <= variables.keys():
        nanny = multiprocessing.parent_process() or multiprocessing.current_process()
        own = psutil.Process(nanny.pid).environ()  # as it was started
        for name, value in added.items():
            if variables[name] == value and name not in own:
                del variables[name]
    return {name: value for name, value in variables.items() if not name.startswith("DASK_")}


def thread_wish() -> int:
    """What the user has set the usual variable to, or 0."""
    text = environ().get("OMP_NUM_THREADS", "")
    return int(text) if text.isdecimal() else 0


def gpus() -> list[str]:
    return ask("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").splitlines()


def describe(name: str | None = None) -> dict[str, Any]:
    """This machine's hardware and system, with `name` or else the fingerprint as its name."""
    hardware = {
        "cpu": cpu_identity()[0],
        "architecture": platform.machine(),
        "cores": usable_cores(),
        # Whole GiB: what the kernel reserves for itself varies from boot to boot.
        "memory_gib": round(memory_bytes() / 2**30),
        "gpus": gpus(),
    }
    fingerprint = hashlib.sha256(repr(hardware).encode()).hexdigest()[:8]
    return {"name": name or f"{platform.machine()}-{fingerprint}", **hardware, "os": platform.platform()}


def git_commit(folder: str | Path) -> str | None:
    """The commit checked out at `folder`, ending in `-dirty` if tracked files differ from it."""
    git = ("git", "--no-optional-locks", "-C", str(folder))
    commit = ask(*git, "rev-parse", "HEAD")
    if not commit:
        return None
    return commit + ("-dirty" if ask(*git, "status", "--porcelain", "--untracked-files=no") else "")


def ask(*command: str) -> str:
    """What a command prints; nothing if it is missing, fails or hangs."""
    if shutil.which(command[0]) is None:
        return ""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=20)
    except subprocess.TimeoutExpired:
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""


def _cgroup(name: str) -> list[str]:
    return _words(Path("/sys/fs/cgroup", name))


def _words(path: Path) -> list[str]:
    return path.read_text(encoding="ascii").split() if path.exists() else []


def default_threads() -> int:
    """Every usable core, unless the user has set the usual variable; then that holds for every framework."""
    cores = usable_cores()
    return min(thread_wish() or cores, cores)
