"""A container's first process: `python -I keeper.py SCRATCH`. It starts the worker, and ends it with the parent.

A runtime's client is not the container's parent, so killing it stops nothing. Instead the parent holds a named pipe
open. When that closes, however the parent ends, this process does, and the system kills all else in the container.
"""

import json
import os
import subprocess
import sys
import threading
import time

ORDERS, LIFELINE, REPORT = "orders", "lifeline", "report"  # in the scratch folder


def keep(scratch: str) -> None:
    with open(os.path.join(scratch, ORDERS), encoding="utf-8") as file:
        orders = json.load(file)
    if sys.version_info[:2] < (3, 11):  # noqa: UP036
        sys.exit(f"it is Python {sys.version.split()[0]}, and workers need 3.11 or later")
    for folder in orders["mounts"]:
        if os.path.commonpath([folder, sys.prefix]) == folder:
            sys.exit(
                f"this machine's {folder} hides the image's {sys.prefix}; keep your files in another folder"
            )
    lifeline = os.open(os.path.join(scratch, LIFELINE), os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(lifeline, True)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])
    began, busy = time.monotonic(), _busy_seconds()
    worker = subprocess.Popen(
        [sys.executable, *orders["arguments"]],
        cwd=os.path.join(scratch, "cwd"),
        env={**os.environ, "PATH": path, **orders["env"]},
    )

    def kill_when_told() -> None:
        os.read(lifeline, 1)
        worker.kill()

    threading.Thread(target=kill_when_told, daemon=True).start()
    code = worker.wait()
    # The parent cannot tell this container's work, and the runtime's, from other programs'.
    others = (_busy_seconds() - busy) / (time.monotonic() - began)
    with open(os.path.join(scratch, REPORT), "w", encoding="utf-8") as file:
        json.dump({"code": code, "others": others}, file)


def _busy_seconds() -> float:
    """The machine's CPU time, less this container's."""
    with open("/proc/stat", encoding="ascii") as file:
        user, nice, system, *_, steal = map(int, file.readline().split()[1:9])
    return (user + nice + system + steal) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


if __name__ == "__main__":
    keep(sys.argv[1])
