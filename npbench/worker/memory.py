"""This process's peak resident memory."""

import contextlib
import resource
import sys
from pathlib import Path


def forget_peak() -> None:
    """Start again from what is resident now, where the system lets us: a compiler's peak is not the kernel's."""
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_bytes(b"5")


def peak() -> int | None:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Linux's getrusage would count the parent's memory too.
    lines = Path("/proc/self/status").read_bytes().splitlines()
    return next((int(line.split()[1]) * 1024 for line in lines if line.startswith(b"VmHWM:")), None)
