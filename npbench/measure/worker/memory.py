"""This process's memory: the allocator's state, and the resident peak."""

import contextlib
import random
import resource
import sys
from pathlib import Path

import numpy as np


def settle_allocator() -> None:
    """Put glibc's allocator in the state that any long-lived NumPy program reaches.

    A new process gives blocks over 128 KiB back to the system as they are freed, and raises that limit, up to
    32 MiB, whenever it frees a larger one. A kernel's temporaries would cost page faults or not, and up to five
    times the time, by the chance of what was imported before it.
    """
    bytes(31 * 2**20)  # Never touched, so never resident.


def padding(shuffler: random.Random) -> list[object]:
    """Untouched blocks of random sizes. While they are held, the next arrays get other addresses.

    An array's alignment can change a kernel's time by more than the code does, and follows from chance things that
    are the same in every process, such as the length of a folder's name.
    """
    return [np.empty(shuffler.randrange(size, 2 * size), np.uint8) for size in (2**12, 2**15, 2**18, 2**21)]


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
