"""Telling the failures that a machine caused from those of the code that it ran."""

import errno
import os
import re

_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.ESTALE, errno.ENFILE)
# Compilers and frameworks pass on only the system's words, so there is no error number to go by.
_BROKEN = re.compile(
    "|".join(
        [
            *(re.escape(os.strerror(code)) for code in _ERRORS),
            r"\d+ requested and \d+ written|Not enough free space",  # NumPy, on a full disk
            "is full; make room there",  # the launcher, when it has looked at the disk
            "SIGBUS",  # a mapped file that its disk has no room for
            "uncorrectable ECC error|busy or unavailable",  # CUDA
        ]
    )
)
WORKERS_DIED = "Dask workers died under this benchmark"
_BUSY_CORES = 0.5


def of_machine(status: str, reason: str, output: str) -> bool:
    """Whether a worker failed because a disk or a device is full or broken."""
    return status in ("error", "crashed", "unavailable") and bool(_BROKEN.search(f"{reason}\n{output}"))


def worth_repeating(status: str, reason: str, output: str, crowding: float | None) -> bool:
    """Whether the same code might not fail again, once the machine is mended or has more to spare."""
    if status == "timeout":
        return (crowding or 0) > _BUSY_CORES
    starved = status in ("error", "crashed") and ("out of memory" in reason or WORKERS_DIED in reason)
    return starved or status == "unavailable" or of_machine(status, reason, output)
