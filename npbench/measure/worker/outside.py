"""Having another worker started under the parent's Python, even from inside a container, which lacks it."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

BOOT = Path(__file__).resolve().with_name("boot.py")
REQUESTS = "NPBENCH_REQUESTS"  # in a container, a named pipe on which the parent hears of scratch folders
REPLY = "reply"  # in such a folder, a named pipe for the exit code


def one_thread(variables: Mapping[str, str]) -> dict[str, str]:
    limits = [name for name in variables if name.endswith(("_NUM_THREADS", "_MAXIMUM_THREADS"))]
    return {**variables, **dict.fromkeys(limits, "1")}


def run_alone(python: str, scratch: str) -> int:
    """The exit code of a worker that does the job in `scratch`, on one thread."""
    if REQUESTS not in os.environ:
        return subprocess.run(
            [python, "-P", BOOT, scratch], env=one_thread(os.environ), cwd=scratch
        ).returncode
    os.mkfifo(Path(scratch, REPLY))
    with open(Path(scratch, REPLY), "r+b", buffering=0) as reply:
        Path(os.environ[REQUESTS]).write_bytes(os.fsencode(scratch) + b"\n")
        return int(reply.read(16))
